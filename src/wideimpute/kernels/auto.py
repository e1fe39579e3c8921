"""Applying the default method's models.

A model's terms are, in order: its neighbours, `len(STEP_CENTRES)` soft steps in each of the first
`stepped` of them, the products of each pair among the first `paired`, and 1.
The table's factors come on top.
"""

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Singles
from wideimpute.kernels.dense import marked, matrix, padded
from wideimpute.kernels.jit import helper, kernel
from wideimpute.kernels.lanes import LANES, fma, load, splat, sqrt, store
from wideimpute.kernels.prior import STEP_CENTRES
from wideimpute.kernels.ridge import dot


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


@kernel
def apply_models(
    values: Singles,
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
    """Predict the `wanted` cells. `scores` date from the sweep's start, as a target's own values still do."""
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
                predictions[target, row] -= echo * values[row, column]
    return predictions
