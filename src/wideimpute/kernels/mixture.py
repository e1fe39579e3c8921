"""Each feature as a draw from a mixture of multivariate t distributions over the samples."""

import math
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Ints
from wideimpute.kernels.dense import Count, greatest_of
from wideimpute.kernels.doubles import invert, multiply
from wideimpute.kernels.dropout import TAIL_SHARES, TAIL_VARIANCES, gap_probability, normal_cdf, normal_pdf
from wideimpute.kernels.jit import helper, kernel

DF = 5.0
_TEMPERATURE = 1.2
"""Softens the choice of component, since each was fitted on the very features that choose it."""
_HOPELESS = 16.0
"""A component whose log likelihood lies this far under the best is not worth weighing the gaps for."""
_NEGLIGIBLE = 1e-3
_IMPOSSIBLE = 1e-80
_NARROWEST = 0.999


class Components(NamedTuple):
    means: Floats
    """(components, samples)"""
    precisions: Floats
    """(components, samples, samples)"""
    log_weights: Floats
    """(components,) With each one's normalising constant."""


class Dropout(NamedTuple):
    """(features, samples) Each gap's dropout curve."""

    random_rate: Floats
    midpoint: Floats
    softness: Floats
    side: Floats
    """1 if values under the midpoint are lost, and -1 if those over it are."""


class Sums(NamedTuple):
    """The expected sufficient statistics of each component, around its present mean."""

    counts: Floats
    weights: Floats
    first: Floats
    second: Floats


class Moments(NamedTuple):
    """(features, samples)"""

    means: Floats
    variances: Floats


class _Work(NamedTuple):
    """One feature under each component."""

    residuals: Floats
    covariances: Floats
    """Of the gaps."""
    weights: Floats
    """The expected precision of the feature, relative to the component's."""
    scores: Floats
    """Log probabilities, and then probabilities."""
    vector: Floats


@helper
def _new_work(components: int, samples: int) -> _Work:
    return _Work(
        np.empty((components, samples)),
        np.empty((components, samples, samples)),
        np.empty(components),
        np.empty(components),
        np.empty(samples),
    )


@helper
def _find_gaps(values: Floats, gaps: Ints) -> int:
    count = 0
    for sample in range(len(values)):
        if np.isnan(values[sample]):
            gaps[count] = sample
            count += 1
    return count


@helper
def _quadratic_form(precision: Floats, vector: Floats, product: Floats) -> float:
    """Fill in the product, and return the quadratic form."""
    multiply(precision, vector, product[: len(vector)])
    form = 0.0
    for row in range(len(vector)):
        form += product[row] * vector[row]
    return form


@helper
def _condition(values: Floats, gaps: Ints, mixture: Components, component: Count, work: _Work) -> None:
    """Condition one component on the observed values (Liu and Rubin 1995)."""
    count = len(gaps)
    precision = mixture.precisions[component]
    residuals = work.residuals[component]
    covariance = work.covariances[component]
    pulls = work.vector
    for sample in range(len(values)):
        residuals[sample] = (
            0.0 if np.isnan(values[sample]) else values[sample] - mixture.means[component, sample]
        )
    distance = _quadratic_form(precision, residuals, pulls)
    for one in range(count):
        for other in range(count):
            covariance[one, other] = precision[gaps[one], gaps[other]]
    log_determinant = invert(covariance, count)
    for one in range(count):
        for other in range(count):
            residuals[gaps[one]] -= covariance[one, other] * pulls[gaps[other]]
        distance += residuals[gaps[one]] * pulls[gaps[one]]
    df = DF + len(values) - count
    distance = DF + max(distance, 0.0)
    for one in range(count):
        for other in range(count):
            covariance[one, other] *= distance / (df - 2.0)
    work.weights[component] = df / distance
    work.scores[component] = mixture.log_weights[component] - 0.5 * (
        log_determinant + df * math.log(distance)
    )


