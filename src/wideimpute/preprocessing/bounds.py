"""The values that each column can hold."""

import re
from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.data.classes import are_classes
from wideimpute.data.selection import select
from wideimpute.data.table import Table, column_ranges
from wideimpute.errors import InputError, option

_WHOLES = (1.0, 100.0)
"""What proportions and percentages are shares of."""
_NAMED_AS_SHARE = re.compile(r"%|percent|(?<![a-z])(pct|fraction|proportion)(?![a-z])", re.IGNORECASE)
_NEAR_END = 0.1
"""Shares show themselves by coming this close to both ends of their range, without passing either."""
_LEAST_VALUES = 6
_LEAST_COLUMNS = 3
_HIGHEST_SCORE = 10

StatedBounds = Mapping[Hashable, tuple[float | None, float | None]]


class Bounds(NamedTuple):
    """One entry per table column."""

    lower: Floats
    upper: Floats
    whole: Bools
    """Scores, which take whole numbers only."""

    @property
    def shares(self) -> Bools:
        """Mark the columns that vary continuously between two ends."""
        return np.isfinite(self.lower) & np.isfinite(self.upper) & ~self.whole

    def enforce(self, values: Floats) -> Floats:
        """Bring values within bounds, in place."""
        if np.isfinite(self.lower).any() or np.isfinite(self.upper).any():
            np.clip(values, self.lower, self.upper, out=values)
        values[:, self.whole] = np.rint(values[:, self.whole]) + 0.0
        return values


def no_bounds(count: int) -> Bounds:
    return Bounds(np.full(count, -np.inf), np.full(count, np.inf), np.zeros(count, bool))


def find_bounds(table: Table, stated: StatedBounds | None = None) -> Bounds:
    """Recognise scores, proportions and percentages. What the user has `stated` overrules that."""
    bounds = no_bounds(table.shape[1])
    least, greatest = column_ranges(table.values)
    judged = least < greatest
    judged[list(table.levels)] = False
    if table.assay.scale is None:
        bounds.whole[:] = _scores(table.values, judged, least, greatest)
        bounds.lower[bounds.whole] = least[bounds.whole]
        bounds.upper[bounds.whole] = greatest[bounds.whole]
        for whole in reversed(_WHOLES):
            shares = _shares(table, judged & ~bounds.whole, least / whole, greatest / whole)
            bounds.lower[shares] = 0.0
            bounds.upper[shares] = whole
    for selector, ends in (stated or {}).items():
        low, high = _checked_ends(selector, ends)
        for column in select("bounds", [selector], table.columns):
            if column in table.levels or least[column] < low or greatest[column] > high:
                raise InputError(
                    f"{option('bounds')} gives {table.columns[column]!r} the range "
                    f"{low:g} to {high:g}, but it holds "
                    + ("labels" if column in table.levels else f"{least[column]:g} to {greatest[column]:g}")
                )
            bounds.lower[column] = low
            bounds.upper[column] = high
            bounds.whole[column] = False
    return bounds


def _scores(values: Floats, judged: Bools, least: Floats, greatest: Floats) -> Bools:
    whole_ends = judged & (least == np.floor(least)) & (greatest == np.floor(greatest))
    scores: Bools = whole_ends & (least >= -_HIGHEST_SCORE) & (greatest <= _HIGHEST_SCORE)
    # The scarce features of a table of counts could well have been higher.
    counts = whole_ends & ~scores
    enough = _LEAST_COLUMNS if judged.sum() > len(values) else max(_LEAST_COLUMNS, judged.sum() / 4)
    if counts.sum() >= enough and whole_ends.sum() > 0.9 * judged.sum():
        return np.zeros_like(scores)
    for column in np.flatnonzero(scores):
        numbers = values[:, column]
        scores[column] = np.count_nonzero(~np.isnan(numbers)) >= _LEAST_VALUES and are_classes(numbers)
    return scores


def _shares(table: Table, judged: Bools, least: Floats, greatest: Floats) -> Bools:
    """`least` and `greatest` are in units of the whole."""
    within = judged & (least >= 0) & (greatest <= 1)
    if not within.any():
        return within
    together = within.sum() >= max(_LEAST_COLUMNS, 0.9 * judged.sum())
    # A few columns beyond the end are covariates, unless they lie just beyond it.
    overflows = (judged & (least >= 0) & (greatest > 1) & (greatest < 1.5)).any()
    if (
        together
        and not overflows
        and least[within].min() < _NEAR_END < 1 - _NEAR_END < greatest[within].max()
    ):
        return within
    named = within.copy()
    named[within] = [bool(_NAMED_AS_SHARE.search(str(table.columns[c]))) for c in np.flatnonzero(within)]
    if within.sum() >= _LEAST_COLUMNS and overflows:  # Among many columns, some end near it by chance.
        return named
    return named | (within & (least < _NEAR_END) & (greatest > 1 - _NEAR_END))


def _checked_ends(selector: Hashable, ends: Any) -> tuple[float, float]:
    pair = isinstance(ends, tuple | list) and len(ends) == 2
    if pair and all(end is None or isinstance(end, Real) for end in ends):
        low = -np.inf if ends[0] is None else float(ends[0])
        high = np.inf if ends[1] is None else float(ends[1])
        if low < high:
            return low, high
    raise InputError(f"{option('bounds')} for {selector!r} must be a low and a higher end, not {ends!r}")
