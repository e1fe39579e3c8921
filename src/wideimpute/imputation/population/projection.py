"""How the fitted mixture fills any row: by regression on the factors of the completed training table.

A training row lies in their span, and so gets its own posterior back. A new row leaves a residual, whose
size tells how much its gaps are still in doubt, and so how far a detection limit should move them.
"""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.imputation.rows import Rows
from wideimpute.missingness.evidence import Evidence
from wideimpute.stats.censoring import DropoutCurve, gap_moments

_SPARE_CELLS = 4
"""A row needs this many more values than there are factors for its residual to be measured."""
_FAMILIAR = 0.1
"""A residual variance under this share of the usual one marks a row that training has seen."""


class Population(NamedTuple):
    """Arrays are by shared feature, in its own design unit."""

    alone: int
    """Whether the chain leaves the shared block out."""
    shares: Floats
    """Its part in each feature's fills. The chain has the rest."""
    centres: Floats
    noise: Floats
    """The standard deviation of a new sample's residual."""
    basis: Floats
    """(features, factors) Orthonormal, once features are divided by their noise."""
    prior_variances: Floats
    gap_variances: Floats
    """The mean posterior variance of the feature's gaps in training."""
    curve: DropoutCurve
    """By design column."""

    def fill(self, rows: Rows, evidence: Evidence) -> None:
        """Take its share of each gap in the shared block."""
        shared = evidence.encoding.shared
        gaps = evidence.gaps[:, shared]
        fitted = np.zeros(gaps.shape)
        residuals = np.zeros(len(gaps))
        for row in np.flatnonzero(gaps.any(axis=1)):
            scaled = (rows.values[row, shared] - self.centres) / self.noise
            fitted[row], residuals[row] = self._regress(scaled, gaps[row])
        at, features = np.nonzero(gaps)
        means = self.centres[features] + self.noise[features] * fitted[at, features]
        spreads = self.noise[features] * np.sqrt(residuals[at]) + 1e-6
        means, variances = gap_moments(means, spreads, evidence.of_gaps(shared[features], at, self.curve))
        variances += np.maximum(1 - residuals[at] / _FAMILIAR, 0) * self.gap_variances[features]
        rows.mix(shared[features], at, self.shares[features], means, variances)

    def _regress(self, scaled: Floats, gaps: Bools) -> tuple[Floats, float]:
        """Return one row's fitted values and residual variance."""
        factors = self.basis.shape[1]
        lacking = self.basis[gaps]
        gram = np.eye(factors) - lacking.T @ lacking
        pulls = np.where(gaps, 0.0, scaled) @ self.basis
        spare = len(gaps) - len(lacking) - factors
        variance = 1.0
        if spare >= _SPARE_CELLS:
            closest = self.basis @ np.linalg.solve(gram + 1e-12 * np.eye(factors), pulls)
            variance = float(np.square(scaled - closest)[~gaps].sum() / spare)
        coefficients = np.linalg.solve(gram + np.diag(variance / self.prior_variances + 1e-12), pulls)
        return self.basis @ coefficients, variance


def fit_population(
    completed: Floats,
    noise: Floats,
    gap_variances: Floats,
    loading: Floats,
    curve: DropoutCurve,
) -> Population:
    """`completed` is (features, samples). `loading` is how a sample's offset would move each feature."""
    centres = completed.mean(axis=1)
    profiles = (completed - centres[:, None]) / np.sqrt(completed.shape[1])
    basis, lengths, _ = np.linalg.svd(
        np.column_stack([profiles, loading]) / noise[:, None], full_matrices=False
    )
    kept = lengths > 1e-7 * lengths[0]
    return Population(
        1,
        np.ones(len(centres)),
        centres,
        noise,
        np.ascontiguousarray(basis[:, kept]),
        lengths[kept] ** 2,
        gap_variances,
        curve,
    )
