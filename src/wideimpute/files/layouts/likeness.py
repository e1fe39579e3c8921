"""Which columns' numbers are unlike the samples', or merely sum them up."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.files.layouts.cells import some
from wideimpute.files.layouts.polish import are_raw, logarithms
from wideimpute.stats.moments import median, medians, robust_spreads

FEWEST_ROWS = 6
"""With fewer rows, numbers tell nothing."""


class Unlike(NamedTuple):
    """How each column differs from the core, which stands for the samples."""

    core: Ints
    level: Bools
    """Far from them in level."""
    kind: Bools
    """Whole numbers beside fractions, of one sign beside both, or of a far smaller or greater spread."""
    uncorrelated: Bools
    """Not following them from row to row, though they follow each other."""


def magnitudes(numbers: Floats) -> Floats:
    """Return the logarithm of each column's typical size."""
    return medians(logarithms(np.abs(numbers)))


def compare_with_core(numbers: Floats, trusted: Ints) -> Unlike:
    core = find_core(numbers, trusted)
    raw = are_raw(numbers[:, core])
    values = logarithms(numbers) if raw else numbers
    levels = medians(values)
    spreads = robust_spreads(values)
    spread = median(spreads[core])
    if not spread > 0:
        return Unlike(core, *np.zeros((3, numbers.shape[1]), bool))
    # A pull-down's control, or a failed run, may lie a hundred times below the other samples.
    reach = max(2.0, 1.5 * spread) if raw else max(4 * spread, 0.3 * abs(median(levels[core])))
    whole = np.all(~(numbers > np.floor(numbers)), axis=0)
    kind = (spreads < spread / 6) | (spreads > spread * 6) | (whole & (whole[core].mean() < 0.5))
    if (numbers[:, core] < 0).mean() > 0.25 and len(numbers) > 20:
        kind |= ~(numbers < 0).any(axis=0)
    following = _correlations(values, medians(values[:, core].T))
    uncorrelated = (following < 0.5) & (median(following[core]) > 0.85) & (len(core) > 2)
    return Unlike(core, np.abs(levels - median(levels[core])) > reach, kind, uncorrelated)


def find_core(numbers: Floats, columns: Ints) -> Ints:
    """Return the largest set among some of the columns that agree in size and trend."""
    pool = some(columns, 40)
    sizes = magnitudes(numbers[:, pool])
    distances = np.abs(sizes[:, None] - sizes)
    correlated = (pd.DataFrame(numbers[:, pool]).rank().corr().to_numpy() > 0.5) & (distances < 1)
    close = distances < 0.3
    # On a tie the later column wins, since descriptors usually come first.
    best = len(pool) - 1 - (correlated.sum(axis=1) + close.sum(axis=1) / 2)[::-1].argmax()
    members = correlated[best] if correlated[best].sum() > close[best].sum() / 2 else close[best]
    return pool[members] if members.any() else pool


def _correlations(values: Floats, profile: Floats) -> Floats:
    """Return each column's correlation with the profile, or NaN where they share too few rows."""
    both = ~np.isnan(values) & ~np.isnan(profile)[:, None]
    counts = np.where(both.sum(axis=0) >= FEWEST_ROWS, both.sum(axis=0), np.nan)
    x, y = (np.where(both, part, 0) for part in (values, profile[:, None]))
    x, y = (np.where(both, part - part.sum(axis=0) / counts, 0) for part in (x, y))
    scale = np.sqrt((x * x).sum(axis=0) * (y * y).sum(axis=0))
    correlations: Floats = (x * y).sum(axis=0) / np.where(scale > 0, scale, np.nan)
    return correlations


def sums_up(numbers: Floats, column: int) -> bool:
    """Tell whether a column is the mean or the sum of some run of the others, to within rounding."""
    rows = np.flatnonzero(~np.isnan(numbers[:, column]) & (numbers[:, column] != 0))[:12]
    if len(np.unique(numbers[rows, column])) < FEWEST_ROWS or not 2 < numbers.shape[1] <= 500:
        return False
    targets = numbers[rows, column]
    others = np.delete(numbers[rows], column, axis=1)
    sums = np.pad(np.nancumsum(others, axis=1), ((0, 0), (1, 0)))
    counts = np.pad(np.cumsum(~np.isnan(others), axis=1), ((0, 0), (1, 0)))
    scatter = medians(np.abs(others.T - medians(others.T)))
    tolerances = np.minimum(
        1e-3 * np.abs(targets) + 0.0051, 0.1 * median(scatter / np.abs(targets)) * np.abs(targets)
    )
    starts, stops = np.triu_indices(sums.shape[1], 2)
    beside = np.flatnonzero((stops <= column) | (starts >= column))
    for averaged in (True, False):
        runs = beside
        for row, target in enumerate(targets):
            totals = sums[row, stops[runs]] - sums[row, starts[runs]]
            sizes = np.maximum(counts[row, stops[runs]] - counts[row, starts[runs]], 1) if averaged else 1
            runs = runs[np.abs(totals / sizes - target) < tolerances[row]]
        if len(runs):
            return True
    return False
