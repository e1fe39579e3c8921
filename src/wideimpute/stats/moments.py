"""Summaries of columns that have gaps."""

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.runtime.threads import by_columns

_NORMAL_MAD = 1.4826
"""Turns the median absolute deviation of a normal sample into its standard deviation."""


def mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Return each column's mean, and its standard deviation with the divisor n."""
    centres, spreads = by_columns(_mean_and_spread, values)
    return centres, spreads


def _mean_and_spread(values: Floats) -> tuple[Floats, Floats]:
    observed = ~np.isnan(values)
    counts = observed.sum(axis=0)
    cells = np.where(observed, values, 0.0)
    # Squares of very large or very small numbers would leave the range of a float.
    size = np.abs(cells).max(axis=0, initial=0.0)
    size[size == 0] = 1.0
    cells /= size
    centre = cells.sum(axis=0) / counts
    cells -= centre
    cells *= observed
    return centre * size, np.sqrt(np.einsum("ij,ij->j", cells, cells) / counts) * size


def medians(values: Floats) -> Floats:
    """Return each column's median, or NaN. NumPy's `nanmedian` loops in Python over long columns."""
    ordered = np.sort(values, axis=0)
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    middle = np.take_along_axis(ordered, np.stack([(counts - 1) // 2, counts // 2]), axis=0)
    return middle[0] / 2 + middle[1] / 2  # type: ignore[no-any-return]


def median(numbers: Floats) -> float:
    return float(medians(numbers.ravel())) if numbers.size else np.nan


def robust_spreads(values: Floats) -> Floats:
    """Return each column's standard deviation, as its median absolute deviation gives it."""
    return _NORMAL_MAD * medians(np.abs(values - medians(values)))


def robust_spread(numbers: Floats) -> float:
    return float(robust_spreads(numbers.ravel())) if numbers.size else np.nan
