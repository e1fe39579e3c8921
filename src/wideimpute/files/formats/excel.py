"""Workbooks: read by calamine, patched in place where possible, else written by XlsxWriter."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any, Self

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from wideimpute.arrays import Ints
from wideimpute.data.selection import suggestion
from wideimpute.errors import InputError, option
from wideimpute.files.formats import formulas, xlsx
from wideimpute.files.formats.addresses import cell_name
from wideimpute.files.formats.decoding import read_bytes
from wideimpute.files.options import ReadOptions
from wideimpute.files.sheet import Edits, Sheet, as_text
from wideimpute.files.size import check_bytes, check_room, check_shape

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_TEXT = 32_767
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


class ExcelSheet(Sheet):
    name: str

    def __init__(self, path: Path, content: bytes, name: str, options: ReadOptions) -> None:
        self.content = content
        self.name = name
        self.description = f"sheet {name!r}"
        xml = xlsx.sheet_xml(content, name)
        self.rows = _rows(path, content, name, xml, options)
        self.uncomputed = formulas.uncomputed(xml)
        self.locked = formulas.locked_ranges(xml)
        super().__init__(path, len(self.rows), len(self.rows[0]) if self.rows else 0)
        for row, cells in enumerate(self.rows):
            self._store(row, cells)
        self._read_numbers_in_words(options.decimal)

    @classmethod
    def open(cls, path: Path, options: ReadOptions) -> Self:
        """Read the sheet that was asked for, or else the first that holds a table of numbers."""
        content = read_bytes(path)
        try:
            if zipfile.is_zipfile(io.BytesIO(content)):
                parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
                check_bytes(path, sum(part.file_size for part in parts))
            first = None
            for name in _candidates(path, content, options.sheet):
                sheet = cls(path, content, name, options)
                if ((sheet.codes < 0).sum(axis=0) > 1).sum() > 1:
                    return sheet
                first = first if first and first.rows else sheet
        except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"cannot read {path} as a workbook: {error}") from error
        if first is not None and len(first.uncomputed) > (first.codes < 0).sum():
            first.check_measurements(*first.uncomputed.T)
        if first is None or not first.rows:
            raise InputError(f"{path}{f', sheet {options.sheet!r},' if options.sheet else ''} is empty")
        return first

    def cells(self, row: int, columns: Sequence[int]) -> list[Any]:
        return [self.rows[row][column] for column in columns]

    def keeps_format(self, path: Path, edits: Edits) -> bool:
        same_ending = path.suffix.lower() == self.path.suffix.lower()
        moves_rows = bool(edits.added_rows) and edits.last_row < len(self.rows) - 1
        return same_ending and xlsx.is_xlsx(self.content) and not edits.drops and not moves_rows

    def check_measurements(self, rows: Ints, columns: Ints) -> None:
        inside = np.isin(self.uncomputed[:, 0], rows) & np.isin(self.uncomputed[:, 1], columns)
        if inside.any():
            raise InputError(
                f"{self._place(*self.uncomputed[inside.argmax()])} holds a formula without a stored result; "
                f"save the workbook from Excel or LibreOffice, or see {option('exclude')}"
            )

    def check_edits(self, edits: Edits) -> None:
        # Added features go where the sheet looks empty, as a formula without a result does.
        for row, column in self.uncomputed.tolist():
            added = 0 < row - edits.last_row <= len(edits.added_rows)
            if added or column in edits.cells.get(row, ((), ()))[0]:
                self.check_measurements(np.array([row]), np.array([column]))
        places = ((row, column) for row, (columns, _) in edits.cells.items() for column in columns)
        rows, columns = np.array(list(places) if self.locked else [], np.int64).reshape(-1, 2).T
        for area in self.locked:
            if (inside := area.covers(rows, columns)).any():
                raise InputError(
                    f"{self._place(rows[inside][0], columns[inside][0])} is a gap under {area.cause}, "
                    "where a fill would not last; replace it with plain values, or write a .csv"
                )

    def _place(self, row: int, column: int) -> str:
        return f"{self.path}: cell {cell_name(int(row), int(column))} of {self.description}"

    def save(self, path: Path, edits: Edits) -> None:
        xlsx.patch(self.content, self.name, edits, path)

    def rewrite(self, path: Path, rows: Iterable[Sequence[Any]]) -> None:
        """Write these rows in this sheet's place, among the other sheets' values."""
        states = _worksheets(self.content)
        sheets = {
            name: rows
            if name == self.name
            else _rows(self.path, self.content, name, xlsx.sheet_xml(self.content, name), ReadOptions())
            for name in states
        }
        write_workbook(path, sheets, states)


def _worksheets(content: bytes) -> dict[str, SheetVisibleEnum]:
    sheets = CalamineWorkbook.from_filelike(io.BytesIO(content)).sheets_metadata
    return {sheet.name: sheet.visible for sheet in sheets if sheet.typ == SheetTypeEnum.WorkSheet}


def _candidates(path: Path, content: bytes, wanted: str | None) -> list[str]:
    states = _worksheets(content)
    names = list(states)
    if wanted is None:
        return [name for name in names if states[name] == SheetVisibleEnum.Visible]
    if wanted in names:
        return [wanted]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    raise InputError(f"{path} has no sheet {wanted!r}{suggestion(wanted, names)}")


def _rows(path: Path, content: bytes, name: str, xml: bytes, options: ReadOptions) -> list[list[Any]]:
    extent = xlsx.extent(xml)  # calamine would allocate the whole rectangle up to one far cell.
    check_shape(path, *extent)
    check_room(path, *extent, options)
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)


def check_fit(path: Path, rows: int, columns: int, words: Iterable[str]) -> None:
    for size, most, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (max(map(len, words)), MAX_TEXT, "characters in a cell"),
    ):
        if size > most:
            raise InputError(f"cannot write {path}: Excel holds {most:,} {what}, not {size:,}; use .csv")


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, one short of what a double needs."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0")


def write_workbook(
    path: Path, sheets: Mapping[str, Iterable[Sequence[Any]]], states: Mapping[str, SheetVisibleEnum]
) -> None:
    import xlsxwriter

    packed = io.BytesIO()
    # Not a `with` block, which would pack the whole workbook after Ctrl-C.
    book = xlsxwriter.Workbook(packed, {"in_memory": True, "remove_timezone": True, "use_zip64": True})
    formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _TIME_FORMATS.items()}
    for name, rows in sheets.items():
        sheet = book.add_worksheet(name[:31])
        for row, column, cell in _filled_cells(rows):
            if isinstance(cell, bool | np.bool_):
                sheet.write_boolean(row, column, bool(cell))
            elif _is_number(cell):
                sheet.write_number(row, column, _Exact(as_text(cell)))
            elif style := next((formats[kind] for kind in formats if isinstance(cell, kind)), None):
                sheet.write_datetime(row, column, cell, style)
            elif sheet.write_string(row, column, as_text(cell)):  # Text never becomes a formula.
                raise InputError(
                    f"row {row + 1}, column {column + 1} does not fit in Excel; use .csv or .parquet"
                )
    _hide(book.worksheets(), [states.get(name, SheetVisibleEnum.Visible) for name in sheets])
    book.close()
    path.write_bytes(packed.getbuffer())


def _hide(sheets: list[Any], states: list[SheetVisibleEnum]) -> None:
    # Excel shows the active sheet whatever its state, and by default that is the first.
    shown = states.index(SheetVisibleEnum.Visible) if SheetVisibleEnum.Visible in states else 0
    sheets[shown].activate()
    for position, (sheet, state) in enumerate(zip(sheets, states, strict=True)):
        if state != SheetVisibleEnum.Visible and position != shown:
            (sheet.hide if state == SheetVisibleEnum.Hidden else sheet.very_hidden)()


def _is_number(cell: Any) -> bool:
    if isinstance(cell, int | np.integer):
        return abs(int(cell)) <= 2**53
    return isinstance(cell, float | np.floating) and math.isfinite(cell)


def _filled_cells(rows: Iterable[Sequence[Any]]) -> Iterator[tuple[int, int, Any]]:
    for row, cells in enumerate(rows):
        yield from ((row, column, cell) for column, cell in enumerate(cells) if as_text(cell))
