"""The order in which columns are updated, and how that work is cut for threads."""

from itertools import pairwise

import numpy as np

from wideimpute.arrays import Indices

MOST_BLOCKS, _FEWEST_BLOCKS = 32, 10
_CELLS_PER_BLOCK = 100_000
"""In a smaller block, threads would spend much of their time waiting for each other."""
CELLS_PER_BATCH = 20_000_000
"""Targets × design cells that a thread takes at once: about a tenth of a second."""


def count_blocks(cells: int, merging: bool, censored: bool) -> int:
    """Sweeps that correct for a detection limit come last and cost more per block, so they take few."""
    if censored:
        return _FEWEST_BLOCKS
    return min(max(cells // _CELLS_PER_BLOCK, _FEWEST_BLOCKS), MOST_BLOCKS) if merging else MOST_BLOCKS


def plan_blocks(gap_counts: Indices, owners: Indices, most: int = MOST_BLOCKS) -> list[Indices]:
    """Return the gappy design columns, most gaps first, in blocks that are updated together.

    Blocks depend on the table alone. Up to `most` table columns are updated one at a time.
    """
    gappy = np.flatnonzero(gap_counts)
    if not len(gappy):
        return []
    order = gappy[np.lexsort((owners[gappy], -gap_counts[gappy]))].astype(np.int32)
    starts = np.flatnonzero(np.diff(owners[order], prepend=-1))
    count = min(len(starts), most)
    edges = [*starts[np.arange(count) * len(starts) // count].tolist(), len(order)]
    return [order[start:stop] for start, stop in pairwise(edges)]


def plan_batches(targets: int, cells: int, threads: int, least: int) -> list[slice]:
    """Cut a block into an equal number of batches for each thread."""
    rounds = -(-targets // (max(CELLS_PER_BATCH // cells, least) * threads))
    count = min(targets, rounds * threads)
    return [slice(targets * batch // count, targets * (batch + 1) // count) for batch in range(count)]
