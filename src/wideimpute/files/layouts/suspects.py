"""Numbers such as -999, which probably stand for gaps."""

import numpy as np

from wideimpute.arrays import Floats, Ints
from wideimpute.data.classes import are_classes
from wideimpute.data.table import column_ranges
from wideimpute.errors import InputError, option
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.marks import KEEP_CODES

_LONG_CODES = (
    999,
    9999,
    99999,
    999999,
    999.9,
    999.99,
    9999.9,
    888,
    8888,
    777,
    7777,
    666,
    998,
    9998,
    99.9,
    99,
)
_NEGATIVE_CODES = (*(-code for code in _LONG_CODES), -88, -77, -9, -1)
_POSITIVE_CODES = (999, 9999, 99999, 999999)
_FAR = 10
"""A code is this many times the size of every real value beside it."""


def refuse_codes(grid: Grid, samples: Ints, variables: Ints, values: Floats) -> None:
    """Stop at a code for gaps, which as a value would spoil every fill that it predicts."""
    if not grid.marks.keeps_codes and (found := first_code(values)):
        column, code = found
        line = samples[(values[:, column] == code).argmax()]
        raise InputError(f"{grid.place(line, variables[column])}: {code:g} {advice_on(code)}")


def advice_on(code: float) -> str:
    return (
        f"looks like a code for gaps; give {option('na_values', f'{code:g}')} if it is, "
        f"or {option('na_values', KEEP_CODES)} if it is a value"
    )


def first_code(values: Floats) -> tuple[int, float] | None:
    """Return the first column that seems to hold a code for gaps, and that code."""
    if not values.size:
        return None
    least, greatest = column_ranges(values)
    for ends, codes in ((least, _NEGATIVE_CODES), (greatest, _POSITIVE_CODES)):
        for column in np.flatnonzero(np.isin(ends, codes)).tolist():
            if _is_code(ends[column], values[:, column], least):
                return column, ends[column]
    return None


def _is_code(code: float, cells: Floats, minima: Floats) -> bool:
    others = cells[(cells != code) & ~np.isnan(cells)]
    repeats = np.count_nonzero(cells == code) > 1
    if not len(others):
        return code <= -999
    far = abs(code) > _FAR * np.abs(others).max()
    if code > 0:
        return bool(far and repeats and not are_classes(others))
    positive = others.min() >= 0
    if code <= -666:
        return bool(positive or far)
    # A short code could be a real change or score, unless nothing else in the table is negative.
    alone = (minima[minima < 0] == code).all()
    if code <= -77:
        return bool(far or (positive and alone))
    recurs = repeats or np.count_nonzero(minima == code) > 1
    return bool(alone and recurs and others.min() > 0 and len(np.unique(others)) > 2)
