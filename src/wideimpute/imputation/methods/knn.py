"""What scikit-learn's nearest-neighbour imputer gives on standardised columns, in a tenth of its time."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.checks import check_choice, check_count
from wideimpute.data.table import Table
from wideimpute.imputation.methods.base import TableMethod
from wideimpute.kernels.nearest import fill_from_nearest
from wideimpute.preprocessing.encoding import Encoding, fit_encoding

_DISTANCES_AT_ONCE = 20_000_000


class Neighbours(NamedTuple):
    encoding: Encoding
    rows: Floats
    """The encoded training rows, with NaN in their gaps."""
    size: int
    weights: str

    def fill(self, table: Table) -> Floats:
        from sklearn.metrics.pairwise import nan_euclidean_distances

        rows = _encoded(self.encoding, table)
        gappy = np.flatnonzero(np.isnan(rows).any(axis=1))
        step = _DISTANCES_AT_ONCE // len(self.rows) + 1
        for start in range(0, len(gappy), step):
            some = rows[gappy[start : start + step]]
            distances = nan_euclidean_distances(some, self.rows)
            order = np.argsort(distances, axis=1, kind="stable")
            fill_from_nearest(some, self.rows, distances, order, self.size, self.weights == "distance")
            rows[gappy[start : start + step]] = some
        if (alone := np.isnan(rows)).any():  # These rows share no feature with any donor.
            rows = np.where(alone, np.nanmean(self.rows, axis=0), rows)
        return self.encoding.decode(np.asarray(rows, np.float32), np.zeros(len(rows)))


class Knn(TableMethod):
    """The mean of the nearest training rows that have the value.

    Parameters
    ----------
    n_neighbors : int, default=5
    weights : {"uniform", "distance"}, default="uniform"
    """

    stored = (Neighbours,)
    stores_rows = True
    rounds_scores = True

    def __init__(self, n_neighbors: int = 5, weights: str = "uniform") -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights

    def check_parameters(self) -> None:
        check_count("n_neighbors", self.n_neighbors, 1)
        check_choice("weights", self.weights, ("uniform", "distance"))

    def filler(self, table: Table) -> Neighbours:
        encoding = fit_encoding(table)
        return Neighbours(encoding, _encoded(encoding, table), self.n_neighbors, self.weights)


def _encoded(encoding: Encoding, table: Table) -> Floats:
    values, gaps, _ = encoding.encode(table.values)
    return np.where(gaps, np.nan, values[:, : encoding.width].astype(np.float64))
