"""The columns that are samples, among columns of names, scores, counts, masses and means."""

import re

import numpy as np

from wideimpute.arrays import Bools, Ints
from wideimpute.data import names, selection
from wideimpute.errors import InputError, option
from wideimpute.files.layouts import blocks
from wideimpute.files.layouts.axes import Axes
from wideimpute.files.layouts.cells import Cells, block, is_measured, some, wordy_rows
from wideimpute.files.layouts.header import band_row
from wideimpute.files.layouts.measurements import find_measurements
from wideimpute.files.layouts.outline import Outline, check_widths
from wideimpute.files.layouts.recognition import Recognised
from wideimpute.files.options import ReadOptions
from wideimpute.files.tokens import GAP, NUMBER, WORD, parse_number

_OF_PEOPLE = re.compile(rf"({names.COVARIATES}|time)( .*)?")
_TALLEST_DESCRIPTION = 80
"""At most so many rows under the header describe the samples."""


def samples_in_columns(
    cells: Cells, outline: Outline, found: Recognised | None, options: ReadOptions
) -> Axes:
    check_widths(cells.sheet, outline, outline.rows)
    declared = np.array(found.columns if found else [], np.int64)
    described = found.described_rows if found else 0
    numeric = _numeric(cells, outline.rows[described:], declared if len(declared) else outline.columns)
    titles = _titles_with_headings(cells, outline)
    naming = _naming_column(cells, outline, numeric, found)
    if naming is None:
        feature_names = [str(number + 1) for number in range(len(outline.rows))]
    else:
        feature_names = cells.sheet.texts(outline.rows, np.array([naming]))[:, 0].tolist()
    picked, excluded, matched_selectors = _selected(options, outline, titles, feature_names)
    if len(picked):
        columns = _numeric(cells, outline.rows[described:], picked)
    elif len(declared):
        columns = numeric
    else:
        columns = find_measurements(cells, outline, np.setdiff1d(numeric, excluded), titles)
    columns = np.setdiff1d(columns, excluded)
    _refuse_other_decimal_mark(cells, outline, columns, excluded)
    samples = [outline.titles[column] for column in columns.tolist()]
    return Axes(
        samples=columns,
        variables=outline.rows,
        variable_names=feature_names,
        sample_names=names.run_names(
            [found.vendor.sample_name(title) for title in samples] if found else samples
        ),
        descriptors={
            column: outline.titles[column] for column in np.setdiff1d(outline.columns, columns).tolist()
        },
        described=np.arange(len(outline.rows)) < (described or _described_rows(cells, outline, columns)),
        declared=len(declared) > 0,
        naming=naming,
        matched_selectors=matched_selectors,
    )


def _numeric(cells: Cells, rows: Ints, columns: Ints) -> Ints:
    """Leave out the columns of words."""
    return columns[~wordy_rows(block(cells.kinds, rows, columns).T) & ~_only_words(cells, rows, columns)]


def _only_words(cells: Cells, rows: Ints, columns: Ints) -> Bools:
    kinds = block(cells.kinds, rows, columns)
    worded: Bools = (kinds == WORD).any(axis=0) & ~is_measured(kinds).any(axis=0)
    return worded


def _refuse_other_decimal_mark(cells: Cells, outline: Outline, samples: Ints, excluded: Ints) -> None:
    """Refuse to take a sample for a column of words, where only its decimal mark makes it one."""
    mark = "," if cells.sheet.decimal == "." else "."
    others = np.setdiff1d(outline.columns, np.union1d(samples, excluded)).tolist()
    shapes = {names.shape(outline.titles[column]) for column in some(samples, 50)}
    rows = some(outline.rows, 9).tolist()
    for column in (column for column in others if names.shape(outline.titles[column]) in shapes):
        spelt = [row for row in rows if parse_number(cells.sheet.word(row, column), mark) is not None]
        if len(spelt) > len(rows) / 2 and not blocks.are_descriptors([outline.titles[column]])[0]:
            raise InputError(
                f"{cells.sheet.path}: column {outline.titles[column]!r} has another decimal mark than "
                f"{cells.sheet.decimal!r}, as in {cells.sheet.word(spelt[0], column)!r}; correct it, "
                f"or name it in {option('exclude')}"
            )


