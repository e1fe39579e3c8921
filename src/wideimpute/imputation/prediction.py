"""The predictive distribution of every gap in some rows."""

from typing import Any, NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Singles, places
from wideimpute.data.frames.base import narrowed
from wideimpute.data.table import Table
from wideimpute.imputation.rows import Rows
from wideimpute.missingness.evidence import Evidence
from wideimpute.preprocessing.bounds import Bounds
from wideimpute.runtime.threads import by_rows
from wideimpute.stats.censoring import DropoutCurve, low_given_gap, probability_low

AT_RANDOM, LOW, HIGH, UNMEASURED = range(4)
REASONS = ("at random", "low", "high", "unmeasured")


class Prediction(NamedTuple):
    rows: Rows
    evidence: Evidence
    bounds: Bounds
    curve: DropoutCurve | None
    absences: Floats | None
    """(rows, shared columns) Each gap's probability of being an absence."""

    def fills(self, dtype: Any = np.float64) -> Floats:
        return self._decoded(self.rows.values, dtype)

    def moments(self) -> tuple[Floats, Floats]:
        """Return the table's means and standard deviations, if no column was transformed."""
        means = self.fills()
        return means, self.interval(np.ones(means.shape))[1] - means

    def interval(self, widths: Floats) -> tuple[Floats, Floats]:
        """Return the table values that lie (rows, table columns) standard deviations from the fills."""
        encoding = self.evidence.encoding
        assert self.rows.variances is not None
        reach = widths[:, encoding.owners] * np.sqrt(self.rows.variances)
        means = self.rows.values[:, : encoding.width]
        return self._decoded(means - reach), self._decoded(means + reach)

    def standardised_errors(self, truth: Floats) -> Floats:
        """Return how many standard deviations true table values lie from the numeric fills, else NaN."""
        encoding = self.evidence.encoding
        assert self.rows.variances is not None
        errors = encoding.encode_limits(truth, self.rows.offsets) - self.rows.values[:, : encoding.width]
        sizes = np.full(truth.shape, np.nan)
        sizes[:, encoding.owners] = np.abs(errors) / np.sqrt(self.rows.variances + 1e-12)
        return sizes

    def reasons(self, table: Table) -> np.ndarray:
        """Return the likeliest reason for each table cell's gap, as a position in `REASONS`."""
        evidence, encoding = self.evidence, self.evidence.encoding
        assert self.rows.variances is not None
        rows, columns = places(evidence.gaps)
        known = evidence.of_gaps(columns, rows, self.curve)
        spreads = np.sqrt(self.rows.variances[rows, columns] + 1e-12, dtype=np.float64)
        below = probability_low(
            self.rows.values[rows, columns].astype(np.float64), spreads, known.midpoint, known.softness
        )
        low = np.zeros(evidence.gaps.shape, bool)
        low[rows, columns] = low_given_gap(known.random_rate, below) >= 0.5
        if self.absences is not None:
            low[:, encoding.shared] |= self.absences > 0.5
        reasons = np.full(evidence.unmeasured.shape, AT_RANDOM, np.int8)
        reasons[:, encoding.owners] = np.where(low, LOW, AT_RANDOM)
        reasons[evidence.unmeasured] = UNMEASURED
        reasons[table.below] = LOW
        reasons[table.above] = HIGH
        return reasons

    def _decoded(self, design: Singles | Floats, dtype: Any = np.float64) -> Floats:
        def decode(rows: slice) -> Any:
            values = self.evidence.encoding.decode(design[rows], self.rows.offsets[rows])
            return narrowed(self.bounds.enforce(values), dtype)

        return np.asarray(by_rows(decode, self.evidence.unmeasured.shape, dtype))
