"""Every column's closest others, if need be in a time that grows linearly with the number of columns."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Indices, Ints, Singles
from wideimpute.kernels.graph import (
    nearest_pivots,
    offer_block,
    offer_pairs,
    offer_second_neighbours,
    sort_neighbours,
)
from wideimpute.runtime.progress import Meter
from wideimpute.runtime.threads import in_parallel, in_pieces, pieces

_ROUNDS = 7
"""Each round puts alike columns into buckets afresh, and compares all pairs within a bucket."""
_BUCKET, _LARGEST_BUCKET = 192, 1024
_COLUMNS_PER_PIVOT, _MOST_PIVOTS = 128, 512
_OFFERED = 2
"""How many times more offers than places a typical column is left with."""
_REACHES = 3, 6
"""In each last pass, so many of a column's closest neighbours offer it as many of their own."""
_PAIRS_AT_ONCE = 500_000


class Graph(NamedTuple):
    neighbours: Indices
    strengths: Singles
    """(columns, neighbours) r², and 0 in spare places."""


def closest_columns(profiles: Singles, owners: Indices, count: int, exact: bool, meter: Meter) -> Graph:
    """Return the `count` most correlated with each of some unit vectors, closest first, but for its own.

    `profiles` are padded to whole lanes. An `exact` search compares all pairs, in quadratic time.
    """
    width = len(profiles)
    graph = Graph(np.zeros((width, count), np.int32), np.zeros((width, count), np.float32))

    def compare_with_all(part: slice) -> None:
        offer_block(profiles[part] @ profiles.T, part.start, owners, *graph)

    def compare_within(bucket: Ints) -> None:
        offer_pairs(profiles, bucket, least, owners, *graph)

    if exact:
        parts = pieces(width, width, _PAIRS_AT_ONCE)
        list(meter.through(in_parallel(compare_with_all, parts), len(parts)))
    else:
        rng = np.random.default_rng(0)
        # A bucket must hold most of one pivot's columns, or they would meet by chance alone.
        size = max(_BUCKET, min(width // _MOST_PIVOTS, _LARGEST_BUCKET))
        some, others = profiles[rng.integers(width, size=(2, _BUCKET))]
        # Most offers would soon be displaced. Those that chance gives this often are not even made.
        least = float(np.quantile(np.square(some @ others.T), 1 - _OFFERED * count / (_ROUNDS * size)))
        for _ in meter.through(range(_ROUNDS), _ROUNDS):
            order = _alike_together(profiles, rng)
            list(in_parallel(compare_within, np.array_split(order, -(-width // size))))
        for reach in _REACHES:
            _add_second_neighbours(profiles, owners, order, reach, graph)
    in_pieces(lambda part: sort_neighbours(graph.neighbours[part], graph.strengths[part]), width, count)
    return graph


def _alike_together(profiles: Singles, rng: np.random.Generator) -> Ints:
    """Order the columns by which of some random ones they are closest to."""
    width = len(profiles)
    pivots = profiles[rng.choice(width, min(width // _COLUMNS_PER_PIVOT, _MOST_PIVOTS), replace=False)]
    nearest = np.empty(width, np.int16)
    in_pieces(lambda part: nearest_pivots(profiles[part], pivots, nearest[part]), width, profiles.shape[1])
    shuffled = rng.permutation(width)
    return shuffled[np.argsort(nearest[shuffled], kind="stable")]


def _add_second_neighbours(profiles: Singles, owners: Indices, order: Ints, reach: int, graph: Graph) -> None:
    """Go in an `order` that keeps alike columns together, since they need the same profiles in the cache."""

    def closest_of(part: slice) -> Indices:
        places = np.argsort(-graph.strengths[part], axis=1)[:, :reach]
        return np.take_along_axis(graph.neighbours[part], places, axis=1)

    closest = np.concatenate(in_pieces(closest_of, len(order), graph.neighbours.shape[1]))
    in_pieces(
        lambda part: offer_second_neighbours(profiles, closest, order[part], owners, *graph),
        len(order),
        reach * reach,
    )
