"""Limits on the size of input, checked before it is unpacked."""

from pathlib import Path

from wideimpute.errors import InputError
from wideimpute.files.options import ReadOptions
from wideimpute.runtime.memory import bytes_to_impute, require_memory

MAX_BYTES = 2 * 10**9
MAX_CELLS = 200 * 10**6
MAX_SIDE = 5 * 10**6
LARGE_BYTES = 2**24
"""From this size on, a file's start is looked at before the rest is read."""
_BYTES_TO_READ = 32


def is_large(rows: int, columns: int) -> bool:
    return 8 * rows * columns >= LARGE_BYTES


def check_bytes(path: Path, count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(f"{path} holds more than the limit of {MAX_BYTES / 1e9:g} GB, unpacked")


def check_shape(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or max(rows, columns) > MAX_SIDE:
        raise InputError(
            f"{path} spans {rows:,} rows × {columns:,} columns; "
            f"the limit is {MAX_CELLS:,} cells and {MAX_SIDE:,} on a side"
        )


def check_room_to_read(path: Path, rows: int, columns: int) -> None:
    require_memory(_BYTES_TO_READ * rows * columns, f"{path}, with {rows:,} rows × {columns:,} columns,")


def check_room(path: Path, rows: int, columns: int, options: ReadOptions) -> None:
    """Refuse a table that the memory at hand could not impute, or not even read if a part of it is wanted."""
    # Which side holds the samples is not known yet, so the imputer checks again.
    needed = min(bytes_to_impute((rows, columns)), bytes_to_impute((columns, rows)))
    if options.features or options.samples:
        needed = _BYTES_TO_READ * rows * columns
    require_memory(needed, f"{path}, with about {rows:,} rows × {columns:,} columns,")
