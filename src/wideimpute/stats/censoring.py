"""What a gap says about its value: a prediction, conditioned on the cell having gone missing.

The moments are those of a selection model (Heckman 1979): the value and the limit's noise are jointly
normal, and the cell is lost where their difference lies in a window.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri_exp

from wideimpute.arrays import Floats
from wideimpute.kernels.dropout import TAIL_SHARES, TAIL_VARIANCES

_FURTHEST = 30.0
_SHARES = np.array(TAIL_SHARES)[:, None]
_WIDTHS = np.sqrt(TAIL_VARIANCES)[:, None]


class DropoutCurve(NamedTuple):
    """P(gap | x) = π + (1 - π) Φ((midpoint - x) / softness), for each column or each gap.

    π is the `random_rate`. At 1 a gap says nothing. A cell known to be low has π = 0 and no softness.
    """

    random_rate: Floats
    midpoint: Floats
    softness: Floats
    floor: Floats
    """What a low value cannot lie under. Finite only where the softness is 0."""
    typical_spread: Floats
    """The residual spread that columns in the same unit suggest, or 0."""


def flat_curve(size: int) -> DropoutCurve:
    return DropoutCurve(np.ones(size), np.zeros(size), np.zeros(size), np.full(size, -np.inf), np.zeros(size))


def low_given_gap(random_rate: Floats | float, below: Floats) -> Floats:
    """Return the probability that a gap is a low value, from that of its value lying `below` the limit."""
    low = (1 - random_rate) * below
    return np.asarray(low / (low + random_rate + 1e-300))


def probability_low(means: Floats, spreads: Floats, midpoints: Floats, softness: Floats) -> Floats:
    """Return the probability that a predicted value is lost to the limit."""
    parts = (
        share * ndtr((midpoints - means) / np.hypot(width * spreads, softness))
        for share, width in zip(_SHARES, _WIDTHS, strict=True)
    )
    return sum(parts, np.zeros_like(means))


class _Windows(NamedTuple):
    """Being low means that a standard normal variable, correlated with the value, lies in a window.

    Each array is (mixture components, gaps).
    """

    start: Floats
    stop: Floats
    log_mass: Floats
    loading: Floats
    """The covariance of the value with that variable. Negative where the window is mirrored."""
    weights: Floats
    """The probability that the gap is a low value from this component."""


def _windows(means: Floats, spreads: Floats, curve: DropoutCurve) -> _Windows:
    spreads = _WIDTHS * spreads
    total = np.hypot(spreads, curve.softness)
    start, stop = (curve.floor - means) / total, (curve.midpoint - means) / total
    # Φ keeps its precision only in the lower tail.
    mirrored = start > 0
    start, stop = np.where(mirrored, -stop, start), np.where(mirrored, -start, stop)
    start = np.maximum(np.minimum(start, stop - 1e-6), np.minimum(stop, 0) - _FURTHEST)
    stop = np.minimum(stop, _FURTHEST)
    log_mass = log_ndtr(stop)
    if np.isfinite(curve.floor).any():
        log_mass += np.log(-np.expm1(np.minimum(log_ndtr(start) - log_mass, -1e-300)))
    with np.errstate(divide="ignore"):
        causes = np.vstack([np.log(_SHARES * (1 - curve.random_rate)) + log_mass, np.log(curve.random_rate)])
    odds = np.exp(causes - causes.max(axis=0))
    return _Windows(
        start,
        stop,
        log_mass,
        np.where(mirrored, -1, 1) * spreads * spreads / total,
        odds[:-1] / odds.sum(axis=0),
    )


def gap_moments(means: Floats, spreads: Floats, curve: DropoutCurve) -> tuple[Floats, Floats]:
    """Return the mean and variance of each gap's value."""
    start, stop, log_mass, loading, weights = _windows(means, spreads, curve)
    # Far in the tail the window's mass is all at its end, and these ratios lose their digits.
    with np.errstate(over="ignore", invalid="ignore"):
        at_start, at_stop = (
            np.exp(-edge * edge / 2 - log_mass) / np.sqrt(2 * np.pi) for edge in (start, stop)
        )
        first = np.where(stop < -1e3, stop, np.clip(at_start - at_stop, start, stop))
        second = np.fmin(np.fmax(1 + start * at_start - stop * at_stop, first * first), first * first + 1)
    shift = (weights * loading * first).sum(axis=0)
    extra = (weights * (np.square(spreads) * (_WIDTHS * _WIDTHS - 1) + loading * loading * (second - 1))).sum(
        axis=0
    )
    return means + shift, np.maximum(np.square(spreads) + extra - shift * shift, 0.0)


def gap_draws(means: Floats, spreads: Floats, curve: DropoutCurve, rng: np.random.Generator) -> Floats:
    """Return a random value for each gap."""
    noise = rng.standard_normal(len(means))
    if not (curve.random_rate < 1).any():
        return means + spreads * noise
    windows, (pick, place) = _windows(means, spreads, curve), rng.random((2, len(means)))
    component = (pick >= windows.weights[0]).astype(np.int64)
    start, stop, log_mass, loading, _ = (part[component, np.arange(len(means))] for part in windows)
    inside = np.clip(
        ndtri_exp(np.minimum(np.logaddexp(log_ndtr(start), np.log1p(-place) + log_mass), 0.0)), start, stop
    )
    rest = np.sqrt(np.maximum(np.square(_WIDTHS[component, 0] * spreads) - loading * loading, 0.0))
    return means + np.where(
        pick < windows.weights.sum(axis=0), loading * inside + rest * noise, spreads * noise
    )
