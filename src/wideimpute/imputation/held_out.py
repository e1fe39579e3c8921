"""How far the fills and their intervals can be trusted, judged on cells hidden before fitting.

A method's own held-out errors are too small: its predictors were chosen on the same rows, and other
columns' fills have seen the target. They only rank the columns here; hidden cells set the level.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.repeats import find_repeats
from wideimpute.data.samples import subject_codes
from wideimpute.data.table import Table, varying
from wideimpute.imputation.models import Model
from wideimpute.imputation.sampled import sample_features, sample_rows
from wideimpute.imputation.tally import Tally
from wideimpute.imputation.training import Settings, Trained, train
from wideimpute.missingness.mechanism import Mechanism
from wideimpute.missingness.patterns import LEAST_LEFT, hide_like_gaps
from wideimpute.missingness.unmeasured import UnmeasuredBlock, find_unmeasured
from wideimpute.runtime.progress import Progress

PROBABILITIES = np.linspace(0, 1, 201)
"""Where the quantiles of the standardised errors are kept."""
_HIDDEN_SHARE = 0.1
_MOST_ROUNDS = 10
_ROUNDS_FOR_BLOCKS = 5
"""A block is hidden in a few samples at a time, and samples differ."""
_ENOUGH_CELLS = 2_500
_AFFORDABLE_CELLS = 2_000_000
_LEAST_FOR_QUANTILES = 400
_LEAST_AT_ALL = 20


class HeldOut(NamedTuple):
    r2: Floats
    """Each gappy column's, against its mean. For a category, the share of its mode's errors avoided."""
    scattered: Floats
    in_blocks: Floats
    """How many predicted standard deviations the hidden values lay from their fills."""


def hold_out(
    table: Table,
    settings: Settings,
    model: Model,
    blocks: list[UnmeasuredBlock] | None,
    progress: Progress | None = None,
) -> HeldOut:
    """Hide cells in the pattern of the real gaps, and fit again without them.

    The `model` and the `blocks` are those of the whole table. Without blocks, they are sought.
    """
    judged = _judged(table)
    if not judged.any():
        return HeldOut(np.full(len(judged), np.nan), np.empty(0), np.empty(0))
    if blocks is None:
        blocks = find_unmeasured(table)
    part, features = _sample(table, blocks, settings.seed)
    part_blocks = blocks if part is table else find_unmeasured(part)
    tally = Tally(part)
    residuals = []
    masks, rounds = _masks(part, part_blocks, settings.seed)
    optimism = None if part is table else model.training_optimism()
    if optimism is None:
        probes = _probes(part, masks, rounds, settings, progress)
    else:
        probes = _replayed_probes(part, masks, model, optimism)
    for hidden, probe, trained in probes:
        tally.add(hidden, probe, trained.fills, trained.model.own_errors(part.shape[1]))
        residuals.append(_residuals(part, hidden, trained, optimism or 1.0))
    r2 = tally.r2(table, features, judged, blocks, model.own_errors(table.shape[1]))
    return HeldOut(r2, *map(np.concatenate, zip(*residuals, strict=True)))


def _judged(table: Table) -> Bools:
    counts = np.count_nonzero(~table.gaps, axis=0)
    return np.asarray(varying(table.values) & (counts >= LEAST_LEFT) & (counts < table.shape[0]))


def _sample(table: Table, blocks: list[UnmeasuredBlock], seed: int) -> tuple[Table, Ints]:
    """Return the part of a table that is fitted again, and its features' positions."""
    features = sample_features(table, blocks, seed)
    return sample_rows(table, seed) if len(features) == table.shape[1] else table.select_columns(
        features
    ), features


def _masks(table: Table, blocks: list[UnmeasuredBlock], seed: int) -> tuple[Iterator[Bools], int]:
    subjects = subject_codes(table)
    repeats = find_repeats(table) if subjects is None else subjects
    hideable = np.count_nonzero(~table.gaps & _judged(table))
    rounds = _rounds(max(int(hideable), 1), table.values.size, _ROUNDS_FOR_BLOCKS if blocks else 1)
    rng = np.random.default_rng([seed, _MOST_ROUNDS])
    return (hide_like_gaps(table, _HIDDEN_SHARE, rng, blocks, repeats) for _ in range(rounds)), rounds


