"""The search for unmeasured blocks: declared ones, empty samples, plexes, panels and single samples."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.samples import batch_codes
from wideimpute.data.selection import NONE
from wideimpute.data.table import Table
from wideimpute.missingness.empty import empty_samples
from wideimpute.missingness.unmeasured.blocks import UnmeasuredBlock, panels_of, unmeasured_cells
from wideimpute.missingness.unmeasured.declared import declared_blocks
from wideimpute.missingness.unmeasured.edges import is_sorted_by_gaps
from wideimpute.missingness.unmeasured.panels import find_panels
from wideimpute.missingness.unmeasured.plexes import find_plexes
from wideimpute.missingness.unmeasured.rows import unmeasured_in_rows


def find_unmeasured(table: Table) -> list[UnmeasuredBlock]:
    """Return the blocks that the user declares, and those that the gaps show unless the user denies them.

    Outcomes and groups play no part.
    """
    blocks = declared_blocks(table)
    gaps = table.plain_gaps
    if NONE in table.unmeasured or not gaps.any():
        return blocks
    empty = empty_samples(table)
    if empty.any():
        blocks.append(
            UnmeasuredBlock(np.flatnonzero(empty), np.flatnonzero(gaps[empty].all(axis=0)), "empty")
        )
    # A feature without any value shows no edge, and would join every block.
    rows, columns = np.flatnonzero(~empty), np.flatnonzero(~gaps.all(axis=0))
    if len(rows) < 2 or not len(columns):
        return blocks
    if blocks or len(columns) < table.shape[1]:
        gaps = (gaps & ~unmeasured_cells(blocks, table.shape))[np.ix_(rows, columns)]
        table = replace(table, limits=None, high_limits=None, unmeasured=()).subset(rows, columns)
    found = _search(table, gaps)
    return blocks + [UnmeasuredBlock(rows[block.rows], columns[block.columns], block.kind) for block in found]


def ordinary_gap_rates(table: Table, blocks: Iterable[UnmeasuredBlock]) -> Floats:
    """Return each feature's chance of a plain gap where it is measured, for `unmeasured_in_rows`."""
    unmeasured = unmeasured_cells(blocks, table.shape)
    return _rates(table.plain_gaps & ~unmeasured, (~unmeasured).sum(axis=0))


def _rates(gaps: Bools, trials: Ints | int) -> Floats:
    """Estimate under Jeffreys' prior, since no gap in six samples does not make one impossible."""
    return np.asarray((gaps.sum(axis=0) + 0.5) / (trials + 1))


def _search(table: Table, gaps: Bools) -> list[UnmeasuredBlock]:
    batches = batch_codes(table)
    plexes = find_plexes(table, gaps, batches)
    if plexes is not None:
        return [UnmeasuredBlock(rows, columns, "plex") for rows, columns in plexes]
    ordered = not is_sorted_by_gaps(gaps)
    blocks = [
        UnmeasuredBlock(rows, columns, "batch" if by_batch else "panel")
        for rows, columns, by_batch in find_panels(table, gaps, batches, ordered)
    ]
    if not ordered:
        return blocks
    if blocks:
        gaps &= ~unmeasured_cells(blocks, gaps.shape)
    alone = unmeasured_in_rows(gaps, _rates(gaps, len(gaps)), panels_of(blocks, gaps.shape[1]))
    for row in np.flatnonzero(alone.any(axis=1)):
        blocks.append(UnmeasuredBlock(np.array([row]), np.flatnonzero(alone[row]), "sample"))
    return blocks
