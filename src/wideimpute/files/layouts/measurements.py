"""The one block of measurements among numeric columns, where no layout says which it is."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data import names
from wideimpute.errors import InputError, counted, option
from wideimpute.files.layouts import blocks
from wideimpute.files.layouts.cells import Cells, at_the_ends, block, is_measured, is_monotonic, some
from wideimpute.files.layouts.likeness import FEWEST_ROWS, compare_with_core, magnitudes, sums_up
from wideimpute.files.layouts.outline import Outline


def find_measurements(cells: Cells, outline: Outline, columns: Ints, titles: list[str]) -> Ints:
    """Find the one block of measurements among the numeric columns, or refuse to choose."""
    rows = outline.rows
    columns = _candidates(cells, outline, columns, titles)
    own = [titles[column] for column in columns]
    suspect = blocks.are_suspect(own)
    # A block of scores or of peptide counts for each sample is no rival.
    rivals = [
        columns[block] for block in blocks.rival_blocks(own) if not blocks.are_suspect([own[block[0]]])[0]
    ]
    if len(rivals) > 1:
        raise _several_blocks(cells, rivals, titles)
    suspect &= ~suspect.all()
    if len(rows) < FEWEST_ROWS or len(columns) < 3:
        return columns[~suspect]
    numbers = cells.numbers(some(rows, 150), columns)
    aside, apart = _unlike(numbers, own, suspect)
    if apart.sum() > 1:
        raise _several_blocks(cells, [columns[~aside & ~apart], columns[apart]], titles)
    return columns[~aside]


def _candidates(cells: Cells, outline: Outline, columns: Ints, titles: list[str]) -> Ints:
    """Leave out the empty columns, those whose titles no sample has, and a counter of rows."""
    columns = columns[is_measured(block(cells.kinds, outline.rows, columns)).any(axis=0)]
    own = [titles[column] for column in columns]
    kept = ~blocks.are_descriptors(own)
    if not kept.any():  # Then a block such as "a1.AVG_Beta", "a2.AVG_Beta" holds the samples.
        named = [group for group in blocks.families(own) if blocks.names_a_quantity(own[group[0]])]
        kept[np.concatenate([*named, np.empty(0, int)])] = True
    first = outline.columns[0]
    if _is_counter(cells.sheet.numbers[outline.rows, first]):
        kept &= columns != first
    return columns[kept]


def _is_counter(numbers: Floats) -> bool:
    numbers = numbers[~np.isnan(numbers)]
    if not is_monotonic(numbers, 8):
        return False
    # A sample by which the table was sorted is not evenly spaced.
    steps = np.diff(numbers)
    return bool(
        np.ptp(steps) <= 0.1 * abs(steps[0]) or ((steps % 1 == 0).all() and abs(np.median(steps)) < 20)
    )


def _unlike(numbers: Floats, titles: Sequence[str], suspect: Bools) -> tuple[Bools, Bools]:
    """Mark the columns that are no samples, and those that are named like samples but far from them."""
    shapes = [names.shape(title) for title in titles]
    usual = Counter(shapes).most_common(1)[0][0]
    wordlike = np.array([not any(map(str.isdigit, title)) for title in titles])
    odd = np.array([shape != usual for shape in shapes]) | wordlike
    sizes = magnitudes(numbers)
    if not (odd | suspect).any() and not np.fmax.reduce(sizes) - np.fmin.reduce(sizes) > 1:
        return odd, odd
    unlike = compare_with_core(numbers, np.flatnonzero(~suspect))
    differs = unlike.level | unlike.kind | unlike.uncorrelated
    core_shapes = {shapes[column] for column in unlike.core if not differs[column]}
    foreign = np.array([shape not in core_shapes for shape in shapes])
    control = names.are_named(names.CONTROL_IN_NAME, titles) & ~suspect
    aside = (unlike.level | unlike.kind) & (foreign | wordlike | suspect) | (unlike.uncorrelated & suspect)
    aside |= at_the_ends(aside | (unlike.uncorrelated & foreign))
    aside &= ~control
    kept = np.flatnonzero(~aside)
    for position in np.flatnonzero(odd[kept])[-20:]:
        aside[kept[position]] = sums_up(numbers[:, kept], position)
    return aside, unlike.level & ~aside & ~control


def _several_blocks(cells: Cells, found: list[Ints], titles: list[str]) -> InputError:
    choices = [
        f"{blocks.selector_for(columns, titles)!r} ({counted(len(columns), 'column')})" for columns in found
    ]
    return InputError(
        f"{cells.sheet.path} has {len(found)} blocks that could be the measurements: {', '.join(choices)}; "
        f"name one in {option('features')}"
    )
