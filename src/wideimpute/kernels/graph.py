"""Keeping each column's closest others, from any number of offers.

A column's `neighbours` and their `strengths` (r²) form a heap whose root is the weakest.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from wideimpute.arrays import Indices, Ints, Singles
from wideimpute.kernels.dense import BAND, Count, inner, matrix, padded
from wideimpute.kernels.jit import helper, kernel
from wideimpute.kernels.lanes import (
    LANES,
    fma,
    greater_bits,
    load,
    maximum,
    splat,
    store,
    total,
    where_greater,
)
from wideimpute.kernels.neighbours import sink, sort_heap
from wideimpute.kernels.projection import CHUNK, add_scores

_FLAT = 1e-6
"""Lets a column that is constant on a target's rows score 0."""


@kernel
def offer_pairs(
    profiles: Singles, members: Ints, least: float, owners: Indices, neighbours: Indices, strengths: Singles
) -> None:
    """Offer the members to each other, in the pairs whose r² exceeds the `least`."""
    rows = _gathered(profiles, members)
    for first in range(0, len(members), LANES):
        correlations = _correlations(rows, rows[first : first + LANES], first)
        for place in range(first, len(members)):
            lanes = load(correlations, place * LANES)
            earlier = np.int64((1 << min(place - first, LANES)) - 1)
            passing = np.int64(greater_bits(lanes * lanes, splat(least))) & earlier
            while passing:
                at = trailing_zeros(passing)
                passing &= passing - 1
                one, other = members[place], members[first + at]
                square = correlations[place, at] * correlations[place, at]
                if owners[one] != owners[other]:
                    if square > strengths[one, 0]:
                        _keep(neighbours[one], strengths[one], other, square)
                    if square > strengths[other, 0]:
                        _keep(neighbours[other], strengths[other], one, square)


@kernel
def nearest_pivots(profiles: Singles, pivots: Singles, nearest: NDArray[np.int16]) -> None:
    """Fill in the pivot with which each profile has the greatest r²."""
    best, where = matrix(len(profiles), np.int64(LANES)), matrix(len(profiles), np.int64(LANES))
    for first in range(0, len(pivots), LANES):
        correlations = _correlations(profiles, pivots[first : first + LANES], np.int64(0))
        for at in range(0, len(profiles) * LANES, LANES):
            sizes, before = abs(load(correlations, at)), load(best, at)
            store(where, at, where_greater(sizes, before, splat(float(first)), load(where, at)))
            store(best, at, maximum(sizes, before))
    for place in range(len(profiles)):
        lane = best[place].argmax()
        nearest[place] = where[place, lane] + lane


@helper
def _gathered(profiles: Singles, members: Ints) -> Singles:
    rows = matrix(len(members), profiles.shape[1])
    for place in range(len(members)):
        for at in range(0, rows.shape[1], LANES):
            store(rows, place * rows.shape[1] + at, load(profiles, members[place] * rows.shape[1] + at))
    return rows


@helper
def _correlations(profiles: Singles, few: Singles, start: Count) -> Singles:
    """Return (profiles, `LANES`) products with at most that many others, for the profiles from `start` on."""
    across = matrix(profiles.shape[1], np.int64(LANES))
    for lane in range(len(few)):
        for row in range(len(across)):
            across[row, lane] = few[lane, row]
    products = matrix(padded(len(profiles)), np.int64(LANES))
    for place in range(start, len(profiles), BAND):
        for first in range(0, len(across), CHUNK):
            add_scores(products, profiles, across, place, np.int64(0), first)
    return products


@kernel
def offer_block(
    correlations: Singles, first_target: int, owners: Indices, neighbours: Indices, strengths: Singles
) -> None:
    """Offer a run of targets all the columns. `correlations` is (targets, columns)."""
    count = correlations.shape[1]
    for target in range(first_target, first_target + len(correlations)):
        line, chosen, kept = correlations[target - first_target], neighbours[target], strengths[target]
        for first in range(0, count, LANES):
            passing = np.int64((1 << min(count - first, LANES)) - 1)
            if first + LANES <= count:
                lanes = load(line, first)
                passing = np.int64(greater_bits(lanes * lanes, splat(kept[0])))
            while passing:
                at = first + trailing_zeros(passing)
                passing &= passing - 1
                square = line[at] * line[at]
                if square > kept[0] and owners[at] != owners[target]:
                    _keep(chosen, kept, at, square)


@kernel
def offer_second_neighbours(
    profiles: Singles,
    closest: Indices,
    targets: Ints,
    owners: Indices,
    neighbours: Indices,
    strengths: Singles,
) -> None:
    """Offer each target the `closest` of its `closest` (Dong, Charikar and Li 2011)."""
    reach = closest.shape[1]
    squares = np.empty(reach * reach, np.float32)
    for target in targets:
        line, chosen, kept = profiles[target], neighbours[target], strengths[target]
        others = closest[closest[target]].ravel()
        # Without a branch between them, the profiles are fetched from memory side by side.
        for at in range(len(others)):
            squares[at] = inner(line, profiles[others[at]]) ** 2
        for at in range(len(others)):
            if squares[at] > kept[0] and owners[others[at]] != owners[target]:
                _keep(chosen, kept, np.int64(others[at]), squares[at])


@kernel
def rank_candidates(
    profiles: Singles, targets: Indices, weights: Singles, neighbours: Indices, strengths: Singles
) -> None:
    """Measure each target's r² with its `neighbours` under its own row `weights`, and put the closest first.

    Spare places keep a strength of 0. The profiles and weights are padded to whole lanes.
    """
    rows, count = profiles.shape[1], neighbours.shape[1]
    weighted, squares = np.empty(rows, np.float32), np.empty(count, np.float32)
    for place in range(len(targets)):
        line, shares, chosen = profiles[targets[place]], weights[place], neighbours[place].copy()
        for row in range(rows):
            weighted[row] = shares[row] * line[row]
        energy = inner(weighted, line)
        for at in range(count):
            product = variance = splat(0.0)
            for row in range(0, rows, LANES):
                cells = load(profiles, np.int64(chosen[at]) * rows + row)
                product = fma(cells, load(weighted, row), product)
                variance = fma(cells * cells, load(shares, row), variance)
            square = total(product) ** 2 / (total(variance) * energy + _FLAT)
            squares[at] = square if strengths[place, at] > 0 else 0.0
        # Counting has no branch to mispredict, and so beats sorting at this size.
        for at in range(count):
            rank = np.int32(0)
            for other in range(count):
                rank += (squares[other] > squares[at]) | ((squares[other] == squares[at]) & (other < at))
            neighbours[place, rank] = chosen[at]
            strengths[place, rank] = squares[at]


@kernel
def sort_neighbours(neighbours: Indices, strengths: Singles) -> None:
    """Put the closest first."""
    for target in range(len(neighbours)):
        sort_heap(neighbours[target], strengths[target])


@helper
def _keep(chosen: Indices, strengths: Singles, column: int | np.int64, square: float) -> None:
    held = False
    for place in range(len(chosen)):
        held |= (chosen[place] == np.int32(column)) & (strengths[place] > 0)
    if not held:
        sink(chosen, strengths, len(chosen), column, square)
