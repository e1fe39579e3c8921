"""A sheet's cells, written in another format than they came in."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wideimpute.arrays import Bools, Ints
from wideimpute.data.literal import as_literal
from wideimpute.errors import InputError
from wideimpute.files.annotations.columns import distinct
from wideimpute.files.fills import Fills
from wideimpute.files.formats import WORKBOOKS, excel
from wideimpute.files.formats.arrow_text import write_arrow_as_text
from wideimpute.files.formats.columnar import require
from wideimpute.files.formats.decoding import SEPARATORS, ending
from wideimpute.files.formats.parquet import PARQUET, ParquetSheet, write_columns, write_parquet
from wideimpute.files.formats.text import TextSheet, write_text
from wideimpute.files.layouts.cells import Kinds, word_meanings
from wideimpute.files.layouts.outline import Outline
from wideimpute.files.sheet import DECIMAL, SERIAL, WHOLE, Edits, Sheet, as_slice, as_text
from wideimpute.files.tokens import GAP, NUMBER, WORD, parse_number

_MOST_WORDED_COLUMNS = 20
"""Each takes a pass over the file. With more, one pass that makes an object of every cell is quicker."""


def check_conversion(sheet: Sheet, outline: Outline, edits: Edits, path: Path) -> None:
    suffix = path.suffix.lower()
    titles = _kept(_titles(outline, edits), edits)
    if suffix == ".xlsx":
        rows = len(sheet.codes) - len(edits.dropped_rows) + len(edits.added_rows)
        excel.check_fit(path, rows, len(titles), sheet.words.texts)
    elif suffix in PARQUET:
        require("pyarrow")
        if repeated := [title for title, count in Counter(titles).items() if count > 1 and title]:
            raise InputError(
                f"cannot write {path}: Parquet needs distinct names, and {repeated[0]!r} repeats"
            )
    elif ending(path) not in SEPARATORS:
        kind = "this workbook format" if suffix in WORKBOOKS else f"the ending {suffix!r}"
        raise InputError(
            f"cannot write {path} with {kind}; use .csv, .tsv, .txt (each also .gz), .xlsx or .parquet"
        )


def convert(sheet: Sheet, outline: Outline, edits: Edits, path: Path, draft: Path) -> None:
    """Write the draft in the format that `path` names."""
    every_row = range(len(sheet.codes))
    if path.suffix.lower() == ".xlsx":
        if isinstance(sheet, excel.ExcelSheet):
            sheet.rewrite(draft, _rows(sheet, outline, edits, every_row, typed=False))
        else:
            excel.write_workbook(draft, {"Data": _rows(sheet, outline, edits, every_row, typed=True)}, {})
    elif path.suffix.lower() in PARQUET:
        header = distinct(_kept(_titles(outline, edits), edits))
        if sheet.large and isinstance(sheet, TextSheet) and (columns := _columns(sheet, outline, edits)):
            write_columns(draft, header, columns)
        else:
            write_parquet(draft, [header, *_rows(sheet, outline, edits, outline.rows.tolist(), typed=True)])
    elif sheet.large and isinstance(sheet, ParquetSheet):
        spell = partial(_spelt, commas=False, sheet=sheet)
        write_arrow_as_text(draft, sheet.edited(edits), SEPARATORS[ending(path)], spell)
    else:
        commas = sheet.decimal == "," and isinstance(sheet, TextSheet)
        separator = ";" if commas and ending(path) == ".csv" else SEPARATORS[ending(path)]
        rows = _rows(sheet, outline, edits, every_row, typed=False)
        write_text(draft, ([_spelt(cell, commas, sheet) for cell in row] for row in rows), separator)


def _spelt(cell: Any, commas: bool, sheet: Sheet) -> str:
    if isinstance(cell, str):
        # In text that came as text, an apostrophe is already where its author wanted one.
        return cell if isinstance(sheet, TextSheet) and sheet.holds(cell) else as_literal(cell)
    return as_text(cell).replace(".", ",") if commas and isinstance(cell, float) else as_text(cell)


def _titles(outline: Outline, edits: Edits) -> list[str]:
    """Return the titles, with those of added columns."""
    titles = dict(enumerate(outline.titles))
    for column, value in edits.row(outline.first_row if outline.header is None else outline.header).items():
        if outline.header is not None or column not in titles:
            titles[column] = str(column + 1) if outline.header is None else value
    return [titles.get(column, "") for column in range(max(titles) + 1)]


def _kept(cells: list[Any], edits: Edits) -> list[Any]:
    if not edits.dropped_columns:
        return cells
    return [cell for column, cell in enumerate(cells) if column not in edits.dropped_columns]


def _as_number(cell: Any, decimal: str) -> Any:
    """Return the number that a text spells, and any other cell as it is."""
    if not isinstance(cell, str) or (number := parse_number(cell.strip(), decimal)) is None:
        return cell
    return int(number) if number.is_integer() else number


def _numeric_columns(sheet: Sheet, outline: Outline, kinds: Kinds) -> Bools:
    """Mark the columns that hold mostly numbers, and no IDs such as 007."""
    body = sheet.codes[as_slice(outline.rows)]
    wordy = (kinds == WORD)[body].sum(axis=0) > (body < 0).sum(axis=0)
    numeric: Bools = (body < 0).any(axis=0) & ~(body == SERIAL).any(axis=0) & ~wordy
    return numeric


def _rows(
    sheet: Sheet, outline: Outline, edits: Edits, rows: Iterable[int], typed: bool
) -> Iterator[list[Any]]:
    """Yield edited rows. If `typed`, numbers that came as text become numbers."""
    titles = _titles(outline, edits)
    columns = range(len(outline.titles))
    kinds, _ = word_meanings(sheet)
    numeric = np.flatnonzero(_numeric_columns(sheet, outline, kinds)).tolist() if typed else []
    retyped = set(numeric)

    def edited(cells: list[Any], values: Mapping[int, Any]) -> list[Any]:
        cells += [None] * (len(titles) - len(cells))
        for column, value in values.items():
            cells[column] = _as_number(value, sheet.decimal) if column in retyped else value
        return _kept(cells, edits)

    for row in rows:
        if row == outline.header and not outline.borrowed_from:
            yield _kept(titles, edits)
        elif row not in edits.dropped_rows:
            cells = sheet.cells(row, columns)
            _read_numbers(cells, sheet, row, numeric, kinds)
            yield edited(cells, edits.row(row))
        if row == edits.last_row:
            yield from (edited([], values) for values in edits.added_rows)


def _read_numbers(cells: list[Any], sheet: Sheet, row: int, columns: list[int], kinds: Kinds) -> None:
    for column in columns:
        if isinstance(cells[column], str):
            cells[column] = _typed(cells[column], sheet, (row, column), kinds)


def _typed(text: str, sheet: Sheet, place: tuple[int, int], kinds: Kinds) -> Any:
    code = sheet.codes[place]
    if code >= 0:
        return None if kinds[code] <= GAP else text
    number = float(sheet.numbers[place])
    return int(number) if code == WHOLE and abs(number) < 2**53 else number


def _columns(sheet: TextSheet, outline: Outline, edits: Edits) -> Iterator[Any] | None:
    """Give what `_rows` gives, by column, and as arrays where there are only numbers and gaps."""
    if edits.added_rows or not isinstance(edits.cells, Fills):
        return None
    kinds, _ = word_meanings(sheet)
    numeric = _numeric_columns(sheet, outline, kinds)
    plain = numeric & ~((kinds > GAP) & (kinds != NUMBER))[sheet.codes[as_slice(outline.rows)]].any(axis=0)
    if np.count_nonzero(~plain) > _MOST_WORDED_COLUMNS:
        return None
    rows = outline.rows[~np.isin(outline.rows, list(edits.dropped_rows))]
    body, fills = as_slice(rows), edits.cells

    def column(position: int) -> Any:
        places, values = fills.in_column(position)
        if numeric[position] and str in map(type, values):
            values = [_as_number(value, sheet.decimal) for value in values]
        places = np.searchsorted(rows, places)
        if plain[position] and str not in map(type, values):
            return _numbers(sheet, (body, position), places, values)
        cells = sheet.column(rows, position)
        if numeric[position]:
            cells = [
                _typed(cell, sheet, (row, position), kinds) for cell, row in zip(cells, rows, strict=True)
            ]
        for place, value in zip(places.tolist(), values, strict=True):
            cells[place] = value
        return cells

    return map(column, _kept(list(range(len(outline.titles))), edits))


def _numbers(sheet: Sheet, cells: tuple[Any, int], places: Ints, fills: list[Any]) -> Any:
    """Return a column with its fills and its gaps masked, as integers if all are written so."""
    numbers = sheet.numbers[cells].copy()
    numbers[places] = fills
    gaps = np.isnan(numbers)
    whole = float not in map(type, fills) and not (sheet.codes[cells] == DECIMAL).any()
    if whole and not (np.abs(numbers) >= 2**53).any():
        numbers = np.where(gaps, 0, numbers).astype(np.int64)
    return np.ma.MaskedArray(numbers, gaps)
