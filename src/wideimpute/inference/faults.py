"""Signs that the samples or their labels are not what the user takes them for."""

import numpy as np
import pandas as pd

from wideimpute.arrays import Floats, evenly
from wideimpute.data.table import Table
from wideimpute.data.zeros import suspect_zeros
from wideimpute.errors import listed
from wideimpute.inference.design import ExperimentalDesign
from wideimpute.inference.measurements import Measurements
from wideimpute.inference.samples import row_names
from wideimpute.kernels.gap_likelihood import IGNORED
from wideimpute.stats.moments import medians

_LEAST_FEATURES, _MOST_FEATURES = 50, 2000
_LEAST_GROUP = 3
"""Of two samples that disagree, neither can be blamed."""
_UNLIKE = 3.0
"""A failed sample has this many times fewer values than is usual in its group, or is that far off."""


def input_cautions(table: Table, design: ExperimentalDesign, data: Measurements) -> list[str]:
    return [*_zeros(table), *_spellings(design), *_failed_samples(table, design, data)]


def _zeros(table: Table) -> list[str]:
    # Reading a file has warned of its zeros already.
    if table.layout is None and (zeros := suspect_zeros(table)):
        return [f"Zeros ({zeros:,}) were tested as values but look like gaps. If they are, make them NaN."]
    return []


def _spellings(design: ExperimentalDesign) -> list[str]:
    """Only point them out, since the genotypes AA, Aa and aa do differ."""
    found = []
    for variable in filter(None, [design.tested, design.subject, design.batch]):
        levels = pd.Index(variable.levels, dtype=object)
        alike = levels[levels.map(str.casefold).duplicated(keep=False)]
        if len(alike):
            found.append(
                f"In {variable.name}, names that differ only in case were kept apart: {listed(list(alike))}."
            )
    return found


def _failed_samples(table: Table, design: ExperimentalDesign, data: Measurements) -> list[str]:
    if data.shared.sum() < _LEAST_FEATURES:
        return []
    shared = np.flatnonzero(data.shared)
    data = data.take(shared[evenly(len(shared), _MOST_FEATURES)])
    values = data.by_sample
    groups = design.tested.values if design.tested.levels else np.zeros(len(values))
    names = row_names(table)
    sparse, distant = np.zeros((2, len(values)), bool)
    counts = np.count_nonzero(data.kinds != IGNORED, axis=0)
    shares = data.observed.sum(axis=0) / np.maximum(counts, 1)
    for rows in (np.flatnonzero(groups == group) for group in np.unique(groups)):
        if len(rows) >= _LEAST_GROUP:
            sparse[rows] = _UNLIKE * shares[rows] < np.median(shares[rows])
            distances = _distances(values[rows])
            distant[rows] = distances > _UNLIKE * np.median(distances)
    signs = {"Far fewer values than": sparse, "Far from": distant & ~sparse}
    return [
        f"{sign} the others of their group: {listed(list(names[failed]))}. "
        "A failed sample can hide every change, so check the results without these."
        for sign, failed in signs.items()
        if failed.any()
    ]


def _distances(group: Floats) -> Floats:
    """Return each sample's mean distance from the group's medians."""
    distances = np.abs(group - medians(group))
    return np.asarray(np.nansum(distances, axis=1) / np.maximum((~np.isnan(distances)).sum(axis=1), 1))
