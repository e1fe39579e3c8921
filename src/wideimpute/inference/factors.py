"""Hidden factors that features share, and the part of each estimate that their chance imbalance explains.

Samples differ in ways that move many features at once, and no two groups are quite alike in them. As in CATE
(Wang et al. 2017), the factors come from the residuals, and their imbalance from a robust regression of the
estimates on the loadings. What is left sets the width of an empirical null (Efron 2004).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, chdtrc, expit, fdtrc, ndtri, stdtr

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.inference.observed import ObservedFit
from wideimpute.stats.moderation import fit_variance_prior

_FEWEST_FEATURES, _MOST_FEATURES = 100, 2000
_MOST_CELLS = 1_000_000
_NEARLY_COMPLETE = 0.75
_MOST_FACTORS = 10
_EDGE_MARGIN = 1.1
"""A factor's eigenvalue is this many times the largest that noise gives (Marchenko and Pastur 1967)."""
_BEYOND_CHANCE = 0.01
"""Under this p-value the groups truly differ in the factors, and removing those would remove true changes."""
_CHANGED_WIDTH, _CHANGED_DF = 4.0, 3.0
"""In the regression, changed features follow a t distribution this many times as wide as the null."""
_EM_STEPS = 25
_LEAST_LEFT = 1e-3
"""Factors leave a feature at least this share of its variance, so that no likelihood shrinks to a point."""
_OWN_SHARE = 0.5
"""The share of a feature's variance that factors leave is noisy, so it is averaged with the typical one."""
_CREDITED = 0.75
"""A gain in precision counts to this power, since the likelihoods keep the tails of all residual df."""


class Adjustment(NamedTuple):
    """Of one contrast, for each feature."""

    shifts: Floats
    """What the factors' imbalance adds to the estimate."""
    widths: Floats
    """The error that is left without it, over the whole error."""
    factors: int


class _Factors(NamedTuple):
    loadings: Floats
    """(features, factors) On orthonormal scores."""
    unexplained: Floats
    """The share of each feature's variance that they leave."""
    unevenness: float
    """The coefficient of variation of the features' mean squared statistic, when nothing has changed."""


def adjustments(fit: ObservedFit, observed: Bools, levels: Floats) -> list[Adjustment | None]:
    """Return one for each contrast, or None where features are too few or the groups differ beyond chance."""
    df = fit.residual_df
    full = df >= max(min(_NEARLY_COMPLETE * df.max(), float(np.median(df))), 1)
    contrasts = range(fit.estimates.shape[1])
    if full.sum() < _FEWEST_FEATURES:
        return [None for _ in contrasts]
    scores, unevenness = _principal_components(fit, np.flatnonzero(full))
    loadings = fit.residuals @ scores
    squares = (np.square(fit.residuals - loadings @ scores.T) * observed).sum(axis=1)
    left = df * (1 - scores.shape[1] / df.max())
    squares = np.maximum(squares, _LEAST_LEFT * fit.variances * left)
    variances = fit_variance_prior(squares, left * full, levels).posterior(squares, left)
    logs = np.log(variances / fit.variances)
    unexplained = np.exp(_OWN_SHARE * logs + (1 - _OWN_SHARE) * logs[full].mean())
    factors = _Factors(loadings, unexplained, unevenness)
    return [_adjustment(fit, contrast, factors, full) for contrast in contrasts]


