"""Parquet, written back with its schema, index and compression."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wideimpute.data.frames.arrow import is_dictionary
from wideimpute.errors import InputError
from wideimpute.files.formats.arrow_edits import edited_table
from wideimpute.files.formats.columnar import ColumnSheet, require
from wideimpute.files.sheet import Edits, as_text
from wideimpute.files.size import check_bytes, is_large
from wideimpute.files.stamp import Stamp
from wideimpute.runtime.memory import require_memory

PARQUET = (".parquet", ".pq")
# The writer's names for the codecs that a file's metadata spells otherwise.
_CODECS = {"UNCOMPRESSED": "NONE", "LZ4_RAW": "LZ4", "UNKNOWN": "LZ4"}
_BUFFER_BYTES = 2**16
"""Without a buffer, Arrow holds the packed bytes of whole row groups beside the cells."""


@contextmanager
def parquet_file(path: Path) -> Iterator[Any]:
    pa = require("pyarrow")
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path, pre_buffer=False, buffer_size=_BUFFER_BYTES) as file:
            yield file
    except pa.ArrowException as error:
        raise InputError(f"cannot read {path} as Parquet: {error}") from error


class ParquetSheet(ColumnSheet):
    description = "Parquet"

    def __init__(self, path: Path, file: Any, decimal: str | None, chunk: Any = None) -> None:
        """Read the file, or take an Arrow table that is a `chunk` of its rows."""
        self.about = file.metadata
        self.large = chunk is None and is_large(self.about.num_rows, self.about.num_columns)
        self._stamp = Stamp(path)
        self.table = _read_whole(path, file, self.large) if chunk is None else chunk
        schema = self.table.schema
        columns = self.columns
        self._forget("table")
        super().__init__(path, schema.names, columns, decimal)
        self.is_float32 = np.array([column.dtype == np.float32 for column in self.columns], bool)
        kinds = schema.types
        self.categories = frozenset(n for n, kind in enumerate(kinds) if is_dictionary(kind))
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        self.identifiers = frozenset(n for n, name in enumerate(self.names) if name in index)

    @cached_property
    def table(self) -> Any:
        with parquet_file(self._stamp.path()) as file:
            return file.read()

    @cached_property
    def columns(self) -> Sequence[NDArray[Any]]:  # type: ignore[override]
        return [_array(column) for column in self.table.columns]

    def release(self) -> None:
        super().release()
        self._forget("table", "columns")

    def _forget(self, *names: str) -> None:
        import pyarrow as pa

        super()._forget(*names)
        pa.default_memory_pool().release_unused()

    def save(self, path: Path, edits: Edits) -> None:
        table = self.edited(edits)
        _write(path, table, compression=compression(self.about, table.column_names))

    def edited(self, edits: Edits) -> Any:
        """Return an Arrow table with the edits."""
        schema = self.table.schema
        columns = self.table.columns
        self._forget("table")
        return edited_table(schema, columns, edits)


def _array(column: Any) -> NDArray[Any]:
    import pyarrow as pa

    if pa.types.is_floating(column.type) or (pa.types.is_integer(column.type) and not column.null_count):
        return np.asarray(column.chunk(0) if column.num_chunks == 1 else column)
    return np.fromiter(column.to_pylist(), object, len(column))


def _read_whole(path: Path, file: Any, large: bool) -> Any:
    about = file.metadata
    unpacked = sum(about.row_group(number).total_byte_size for number in range(about.num_row_groups))
    if large:
        require_memory(2 * unpacked, str(path))
    else:
        check_bytes(path, unpacked)
    return file.read()


def compression(about: Any, names: Sequence[str]) -> str | dict[str, str]:
    """Return a file's codec, or that of each column if they differ."""
    chunks = map(about.row_group(0).column, range(about.num_columns)) if about.num_row_groups else ()
    codecs = {chunk.path_in_schema: _CODECS.get(chunk.compression, chunk.compression) for chunk in chunks}
    counts = Counter(codecs.values())
    usual = max(counts, key=counts.__getitem__, default="SNAPPY")
    return usual if len(counts) < 2 else dict.fromkeys(names, usual) | codecs


def write_parquet(path: Path, rows: Sequence[Sequence[Any]]) -> None:
    """Write a header and rows."""
    write_columns(path, rows[0], (column[1:] for column in zip(*rows, strict=True)))


def write_columns(path: Path, names: Sequence[str], columns: Iterable[Any]) -> None:
    """Write masked arrays, or sequences of cells. A column of mixed cells becomes text."""
    import pyarrow as pa

    def as_array(column: Any) -> Any:
        if isinstance(column, np.ma.MaskedArray):
            return pa.array(column.data, mask=column.mask)
        cells = [None if isinstance(cell, str) and not cell else cell for cell in column]
        try:
            return pa.array(cells, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            return pa.array([as_text(cell) or None for cell in cells])

    _write(path, pa.table(list(map(as_array, columns)), names=names))


def _write(path: Path, table: Any, **settings: Any) -> None:
    import pyarrow.parquet as pq

    pq.write_table(table, path, **writer_settings(table.schema), **settings)


def writer_settings(schema: Any) -> dict[str, Any]:
    """Spare measurements a dictionary: they seldom repeat, so it costs time and saves no space."""
    import pyarrow as pa

    return {"use_dictionary": [field.name for field in schema if not pa.types.is_floating(field.type)]}
