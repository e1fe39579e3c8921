"""The one fitted transform: a table's columns as design columns, and back."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Singles, runs_of
from wideimpute.data.table import Table, column_ranges
from wideimpute.preprocessing.intensities import some_columns
from wideimpute.preprocessing.loading import Loading, fit_loading
from wideimpute.preprocessing.scaling import ScaleChoice
from wideimpute.preprocessing.standardisation import Standardisation, fit_standardisation
from wideimpute.preprocessing.transform import LOG, LOG_FLOOR, Transform, identity
from wideimpute.runtime.threads import in_pieces

PADDING = 32
"""Kernels read the design two sets of lanes at a time."""
MOST_LEVELS = 64
"""Only a column's commonest levels get indicators, so that a column of IDs cannot square the table."""


class Encoded(NamedTuple):
    values: Singles
    """(rows, padded design columns) A gap stands at its column's mean."""
    gaps: Bools
    """(rows, design columns) An outlier counts as a gap, so that it neither trains nor predicts."""
    offsets: Floats
    """(rows,) The loading that was taken off the shared block, in its own unit."""


class Encoding(NamedTuple):
    """Numbers are transformed, freed of loading and standardised; categories become indicators.

    Design columns hold the numeric columns first. Constant and empty columns have none.
    """

    constants: Floats
    """(table columns,) The only value of a constant column, else NaN."""
    owners: Indices
    """(design columns,) The table column encoded."""
    transform: Transform
    standardisation: Standardisation
    shared: Indices
    """The design columns that share a unit."""
    loading: Loading
    non_negative: Bools
    """(numeric columns,)"""
    levels: Floats
    shares: Floats
    """(indicators,) The level indicated, and its share of the column's observed cells."""
    other_levels: Floats
    """(indicators,) The other level of a two-level column, which needs no indicator. Else NaN."""

    @property
    def width(self) -> int:
        return len(self.owners)

    @property
    def numeric(self) -> Indices:
        return self.owners[: len(self.non_negative)]

    @property
    def shared_origins(self) -> Floats:
        """In the shared unit, a cell is its origin + its spread × its design value + its row's offset."""
        return (self.standardisation.centre + self.transform.origins())[self.shared]

    @property
    def shared_spreads(self) -> Floats:
        return self.standardisation.spread[self.shared]

    def loading_slopes(self) -> Floats:
        """Return how far one unit of loading moves each design column."""
        slopes = np.zeros(self.width)
        slopes[self.shared] = 1 / self.shared_spreads
        return slopes

    def transformed(self, values: Floats) -> Floats:
        return self.transform.forward(some_columns(values, self.numeric))

    def encode(self, values: Floats) -> Encoded:
        design = np.zeros((len(values), -(-self.width // PADDING) * PADDING), np.float32)
        gaps = np.empty((len(values), self.width), bool)
        offsets = in_pieces(
            lambda rows: self._encode(values[rows], design[rows, : self.width], gaps[rows]), *values.shape
        )
        return Encoded(design, gaps, np.concatenate(offsets))

    def _encode(self, values: Floats, cells: Singles, gaps: Bools) -> Floats:
        """Write some rows' `cells` and `gaps`, and return their offsets."""
        count = len(self.numeric)
        transformed = self.transformed(values)
        offsets = self.loading.offsets(transformed)
        scaled = self._standardised(transformed, offsets)
        scaled[self.standardisation.outliers(scaled)] = np.nan
        # A new row may lie any distance from the training rows; its squares must stay finite.
        np.clip(scaled, -1e9, 1e9, out=cells[:, :count])
        if count < self.width:
            codes = values[:, self.owners[count:]]
            cells[:, count:] = self.standardise(np.where(np.isnan(codes), np.nan, codes == self.levels))
        np.isnan(cells, out=gaps)
        np.copyto(cells, 0.0, where=gaps)
        return offsets

    def encode_limits(self, limits: Floats, offsets: Floats) -> Floats:
        """Return (rows, design columns) limits, NaN where a cell has none."""
        encoded = np.full((len(limits), self.width), np.nan)
        encoded[:, : len(self.numeric)] = self._standardised(self.transformed(limits), offsets)
        return encoded

    def _standardised(self, transformed: Floats, offsets: Floats) -> Floats:
        scaled = transformed - self.standardisation.centre
        _add_offsets(scaled, self.shared, -offsets)
        scaled /= self.standardisation.spread
        return scaled

    def decode(self, design: Singles | Floats, offsets: Floats) -> Floats:
        """Return table values for every cell of the design. A categorical cell takes its likeliest level."""
        count = len(self.numeric)
        numbers = design[:, :count].astype(np.float64)
        numbers *= self.standardisation.spread
        numbers += self.standardisation.centre
        _add_offsets(numbers, self.shared, offsets)
        numbers = self.transform.backward(numbers)
        largest = np.finfo(np.float64).max
        np.clip(numbers, np.maximum(self._floors(), -largest), largest, out=numbers)
        if count == len(self.constants):
            return numbers
        values = np.tile(self.constants, (len(design), 1))
        values[:, self.numeric] = numbers
        chances = design[:, count : self.width] * self.indicator_spreads + self.shares
        starts, stops = self.spans()
        for start in np.unique(starts[count:]):
            first, last = start - count, stops[start] - count
            if np.isnan(self.other_levels[first]):
                chosen = self.levels[first + chances[:, first:last].argmax(axis=1)]
            else:
                chosen = np.where(chances[:, first] >= 0.5, self.levels[first], self.other_levels[first])
            values[:, self.owners[start]] = chosen
        return values

    @property
    def indicator_spreads(self) -> Floats:
        return np.sqrt(self.shares * (1 - self.shares))

    def standardise(self, indicators: Floats | float) -> Floats:
        return (indicators - self.shares) / self.indicator_spreads

    def _floors(self) -> Floats:
        """Return each numeric column's least fill. Under logarithms, one that never held 0 gets none."""
        least = np.where(self.transform.power == LOG, self.transform.unit - self.transform.offset, 0.0)
        return np.where(self.non_negative, np.maximum(least, 0.0) * LOG_FLOOR, -np.inf)

    def bounds(self) -> tuple[Floats, Floats]:
        """Return the least and the greatest fill of each design column, in a row without an offset."""
        zero = self._standardised(self.transform.forward(np.zeros((1, len(self.numeric)))), np.zeros(1))[0]
        lower = np.concatenate([np.where(self.non_negative, zero, -np.inf), self.standardise(0.0)])
        return lower, np.concatenate([np.full(len(zero), np.inf), self.standardise(1.0)])

    def spans(self) -> tuple[Indices, Indices]:
        """Return, for each design column, where the design columns of its owner start and stop."""
        return runs_of(self.owners)


def fit_encoding(
    table: Table, choice: ScaleChoice | None = None, robust: bool = False, whole_loading: bool = False
) -> Encoding:
    """Without a `choice` of scale, numbers are only standardised. A `robust` encoding screens outliers."""
    count = table.shape[1]
    choice = choice or ScaleChoice("linear", identity(count), np.zeros(count, bool))
    least, greatest = column_ranges(table.values)
    varies = (least < greatest) | choice.shared
    categorical = np.zeros(count, bool)
    categorical[list(table.levels)] = True
    numeric = np.flatnonzero(varies & ~categorical)
    indicators = [
        _indicators(table.values, column) for column in np.flatnonzero(varies & categorical).tolist()
    ]
    owners, levels, shares, other_levels = np.concatenate([np.empty((4, 0)), *indicators], axis=1)
    transform = choice.transform.take(numeric)
    transformed = transform.forward(some_columns(table.values, numeric))
    shared = np.flatnonzero(choice.shared[numeric]).astype(np.int32)
    loading = fit_loading(transformed, shared, whole_loading)
    offsets = np.concatenate(in_pieces(lambda rows: loading.offsets(transformed[rows]), *transformed.shape))
    if offsets.any():
        transformed = transformed.astype(np.float64, copy=transformed is table.values)
        _add_offsets(transformed, shared, -offsets)
    return Encoding(
        constants=np.where(varies, np.nan, least),
        owners=np.concatenate([numeric, owners]).astype(np.int32),
        transform=transform,
        standardisation=fit_standardisation(transformed, robust),
        shared=shared,
        loading=loading,
        non_negative=least[numeric] >= 0,
        levels=levels,
        shares=shares,
        other_levels=other_levels,
    )


def _add_offsets(values: Floats, shared: Indices, offsets: Floats) -> None:
    for row in np.flatnonzero(offsets):
        values[row, shared] += offsets[row]


def _indicators(values: Floats, column: int) -> Floats:
    codes = values[:, column]
    levels, counts = np.unique(codes[~np.isnan(codes)], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")
    kept = commonest[: 1 if len(levels) == 2 else MOST_LEVELS]
    other = levels[commonest[1]] if len(levels) == 2 else np.nan
    return np.array(np.broadcast_arrays(column, levels[kept], counts[kept] / counts.sum(), other))
