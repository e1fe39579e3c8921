"""Panels: sets of features that some samples lack altogether.

A detection limit leaves such rectangles too. A panel is larger than chance allows, and its edge is
sharp: hardly any feature is nearly, but not wholly, missing from its samples.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from wideimpute.arrays import Bools, Floats, Ints, Singles
from wideimpute.data.table import Table
from wideimpute.missingness.unmeasured.candidates import WITNESS_RATE, candidate_rows
from wideimpute.missingness.unmeasured.edges import are_scarce, far_lower, has_run, nearly_all, runs
from wideimpute.stats.counting import log_choose

_MOST_PASSES = 8

_LEAST_SURPRISE = 10.0
"""Minus the log of the chance of so many witnesses, after allowing for the search."""
_MEMBER_RATE = 0.8
_MEMBER_CHANCE = 1e-3
"""A feature with more gaps elsewhere than that rate joins a block only if chance is this far ruled out."""
_LEAST_RUN = 5
_RUN_CHANCE = 0.05
_RUN_SHARE = 0.8
_LEAST_BATCH = 4

# Ragged features, rows and low values on the edge, as shares of the witnesses or of the block's rows.
_MOST_RAGGED = 0.1
_MOST_RAGGED_IF_SCARCE = 0.02
_MOST_RAGGED_ROWS = 0.1
_MOST_LOW = 0.02
_LEAST_ROWS_IF_SCARCE = 5

# Without a batch to go by, a narrow block is more likely on/off features, above all among few samples.
_LEAST_SAMPLES = 12
_LEAST_COHORT = 25
_LEAST_SHARE_IF_FEW = 0.2
_LEAST_SCATTERED = 10
_LEAST_SCATTERED_SHARE = 0.05
_FEW_ROWS = 10
_RELIABLE_RATE = 0.02
"""A few alike samples share many ordinary gaps, so their witnesses must be all but complete elsewhere."""


class PanelBlock(NamedTuple):
    rows: Ints
    columns: Ints
    by_batch: bool


def find_panels(table: Table, gaps: Bools, batches: Ints | None, ordered: bool) -> list[PanelBlock]:
    """Take the largest blocks first, and search again without them, since one can blur another's edge.

    `ordered` tells whether runs of columns mean anything.
    """
    needs_run = batches is None and len(gaps) < _LEAST_COHORT
    if needs_run and has_run(gaps, math.ceil(_LEAST_SHARE_IF_FEW * gaps.shape[1] / 2)).sum() < 2:
        return []
    cells = gaps.astype(np.float32)
    panels: list[PanelBlock] = []
    for _ in range(_MOST_PASSES):
        before = len(panels)
        totals = cells.sum(axis=0).astype(np.int64)
        for rows in candidate_rows(cells, totals, batches):
            if panel := _judge(table, _Block(cells, totals, rows), batches, ordered):
                panels.append(panel)
                cells[np.ix_(panel.rows, panel.columns)] = 0
                totals[panel.columns] -= len(panel.rows)
        if len(panels) == before:
            break
    return panels


class _Block:
    """Some rows, and how the features' gaps fall in and outside them."""

    def __init__(self, cells: Singles, totals: Ints, rows: Bools) -> None:
        self.cells, self.totals, self.rows = cells, totals, rows
        self.n_rows, self.size = len(rows), int(rows.sum())
        self.inside = rows.astype(np.float32) @ cells
        self.outside = (totals - self.inside) / (self.n_rows - self.size)
        self.whole = self.inside == self.size
        self.telling = totals <= self.size + WITNESS_RATE * (self.n_rows - self.size)
        self.witnesses = self.whole & self.telling
        self.count = int(self.witnesses.sum())
        self.expected = float(_chance_of_all(totals[self.telling], self.size, self.n_rows).sum())


def _judge(table: Table, block: _Block, batches: Ints | None, ordered: bool) -> PanelBlock | None:
    by_batch = batches is not None and block.size >= _LEAST_BATCH and _are_whole_batches(block.rows, batches)
    search = 0.0 if by_batch else float(log_choose(block.n_rows, block.size))
    if block.count <= block.expected or _surprise(block.count, block.expected) - search < _LEAST_SURPRISE:
        return None
    in_runs = _long_runs(block.whole) & ordered
    by_run = (in_runs & block.witnesses).sum() >= max(_RUN_SHARE * (block.count - block.expected), _LEAST_RUN)
    if not by_batch and _means_undetected(table):
        return None
    if not (by_batch or _is_wide(block, by_run)) or not _has_sharp_columns(table, block):
        return None
    if not by_batch and (_has_ragged_rows(block) or _has_low_edge(table, block)):
        return None
    members = in_runs if by_run else _members(block)
    return (
        PanelBlock(np.flatnonzero(block.rows), np.flatnonzero(members), by_batch) if members.any() else None
    )


