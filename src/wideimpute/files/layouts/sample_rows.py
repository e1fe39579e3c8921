"""The rows that are samples, among rows of units, limits, headings, totals and footers."""

import re
from collections import Counter

import numpy as np

from wideimpute.arrays import Bools, Ints
from wideimpute.data import names
from wideimpute.files.layouts.axes import Axes
from wideimpute.files.layouts.blocks import are_descriptors
from wideimpute.files.layouts.cells import Cells, Kinds, at_the_ends, block, is_measured, some, wordy_rows
from wideimpute.files.layouts.header import band_row
from wideimpute.files.layouts.likeness import FEWEST_ROWS, compare_with_core
from wideimpute.files.layouts.outline import Outline, check_widths
from wideimpute.files.layouts.recognition import Recognised
from wideimpute.files.tokens import BLANK, GAP, NUMBER, WORD

# These apply to `words(label)`.
_ANY_LIMIT = re.compile(f"{names.LIMIT.pattern}|{names.UPPER_LIMIT.pattern}")
_SUMMARY = re.compile(rf"((grand|sub|group) ?)?({names.SUMMARIES})( .*)?|.* (mean|average|total)")
# Within the body, "RT" or "SD" is more likely someone's initials.
_AT_AN_END = re.compile(
    rf"{names.DESCRIPTOR.pattern}|(n |percent )?missing.*|n|count|min|max|minimum|maximum|sem?|rsd|(sd|cv) .*"
    r"|(ref|reference|normal) (range|low|high|interval).*|detection (rate|freq).*|lowest quanti.*|dilution.*"
)
_END_ROWS = 20
_FEW_CLASSES = 3
_HEADING = re.compile(
    r"(controls|cases|patients|samples|standards|males|females)|(group|batch|plate|cohort) \w+"
)


def samples_in_rows(cells: Cells, outline: Outline, found: Recognised | None) -> Axes:
    rows = outline.rows
    columns = outline.columns
    titles = [outline.titles[column] for column in columns.tolist()]
    if found and found.vendor.corner:
        titles[0] = found.vendor.corner
    descriptors = {row: band_row(cells.sheet, row, len(outline.titles))[0] for row in outline.band}
    if not cells.sheet.first_feature:
        descriptors |= _other_rows(cells, outline)
    samples = rows[~np.isin(rows, list(descriptors))]
    check_widths(cells.sheet, outline, samples)
    declared = bool(found and found.columns)
    described = ~np.isin(columns, found.columns) if found and declared else columns < outline.borrowed_from
    return Axes(samples, columns, titles, None, descriptors, described, declared)


def _other_rows(cells: Cells, outline: Outline) -> dict[int, str]:
    """Return the rows that are no samples, with their labels."""
    rows = outline.rows
    kinds = block(cells.kinds, rows, outline.columns)
    labels = _labels(cells, outline, kinds)
    classes = _are_classes(outline, kinds, labels)
    limits = _named(_ANY_LIMIT, labels)
    summaries = _named(_SUMMARY, labels) & ~classes
    aside = wordy_rows(kinds, margin=4) | (limits & ~limits.all()) | (summaries & (summaries.mean() < 0.5))
    if not cells.sheet.has_schema:
        aside |= _headings(cells, outline, kinds, aside, labels)
    likely = aside | (_named(_AT_AN_END, labels) & ~classes)
    if not likely.all():
        aside |= at_the_ends(likely) | _footer(rows, likely) | _nameless(kinds, likely)
    if not cells.sheet.has_schema and not aside.all():
        aside |= _outlying_end_rows(cells, outline, kinds, labels, aside) & ~classes
    return {int(rows[position]): labels[position] for position in np.flatnonzero(aside)}


def _are_classes(outline: Outline, kinds: Kinds, labels: list[str]) -> Bools:
    """Mark the labels that are a sample's class, such as N or "average", and so name no statistic."""
    counts = Counter(labels)
    if len(counts) > max(len(labels) / 2, _FEW_CLASSES):
        return np.zeros(len(labels), bool)
    words = kinds == WORD
    places = np.where(words.any(axis=1), words.argmax(axis=1), -1)
    in_one_column = (places >= 0) & (places == np.median(places))
    repeated = np.array([counts[label] > 1 for label in labels]) & in_one_column
    first = outline.columns[0]
    numbered = (kinds[:, 0] == NUMBER) & names.is_named(names.IDENTIFIER, outline.titles[first])
    classes: Bools = numbered | (repeated & (repeated.mean() > 0.5))
    return classes


def _named(pattern: re.Pattern[str], labels: list[str]) -> Bools:
    matching = {label for label in set(labels) if not names.is_code(label) and names.is_named(pattern, label)}
    return (
        np.array([label in matching for label in labels], bool) if matching else np.zeros(len(labels), bool)
    )


