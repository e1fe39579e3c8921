"""Columns of two codes beside a block of intensities."""

import numpy as np

from wideimpute.arrays import Floats, Ints
from wideimpute.data.block import is_block
from wideimpute.data.classes import are_classes
from wideimpute.data.table import column_ranges


def two_valued_beside_intensities(numbers: Floats, columns: Ints) -> Ints:
    """Return those of the columns that hold two codes, if the others are a block of intensities."""
    top = numbers[:12, columns]
    coded = columns[~(top > np.floor(top)).any(axis=0)]
    if not len(coded) or not is_block(numbers[:200, columns[:: len(columns) // 200 + 1]]):
        return columns[:0]
    cells = numbers[:, coded]
    least, greatest = column_ranges(cells)
    lows = (cells == least).sum(axis=0)
    highs = (cells == greatest).sum(axis=0)
    two = (least < greatest) & (lows + highs == (~np.isnan(cells)).sum(axis=0))
    # One intensity among zeros is no code.
    two &= (np.minimum(lows, highs) > 1) | (greatest <= 2)
    return coded[[column for column in np.flatnonzero(two) if are_classes(cells[:, column])]]
