"""The linear model in which gaps are evidence: a Tobit model whose limit is the dropout curve."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.inference.measurements import Measurements
from wideimpute.inference.observed import least_squares
from wideimpute.kernels.dropout import Cells
from wideimpute.kernels.gap_likelihood import GAP, IGNORED, Gaps, gap_scores
from wideimpute.kernels.least_squares import Regressors, Solutions
from wideimpute.stats.moderation import VariancePrior

_FIRST_WEIGHT = 0.05
"""Gaps start as low values of this weight in all: enough to place a group that has no values."""
_SCEPTICAL_REACH = 0.3
"""In residual standard deviations."""
_LONGEST_STEP = 2.0
"""In standard deviations. The likelihood is not concave where a gap may be random."""


class Problem(NamedTuple):
    data: Measurements
    regressors: Regressors
    prior: VariancePrior
    reach: float
    """The standard deviation of a weak prior on changes, which keeps that of an on/off feature finite."""

    def take(self, features: np.ndarray) -> "Problem":
        prior = self.prior._replace(variances=self.prior.variances[features])
        return self._replace(data=self.data.take(features), prior=prior)


def sceptical(problem: Problem) -> Problem:
    """Return the problem under a prior that allows hardly any change.

    A free fit puts a group without values far down, so a curve learnt from it is too sharp and too low, and
    would find changes in a third of the sparse features that have none.
    """
    return problem._replace(reach=_SCEPTICAL_REACH * float(np.sqrt(np.median(problem.prior.variances))))


def without_contrast(problem: Problem, contrast: int) -> Problem:
    """Return the problem in which one contrast is 0."""
    weights = problem.regressors.contrasts[contrast]
    matrix = problem.regressors.matrix
    matrix = matrix - np.outer(matrix @ weights, weights) / (weights @ weights)
    return problem._replace(regressors=problem.regressors._replace(matrix=matrix))


class FeatureLimits(NamedTuple):
    """The dropout curve of each feature."""

    means: Floats
    softness: Floats
    """With the limit's own uncertainty."""
    shifts: Floats
    """(samples,) On the normalised scale."""
    random_rate: float


class CensoredFit(NamedTuple):
    solutions: Solutions
    variances: Floats
    df: Floats
    widening: float
    """A gap's spread over the residual one, since its subject's intercept is known from few values."""

    @property
    def spreads(self) -> Floats:
        return self.widening * np.sqrt(self.variances)

    def take(self, features: np.ndarray) -> "CensoredFit":
        solutions = Solutions(*(part[features] for part in self.solutions))
        return CensoredFit(solutions, self.variances[features], self.df[features], self.widening)

    def gaps(self, data: Measurements, shifts: Floats, random_rate: float) -> Gaps:
        heights = self.solutions.fitted - np.where(data.kinds == GAP, shifts, data.values)
        return Gaps(data.kinds, heights, self.spreads, float(random_rate))

    def cells(self, data: Measurements) -> Cells:
        """Return the values and the gaps' predictions as the instrument met them, with loading left in."""
        observed = data.observed
        values = np.where(observed, data.values, self.solutions.fitted) + data.offsets
        spreads = np.repeat(self.spreads[:, None], values.shape[1], axis=1)
        return Cells(values, spreads, observed, data.kinds == GAP)


def without_empty_blocks(data: Measurements, regressors: Regressors) -> Measurements:
    """Ignore the gaps of a subject or batch that has no value, since its own intercept explains them."""
    order = np.argsort(regressors.blocks, kind="stable")
    starts = np.flatnonzero(np.diff(regressors.blocks[order], prepend=-1))
    seen = np.logical_or.reduceat(data.observed[:, order], starts, axis=1)
    return data._replace(
        kinds=np.ascontiguousarray(np.where(seen[:, regressors.blocks], data.kinds, np.int8(IGNORED)))
    )


def first_fit(problem: Problem, variances: Floats, df: Floats) -> CensoredFit:
    """Start from the observed values' moderated `variances`, and gaps just under the table's faint values."""
    data = problem.data
    observed = data.observed
    least = np.where(observed, data.values, np.inf).min(axis=1)
    low = np.where(np.isfinite(least), least, 0.0)
    low = np.where(data.shared, np.minimum(low, np.quantile(data.values[observed], 0.05)), low) - np.sqrt(
        variances
    )
    responses = np.where(data.kinds == GAP, low[:, None], data.values)
    weights = np.where(
        data.kinds >= GAP,
        _FIRST_WEIGHT / np.maximum((data.kinds >= GAP).sum(axis=1, keepdims=True), 1),
        observed,
    )
    blocks = problem.regressors.blocks
    widening = float(np.sqrt(1 + blocks.max() / (len(blocks) - blocks.max())))
    return CensoredFit(_solve(problem, responses, weights, variances), variances, df, widening)


def refine(problem: Problem, fit: CensoredFit, limits: FeatureLimits, steps: int) -> CensoredFit:
    """Take Newton steps, as reweighted least squares, and update the variances between them."""
    data, prior = problem.data, problem.prior
    observed = data.observed
    scores = np.zeros(observed.shape)
    curvatures = np.zeros(observed.shape)
    for _ in range(steps):
        gaps = fit.gaps(data, limits.shifts, limits.random_rate)
        gap_scores(gaps, limits.means, limits.softness, scores, curvatures)
        scores /= fit.widening
        curvatures /= fit.widening**2
        weights = np.maximum(curvatures, np.abs(scores) / _LONGEST_STEP)
        moves = scores * np.sqrt(fit.variances)[:, None] / (weights + 1e-300)
        responses = np.where(observed, data.values, fit.solutions.fitted + moves)
        weights += observed
        solutions = _solve(problem, responses, weights, fit.variances)
        # The variance's likelihood equation. It equates the scores' variance with their information, which
        # keeps the test's level where the curve is wrong.
        squares = (np.square(data.values - solutions.fitted) * observed).sum(axis=1)
        squares += np.square(scores).sum(axis=1) * fit.variances
        df = np.maximum(observed.sum(axis=1) + np.maximum(curvatures.sum(axis=1), 0) - solutions.ranks, 0)
        fit = CensoredFit(solutions, prior.posterior(squares, df), prior.df + df, fit.widening)
    return fit


def _solve(problem: Problem, responses: Floats, weights: Floats, variances: Floats) -> Solutions:
    # The regressors have unit variance, so a coefficient is half of a difference between two groups.
    return least_squares(problem.regressors, responses, weights, variances / (problem.reach / 2) ** 2)
