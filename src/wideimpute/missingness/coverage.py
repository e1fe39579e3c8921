"""What training learnt of the features that a sample may never have had measured."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.data.selection import NONE
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.missingness.unmeasured import UnmeasuredBlock, unmeasured_cells
from wideimpute.missingness.unmeasured.blocks import panels_of
from wideimpute.missingness.unmeasured.declared import declared_blocks
from wideimpute.missingness.unmeasured.rows import unmeasured_in_rows
from wideimpute.missingness.unmeasured.search import ordinary_gap_rates


class Coverage(NamedTuple):
    gap_rates: Floats
    """(table columns,) Empty if no block is to be sought."""
    panels: Bools
    """(panels, table columns)"""
    plexed: int

    def unmeasured(self, table: Table, absent: Bools, rules: Sequence[str]) -> Bools:
        """Mark the cells that were never measured. Every row is judged alone, in training too."""
        cells = np.tile(absent, (table.shape[0], 1))
        if len(self.gap_rates) and NONE not in table.unmeasured:
            # Features that training never saw say nothing of a row, wherever they stand.
            seen = np.flatnonzero(self.gap_rates < 1)
            columns = slice(None) if len(seen) == table.shape[1] else seen
            cells[:, columns] |= unmeasured_in_rows(
                table.plain_gaps[:, columns], self.gap_rates[seen], self.panels[:, seen], bool(self.plexed)
            )
        for rule in dict.fromkeys([*rules, *table.unmeasured]):
            with suppress(InputError):  # A rule of new rows may name columns that training lacked.
                cells |= unmeasured_cells(declared_blocks(replace(table, unmeasured=(rule,))), table.shape)
        return cells


NO_COVERAGE = Coverage(np.empty(0), np.empty((0, 0), bool), 0)


def learn_coverage(table: Table, blocks: Sequence[UnmeasuredBlock]) -> Coverage:
    if NONE in table.unmeasured:
        return NO_COVERAGE
    found = [block for block in blocks if block.kind not in ("declared", "empty")]
    rates = np.where(table.gaps.all(axis=0), 1.0, ordinary_gap_rates(table, blocks))
    plexed = any(block.kind == "plex" for block in blocks)
    return Coverage(rates, panels_of([] if plexed else found, table.shape[1]), int(plexed))
