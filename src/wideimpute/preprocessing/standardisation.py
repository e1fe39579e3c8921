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


class Standardisation(NamedTuple):
    """One entry per transformed column."""

    centre: Floats
    spread: Floats
    usual_low: Floats
    usual_high: Floats
    """The range, once standardised, by which outliers are judged. Infinite if none are."""

    def outliers(self, scaled: Floats) -> Bools:
        """Mark cells that look like errors: far out, with nothing else in their row to bear them out."""
        return _outliers(scaled, self.usual_low, self.usual_high)


def fit_standardisation(values: Floats, robust: bool) -> Standardisation:
    """Give each column's observed cells mean 0 and variance 1, leaving outliers out if `robust`."""
    if not robust or not values.size:
        endless = np.full(values.shape[1], np.inf)
        return Standardisation(*mean_and_spread(values), -endless, endless)
    counts, (_, low, _, _, high, _) = order_statistics(values)
    judged = (counts >= 10) & (low < high)
    # Few cells span less of their distribution. This puts the line near 8 normal standard deviations.
    slack = np.where(judged, (high - low) * (10 / counts), np.inf)
    low = low - slack
    high = high + slack
    centre, spread = mean_and_spread(values)
    far = by_rows(lambda rows: _outliers(values[rows], low, high), values.shape, bool)
    spoilt = far.any(axis=0)
    centre[spoilt], spread[spoilt] = mean_and_spread(np.where(far[:, spoilt], np.nan, values[:, spoilt]))
    # A feature that was seen once has no spread of its own.
    spread[spread == 0] = np.median(spread) or 1.0
    return Standardisation(centre, spread, (low - centre) / spread, (high - centre) / spread)


def order_statistics(values: Floats) -> tuple[np.ndarray, Floats]:
    """Return each column's count, and its least value, usual low, two quartiles, usual high and greatest."""
    found = by_columns(_order_statistics, values)
    return found[0].astype(np.int64), found[1:]


def _order_statistics(values: Floats) -> Floats:
    ordered = values.T.copy()
    ordered.sort(axis=1)
    counts = np.count_nonzero(~np.isnan(ordered), axis=1)
    trimmed = np.minimum(1 + counts // 200, (counts - 1) // 2)
    places = [0 * counts, trimmed, counts // 4, counts - 1 - counts // 4, counts - 1 - trimmed, counts - 1]
    return np.vstack([counts, np.take_along_axis(ordered, np.transpose(places), axis=1).T])


def _outliers(values: Floats, low: Floats, high: Floats) -> Bools:
    far = np.zeros(values.shape, bool)
    with np.errstate(over="ignore", invalid="ignore"):
        margin = (high - low) * _OUTLIER_REACH / 2
        suspects = np.flatnonzero(((values > high + margin) | (values < low - margin)).any(axis=1))
        if not len(suspects):
            return far
        values = values[suspects]
        reach = np.fmax(np.maximum(values - high, low - values) / (high - low), 0.0)
    rows, furthest = np.arange(len(values)), reach.argmax(axis=1)
    greatest = reach[rows, furthest]
    reach[rows, furthest] = 0.0
    far[suspects, furthest] = (greatest > _OUTLIER_REACH) & (greatest / _OUTLIER_LEAD > reach.max(axis=1))
    return far
