"""Samples without any measurement."""

import numpy as np

from wideimpute.arrays import Bools
from wideimpute.data.table import Table

_NUMBERS_PER_LABEL = 2
"""Beside this many numeric features for each, categories only label a sample, as its group and batch do."""


def empty_samples(table: Table, features: Bools | None = None) -> Bools:
    """Mark the samples that have no measurement among these `features`. A cell like <LOD is one."""
    counted = np.ones(table.shape[1], bool) if features is None else features
    numeric = counted.copy()
    numeric[list(table.levels)] = False
    if numeric.sum() >= _NUMBERS_PER_LABEL * (counted & ~numeric).sum():
        counted = numeric
    return np.asarray(table.plain_gaps.all(axis=1, where=counted))
