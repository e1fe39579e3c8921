"""What tells a block that was not measured from one that was not detected: its edges and its levels."""

import math

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints, evenly
from wideimpute.data.table import Table
from wideimpute.stats.counting import share_higher

_NEARLY_ALL = 2 / 3
_SCARCE = 0.35
"""Features are scarce if, in pairs with other features, they have the higher level less often than this."""
_FAR = 4.0
"""Standard deviations between a feature's level when it is on and when it is off."""
_LEAST_PATTERNS = 8
_MOST_COMPARED = 1000
"""Rows on each side of a block whose levels are compared."""


def nearly_all(size: int) -> int:
    """Return the fewest gaps among `size` samples that make a ragged edge, short of all of them."""
    return max(min(math.ceil(_NEARLY_ALL * size), size - 1), 1)


def are_scarce(table: Table, chosen: Bools, others: Bools) -> bool:
    """Tell whether the chosen features rank low among the others, as raw values or as logs."""
    # The midrange is cheap, and needs no care for empty features.
    levels = np.fmin.reduce(table.values, axis=0) / 2 + np.fmax.reduce(table.values, axis=0) / 2
    levels[list(table.levels)] = np.nan
    ours, theirs = levels[chosen & ~np.isnan(levels)], levels[others & ~np.isnan(levels)]
    if not len(ours) or not len(theirs):
        return False
    return share_higher(ours, theirs) < _SCARCE


def far_lower(table: Table, rows: Bools) -> tuple[int, int]:
    """Count the features whose values in these rows lie far below the other rows', and those far above.

    Where features are switched off, the most abundant of them are still detected, at a low level.
    """
    sample = np.sort(np.concatenate([_at_most(np.flatnonzero(side)) for side in (rows, ~rows)]))
    values, rows = table.values[sample], rows[sample]
    seen = ~np.isnan(values)
    usable = seen[rows].any(axis=0) & (seen[~rows].sum(axis=0) >= 2)
    usable[list(table.levels)] = False
    if not usable.any():
        return 0, 0
    values = values[:, usable].astype(np.float64)
    positive = np.nanmin(values, axis=0) > 0
    values[:, positive] = np.log(values[:, positive])
    with np.errstate(over="ignore"):
        spreads = np.nanstd(values[~rows], axis=0, ddof=1)
    shifts = np.nanmean(values[rows], axis=0) - np.nanmean(values[~rows], axis=0)
    # A few close values must not make an ordinary shift look far.
    far = _FAR * np.maximum(spreads, np.median(spreads))
    return int((shifts < -far).sum()), int((shifts > far).sum())


def _at_most(rows: Ints) -> Ints:
    return rows[evenly(len(rows), _MOST_COMPARED)]


def is_monotone(amounts: Floats | Ints) -> bool:
    """Tell whether these only rise or only fall, in more steps than a few panels side by side give."""
    steps = np.diff(amounts)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(rises, falls) == 0 and max(rises, falls) >= 3)


def is_sorted_by_gaps(gaps: Bools) -> bool:
    """Tell whether the columns are in the order of their gaps, which makes runs that mean nothing."""
    if is_monotone(gaps.sum(axis=0)):
        return True
    # Sorted by pattern, like columns are all adjacent, and some row has its gaps in a single run.
    starts = np.flatnonzero(np.r_[True, (gaps[:, 1:] != gaps[:, :-1]).any(axis=0)])
    if len(starts) < _LEAST_PATTERNS or not ((gaps[:, 1:] != gaps[:, :-1]).sum(axis=1) == 1).any():
        return False
    return len({column.tobytes() for column in gaps.T[starts]}) == len(starts)


def runs(marks: Bools) -> tuple[Ints, Ints]:
    """Return where each run of True starts and stops."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False))
    return edges[::2], edges[1::2]


def has_run(gaps: Bools, length: int) -> Bools:
    """Mark the rows that have this many gaps side by side."""
    covered = 1
    while covered < length:
        step = min(covered, length - covered)
        gaps = gaps[:, :-step] & gaps[:, step:]
        covered += step
    return np.asarray(gaps.any(axis=1))
