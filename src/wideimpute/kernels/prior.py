"""How large the default method expects each coefficient to be, before it fits them."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Singles
from wideimpute.kernels.jit import helper

STEP_CENTRES = (-1.0, 0.0, 1.0)
"""Where the soft steps are centred, in standard deviations."""
MOST_STEPPED = 16
INTERCEPT_VARIANCE = 0.1

_LOCAL_SHARE, _SPARSE_LOCAL_SHARE = 0.45, 0.95
"""The neighbours' part of the prior variance, where many columns bear on the target and where few do."""
_CURVED_SHARE = 0.3
"""The prior variance of the soft steps, and of the products, as a share of the target's noise."""
_EVEN_SHARE = 0.5
"""How much of the curved terms' prior is spread evenly, whatever the neighbours' r²."""
_FILL_VARIANCE_WEIGHT = 1.4
"""How much the variance of a neighbour's fills adds to its penalty, as it would in the EM algorithm."""
_CHANCE_MARGIN = 2.0
"""By how many standard deviations correlations must exceed chance to count as evidence."""
_CAUTION = 0.07
"""The floor under the penalty where evidence is weak. More guards against noise, and costs weak signals."""
_SATURATION = 0.9
"""Caps the odds of a near-duplicate neighbour, which would otherwise take the whole prior."""
_LEAST_NOISE = 2e-4
_STEP_SLOPE, _PRODUCT_SLOPE = 0.35, 0.5
"""The mean squared slope of a soft step, and of a product in each of its factors."""
_LEAST_PENALTY = 1e-5


class Plan(NamedTuple):
    """The size of a sweep's models."""

    neighbours: int
    stepped: int
    paired: int
    factors: int
    """Negative for all of them, in the dual form."""
    rough: bool = False
    steps: int = 4
    """The most updates of the penalty."""


class Neighbourhood(NamedTuple):
    """A target's neighbours, closest first."""

    strengths: Singles
    """r² with the target, and 0 in spare places."""
    influence: Floats
    fill_variances: Floats
    """The summed variance of the neighbour's fills, on the target's rows."""
    evidence: Floats
    """From `weigh_evidence`."""


class Prior(NamedTuple):
    variances: Floats
    """Of each term's coefficient."""
    fill_variances: Floats
    """What uncertain fills add to each scaled term's sum of squares."""
    share: float
    """The variance of the factors' coefficients."""
    first_penalty: float
    least_penalty: float


@helper
def weigh_evidence(totals: Floats, rows: float, others: int) -> None:
    """Turn a target's Σr² and Σr⁴ into their shares that exceed what unrelated columns would reach.

    The first responds to many weak correlations, and the second to a few strong ones.
    """
    # By chance alone, r² follows a beta distribution with parameters 1/2 and (rows - 2)/2.
    rows = max(rows, 2.0)
    first = 1 / (rows - 1)
    second = first * 3 / (rows + 1)
    fourth = second * 5 / (rows + 3) * 7 / (rows + 5)
    totals[0] = _excess(totals[0], others * first, others * (second - first * first))
    totals[1] = _excess(totals[1], others * second, others * (fourth - second * second))


@helper
def _excess(total: float, mean: float, variance: float) -> float:
    return max(total - mean - _CHANCE_MARGIN * float(np.sqrt(variance)), 0.0) / (total + 1e-30)


@helper
def choose_prior(plan: Plan, near: Neighbourhood, count: int, noise: float, observed: float) -> Prior:
    """Cover `count` terms. `noise` guesses the residual variance, and `observed` is a share of all cells."""
    many, few = near.evidence[0], near.evidence[1]
    sparsity = max(few - many, 0.0) / (few + 1e-30)
    local = _LOCAL_SHARE + (_SPARSE_LOCAL_SHARE - _LOCAL_SHARE) * sparsity
    variances, fill_variances, odds = np.empty(count), np.empty(count - 1), np.empty(plan.neighbours)
    for place in range(len(odds)):
        strength = np.float64(near.strengths[place])
        odds[place] = strength / (1 - _SATURATION * min(strength, 1.0))
    squares = fourths = 1e-300
    for ratio in odds:
        squares += ratio**2
        fourths += ratio**4
    for place in range(len(odds)):
        linear = local * ((1 - sparsity) * odds[place] ** 2 / squares + sparsity * odds[place] ** 4 / fourths)
        if plan.factors == 0 and odds[place] > 0:
            linear += (1 - local) * near.influence[place]
        fill_variances[place] = near.fill_variances[place]
        penalty = _FILL_VARIANCE_WEIGHT * fill_variances[place] / (noise + _LEAST_NOISE)
        variances[place] = linear / (1 + linear * penalty)
    _add_curved_terms(plan, odds, _CURVED_SHARE * noise, variances, fill_variances)
    variances[-1] = INTERCEPT_VARIANCE
    for place in range(count - 1):
        fill_variances[place] *= _FILL_VARIANCE_WEIGHT / 2 * variances[place]
    # Neighbours picked on the same rows fit even pure noise, and the more so if their fills have seen the
    # target. The likelihood can tell neither.
    evidence = max(many, few)
    least = _CAUTION / observed**3 * (1 - evidence) ** 2 / (evidence + 1e-4) + _LEAST_PENALTY
    return Prior(variances, fill_variances, 1 - local, max(noise / 2, 1e-3, least), least)


@helper
def _add_curved_terms(plan: Plan, odds: Floats, size: float, variances: Floats, inherited: Floats) -> None:
    """Write the soft steps' and products' variances, and what they inherit of their neighbours' fills'."""
    # A curve or a product need not show in r², so with enough rows every close neighbour gets a chance.
    even = _EVEN_SHARE * plan.stepped / MOST_STEPPED
    steps, pairs = _blend(odds[: plan.stepped], 2.0, even), _blend(odds[: plan.paired], 1.0, even)
    place = plan.neighbours
    for one in range(plan.stepped):
        for _ in range(len(STEP_CENTRES)):
            variances[place] = size * steps[one]
            inherited[place] = _STEP_SLOPE * inherited[one]
            place += 1
    for one in range(plan.paired):
        for other in range(one + 1):
            variances[place] = size * pairs[one] * pairs[other]
            inherited[place] = _PRODUCT_SLOPE * (inherited[one] + inherited[other])
            place += 1


@helper
def _blend(odds: Floats, power: float, even: float) -> Floats:
    """Return shares that follow a power of the odds, with an `even` part added."""
    shares = np.empty(len(odds))
    for place in range(len(odds)):
        shares[place] = odds[place] ** power
    _normalise(shares)
    for place in range(len(odds)):
        shares[place] += even / len(odds) if odds[place] > 0 else 0.0
    _normalise(shares)
    return shares


@helper
def _normalise(sizes: Floats) -> None:
    total = 1e-300
    for size in sizes:
        total += size
    for place in range(len(sizes)):
        sizes[place] /= total
