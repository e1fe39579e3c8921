"""From a method's prediction to a gap's predictive distribution."""

from collections.abc import Callable

import numpy as np

from wideimpute.arrays import Floats, Indices, Singles
from wideimpute.imputation.methods.base import joined
from wideimpute.imputation.rows import Rows
from wideimpute.missingness.evidence import Evidence
from wideimpute.runtime.threads import in_pieces
from wideimpute.stats.calibration import Block, Calibration, censored_calibration, plain_calibration
from wideimpute.stats.censoring import DropoutCurve, gap_moments

_CENSORED_COST = 4
"""Calibrating under a limit takes many passes, so threads share smaller blocks."""


def widened(spreads: Floats, optimism: float) -> Floats:
    """Allow for optimism, up to the error of the column's mean, which is 1."""
    return spreads if optimism == 1 else np.maximum(spreads, np.minimum(optimism * spreads, 1.0))


class Posterior:
    """Gives each gap the mean and variance of its value. `draws.Sampler` gives it a random one."""

    def __init__(self, rows: Rows, evidence: Evidence) -> None:
        self.rows = rows
        self.evidence = evidence
        self.scores: Singles | None = None
        """(design columns, rows) If set, it collects the latest held-out predictions."""

    def learn(
        self,
        columns: Indices,
        predictions: Floats,
        scores: Floats,
        curve: DropoutCurve | None,
        optimism: float = 1.0,
    ) -> Calibration:
        """Calibrate a block's predictions on the training rows, and fill its gaps."""

        def learn_some(some: slice) -> Calibration:
            calibration = self._calibrate(columns[some], scores[some], curve, optimism)
            self.fill(columns[some], predictions[some], calibration, curve)
            return calibration

        return self._by_columns(learn_some, len(columns), curve)

    def _calibrate(
        self, columns: Indices, scores: Floats, curve: DropoutCurve | None, optimism: float
    ) -> Calibration:
        if self.scores is not None:
            self.scores[columns] = scores
        if self.evidence.informative(curve):
            return censored_calibration(self.block(columns, scores, curve))
        plain = plain_calibration(
            self.rows.values.take(columns, axis=1).T, scores, ~self.rows.wanted(columns)
        )
        return plain._replace(spreads=widened(plain.spreads, optimism))

    def fill(
        self, columns: Indices, predictions: Floats, calibration: Calibration, curve: DropoutCurve | None
    ) -> None:
        targets, rows = np.nonzero(self.rows.wanted(columns))
        means = predictions[targets, rows]
        spreads = calibration.spreads[targets]
        if self.evidence.informative(curve):
            means = calibration.intercepts[targets] + calibration.slopes[targets] * means
            means, variances = gap_moments(
                means, spreads, self.evidence.of_gaps(columns[targets], rows, curve)
            )
        else:
            variances = spreads * spreads
        self.rows.write(columns[targets], rows, means, variances)

    def block(self, columns: Indices, scores: Floats, curve: DropoutCurve | None) -> Block:
        return self.evidence.block(self.rows.values, columns, scores, curve)

    def forecast(self, columns: Indices, curve: DropoutCurve | None) -> tuple[Floats, Floats]:
        """Return every cell's mean and spread, from the collected scores."""
        assert self.scores is not None
        scores = self.scores[columns].astype(np.float64)
        intercepts, slopes, spreads = self._by_columns(
            lambda some: censored_calibration(self.block(columns[some], scores[some], curve)),
            len(columns),
            curve,
        )
        return intercepts[:, None] + slopes[:, None] * scores, np.broadcast_to(spreads[:, None], scores.shape)

    def _by_columns(
        self, calibrate: Callable[[slice], Calibration], count: int, curve: DropoutCurve | None
    ) -> Calibration:
        cost = _CENSORED_COST if self.evidence.informative(curve) else 1
        calibration: Calibration = joined(in_pieces(calibrate, count, cost * len(self.rows.values)))
        return calibration
