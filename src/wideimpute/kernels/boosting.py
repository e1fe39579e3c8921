"""Gradient boosting of a log-likelihood, with a Newton step in each leaf (Friedman, 2001).

Scores have a row for each of three or more classes, and otherwise one row: of log-odds, of predicted
numbers or of log hazard ratios.
"""

import math
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints, Singles
from wideimpute.kernels.cox import RiskSets, cox_steps, martingale_residuals
from wideimpute.kernels.jit import helper, kernel
from wideimpute.kernels.shuffle import shuffle
from wideimpute.kernels.tree import Limits, Nodes, PackedTrees, add_tree, grow, keep
from wideimpute.kernels.tree_splits import RowNumbers, Search

LOGISTIC, SQUARED, COX = range(3)


class Response(NamedTuple):
    loss: int
    values: Floats
    """Each row's class, number or event."""
    risk_sets: RiskSets
    """Empty unless the loss is Cox's."""


@kernel
def boost(
    search: Search,
    response: Response,
    scores: Floats,
    seeds: Ints,
    bag_size: int,
    shrinkage: float,
    limits: Limits,
    nodes: Nodes,
    forest: PackedTrees,
) -> None:
    """Run a round for each seed, which adds a tree to `forest` for each row of `scores` and updates it."""
    outputs, count = scores.shape
    everyone, rows = np.empty(count, np.uint32), np.empty(count, np.uint32)
    drawn = np.empty(count, np.bool_)
    residuals = np.empty((outputs, count))
    for row in range(count):
        everyone[row] = row
    bag, barred = rows[:bag_size], (np.int64(0), np.int64(0))
    tree, root = np.int64(0), np.int64(0)
    for seed in seeds:
        _draw_bag(rows, bag_size, seed, drawn)
        if response.loss == LOGISTIC:
            _class_residuals(scores, response.values, bag, residuals)
        elif response.loss == COX:
            martingale_residuals(scores[0], response.values, response.risk_sets, drawn, residuals[0])
        else:
            for row in bag:
                residuals[0, row] = response.values[row] - scores[0, row]
        # Many columns split a small bag equally well, and always taking the first would ignore the rest.
        draw = seed if bag_size < count else 0
        for output in range(outputs):
            size = grow(search, bag, residuals[output], limits, barred, draw, nodes)
            # Under squared loss, a leaf's mean residual is its step already.
            if response.loss == LOGISTIC:
                _class_steps(nodes[:size], bag, residuals[output])
            elif response.loss == COX:
                cox_steps(nodes[:size], bag, limits.min_leaf, scores[0], response.values, response.risk_sets)
            _shrink(nodes[:size], limits.min_leaf, shrinkage)
            keep(nodes, limits.branches, forest, tree, root)
            add_tree(forest, root, limits.branches, search.values, everyone, scores[output])
            root += size
            tree += 1


@helper
def _draw_bag(rows: RowNumbers, size: int, seed: int, drawn: Bools) -> None:
    """List `size` random rows first, in the order that memory reads fastest."""
    for row in range(len(rows)):
        rows[row], drawn[row] = row, False
    shuffle(rows, size, seed)  # type: ignore[arg-type]
    for row in rows[:size]:
        drawn[row] = True
    count = 0
    for row in range(len(rows)):
        rows[count] = row
        count += drawn[row]


@helper
def _class_residuals(scores: Floats, labels: Floats, bag: RowNumbers, residuals: Floats) -> None:
    """Find each class's indicator less its probability."""
    outputs = len(scores)
    for row in bag:
        if outputs == 1:
            residuals[0, row] = labels[row] - 1 / (1 + math.exp(-scores[0, row]))
            continue
        top, total = -np.inf, 0.0
        for output in range(outputs):
            top = max(top, scores[output, row])
        for output in range(outputs):
            residuals[output, row] = math.exp(scores[output, row] - top)
            total += residuals[output, row]
        for output in range(outputs):
            residuals[output, row] = (labels[row] == output) - residuals[output, row] / total


@helper
def _class_steps(nodes: Nodes, bag: RowNumbers, residuals: Floats) -> None:
    """Turn each leaf's mean residual into its Newton step."""
    for node in nodes:
        if not node.child:
            curvature = 0.0
            for row in bag[node.start : node.stop]:
                curvature += abs(residuals[row]) * (1 - abs(residuals[row]))
            node.value = node.value * node.size / curvature if curvature > 1e-150 else 0.0


@helper
def _shrink(nodes: Nodes, min_leaf: int, shrinkage: float) -> None:
    """Shorten each leaf's step. A leaf of too few gaps takes the mean step of its siblings."""
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        if node.child:
            low, high, gap = nodes[node.child], nodes[node.child + 1], nodes[node.child + 2]
            total = low.size * low.value + high.size * high.value
            if gap.size < min_leaf:
                gap.value = total / (low.size + high.size)
            node.value = (total + gap.size * gap.value) / node.size
        else:
            node.value *= shrinkage


@kernel
def add_scores(forest: PackedTrees, values: Singles, rows: RowNumbers, scores: Floats) -> None:
    """Add the trees' predictions to the rows of `scores`, which take turns."""
    root = np.int64(0)
    for tree in range(len(forest.sizes)):
        add_tree(forest, root, np.int64(3), values, rows, scores[tree % len(scores)])
        root += forest.sizes[tree]
