"""The columns of a table that describe its samples."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Floats, Ints
from wideimpute.data import names
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.marks import GapMarks
from wideimpute.files.sheet import SERIAL, SERIAL_NUMBER, as_text
from wideimpute.files.tokens import GAP, NUMBER, classify

_NEARLY_DISTINCT = 0.75


def annotation_frame(grid: Grid, positions: Ints) -> pd.DataFrame:
    """Return some variables: as numbers where they are plain numbers, else as text."""
    samples = grid.axes.samples
    variables = grid.axes.variables[positions]
    kinds = grid.block(grid.kinds, samples, variables)
    codes = grid.block(grid.codes, samples, variables)
    worded = ((kinds > GAP) & (kinds != NUMBER)) | (codes == SERIAL)
    textual = worded.any(axis=0) | (kinds != NUMBER).all(axis=0)
    texts = iter(grid.texts(samples, variables[textual]).T)
    numbers = grid.block(grid.numbers, samples, variables).T
    columns = [
        _text_column(next(texts), own, grid.marks) if is_text else _number_column(own, grid.marks)
        for own, is_text in zip(numbers, textual, strict=True)
    ]
    titles = distinct(grid.axes.variable_names[position] for position in positions)
    return pd.DataFrame(dict(zip(titles, columns, strict=True)), index=range(len(samples)))


def typed_column(texts: Sequence[str], numbers: Floats, marks: GapMarks) -> Any:
    """Return cells from outside the table's body, given each one's text and its number if it has one."""
    worded = np.isnan(numbers)
    words = {text for text, is_word in zip(texts, worded, strict=True) if is_word}
    gaps_only = all(classify(word, ".", marks.words)[0] <= GAP for word in words)
    if gaps_only and not worded.all() and not any(map(SERIAL_NUMBER.fullmatch, texts)):
        return _number_column(numbers, marks)
    return _text_column(texts, numbers, marks)


def _text_column(texts: Sequence[str], numbers: Floats, marks: GapMarks) -> Any:
    column = np.array(texts, object)
    column[marks.among_labels(texts, numbers)] = None
    return column


def _number_column(cells: Floats, marks: GapMarks) -> Any:
    numbers: Any = np.where(marks.are_codes(cells), np.nan, cells)
    if (numbers > np.floor(numbers)).any() or (np.abs(numbers) > 2**53).any():
        return numbers
    return pd.array(numbers, dtype="Int64") if np.isnan(numbers).any() else numbers.astype(np.int64)


def distinct(titles: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Number repeated titles as pandas does: a, a.1, a.2."""
    seen = dict.fromkeys(taken, 0)
    result = []
    for title in titles:
        name = title
        while name in seen:
            seen[title] += 1
            name = f"{title}.{seen[title]}"
        seen[name] = 0
        result.append(name)
    return result


def column_texts(column: "pd.Series[Any]") -> list[str]:
    return ["" if pd.isna(cell) else as_text(cell) for cell in column.tolist()]


def name_candidates(grid: Grid, identifiers: Ints, texts: Ints) -> list[list[str]]:
    """Return the columns that could name the samples, best first."""
    if grid.axes.sample_names is not None:
        return [grid.axes.sample_names]
    positions = np.concatenate([identifiers[:10], texts[:10]])
    columns = grid.texts(grid.axes.samples, grid.axes.variables[positions]).T.tolist()
    ranks = {}
    for rank, (position, column) in enumerate(zip(positions, columns, strict=True)):
        share = len(set(column)) / len(column)
        is_text = rank >= len(identifiers[:10])
        # A few repeats are reinjections and controls. Many make a column of classes or subjects.
        repeats = share < _NEARLY_DISTINCT
        of_samples = names.words(grid.axes.variable_names[position]).startswith("sample")
        if not (repeats and is_text):
            ranks[rank] = (
                repeats,
                is_text or not of_samples,
                share < 1 and not of_samples,
                is_text,
                "".join(column).isdecimal(),
                rank,
            )
    return [columns[rank] for rank in sorted(ranks, key=ranks.__getitem__)]


def side_by_side(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    if right.columns.empty:
        return left
    return pd.concat([left, right.set_axis(distinct(right.columns, left.columns), axis=1)], axis=1)
