"""Columns and samples without any value."""

import warnings

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.data.samples import subject_codes
from wideimpute.data.table import Table
from wideimpute.errors import EmptySamplesWarning, listed, option
from wideimpute.imputation.models import Model
from wideimpute.imputation.schema import Schema
from wideimpute.imputation.subjects import has_other_visits
from wideimpute.missingness.empty import empty_samples

_LEAST_FEATURES = 5
"""In a narrower table, a row can lose all its values by chance."""


def fill_empty_columns(fills: Floats, table: Table, schema: Schema, value: float) -> None:
    """Give the constant to the numeric columns that had no value in training, unless a cell has a limit."""
    empty = schema.empty
    empty[list(table.levels)] = False
    fills[:, empty] = np.where(table.plain_gaps[:, empty], value, np.nan)


def leave_samples_empty(fills: Floats, table: Table, schema: Schema, model: Model) -> None:
    """Take back the fills of samples of which nothing is known: they would pass for an average sample."""
    known = ~np.isnan(schema.least)
    if known.sum() < _LEAST_FEATURES:
        return
    empty = empty_samples(table, known)
    subjects = subject_codes(table) if empty.any() and model.fills_visits() else None
    if subjects is not None:
        empty &= ~has_other_visits(~empty, subjects)
    if empty.any():
        fills[empty] = np.nan
        names = [
            f"row {row} (from 0)" if table.samples is None else table.samples[row]
            for row in np.flatnonzero(empty)
        ]
        warnings.warn(
            f"samples without any value were left empty: {listed(names)}; see "
            f"{option('fill_empty_samples', True)}",
            EmptySamplesWarning,
            stacklevel=5,
        )
