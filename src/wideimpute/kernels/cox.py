"""Cox's partial likelihood as a loss for boosting (Ridgeway, 1999), with Breslow's rule for tied times.

Only the rows of a bag are at risk. Scores are log hazard ratios.
"""

import math
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices
from wideimpute.kernels.dense import greatest_of
from wideimpute.kernels.jit import helper
from wideimpute.kernels.tree import Nodes
from wideimpute.kernels.tree_splits import RowNumbers

_LEAST_LOG_HAZARD = -300.0
"""Relative to the greatest, so that no risk set sums to zero."""
_LONGEST_STEP = 20.0
"""A leaf that holds only the first deaths has no finite optimum."""
_SINGULAR = 1e-9


class RiskSets(NamedTuple):
    order: Indices
    """The rows from the latest time to the earliest, so that each risk set extends the one before."""
    complete: Bools
    """For each place in that order, whether it is the last with its time."""


def risk_sets(times: Floats) -> RiskSets:
    order = np.argsort(-times, kind="stable").astype(np.int32)
    return RiskSets(order, np.diff(times[order], append=-np.inf) != 0)


@helper
def _hazard(score: float, top: float) -> float:
    return math.exp(max(score - top, _LEAST_LOG_HAZARD))


@helper
def martingale_residuals(scores: Floats, events: Floats, sets: RiskSets, drawn: Bools, out: Floats) -> None:
    """Find each row's event less its cumulative hazard, which is the gradient of the log-likelihood."""
    top = greatest_of(scores)
    risk = deaths = 0.0
    # `out` first holds the jumps of the baseline hazard.
    for place in range(len(sets.order)):
        row = sets.order[place]
        out[row] = 0.0
        if drawn[row]:
            risk += _hazard(scores[row], top)
            deaths += events[row]
        if sets.complete[place] and deaths:
            out[row] = deaths / risk
            deaths = 0.0
    baseline = 0.0
    for place in range(len(sets.order) - 1, -1, -1):
        row = sets.order[place]
        baseline += out[row]
        out[row] = events[row] - baseline * _hazard(scores[row], top)


@helper
def cox_steps(
    nodes: Nodes, bag: RowNumbers, min_leaf: int, scores: Floats, events: Floats, sets: RiskSets
) -> None:
    """Take one Newton step in all leaves at once, since they share risk sets. Smaller leaves sit out."""
    leaf_of = np.empty(len(scores), np.int32)
    for row in range(len(scores)):
        leaf_of[row] = -1
    count = 0
    for node in nodes:
        if not node.child and node.size >= min_leaf:
            for row in bag[node.start : node.stop]:
                leaf_of[row] = count
            count += 1
    system = _newton_system(leaf_of, count, scores, events, sets)
    _solve(system)
    for node in nodes:
        node.value = 0.0
        if not node.child and node.size >= min_leaf:
            step = system[leaf_of[bag[node.start]], count]
            node.value = min(max(step, -_LONGEST_STEP), _LONGEST_STEP)


@helper
def _newton_system(leaf_of: Indices, count: int, scores: Floats, events: Floats, sets: RiskSets) -> Floats:
    """Return the information matrix of the leaves, with the gradient as a further column."""
    system = np.zeros((count, count + 1))
    risks = np.zeros(count)
    top = greatest_of(scores)
    total = deaths = 0.0
    for place in range(len(sets.order)):
        row = sets.order[place]
        if leaf_of[row] >= 0:
            hazard = _hazard(scores[row], top)
            risks[leaf_of[row]] += hazard
            total += hazard
            deaths += events[row]
            system[leaf_of[row], count] += events[row]
        if sets.complete[place] and deaths:
            for leaf in range(count):
                expected = deaths * (risks[leaf] / total)
                system[leaf, count] -= expected
                for other in range(count):
                    system[leaf, other] += expected * ((leaf == other) - risks[other] / total)
            deaths = 0.0
    return system


@helper
def _solve(system: Floats) -> None:
    """Leave the steps in the last column, by Gauss-Jordan elimination.

    Hazards are known only up to a factor, so the last pivot vanishes. A leaf whose pivot does stays at 0.
    """
    count = len(system)
    for pivot in range(count):
        diagonal = system[pivot, pivot]
        for column in range(count + 1):
            system[pivot, column] = system[pivot, column] / diagonal if diagonal > _SINGULAR else 0.0
        for row in range(count):
            factor = system[row, pivot] if row != pivot else 0.0
            for column in range(count + 1):
                system[row, column] -= factor * system[pivot, column]
