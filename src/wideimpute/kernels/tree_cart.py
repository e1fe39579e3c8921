"""One pruned regression tree for each target column."""

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Singles
from wideimpute.kernels.jit import helper, kernel
from wideimpute.kernels.tree import Limits, Nodes, PackedTrees, add_tree, grow, keep
from wideimpute.kernels.tree_splits import Search


@kernel
def fit_trees(
    search: Search,
    columns: Indices,
    own_starts: Indices,
    own_stops: Indices,
    used: Bools,
    limits: Limits,
    nodes: Nodes,
    forest: PackedTrees,
) -> None:
    """Fill `forest` with a tree for each column, fitted on the rows that it has `used`."""
    values = search.values
    rows, response = np.empty(len(values), np.uint32), np.empty(len(values))
    root = np.int64(0)
    for target in range(len(columns)):
        count = 0
        for row in range(len(values)):
            response[row], rows[count] = values[row, columns[target]], row
            count += used[target, row]
        barred = (np.int64(own_starts[target]), np.int64(own_stops[target]))
        size = grow(search, rows[:count], response, limits, barred, np.int64(0), nodes)
        _prune(nodes[:size], limits.complexity * nodes[0].squares)
        keep(nodes, limits.branches, forest, target, root)
        root += forest.sizes[target]


@helper
def _prune(nodes: Nodes, price: float) -> None:
    """Cut every subtree whose gain does not pay `price` for each of its splits. Gains become net gains."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.child:
            node.gain += nodes[node.child].gain + nodes[node.child + 1].gain - price
        # The margin keeps rounding from deciding an exact tie.
        if not node.child or node.gain <= 1e-6 * price:
            node.child, node.gain = 0, 0.0


@kernel
def predict_trees(forest: PackedTrees, values: Singles, wanted: Bools, predictions: Floats) -> None:
    """Add each tree's predictions to its row of `predictions`, where `wanted`."""
    rows = np.empty(len(values), np.uint32)
    root = np.int64(0)
    for tree in range(len(forest.sizes)):
        count = 0
        for row in range(len(values)):
            rows[count] = row
            count += wanted[tree, row]
        add_tree(forest, root, np.int64(2), values, rows[:count], predictions[tree])
        root += forest.sizes[tree]
