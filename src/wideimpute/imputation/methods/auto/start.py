"""The default method's start: probabilistic principal components (Tipping and Bishop 1999).

Started from column means, a row that is mostly gaps would need dozens of sweeps.
"""

import numpy as np

from wideimpute.arrays import Bools, Singles
from wideimpute.imputation.methods.auto.factors import decompose
from wideimpute.kernels.lanes import LANES
from wideimpute.kernels.projection import CHUNK, project
from wideimpute.runtime.threads import by_rows, in_parallel, in_pieces, pieces

_MOST_ROUNDS = 3
_SETTLED = 0.02
_RANK_PER_COMPONENT = 12
"""More components would carry a row's known cells into its fills, and mislead the models of those cells."""


def known_cells(values: Singles) -> Bools:
    """Before the first sweep, a gap is a cell at its column's mean."""
    return np.asarray(by_rows(lambda rows: np.abs(values[rows]) > 1e-6, values.shape, bool))


def count_rounds(known: Bools, most: int) -> int:
    """EM leaves about a column's share of gaps undone in each round. Go on until little is left."""
    rates = 1 - known.sum(axis=0, dtype=np.int32) / len(known)
    typical = np.clip(np.square(rates).sum() / (rates.sum() + 1e-9), _SETTLED, 0.9)
    return int(min(np.ceil(np.log(_SETTLED) / np.log(typical)), most))


def fit_start(values: Singles, width: int, known: Bools) -> tuple[Singles, Singles]:
    """Return (width, `LANES`) loadings, in units of the noise, and the rows that they complete."""
    completed, start = values, np.zeros((width, LANES), np.float32)
    known_share = max(np.count_nonzero(known[:, :width]) / len(known) / width, 0.01)
    for _ in range(count_rounds(known[:, :width], _MOST_ROUNDS)):
        _, lengths, right = decompose(completed[:, :width], LANES)
        count = min(LANES, round(len(lengths) / _RANK_PER_COMPONENT))
        variances = np.square(lengths, dtype=np.float64) / len(values)
        # Fills carry no noise, so the rest of the variance belongs to the known cells alone.
        noise = variances[count:].sum() / max(width - count, 1) / known_share + 1e-4
        start[:, :count] = right[:, :count] * np.sqrt(np.maximum(variances[:count] / noise - 1, 0))
        completed = complete(values, known, start)
    return start, completed


def complete(values: Singles, known: Bools, start: Singles) -> Singles:
    """Give the other cells their expected values. A row's do not depend on the other rows."""
    precisions = _precisions(known, start).reshape(-1, LANES, LANES)
    pulls = project(values, start)[:, :, None]
    scores = np.linalg.solve(precisions + np.eye(LANES), pulls)[:, :, 0].astype(np.float32)
    across = np.zeros((LANES, values.shape[1]), np.float32)
    across[:, : len(start)] = start.T
    completed = project(scores, across)
    in_pieces(lambda rows: np.copyto(completed[rows], values[rows], where=known[rows]), *values.shape)
    return completed


def _precisions(known: Bools, start: Singles) -> Singles:
    """Sum the products of each row's known loadings, in the order that `project` would take all at once."""
    total = np.zeros((len(known), LANES * LANES), np.float32)

    def chunk(first: int) -> Singles:
        some = start[first : first + CHUNK]
        products = np.einsum("ij,ik->ijk", some, some).reshape(len(some), LANES * LANES)
        return project(known[:, first : first + CHUNK].astype(np.float32), products)

    firsts = range(0, len(start), CHUNK)
    runs = pieces(len(firsts), CHUNK * len(known))
    for run in in_parallel(lambda run: [chunk(first) for first in firsts[run]], runs):
        for sums in run:
            total += sums
    return total
