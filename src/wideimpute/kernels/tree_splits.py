"""The exact least-squares split of one node.

The node's rows drop their deviation and a count of 1 into their places in each column's sorted order.
One pass down the places then scores every cut of `LANES` columns at once, and no order has to be
partitioned when a node splits. RowNumbers with a gap in a column form a third part.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wideimpute.arrays import Indices, Singles
from wideimpute.kernels.dense import Count
from wideimpute.kernels.jit import helper
from wideimpute.kernels.lanes import (
    LANES,
    aligned_zeros,
    evens,
    largest,
    load,
    maximum,
    odds,
    splat,
    store,
    where_bits,
    where_greater,
)
from wideimpute.kernels.tree_ranks import Ranks, blank_ranks, rank_group

RowNumbers = NDArray[np.uint32]

# Gains this close tie. Small nodes of wide tables tie often, and rounding must not pick the winner.
_COLUMN_TIE = 1e-5
_CUT_TIE = 1e-6
_LEAST_GAIN = 1e-9


class Search(NamedTuple):
    """A table, its order, and one thread's working arrays."""

    values: Singles
    ranks: Ranks
    node_ranks: Ranks
    """The order of one group of columns within a node that is much smaller than the table."""
    pairs: Singles
    """(rows, 2) The deviation of each row of the node, and a 1 that counts it."""
    packed_pairs: NDArray[np.uint64]
    cells: Singles
    """Places by lanes by pairs, flat, and zero between uses."""
    packed_cells: NDArray[np.uint64]
    gains: Singles
    tied: Indices
    order: Indices


def new_search(values: Singles, ranks: Ranks) -> Search:
    rows, columns = values.shape
    pairs, cells = np.empty((rows, 2), np.float32), aligned_zeros(2 * LANES * rows, np.float32)
    return Search(
        values=values,
        ranks=ranks,
        node_ranks=blank_ranks(rows, 1, ranks.resolution),
        pairs=pairs,
        packed_pairs=pairs.reshape(-1).view(np.uint64),
        cells=cells,
        packed_cells=cells.view(np.uint64),
        gains=np.empty(columns, np.float32),
        tied=np.empty(columns, np.int32),
        order=np.empty(rows, np.int32),
    )


