"""Columns of mean 0 and variance 1, and the outliers that are kept out of both."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.runtime.threads import by_columns, by_rows
from wideimpute.stats.moments import mean_and_spread

_OUTLIER_REACH = 1.0
"""How far outside its column's usual range an outlier lies, in widths of that range."""
_OUTLIER_LEAD = 5.0
"""How many times further out it lies than any other cell in its row."""
_GROSS_REACH = 7.0
"""So many widths outside the bulk of its column, a cell is an outlier even beside others in its row."""
_GROSS_BY_CHANCE = 1e-4
"""The range of a few values can be tiny by chance, so the reach grows until only this share pass it."""
_MOST_STRAYS = 3
"""More extreme cells in a column may be a subgroup, whose markers must go on predicting each other."""
_COLUMNS_PER_SLIP = 100
"""A row that is far out in more than one of so many columns is believed."""


class Standardisation(NamedTuple):
    """One entry per transformed column."""

    centre: Floats
    spread: Floats
    usual_low: Floats
    usual_high: Floats
    """The range, once standardised, by which outliers are judged. Infinite if none are."""
    gross_low: Floats
    gross_high: Floats
    """The much wider range, beyond which several cells of one row can be outliers."""

    def outliers(self, scaled: Floats) -> Bools:
        """Mark cells that look like errors: far out, with too little else in their row to bear them out."""
        far = np.zeros(scaled.shape, bool)
        if np.isinf(self.usual_high).all() and np.isinf(self.gross_high).all():
            return far
        with np.errstate(over="ignore", invalid="ignore"):
            low, high = _widened(self.usual_low, self.usual_high, _OUTLIER_REACH / 2)
            low, high = np.maximum(low, self.gross_low), np.minimum(high, self.gross_high)
            suspects = np.flatnonzero(((scaled > high) | (scaled < low)).any(axis=1))
            if len(suspects):
                cells = scaled[suspects]
                reach = _reach(cells, self.usual_low, self.usual_high)
                gross = (cells > self.gross_high) | (cells < self.gross_low)
                far[suspects] = _lone(reach) | _scattered(gross, reach)
        return far


def fit_standardisation(values: Floats, robust: bool) -> Standardisation:
    """Give each column's observed cells mean 0 and variance 1, leaving outliers out if `robust`."""
    if not robust or not values.size:
        endless = np.full(values.shape[1], np.inf)
        return Standardisation(*mean_and_spread(values), -endless, endless, -endless, endless)
    ends = _outlier_ranges(values)
    centre, spread = mean_and_spread(values)
    as_given = Standardisation(np.zeros(len(centre)), np.ones(len(centre)), *ends)
    far = by_rows(lambda rows: as_given.outliers(values[rows]), values.shape, bool)
    spoilt = far.any(axis=0)
    centre[spoilt], spread[spoilt] = mean_and_spread(np.where(far[:, spoilt], np.nan, values[:, spoilt]))
    # A feature that was seen once has no spread of its own.
    spread[spread == 0] = np.median(spread) or 1.0
    return Standardisation(centre, spread, *((end - centre) / spread for end in ends))


def _outlier_ranges(values: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the ends of each column's usual range, and of its gross one."""
    ordered = order_statistics(values)
    counts = ordered.counts
    with np.errstate(over="ignore", invalid="ignore"):
        # Few cells span less of their distribution. This puts the line near 8 normal standard deviations.
        usual = _widened(ordered.usual_low, ordered.usual_high, np.where(counts >= 10, 10 / counts, np.inf))
        # The middle n - 2 values span under a share ε of the whole range with a chance of about εⁿ⁻³.
        by_chance = _GROSS_BY_CHANCE ** (-1 / np.maximum(counts - 3, 0.01))
        reach = np.maximum(by_chance, _GROSS_REACH * (1 + 20 / counts))
        return *usual, *_widened(ordered.bulk_low, ordered.bulk_high, reach)


def _widened(low: Floats, high: Floats, reach: Floats | float) -> tuple[Floats, Floats]:
    """Add so many widths at each end of a range. One without a width judges nothing, and becomes endless."""
    margin = np.where(low < high, (high - low) * reach, np.inf)
    return low - margin, high + margin


class OrderStatistics(NamedTuple):
    """One entry per column. The usual range leaves out 0.5% at each end, and the bulk up to 5%."""

    counts: Floats
    least: Floats
    usual_low: Floats
    bulk_low: Floats
    lower_quartile: Floats
    upper_quartile: Floats
    bulk_high: Floats
    usual_high: Floats
    greatest: Floats


def order_statistics(values: Floats) -> OrderStatistics:
    return OrderStatistics(*by_columns(_order_statistics, values))


def _order_statistics(values: Floats) -> Floats:
    ordered = values.T.copy()
    ordered.sort(axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)
    unusual = 1 + counts // 200
    stray = np.maximum(np.minimum(1 + counts // 20, _MOST_STRAYS), unusual)
    trimmed = np.minimum([unusual, stray], (counts - 1) // 2)
    from_below = [0 * counts, *trimmed, counts // 4]
    places = [*from_below, *(counts - 1 - place for place in reversed(from_below))]
    return np.vstack([counts, np.take_along_axis(ordered, np.transpose(places), axis=1).T])


def _reach(values: Floats, low: Floats, high: Floats) -> Floats:
    return np.asarray(np.fmax(np.maximum(values - high, low - values) / (high - low), 0.0))


def _lone(reach: Floats) -> Bools:
    """Mark the cells that lie far out, and far ahead of the rest of their row."""
    runner_up = np.partition(reach, -2, axis=1)[:, -2:-1] if reach.shape[1] > 1 else 0.0
    return np.asarray((reach > _OUTLIER_REACH) & (reach / _OUTLIER_LEAD > runner_up))


def _scattered(gross: Bools, reach: Floats) -> Bools:
    """Keep the gross cells of the rows that have few far ones. A wide row has room for several slips."""
    far = np.count_nonzero(gross | (reach > _OUTLIER_REACH), axis=1, keepdims=True)
    return np.asarray(gross & (far <= max(gross.shape[1] // _COLUMNS_PER_SLIP, 1)))
