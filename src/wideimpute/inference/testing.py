"""Test one linear model's contrasts, under each view of the gaps."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.inference.censored import (
    Problem,
    first_fit,
    refine,
    sceptical,
    without_contrast,
    without_empty_blocks,
)
from wideimpute.inference.detection import (
    NEWTON_STEPS,
    KnownLimits,
    feature_limits,
    learn_limit,
    limit_groups,
    revised_limits,
    shows_limit,
)
from wideimpute.inference.factors import Adjustment, adjustments
from wideimpute.inference.measurements import Measurements
from wideimpute.inference.observed import ObservedFit, fit_observed
from wideimpute.inference.profiles import Curve, Profiles, censored_profiles, observed_profiles
from wideimpute.kernels.gap_likelihood import GAP, IGNORED
from wideimpute.kernels.least_squares import Regressors
from wideimpute.missingness.dropout import SharedLimit, limits_given_values

_REACH = 2.0
"""The weak prior on changes is this many times as wide as the spread of all the table's values."""
_SMALL_BLOCK = 3
"""Subjects or batches with fewer samples than this, on average, are treated as pairs."""
_CELLS_AT_ONCE = 250_000


class Views(NamedTuple):
    """One contrast's likelihoods."""

    model: Profiles
    """With the gaps as the table shows them to be."""
    observed: Profiles
    random: Profiles
    """Stated limits still count here."""
    low: Profiles

    def adjusted(self, adjustment: Adjustment | None) -> "Views":
        if adjustment is None:
            return self
        return Views(*(view.adjusted(adjustment.shifts, adjustment.widths) for view in self))


class Tests(NamedTuple):
    views: list[Views]
    limit: SharedLimit | None
    """The dropout curve, if the table shows one."""
    prior_df: float
    typical_spread: float
    factors: list[int]
    """How many hidden factors each contrast's likelihoods allow for."""


def run_tests(data: Measurements, regressors: Regressors) -> Tests:
    observed = fit_observed(data, regressors)
    reach = _REACH * float(data.values[data.observed].std())
    problem = Problem(without_empty_blocks(data, regressors), regressors, observed.prior, reach)
    plain = [observed_profiles(observed, place, reach) for place in range(len(regressors.contrasts))]
    limit = learn_limit(problem, observed, None, all_low=False) if shows_limit(data) else None
    forced = learn_limit(problem, observed, limit, all_low=True)
    random = _with_gaps(problem, observed, plain, None, forced=False)
    model = random if limit is None else _with_gaps(problem, observed, random, limit, forced=False)
    low = _with_gaps(problem, observed, random, forced, forced=True)
    if len(data.batches) < _SMALL_BLOCK * (regressors.blocks.max() + 1):
        model = [_spanning(*both) for both in zip(model, plain, strict=True)]
    hidden = adjustments(observed, data.observed, data.levels)
    views = [
        Views(*parts).adjusted(adjustment)
        for *parts, adjustment in zip(model, plain, random, low, hidden, strict=True)
    ]
    spread = float(np.sqrt(np.median(observed.variances)))
    return Tests(views, limit, observed.prior.df, spread, [found.factors if found else 0 for found in hidden])


def _spanning(model: Profiles, observed: Profiles) -> Profiles:
    """Widen the intervals to hold those of the observed values.

    An intercept for every few samples makes the model overstate a gappy feature's change (Neyman and Scott
    1948), while the observed values understate it.
    """
    return model._replace(
        lower=np.fmin(model.lower, observed.lower), upper=np.fmax(model.upper, observed.upper)
    )


def _with_gaps(
    problem: Problem, observed: ObservedFit, profiles: list[Profiles], limit: SharedLimit | None, forced: bool
) -> list[Profiles]:
    """Replace the profiles where gaps say something. Without a `limit`, only stated ones do."""
    data = problem.data
    silent = (data.kinds == GAP) & (True if limit is None else ~data.shared[:, None])
    data = data._replace(kinds=np.where(silent, np.int8(IGNORED), data.kinds))
    gappy = np.flatnonzero((data.kinds >= GAP).any(axis=1))
    step = _CELLS_AT_ONCE // len(data.batches) + 1
    for first in range(0, len(gappy), step):
        features = gappy[first : first + step]
        part = problem._replace(data=data).take(features)
        found, switched = _censored(part, observed.variances[features], observed.df[features], limit)
        kept = ~switched | forced
        profiles = [
            old.updated(features[kept], Profiles(*(field[kept] for field in new)))
            for old, new in zip(profiles, found, strict=True)
        ]
    return profiles


def _censored(
    problem: Problem, variances: Floats, df: Floats, limit: SharedLimit | None
) -> tuple[list[Profiles], Bools]:
    """Also mark the features whose gaps fit no limit, and so are no evidence of level."""
    # A stated limit needs no curve, and no other gap is left here without one.
    limit = limit or SharedLimit(0.5, 1.0, 0.0, 0.0, 0.0, np.zeros(len(problem.data.batches)))
    fit = first_fit(problem, variances, df)
    cautious = sceptical(problem)
    flat = first_fit(cautious, variances, df)
    known = KnownLimits(*feature_limits(limit, flat, problem.data), flat.solutions.fitted)
    flat_limits = known.limits
    flat = refine(cautious, flat, flat_limits, NEWTON_STEPS)
    for _ in range(2):
        known = revised_limits(limit, known, fit, problem.data)
        fit = refine(problem, fit, known.limits, NEWTON_STEPS)
    curve = Curve(limit, *limits_given_values(limit, flat.cells(problem.data), limit_groups(problem.data)))
    profiles = []
    for contrast in range(len(problem.regressors.contrasts)):
        null = refine(without_contrast(problem, contrast), flat, flat_limits, NEWTON_STEPS)
        profiles.append(censored_profiles(problem, fit, null.solutions.fitted, curve, contrast))
    return profiles, known.switched > 0.5
