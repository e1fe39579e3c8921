"""How much of each sample was loaded: the offset that all its features share."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Indices, evenly
from wideimpute.stats.moments import medians, robust_spread

_MOST_REFERENCES = 1000
_MOST_ROWS = 1000
"""Enough to place the references' levels."""
_STEADY_SHARE = 0.4
"""The features with the fewest gaps show loading best, since a faint sample keeps only its high values."""
_LEAST_SEEN = 50, 10
"""A row with fewer steady features is judged on all, and with fewer of those not at all."""
_MEDIAN_ERROR = 1.86
"""The standard error of the median of n normal values, in median absolute deviations over √n."""
_BIOLOGICAL = 0.35
"""Nor is it put lower than this, since features that move together shift a median without any loading."""
_NOTICEABLE = float(np.log(1.5))
_FAR = 2.5, 4.0
"""Between these multiples of the usual spread, an offset passes from being ignored to being removed whole."""


class Loading(NamedTuple):
    references: Indices
    """The columns that show it, the steady ones first."""
    levels: Floats
    steady: int
    usual: float
    """The spread of ordinary offsets. These are left to the regressions, which learn who follows them."""

    def measure(self, values: Floats) -> Floats:
        """Return each row's median distance from the references' levels, or 0 if it has too few of them."""
        offsets = np.zeros(len(values))
        pending = np.arange(len(values))
        for count, least in (
            zip((self.steady, len(self.references)), _LEAST_SEEN, strict=True) if self.steady else ()
        ):
            distances = values.take(self.references[:count], axis=1)[pending] - self.levels[:count]
            enough = np.count_nonzero(~np.isnan(distances), axis=1) >= least
            offsets[pending[enough]] = medians(distances[enough].T)
            pending = pending[~enough]
        return offsets

    def offsets(self, values: Floats) -> Floats:
        """Return what to take off each row."""
        offsets = self.measure(values)
        if not self.usual:
            return offsets
        far = np.flatnonzero(np.abs(offsets) > _FAR[0] * self.usual)
        distances = values[np.ix_(far, self.references)] - self.levels - offsets[far, None]
        # A median strays further in a row that has few values, or widely spread ones.
        seen = np.minimum(np.count_nonzero(~np.isnan(distances), axis=1), max(self.steady, _LEAST_SEEN[0]))
        errors = medians(np.abs(distances).T) * np.maximum(_MEDIAN_ERROR / np.sqrt(seen), _BIOLOGICAL)
        taken = np.zeros(len(offsets))
        taken[far] = offsets[far] * np.interp(
            np.abs(offsets[far]) / np.hypot(self.usual, errors), _FAR, (0, 1)
        )
        return taken


NO_LOADING = Loading(np.empty(0, np.int32), np.empty(0), 0, 0.0)


def fit_loading(values: Floats, shared: Indices, whole: bool) -> Loading:
    """Fit by median polish (Tukey 1977). Unless loading is removed `whole`, only far offsets are."""
    if not len(shared):
        return NO_LOADING
    values = values[evenly(len(values), _MOST_ROWS)]
    columns = shared[evenly(len(shared), 2 * _MOST_REFERENCES)]
    gaps = np.isnan(values[:, columns]).sum(axis=0)
    columns, gaps = columns[gaps < len(values)], gaps[gaps < len(values)]
    if not len(columns):
        return NO_LOADING
    steady = gaps <= np.quantile(gaps, _STEADY_SHARE)
    references = np.concatenate([columns[steady], columns[~steady]])
    cells = values[:, references].astype(np.float64)
    loading = Loading(references, medians(cells), int(steady.sum()), 0.0)
    offsets = loading.measure(values)
    offsets -= np.median(offsets)
    loading = loading._replace(levels=medians(cells - offsets[:, None]))
    return loading if whole else loading._replace(usual=robust_spread(offsets))


def far_offsets(offsets: Floats, typical_spread: float) -> Floats:
    """Keep the offsets that stand out from the other samples', and that matter beside a feature's spread."""
    offsets = offsets - np.median(offsets)
    return offsets * (np.abs(offsets) > max(_FAR[1] * robust_spread(offsets), typical_spread, _NOTICEABLE))