@helper
def _tilt(
    dropout: Dropout, feature: int, sample: int, mean: float, variance: float
) -> tuple[float, float, float]:
    """Return one gap's probability, and how that moves the mean and the variance of its value."""
    rate = dropout.random_rate[feature, sample]
    side = dropout.side[feature, sample]
    depth = side * (dropout.midpoint[feature, sample] - mean)
    below = first = second = 0.0
    for tail in range(2):
        own = TAIL_VARIANCES[tail] * variance
        spread = math.sqrt(own + dropout.softness[feature, sample] ** 2)
        mass = TAIL_SHARES[tail] * normal_cdf(depth / spread)
        density = TAIL_SHARES[tail] * normal_pdf(depth / spread) * own / spread
        below += mass
        first += density
        second += mass * (own - variance) - density * own * depth / (spread * spread)
    probability = gap_probability(rate, below)
    if rate == 0.0 and below < _IMPOSSIBLE:  # A stated limit holds, however far away.
        return probability, side * depth, -_NARROWEST * variance
    shift = (1.0 - rate) * first / probability
    return (
        probability,
        -side * shift,
        max((1.0 - rate) * second / probability - shift * shift, -_NARROWEST * variance),
    )


@helper
def _weigh_gaps(
    dropout: Dropout, feature: int, gaps: Ints, mixture: Components, component: int, work: _Work
) -> None:
    """Condition one component on each gap in turn, matching moments (Minka 2001, chapter 3)."""
    residuals = work.residuals[component]
    covariance = work.covariances[component]
    slopes = work.vector
    for one in range(len(gaps)):
        if dropout.random_rate[feature, gaps[one]] == 1.0:
            continue
        mean = mixture.means[component, gaps[one]] + residuals[gaps[one]]
        probability, shift, widening = _tilt(dropout, feature, gaps[one], mean, covariance[one, one])
        work.scores[component] += math.log(probability)
        for other in range(len(gaps)):
            slopes[other] = covariance[one, other] / covariance[one, one]
        for row in range(len(gaps)):
            residuals[gaps[row]] += slopes[row] * shift
            for column in range(len(gaps)):
                covariance[row, column] += widening * slopes[row] * slopes[column]
    distance = DF + _quadratic_form(mixture.precisions[component], residuals, work.vector)
    for one in range(len(gaps)):
        for other in range(len(gaps)):
            distance += covariance[one, other] * mixture.precisions[component, gaps[one], gaps[other]]
    work.weights[component] = (DF + len(residuals)) / distance


@helper
def _weigh_components(
    values: Floats, dropout: Dropout, feature: int, gaps: Ints, mixture: Components, work: _Work
) -> None:
    """Leave each component's posterior, and its probability, in `work`."""
    scores = work.scores
    for component in range(len(scores)):
        _condition(values, gaps, mixture, component, work)
    telling = False
    for gap in gaps:
        telling |= len(dropout.random_rate) > 0 and dropout.random_rate[feature, gap] < 1.0
    best = greatest_of(scores)
    for component in range(len(scores) if telling else 0):
        if scores[component] > best - _HOPELESS:
            _weigh_gaps(dropout, feature, gaps, mixture, component, work)
        else:
            scores[component] = -np.inf
    best = greatest_of(scores)
    total = 0.0
    for component in range(len(scores)):
        odds = math.exp((scores[component] - best) / _TEMPERATURE)
        scores[component] = odds if odds > _NEGLIGIBLE else 0.0
        total += scores[component]
    for component in range(len(scores)):
        scores[component] /= total


@helper
def _accumulate(gaps: Ints, component: int, work: _Work, sums: Sums) -> None:
    residuals = work.residuals[component]
    weight = work.scores[component] * work.weights[component]
    sums.counts[component] += work.scores[component]
    sums.weights[component] += weight
    second = sums.second[component]
    for one in range(len(residuals)):
        weighted = weight * residuals[one]
        sums.first[component, one] += weighted
        for other in range(len(residuals)):
            second[one, other] += weighted * residuals[other]
    for one in range(len(gaps)):
        for other in range(len(gaps)):
            second[gaps[one], gaps[other]] += weight * work.covariances[component, one, other]