def _principal_components(fit: ObservedFit, full: Ints) -> tuple[Floats, float]:
    """Return (samples, factors) scores, for at most half of the residual df, and the `unevenness`."""
    most = np.clip(_MOST_CELLS // fit.residuals.shape[1], 2 * _FEWEST_FEATURES, _MOST_FEATURES)
    some = full[:: len(full) // (most + 1) + 1]
    standardised = fit.residuals[some] / np.sqrt(fit.variances[some, None])
    _, sizes, scores = np.linalg.svd(standardised, full_matrices=False)
    df = int(fit.residual_df.max())
    eigenvalues = np.square(sizes[:df])
    noise = np.cumsum(eigenvalues[::-1])[::-1] / (df - np.arange(len(eigenvalues)))
    strong = eigenvalues > _EDGE_MARGIN * (1 + np.sqrt(df / len(some))) ** 2 * noise
    count = min(int(np.cumprod(strong).sum()), df // 2, _MOST_FACTORS)
    scatter = max(np.square(eigenvalues).sum() / df / (noise[0] ** 2 + 1e-300) - 1, 0)
    return scores[:count].T, float(np.sqrt(2 * scatter / df))


def _adjustment(fit: ObservedFit, contrast: int, factors: _Factors, full: Bools) -> Adjustment | None:
    errors = fit.errors[:, contrast]
    used = full & np.isfinite(errors)
    if used.sum() < _FEWEST_FEATURES:
        return None
    df = int(fit.residual_df.max())
    loadings = factors.loadings / np.sqrt(fit.variances)[:, None]
    spreads = np.sqrt(factors.unexplained[used])
    statistics = fit.estimates[used, contrast] / errors[used] / spreads
    imbalance, inflation = _regress(statistics, loadings[used] / spreads[:, None], fit.df[used], df)
    # Errors in the loadings alone widen the null by this much.
    expected = 1 + float(imbalance @ imbalance)
    if _chance(imbalance, inflation / expected, factors.unevenness, df) < _BEYOND_CHANCE:
        return None
    ratios = max(inflation, expected) * factors.unexplained
    # The factors say nothing of a gap's own noise, so only observed values gain precision.
    ratios = np.where(ratios < 1, 1 - (1 - ratios**_CREDITED) * fit.residual_df / df, ratios)
    return Adjustment(np.nan_to_num(errors * (loadings @ imbalance)), np.sqrt(ratios), len(imbalance))


def _chance(imbalance: Floats, excess: float, unevenness: float, df: int) -> float:
    """Return the p-value of so large an imbalance and so wide a null in random groups, by Fisher's method."""
    count = max(len(imbalance), 1)
    of_imbalance = fdtrc(count, df, imbalance @ imbalance * df / count)
    of_width = stdtr(df, -np.log(excess) / (unevenness + 1e-9))
    return float(chdtrc(4, -2 * np.log(of_imbalance * of_width + 1e-300)))


def _regress(statistics: Floats, loadings: Floats, df: Floats, residual_df: int) -> tuple[Floats, float]:
    """Return the factors' imbalance and the squared scale of the unchanged features' t distribution, by EM.

    In random groups an imbalance has a variance of 1 / `residual_df`, which serves as its prior.
    """
    imbalance = np.zeros(loadings.shape[1])
    inflation = max(float(np.median(np.abs(statistics)) / ndtri(0.75)) ** 2, 1.0)
    log_odds = np.log(9)
    for _ in range(_EM_STEPS):
        squares = np.square(statistics - loadings @ imbalance) / inflation
        changed = _t_log_density(squares / _CHANGED_WIDTH**2, _CHANGED_DF) - np.log(_CHANGED_WIDTH)
        unchanged = expit(log_odds + _t_log_density(squares, df) - changed)
        log_odds = np.log((unchanged.sum() + 1) / ((1 - unchanged).sum() + 1))
        weights = unchanged * (df + 1) / (df + squares)
        weighted = loadings.T * weights / inflation
        imbalance = np.linalg.solve(
            weighted @ loadings + residual_df * np.eye(len(imbalance)), weighted @ statistics
        )
        inflation = (inflation * (weights @ squares) + 1) / (unchanged.sum() + 1)
    return imbalance, float(inflation)


def _t_log_density(squares: Floats, df: Floats | float) -> Floats:
    return np.asarray(-(df + 1) / 2 * np.log1p(squares / df) - np.log(df) / 2 - betaln(0.5, df / 2))
