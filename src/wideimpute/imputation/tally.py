"""Each feature's R², from the errors on hidden cells."""

from typing import Any

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.table import Table, column_ranges, varying
from wideimpute.imputation.methods.constants import Mean
from wideimpute.imputation.sampled import mostly_unmeasured
from wideimpute.missingness.unmeasured import UnmeasuredBlock, unmeasured_cells

_ALIKE_FEATURES = 20
_CELLS_AT_ONCE = 2**18


class Tally:
    """Sums the squared errors of the fills, and of the columns' means, over rounds of hiding."""

    def __init__(self, table: Table) -> None:
        self._table = table
        observed = ~table.gaps
        self._counts = observed.sum(axis=0)
        self._scale = np.where(varying(table.values), _spreads(table, observed), np.inf)
        self._sums = np.zeros((3, table.shape[1]))
        self._own_errors: list[Floats] = []
        self._trials: list[tuple[Ints, Floats]] = []

    def add(self, hidden: Bools, probe: Table, fills: Floats, own_errors: Floats) -> None:
        table, cells, tried = self._table, np.nonzero(hidden), hidden.sum(axis=0)
        ours = _squared_errors(table, cells, fills[cells], self._scale)
        means = _squared_errors(table, cells, Mean().filler(probe).values[cells[1]], self._scale)
        self._sums += ours, means, tried
        self._own_errors.append(own_errors)
        lost = means > 0
        self._trials.append(((self._counts - tried)[lost], ours[lost] / means[lost]))

    def r2(
        self, whole: Table, features: Ints, judged: Bools, blocks: list[UnmeasuredBlock], own_errors: Floats
    ) -> Floats:
        """Judge a table of which these `features` were tried. Its model's `own_errors` place the others."""
        ours, means, tried = sums = np.zeros((3, whole.shape[1]))
        sums[:, features] = self._sums
        counts = whole.shape[0] - whole.gaps.sum(axis=0)
        unseen = counts.astype(np.float64)
        unseen[features] = np.maximum(self._counts - self._sums[2], 0)
        probed = np.mean(self._own_errors, axis=0)
        hints = own_errors + np.mean(probed - own_errors[features])
        hints[features] = probed
        in_blocks = mostly_unmeasured(whole, blocks)
        r2 = np.full(whole.shape[1], np.nan)
        for kind in (judged & in_blocks, judged & ~in_blocks):
            if tried[kind].any():
                r2[kind] = 1 - _shrunk_ratios(ours[kind], means[kind], hints[kind], unseen[kind])
        plexes = [block for block in blocks if block.kind == "plex"]
        by_plex = judged & in_blocks & unmeasured_cells(plexes, whole.shape).any(axis=0)
        if by_plex.any() and tried.any():
            share = self._table.shape[0] / whole.shape[0]
            trials = map(np.concatenate, zip(*self._trials, strict=True))
            r2[by_plex] = 1 - _ratios_of_the_like(np.rint(share * counts[by_plex]).astype(np.int64), *trials)
        return r2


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
    alike = (distance <= np.sort(distance)[:_ALIKE_FEATURES][-1] for distance in distances)
    return np.array([np.median(ratios[trials]) for trials in alike])[which]
