"""Whether the samples are the rows or the columns, by the table's names and its numbers."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.data import names, selection
from wideimpute.errors import InputError, option
from wideimpute.files.layouts.blocks import one_block
from wideimpute.files.layouts.cells import Cells
from wideimpute.files.layouts.clues import Clues
from wideimpute.files.layouts.likeness import FEWEST_ROWS, find_core
from wideimpute.files.layouts.outline import Outline
from wideimpute.files.layouts.polish import MedianPolish, median_polish
from wideimpute.files.layouts.recognition import has_label_row
from wideimpute.files.layouts.vendor import Vendor
from wideimpute.files.options import ReadOptions
from wideimpute.files.sheet import Sheet

# The spread of the rows' levels over the residual spread. At 2, columns correlate by 0.8.
_STRONG = 2.0
_MODERATE = 1.2
_BY_LEVEL = "they differ widely in level, and the columns do not"


class Orientation(NamedTuple):
    transposed: bool
    evidence: str | None = None
    """Why the rows are features, if that had to be worked out."""


def find_orientation(
    cells: Cells, outline: Outline, vendor: Vendor | None, options: ReadOptions, features: Collection[str]
) -> Orientation:
    """Decide, or stop where the evidence is weak. `features` are names that a fitted model knows."""
    sheet = cells.sheet
    if sheet.first_feature and options.samples_in == "columns":
        raise InputError(f"{sheet.path} has its samples in rows, so {option('samples_in')} does not apply")
    if stated := options.samples_in or (vendor.samples_in if vendor else None):
        return Orientation(stated == "columns")
    if sheet.first_feature or outline.header is None or _names_columns(options, features, outline.titles):
        return Orientation(False)
    if has_label_row(sheet, outline):
        return Orientation(True, "a row of labels describes the columns")
    clues = Clues(cells, outline)
    if sum(label in features for label in clues.labels) > len(clues.labels) / 2:
        return Orientation(True, "the model knows their names")
    if evidence := _weigh(clues):
        return Orientation(True, evidence)
    _refuse_doubtful_label_row(sheet, outline)
    return Orientation(False)


def _names_columns(options: ReadOptions, features: Collection[str], titles: list[str]) -> bool:
    """Tell whether the user or a model has named a column as something that samples have."""
    given = [
        *options.target,
        *options.categorical,
        *options.fill,
        *filter(None, [options.subject, options.batch]),
    ]
    named = any(selector in titles for selector in selection.split_lists(given, titles))
    return named or (
        bool(features) and sum(title in features for title in titles) > min(len(titles), len(features)) / 2
    )


def _weigh(clues: Clues) -> str | None:
    """Return the evidence that the rows are features, or None if they are samples."""
    if clues.rows_are_samples():
        return None
    for_columns = clues.for_columns()
    for_rows = clues.for_rows()
    if for_rows and not for_columns and not clues.labels_are_names():
        return None
    titles = [clues.outline.titles[column] for column in clues.numeric]
    numbers = clues.cells.numbers(clues.rows, clues.numeric[one_block(titles)])
    polish = median_polish(numbers)
    if for_columns and for_rows:
        if polish.rows_differ(_MODERATE) and not clues.labels_may_be_samples():
            return for_columns
        if polish.columns_differ or polish.standardised:
            return None
        raise _ambiguity_error(clues, f"{for_columns}, but other names suggest samples")
    if for_columns:
        if polish.columns_differ and len(numbers) >= FEWEST_ROWS and not _has_block(numbers):
            raise _ambiguity_error(clues, f"{for_columns}, but it is the columns that differ in level")
        return for_columns
    if not for_rows:
        return _by_numbers(clues, polish)
    if (
        polish.rows_differ(_STRONG)
        and len(clues.rows) >= max(8, len(clues.numeric))
        and len(clues.numeric) > 2
    ):
        raise _ambiguity_error(clues, f"{_BY_LEVEL}, but some names suggest samples")
    return None


def _has_block(numbers: Floats) -> bool:
    """Tell whether, among scores and counts, some columns resemble each other as samples do."""
    core = find_core(numbers, np.arange(numbers.shape[1]))
    return len(core) > 2 and median_polish(numbers[:, core]).rows_differ(_MODERATE)


def _by_numbers(clues: Clues, polish: MedianPolish) -> str | None:
    rows = len(clues.outline.rows)
    columns = len(clues.outline.columns) - len(clues.texts)
    if columns < 3 or rows < 4:
        return None
    if clues.labels and clues.titles_may_be_samples() and polish.rows_differ(_MODERATE):
        return _BY_LEVEL
    if clues.labels_are_names():
        if polish.rows_differ(_STRONG) and rows >= max(20, columns / 2):
            return _BY_LEVEL
        if polish.rows_differ(_STRONG if rows < 20 else _MODERATE) and rows >= 8:
            raise _ambiguity_error(clues, _BY_LEVEL)
        # Ratios and centred values have no levels to compare.
        if polish.columns_agree and rows >= max(50, 2 * columns) and not clues.titles_may_be_features():
            raise _ambiguity_error(
                clues, f"they are many, with names such as {clues.labels[0]!r}, and the columns are alike"
            )
        return None
    if rows >= 12 and clues.labels_may_be_features() and polish.rows_differ_more:
        raise _ambiguity_error(
            clues, f"they have names such as {clues.labels[0]!r}, and differ more than the columns"
        )
    if rows >= 12 and not clues.labels and clues.titles_may_be_specimens() and polish.rows_differ_more:
        code = clues.titles[len(clues.titles) // 2]
        raise _ambiguity_error(clues, f"they differ more than the columns, which have codes such as {code!r}")
    enough = 12 if clues.labels or clues.titles_may_be_samples() else max(50, 2 * columns)
    if polish.rows_differ(_STRONG) and rows >= enough and not clues.titles_may_be_features():
        raise _ambiguity_error(clues, _BY_LEVEL)
    return None


def _ambiguity_error(clues: Clues, reason: str) -> InputError:
    return InputError(f"{clues.cells.sheet.path}: the rows may be features, since {reason}; {_way_out()}")


def _way_out() -> str:
    return f"give {option('samples_in', 'columns')} or {option('samples_in', 'rows')}"


def _refuse_doubtful_label_row(sheet: Sheet, outline: Outline) -> None:
    """Refuse a tall, bare matrix under one row of repeated words: they may be the classes of samples."""
    if (
        len(outline.rows) < len(outline.columns)
        or (sheet.codes[outline.rows[0], outline.columns[1:]] <= 0).any()
    ):
        return
    label, *cells = sheet.texts(outline.rows[:1], outline.columns)[0]
    if (
        len(outline.rows) > len(cells) > 3
        and 1 < len(set(cells)) <= len(cells) / 2
        and all(map(sheet.is_word, filter(None, [label, *cells])))
        and all(cells)
        and (label or not any("/" in cell or "%" in cell for cell in cells))  # Those are units.
        and not names.is_named(names.DESCRIPTOR, label)
        and (sheet.codes[np.ix_(outline.rows[1:], outline.columns[1:])] < 0).any(axis=0).all()
    ):
        raise InputError(
            f"{sheet.path}: the row {label or cells[0]!r} could describe samples or features; {_way_out()}"
        )
