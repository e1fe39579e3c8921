"""Where the table lies in a sheet: its header and body, among titles, notes and blank rows."""

from dataclasses import dataclass, replace

import numpy as np

from wideimpute.arrays import Bools, Ints
from wideimpute.data import names
from wideimpute.data.table import column_ranges
from wideimpute.errors import InputError, option
from wideimpute.files.layouts.cells import is_monotonic, some
from wideimpute.files.layouts.header import (
    Heading,
    borrow_titles,
    fenced_rows,
    find_heading,
    forget_invented_names,
)
from wideimpute.files.options import ReadOptions, see
from wideimpute.files.sheet import Sheet

_ROWS_TO_JUDGE_A_HEADER = 30


@dataclass(frozen=True)
class Outline:
    header: int | None
    titles: list[str]
    rows: Ints
    columns: Ints
    # R leaves out the title of its column of row names.
    short_header: bool
    notes: int = 0
    blank_rows: int = 0
    # The rows beside the header that say more of each column: its class, batch or block.
    band: tuple[int, ...] = ()
    # From this column on, if it is not 0, the titles come from the band.
    borrowed_from: int = 0

    @property
    def first_row(self) -> int:
        return int(self.rows[0]) if self.header is None else min([self.header, *self.band])


def find_outline(sheet: Sheet, options: ReadOptions) -> Outline:
    filled = sheet.codes != 0
    heading, rows = _heading_and_rows(sheet, filled, options)
    if not len(rows):
        raise InputError(f"{sheet.path} has a header but no rows")
    body = rows if sheet.has_schema else rows[~_notes(sheet, filled, rows)]
    if not len(body):
        raise InputError(
            f"{sheet.path} has no rows that fit its header; if it is a table, see {see('separator')}"
        )
    used = filled[body].any(axis=0)
    numbered = [str(column + 1) for column in range(len(used))]
    blank = int(rows[-1] - rows[0]) + 1 - len(rows)
    outline = Outline(None, numbered, body, np.flatnonzero(used), False, len(rows) - len(body), blank)
    if heading is None:
        return outline
    titles = sheet.texts(np.array([heading.header]), np.arange(len(used)))[0].tolist()
    if short := _is_short(sheet, filled, heading.header, body):
        titles = ["", *titles[:-1]]
    titles, borrowed_from = borrow_titles(sheet, heading, titles)
    outline = replace(
        outline,
        header=heading.header,
        titles=titles,
        columns=np.flatnonzero(used | (np.array(titles, dtype=object) != "")),
        short_header=short,
        band=tuple(heading.band),
        borrowed_from=borrowed_from,
    )
    if options.header is None and not sheet.has_schema and not heading.band:
        if _starts_with_a_sample(sheet, outline):
            return find_outline(sheet, replace(options, header=False))
        _check_header(sheet, outline)
        _refuse_corner_on_the_right(sheet, filled, outline)
    return outline


def _heading_and_rows(sheet: Sheet, filled: Bools, options: ReadOptions) -> tuple[Heading | None, Ints]:
    """Return the header with its band, if there is one, and the rows beneath."""
    rows = np.arange(len(filled)) if sheet.has_schema else np.flatnonzero(filled.any(axis=1))
    rows = rows[rows >= (options.skip_rows or 0)]
    if not len(rows) or not filled.any():
        raise InputError(f"{sheet.path} is empty")
    named = options.header is not False or sheet.has_schema
    heading = Heading(int(rows[0]), [])
    if options.skip_rows is None and not sheet.has_schema:
        rows = fenced_rows(sheet, filled, rows)
        forget_invented_names(sheet, filled, rows)
        first = _count_titles(sheet, filled, rows, named)
        heading = find_heading(sheet, filled, rows, first) if named else Heading(int(rows[first]), [])
    if filled.shape[1] == 1 and sheet.widths is not None:  # With one column, a blank line is a gap.
        rows = np.arange(rows[0], rows[-1] + 1)
    if not named:
        return None, rows[rows >= heading.header]
    return heading, rows[(rows > heading.header) & ~np.isin(rows, heading.band)]


def _count_titles(sheet: Sheet, filled: Bools, rows: Ints, expect_header: bool) -> int:
    """Count the rows above the table, which have few cells for its width."""
    top = rows[:200]
    counts = filled[top].sum(axis=1)
    numbers = (sheet.codes[top] < 0).sum(axis=1)
    width = np.sort(counts)[-2 if len(top) > 3 else -1]
    for position, row in enumerate(top[:-1]):
        if not expect_header:
            if numbers[position] and (counts[position] > 2 or not counts[position] < width / 2):
                return position
            continue
        starts_blank = not filled[row, filled[top].any(axis=0).argmax()]
        wide = counts[position] > width / 2 or (starts_blank and counts[position] == width - 1)
        # "Exported, 2024-01-31" is wide for a narrow table, but wider names follow it.
        outdone = not starts_blank and any(
            counts[position] < counts[later] and not numbers[later]
            for later in range(position + 1, len(top) - 1)
            if counts[position] <= 3 and not numbers[position + 1 : later].sum() > later - position
        )
        if wide and not outdone:
            return position
    return 0


