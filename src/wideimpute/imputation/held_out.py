"""How far the fills and their intervals can be trusted, judged on cells hidden before fitting.

A method's own held-out errors are too small: its predictors were chosen on the same rows, and other
columns' fills have seen the target. They only rank the columns here; hidden cells set the level.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.repeats import find_repeats
from wideimpute.data.samples import subject_codes
from wideimpute.data.table import Table, column_ranges, varying
from wideimpute.imputation.methods.constants import Mean
from wideimpute.imputation.sampled import sample_rows
from wideimpute.imputation.training import Settings, Trained, train
from wideimpute.missingness.patterns import LEAST_LEFT, hide_like_gaps
from wideimpute.missingness.unmeasured import find_unmeasured, unmeasured_cells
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
_CELLS_AT_ONCE = 2**18


class HeldOut(NamedTuple):
    r2: Floats
    """Each gappy column's, against its mean. For a category, the share of its mode's errors avoided."""
    scattered: Floats
    in_blocks: Floats
    """How many predicted standard deviations the hidden values lay from their fills."""


def hold_out(table: Table, settings: Settings, progress: Progress | None = None) -> HeldOut:
    """Hide cells in the pattern of the real gaps, and fit again without them."""
    table = sample_rows(table, settings.seed)
    observed = ~table.gaps
    counts = observed.sum(axis=0)
    judged = varying(table.values) & (counts >= LEAST_LEFT) & (counts < len(observed))
    r2 = np.full(len(counts), np.nan)
    if not judged.any():
        return HeldOut(r2, np.empty(0), np.empty(0))
    blocks = find_unmeasured(table)
    subjects = subject_codes(table)
    repeats = find_repeats(table) if subjects is None else subjects
    rounds = _rounds((observed & judged).sum(), observed.size, _ROUNDS_FOR_BLOCKS if blocks else 1)
    rng = np.random.default_rng([settings.seed, _MOST_ROUNDS])
    masks = (hide_like_gaps(table, _HIDDEN_SHARE, rng, blocks, repeats) for _ in range(rounds))
    scale = np.where(varying(table.values), _spreads(table, observed), np.inf)
    ours, means, hints, tried = np.zeros((4, len(counts)))
    surprises, trials = [], []
    for hidden, probe, trained in _probes(table, masks, rounds, settings, progress):
        cells = np.nonzero(hidden)
        our_errors = _squared_errors(table, cells, trained.fills[cells], scale)
        mean_errors = _squared_errors(table, cells, Mean().filler(probe).values[cells[1]], scale)
        ours += our_errors
        means += mean_errors
        lost = mean_errors > 0
        trials.append(((counts - hidden.sum(axis=0))[lost], our_errors[lost] / mean_errors[lost]))
        hints += trained.model.own_errors(len(counts)) / rounds
        tried += hidden.sum(axis=0)
        surprises.append(_surprises(table, hidden, trained))
    unseen = np.maximum(counts - tried, 0)
    in_blocks = 2 * unmeasured_cells(blocks, table.shape).sum(axis=0) > len(observed) - counts
    for kind in (judged & in_blocks, judged & ~in_blocks):
        if tried[kind].any():
            r2[kind] = 1 - _shrunk_ratios(ours[kind], means[kind], hints[kind], unseen[kind])
    by_plex = (
        judged
        & in_blocks
        & unmeasured_cells([b for b in blocks if b.kind == "plex"], table.shape).any(axis=0)
    )
    if by_plex.any() and tried.any():
        r2[by_plex] = 1 - _ratios_of_the_like(
            counts[by_plex], *map(np.concatenate, zip(*trials, strict=True))
        )
    return HeldOut(r2, *map(np.concatenate, zip(*surprises, strict=True)))


def error_quantiles(table: Table, settings: Settings, held_out: HeldOut) -> Floats:
    """Return the quantiles of the standardised errors: a row for scattered gaps, and one for blocks.

    Intervals that are as wide as these say are split conformal ones (Lei and others 2018).
    """
    scattered = held_out.scattered
    if len(scattered) < _LEAST_FOR_QUANTILES:
        scattered = np.concatenate(
            [scattered, *_scattered_surprises(sample_rows(table, settings.seed), settings)]
        )
    if len(scattered) < _LEAST_AT_ALL:
        return np.empty((0, len(PROBABILITIES)))
    in_blocks = held_out.in_blocks if len(held_out.in_blocks) >= _LEAST_FOR_QUANTILES / 4 else scattered
    return np.array([np.quantile(part, PROBABILITIES, method="weibull") for part in (scattered, in_blocks)])


def _scattered_surprises(table: Table, settings: Settings) -> Iterator[Floats]:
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
        yield _surprises(table, hidden, trained)[0]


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


def _surprises(table: Table, hidden: Bools, trained: Trained) -> tuple[Floats, Floats]:
    if trained.prediction is None:
        return np.empty(0), np.empty(0)
    surprises = trained.prediction.standardised_errors(table.values)
    cells = hidden & ~np.isnan(surprises)
    unmeasured = trained.prediction.evidence.unmeasured
    return surprises[cells & ~unmeasured], surprises[cells & unmeasured]


def _errors(table: Table, differences: Floats, columns: Any) -> Floats:
    """Return the size of each error in these columns, which is 1 for a wrong level."""
    sizes = np.abs(differences)
    return np.where(np.isin(columns, list(table.levels)), sizes > 0, sizes) if table.levels else sizes


def _squared_errors(table: Table, cells: tuple[Ints, ...], fills: Floats, scale: Floats) -> Floats:
    columns = cells[1]
    errors = _errors(table, fills.astype(np.float64) - table.values[cells], columns)
    return np.bincount(columns, np.square(errors / scale[columns]), len(scale)).astype(np.float64)


def _spreads(table: Table, cells: Bools) -> Floats:
    """Return the mean's root mean square error in each column, without overflow."""
    means = Mean().filler(table).values.astype(np.float64)
    columns = np.arange(table.shape[1])
    size = np.fmax(*(_errors(table, end - means, columns) for end in column_ranges(table.values))) + 1e-300
    squares = np.zeros(len(columns))
    for rows in np.array_split(np.arange(len(cells)), min(cells.size // _CELLS_AT_ONCE + 1, len(cells))):
        errors = _errors(table, table.values[rows] - means, columns)
        squares += np.square(np.where(cells[rows], errors, 0.0) / size).sum(axis=0)
    return np.sqrt(squares / np.maximum(cells.sum(axis=0), 1)) * size + 1e-300  # type: ignore[no-any-return]


def _shrunk_ratios(ours: Floats, means: Floats, hints: Floats, unseen: Any) -> Floats:
    """Blend each column's own ratio of errors with the one that the table's trend in `hints` predicts."""
    weights = np.minimum(means, np.quantile(means, 0.9)) + 1e-9
    ratios = np.minimum((ours + 1e-9) / (means + 1e-9), 1e3)
    centred = hints - np.average(hints, weights=weights)
    spread = np.average(np.square(centred), weights=weights)
    slope = max(np.average(centred * ratios, weights=weights) / (spread + 1e-4), 0.0)
    level = np.average(ratios, weights=weights)
    trend = np.clip(level + slope * centred, 0.0, max(level, 1.0))
    trust = np.minimum(unseen, 40 if spread > 1e-4 else 8) + 1e-9
    return (ours + trust * trend) / (means + trust)  # type: ignore[no-any-return]


def _ratios_of_the_like(counts: Ints, counts_left: Ints, ratios: Floats) -> Floats:
    """Give each feature the median ratio of errors of those that were left with as many values as it has.

    A feature that lacks a plex cannot stand in for itself: without a second one it is far harder to fill.
    """
    distinct, which = np.unique(counts, return_inverse=True)
    distances = (np.abs(counts_left - count) for count in distinct)
    alike = (distance <= np.sort(distance)[:_LEAST_AT_ALL][-1] for distance in distances)
    return np.array([np.median(ratios[trials]) for trials in alike])[which]


def _part(progress: Progress | None, part: int, parts: int) -> Progress | None:
    if progress is None:
        return None
    return lambda done, total: progress(1000 * part + 1000 * done // max(total, 1), 1000 * parts)