def error_quantiles(table: Table, settings: Settings, held_out: HeldOut) -> Floats:
    """Return the quantiles of the standardised errors: a row for scattered gaps, and one for blocks.

    Intervals that are as wide as these say are split conformal ones (Lei and others 2018).
    """
    scattered = held_out.scattered
    if len(scattered) < _LEAST_FOR_QUANTILES:
        scattered = np.concatenate(
            [scattered, *_scattered_residuals(sample_rows(table, settings.seed), settings)]
        )
    if len(scattered) < _LEAST_AT_ALL:
        return np.empty((0, len(PROBABILITIES)))
    in_blocks = held_out.in_blocks if len(held_out.in_blocks) >= _LEAST_FOR_QUANTILES / 4 else scattered
    return np.array([np.quantile(part, PROBABILITIES, method="weibull") for part in (scattered, in_blocks)])


def _scattered_residuals(table: Table, settings: Settings) -> Iterator[Floats]:
    """Hide cells of any numeric columns, for a table whose own gaps are too few to imitate."""
    cells = ~table.gaps & varying(table.values)
    cells[:, list(table.levels)] = False
    rng = np.random.default_rng([settings.seed, _ENOUGH_CELLS])
    enough = int(_ENOUGH_CELLS / _HIDDEN_SHARE / len(cells)) + 1
    cells[:, rng.permutation(np.flatnonzero(cells.any(axis=0)))[max(enough, 20) :]] = False
    if not cells.any():
        return
    rounds = _rounds(cells.sum(), cells.size, 1)
    masks = (cells & (rng.random(cells.shape) < _HIDDEN_SHARE) for _ in range(rounds))
    masks = (mask & ((cells & ~mask).sum(axis=0) >= LEAST_LEFT) for mask in masks)
    for hidden, _, trained in _probes(table, masks, rounds, settings, None):
        yield _residuals(table, hidden, trained)[0]


def _rounds(hideable: int, size: int, least: int) -> int:
    wanted = max(_ENOUGH_CELLS / _HIDDEN_SHARE / hideable, least)
    return int(np.clip(min(wanted, _AFFORDABLE_CELLS / size), 1, _MOST_ROUNDS))


def _probes(
    table: Table, masks: Iterator[Bools], rounds: int, settings: Settings, progress: Progress | None
) -> Iterator[tuple[Bools, Table, Trained]]:
    # The hidden cells were all detected, so no correction for a limit applies to them.
    settings = settings._replace(mechanism="random")
    for number, hidden in enumerate(masks):
        probe = replace(table, values=np.where(hidden, np.nan, table.values))
        yield hidden, probe, train(probe, settings, _part(progress, number, rounds), keep_variances=True)


def _replayed_probes(
    table: Table, masks: Iterator[Bools], model: Model, optimism: float
) -> Iterator[tuple[Bools, Table, Trained]]:
    """Spare a huge table its second fit, where it is known how much the first flatters its own rows."""
    for hidden in masks:
        probe = replace(table, values=np.where(hidden, np.nan, table.values))
        prediction = model.predict(probe, np.zeros(table.shape[1], bool))
        fills = prediction.fills()
        fills[hidden] += (optimism - 1) * (fills[hidden] - table.values[hidden])
        yield hidden, probe, Trained(model, fills, Mechanism(), prediction)


def _residuals(table: Table, hidden: Bools, trained: Trained, optimism: float = 1.0) -> tuple[Floats, Floats]:
    if trained.prediction is None:
        return np.empty(0), np.empty(0)
    residuals = trained.prediction.standardised_errors(table.values)
    cells = hidden & ~np.isnan(residuals)
    unmeasured = trained.prediction.evidence.unmeasured
    return optimism * residuals[cells & ~unmeasured], optimism * residuals[cells & unmeasured]


def _part(progress: Progress | None, part: int, parts: int) -> Progress | None:
    if progress is None:
        return None
    return lambda done, total: progress(1000 * part + 1000 * done // max(total, 1), 1000 * parts)