def _titles_with_headings(cells: Cells, outline: Outline) -> list[str]:
    """Put before each title what the band says of its quantity, as "Raw abundance" or "Average"."""
    titles = list(outline.titles)
    for row in outline.band:
        if not cells.sheet.word(row, 0).startswith("!"):  # GEO's rows are prose.
            headings = band_row(cells.sheet, row, 0)[1]
            telling = set(filter(blocks.tells_quantity, set(headings)))
            titles = [
                f"{text} {title}" if text in telling else title
                for text, title in zip(headings, titles, strict=True)
            ]
    return titles


def _naming_column(cells: Cells, outline: Outline, numeric: Ints, found: Recognised | None) -> int | None:
    wanted = found.vendor.feature_names if found else ()
    titles = [names.words(title) for title in outline.titles] if wanted else []
    declared = [titles.index(title) for title in map(names.words, wanted) if title in titles]
    others = np.setdiff1d(outline.columns, numeric).tolist()
    codes = cells.sheet.codes[some(outline.rows, 200)]
    worded = [column for column in others if (cells.word_kinds[codes[:, column]] == WORD).mean() > 0.5]
    distinct = [column for column in worded if len(np.unique(codes[:, column])) > len(codes) / 2]
    first = int(outline.columns[0])
    numbered = [first] if blocks.are_descriptors([outline.titles[first]])[0] else []
    # Far from the first column, distinct words are more likely spectra or notes than names.
    early = [column for column in distinct if column < first + 4]
    return next(iter([*declared, *early, *numbered, *distinct, *worded, *others]), None)


def _selected(
    options: ReadOptions, outline: Outline, titles: list[str], feature_names: list[str]
) -> tuple[Ints, Ints, frozenset[str]]:
    """Apply the selectors that name columns of the file, here samples, rather than features."""
    numbers = [f"#{column + 1}" for column in range(len(titles))]
    picked: dict[str, list[int]] = {"features": [], "exclude": []}
    matched_selectors = set()
    for setting, columns in picked.items():
        for selector in selection.split_lists(getattr(options, setting), [*feature_names, *titles]):
            if selection.find(selector, feature_names):
                continue
            lookups = (titles, outline.titles, *([numbers] if selector.startswith("#") else []))
            if matches := next(filter(None, (selection.find(selector, known) for known in lookups)), None):
                columns += matches
                matched_selectors.add(selector)
    features, excluded = (np.unique(np.array(columns, np.int64)) for columns in picked.values())
    return features, excluded, frozenset(matched_selectors)


def _described_rows(cells: Cells, outline: Outline, samples: Ints) -> int:
    """Count the top rows that hold words of the samples, or that lack what is known of every feature."""
    top = outline.rows[:_TALLEST_DESCRIPTION]
    kinds = cells.kinds[np.ix_(top, samples)]
    worded = (kinds == WORD).sum(axis=1) > (kinds == NUMBER).sum(axis=1)
    if not worded.any():
        return 0
    others = np.setdiff1d(outline.columns, samples)[1:]
    lower = outline.rows[len(outline.rows) // 2 :]
    others = others[(cells.kinds[np.ix_(some(lower, 100), others)] > GAP).mean(axis=0) > 0.9]
    bare = (cells.kinds[np.ix_(top, others)] <= GAP).all(axis=1) & (len(others) > 0)
    labels = (cells.sheet.word(row, outline.columns[0]) for row in top.tolist())
    run = np.logical_and.accumulate(worded | bare | names.are_named(_OF_PEOPLE, labels))
    return int(run.sum()) if (run & worded).any() else 0