@helper
def best_split(
    search: Search, rows: RowNumbers, min_leaf: int, barred: tuple[Count, Count], draw: Count
) -> tuple[int, float, float]:
    """Return the column (or -1), the cut and the gain, for the centred pairs of unit variance in `search`.

    Columns from `barred[0]` to `barred[1]` are left out. `draw` picks among tied columns, 0 the first.
    """
    # Sorting a small node afresh costs less than passing over all the table's places.
    resort = len(rows) * (math.log2(len(rows)) ** 2 + 32) < 5 * len(search.values)
    ranks, places = (search.node_ranks, len(rows)) if resort else (search.ranks, len(search.values))
    _score_columns(search, ranks, resort, rows, min_leaf)
    column = _best_column(search.gains, barred, search.tied, draw)
    if column < 0:
        return -1, 0.0, 0.0
    group, lane = divmod(column, LANES)
    if resort:
        rank_group(search.values, rows, group, ranks, np.int64(0), search.cells)
        group = 0
    order = search.order[:places]
    for place in range(places):
        order[place] = -1
    for index in range(len(rows)):
        order[ranks.slots[group, rows[index], lane] // LANES] = index
    below, above, gain = _best_cut(search.pairs, order, ranks, group, lane, len(rows), min_leaf)
    if gain <= _LEAST_GAIN * len(rows):
        return -1, 0.0, 0.0
    low, high = search.values[rows[below], column], search.values[rows[above], column]
    return column, _midpoint(np.float64(low), np.float64(high)), gain


@helper
def _score_columns(search: Search, ranks: Ranks, resort: bool, rows: RowNumbers, min_leaf: int) -> None:
    """Put each column's greatest gain in `search.gains`."""
    slots, rises, cells, gains = ranks.slots, ranks.rises, search.cells, search.gains
    packed_cells, packed_pairs = search.packed_cells, search.packed_pairs
    places = len(rows) if resort else len(search.values)
    zero, one, no_cut, least = splat(0.0), splat(1.0), splat(-1.0), splat(np.float32(min_leaf))
    for group in range(len(gains) // LANES):
        source = 0 if resort else group
        if resort:
            rank_group(search.values, rows, group, ranks, source, cells)
        for index in range(len(rows)):
            pair, row = packed_pairs[index], rows[index]
            for lane in range(LANES):
                packed_cells[slots[source, row, lane]] = pair

        gaps, gap_sum, gap_size = load(ranks.gaps, source * LANES), zero, zero
        for place in range(int(largest(gaps))):
            low, high = load(cells, 2 * LANES * place), load(cells, 2 * LANES * place + LANES)
            gap_sum += where_greater(gaps, splat(np.float32(place)), evens(low, high), zero)
            gap_size += where_greater(gaps, splat(np.float32(place)), odds(low, high), zero)

        # The running sums start below zero by the gaps' share, which the first places pay back.
        present = splat(np.float32(len(rows))) - gap_size
        shift = gap_sum / maximum(present, one)
        # Both sides reach `least` just when the product of their sizes does not fall below this.
        smallest = least * (present - least) * splat(1 - 2e-7)
        left_sum, left_size, best = -gap_sum, -gap_size, no_cut
        for place in range(places):
            low, high = load(cells, 2 * LANES * place), load(cells, 2 * LANES * place + LANES)
            store(cells, 2 * LANES * place, zero)
            store(cells, 2 * LANES * place + LANES, zero)
            left_sum += evens(low, high)
            left_size += odds(low, high)
            sizes = left_size * (present - left_size)
            contrast = left_sum + left_size * shift
            score = where_greater(sizes, smallest, contrast * contrast / sizes, no_cut)
            best = maximum(where_bits(rises[source, place], score, no_cut), best)
        gain = best * present + gap_sum * (shift + gap_sum / maximum(gap_size, one))
        gain = where_greater(present + one, least + least, gain, zero)
        store(gains, group * LANES, where_greater(best, no_cut, gain, zero))


@helper
def _best_column(gains: Singles, barred: tuple[Count, Count], tied: Indices, draw: Count) -> int:
    for column in range(barred[0], barred[1]):
        gains[column] = 0
    best = splat(0.0)
    for start in range(0, len(gains), LANES):
        best = maximum(load(gains, start), best)
    bar, count = largest(best) * (1 - _COLUMN_TIE), 0
    for column in range(len(gains)):
        if gains[column] > bar:
            tied[count] = column
            count += 1
    return tied[draw % count] if count else -1


@helper
def _best_cut(
    pairs: Singles, order: Indices, ranks: Ranks, group: int, lane: int, size: int, min_leaf: int
) -> tuple[int, int, float]:
    """Walk one column in double precision. Return the pairs beside its first best cut, and the gain."""
    gaps, gap_sum, gap_size = int(ranks.gaps[group, lane]), 0.0, 0.0
    for index in order[:gaps]:
        if index >= 0:
            gap_sum += pairs[index, 0]
            gap_size += pairs[index, 1]
    present = size - gap_size
    shift = gap_sum / present
    left_sum, left_size, best = 0.0, 0.0, -1.0
    previous, below, above, risen = 0, 0, 0, 0
    for place in range(gaps, len(order)):
        index = order[place]
        if index >= 0:
            if risen and min_leaf <= left_size <= present - min_leaf:
                score = (left_sum + left_size * shift) ** 2 / (left_size * (present - left_size))
                if score > best * (1 + _CUT_TIE):
                    below, above, best = previous, index, score
            left_sum += pairs[index, 0]
            left_size += pairs[index, 1]
            previous, risen = index, 0
        risen |= (ranks.rises[group, place] >> lane) & 1
    gain = best * present + gap_sum * (shift + gap_sum / max(gap_size, 1.0))
    return below, above, gain if best >= 0 else 0.0


@helper
def _midpoint(low: Any, high: Any) -> Any:
    """Stop just short of the middle, so that a value on it goes up however it was rounded."""
    return (low + high) / 2 - min(2e-7 * (abs(low) + abs(high)), (high - low) / 4)
