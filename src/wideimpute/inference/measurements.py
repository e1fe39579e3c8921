"""A table's values on the scale that is tested, with loading removed and each gap's kind."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.samples import batch_codes
from wideimpute.data.table import Table, column_ranges
from wideimpute.errors import InputError
from wideimpute.inference.strata import block_means
from wideimpute.kernels.gap_likelihood import ABOVE, BELOW, GAP, IGNORED, OBSERVED
from wideimpute.missingness.unmeasured import find_unmeasured, unmeasured_cells
from wideimpute.preprocessing.loading import fit_loading
from wideimpute.preprocessing.scaling import decide_scale
from wideimpute.preprocessing.transform import LINEAR, LOG, LOGIT, identity

SCALE_NAMES = {LOG: "log2", LOGIT: "log2 odds", LINEAR: "as given"}


class Measurements(NamedTuple):
    values: Floats
    """(features, samples) Normalised values and stated limits, and 0 in the other cells."""
    kinds: np.ndarray
    """(features, samples) OBSERVED, GAP and so on."""
    offsets: Floats
    """What normalising took off each sample."""
    batches: Ints
    shared: Bools
    """The features in one unit."""

    @property
    def observed(self) -> Bools:
        return np.asarray(self.kinds == OBSERVED)

    @property
    def by_sample(self) -> Floats:
        """(samples, features) The observed values, and NaN in the other cells."""
        return np.where(self.observed, self.values, np.nan).T

    @property
    def levels(self) -> Floats:
        observed = self.observed
        return np.asarray((self.values * observed).sum(axis=1) / np.maximum(observed.sum(axis=1), 1))

    def take(self, features: np.ndarray) -> "Measurements":
        return self._replace(
            values=self.values[features], kinds=self.kinds[features], shared=self.shared[features]
        )

    def by_subject(self, subjects: Ints) -> "Measurements":
        """Average each subject's observed values. One without any keeps the kind of its gaps."""
        kinds = np.full((len(self.values), subjects.max() + 1), IGNORED, np.int8)
        values = np.zeros(kinds.shape)
        for kind in (GAP, ABOVE, BELOW, OBSERVED):
            cells = (self.kinds == kind).T
            if cells.any():
                shares = block_means(cells.astype(np.float64), subjects).T
                kinds[shares > 0] = kind
                np.divide(
                    block_means(self.values.T * cells, subjects).T, shares, out=values, where=shares > 0
                )
        offsets = block_means(self.offsets[:, None], subjects)[:, 0]
        batches = self.batches[np.unique(subjects, return_index=True)[1]]
        return Measurements(values, kinds, offsets, batches, self.shared)


class Prepared(NamedTuple):
    measurements: Measurements
    features: Ints
    """The positions in the table of those that can be tested."""
    scale: str
    """One of `SCALE_NAMES`."""
    transformed: bool
    loading: Floats
    """Each sample's offset, whether or not it was removed."""
    unmeasured: int


def prepare(table: Table, scale: str, normalize: bool) -> Prepared:
    choice = decide_scale(table, scale)
    powers = choice.transform.power
    least, greatest = column_ranges(table.values)
    usable = ~np.isnan(least)
    usable[list(table.levels)] = False
    power = LOGIT if (powers == LOGIT).any() else LOG if choice.name == "log" else LINEAR
    if power != LINEAR:
        usable &= powers == power
    features = np.flatnonzero(usable)
    if not (least < greatest)[features].any():
        raise InputError("the table has no numeric feature whose values vary")
    # Square roots help to fill a column, but would give estimates that nobody can read.
    transform = identity(len(features)) if power == LINEAR else choice.transform.take(features)
    unmeasured = unmeasured_cells(find_unmeasured(table), table.shape)
    values, kinds = (part.take(features, axis=1) for part in _with_limits(table, unmeasured, least, greatest))
    if power != LINEAR:
        values = (transform.forward(values) + transform.origins()) / np.log(2)
    shared = choice.shared[features] | (power != LINEAR and not choice.shared.any())
    seen = np.where(kinds == OBSERVED, values, np.nan)
    loading = fit_loading(seen, np.flatnonzero(shared).astype(np.int32), whole=True).offsets(seen)
    offsets = loading * normalize
    values = np.nan_to_num(values - np.outer(offsets, shared))
    batches = batch_codes(table)
    batches = np.zeros(len(values), np.int64) if batches is None else batches
    measurements = Measurements(
        np.ascontiguousarray(values.T), np.ascontiguousarray(kinds.T), offsets, batches, shared
    )
    return Prepared(
        measurements, features, SCALE_NAMES[power], power != LINEAR, loading, int(unmeasured.sum())
    )


def _with_limits(
    table: Table, unmeasured: Bools, least: Floats, greatest: Floats
) -> tuple[Floats, np.ndarray]:
    """Put stated limits in their cells. A limit without a number is the feature's furthest value."""
    values = table.values
    kinds = np.where(table.gaps, GAP, OBSERVED).astype(np.int8)
    kinds[unmeasured] = IGNORED
    for kind, limits, furthest in ((BELOW, table.limits, least), (ABOVE, table.high_limits, greatest)):
        if limits is not None:
            stated = table.gaps & ~np.isnan(limits)
            kinds[stated] = kind
            values = np.where(stated, np.where(np.isinf(limits), furthest, limits), values)
    return values, kinds
