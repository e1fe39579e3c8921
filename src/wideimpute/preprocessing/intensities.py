"""What the numbers say of their scale and unit. With few samples, the evidence lies between features."""

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Ints, evenly
from wideimpute.stats.moments import mean_and_spread, medians, robust_spread

LEAST_SHARING = 20
"""With fewer columns, unrelated units could look alike by chance."""
_MOST_JUDGED = 2000
_LOG_GAIN = 0.015
"""By how much logarithms must raise the median column's normal log likelihood, per cell."""
_ROWS_TO_SHOW_SKEW = 50
_LOGGED_LEVELS = 3.0, 40.0
_LOGGED_SPAN = 8.0
_LOGGED_VARIATION = 0.2
_WIDE_VARIATION = 0.3
_BENEFIT_OF_DOUBT = 0.08
_LOG_SLOPE = 0.35
"""Spread grows faster than this power of level in counts (0.5) and intensities (1), but not in logs (0)."""
_SLOPE_ERROR = 0.12
_POSSIBLY_ALIKE, _PLAINLY_ALIKE = 1.25, 0.7
"""In one unit, the features' log spreads have at most this standard deviation, and as a rule the second."""
_WEAK = 5.0
_FAR_LEVEL = 7.0
_FAR_SPREAD = 10.0
_STEADIEST, _STEADY_BY_CHANCE = 4.0, 0.005
"""A feature of one assay may well vary this many times less than the typical one."""
_UNLOADED = 0.6
WHOLE_LOADING_ROWS = 32
"""With more samples, the regressions learn which features follow the loading."""
_REPLICATES = 3
"""So few values may all be one group's, and agree closely."""


def some_columns(values: Floats, ascending: Indices | Ints, most: int | None = None) -> Floats:
    """Return these columns, or at `most` so many, evenly spaced. All of them are no copy."""
    ascending = ascending if most is None else ascending[evenly(len(ascending), most)]
    return values if len(ascending) == values.shape[1] else values.take(ascending, axis=1)


def _judged(values: Floats, columns: Ints) -> Floats:
    """Return enough cells to judge by, without the columns that a sample of rows leaves constant."""
    cells = some_columns(values[evenly(len(values), _MOST_JUDGED)], columns, _MOST_JUDGED)
    if len(cells) < len(values):
        cells = cells[:, (np.fmax.reduce(cells) > np.fmin.reduce(cells))]
    return cells.astype(np.float64, copy=False)


def favours_logs(values: Floats, columns: Ints) -> bool:
    """Judge non-negative columns by Taylor's power law (1961), or else by Box and Cox's likelihood (1964)."""
    cells = _judged(values, columns)
    above = np.where(cells > 0, cells, np.nan)
    least = np.fmin.reduce(above)
    varied = np.fmax.reduce(above) > least * (1 + 1e-6)
    if not varied.any():
        return False
    if _look_logged(above[:, varied]):
        return False
    above = above[:, varied] / least[varied]
    if varied.sum() >= LEAST_SHARING:
        above = _without_weak_samples(above)
    log_centre, log_spread = mean_and_spread(np.log(above))
    gain = np.median(np.log(mean_and_spread(above)[1] / log_spread) - log_centre)
    if varied.sum() < LEAST_SHARING:
        # A few rows show little skew, and for values that vary widely logarithms are the safer guess.
        doubt = 1 - min(len(cells) / _ROWS_TO_SHOW_SKEW, 1)
        leniency = _LOG_GAIN if np.median(log_spread) < _WIDE_VARIATION else _BENEFIT_OF_DOUBT
        return bool(gain > _LOG_GAIN - doubt * leniency)
    slope, error = _power_law(*mean_and_spread(cells[:, varied]))
    if error > _SLOPE_ERROR:
        return bool(gain > _LOG_GAIN)
    many_rows = len(cells) >= _ROWS_TO_SHOW_SKEW
    return bool(slope > _LOG_SLOPE and (gain > 0 or not many_rows))


def _without_weak_samples(positive: Floats) -> Floats:
    """Lift the samples that lie far under the rest. On a log scale one would pass for a long left tail."""
    logs = np.log(positive)
    offsets = np.nan_to_num(medians((logs - medians(logs)).T))
    weak = offsets < -_WEAK * robust_spread(offsets)
    return np.asarray(positive * np.exp(-offsets * weak)[:, None])


