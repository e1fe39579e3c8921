"""The samples of a file: their names and annotations, and which of them take part."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Ints
from wideimpute.data import names
from wideimpute.files.annotations.choosing import find_controls, selected
from wideimpute.files.annotations.columns import annotation_frame, side_by_side
from wideimpute.files.annotations.joining import Join
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.layouts.roles import ANNOTATIONS, FEATURES, VariableRole, VariableRoles, having
from wideimpute.files.options import ReadOptions


@dataclass(frozen=True)
class Samples:
    names: list[str] | None
    annotations: pd.DataFrame
    used: Bools
    controls: Bools
    presumed_standards: Bools
    join: Join

    def named(self, marked: Bools) -> list[str]:
        return [self.names[row] if self.names else f"sample {row + 1}" for row in np.flatnonzero(marked)]


def read_samples(
    grid: Grid,
    roles: VariableRoles,
    sample_names: list[str] | None,
    more: pd.DataFrame,
    join: Join,
    targets: list[str],
    options: ReadOptions,
) -> Samples:
    """Gather the annotations, with `more` from outside the table's body, and choose the samples."""
    annotations = _with_variables(grid, having(roles, *ANNOTATIONS), more)
    # Samples may be chosen, and controls marked, by a column that is also a feature.
    own = grid.axes.variable_names
    asked = [
        position
        for condition in options.samples
        for position in having(roles, *FEATURES)
        if condition.startswith(f"{own[position]}=")
    ]
    features = np.union1d(having(roles, VariableRole.CATEGORICAL), asked).astype(np.int64)
    known = _with_variables(grid, features, annotations) if len(features) else annotations
    used = selected(options.samples, known, sample_names)
    # A folder called QC does not make controls of the runs in it.
    runs = [names.run_name(name) for name in sample_names or ()] if grid.transposed else sample_names
    controls = find_controls(known, runs, grid.vendor.controls if grid.vendor else None, targets)
    marked = controls.marked & used & (not options.include_controls)
    if (marked == used).all():  # Then the controls are what is studied.
        marked[:] = False
    return Samples(sample_names, annotations, used & ~marked, marked, controls.presumed & marked, join)


def _with_variables(grid: Grid, positions: Ints, more: pd.DataFrame) -> pd.DataFrame:
    return side_by_side(annotation_frame(grid, positions), more)
