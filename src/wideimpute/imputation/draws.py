"""Random fills, which carry the uncertainty of both the parameters and the residuals."""

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Ints
from wideimpute.imputation.posterior import Posterior, widened
from wideimpute.imputation.rows import Rows
from wideimpute.imputation.subjects import other_visits
from wideimpute.missingness.evidence import Evidence
from wideimpute.stats.calibration import Block, Calibration, Regression
from wideimpute.stats.censoring import DropoutCurve, gap_draws

_LEAST_CHANCE = 0.002


class Sampler(Posterior):
    """Draws each gap from a regression on its score and on the unshrunk `analysis` design columns."""

    def __init__(
        self,
        rows: Rows,
        evidence: Evidence,
        analysis: Indices,
        subjects: Ints | None,
        donors: int | None,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(rows, evidence)
        self._encoding = evidence.encoding
        self.subjects = subjects
        self.analysis = analysis
        self.donors = donors
        self.rng = rng

    def learn(
        self,
        columns: Indices,
        predictions: Floats,
        scores: Floats,
        curve: DropoutCurve | None,
        optimism: float = 1.0,
    ) -> Calibration:
        block, owners = self.block(columns, scores, curve), self._encoding.owners
        others = owners[columns, None] != owners[self.analysis]
        # A pooled spread below the column's own would sharpen fills, but would make intervals too narrow.
        typical = block.curve.typical_spread
        np.maximum(typical, block.plain_calibration().spreads[block.gaps[0]], out=typical, where=typical > 0)
        covariates = self.rows.values[:, self.analysis] * others[:, None, :]
        if self.subjects is not None:
            # Under a random effect, the subject's other residuals say all that is known of this one.
            residuals = (block.values - scores).T
            covariates = np.dstack(
                [covariates, other_visits(residuals, np.ones_like(residuals), self.subjects).T]
            )
        model = Regression(block, covariates)
        fitted = model.draw(self.rng)
        means, (targets, rows) = model.predict(), block.gaps
        fills = gap_draws(
            means[targets, rows], widened(model.spreads, optimism)[targets], block.curve, self.rng
        )
        numeric = columns < len(self._encoding.numeric)
        if self.donors:
            self._match(block, fitted, means, numeric, fills)
        self.rows.write(columns[targets], rows, fills)
        for owner in np.unique(owners[columns[~numeric]]):
            own = owners[columns] == owner
            self._draw_levels(columns[own], means[own])
        return block.plain_calibration()

    def _match(self, block: Block, fitted: Floats, means: Floats, numeric: Bools, fills: Floats) -> None:
        """Give each gap that is not low the value of a donor whose fitted mean is near its drawn one."""
        assert self.donors is not None
        for target in np.flatnonzero(numeric):
            cells = np.flatnonzero((block.gaps[0] == target) & (block.curve.random_rate > 0))
            pool = self.rng.permutation(np.flatnonzero(block.observed[target]))
            pool = pool[np.argsort(fitted[target, pool], kind="stable")]
            wanted, count = means[target, block.gaps[1][cells]], min(self.donors, len(pool))
            span = min(2 * count, len(pool))
            first = np.clip(np.searchsorted(fitted[target, pool], wanted) - count, 0, len(pool) - span)
            near = pool[first[:, None] + np.arange(span)]
            ranked = np.argsort(np.abs(fitted[target, near] - wanted[:, None]), axis=1, kind="stable")
            each = np.arange(len(cells))
            donated = block.values[
                target, near[each, ranked[each, self.rng.integers(count, size=len(cells))]]
            ]
            least = block.values[target, pool].min()
            fills[cells] = np.where(
                (block.curve.random_rate[cells] < 1) & (fills[cells] < least), fills[cells], donated
            )

    def _draw_levels(self, indicators: Indices, means: Floats) -> None:
        rows = np.flatnonzero(self.rows.gaps[:, indicators[0]])
        absent, present = self.rows.lower[indicators], self.rows.upper[indicators]
        chances = (means.T[rows] - absent) / (present - absent)
        if len(indicators) == 1:
            chances = np.hstack([chances, 1 - chances])
        bounds = np.cumsum(np.clip(chances, _LEAST_CHANCE, 1.0), axis=1)
        chosen = (bounds < self.rng.random((len(rows), 1)) * bounds[:, -1:]).sum(axis=1)
        self.rows.values[rows[:, None], indicators] = np.where(
            chosen[:, None] == np.arange(len(indicators)), present, absent
        )
