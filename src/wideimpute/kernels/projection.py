"""Products of many rows with a few vectors, in an order of sums that no other row affects."""

import numpy as np

from wideimpute.arrays import Singles
from wideimpute.kernels.dense import BAND, Count
from wideimpute.kernels.jit import helper, kernel
from wideimpute.kernels.lanes import LANES, aligned_zeros, fma, load, splat, splat_at, store
from wideimpute.runtime.threads import in_pieces

CHUNK = 256
"""`project` sums so many columns at a time. Saved models' fills depend on it to the last bit."""
_PRODUCTS_PER_CELL = 200
"""So many take as long as NumPy's few steps for one cell."""


def project(values: Singles, loadings: Singles) -> Singles:
    """Return the rows' factor scores. Unlike BLAS's, they do not depend on the other rows."""
    values, loadings = np.ascontiguousarray(values), np.ascontiguousarray(loadings)
    bands = -(-len(values) // BAND)
    scores = aligned_zeros(bands * BAND * loadings.shape[1], np.float32).reshape(
        bands * BAND, loadings.shape[1]
    )
    products = BAND * loadings.size // _PRODUCTS_PER_CELL
    in_pieces(lambda part: _project(values, loadings, part.start, part.stop, scores), bands, products)
    return scores[: len(values)]


@kernel
def _project(values: Singles, loadings: Singles, first_band: int, last_band: int, scores: Singles) -> None:
    for row in range(first_band * BAND, last_band * BAND, BAND):
        for first in range(0, len(loadings), CHUNK):
            for factor in range(0, loadings.shape[1], LANES):
                add_scores(scores, values, loadings, row, factor, first)


@helper
def add_scores(
    scores: Singles, values: Singles, loadings: Singles, row: int, factor: Count, first: int
) -> None:
    """Add one chunk of columns to a tile of the scores. Rows beyond the last repeat it."""
    width, rank, last = values.shape[1], loadings.shape[1], len(values) - 1
    r0, r1, r2, r3 = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
    r4, r5, r6, r7 = min(row + 4, last), min(row + 5, last), min(row + 6, last), min(row + 7, last)
    c0 = c1 = c2 = c3 = c4 = c5 = c6 = c7 = splat(0.0)
    for column in range(first, min(first + CHUNK, len(loadings))):
        lanes = load(loadings, column * rank + factor)
        c0 = fma(splat_at(values, r0 * width + column), lanes, c0)
        c1 = fma(splat_at(values, r1 * width + column), lanes, c1)
        c2 = fma(splat_at(values, r2 * width + column), lanes, c2)
        c3 = fma(splat_at(values, r3 * width + column), lanes, c3)
        c4 = fma(splat_at(values, r4 * width + column), lanes, c4)
        c5 = fma(splat_at(values, r5 * width + column), lanes, c5)
        c6 = fma(splat_at(values, r6 * width + column), lanes, c6)
        c7 = fma(splat_at(values, r7 * width + column), lanes, c7)
    at = row * rank + factor
    for sums in (c0, c1, c2, c3, c4, c5, c6, c7):
        store(scores, at, sums + load(scores, at))
        at += rank
