"""The columns most correlated with each target."""

import numpy as np

from wideimpute.arrays import Floats, Indices, Singles
from wideimpute.kernels.dense import Count, matrix
from wideimpute.kernels.jit import helper, kernel
from wideimpute.kernels.lanes import LANES, fma, load, splat, splat_at, store
from wideimpute.kernels.prior import weigh_evidence

_FLAT = 1e-3
"""Added to a predictor's variance, so that one which is constant on a target's rows scores 0."""


@kernel
def find_neighbours(
    columns: Singles,
    width: int,
    targets: Indices,
    own: Indices,
    weights: Singles,
    row_weights: Floats,
    stride: int,
    neighbours: Indices,
    strengths: Singles,
    evidence: Floats,
) -> None:
    """Fill in each target's neighbours, closest first, their r², and the evidence of `weigh_evidence`.

    `columns` is (a multiple of 4, rows), of which `width` are no padding. `weights` is (targets, rows).
    Spare places keep a strength of 0. Columns are searched in fours, and only one four in every `stride`.
    """
    rows = columns.shape[1]
    products, shares = matrix(rows, np.int64(LANES)), matrix(rows, np.int64(LANES))
    squares = matrix(len(columns), np.int64(LANES))
    for first in range(0, len(targets), LANES):
        count = min(LANES, len(targets) - first)
        for lane in range(count):
            target = first + lane
            _load_target(columns[targets[target]], weights[target], row_weights, lane, products, shares)
        _correlate(columns, stride, products, shares, squares)
        for lane in range(count):
            target = first + lane
            start, stop = own[target, 0], own[target, 1]
            for column in range(start, stop):
                squares[column, lane] = 0.0
            _select(squares, stride, lane, neighbours[target], strengths[target], evidence[target])
            observed = 0.0
            for weight in weights[target]:
                observed += weight
            weigh_evidence(evidence[target], observed, (width - (stop - start)) // stride)


@helper
def _load_target(
    values: Singles, weights: Singles, row_weights: Floats, lane: int, products: Singles, shares: Singles
) -> None:
    """Give a lane the rows' shares of the weight, and their products with the standardised values."""
    total = sums = squares = 0.0
    for row in range(len(values)):
        total += weights[row] * row_weights[row]
        sums += weights[row] * row_weights[row] * values[row]
    mean = sums / total
    for row in range(len(values)):
        squares += weights[row] * row_weights[row] * (values[row] - mean) ** 2
    spread = np.sqrt(squares / total + 1e-12)
    for row in range(len(values)):
        share = weights[row] * row_weights[row] / total
        shares[row, lane] = share
        products[row, lane] = share * (values[row] - mean) / spread


@helper
def _correlate(columns: Singles, stride: int, products: Singles, shares: Singles, squares: Singles) -> None:
    rows = columns.shape[1]
    for column in range(0, len(columns), 4 * stride):
        c0 = c1 = c2 = c3 = splat(0.0)
        v0 = v1 = v2 = v3 = splat(_FLAT)
        for row in range(rows):
            product, share = load(products, row * LANES), load(shares, row * LANES)
            at = column * rows + row
            x0, x1 = splat_at(columns, at), splat_at(columns, at + rows)
            x2, x3 = splat_at(columns, at + 2 * rows), splat_at(columns, at + 3 * rows)
            c0, v0 = fma(x0, product, c0), fma(x0 * x0, share, v0)
            c1, v1 = fma(x1, product, c1), fma(x1 * x1, share, v1)
            c2, v2 = fma(x2, product, c2), fma(x2 * x2, share, v2)
            c3, v3 = fma(x3, product, c3), fma(x3 * x3, share, v3)
        store(squares, column * LANES, c0 * c0 / v0)
        store(squares, (column + 1) * LANES, c1 * c1 / v1)
        store(squares, (column + 2) * LANES, c2 * c2 / v2)
        store(squares, (column + 3) * LANES, c3 * c3 / v3)


@helper
def _select(
    squares: Singles, stride: int, lane: int, chosen: Indices, strengths: Singles, totals: Floats
) -> None:
    """Keep the strongest in a heap whose root is the weakest, and then sort it."""
    count = len(chosen)
    second = fourth = 0.0
    for first in range(0, len(squares), 4 * stride):
        for column in range(first, first + 4):
            square = squares[np.uint64(column), np.uint64(lane)]
            second += square
            fourth += square * square
            if square > strengths[0]:
                sink(chosen, strengths, count, column, square)
    totals[0], totals[1] = second, fourth
    sort_heap(chosen, strengths)


@helper
def sort_heap(chosen: Indices, strengths: Singles) -> None:
    for last in range(len(chosen) - 1, 0, -1):
        moved, square = np.int64(chosen[last]), strengths[last]
        chosen[last], strengths[last] = chosen[0], strengths[0]
        sink(chosen, strengths, last, moved, square)


@helper
def sink(chosen: Indices, strengths: Singles, count: int, column: Count, square: float) -> None:
    place, child = 0, 1
    while child < count:
        child += strengths[min(child + 1, count - 1)] < strengths[child]
        if strengths[child] >= square:
            break
        chosen[place], strengths[place] = chosen[child], strengths[child]
        place, child = child, 2 * child + 1
    chosen[place], strengths[place] = column, square
