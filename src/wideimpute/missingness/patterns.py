"""Observed cells to hide in the pattern of the real gaps.

A scattered cell is easily filled from its panel, its plex or its repeats. A real gap often has none of
them, so an error measured on scattered cells would flatter.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints, evenly
from wideimpute.data.repeats import find_repeats
from wideimpute.data.samples import batch_codes
from wideimpute.data.table import Table
from wideimpute.missingness.unmeasured import UnmeasuredBlock, unmeasured_cells
from wideimpute.stats.groups import group_sums

LEAST_LEFT = 3
"""Each feature keeps this many values."""
_PROBES = 8
_SHARED_GAPS = 0.7
_LEAST_OTHER_BATCHES = 3
"""With fewer, hiding a whole batch would take too much of what a feature has."""


class Together(NamedTuple):
    hidden: Bools
    """The cells hidden in blocks, or in all repeats of a sample."""
    scattered: Bools
    """The real gaps that come singly, which these do not imitate."""


def hide_like_gaps(
    table: Table,
    share: float,
    rng: np.random.Generator,
    blocks: Sequence[UnmeasuredBlock],
    repeats: Ints | None,
) -> Bools:
    """Mark about `share` of the observed cells of each feature that has gaps, as its gaps lie.

    Features without gaps lose nothing, unless gaps come by plex. A feature that has only one plex,
    or only `LEAST_LEFT` values, loses nothing either.

    Parameters
    ----------
    blocks : sequence of UnmeasuredBlock
        From `find_unmeasured`.
    repeats : ndarray of int, optional
        A number from 0 for each sample, shared by those that may lose cells together: from
        `find_repeats`, or the subjects'.
    """
    hidden, scattered = hide_together(table, share, rng, blocks, repeats)
    left = ~table.gaps & ~hidden
    counts = left.sum(axis=0)
    shares = share * scattered.sum(axis=0) / np.maximum(table.gaps.sum(axis=0), 1)
    wanted = np.minimum(_rounded(shares * counts, rng), np.maximum(counts - LEAST_LEFT, 0))
    draws = np.where(left, rng.random(table.shape), np.inf)
    cuts = np.sort(draws, axis=0)[np.maximum(wanted - 1, 0), np.arange(len(wanted))]
    return np.asarray(hidden | ((draws <= cuts) & (wanted > 0)))


def hide_together(
    table: Table,
    share: float,
    rng: np.random.Generator,
    blocks: Sequence[UnmeasuredBlock],
    repeats: Ints | None,
) -> Together:
    """Do the part of `hide_like_gaps` that imitates gaps which come together."""
    observed, gaps = ~table.gaps, table.gaps
    repeats = np.arange(len(gaps)) if repeats is None else repeats
    if table.roles.subject is None:
        # Nothing could fill a sample without values, so it is no pattern to imitate.
        gaps &= ~unmeasured_cells([block for block in blocks if block.kind == "empty"], gaps.shape)
        blocks = [block for block in blocks if block.kind != "empty"]
    totals = np.maximum(gaps.sum(axis=0), 1)
    left = observed.copy()
    plexes = [block for block in blocks if block.kind == "plex"]
    if plexes:
        lost = unmeasured_cells(plexes, gaps.shape)
        shares = np.where(gaps.any(axis=0), lost.sum(axis=0) / totals, lost.sum() / gaps.sum())
        _hide_by_group(left, _plex_codes(table, plexes), share * shares, rng)
        gaps &= ~lost
    for block in blocks:
        if block.kind != "plex" and len(block.rows):
            cells = np.ix_(block.rows, block.columns)
            part = gaps[cells].sum() / totals[block.columns].sum()
            _hide_panel(left, block, _units(table, block, repeats), share * part, rng)
            gaps[cells] = False
    shared = _lost_by_all(gaps, repeats)
    if shared.any():
        _hide_by_group(left, repeats, share * shared.sum(axis=0) / totals, rng)
    return Together(observed & ~left, gaps & ~shared)


def _rounded(amounts: Floats, rng: np.random.Generator) -> Ints:
    """Round up or down at random, so that small amounts are right on average."""
    return np.floor(amounts + rng.random(np.shape(amounts))).astype(np.int64)


def _plex_codes(table: Table, plexes: Sequence[UnmeasuredBlock]) -> Ints:
    """Number the plexes. Samples of those that lack nothing go by their batch, or else together."""
    batches = batch_codes(table)
    codes = len(plexes) + (np.zeros(table.shape[0], np.int64) if batches is None else batches + 1)
    for number, plex in enumerate(plexes):
        codes[plex.rows] = number
    return np.unique(codes, return_inverse=True)[1]


def _lost_by_all(gaps: Bools, groups: Ints) -> Bools:
    sizes = np.bincount(groups)[:, None]
    if sizes.max(initial=0) < 2:
        return np.zeros_like(gaps)
    return np.asarray(((group_sums(gaps, groups) == sizes) & (sizes > 1))[groups])


def _hide_by_group(left: Bools, groups: Ints, shares: Floats, rng: np.random.Generator) -> None:
    """Take from `left` all of a feature's cells in some groups, chosen afresh for each feature."""
    counts = group_sums(left, groups)
    order = np.where(counts > 0, rng.random(counts.shape), np.inf).argsort(axis=0)
    remaining = counts.sum(axis=0) - np.take_along_axis(counts, order, axis=0).cumsum(axis=0)
    wanted = _rounded(shares * (counts > 0).sum(axis=0), rng)
    taken = np.empty(counts.shape, bool)
    np.put_along_axis(taken, order, (np.arange(len(counts))[:, None] < wanted) & (remaining >= LEAST_LEFT), 0)
    left &= ~taken[groups]


