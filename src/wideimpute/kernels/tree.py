"""The regression tree that CART and boosting share: how it grows, is stored and is followed."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wideimpute.arrays import Floats, Indices, Singles
from wideimpute.kernels.dense import Count
from wideimpute.kernels.jit import helper
from wideimpute.kernels.tree_splits import RowNumbers, Search, best_split

Nodes = NDArray[Any]
NODE = np.dtype(
    [(name, np.int64) for name in ("start", "stop", "size", "depth", "column", "child")]
    + [(name, np.float64) for name in ("value", "squares", "cut", "gain")]
)
"""A growing node. It holds `rows[start:stop]`. `child` is its first child, or 0 in a leaf.
`value` is the rows' mean, `squares` their squared error, and `gain` what the best split removes."""


class Limits(NamedTuple):
    min_split: int
    min_leaf: int
    max_depth: int
    max_splits: int
    complexity: float
    """A node with no more than this share of the root's squared error is not split."""
    branches: int
    """2 for the rows below and above a cut, or 3 to add those with a gap."""


class PackedTrees(NamedTuple):
    """Finished trees, one after another."""

    sizes: Indices
    """(trees,) The number of nodes."""
    columns: Indices
    """(nodes,) The column that a split tests, and 0 in a leaf."""
    children: Indices
    """(nodes,) The first of a split's adjacent children, counted from its root, and 0 in a leaf."""
    numbers: Floats
    """(nodes,) A split's cut, or a leaf's prediction."""


def blank_nodes(limits: Limits) -> Nodes:
    return np.empty(1 + limits.branches * limits.max_splits, NODE)


def blank_forest(trees: int, nodes_each: int) -> PackedTrees:
    nodes = trees * nodes_each
    return PackedTrees(
        np.empty(trees, np.int32), np.empty(nodes, np.int32), np.empty(nodes, np.int32), np.empty(nodes)
    )


def trimmed(forest: PackedTrees) -> PackedTrees:
    """Drop the room that the trees did not use."""
    sizes, columns, children, numbers = forest
    used = sizes.sum()
    return PackedTrees(sizes, columns[:used].copy(), children[:used].copy(), numbers[:used].copy())


@helper
def grow(
    search: Search,
    rows: RowNumbers,
    response: Floats,
    limits: Limits,
    barred: tuple[Count, Count],
    draw: Count,
    nodes: Nodes,
) -> int:
    """Grow a tree into `nodes`, best split first, and return its size. This reorders `rows`."""
    nodes[0].start, nodes[0].stop, nodes[0].depth = 0, len(rows), 0
    _describe(nodes[0], rows, response)
    floor = limits.complexity * nodes[0].squares
    # Where the number of splits cannot run out, their order makes no difference.
    any_order = limits.max_splits >= len(rows) // limits.min_leaf
    count, searched, waiting = 1, 0, 0
    for _ in range(limits.max_splits):
        for index in range(searched, count):
            node = nodes[index]
            if node.size >= limits.min_split and node.depth < limits.max_depth and node.squares > floor:
                _search(node, search, rows[node.start : node.stop], response, limits, barred, draw)
        searched = count
        while waiting < count and (nodes[waiting].child or nodes[waiting].column < 0):
            waiting += 1
        if waiting == count:
            break
        best = waiting
        for index in range(waiting, waiting if any_order else count):
            if not nodes[index].child and nodes[index].gain > nodes[best].gain:
                best = index
        parent = nodes[best]
        parent.child, start = count, parent.start
        for side in range(limits.branches):
            child = nodes[count]
            child.start, child.depth = start, parent.depth + 1
            child.stop = start = _gather(search.values, rows, start, parent, side)
            _describe(child, rows, response)
            count += 1
    return count


@helper
def _describe(node: Any, rows: RowNumbers, response: Floats) -> None:
    node.size = node.stop - node.start
    total, squares = 0.0, 0.0
    for row in rows[node.start : node.stop]:
        total += response[row]
    mean = total / max(node.size, 1)
    for row in rows[node.start : node.stop]:
        squares += (response[row] - mean) ** 2
    is_constant = squares <= 1e-20 * node.size * mean * mean
    node.value = mean
    node.squares = 0.0 if is_constant else squares
    node.column, node.child, node.gain = -1, 0, 0.0


@helper
def _search(
    node: Any,
    search: Search,
    rows: RowNumbers,
    response: Floats,
    limits: Limits,
    barred: tuple[Count, Count],
    draw: Count,
) -> None:
    variance = node.squares / node.size
    scale = 1 / math.sqrt(variance)
    for index in range(len(rows)):
        row = rows[index]
        search.pairs[index, 0] = (response[row] - node.value) * scale
        search.pairs[index, 1] = 1.0
    node.column, node.cut, gain = best_split(search, rows, limits.min_leaf, barred, draw)
    node.gain = gain * variance


@helper
def _gather(values: Singles, rows: RowNumbers, start: int, parent: Any, side: int) -> int:
    """Move the parent's remaining rows that take this side to `start`, and return where they stop."""
    stop = start
    for index in range(start, parent.stop):
        row = rows[index]
        rows[index], rows[stop] = rows[stop], row
        stop += _side(values[row, parent.column], parent.cut) == side
    return stop


@helper
def _side(value: float, cut: float) -> int:
    return (value >= cut) + 2 * math.isnan(value)


@helper
def keep(nodes: Nodes, branches: int, forest: PackedTrees, tree: Count, root: Count) -> None:
    """Store the nodes that the root still reaches as tree number `tree`, from position `root` on."""
    _, columns, children, numbers = forest
    # Until its turn comes, a stored node's `children` holds its index in `nodes`.
    children[root], size, done = 0, 1, 0
    while done < size:
        at = root + done
        node = nodes[children[at]]
        if node.child:
            columns[at], children[at], numbers[at] = node.column, size, node.cut
            for side in range(branches):
                children[root + size] = node.child + side
                size += 1
        else:
            columns[at], children[at], numbers[at] = 0, 0, node.value
        done += 1
    forest.sizes[tree] = size


@helper
def add_tree(
    forest: PackedTrees, root: Count, branches: Count, values: Singles, rows: RowNumbers, totals: Floats
) -> None:
    """Add to `totals` what the tree at `root` predicts for these rows."""
    _, columns, children, numbers = forest
    for row in rows:
        at = root
        while children[at]:
            at = root + children[at] + min(_side(values[row, columns[at]], numbers[at]), branches - 1)
        totals[row] += numbers[at]