def _look_logged(positive: Floats) -> bool:
    """Logged intensities are small numbers that vary little. Further logarithms would hardly bend them."""
    levels, spreads = mean_and_spread(positive)
    low, middle, high = np.quantile(levels, [0.05, 0.5, 0.95])
    in_range = _LOGGED_LEVELS[0] < middle and high < _LOGGED_LEVELS[1] and high < _LOGGED_SPAN * low
    return bool(in_range and np.median(spreads / levels) < _LOGGED_VARIATION)


def _power_law(levels: Floats, spreads: Floats) -> tuple[float, float]:
    """Return Tukey's resistant slope of log spread on log level, with its standard error."""
    x, y = np.log(levels), np.log(spreads)
    lower, middle, upper = np.array_split(np.argsort(x), 3)
    run = np.median(x[upper]) - np.median(x[lower])
    if run <= 0:
        return 0.0, np.inf
    slope = (np.median(y[upper]) - np.median(y[lower])) / run
    return float(slope), float(robust_spread(y - slope * x) * np.sqrt(np.pi / len(middle)) / run)


def is_one_assay(values: Floats, columns: Ints) -> bool:
    """Tell whether non-negative columns are more than the rows, and vary alike on a log scale."""
    if len(columns) < max(LEAST_SHARING, len(values)):
        return False
    cells = _judged(values, columns)
    return _scatter_of_spreads(np.log(np.where(cells > 0, cells, np.nan))) < _PLAINLY_ALIKE


def _scatter_of_spreads(values: Floats) -> float:
    """Return the standard deviation of the columns' log spreads, beyond what sampling gives."""
    spreads = mean_and_spread(values)[1]
    varied = spreads > 0
    if varied.sum() < LEAST_SHARING:
        return np.inf
    by_chance = 1 / (2 * (np.median(np.count_nonzero(~np.isnan(values), axis=0)[varied]) - 1))
    return float(np.sqrt(max(robust_spread(np.log(spreads[varied])) ** 2 - by_chance, 0)))


def sharing_a_unit(modelled: Floats, origins: Floats, vouched: bool) -> Bools:
    """Mark the columns in one unit: their spreads are alike, and none lies far from the others' levels.

    If the table's source has `vouched` for one assay, spreads may differ as they will.
    """
    nothing = np.zeros(modelled.shape[1], bool)
    scatter = _scatter_of_spreads(_judged(modelled, np.arange(modelled.shape[1])))
    if scatter >= (np.inf if vouched else _POSSIBLY_ALIKE):
        return nothing
    centres, spreads = mean_and_spread(modelled)
    varied = spreads > 0
    levels = centres + origins
    typical = np.median(spreads[varied])
    width = np.hypot(robust_spread(levels), typical)
    shared: Bools = np.abs(levels - np.median(levels)) < _FAR_LEVEL * width
    shared &= spreads < max(_FAR_SPREAD * typical, 3 * width)
    shared &= ~varied | (spreads > typical / _FAR_SPREAD**3)
    if not vouched:
        shared &= ~(varied & _too_steady(spreads / typical, np.count_nonzero(~np.isnan(modelled), axis=0)))
        if len(modelled) <= WHOLE_LOADING_ROWS and shared.sum() >= LEAST_SHARING:
            shared[shared] = ~(varied[shared] & _ignore_loading(modelled[:, shared] - centres[shared]))
    return shared if shared.sum() >= max(LEAST_SHARING, len(shared) / 2) else nothing


def _too_steady(relative_spreads: Floats, counts: Ints) -> Bools:
    """Mark the columns that vary far less than the others, and in too many values for chance.

    Loading would move them further than they ever go, so they must be in another unit.
    """
    chance = np.minimum(_STEADIEST * relative_spreads, 1) ** np.maximum(counts - 1, 0)
    return np.asarray(
        (relative_spreads < 1 / _FAR_SPREAD) & (chance < _STEADY_BY_CHANCE) & (counts > _REPLICATES)
    )


def _ignore_loading(centred: Floats) -> Bools:
    """Mark the columns that vary far less than the samples' loading alone would make them."""
    seen = ~np.isnan(centred)
    offsets = np.nan_to_num(medians(centred.T))
    imposed = mean_and_spread(np.where(seen, offsets[:, None], np.nan))[1]
    ratios = np.minimum(mean_and_spread(centred)[1] / (imposed + 1e-300), 1)
    counts = seen.sum(axis=0)
    return np.asarray(
        (ratios < _UNLOADED) & (ratios ** (counts - 1) < _STEADY_BY_CHANCE) & (counts > _REPLICATES)
    )