def _units(table: Table, block: UnmeasuredBlock, repeats: Ints) -> Ints:
    """Number the sets of samples that lose a panel together. A lost batch takes its shift with it."""
    batches = batch_codes(table)
    if batches is None or block.kind not in ("batch", "declared"):
        return np.arange(len(repeats)) if block.kind == "empty" else repeats
    outside = np.delete(batches, block.rows)
    by_batch = not np.isin(outside, batches[block.rows]).any()
    return batches + 1 if by_batch and len(np.unique(outside)) >= _LEAST_OTHER_BATCHES else repeats


def _hide_panel(
    left: Bools, block: UnmeasuredBlock, units: Ints, share: float, rng: np.random.Generator
) -> None:
    """Take from `left` the block's columns in other samples, which keep some value unless it has none."""
    inside = left[:, block.columns].sum(axis=1)
    able = (inside > 0) & ((left.sum(axis=1) > inside) | (block.kind == "empty"))
    candidates = rng.permutation(np.unique(units[able]))
    wanted = int(_rounded(np.array(share * len(candidates)), rng))
    # The main pattern of some features must show even where there are only a few batches to hide.
    wanted = max(wanted, int(share > 0 and block.kind in ("batch", "declared")))
    rows = np.flatnonzero(able & np.isin(units, candidates[: min(wanted, len(candidates) - 1)]))
    remaining = left[:, block.columns].sum(axis=0) - left[np.ix_(rows, block.columns)].sum(axis=0)
    left[np.ix_(rows, block.columns[remaining >= LEAST_LEFT])] = False


def distinct_samples(table: Table) -> Ints | None:
    """Return one row of each set of repeated injections, if those share their gaps.

    A model that trains on them all learns to copy from a repeat, which is never there when it is needed.
    """
    bits = np.packbits(table.gaps, axis=1)
    counts = np.bitwise_count(bits).sum(axis=1)
    gappy = np.flatnonzero(counts)
    probes = gappy[evenly(len(gappy), _PROBES)]
    common = np.array([np.bitwise_count(bits & bits[row]).sum(axis=1) for row in probes], int).reshape(
        -1, len(bits)
    )
    twins = common >= _SHARED_GAPS * np.maximum(counts, counts[probes, None])
    if 2 * np.sum(twins.sum(axis=1) > 1) <= len(probes):
        return None
    repeats = find_repeats(table)
    if _lost_by_all(table.gaps, repeats).sum() < _SHARED_GAPS * counts.sum():
        return None
    by_gaps = np.argsort(counts, kind="stable")
    return np.sort(by_gaps[np.unique(repeats[by_gaps], return_index=True)[1]])