@kernel
def expect(
    values: Floats,
    dropout: Dropout,
    mixture: Components,
    picks: Floats,
    noise: Floats,
    sums: Sums,
    out: Moments,
) -> None:
    """The E step over (features, samples) `values`: add to `sums`, and to each cell's posterior moments.

    `dropout` may be empty. If uniform `picks` and `noise` of unit variance are given, each feature takes
    one component and its gaps a draw.
    """
    work = _new_work(len(mixture.means), values.shape[1])
    places = np.empty(values.shape[1], np.int64)
    for feature in range(len(values)):
        gaps = places[: _find_gaps(values[feature], places)]
        _weigh_components(values[feature], dropout, feature, gaps, mixture, work)
        if len(picks):
            _draw(gaps, picks[feature], noise[feature], work)
        for component in range(len(work.scores)):
            probability = work.scores[component]
            if probability == 0.0:
                continue
            _accumulate(gaps, component, work, sums)
            for one in range(len(gaps)):
                mean = mixture.means[component, gaps[one]] + work.residuals[component, gaps[one]]
                out.means[feature, gaps[one]] += probability * mean
                out.variances[feature, gaps[one]] += probability * (
                    work.covariances[component, one, one] + mean * mean
                )
        for gap in gaps:
            out.variances[feature, gap] = max(
                out.variances[feature, gap] - out.means[feature, gap] ** 2, 1e-12
            )


@helper
def _draw(gaps: Ints, pick: float, noise: Floats, work: _Work) -> None:
    """Give one component all the probability, and move its gaps by its Cholesky factor times the noise."""
    chosen = 0
    for component in range(len(work.scores)):
        if pick >= 0.0 and work.scores[component] > 0.0:
            chosen = component
        pick -= work.scores[component]
        work.scores[component] = 0.0
    work.scores[chosen] = 1.0
    covariance = work.covariances[chosen]
    for one in range(len(gaps)):
        pivot = max(covariance[one, one], 1e-300)
        for row in range(one, len(gaps)):
            work.residuals[chosen, gaps[row]] += covariance[one, row] / math.sqrt(pivot) * noise[one]
        for row in range(one + 1, len(gaps)):
            for column in range(one + 1, len(gaps)):
                covariance[row, column] -= covariance[one, row] * covariance[one, column] / pivot


@kernel
def hold_out(values: Floats, mixture: Components, out: Moments) -> None:
    """Predict every cell from its feature's other observed values, under the first component."""
    work = _new_work(len(mixture.means), values.shape[1])
    places = np.empty(values.shape[1], np.int64)
    precision = mixture.precisions[0]
    covariance = work.covariances[0]
    for feature in range(len(values)):
        gaps = places[: _find_gaps(values[feature], places)]
        _condition(values[feature], gaps, mixture, np.int64(0), work)
        df = DF + values.shape[1] - len(gaps)
        scale = df / (df - 2.0) / work.weights[0]
        _quadratic_form(precision, work.residuals[0], work.vector)
        for sample in range(values.shape[1]):
            if not np.isnan(values[feature, sample]):
                own = precision[sample, sample]
                for one in range(len(gaps)):
                    for other in range(len(gaps)):
                        own -= (
                            precision[sample, gaps[one]]
                            * covariance[one, other]
                            * precision[sample, gaps[other]]
                            / scale
                        )
                out.means[feature, sample] = values[feature, sample] - work.vector[sample] / own
                out.variances[feature, sample] = scale / own
        for one in range(len(gaps)):
            out.means[feature, gaps[one]] = mixture.means[0, gaps[one]] + work.residuals[0, gaps[one]]
            out.variances[feature, gaps[one]] = covariance[one, one]
