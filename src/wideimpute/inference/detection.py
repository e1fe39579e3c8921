"""The table's detection limit, fitted to the linear models' predictions for the gaps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wideimpute.arrays import Floats, Ints
from wideimpute.inference.censored import CensoredFit, FeatureLimits, Problem, first_fit, refine, sceptical
from wideimpute.inference.measurements import Measurements
from wideimpute.inference.observed import ObservedFit
from wideimpute.kernels.gap_likelihood import GAP, IGNORED
from wideimpute.missingness.dropout import (
    SharedLimit,
    expected_gap_shares,
    fit_limit,
    own_limits,
    sample_features,
)
from wideimpute.missingness.signs import BETWEEN_SIGN, rank_sign

_MOST_CELLS = 30_000
_FEWEST_FEATURES, _MOST_FEATURES = 40, 600
"""Of each kind, gappy and complete, to fit the curve to."""
_SAMPLES_WITH_OWN_LIMIT = 60
"""In a small study each sample has a limit of its own, or one poor run would make every faint feature look
lower in its group. In a larger one such runs even out, and each batch has one."""
_TURNS = 2
NEWTON_STEPS = 4
_NOTICEABLE_MOVE = 0.25
"""In residual standard deviations."""


class KnownLimits(NamedTuple):
    limits: FeatureLimits
    switched: Floats
    fitted: Floats
    """(features, samples) The predictions that they were worked out from."""


def shows_limit(data: Measurements) -> bool:
    """Tell whether fainter features have more gaps."""
    data = data.take(data.shared & data.observed.any(axis=1))
    rates = (data.kinds == GAP).sum(axis=1) / (data.kinds != IGNORED).sum(axis=1)
    return rank_sign(rates, data.levels) > BETWEEN_SIGN


def limit_groups(data: Measurements) -> Ints:
    """Number the sets of samples that share a shift of the limit."""
    samples = len(data.batches)
    return (
        np.arange(samples)
        if samples <= _SAMPLES_WITH_OWN_LIMIT
        else np.unique(data.batches, return_inverse=True)[1]
    )


def sample_shifts(limit: SharedLimit, data: Measurements) -> Floats:
    """Return how far each sample's limit lies above the common one, on the normalised scale."""
    return limit.shifts[limit_groups(data)] - data.offsets


def learn_limit(
    problem: Problem, observed: ObservedFit, start: SharedLimit | None, all_low: bool
) -> SharedLimit | None:
    """Alternate between the curve and the predictions, which the observed values alone put too high."""
    features, weights = _some_features(problem.data)
    problem = sceptical(problem).take(features)
    if not (problem.data.kinds == GAP).any():
        return None
    fit = first_fit(problem, observed.variances[features], observed.df[features])
    groups = limit_groups(problem.data)
    limit = start or fit_limit(fit.cells(problem.data), weights, groups, None, all_low)
    for _ in range(_TURNS if start is None else 1):
        fit = refine(problem, fit, feature_limits(limit, fit, problem.data)[0], NEWTON_STEPS)
        limit = fit_limit(fit.cells(problem.data), weights, groups, limit, all_low)
    return limit


def feature_limits(limit: SharedLimit, fit: CensoredFit, data: Measurements) -> tuple[FeatureLimits, Floats]:
    """Also return each feature's probability of having gaps that no limit near its level explains."""
    own = own_limits(limit, fit.cells(data), limit_groups(data))
    softness = np.sqrt(limit.softness**2 + own.variances)
    return FeatureLimits(own.means, softness, sample_shifts(limit, data), limit.random_rate), own.switched


def revised_limits(
    limit: SharedLimit, known: KnownLimits, fit: CensoredFit, data: Measurements
) -> KnownLimits:
    """Work out again only the limits of features whose gaps' predictions have moved, since it is costly."""
    moves = np.abs(fit.solutions.fitted - known.fitted) * (data.kinds >= GAP)
    moved = moves.max(axis=1) > _NOTICEABLE_MOVE * fit.spreads
    if not moved.any():
        return known
    limits, switched = feature_limits(limit, fit.take(moved), data.take(moved))
    means, softness, all_switched = (np.copy(part) for part in (*known.limits[:2], known.switched))
    means[moved] = limits.means
    softness[moved] = limits.softness
    all_switched[moved] = switched
    fitted = np.where(moved[:, None], fit.solutions.fitted, known.fitted)
    return KnownLimits(limits._replace(means=means, softness=softness), all_switched, fitted)


def dropout_points(data: Measurements, limit: SharedLimit | None, spread: float) -> pd.DataFrame:
    """Return each feature's observed level and share of gaps, and the share expected of that true level."""
    data = data.take(np.asarray(data.observed.any(axis=1)))
    shares = (data.kinds == GAP).sum(axis=1) / (data.kinds != IGNORED).sum(axis=1)
    expected = np.nan if limit is None else expected_gap_shares(limit, data.levels, spread)
    return pd.DataFrame({"level": data.levels, "gap_share": shares, "expected": expected}).sort_values(
        "level"
    )


def _some_features(data: Measurements) -> tuple[Ints, Floats]:
    """Return evenly spaced gappy and complete features, and how many each stands for."""
    usable = np.flatnonzero(data.shared & data.observed.any(axis=1))
    gappy = (data.kinds == GAP).any(axis=1)
    most = int(np.clip(_MOST_CELLS // len(data.batches), _FEWEST_FEATURES, _MOST_FEATURES))
    chosen, weights = sample_features(gappy[usable], most)
    return usable[chosen], weights
