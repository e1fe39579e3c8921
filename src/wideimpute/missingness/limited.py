"""Which columns have a limit of their own, when only some do."""

import numpy as np
from scipy.special import softmax

from wideimpute.arrays import Floats, Ints, evenly

_LOW_SHARES = np.array([0.0, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.55, 0.7, 0.85])
_MOST_COLUMNS = 2000
_ROUNDS = 200
_NEGLIGIBLE = 0.01
"""Below this a column's gaps are plainly random, and its intervals need no widening."""


def probability_limited(gaps: Ints, observed: Ints, random_rate: float) -> Floats:
    """Return each column's probability of having lost more cells than the random rate takes.

    The shares that limits take have a distribution on a grid, fitted by EM (Laird 1978).
    """
    rates = random_rate + (1 - random_rate) * _LOW_SHARES
    log_likelihoods = np.outer(gaps, np.log(rates)) + np.outer(observed, np.log1p(-rates))
    likelihoods = softmax(log_likelihoods[evenly(len(gaps), _MOST_COLUMNS)], axis=1)
    prior = np.full(len(rates), 1 / len(rates))
    for _ in range(_ROUNDS):
        prior = prior * (likelihoods / (likelihoods @ prior)[:, None]).mean(axis=0) + 1e-12
    limited = 1 - softmax(log_likelihoods + np.log(prior), axis=1)[:, 0]
    return np.where(limited < _NEGLIGIBLE, 0.0, limited)
