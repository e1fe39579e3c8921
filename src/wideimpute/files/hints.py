"""What a user may want to change about how a file was read."""

from collections import Counter

import numpy as np

from wideimpute.data import names
from wideimpute.data.block import outside_the_block
from wideimpute.data.classes import are_classes
from wideimpute.data.table import Table
from wideimpute.data.zeros import suspect_zeros
from wideimpute.errors import counted, listed, option
from wideimpute.files.layouts.layout import Layout, layout_of
from wideimpute.files.layouts.roles import VariableRole
from wideimpute.files.layouts.suspects import advice_on, first_code


def reading_warnings(table: Table) -> list[str]:
    """Return what could make the fills wrong, and so deserves a warning."""
    layout = layout_of(table)
    found = []
    if zeros := suspect_zeros(table):
        found.append(
            f"Zeros ({zeros:,}) were kept as values but look like gaps. "
            f"If they are, give {option('na_values', 0)}."
        )
    if layout is None:
        return found
    if table.annotations is not None and not layout.grid.marks.keeps_codes:
        numeric = table.annotations.select_dtypes("number")
        if coded := first_code(numeric.to_numpy(float, na_value=np.nan)):
            column, code = coded
            found.append(f"{code:g} in {numeric.columns[column]!r} {advice_on(code)}.")
    if standards := layout.samples.named(layout.samples.presumed_standards):
        found.append(
            f"Took {counted(len(standards), 'sample')} for calibration standards: {listed(standards)}. "
            f"If they are an arm of the study, give {option('include_controls')}."
        )
    if pairs := layout.samples.join.pairs:
        shown = listed([f"{name} = {sample}" for name, sample in pairs.items()], 4)
        found.append(f"Annotations were joined by part of a name: {shown}.")
    if repeated := _repeated_samples(table):
        found.append(f"Repeated samples, each taken as one of its own: {listed(repeated)}.")
    return found


def filling_hints(table: Table, layout: Layout) -> list[str]:
    found = []
    annotations = table.annotations
    texts = (
        []
        if annotations is None
        else [annotations[name] for name in layout.named(VariableRole.TEXT) if name in annotations]
    )
    if gappy := [column.name for column in texts if 0 < column.isna().mean() < 1]:
        found.append(
            f"Text with gaps: {listed(gappy)}. To fill it as categories, name it in {option('categorical')}."
        )
    filled = table.gaps.any(axis=0) & (True if table.to_fill is None else table.to_fill)
    outside = [table.columns[column] for column in np.flatnonzero(outside_the_block(table) & filled)]
    if outside and not layout.grid.transposed:
        found.append(
            f"Filled too, though outside the block of intensities: {listed(outside, 10)}. "
            f"To leave them, see {option('exclude')}."
        )
    return found


def hints(table: Table, layout: Layout) -> list[str]:
    found = []
    if layout.grid.outline.header is None and not table.roles.outcomes and _ends_in_classes(table):
        found.append(
            f"The last column looks like classes. If so, give {option('target', table.columns[-1])}."
        )
    if not layout.grid.transposed and names.is_named(names.FEATURE_AXIS, layout.grid.axes.variable_names[0]):
        found.append(
            f"Each row was taken as a sample. If rows are features, give {option('samples_in', 'columns')}."
        )
    return found + reading_warnings(table)


def _repeated_samples(table: Table) -> list[str]:
    """Name the samples that stand twice, unless their names are just those of their subjects."""
    repeated = [name for name, count in Counter(table.samples or ()).items() if count > 1 and name]
    subjects = table.annotation(table.roles.subject)
    if repeated and subjects is not None and subjects.nunique() == len(set(table.samples or ()) - {""}):
        return []
    return repeated


def _ends_in_classes(table: Table) -> bool:
    if table.integer is None or not table.integer[-1:].any():
        return False
    last = table.values[:, -1]
    return are_classes(last) and bool((last != last[0]).any())
