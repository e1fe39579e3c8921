"""A table's header, and the band of further rows that describe its columns."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wideimpute.arrays import Bools, Ints
from wideimpute.data import names
from wideimpute.errors import InputError
from wideimpute.files.layouts.cells import some
from wideimpute.files.sheet import Sheet

_OPENING = re.compile(r"\S*(table_begin|data_start)", re.IGNORECASE)
_CLOSING = re.compile(r"\S*(table|data)_end", re.IGNORECASE)
_VERSION = re.compile(r"#1\.[23]")
# R and pandas invent such names for empty cells of a header.
_INVENTED = re.compile(r"X(\.\d+)?|Unnamed: \d+|\.\.\.\d+")
_COMMENTED_LABEL = re.compile(r"#!\{(?:[CN]:)?(.*?)\}")
_TALLEST_BAND = 80


class Heading(NamedTuple):
    header: int
    band: list[int]


def fenced_rows(sheet: Sheet, filled: Bools, rows: Ints) -> Ints:
    """Return the rows between lines such as table_begin and table_end, where a file has those."""
    if _VERSION.fullmatch(sheet.word(rows[0], 0)) and len(rows) > 2:  # GCT's second line is its size.
        return rows[2:]
    lone = rows[(sheet.codes[rows, 0] > 0) & ~filled[rows, 1:3].any(axis=1)]
    opening = next((row for row in lone[:5000] if _OPENING.fullmatch(sheet.word(row, 0))), None)
    if opening is None:
        return rows
    closings = (row for row in lone[lone > opening] if _CLOSING.fullmatch(sheet.word(row, 0)))
    inside: Ints = rows[(rows > opening) & (rows < next(closings, len(filled)))]
    if len(inside) < 2:
        raise InputError(
            f"{sheet.path}: the table after {sheet.word(opening, 0)} has no rows, so the file only "
            "describes its samples; the values are in the study's supplementary files"
        )
    return inside


def forget_invented_names(sheet: Sheet, filled: Bools, rows: Ints) -> None:
    """Unmark X.1, X.2 and so on in a first row that stands over the real header."""
    if len(rows) < 3 or not _INVENTED.fullmatch(sheet.word(rows[0], 0)) or (sheet.codes[rows[1]] < 0).any():
        return
    invented = np.array([_INVENTED.fullmatch(text) is not None for text in _texts(sheet, rows[0])])
    if invented.mean() > 0.5:
        filled[rows[0]] &= ~invented


def find_heading(sheet: Sheet, filled: Bools, rows: Ints, first: int) -> Heading:
    """Find the header and its band, given the position among `rows` of the first wide one."""
    numeric = np.asarray((sheet.codes[some(rows[first + 1 :], 100)] < 0).any(axis=0))
    used = np.flatnonzero(filled[rows[first : first + 200]].any(axis=0))
    top = rows[first : first + _TALLEST_BAND]
    last = first + (_under_a_corner(sheet, filled, top, used, numeric) or _under_groups(sheet, top, numeric))
    while first and rows[first - 1] == rows[first] - 1 and not filled[rows[first - 1], used[0]]:
        if first == last and filled[rows[first - 1]].sum() < 2:  # A centred title.
            break
        first -= 1
    header = int(rows[last])
    below = rows[last + 1 : last + _TALLEST_BAND].tolist()
    commented = [row for row in below if _COMMENTED_LABEL.match(sheet.word(row, 0))]
    # GEO describes the samples ahead of the table's opening line.
    ahead = [row for row in range(rows[0]) if sheet.word(row, 0).startswith("!Sample_")]
    return Heading(header, [*ahead, *rows[first:last].tolist(), *commented])


def _under_a_corner(sheet: Sheet, filled: Bools, top: Ints, used: Ints, numeric: Bools) -> int:
    """Count the rows with an empty corner, if the row that ends them names the corner's columns."""
    corner = used[: filled[top[0], used].argmax()]
    count = int(filled[top, used[0]].argmax())
    if not count or count + 1 == len(top) or (len(corner) == 1 and count == 1):
        return 0
    codes = sheet.codes[top[count]]
    if (codes[corner] < 0).any():
        return 0
    worded = _are_words(sheet, codes)
    if (worded & numeric).sum() > (codes < 0).sum() or (worded & numeric)[corner].any():
        return count
    title, cell = (sheet.word(row, used[0]) for row in top[count : count + 2])
    unlike = names.shape(title) != names.shape(cell) or names.is_named(names.IDENTIFIER, title)
    return count if unlike and not codes[numeric].any() else 0


def _under_groups(sheet: Sheet, top: Ints, numeric: Bools) -> int:
    """Count the rows of groups or panels that stand over a row of distinct names."""
    codes = sheet.codes[top[0], numeric]
    groups = len(np.unique(codes[codes > 0]))
    if (codes < 0).any() or groups > len(codes) / 2:
        return 0
    for count, row in enumerate(top[1:-1], 1):
        codes = sheet.codes[row, numeric]
        if (codes < 0).any():
            break
        if len(np.unique(codes[_are_words(sheet, codes)])) >= max(2 * groups, 2):
            return count
    return 0


def borrow_titles(sheet: Sheet, heading: Heading, titles: list[str]) -> tuple[list[str], int]:
    """Name the columns by a row of the band, where the header has only groups or nothing over them.

    Also returns the first such column, or 0.
    """
    for row in heading.band:
        texts = _texts(sheet, row)
        start = next(column for column, text in enumerate(texts) if text) + 1
        borrowed = [text for text in texts[start:] if text]
        own = {title for title, text in zip(titles[start:], texts[start:], strict=True) if text} - {""}
        distinct = len(set(borrowed)) == len(borrowed) > 0
        if start > 1 and distinct and len(own) <= len(borrowed) / 2:
            merged = [text or title for text, title in zip(texts[start:], titles[start:], strict=True)]
            return titles[:start] + merged, start
    return titles, 0


def band_row(sheet: Sheet, row: int, first_measured: int) -> tuple[str, list[str]]:
    """Return the label and the cells of a row of the band. A heading has no label, and spans its block."""
    texts = ["" if _INVENTED.fullmatch(text) and not row else text for text in _texts(sheet, row)]
    if commented := _COMMENTED_LABEL.match(texts[0]):
        return commented[1], [texts[0][commented.end() :], *texts[1:]]
    if label := next(filter(None, texts[:first_measured]), ""):
        return label, texts
    for column in range(1, len(texts)):
        texts[column] = texts[column] or texts[column - 1]
    return "", texts


def _texts(sheet: Sheet, row: int) -> list[str]:
    texts: list[str] = sheet.texts(np.array([row]), np.arange(sheet.codes.shape[1]))[0].tolist()
    return texts


def _are_words(sheet: Sheet, codes: NDArray[np.int32]) -> Bools:
    texts = (sheet.words.texts[max(code, 0)] for code in codes.tolist())
    return np.array([sheet.is_word(text) for text in texts], bool)