def _notes(sheet: Sheet, filled: Bools, rows: Ints) -> Bools:
    """Mark comments and footnotes: short lines without numbers, and lone cells after the last blank row."""
    counts = filled.sum(axis=1)[rows]
    numberless = (sheet.codes.min(axis=1) >= 0)[rows]
    notes = np.zeros(len(rows), bool)
    if sheet.widths is not None:
        notes = numberless & (sheet.widths[rows] < np.median(sheet.widths[rows]))
    lone = (counts <= 2) & numberless & (counts < np.median(counts) / 2)
    apart = False
    for position in range(int(np.flatnonzero(~lone).max(initial=-1)) + 1, len(rows)):
        text = sheet.words.texts[sheet.codes[rows[position]].max()]
        apart |= rows[position] > rows[position - 1] + 1 or text.count(" ") > 2 or text.startswith("#")
        notes[position] |= apart and sheet.is_word(text)
    return notes


def _is_short(sheet: Sheet, filled: Bools, header: int, rows: Ints) -> bool:
    if sheet.widths is None:
        return False
    width = sheet.widths[header]
    return bool((sheet.widths[rows] == width + 1).all() and filled[rows, width].any())


def _starts_with_a_sample(sheet: Sheet, outline: Outline) -> bool:
    """Tell whether each cell of the would-be header fits its own column, as no row of names would."""
    first = sheet.numbers[outline.header]
    known = ~np.isnan(first)
    if len(outline.rows) < _ROWS_TO_JUDGE_A_HEADER or known.sum() < 5 or known.mean() < 0.9:
        return False
    if any(sheet.is_word(outline.titles[column]) for column in np.flatnonzero(~known)):
        return False
    least, greatest = column_ranges(sheet.numbers[some(outline.rows, 500)][:, known])
    cells = first[known]
    steps = np.diff(cells)
    fitting, elsewhere = (((row >= least) & (row <= greatest)).mean() for row in (cells, np.sort(cells)))
    return bool(fitting >= 0.9 and elsewhere < 0.7 and (steps > 0).any() and (steps < 0).any())


def _check_header(sheet: Sheet, outline: Outline) -> None:
    """Refuse to take a row of measurements for names. Wavelengths and numbered samples are names."""
    numeric = np.asarray((sheet.codes[outline.rows] < 0).any(axis=0))
    titles = [title for title, wanted in zip(outline.titles, numeric, strict=True) if wanted]
    numbers = sheet.numbers[outline.header][np.roll(numeric, -outline.short_header)]
    known = numbers[~np.isnan(numbers)]
    if not len(known) or (len(known) < len(titles) and _has_word(sheet, titles, numbers)):
        return
    steps = np.diff(numbers)
    ordered = is_monotonic(numbers, 5) or (numbers[0] in (0, 1) and len(steps) > 0 and (steps == 1).all())
    corner = (names.IDENTIFIER, names.FEATURE_AXIS, names.GROUP)
    ends = [outline.titles[outline.columns[0]], outline.titles[outline.columns[-1]] or "0"]
    named = any(names.is_named(kind, end) for kind in corner for end in ends if end or not numeric[0])
    if not ordered and not (named and len(known) == len(titles)):
        raise InputError(
            f"{sheet.path}: {sheet.row_name(outline.header or 0)} holds numbers where names are expected; "
            f"give {option('header', False)} if it is a sample, "
            f"or {option('header', True)} if these are the names"
        )


def _has_word(sheet: Sheet, titles: list[str], numbers: np.ndarray) -> bool:
    return any(
        np.isnan(number) and (sheet.is_word(title) or (position == 0 and not title))
        for position, (title, number) in enumerate(zip(titles, numbers, strict=True))
    )


def _refuse_corner_on_the_right(sheet: Sheet, filled: Bools, outline: Outline) -> None:
    """Refuse a header whose last columns get their names only from a later row of words."""
    unnamed = np.array([not outline.titles[column] for column in outline.columns])
    corner = outline.columns[np.logical_and.accumulate(unnamed[::-1])[::-1]]
    if len(corner) < 2:
        return
    row = outline.rows[filled[np.ix_(outline.rows, corner)].any(axis=1).argmax()]
    numeric = corner[(sheet.codes[row + 1 :, corner] < 0).any(axis=0)]
    if len(numeric) and (sheet.codes[row] >= 0).all() and filled[row, corner].all():
        raise InputError(
            f"{sheet.path}: {sheet.row_name(row)} names columns that {sheet.row_name(outline.first_row)} "
            f"leaves unnamed, such as {sheet.word(row, numeric[0])!r}; "
            "put all names in one row, or move those columns to the left of the others"
        )


def check_widths(sheet: Sheet, outline: Outline, rows: Ints) -> None:
    """Refuse a row whose cells cannot be told to their columns."""
    if sheet.widths is None or not len(rows):
        return
    first = outline.first_row if outline.header is None or outline.borrowed_from else outline.header
    width = sheet.widths[first] + outline.short_header
    needed = min(width, outline.columns[-1] + 1)
    wrong = (sheet.widths[rows] < needed) | (sheet.codes[rows, width:] != 0).any(axis=1)
    if wrong.any():
        row = rows[wrong.argmax()]
        raise InputError(
            f"{sheet.path}: {sheet.row_name(row)} has {sheet.widths[row]} cells, but {sheet.row_name(first)} "
            f"has {width}; mend it, or see {see('separator', 'skip_rows')}"
        )
