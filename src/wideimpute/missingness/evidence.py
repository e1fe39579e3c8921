"""What is known of each gap besides its prediction."""

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Ints, Singles, cells_at
from wideimpute.data.table import Table
from wideimpute.preprocessing.encoding import Encoded, Encoding
from wideimpute.stats.calibration import Block
from wideimpute.stats.censoring import DropoutCurve, flat_curve

_ENDLESS = 1e3
"""Standard deviations that stand for no upper end."""


class Evidence:
    """Sorts gaps, by design column and row: beyond a stated limit, never measured, or plain."""

    def __init__(
        self,
        encoding: Encoding,
        table: Table,
        encoded: Encoded,
        unmeasured: Bools,
        batches: Ints,
        batch_count: int,
    ) -> None:
        self.encoding = encoding
        self.gaps = encoded.gaps
        self.offsets = encoded.offsets
        self.unmeasured = unmeasured
        """(rows, table columns)"""
        self.batches = batches
        """Each row's batch, with one more number for the rows of no known batch."""
        self.batch_count = batch_count
        self.batch_shifts: Singles = np.zeros((0, encoding.width), np.float32)
        """(batches + 1, design columns) How far each batch's limits lie above the curve's. May be empty."""
        self._plain = table.plain_gaps & ~unmeasured
        self._slopes = encoding.loading_slopes()
        self._floors = encoding.bounds()[0]
        self._low, self._high = (
            None if limits is None else encoding.encode_limits(limits, self.offsets)
            for limits in (table.limits, table.high_limits)
        )

    def informative(self, curve: DropoutCurve | None) -> bool:
        return curve is not None or self._low is not None or self._high is not None

    def plain(self, columns: Indices, rows: Ints | None = None) -> Bools:
        """Mark, as (rows, columns), the gaps that were measured and came back empty with no word of why."""
        owners = self.encoding.owners[columns]
        return self._plain.take(owners, axis=1) if rows is None else cells_at(self._plain, rows, owners)

    def loading(self, columns: Indices, rows: Ints) -> Floats:
        """Return what was taken off these cells for their samples' loading."""
        return self.offsets[rows] * self._slopes[columns]

    def limit_shifts(self, columns: Indices, rows: Ints) -> Floats:
        """Return how far these cells' limits lie from their columns'. Limits act on the values as loaded."""
        shifts = -self.loading(columns, rows)
        return shifts + self.batch_shifts[self.batches[rows], columns] if len(self.batch_shifts) else shifts

    def is_high(self, columns: Indices, rows: Ints) -> Bools:
        return np.zeros(len(rows), bool) if self._high is None else ~np.isnan(self._high[rows, columns])

    def of_gaps(self, columns: Indices, rows: Ints, curve: DropoutCurve | None) -> DropoutCurve:
        """Return a curve for each of these gaps, given one for each column's plain gaps."""
        if curve is None:
            known = flat_curve(len(rows))
        else:
            known = DropoutCurve(*(part[columns] for part in curve))
            known.random_rate[~self._plain[rows, self.encoding.owners[columns]]] = 1.0
            known.midpoint[:] += self.limit_shifts(columns, rows)
        if self._low is not None:
            floors = self._floors[columns] - self.loading(columns, rows)
            _confine(known, floors, self._low[rows, columns])
        if self._high is not None:
            limits = self._high[rows, columns]
            _confine(known, limits, limits + _ENDLESS)
        return known

    def block(self, values: Singles, columns: Indices, scores: Floats, curve: DropoutCurve | None) -> Block:
        gaps = np.ascontiguousarray(self.gaps.T[columns])
        targets, rows = np.nonzero(gaps)
        known = self.of_gaps(columns[targets], rows, curve)
        return Block(values.T[columns].astype(np.float64), ~gaps, scores, (targets, rows), known)


def _confine(known: DropoutCurve, floors: Floats, ceilings: Floats) -> None:
    """Put the gaps that have a ceiling into their windows."""
    stated = ~np.isnan(ceilings)
    known.random_rate[stated] = 0.0
    known.softness[stated] = 0.0
    known.midpoint[stated] = ceilings[stated]
    known.floor[stated] = floors[stated]
