"""The lines that tell how a table was read and what was filled."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from wideimpute.data.table import Table
from wideimpute.errors import counted, listed
from wideimpute.files.results import filled_cells
from wideimpute.files.summary import ReadingSummary, summarise, unfilled_features


def reading_lines(table: Table, filling: bool = True) -> list[str]:
    """Say what was read, what was set aside, and what the user may want to change."""
    reading = summarise(table, filling)
    return [*shape_lines(table, reading), *design_lines(table), *aside_lines(reading), *reading.hints]


@dataclass
class Tally:
    """What was filled in a table, or in all its chunks."""

    cells: int = 0
    filled: int = 0
    features: set[int] = field(default_factory=set)
    beyond: Counter[str] = field(default_factory=Counter)
    stuck: bool = False

    def add(self, table: Table, filled: Table) -> Self:
        cells = filled_cells(table, filled)
        self.cells += cells.size
        self.filled += int(np.count_nonzero(cells))
        self.features.update(np.flatnonzero(cells.any(axis=0)).tolist())
        for side, limits in (("below", table.limits), ("above", table.high_limits)):
            if limits is not None:
                self.beyond[side] += int((cells[:, : table.shape[1]] & ~np.isnan(limits)).sum())
        if not self.filled:
            self.stuck |= bool(table.gaps.any() or unfilled_features(table))
        return self

    def line(self, method: str, output: Path | str) -> str:
        if not self.filled:
            return f"{'No gap could be filled' if self.stuck else 'No gaps to fill'}. Wrote {output}"
        share = f"{self.filled / self.cells:.1%}"
        share += "".join(f"; {count:,} {side} a limit" for side, count in self.beyond.items() if count)
        features = counted(len(self.features), "feature")
        return f"Filled {counted(self.filled, 'cell')} ({share}) in {features} with {method}. Wrote {output}"


def filled_line(table: Table, filled: Table, method: str, output: Path | str) -> str:
    return Tally().add(table, filled).line(method, output)


def shape_lines(table: Table, reading: ReadingSummary) -> list[str]:
    how = [f"{reading.vendor} layout"] if reading.vendor else []
    how += ["samples in columns"] if reading.samples_in == "columns" else []
    how += [] if reading.has_header else ["no header"]
    how += [f"{len(table.levels):,} categorical"] if table.levels else []
    how += [reading.sheet] if reading.sheet else []
    shape = f"{counted(table.shape[0], 'sample')} × {counted(table.shape[1], 'feature')}"
    lines = [f"{reading.path.name}: {shape}" + (f" ({', '.join(how)})" if how else "")]
    if reading.evidence:
        lines.append(f"Rows were taken as features, since {reading.evidence} (see --samples-in).")
    return lines


def design_lines(table: Table) -> list[str]:
    columns = {
        "Subjects": table.annotation(table.roles.subject),
        "Batches": table.annotation(table.roles.batch),
    }
    return [
        f"{title}: {column.nunique():,}, by {column.name}"
        for title, column in columns.items()
        if column is not None
    ]


def aside_lines(reading: ReadingSummary, most: int = 5) -> list[str]:
    lines = [
        f"{reason}: {counted(len(names), noun)} ({listed(names, most)})"
        for reason, noun, names in reading.asides
    ]
    skipped = reading.skipped_rows.items()
    return lines + [f"Set aside, {what}: {counted(count, 'row')}" for what, count in skipped if count]
