"""Each feature's likelihood for one contrast, and the estimate, interval and p-value that follow from it."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from wideimpute.arrays import Floats
from wideimpute.inference.censored import CensoredFit, Problem
from wideimpute.inference.detection import sample_shifts
from wideimpute.inference.observed import ObservedFit
from wideimpute.kernels.gap_likelihood import GAP, Path, path_likelihoods
from wideimpute.missingness.dropout import SharedLimit

LEVEL = 0.95
_GRID = np.linspace(-1, 1, 41)
_REACHES = 3.0
"""How far the grid extends to each side, in standard deviations of the weak prior on changes."""
_SPARSE_EXCESS = 2.5
"""Among many gaps, k values that all fall in one of two equal groups have a deviance of 2k log 2. Divided by
1 + this / k, it gives their exact mid-p-value of 2⁻ᵏ (Lancaster 1961)."""


class Profiles(NamedTuple):
    """A row for each feature. Those without any evidence are NaN."""

    estimate: Floats
    std_error: Floats
    lower: Floats
    upper: Floats
    p_value: Floats
    points: Floats
    logs: Floats
    """(features, points) Values of the contrast, ascending, and their log likelihoods."""
    null: Floats
    """The log likelihood of no change."""

    def updated(self, features: np.ndarray, others: "Profiles") -> "Profiles":
        parts = [part.copy() for part in self]
        for part, other in zip(parts, others, strict=True):
            part[features] = other
        return Profiles(*parts)

    def adjusted(self, shifts: Floats, widths: Floats) -> "Profiles":
        """Move the likelihoods down by `shifts` and stretch them. Estimates and p-values stay."""
        steps = self.points - self.estimate[:, None]
        points = (self.estimate - shifts)[:, None] + steps * widths[:, None]
        # The signed root of the deviance is nearly straight, so it gives the likelihood at the new zero.
        roots = np.sqrt(np.maximum(-self.logs, 0)) * np.sign(steps)
        above = np.clip((points < 0).sum(axis=1), 1, points.shape[1] - 1)
        x, y = (part[np.arange(len(points)), [above - 1, above]] for part in (points, roots))
        null = -np.square(y[0] + (y[1] - y[0]) * np.clip(x[0] / (x[0] - x[1]), 0, 1))
        return self._replace(points=points, null=null)


class Curve(NamedTuple):
    limit: SharedLimit
    nodes: Floats
    masses: Floats
    """(features, nodes) Where each feature's own limit may lie, and the log weights of those places."""


def observed_profiles(fit: ObservedFit, contrast: int, reach: float) -> Profiles:
    """The moderated t-test."""
    estimates = fit.estimates[:, contrast]
    errors = fit.errors[:, contrast]
    distinct, which = np.unique(fit.df, return_inverse=True)
    margins = stdtrit(distinct, (1 + LEVEL) / 2)[which] * errors
    steps = _steps(estimates, errors, reach)
    logs = _t_logs(np.square(steps / errors[:, None]), fit.df[:, None])
    p_values = 2 * stdtr(fit.df, -np.abs(estimates / errors))
    null = _t_logs(np.square(estimates / errors), fit.df)
    return Profiles(
        estimates,
        errors,
        estimates - margins,
        estimates + margins,
        p_values,
        estimates[:, None] + steps,
        logs,
        null,
    )


def censored_profiles(
    problem: Problem, fit: CensoredFit, null: Floats, curve: Curve, contrast: int
) -> Profiles:
    """Let the other coefficients make up for the contrast. `null` holds the fitted values without it."""
    data = problem.data
    estimates = fit.solutions.estimates[:, contrast]
    # No gaps make the likelihood sharper than a complete feature's.
    finest = np.sqrt(fit.variances * np.square(problem.regressors.contrasts[contrast]).sum() / len(null.T))
    steps = np.column_stack([0 * estimates, -estimates, _steps(estimates, 2 * finest, problem.reach)])
    tangent = fit.solutions.directions[:, contrast]
    far = (np.abs(estimates) > finest)[:, None]
    secant = np.divide(fit.solutions.fitted - null, estimates[:, None], out=tangent.copy(), where=far)
    excess = [_excess_squares(problem, fit, direction, steps) for direction in (tangent, secant)]
    squares = np.where(steps * estimates[:, None] < 0, excess[1], excess[0]) / fit.variances[:, None]
    path = Path(np.stack([tangent, secant], axis=1), steps, _t_logs(squares, fit.df[:, None]))
    logs = np.empty(steps.shape)
    gaps = fit.gaps(data, sample_shifts(curve.limit, data), curve.limit.random_rate)
    path_likelihoods(gaps, path, curve.nodes, curve.masses, float(curve.limit.softness), logs)
    points = estimates[:, None] + steps[:, 2:]
    corrected = logs / _deviance_excess(problem)[:, None]
    logs -= logs.max(axis=1, keepdims=True)
    return Profiles(
        *_test(points, corrected[:, 2:], corrected[:, 1], problem.reach), points, logs[:, 2:], logs[:, 1]
    )


