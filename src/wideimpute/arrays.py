"""Short names for the array types in signatures, and positions in those types."""

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]


def places(cells: Bools) -> tuple[Ints, Indices]:
    """Return the rows and the columns of the marked cells."""
    rows, columns = np.nonzero(cells)
    return rows, columns.astype(np.int32)


def runs_of(labels: Indices) -> tuple[Indices, Indices]:
    """Return, for each of some non-negative labels, where its run of equal ones starts and stops."""
    edges = np.flatnonzero(np.diff(labels, prepend=-1, append=-1)).astype(np.int32)
    sizes = np.diff(edges)
    return np.repeat(edges[:-1], sizes), np.repeat(edges[1:], sizes)


def evenly(count: int, most: int) -> slice:
    """Take every k-th of `count` things, so at `most` that many. A column may have no value in such rows."""
    return slice(None, None, max(-(-count // most), 1))


def cells_at(matrix: np.ndarray, rows: Ints, columns: Ints | Indices) -> np.ndarray:
    """Return the cells in these ascending rows and these columns. `take` is far quicker, for all rows."""
    return matrix.take(columns, axis=1) if len(rows) == len(matrix) else matrix[np.ix_(rows, columns)]
