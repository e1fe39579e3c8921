"""Weighted least squares for one feature after another, with an intercept for each block of samples."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Ints
from wideimpute.kernels.doubles import invert, multiply
from wideimpute.kernels.jit import helper, kernel


class Regressors(NamedTuple):
    matrix: Floats
    """(samples, coefficients)"""
    blocks: Ints
    """Each sample's subject or batch, from 0. Their intercepts are swept out, so thousands cost nothing."""
    contrasts: Floats
    """(contrasts, coefficients)"""


class Solutions(NamedTuple):
    fitted: Floats
    """(features, samples)"""
    estimates: Floats
    variances: Floats
    """(features, contrasts), the variances for a residual variance of 1."""
    ranks: Floats
    """(features,) The trace of the hat matrix."""
    directions: Floats
    """(features, contrasts, samples) How the fit moves when a contrast is forced up by 1."""


@helper
def _centre(
    regressors: Regressors, responses: Floats, weights: Floats, means: Floats, centred: Floats
) -> int:
    """Take each block's weighted means off the regressors and, in the last column, the responses.

    Returns the number of blocks that have any weight.
    """
    samples, width = regressors.matrix.shape
    totals = np.zeros(len(means))
    means[:] = 0.0
    for sample in range(samples):
        block = regressors.blocks[sample]
        totals[block] += weights[sample]
        means[block, width] += weights[sample] * responses[sample]
        for column in range(width):
            means[block, column] += weights[sample] * regressors.matrix[sample, column]
    used = 0
    for block in range(len(means)):
        if totals[block] > 0:
            used += 1
            for column in range(width + 1):
                means[block, column] /= totals[block]
    for sample in range(samples):
        block = regressors.blocks[sample]
        centred[sample, width] = responses[sample] - means[block, width]
        for column in range(width):
            centred[sample, column] = regressors.matrix[sample, column] - means[block, column]
    return used


@kernel
def solve(regressors: Regressors, responses: Floats, weights: Floats, ridges: Floats, out: Solutions) -> None:
    """Fit (features, samples) finite `responses`. A positive ridge keeps every feature solvable."""
    samples, width = regressors.matrix.shape
    means = np.empty((regressors.blocks.max() + 1, width + 1))
    centred = np.empty((samples, width + 1))
    inverse = np.empty((width, width))
    products = np.empty(width)
    step = np.empty(width)
    for feature in range(len(responses)):
        rank = float(_centre(regressors, responses[feature], weights[feature], means, centred))
        inverse[:] = 0.0
        products[:] = 0.0
        for sample in range(samples):
            for row in range(width):
                weighted = weights[feature, sample] * centred[sample, row]
                products[row] += weighted * centred[sample, width]
                for column in range(width):
                    inverse[row, column] += weighted * centred[sample, column]
        for row in range(width):
            inverse[row, row] += ridges[feature]
        invert(inverse, width)
        for row in range(width):
            rank += 1.0 - ridges[feature] * inverse[row, row]
        out.ranks[feature] = rank
        multiply(inverse, products, step)
        multiply(regressors.contrasts, step, out.estimates[feature])
        multiply(centred, step, out.fitted[feature])
        for sample in range(samples):
            out.fitted[feature, sample] += means[regressors.blocks[sample], width]
        for contrast in range(len(regressors.contrasts)):
            multiply(inverse, regressors.contrasts[contrast], step)
            variance = 0.0
            for row in range(width):
                variance += step[row] * regressors.contrasts[contrast, row]
            out.variances[feature, contrast] = variance
            for row in range(width):
                step[row] /= variance
            multiply(centred, step, out.directions[feature, contrast])