def _excess_squares(problem: Problem, fit: CensoredFit, directions: Floats, steps: Floats) -> Floats:
    """Return what each step adds to the observed values' residual sum of squares."""
    seen = directions * problem.data.observed
    slopes = (seen * (problem.data.values - fit.solutions.fitted)).sum(axis=1)
    return np.asarray(steps * (steps * np.square(seen).sum(axis=1)[:, None] - 2 * slopes[:, None]))


def _deviance_excess(problem: Problem) -> Floats:
    """By this factor the deviance of a feature with few values exceeds a chi-squared, in the tail.

    It has the form of Bartlett's correction. Other coefficients leave fewer samples, and so raise it.
    """
    seen = np.maximum(problem.data.observed.sum(axis=1), 1)
    lost = (problem.data.kinds >= GAP).sum(axis=1)
    matrix, blocks, _ = problem.regressors
    free = 1 - (matrix.shape[1] - 1 + blocks.max()) / len(matrix)
    return np.asarray(1 + _SPARSE_EXCESS * lost / (seen + lost) / (seen * free))


def _steps(estimates: Floats, errors: Floats, reach: float) -> Floats:
    """Space points finely near the estimate, and ever more widely away from it."""
    ends = np.arcsinh(np.maximum((np.abs(estimates) + _REACHES * reach) / errors, 10))
    return np.asarray(errors[:, None] * np.sinh(ends[:, None] * _GRID))


def _t_logs(squares: Floats, df: Floats) -> Floats:
    """Return −z²/2 for the normal deviate z that is as rare as a t with these squares (Wallace 1959)."""
    return np.asarray(-np.maximum(df - 0.5, df / 2) / 2 * np.log1p(np.maximum(squares / df, -0.99)))


def _test(
    points: Floats, logs: Floats, null: Floats, reach: float
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Invert the likelihood-ratio test, under the weak prior, so that interval and p-value agree."""
    penalised = logs - np.square(points / reach) / 2
    estimates, peaks = _peaks(points, penalised)
    peaks = np.maximum(peaks, null)
    roots = np.sqrt(2 * np.maximum(peaks[:, None] - penalised, 0)) * np.sign(points - estimates[:, None])
    critical = ndtri((1 + LEVEL) / 2)
    lower = -_last_crossing(-points[:, ::-1], -roots[:, ::-1], critical)
    upper = _last_crossing(points, roots, critical)
    p_values = 2 * ndtr(-np.sqrt(2 * (peaks - null)))
    errors = (upper - lower) / (2 * critical)
    return estimates, errors, lower, upper, p_values


def _peaks(points: Floats, logs: Floats) -> tuple[Floats, Floats]:
    """Return the place and height of the parabola through the best point and its neighbours."""
    around = np.clip(logs.argmax(axis=1), 1, points.shape[1] - 2) + np.arange(-1, 2)[:, None]
    x, y = (part[np.arange(len(points)), around] for part in (points, logs))
    left, right = np.diff(y, axis=0) / np.diff(x, axis=0)
    bend = np.minimum((right - left) / (x[2] - x[0]), -1e-300)
    slope = left + bend * (x[1] - x[0])
    move = np.clip(-slope / (2 * bend), x[0] - x[1], x[2] - x[1])
    return x[1] + move, y[1] + move * (slope + bend * move)


def _last_crossing(points: Floats, roots: Floats, critical: float) -> Floats:
    """Interpolate the signed root of the deviance, which is nearly straight."""
    last = np.minimum(points.shape[1] - 1 - (roots[:, ::-1] <= critical).argmax(axis=1), points.shape[1] - 2)
    x, y = (part[np.arange(len(points)), [last, last + 1]] for part in (points, roots))
    return np.asarray(
        x[0] + (x[1] - x[0]) * np.clip((critical - y[0]) / np.maximum(y[1] - y[0], 1e-12), 0, 1)
    )
