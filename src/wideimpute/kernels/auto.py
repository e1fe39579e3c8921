"""Applying the default method's models.

A model's terms are, in order: its neighbours, `len(STEP_CENTRES)` soft steps in each of the first
`stepped` of them, the products of each pair among the first `paired`, and 1.
The table's factors come on top.
"""

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Singles
from wideimpute.kernels.dense import BAND, marked, matrix, padded
from wideimpute.kernels.jit import helper, kernel
from wideimpute.kernels.lanes import LANES, aligned_zeros, fma, load, splat, splat_at, sqrt, store
from wideimpute.kernels.prior import STEP_CENTRES
from wideimpute.kernels.ridge import dot
from wideimpute.runtime.threads import in_pieces

CHUNK = 256
"""`project` sums so many columns at a time. Saved models' fills depend on it to the last bit."""
_PRODUCTS_PER_CELL = 200
"""So many take as long as NumPy's few steps for one cell."""


@helper
def _squash(terms: Singles, source: int, to: Singles, place: int, centre: float, reach: float) -> None:
    """Write a row that follows another near `centre`, and levels off at ±`reach`."""
    width = terms.shape[1]
    for row in range(0, width, LANES):
        x = load(terms, source * width + row) - splat(centre)
        store(to, place * width + row, x / sqrt(fma(x * x, splat(1.0 / (reach * reach)), splat(1.0))))


@helper
def expand(terms: Singles, neighbours: int, stepped: int, paired: int) -> None:
    """Work out the other terms from the neighbours, in the first rows of (terms, padded rows)."""
    place, width = neighbours, terms.shape[1]
    for neighbour in range(stepped):
        for centre in STEP_CENTRES:
            _squash(terms, neighbour, terms, place, centre, 0.7)
            place += 1
    bounded = matrix(paired, width)
    for one in range(paired):
        _squash(terms, one, bounded, one, 0.0, 2.0)
        for other in range(one + 1):
            for row in range(width):
                terms[place, row] = bounded[one, row] * bounded[other, row]
            place += 1
    for row in range(width):
        terms[place, row] = 1.0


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
                _add_scores(scores, values, loadings, row, factor, first)


@helper
def _add_scores(
    scores: Singles, values: Singles, loadings: Singles, row: int, factor: int, first: int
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


@kernel
def apply_models(
    values: Singles,
    projected: Singles,
    scores: Singles,
    loadings: Singles,
    own: Indices,
    neighbours: Indices,
    stepped: int,
    paired: int,
    terms: Singles,
    factors: Singles,
    wanted: Bools,
) -> Floats:
    """Predict the `wanted` cells. `scores` come from `projected`, the values when the sweep began."""
    predictions = np.zeros(wanted.shape)
    for target in range(len(own)):
        rows = marked(wanted[target])
        if len(rows) == 0:
            continue
        features = matrix(terms.shape[1], padded(len(rows)))
        for place in range(len(rows)):
            line = values[rows[place]]
            for neighbour in range(neighbours.shape[1]):
                features[neighbour, place] = line[np.uint64(neighbours[target, neighbour])]
        expand(features, neighbours.shape[1], stepped, paired)
        sums = np.empty(features.shape[1], np.float32)
        for place in range(0, len(rows), LANES):
            total = splat(0.0)
            for term in range(len(features)):
                total = fma(splat(terms[target, term]), load(features, term * len(sums) + place), total)
            store(sums, place, total)
        weights = np.empty(factors.shape[1])
        for factor in range(len(weights)):
            weights[factor] = factors[target, factor]
        for place in range(len(rows)):
            predictions[target, rows[place]] = sums[place] + dot(scores[rows[place]], weights)
        for column in range(own[target, 0], own[target, 1]):
            echo = dot(loadings[column], weights)
            for row in rows:
                predictions[target, row] -= echo * projected[row, column]
    return predictions
