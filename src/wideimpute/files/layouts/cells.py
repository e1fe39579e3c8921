"""What kind of cell each is, and small questions about rows and columns of them."""

from collections.abc import Collection
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.files.marks import GapMarks
from wideimpute.files.sheet import SERIAL, Sheet, as_slice
from wideimpute.files.tokens import GAP, NUMBER, UNDETECTED, UNQUANTIFIED, WORD, classify

Kinds = NDArray[np.int8]


class Cells:
    """A sheet with the meaning of each word, given the marks for gaps."""

    def __init__(self, sheet: Sheet, marks: GapMarks) -> None:
        self.sheet = sheet
        self.marks = marks
        self.word_kinds, self.word_limits = word_meanings(sheet, marks.words)
        self.kinds: Kinds = self.word_kinds[sheet.codes]

    def numbers(self, rows: Ints, columns: Ints) -> Floats:
        """Return a copy of some numbers, with NaN for those that mark gaps."""
        numbers = self.sheet.numbers[np.ix_(rows, columns)]
        for number in self.marks.numbers:
            numbers[numbers == number] = np.nan
        return numbers


def word_meanings(sheet: Sheet, gaps: Collection[str] = ()) -> tuple[Kinds, Floats]:
    """Return the kind and the limit of each code. Those of numbers are negative, and index the end."""
    words = (classify(word, sheet.decimal, gaps) for word in sheet.words.texts)
    meanings = np.fromiter(chain(words, [(NUMBER, np.nan)] * -SERIAL), [("kind", np.int8), ("limit", float)])
    return meanings["kind"].copy(), meanings["limit"].copy()


def block(matrix: NDArray[Any], rows: Ints, columns: Ints) -> NDArray[Any]:
    """Return part of a matrix, as a view where that is possible."""
    return matrix[as_slice(rows)][:, as_slice(columns)]


def is_low(kinds: Kinds) -> Bools:
    low: Bools = (kinds == UNDETECTED) | (kinds == UNQUANTIFIED)
    return low


def is_censored(kinds: Kinds) -> Bools:
    censored: Bools = (kinds > GAP) & (kinds < WORD)
    return censored


def is_measured(kinds: Kinds) -> Bools:
    measured: Bools = (kinds > GAP) & (kinds != WORD)
    return measured


def wordy_rows(kinds: Kinds, margin: int = 1) -> Bools:
    """Mark the rows with `margin` times more words than numbers, in the columns that have numbers."""
    numbers = is_measured(kinds)
    count = ((kinds == WORD) & numbers.any(axis=0)).sum(axis=1)
    wordy: Bools = count >= 2
    wordy[wordy] = count[wordy] > margin * numbers[wordy].sum(axis=1)
    return wordy


def at_the_ends(marked: Bools) -> Bools:
    """Keep the marks that run unbroken from the first or from the last position."""
    ends: Bools = np.logical_and.accumulate(marked) | np.logical_and.accumulate(marked[::-1])[::-1]
    return ends


def some(positions: Ints, most: int) -> Ints:
    """Return at most so many of the positions, evenly spread."""
    return positions[:: max(len(positions) - 1, 0) // most + 1]


def is_monotonic(numbers: Floats, least: int) -> bool:
    """Tell whether there are at least so many numbers, and they strictly rise or strictly fall."""
    steps = np.diff(numbers)
    return len(numbers) >= least and bool((steps > 0).all() or (steps < 0).all())
