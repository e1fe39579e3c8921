"""A file as a rectangle of cells, whatever its format."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.table import Assay
from wideimpute.files.size import check_room_to_read, check_shape
from wideimpute.files.tokens import WORD, classify, decimal_mark, parse_number

# A cell's code is its position among the sheet's words, or else the way its number is written.
DECIMAL = -1
WHOLE = -2
SERIAL = -3
Codes = NDArray[np.int32]
SERIAL_NUMBER = re.compile(r"0\d+|\d{16,}")


@dataclass(frozen=True)
class Edits:
    """What to change in a sheet: new values by row and column, what to leave out, and what to add.

    Cells beyond the sheet's last column make new columns. `added_rows` follow `last_row`.
    """

    cells: Mapping[int, tuple[list[int], list[Any]]]
    dropped_rows: frozenset[int] = frozenset()
    dropped_columns: frozenset[int] = frozenset()
    first_row: int = 0
    short_header: bool = False
    added_rows: tuple[Mapping[int, Any], ...] = ()
    last_row: int = 0

    @property
    def drops(self) -> bool:
        return bool(self.dropped_rows or self.dropped_columns)

    def dropped_in(self, row: int) -> frozenset[int]:
        """Return the columns that a row loses. Titles above the table lose none."""
        if row == self.first_row and self.short_header:
            return frozenset(column - 1 for column in self.dropped_columns)
        return self.dropped_columns if row >= self.first_row else frozenset()

    def row(self, row: int) -> dict[int, Any]:
        return dict(zip(*self.cells.get(row, ((), ())), strict=True))


class Words(dict[str, int]):
    """Gives each distinct text a code, ignoring the spaces around it. The empty text is 0."""

    def __init__(self) -> None:
        super().__init__({"": 0})
        self.texts = [""]

    def __missing__(self, text: str) -> int:
        if text == text.strip():
            self[text] = len(self.texts)
            self.texts.append(text)
        else:
            self[text] = self[text.strip()]
        return self[text]

    def another_code(self, code: int) -> int:
        """Return a new code for the same text."""
        self.texts.append(self.texts[code])
        return len(self.texts) - 1


class Sheet(ABC):
    """The numbers and words of a file, with the means to write it again."""

    description: str
    name: str | None = None
    """A workbook's name for it."""
    decimal = "."
    # Only delimited text has rows of unequal length.
    widths: Ints | None = None
    # Formats with a schema say that row 0 holds names, and may say where the measurements start.
    has_schema = False
    first_feature = 0
    # The file's rows before this sheet's, if it is a chunk.
    rows_before = 0
    identifiers: frozenset[int] = frozenset()
    categories: frozenset[int] = frozenset()
    # A workbook's ranges that take no values.
    locked: Sequence[Any] = ()
    # How a long table was pivoted, and what it says of its numbers and of the feature in each column.
    pivoting: str | None = None
    assay = Assay()
    row_limits: Mapping[int, float] = MappingProxyType({})
    """By their codes, the limits that stood in the same row as words such as "<LOD"."""
    feature_annotations: pd.DataFrame | None = None
    # A large sheet is limited only by the memory at hand, and can `release` its cells.
    large = False
    # Marks the columns that hold 32-bit floats.
    is_float32: Bools | None = None

    def __init__(self, path: Path, rows: int, columns: int) -> None:
        (check_room_to_read if self.large else check_shape)(path, rows, columns)
        self.path = path
        self.shape = rows, columns
        self.words = Words()
        self._clear()

    @cached_property
    def numbers(self) -> Floats:
        self._clear()
        self._parse()
        return self.numbers

    @cached_property
    def codes(self) -> Codes:
        self._clear()
        self._parse()
        return self.codes

    def release(self) -> None:
        """Free a large sheet's cells, which are read again if they are needed."""
        self._forget("numbers", "codes")

    def _forget(self, *names: str) -> None:
        for name in names if self.large else ():
            vars(self).pop(name, None)

    def _clear(self) -> None:
        self.numbers = np.full(self.shape, np.nan)
        self.codes = np.zeros(self.shape, np.int32)

    def _parse(self) -> None:
        """Fill in the numbers and codes. Only a sheet that can be large needs this."""
        raise NotImplementedError

    @abstractmethod
    def cells(self, row: int, columns: Sequence[int]) -> list[Any]:
        """Return cells as the file holds them."""

    @abstractmethod
    def keeps_format(self, path: Path, edits: Edits) -> bool:
        """Say whether `save` can write this path, or the cells must be converted."""

    @abstractmethod
    def save(self, path: Path, edits: Edits) -> None:
        """Write the file again, changed only by the edits."""

    def check_measurements(self, rows: Ints, columns: Ints) -> None:  # noqa: B027
        """Refuse cells in this block that look like gaps and are none."""

    def check_edits(self, edits: Edits) -> None:  # noqa: B027
        """Refuse cells in which a fill that `save` writes would not last."""

    def row_name(self, row: int) -> str:
        return f"row {self.rows_before + (row if self.has_schema else row + 1)}"

    def word(self, row: int, column: int) -> str:
        """Return a cell's text, or nothing if it is a number."""
        return self.words.texts[max(self.codes[row, column], 0)]

    def is_word(self, text: str) -> bool:
        """Tell whether a text that is no number is no gap or limit either."""
        return classify(text, self.decimal, ())[0] == WORD

    def texts(self, rows: Ints, columns: Ints) -> NDArray[Any]:
        """Return cells as text, so that 007 stays 007."""
        codes = self.codes[np.ix_(rows, columns)]
        texts: NDArray[Any] = np.array(self.words.texts, dtype=object)[np.maximum(codes, 0)]
        for position in np.flatnonzero((codes < 0).any(axis=1)):
            numeric = codes[position] < 0
            cells = self.cells(rows[position], columns[numeric].tolist())
            texts[position, numeric] = [as_text(cell).strip() for cell in cells]
        return texts

    def _store(self, place: Any, cells: Sequence[Any]) -> None:
        """Take in a row or column of typed cells."""
        numbers = [math.nan] * len(cells)
        codes = [DECIMAL] * len(cells)
        for position, cell in enumerate(cells):
            if type(cell) in (float, int) and math.isfinite(cell):
                numbers[position] = cell
                if cell % 1 == 0:
                    codes[position] = WHOLE
            else:
                codes[position] = self.words[cell if type(cell) is str else as_text(cell)]
        self.numbers[place] = numbers
        self.codes[place] = codes

    def _read_numbers_in_words(self, decimal: str | None) -> None:
        """Find numbers that were stored as text, or written with marks between their thousands."""
        words = self.words.texts
        self.decimal = decimal or decimal_mark(words[:5000], self.path)
        numbers = np.array([parse_number(word, self.decimal) for word in words], dtype=float)
        found = np.isfinite(numbers)
        if found.any():
            styles = np.array([number_style(word, self.decimal) for word in words], np.int32)
            cells = np.append(found, [False] * -SERIAL)[self.codes]  # Numbers' codes index the end.
            self.numbers[cells] = numbers[self.codes[cells]]
            self.codes[cells] = styles[self.codes[cells]]


def as_slice(positions: Ints) -> slice | Ints:
    adjacent = len(positions) and (np.diff(positions) == 1).all()
    return slice(positions[0], positions[-1] + 1) if adjacent else positions


def number_style(text: str, decimal: str) -> int:
    if decimal in text or "-" in text[1:]:
        return DECIMAL
    return SERIAL if SERIAL_NUMBER.fullmatch(text) else WHOLE


def as_text(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return "" if cell != cell else str(cell).removesuffix(".0")
    if isinstance(cell, datetime) and cell.time() == time() and cell.tzinfo is None:
        return str(cell.date())
    return "" if cell is None else str(cell)
