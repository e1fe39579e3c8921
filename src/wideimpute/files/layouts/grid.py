"""A sheet turned so that samples are lines and whatever is known of them is a variable."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.errors import InputError
from wideimpute.files.layouts.cells import Cells, Kinds, block, is_censored
from wideimpute.files.layouts.orientation import find_orientation
from wideimpute.files.layouts.outline import Outline
from wideimpute.files.layouts.recognition import recognise
from wideimpute.files.layouts.sample_columns import samples_in_columns
from wideimpute.files.layouts.sample_rows import samples_in_rows
from wideimpute.files.marks import GapMarks
from wideimpute.files.options import ReadOptions, see
from wideimpute.files.sheet import Codes, Sheet


class Grid:
    """Its `codes`, `numbers` and `kinds` have a line in each row, and a variable in each column."""

    block = staticmethod(block)

    def __init__(
        self, sheet: Sheet, outline: Outline, options: ReadOptions, features: Collection[str] = ()
    ) -> None:
        self.sheet = sheet
        self.outline = outline
        found = recognise(sheet, outline, options)
        self.vendor = found.vendor if found else None
        self.marks = GapMarks([*options.na_values, *(self.vendor.gaps if self.vendor else ())])
        cells = Cells(sheet, self.marks)
        self.word_kinds = cells.word_kinds
        self.word_limits = cells.word_limits
        self.transposed, self.evidence = find_orientation(cells, outline, self.vendor, options, features)
        self.kinds = self._turned(cells.kinds)
        if self.transposed:
            self.axes = samples_in_columns(cells, outline, found, options)
        else:
            self.axes = samples_in_rows(cells, outline, found)
        if not len(self.axes.samples):
            raise InputError(
                f"{sheet.path}: found no samples with numbers; see {see('samples_in', 'separator')}"
            )

    @property
    def codes(self) -> Codes:
        return self._turned(self.sheet.codes)

    @property
    def numbers(self) -> Floats:
        return self._turned(self.sheet.numbers)

    @cached_property
    def kinds(self) -> Kinds:
        return self.word_kinds[self.codes]

    def censored(self, samples: Ints, variables: Ints) -> Bools:
        """Mark the variables that have a cell beyond a limit."""
        if not is_censored(self.word_kinds).any():
            return np.zeros(len(variables), bool)
        return np.asarray(is_censored(block(self.kinds, samples, variables)).any(axis=0))

    def release(self) -> None:
        """Free a large sheet's cells, so that the fit has their memory."""
        if self.sheet.large:
            vars(self).pop("kinds", None)
            self.sheet.release()

    def _turned(self, matrix: NDArray[Any]) -> NDArray[Any]:
        return matrix.T if self.transposed else matrix

    def texts(self, samples: Ints, variables: Ints) -> NDArray[Any]:
        return (
            self.sheet.texts(variables, samples).T
            if self.transposed
            else self.sheet.texts(samples, variables)
        )

    def place(self, line: int, variable: int) -> str:
        row, column = (variable, line) if self.transposed else (line, variable)
        title = self.outline.titles[column]
        return f"{self.sheet.path}: {self.sheet.row_name(row)}, column {repr(title) if title else column + 1}"
