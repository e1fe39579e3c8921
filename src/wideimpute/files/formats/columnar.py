"""What the formats with a schema share: named columns of one type each."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wideimpute.arrays import Ints
from wideimpute.errors import InputError
from wideimpute.files.fills import Fills
from wideimpute.files.sheet import DECIMAL, WHOLE, Edits, Sheet, as_slice

_CELLS_AT_ONCE = 2**20


def require(package: str) -> Any:
    try:
        return import_module(package)
    except ImportError as error:
        raise InputError(f"this format needs an optional package: pip install {package}") from error


class ColumnSheet(Sheet):
    """Named columns, each an array of numbers or of objects. The names are row 0."""

    has_schema = True
    description = "a frame"

    def __init__(
        self, path: Path, names: Sequence[str], columns: Sequence[NDArray[Any]], decimal: str | None = "."
    ) -> None:
        super().__init__(path, 1 + (len(columns[0]) if columns else 0), len(names))
        self.names = names
        self.columns = columns
        self._take(decimal)

    def _parse(self) -> None:
        self._take(self.decimal)

    def _take(self, decimal: str | None) -> None:
        names = self.names
        columns = self.columns
        plain = np.flatnonzero([column.dtype.kind in "fiu" for column in columns])
        step = int(np.clip(_CELLS_AT_ONCE // self.shape[0], 16, 256))
        for chunk in np.array_split(plain, len(plain) // step + 1) if len(plain) else ():
            parts = [columns[position] for position in chunk.tolist()]
            block = np.array(parts, np.float64)
            styles = np.array([DECIMAL if part.dtype.kind == "f" else WHOLE for part in parts], np.int8)
            self.numbers[1:, as_slice(chunk)] = block.T
            self.codes[1:, as_slice(chunk)] = (styles[:, None] * (block == block)).T
        worded = np.isinf(self.numbers).any(axis=0) | ~np.isin(np.arange(len(names)), plain)
        for position in np.flatnonzero(worded).tolist():
            self._store((slice(1, None), position), columns[position].tolist())
        self._read_numbers_in_words(decimal)
        self.codes[0] = [self.words[name] for name in names]

    def cells(self, row: int, columns: Sequence[int]) -> list[Any]:
        return [self.columns[column][row - 1] if row else self.names[column] for column in columns]

    def keeps_format(self, path: Path, edits: Edits) -> bool:
        return path.suffix.lower() == self.path.suffix.lower() != ""

    def save(self, path: Path, edits: Edits) -> None:
        raise TypeError("a frame has no format of its own")


def fills_by_column(edits: Edits) -> Iterator[tuple[int, Ints, Any]]:
    """Yield each edited column, its rows counted from under the names, and their new values."""
    if isinstance(edits.cells, Fills):
        yield from ((column, rows - 1, values) for column, rows, values in edits.cells.by_column())
        return
    cells = {row: edit for row, edit in edits.cells.items() if row}
    if not cells:
        return
    rows = np.repeat(np.array(list(cells)) - 1, [len(values) for _, values in cells.values()])
    columns = np.fromiter(chain.from_iterable(columns for columns, _ in cells.values()), np.int64)
    values = np.fromiter(chain.from_iterable(values for _, values in cells.values()), object)
    order = np.argsort(columns, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(columns[order])) + 1)
    yield from ((int(columns[group[0]]), rows[group], values[group].tolist()) for group in groups)


def has_fractions(fills: Iterable[Any]) -> bool:
    """Tell whether a column of integers must widen, as for a saved model that learnt it with fractions."""
    return any(isinstance(fill, float) and not fill.is_integer() for fill in fills)


def frame_columns(frame: Any) -> list[NDArray[Any]]:
    """Return a pandas frame's columns as arrays of numbers, or of objects with None for gaps."""
    return [
        column.to_numpy()
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu"
        else column.astype(object).to_numpy(na_value=None, copy=True)
        for _, column in frame.items()
    ]
