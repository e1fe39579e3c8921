"""Counts of pairs and of subsets."""

import numpy as np
from scipy.special import gammaln

from wideimpute.arrays import Floats


def log_choose(total: np.ndarray | int, chosen: np.ndarray | int) -> Floats:
    return np.asarray(gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1))


def share_higher(ones: Floats, others: Floats) -> float:
    """Return the share of pairs in which the first is higher (Mann and Whitney 1947). A tie counts half."""
    others = np.sort(others)
    beaten = others.searchsorted(ones, "left") + others.searchsorted(ones, "right")
    return float(beaten.sum() / (2 * len(ones) * len(others)))
