"""The dropout curve P(gap | x) = π + (1 - π) Φ((limit - x) / softness), under an uncertain x and limit."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from wideimpute.arrays import Bools, Floats
from wideimpute.kernels.jit import helper, kernel

TAIL_SHARES = (0.8, 0.2)
TAIL_VARIANCES = (1 / 2.05, 2.5**2 / 2.05)
"""Residuals are a mixture of two normal distributions, with variance 1 in all. A single one takes every
gap with a high prediction for a random one, since it knows no low outliers."""
_CERTAIN = 7.0
"""Beyond this many standard deviations Φ is 1."""
_REACH, _KNOTS_PER_UNIT = 8, 64
_KNOTS = np.arange(-_REACH * _KNOTS_PER_UNIT, _REACH * _KNOTS_PER_UNIT + 1) / _KNOTS_PER_UNIT
_NORMAL = np.stack([ndtr(_KNOTS), np.exp(-_KNOTS * _KNOTS / 2) / np.sqrt(2 * np.pi)], axis=1)
_TINY = 1e-150
"""Probabilities are multiplied until they fall under this, which spares most logarithms."""


class Cells(NamedTuple):
    """(features, samples) arrays."""

    values: Floats
    """An observed value, or a gap's prediction."""
    spreads: Floats
    """That prediction's standard deviation."""
    observed: Bools
    gaps: Bools
    """A cell that is neither says nothing of the curve."""


class Likelihoods(NamedTuple):
    """(features, nodes) arrays, for each feature's limit at each node."""

    seen: Floats
    """The log probability that the observed values cleared the limit."""
    total: Floats
    """That of the whole pattern of gaps."""
    by_rate: Floats
    by_softness: Floats
    by_limit: Floats
    """Its derivatives. This one has a further axis, for the batch whose limit moves."""


@helper
def normal_cdf(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2.0))


@helper
def normal_pdf(z: float) -> float:
    return math.exp(-0.5 * z * z) / math.sqrt(2.0 * math.pi)


@helper
def _normal(z: float) -> tuple[float, float]:
    """Return Φ and φ to six digits, by Taylor's series around the nearest knot, which is far quicker."""
    if not abs(z) < _REACH:
        return (1.0, 0.0) if z > 0 else (normal_cdf(z), normal_pdf(z))
    knot = int((z + _REACH) * _KNOTS_PER_UNIT + 0.5)
    at = knot / _KNOTS_PER_UNIT - _REACH
    step, cdf, pdf = z - at, _NORMAL[knot, 0], _NORMAL[knot, 1]
    first, second, third = -at * step, (at * at - 1) * step**2, (3 - at * at) * at * step**3
    return (
        cdf + pdf * step * (1 + first * (1 / 2) + second * (1 / 6) + third * (1 / 24)),
        pdf * (1 + first + second * (1 / 2) + third * (1 / 6)),
    )


@helper
def gap_probability(random_rate: float, below: float) -> float:
    """`below` is the probability of falling under the limit. No gap is ever impossible."""
    return random_rate + (1.0 - random_rate) * below + 1e-100


@helper
def below_limit(depth: float, spread: float, softness: float) -> tuple[float, float, float]:
    """Return the probability of falling under a limit, and its derivatives by `depth` and `softness`."""
    below = slope = bend = 0.0
    for tail in range(2):
        inverse = 1 / math.sqrt(TAIL_VARIANCES[tail] * spread**2 + softness**2)
        z = depth * inverse
        cdf, pdf = _normal(z)
        density = TAIL_SHARES[tail] * pdf * inverse
        below += TAIL_SHARES[tail] * cdf
        slope += density
        bend -= density * z * softness * inverse
    return below, slope, bend


@kernel
def pattern_likelihoods(
    cells: Cells,
    limits: Floats,
    batches: np.ndarray,
    shifts: Floats,
    random_rate: float,
    softness: float,
    out: Likelihoods,
) -> None:
    """Add to `out`, for (features, nodes) `limits` that each sample's batch `shifts`."""
    sharpness = 1 / softness
    for feature in range(len(limits)):
        for node in range(limits.shape[1]):
            seen = total = by_rate = by_softness = 0.0
            cleared = lost = 1.0
            count = 0
            for sample in range(len(batches)):
                depth = limits[feature, node] + shifts[batches[sample]] - cells.values[feature, sample]
                if cells.observed[feature, sample]:
                    count += 1
                    z = -depth * sharpness
                    if z > _CERTAIN:
                        continue
                    if z > -_CERTAIN:
                        cdf, pdf = _normal(z)
                        seen, cleared = _multiply(seen, cleared, cdf)
                        hazard = pdf / cdf
                    else:  # Mills's ratio, where Φ itself would underflow
                        seen -= 0.5 * z * z + math.log(-z * math.sqrt(2.0 * math.pi))
                        hazard = -z - 1.0 / z
                    out.by_limit[feature, node, batches[sample]] -= hazard * sharpness
                    by_softness -= hazard * z * sharpness
                elif cells.gaps[feature, sample]:
                    below, slope, bend = below_limit(depth, cells.spreads[feature, sample], softness)
                    probability = gap_probability(random_rate, below)
                    total, lost = _multiply(total, lost, probability)
                    inverse = 1 / probability
                    by_rate += (1.0 - below) * inverse
                    by_softness += (1.0 - random_rate) * bend * inverse
                    out.by_limit[feature, node, batches[sample]] += (1.0 - random_rate) * slope * inverse
            seen += math.log(cleared)
            total += math.log(lost)
            out.seen[feature, node] = seen
            out.total[feature, node] = total + seen + count * math.log1p(-random_rate)
            out.by_rate[feature, node] = by_rate - count / (1.0 - random_rate)
            out.by_softness[feature, node] = by_softness


@helper
def _multiply(logarithm: float, product: float, factor: float) -> tuple[float, float]:
    """Multiply a number that is held as exp(`logarithm`) × `product`."""
    product *= factor
    return (logarithm + math.log(product), 1.0) if product < _TINY else (logarithm, product)
