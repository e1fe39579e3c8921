"""What `auto` says of a table's gaps, from a part of it."""

from dataclasses import replace

import numpy as np

from wideimpute.arrays import evenly
from wideimpute.data.table import Table, with_stated_limits
from wideimpute.imputation.methods.auto import Auto
from wideimpute.imputation.training import Settings, train
from wideimpute.missingness.mechanism import Mechanism

_MOST_ROWS = 300
_MOST_COLUMNS = 2000


def quick_mechanism(table: Table, threads: int, scale: str = "auto") -> Mechanism:
    """Look for a detection limit in evenly spaced rows and numeric columns."""
    rows = np.arange(table.shape[0])
    numeric = np.setdiff1d(np.arange(table.shape[1]), list(table.levels))
    if not len(numeric):
        return Mechanism()
    part = table.subset(rows[evenly(len(rows), _MOST_ROWS)], numeric[evenly(len(numeric), _MOST_COLUMNS)])
    part = replace(part, values=part.values.astype(np.float64), roles=part.roles._replace(subject=None))
    settings = Settings(
        Auto(), sweeps=None, tolerance=0.01, mechanism="auto", seed=0, threads=threads, scale=scale
    )
    return train(with_stated_limits(part), settings).mechanism
