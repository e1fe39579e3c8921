"""A block of unmeasured cells, by position and by name."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Ints
from wideimpute.data.table import Table

Kind = Literal["declared", "empty", "plex", "batch", "panel", "sample"]
_REASONS: dict[Kind, str] = {
    "declared": "declared as not measured",
    "empty": "no measurement at all",
    "plex": "missing from a whole plex",
    "batch": "missing from whole batches, but measured in the others",
    "panel": "missing together, as a panel that was not run",
    "sample": "missing from one sample that has its other features",
}


class UnmeasuredBlock(NamedTuple):
    """Positions of samples and features, all of whose cells are gaps. Blocks may overlap."""

    rows: Ints
    columns: Ints
    kind: Kind

    @property
    def reason(self) -> str:
        return _REASONS[self.kind]


class NamedBlock(NamedTuple):
    samples: list[str]
    features: list[str]
    reason: str


def unmeasured_cells(blocks: Iterable[UnmeasuredBlock], shape: tuple[int, ...]) -> Bools:
    """Mark the cells of these blocks."""
    cells = np.zeros(shape, bool)
    for block in blocks:
        cells[np.ix_(block.rows, block.columns)] = True
    return cells


def panels_of(blocks: Sequence[UnmeasuredBlock], n_features: int) -> Bools:
    """Return the sets of columns that new rows may lack as a whole, one in each row of the result."""
    sets = sorted({tuple(block.columns.tolist()) for block in blocks if block.kind != "sample"})
    panels = np.zeros((len(sets), n_features), bool)
    for panel, columns in zip(panels, sets, strict=True):
        panel[list(columns)] = True
    return panels


def name_blocks(table: Table, blocks: Iterable[UnmeasuredBlock]) -> list[NamedBlock]:
    """Leave out empty samples, which are told of on their own."""
    samples = table.sample_labels
    return [
        NamedBlock(
            [samples[row] for row in block.rows],
            [str(table.columns[column]) for column in block.columns],
            block.reason,
        )
        for block in blocks
        if block.kind != "empty" and len(block.rows)
    ]
