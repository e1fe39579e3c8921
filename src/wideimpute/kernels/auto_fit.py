"""Fitting the default method's models, whose terms `kernels.auto` describes.

All of a target's work is here. Small NumPy steps around it would hold the GIL, and stall other threads.
"""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Indices, Ints, Singles
from wideimpute.kernels.auto import expand
from wideimpute.kernels.dense import add_gram, gather, marked, matrix, padded
from wideimpute.kernels.jit import helper, kernel
from wideimpute.kernels.prior import INTERCEPT_VARIANCE, Neighbourhood, Plan, Prior, choose_prior
from wideimpute.kernels.ridge import TAILS, dot, fit_ridge


class Factors(NamedTuple):
    """The part of every model that draws on all columns. Zeros pad the factors to whole lanes."""

    loadings: Singles
    """(columns, factors) From a row to its factor scores."""
    scores: Singles
    """(factors, rows) The rows' scores or, in the dual form, what turns row weights into coefficients."""
    gram: Singles
    """(rows, rows) The shared kernel in the dual form, and otherwise empty."""
    influence: Singles
    """(columns,) Each column's weight in that kernel. They sum to 1."""


class Training(NamedTuple):
    """The design, and what is known of its noise."""

    columns: Singles
    """(design columns, rows)"""
    row_noise: Floats
    column_noise: Floats
    fill_variances: Floats
    """(design columns,) The variance of a column's fills, averaged over all its cells."""
    observed: float
    """The share of cells that are no fills."""


class Batch(NamedTuple):
    """Each part has a row for each target."""

    columns: Indices
    own: Indices
    weights: Singles
    neighbours: Indices
    strengths: Singles
    evidence: Floats


@kernel
def fit_models(
    training: Training,
    factors: Factors,
    plan: Plan,
    batch: Batch,
    terms: Singles,
    factor_terms: Singles,
    held_out: Singles,
) -> None:
    """Fill in each target's coefficients, and its leave-one-out predictions on its weighted rows."""
    dual, count = plan.factors < 0, terms.shape[1]
    for target in range(len(terms)):
        column, rows = batch.columns[target], marked(batch.weights[target] > 0)
        near = _neighbourhood(training, factors, batch, target, len(rows))
        prior = choose_prior(plan, near, count, training.column_noise[column], training.observed)
        features, source = _system(training.columns, factors, plan, batch, target, rows, prior)
        response, noise, errors = np.empty(len(rows)), np.empty(len(rows)), np.empty(len(rows))
        for place in range(len(rows)):
            response[place] = training.columns[column, rows[place]]
            noise[place] = training.row_noise[rows[place]]
        robust = not plan.rough and _is_many_valued(response)
        mean = _centre(response)
        solution = fit_ridge(
            source, dual, response, noise, prior.fill_variances,
            prior.first_penalty, prior.least_penalty, robust, plan.rough, plan.steps, errors,
        )  # fmt: skip

        row_terms = np.zeros(training.columns.shape[1])
        for place in range(len(rows)):
            held_out[target, rows[place]] = mean + response[place] - errors[place]
            row_terms[rows[place]] = prior.share * solution[place] if dual else 0.0
        for place in range(count):
            scaled = dot(features[place], solution) if dual else solution[place]
            terms[target, place] = np.sqrt(prior.variances[place]) * scaled
        for factor in range(len(factors.scores)):
            factor_terms[target, factor] = (
                dot(factors.scores[factor], row_terms)
                if dual
                else np.sqrt(prior.share) * solution[count + factor]
            )
        # A heavy penalty has already held the intercept at the mean.
        pull = INTERCEPT_VARIANCE * len(rows)
        terms[target, -1] += mean + pull / (pull + prior.first_penalty) * _bias(errors, noise, robust)


@helper
def _neighbourhood(
    training: Training, factors: Factors, batch: Batch, target: int, rows: int
) -> Neighbourhood:
    neighbours = batch.neighbours[target]
    influence, fill_variances = np.empty(len(neighbours)), np.empty(len(neighbours))
    for place in range(len(neighbours)):
        influence[place] = factors.influence[neighbours[place]]
        fill_variances[place] = training.fill_variances[neighbours[place]] * rows
    return Neighbourhood(batch.strengths[target], influence, fill_variances, batch.evidence[target])


@helper
def _system(
    columns: Singles, factors: Factors, plan: Plan, batch: Batch, target: int, rows: Ints, prior: Prior
) -> tuple[Singles, Singles]:
    """Return the terms on these rows, scaled by their prior, and the `source` for `fit_ridge`."""
    dual, count, rank = plan.factors < 0, len(prior.variances), len(factors.scores)
    size, start, stop = padded(len(rows)), batch.own[target, 0], batch.own[target, 1]
    features = matrix(count if dual else padded(count + rank), size)
    for place in range(plan.neighbours):
        gather(columns[batch.neighbours[target, place]], rows, features[place])
    expand(features, plan.neighbours, plan.stepped, plan.paired)
    itself = matrix(np.int64(stop - start), size)
    for column in range(start, stop):
        gather(columns[column], rows, itself[column - start])
    for factor in range(0 if dual else rank):
        gather(factors.scores[factor], rows, features[count + factor])
        for column in range(start, stop):
            _add_scaled(features[count + factor], -factors.loadings[column, factor], itself[column - start])
    for place in range(len(features)):
        scale = np.float32(np.sqrt(prior.variances[place] if place < count else prior.share))
        for row in range(size):
            features[place, row] *= scale
        for row in range(len(rows), size):
            features[place, row] = 0.0
    if not dual:
        return features, features
    square = _shared_kernel(factors.gram, rows, itself, factors.influence[start:stop], prior.share)
    add_gram(square, features, count)
    return features, square


@helper
def _add_scaled(out: Singles, scale: float, source: Singles) -> None:
    for place in range(len(out)):
        out[place] += np.float32(scale) * source[place]


@helper
def _shared_kernel(gram: Singles, rows: Ints, own: Singles, influence: Singles, share: float) -> Singles:
    """The upper triangle of the kernel of all columns but the target's `own`, on its rows."""
    size = own.shape[1]
    square = matrix(size, size)
    for place in range(len(rows)):
        line = square[place, place:]
        gather(gram[rows[place]], rows[place:], line)
        for column in range(len(own)):
            _add_scaled(line, -influence[column] * own[column, place], own[column, place:])
        for cell in range(len(line)):
            line[cell] *= np.float32(share)
    return square


@helper
def _is_many_valued(values: Floats) -> bool:
    """In a column with two values, such as an indicator, the rarer is no outlier."""
    other = values[0] if len(values) else 0.0
    for value in values:
        if value != values[0] and other != values[0] and value != other:
            return True
        other = value if value != values[0] else other
    return False


@helper
def _centre(values: Floats) -> float:
    """Take off the mean, and return it."""
    mean = 0.0
    for value in values:
        mean += value / len(values)
    for place in range(len(values)):
        values[place] -= mean
    return mean


@helper
def _bias(errors: Floats, noise: Floats, robust: bool) -> float:
    """Discounting noisy rows draws a fit from the mean of skewed errors towards their mode: by this much."""
    mean, typical = 0.0, 1e-30
    for row in range(len(errors)):
        mean += errors[row] / len(errors)
        typical += errors[row] ** 2 / noise[row] / len(errors)
    weighted = weights = 0.0
    for row in range(len(errors)):
        weight = 1 / (noise[row] * TAILS + (errors[row] ** 2 / typical if robust else 0.0))
        weighted += weight * errors[row]
        weights += weight
    return mean - weighted / weights
