"""What a feature's gaps say of its linear model, by the dropout curve."""

import math
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Ints
from wideimpute.kernels.dropout import TAIL_VARIANCES, below_limit, gap_probability
from wideimpute.kernels.jit import helper, kernel

IGNORED, OBSERVED, GAP, BELOW, ABOVE = range(5)
"""The kinds of cell. The last two lie beyond a limit that the table states."""
_STEP = 0.05
"""Of the difference quotient for the curvature, in standard deviations."""
_HOPELESS = 40.0
"""This far under the best log likelihood, further precision changes no result."""
_NEGLIGIBLE = 7.0
"""A limit whose log posterior lies this far under the best one's is left out of the sum."""
_KNOTS = 64
_TABLE_REACH = 5.5
"""A feature's dropout curve is tabulated to this many of its widest standard deviations, on each side."""


class Gaps(NamedTuple):
    kinds: np.ndarray
    heights: Floats
    """(features, samples) How far each fit lies above its cell's stated limit, or its sample's shift."""
    spreads: Floats
    """(features,) The residual standard deviations."""
    random_rate: float


class Path(NamedTuple):
    """Fits along a bent line, on which one contrast changes."""

    directions: Floats
    """(features, 2, samples) Away from the null, and towards it."""
    steps: Floats
    """(features, points) The contrast less its estimate. The first is 0, and the second is the null."""
    observed: Floats
    """(features, points) The log likelihood of the observed values."""


@helper
def _probability(
    kind: int, height: float, limit: float, spread: float, softness: float, rate: float
) -> tuple[float, float]:
    """Return the probability of a cell's being lost, and its derivative by the cell's fit."""
    if kind == GAP:
        below, slope, _ = below_limit(limit - height, spread, softness)
        return gap_probability(rate, below), -(1.0 - rate) * slope
    side = 1.0 if kind == ABOVE else -1.0
    beyond, slope, _ = below_limit(side * height, spread, 0.0)
    return gap_probability(0.0, beyond), side * slope


@kernel
def gap_scores(gaps: Gaps, limits: Floats, softness: Floats, scores: Floats, curvatures: Floats) -> None:
    """Write the first and the negated second derivative of each gap's log probability, times σ and σ²."""
    for feature in range(len(limits)):
        spread = gaps.spreads[feature]
        for sample in range(gaps.kinds.shape[1]):
            kind = gaps.kinds[feature, sample]
            if kind < GAP:
                continue
            score = ahead = 0.0
            for side in (-0.5, 0.5):
                height = gaps.heights[feature, sample] + side * _STEP * spread
                probability, slope = _probability(
                    kind, height, limits[feature], spread, softness[feature], gaps.random_rate
                )
                score = ahead
                ahead = spread * slope / probability
            scores[feature, sample] = (score + ahead) / 2
            curvatures[feature, sample] = (score - ahead) / _STEP


@helper
def _tabulate(spread: float, softness: float, table: Floats) -> float:
    """Write the probability of falling under a limit, and its slope per knot. Return the knots per unit."""
    spacing = 2 * _TABLE_REACH * math.sqrt(TAIL_VARIANCES[1] * spread**2 + softness**2) / _KNOTS
    for knot in range(_KNOTS + 1):
        below, slope, _ = below_limit((knot - _KNOTS / 2) * spacing, spread, softness)
        table[knot, 0] = below
        table[knot, 1] = slope * spacing
    return 1 / spacing


@helper
def _interpolate(table: Floats, place: float) -> float:
    """Cubic Hermite interpolation, `place` knots from the middle. It costs a fraction of the curve itself."""
    place = min(max(place + _KNOTS / 2, 0.0), _KNOTS - 1e-9)
    knot = int(place)
    t = place - knot
    rise = table[knot + 1, 0] - table[knot, 0]
    bend = (1 - t) * (table[knot, 1] - rise) - t * (table[knot + 1, 1] - rise)
    return float(table[knot, 0] + t * (rise + (1 - t) * bend))


@helper
def _log_probability(
    gaps: Gaps, path: Path, feature: int, point: int, limit: float, lost: Ints, table: Floats, density: float
) -> float:
    """`lost` holds the samples without a value, and `table` the curve, at `density` knots per unit."""
    total = 0.0
    product = 1.0
    step = path.steps[feature, point]
    side = int(step * path.steps[feature, 1] > 0)
    for sample in lost:
        kind = gaps.kinds[feature, sample]
        height = gaps.heights[feature, sample] + step * path.directions[feature, side, sample]
        if kind == GAP:
            product *= gap_probability(gaps.random_rate, _interpolate(table, (limit - height) * density))
        else:
            product *= _probability(kind, height, limit, gaps.spreads[feature], 0.0, 0.0)[0]
        if product < 1e-150:  # One logarithm serves many cells.
            total += math.log(product)
            product = 1.0
    return total + math.log(product)


@kernel
def path_likelihoods(
    gaps: Gaps, path: Path, limits: Floats, masses: Floats, softness: float, out: Floats
) -> None:
    """Write each log likelihood, summed over (features, nodes) `limits` of log weight `masses`."""
    nodes = limits.shape[1]
    terms = np.empty(nodes)
    matters = np.empty(nodes, np.bool_)
    table = np.empty((_KNOTS + 1, 2))
    for feature in range(len(limits)):
        lost = np.flatnonzero(gaps.kinds[feature] >= GAP)
        density = _tabulate(gaps.spreads[feature], softness, table)
        matters[:] = False
        for point in range(path.steps.shape[1]):
            if point >= 2 and path.observed[feature, point] < out[feature, 0] - _HOPELESS:
                out[feature, point] = path.observed[feature, point] + min(out[feature, 0], 0.0)
                continue
            best = -np.inf
            for node in range(nodes):
                terms[node] = -np.inf
                if point < 2 or matters[node]:
                    limit = limits[feature, node]
                    terms[node] = masses[feature, node] + _log_probability(
                        gaps, path, feature, point, limit, lost, table, density
                    )
                    best = max(best, terms[node])
            total = 0.0
            for node in range(nodes):
                total += math.exp(terms[node] - best)
                if point < 2 and terms[node] > best - _NEGLIGIBLE:
                    matters[node] = True
            out[feature, point] = path.observed[feature, point] + best + math.log(total)


@kernel
def bin_means(points: Floats, logs: Floats, edges: Floats, out: Floats) -> None:
    """Add each feature's mean likelihood between `edges`, its logarithm being linear between `points`."""
    for feature in range(len(points)):
        point = 0
        for place in range(len(edges) - 1):
            while point < points.shape[1] - 1:
                left = points[feature, point]
                right = points[feature, point + 1]
                start = max(left, edges[place])
                stop = min(right, edges[place + 1])
                if start < stop:
                    slope = (logs[feature, point + 1] - logs[feature, point]) / (right - left)
                    top = logs[feature, point] + slope * ((stop if slope > 0 else start) - left)
                    fall = abs(slope) * (stop - start) + 1e-12
                    share = (stop - start) / (edges[place + 1] - edges[place])
                    out[feature, place] -= share * math.exp(top) * math.expm1(-fall) / fall
                if right > edges[place + 1]:
                    break
                point += 1
