"""How a file was read: what `write_table` needs to give it back, and what a summary can tell."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wideimpute.arrays import Ints
from wideimpute.data.table import Table
from wideimpute.files.annotations.samples import Samples
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.layouts.original import Fingerprint, Original
from wideimpute.files.layouts.roles import VariableRole, VariableRoles, having


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """The `layout` of a table that came from a file.

    Attributes
    ----------
    inputs : tuple of Path
        Every file that was read. None of them is ever written.
    gap_marks : Counter
        How often each text stood for a gap in a numeric feature.
    samples : Samples
        The samples, and which of them take part.
    """

    grid: Grid
    roles: VariableRoles
    sample_lines: Ints
    variables: Ints
    original: Original | Fingerprint
    level_cells: dict[int, list[Any]]
    drop_sparse: bool
    inputs: tuple[Path, ...]
    gap_marks: Counter[str]
    samples: Samples

    def named(self, *roles: VariableRole) -> list[str]:
        """Return the names of the file's columns that have one of these roles."""
        return [
            self.grid.axes.variable_names[position] or "(unnamed)" for position in having(self.roles, *roles)
        ]


def layout_of(table: Table) -> Layout | None:
    """Return how a table was read, if it came from a file."""
    return table.layout if isinstance(table.layout, Layout) else None
