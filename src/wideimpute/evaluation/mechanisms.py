"""Which cells go missing.

Every mechanism gives each cell log-odds of going missing, and an intercept is solved for the rate.
Whatever is estimated comes from the `basis` rows alone, so test rows cannot move the gaps of training rows.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.table import Table, varying
from wideimpute.errors import InputError
from wideimpute.evaluation.imitation import imitation_odds
from wideimpute.evaluation.yardstick import standard_scores
from wideimpute.missingness.patterns import hide_together
from wideimpute.missingness.unmeasured import UnmeasuredBlock

MECHANISMS = ("mcar", "mar", "mnar")
IMITATE = "imitate"
STRENGTHS = {"mar": 1.0, "mnar": 4.0}
"""The change in log-odds for one standard deviation of whatever drives the gaps."""
N_DRIVERS = 3


def check_mechanism(mechanism: str, known: tuple[str, ...] = MECHANISMS) -> str:
    if str(mechanism).lower() not in known:
        raise InputError(f"unknown mechanism {mechanism!r}: choose from {', '.join(known)}")
    return mechanism.lower()


def hide(
    table: Table,
    rate: float | Floats,
    mechanism: str,
    rng: np.random.Generator,
    *,
    columns: Ints | None = None,
    drivers: Ints | None = None,
    basis: Ints | None = None,
    strength: float | None = None,
    imitated: Bools | None = None,
) -> Bools:
    """Return a mask that hides, on average, `rate` of the observed cells in each of `columns`.

    `imitate` holds the rate over the whole table instead, and learns from the `imitated` gaps if not
    from all. One generator state gives nested masks for rising rates.
    """
    columns = np.arange(table.shape[1]) if columns is None else columns
    basis = np.arange(table.shape[0]) if basis is None else basis
    strength = STRENGTHS.get(mechanism, 0.0) if strength is None else strength
    chosen = table.select_columns(columns)
    observed, draws = ~chosen.gaps, rng.random(chosen.shape)
    hidden = np.zeros(table.shape, bool)
    hidden[:, columns] = observed & (draws < rate)
    if mechanism == "mcar":
        return hidden
    if mechanism == "mar":
        drivers = _pick_drivers(table, columns, basis, rng) if drivers is None else drivers
        # A driver that must lose cells too does so at random, and acts only through those that remain.
        seen = np.where(hidden[:, drivers], 0.0, standard_scores(table.select_columns(drivers), basis))
        total = seen.sum(axis=1, keepdims=True)
        odds = strength * (total - total[basis].mean()) / (total[basis].std() or np.inf)
        odds = odds * ~np.isin(columns, drivers)
    elif mechanism == "mnar":
        odds = -strength * standard_scores(chosen, basis)
    else:
        odds = imitation_odds(chosen, basis, None if imitated is None else imitated[:, columns])
    shift = _intercept(odds[basis], observed[basis], rate, axis=None if mechanism == IMITATE else 0)
    hidden[:, columns] = observed & (draws < expit(odds + shift))
    return hidden


def hide_in_pattern(
    table: Table,
    rate: float,
    rng: np.random.Generator,
    basis: Ints,
    blocks: Sequence[UnmeasuredBlock],
    repeats: Ints,
) -> Bools:
    """Imitate the gaps that come in blocks or in all repeats of a sample, and then the scattered ones."""
    together, scattered = hide_together(table, rate, rng, blocks, repeats)
    share = scattered.sum() / max(table.gaps.sum(), 1) if together.any() else 1.0
    if share == 0:
        return together
    return together | hide(table, rate * share, IMITATE, rng, basis=basis, imitated=scattered)


def _pick_drivers(table: Table, columns: Ints, basis: Ints, rng: np.random.Generator) -> Ints:
    """Prefer columns that lose no cells, then those with the fewest gaps."""
    values = table.values[basis]
    usable = varying(values)
    usable[list(table.levels)] = False
    spared = usable & ~np.isin(np.arange(len(usable)), columns)
    if not spared.any() and (not usable.any() or len(columns) < 2):
        raise InputError("MAR gaps need another numeric column to depend on")
    candidates = rng.permutation(np.flatnonzero(spared if spared.any() else usable))
    count = N_DRIVERS if spared.any() else min(N_DRIVERS, len(columns) // 2)
    return candidates[np.argsort(np.isnan(values[:, candidates]).sum(axis=0), kind="stable")[:count]]


def _intercept(odds: Floats, observed: Bools, rate: float | Floats, axis: int | None) -> Floats:
    """Bisect for the shift of the log-odds at which the observed cells' chances average `rate`."""
    wanted = rate * observed.sum(axis=axis)
    shift, step = np.zeros(np.shape(wanted)), np.abs(odds).max() + 20.0
    while step > 1e-3:
        step /= 2
        shift += np.where((expit(odds + shift) * observed).sum(axis=axis) < wanted, step, -step)
    return shift
