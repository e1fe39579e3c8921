"""The further marks for gaps that the user or a vendor's layout gives."""

from collections.abc import Iterable

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.files.tokens import TEXT_GAPS, parse_number

KEEP_CODES = "none"
"""Among `na_values`, this marks nothing. It says that codes such as -999 are values."""


class GapMarks:
    def __init__(self, na_values: Iterable[str]) -> None:
        given = {part.strip() for value in na_values for part in value.split(",")}
        self.keeps_codes = KEEP_CODES in given
        marks = {mark.casefold(): parse_number(mark) for mark in given - {KEEP_CODES}}
        self.words = frozenset(mark for mark, number in marks.items() if number is None)
        self.numbers = sorted({number for number in marks.values() if number is not None})

    def are_codes(self, numbers: Floats) -> Bools:
        """Mark the numbers that are gaps in any column. Zero is one only among measurements."""
        return np.isin(numbers, [number for number in self.numbers if number])

    def among_labels(self, texts: Iterable[str], numbers: Floats) -> Bools:
        """Mark the gaps in a column of labels, given each cell's text and its number if it has one."""
        words = TEXT_GAPS | self.words
        worded: Bools = np.array([text.casefold() in words for text in texts], bool)
        return worded | self.are_codes(numbers)
