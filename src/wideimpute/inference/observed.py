"""The moderated linear model of the observed values alone."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.errors import InputError
from wideimpute.inference.measurements import Measurements
from wideimpute.kernels.least_squares import Regressors, Solutions, solve
from wideimpute.stats.moderation import VariancePrior, fit_variance_prior

_RIDGE = 1e-9
"""Too small to move an estimate. A contrast that the values leave open gets a variance near its inverse."""
_UNDETERMINED = 1e5
_ROUNDING = 1e-14
"""Residual squares under this share of the total are rounding errors."""


class ObservedFit(NamedTuple):
    estimates: Floats
    errors: Floats
    """(features, contrasts) NaN where the observed values do not determine a contrast."""
    df: Floats
    variances: Floats
    """(features,) Both moderated."""
    prior: VariancePrior
    residuals: Floats
    """(features, samples) 0 in the gaps."""
    residual_df: Floats


def least_squares(regressors: Regressors, responses: Floats, weights: Floats, ridges: Floats) -> Solutions:
    features, samples = responses.shape
    count = len(regressors.contrasts)
    found = Solutions(
        np.empty((features, samples)),
        np.empty((features, count)),
        np.empty((features, count)),
        np.empty(features),
        np.empty((features, count, samples)),
    )
    solve(regressors, responses, weights, ridges, found)
    return found


def fit_observed(data: Measurements, regressors: Regressors) -> ObservedFit:
    observed = data.observed
    levels = data.levels
    centred = (data.values - levels[:, None]) * observed
    found = least_squares(regressors, centred, observed.astype(np.float64), np.full(len(levels), _RIDGE))
    totals = np.square(centred).sum(axis=1)
    residuals = (centred - found.fitted) * observed
    squares = np.square(residuals).sum(axis=1)
    squares[squares < _ROUNDING * totals] = 0.0
    # A constant is no measurement of variance.
    df = np.where(
        np.sqrt(totals) > _ROUNDING * np.abs(levels) * 100, observed.sum(axis=1) - np.rint(found.ranks), 0.0
    )
    if not squares[df > 0].any():
        raise InputError("no feature has replicate values that differ, so no variance can be estimated")
    prior = fit_variance_prior(squares, df, levels)
    variances = prior.posterior(squares, df)
    determined = found.variances < _UNDETERMINED * np.square(regressors.contrasts).sum(axis=1)
    return ObservedFit(
        np.where(determined, found.estimates, np.nan),
        np.where(determined, np.sqrt(found.variances * variances[:, None]), np.nan),
        np.minimum(prior.df + df, df.sum()),
        variances,
        prior,
        residuals,
        df,
    )