def _means_undetected(table: Table) -> bool:
    """A label-free search writes 0 for what it did not find. And a few samples are run as one."""
    return (table.assay.zero_is_gap and table.assay.scale == "intensity") or table.shape[0] < _LEAST_SAMPLES


def _is_wide(block: _Block, by_run: bool) -> bool:
    width = len(block.whole)
    if block.n_rows < _LEAST_COHORT:
        return by_run and block.count >= _LEAST_SHARE_IF_FEW * width
    witnesses = block.witnesses & ((block.outside <= _RELIABLE_RATE) | (block.size >= _FEW_ROWS))
    return by_run or witnesses.sum() >= max(_LEAST_SCATTERED, _LEAST_SCATTERED_SHARE * width)


def _has_sharp_columns(table: Table, block: _Block) -> bool:
    others = block.telling & ~block.whole
    excess = _ragged_excess(block.inside[others], block.totals[others], block.size, block.n_rows)
    ragged = excess / (block.count - block.expected)
    # A panel in a unit of its own can rank low too, but then its edge must leave no doubt.
    doubtful = ragged > _MOST_RAGGED_IF_SCARCE or block.size < _LEAST_ROWS_IF_SCARCE
    return ragged <= _MOST_RAGGED and not (doubtful and are_scarce(table, block.witnesses, others))


def _has_ragged_rows(block: _Block) -> bool:
    lacking = (block.cells @ block.witnesses.astype(np.float32))[~block.rows]
    return bool((lacking >= nearly_all(block.count)).sum() > _MOST_RAGGED_ROWS * block.size)


def _has_low_edge(table: Table, block: _Block) -> bool:
    low, high = far_lower(table, block.rows)
    return low - high - 2 * math.sqrt(high) >= max(_MOST_LOW * block.count, 2)


def _members(block: _Block) -> Bools:
    """Mark the features that the rows all lack, unless their ordinary gaps explain that as well."""
    share = block.count / block.telling.sum()
    by_chance = block.outside**block.size
    plausible = (block.outside <= _MEMBER_RATE) | (by_chance < _MEMBER_CHANCE)
    return np.asarray(block.whole & plausible & (share >= (1 - share) * by_chance))


def _are_whole_batches(rows: Bools, batches: Ints) -> bool:
    return bool(batches[rows].min() >= 0 and not np.isin(batches[~rows], batches[rows]).any())


def _chance_of_all(totals: Ints, size: int, n_rows: int) -> Floats:
    """Return the chance that each feature's gaps, if dealt at random, cover `size` given rows."""
    counts = np.arange(size, n_rows + 1)
    chances = np.exp(log_choose(counts, size) - log_choose(n_rows, size))
    return np.concatenate([np.zeros(size), np.maximum(chances, np.finfo(np.float64).tiny)])[totals]


def _surprise(count: int, expected: float) -> float:
    """Return minus the log of Chernoff's bound on a Poisson count."""
    if expected < count * 1e-300:  # the chances have underflowed
        return math.inf if count > 1 else -math.log(expected)
    return count * math.log(count / expected) - count + expected


def _long_runs(whole: Bools) -> Bools:
    """Mark the runs that a random order of the columns would hardly give."""
    starts, stops = runs(whole)
    lengths = stops - starts
    long = (lengths >= _LEAST_RUN) & ((~whole).sum() * whole.mean() ** lengths < _RUN_CHANCE)
    marks = np.zeros(len(whole), bool)
    marks[whole] = np.repeat(long, lengths)
    return marks


def _ragged_excess(inside: Singles, totals: Ints, size: int, n_rows: int) -> float:
    """Count the features that nearly all of the rows lack, beyond what their gaps give if dealt at random."""
    least = nearly_all(size)
    counts, features = np.unique(totals[totals >= least], return_counts=True)
    beyond, whole = hypergeom.sf(least - 1, n_rows, counts, size), _chance_of_all(counts, size, n_rows)
    chances = np.clip((beyond - whole) / (1 - whole), 0, 1)
    noise = math.sqrt(features @ (chances * (1 - chances)))
    return float(np.count_nonzero(inside >= least) - features @ chances - noise)