def _outlying_end_rows(
    cells: Cells, outline: Outline, kinds: Kinds, labels: list[str], aside: Bools
) -> Bools:
    """Mark the rows at either end that are neither named like the series of samples nor look like them."""
    marked = np.zeros(len(labels), bool)
    shapes = Counter(names.shape(labels[position]) for position in some(np.flatnonzero(~aside), 60))
    usual = {shape for shape, count in shapes.items() if count > 1 and "0" in shape}
    ends = np.union1d(np.arange(len(labels))[:_END_ROWS], np.arange(len(labels))[-_END_ROWS:])
    marked[ends] = [not any(map(str.isdigit, labels[end])) and bool(labels[end]) for end in ends]
    marked = at_the_ends(marked | aside) & ~aside
    marked[marked] = ~names.are_named(
        names.CONTROL, (labels[position] for position in np.flatnonzero(marked))
    )
    if not marked.any() or sum(shapes[shape] for shape in usual) < 0.5 * shapes.total():
        return np.zeros(len(labels), bool)
    unusual = np.flatnonzero(marked)
    samples = some(np.flatnonzero(~marked & ~aside), 40)
    unlike = are_descriptors([labels[position] for position in unusual])
    columns = outline.columns[some(np.flatnonzero((kinds[samples] == NUMBER).any(axis=0)), 150)]
    if len(columns) >= FEWEST_ROWS:
        numbers = cells.numbers(outline.rows[np.concatenate([unusual, samples])], columns).T
        found = compare_with_core(numbers, np.arange(len(unusual), numbers.shape[1]))
        unlike |= (found.level | found.uncorrelated)[: len(unusual)]
    marked[unusual] = unlike
    return marked


def _labels(cells: Cells, outline: Outline, kinds: Kinds) -> list[str]:
    """Return each row's first word. Beside a legend, a row of limits has its label just before them."""
    words = kinds == WORD
    codes = np.where(
        words.any(axis=1), cells.sheet.codes[outline.rows, outline.columns[words.argmax(axis=1)]], 0
    )
    labels = [cells.sheet.words.texts[code] for code in codes.tolist()]
    for position, row in enumerate(outline.rows[:40].tolist()):
        before = np.flatnonzero(words[position, : is_measured(kinds[position]).argmax()])
        if len(before) > 1 and names.is_named(
            _ANY_LIMIT, last := cells.sheet.word(row, outline.columns[before[-1]])
        ):
            labels[position] = last
        elif is_measured(kinds[position]).any() and not names.is_named(_ANY_LIMIT, labels[position]):
            break
    return labels


def _headings(cells: Cells, outline: Outline, kinds: Kinds, aside: Bools, labels: list[str]) -> Bools:
    """Mark the rows without numbers that lack a name like those of the samples."""
    bare: Bools = np.all(~is_measured(kinds), axis=1)
    samples = some(np.flatnonzero(~bare & ~aside), 300)
    if not bare.any() or not len(samples):
        return np.zeros(len(bare), bool)
    naming: Ints = outline.columns[(kinds[samples] == WORD).all(axis=0)]
    shapes = {
        column: {names.shape(cells.sheet.word(row, column)) for row in outline.rows[samples]}
        for column in naming
    }
    known = {labels[position] for position in samples}
    identifying = _identifying(cells, outline, kinds, samples)
    for position in np.flatnonzero(bare):
        row = outline.rows[position]
        if not (kinds[position] > GAP).any():  # Such as "-" for no unit.
            bare[position] = len(naming) > 0
        elif (kinds[position] == GAP).any():
            bare[position] = False
        elif identifying.any() and (kinds[position, identifying] == BLANK).all():
            continue  # A remark in an otherwise blank row.
        elif labels[position] in known:
            bare[position] = False
        elif not names.is_named(_HEADING, labels[position]):
            alike = any(names.shape(cells.sheet.word(row, column)) in shapes[column] for column in naming)
            numbered = (~np.isnan(cells.sheet.numbers[outline.rows[samples], outline.columns[0]])).all()
            bare[position] = not alike and (len(naming) > 0 or (numbered and kinds[position, 0] == WORD))
    return bare


def _identifying(cells: Cells, outline: Outline, kinds: Kinds, samples: Ints) -> Bools:
    """Mark the columns that tell the samples apart: by words, or by a number in the first column."""
    rows = outline.rows[samples]
    identifying: Bools = np.all(kinds[samples] == WORD, axis=0)
    for position in np.flatnonzero(identifying):
        identifying[position] = (
            len(np.unique(cells.sheet.codes[rows, outline.columns[position]])) > len(rows) / 2
        )
    numbers = cells.sheet.numbers[rows, outline.columns[0]]
    numbers = numbers[~np.isnan(numbers)]
    identifying[0] |= (numbers % 1 == 0).all() and len(np.unique(numbers)) == len(numbers) > len(rows) / 2
    return identifying


def _nameless(kinds: Kinds, likely: Bools) -> Bools:
    """Mark the first rows, if they lack all of several words that every sample has, as a kit's limits do."""
    top = kinds[:_END_ROWS]
    lower = kinds[some(np.arange(len(kinds) // 2, len(kinds)), 50)]
    start = int((lower == WORD).all(axis=0).cumprod().sum())
    marked = np.zeros(len(kinds), bool)
    if start > 1:
        marked[: len(top)] = np.logical_and.accumulate(
            (top[:, :start] == BLANK).all(axis=1) | likely[: len(top)]
        )
    return marked


def _footer(rows: Ints, likely: Bools) -> Bools:
    """Mark all that follows a blank row, if it is short and mostly known to hold no samples."""
    for start in np.flatnonzero(np.diff(rows) > 1) + 1:
        if (
            likely[start:].mean() >= 0.5
            and likely[start]
            and not likely[:start].all()
            and len(rows) - start <= 20
        ):
            return np.arange(len(rows)) >= start
    return np.zeros(len(rows), bool)
