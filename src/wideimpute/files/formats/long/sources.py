"""Where a long table's rows come from: a sheet that was read whole, or a large file as a stream."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np

from wideimpute.errors import InputError
from wideimpute.files.formats.long.parts import Part, SheetPart
from wideimpute.files.layouts.outline import Outline, check_widths
from wideimpute.files.sheet import Edits, Sheet
from wideimpute.files.stamp import Stamp

Needed = Callable[[], list[int]]
"""Gives the columns to read next, which become fewer as some turn out to describe nothing."""
ROWS_AT_ONCE = 2**15


class LongSource(ABC):
    path: Path
    description: str
    decimal: str
    last_row: int
    sheet_name: str | None = None
    locked: Sequence[Any] = ()

    @abstractmethod
    def parts(self, needed: Needed) -> Iterator[Part]: ...

    @abstractmethod
    def row_name(self, row: int) -> str: ...


class SheetSource(LongSource):
    def __init__(self, sheet: Sheet, outline: Outline, value: int) -> None:
        check_widths(sheet, outline, outline.rows)
        sheet.check_measurements(outline.rows, np.array([value]))
        self.sheet = sheet
        self.outline = outline
        self.last_row = int(outline.rows[-1])
        self.path = sheet.path
        self.description = sheet.description
        self.decimal = sheet.decimal
        self.sheet_name = sheet.name
        self.locked = sheet.locked

    def parts(self, needed: Needed) -> Iterator[Part]:
        yield SheetPart(self.sheet, self.outline.rows)

    def row_name(self, row: int) -> str:
        return self.sheet.row_name(row)


class Stream(LongSource):
    """A file that is read again to be written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.whole_path = path.absolute()
        self.stamp = Stamp(path)
        self.last_row = 0

    @abstractmethod
    def _suits(self, path: Path) -> bool: ...

    @abstractmethod
    def save(self, path: Path, edits: Edits, own_texts: Set[str]) -> None:
        """Write the file again. Text in the edits that is not among its `own_texts` is new to it."""

    def check_output(self, path: Path) -> None:
        if not self._suits(path):
            raise InputError(f"cannot write {path}: a long table this large keeps the format of {self.path}")
        self.stamp.path()
