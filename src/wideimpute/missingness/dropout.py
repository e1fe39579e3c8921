"""A detection limit that the features of one unit share, fitted across all of them.

Each feature's own limit is normal around a line in its level, and each batch may shift it. A few
features are instead switched off: their gaps are absences, in any samples and whatever their level.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import logsumexp

from wideimpute.arrays import Bools, Floats, Ints, evenly
from wideimpute.kernels.dropout import Cells, Likelihoods, pattern_likelihoods
from wideimpute.runtime.threads import in_pieces
from wideimpute.stats.censoring import probability_low
from wideimpute.stats.counting import log_choose

LEAST_RATE = 0.002
"""Any cell may be lost by accident."""
_SWITCHED_SHARE = 1e-4
_STEEPEST = 0.9
_SPURIOUS_SCATTER = 0.25
"""Errors in the predictions pass for this much scatter, as a share of the softness, where there is none."""
_FITTING_NODES = 7
_POSTERIOR_NODES = np.linspace(-3.5, 3.5, 15)
_BATCH_SPREAD = 1.0
"""The prior standard deviation of a batch's shift, in standard deviations of all values."""
_CELLS_AT_ONCE = 1_000_000


class SharedLimit(NamedTuple):
    """P(gap | x) = π + (1 - π) Φ((a + shift - x) / softness).

    A feature's own limit a is normal, with mean midpoint + slope × level and standard deviation `scatter`.
    """

    random_rate: float
    softness: float
    midpoint: float
    slope: float
    scatter: float
    shifts: Floats
    """One for each batch."""

    def limits(self, levels: Floats, nodes: Floats) -> Floats:
        """Return (features, nodes) limits, the nodes being in standard deviations."""
        return (self.midpoint + self.slope * levels)[:, None] + self.scatter * nodes


class OwnLimits(NamedTuple):
    """The posterior of each feature's limit."""

    means: Floats
    variances: Floats
    switched: Floats
    """The probability that the feature's gaps are absences that no limit near its level explains."""
    expected: Floats
    """The mean probability of its gaps under the line alone."""


def feature_levels(cells: Cells) -> Floats:
    return np.asarray(cells.values.mean(axis=1))


def sample_features(gappy: Bools, most: int) -> tuple[Ints, Floats]:
    """Return at `most` so many gappy and so many complete features, and their weights for `fit_limit`."""
    kinds = np.flatnonzero(gappy), np.flatnonzero(~gappy)
    spacings = [evenly(len(kind), most) for kind in kinds]
    chosen = np.concatenate([kind[spacing] for kind, spacing in zip(kinds, spacings, strict=True)])
    return chosen, np.where(gappy[chosen], 1.0, spacings[1].step / spacings[0].step)


def fit_limit(
    cells: Cells, weights: Floats, batches: Ints, start: SharedLimit | None = None, all_low: bool = False
) -> SharedLimit:
    """Maximise the likelihood of the patterns of gaps. A feature stands for `weights` of its kind."""
    from scipy.optimize import minimize

    centre = float(cells.values[cells.observed].mean())
    unit = float(cells.values[cells.observed].std())
    # In this unit one start, and one set of bounds, suit every table.
    cells = cells._replace(values=(cells.values - centre) / unit, spreads=cells.spreads / unit)
    count = int(batches.max()) + 1
    if start is None:
        lowest = float(np.quantile(cells.values[cells.observed], 0.05))
        start = SharedLimit(
            max(cells.gaps.mean() / 4, LEAST_RATE), 0.25, 0.8 * lowest, 0.2, 0.2, np.zeros(count)
        )
    else:
        start = _in_unit(start, -centre / unit, 1 / unit)
    rates = np.log([LEAST_RATE, LEAST_RATE if all_low else 0.95])
    shifts = [(-5, 5) if count > 1 else (0, 0)] * count
    found = minimize(
        _loss,
        np.r_[np.log(start[:2]), start.midpoint, start.slope, np.log(start.scatter), start.shifts],
        (cells, weights, batches),
        method="L-BFGS-B",
        jac=True,
        bounds=[rates, (-4, 1.5), (-20, 20), (0, _STEEPEST), (-4, 1), *shifts],
        options={"maxiter": 30, "ftol": 1e-5},
    )
    return _in_unit(_limit_of(found.x), centre, unit)


def own_limits(limit: SharedLimit, cells: Cells, batches: Ints) -> OwnLimits:
    limit = limit._replace(
        scatter=np.sqrt(max(limit.scatter**2 - (_SPURIOUS_SCATTER * limit.softness) ** 2, 0))
    )
    prior = -np.square(_POSTERIOR_NODES) / 2
    prior -= logsumexp(prior)
    step = _CELLS_AT_ONCE // len(batches) + 1
    parts = []
    for first in range(0, len(cells.values), step):
        some = Cells._make([part[first : first + step] for part in cells])
        limits = limit.limits(feature_levels(some), _POSTERIOR_NODES)
        found = _likelihoods(limit, some, limits, batches)
        plain = logsumexp(found.total + prior, axis=1)
        posterior = np.exp(found.total + prior - plain[:, None])
        means = (posterior * limits).sum(axis=1)
        switched = _switched(some, found, prior)
        variances = (posterior * np.square(limits - means[:, None])).sum(axis=1)
        parts.append(
            (
                means,
                variances,
                np.exp(switched - np.logaddexp(plain, switched)),
                _expected(limit, some, batches),
            )
        )
    return OwnLimits(*map(np.concatenate, zip(*parts, strict=True)))


