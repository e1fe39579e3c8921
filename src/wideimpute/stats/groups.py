"""Sums over the rows of each group."""

import numpy as np

from wideimpute.arrays import Ints


def group_sums(rows: np.ndarray, groups: Ints) -> np.ndarray:
    """Return a row for each group, counting marks as whole numbers. `np.add.at` is slow on long rows."""
    sums = np.zeros((groups.max() + 1, rows.shape[1]), np.int64 if rows.dtype == bool else np.float64)
    for row, group in zip(rows, groups, strict=True):
        sums[group] += row
    return sums
