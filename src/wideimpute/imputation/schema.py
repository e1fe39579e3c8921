"""What an imputer remembers of its training table's columns."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.data.table import Table, column_ranges
from wideimpute.imputation.design_roles import role_column


class Schema(NamedTuple):
    columns: tuple[Hashable, ...]
    levels: Mapping[int, tuple[Any, ...]]
    named: bool
    least: Floats
    greatest: Floats
    """Each column's range. NaN for an empty column."""
    integer: Bools | None
    """The columns that training held as integers. One or two new rows could not tell."""
    inert: list[int]
    """The columns of dates, subjects and the like, which are never filled."""
    na_values: tuple[str, ...]
    """What else marked a gap in the training file, and so does in new ones."""
    subject: Hashable | None
    batch: Hashable | None
    """The columns or annotations that had these roles."""

    @property
    def empty(self) -> Bools:
        empty: Bools = np.isnan(self.least)
        empty[self.inert] = False
        return empty


def describe(table: Table, named: bool, inert: list[int]) -> Schema:
    subject = role_column(table, "subject")
    if subject in table.columns:
        inert = sorted({*inert, table.columns.index(subject)})
    return Schema(
        table.columns,
        dict(table.levels),
        named,
        *column_ranges(table.values),
        table.integer,
        inert,
        table.assay.na_values,
        subject,
        role_column(table, "batch"),
    )
