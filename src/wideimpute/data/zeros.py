"""Zeros that probably stand for gaps."""

import numpy as np

from wideimpute.data.table import Table, column_ranges


def suspect_zeros(table: Table) -> int:
    """Count zeros if, in most features that have them, they lie far below all the other values."""
    zeros = table.values == 0
    zeros[:, list(table.levels)] = False
    columns = np.flatnonzero(zeros.any(axis=0))
    # A few hundred features settle it.
    judged = columns[:: len(columns) // 300 + 1]
    values = table.values[:, judged]
    values = values[:, (values > 0).any(axis=0)]
    if not values.size:
        return 0
    lowest, highest = column_ranges(np.where(values > 0, values, np.nan))
    counts = (lowest <= 5) & ~(values > np.floor(values)).any(axis=0)
    # Evenly spread values would come about this close to zero by themselves.
    step = (highest - lowest) / (values > 0).sum(axis=0)
    apart = ~(values < 0).any(axis=0) & ~counts & ((lowest > step) | (lowest > 100))
    share = apart.sum() / len(judged) * len(columns) / table.shape[1]
    return int(np.count_nonzero(zeros)) if apart.mean() > 0.5 and share >= 0.05 else 0