def _expected(limit: SharedLimit, cells: Cells, batches: Ints) -> Floats:
    features, samples = np.nonzero(cells.gaps)
    midpoints = limit.limits(feature_levels(cells), np.zeros(1))[features, 0] + limit.shifts[batches[samples]]
    softness = np.hypot(limit.softness, limit.scatter)
    below = probability_low(cells.values[cells.gaps], cells.spreads[cells.gaps], midpoints, softness)
    return np.asarray(np.bincount(features, below, len(cells.gaps)) / np.maximum(cells.gaps.sum(axis=1), 1))


def limits_given_values(limit: SharedLimit, cells: Cells, batches: Ints) -> tuple[Floats, Floats]:
    """Return (features, nodes) limits, and their log weights once the observed values have cleared them."""
    limits = limit.limits(feature_levels(cells), _POSTERIOR_NODES)
    seen = _likelihoods(limit, cells._replace(gaps=np.zeros_like(cells.gaps)), limits, batches).seen
    masses = seen - np.square(_POSTERIOR_NODES) / 2
    return limits, masses - logsumexp(masses, axis=1, keepdims=True)


def expected_gap_shares(limit: SharedLimit, levels: Floats, spread: float) -> Floats:
    """Return the probability of a gap in features of these levels, whose own limits are unknown."""
    lost = np.ones((len(levels), 1), bool)
    cells = Cells(levels[:, None], np.full(lost.shape, spread), ~lost, lost)
    typical = limit._replace(
        softness=np.hypot(limit.softness, limit.scatter), shifts=limit.shifts.mean(keepdims=True)
    )
    found = _likelihoods(typical, cells, limit.limits(levels, np.zeros(1)), np.zeros(1, np.int64))
    return np.exp(found.total[:, 0])


def _limit_of(parameters: Floats) -> SharedLimit:
    rate, softness, midpoint, slope, scatter = parameters[:5]
    return SharedLimit(np.exp(rate), np.exp(softness), midpoint, slope, np.exp(scatter), parameters[5:])


def _in_unit(limit: SharedLimit, origin: float, unit: float) -> SharedLimit:
    """Restate a limit for the values origin + unit × x."""
    return limit._replace(
        softness=limit.softness * unit,
        midpoint=limit.midpoint * unit + origin * (1 - limit.slope),
        scatter=limit.scatter * unit,
        shifts=limit.shifts * unit,
    )


def _likelihoods(limit: SharedLimit, cells: Cells, limits: Floats, batches: Ints) -> Likelihoods:
    found = Likelihoods._make([*np.empty((4, *limits.shape)), np.zeros((*limits.shape, len(limit.shifts)))])
    cells = Cells._make(map(np.ascontiguousarray, cells))
    shifts = np.array(limit.shifts)
    rate, softness = float(limit.random_rate), float(limit.softness)

    def add(some: slice) -> None:
        part, out = (
            Cells._make([array[some] for array in cells]),
            Likelihoods._make([array[some] for array in found]),
        )
        pattern_likelihoods(part, limits[some], batches, shifts, rate, softness, out)

    in_pieces(add, len(limits), limits.shape[1] * len(batches))
    return found


def _switched(cells: Cells, found: Likelihoods, prior: Floats) -> Floats:
    """The joint log probability of a pattern and of being switched off, with every count of gaps alike."""
    gaps = cells.gaps.sum(axis=1)
    count = gaps + cells.observed.sum(axis=1)
    pattern = np.log(_SWITCHED_SHARE / (count + 1)) - log_choose(count, gaps)
    return np.where(gaps >= 2, pattern + logsumexp(found.seen + prior, axis=1), -np.inf)


def _loss(parameters: Floats, cells: Cells, weights: Floats, batches: Ints) -> tuple[float, Floats]:
    """Return the negative log posterior per gap, and its gradient but for the switched features' share."""
    limit = _limit_of(parameters)
    nodes, masses = hermegauss(_FITTING_NODES)
    prior = np.log(masses / masses.sum())
    levels = feature_levels(cells)
    found = _likelihoods(limit, cells, limit.limits(levels, nodes), batches)
    totals = np.logaddexp(logsumexp(found.total + prior, axis=1), _switched(cells, found, prior))
    posterior = np.exp(found.total + prior - totals[:, None]) * weights[:, None]
    by_shift = posterior[:, :, None] * found.by_limit
    by_limit = by_shift.sum(axis=2)
    gradient = np.r_[
        (posterior * found.by_rate).sum() * limit.random_rate,
        (posterior * found.by_softness).sum() * limit.softness,
        by_limit.sum(),
        by_limit.sum(axis=1) @ levels,
        by_limit.sum(axis=0) @ nodes * limit.scatter,
        by_shift.sum(axis=(0, 1)) - limit.shifts / _BATCH_SPREAD**2,
    ]
    log_posterior = weights @ totals - np.square(limit.shifts / _BATCH_SPREAD).sum() / 2
    gaps = weights @ cells.gaps.sum(axis=1)
    return -log_posterior / gaps, -gradient / gaps
