"""The features of a file as one matrix, without those that have too few observations."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.errors import InputError, listed, option
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.layouts.roles import FEATURES, VariableRole, VariableRoles, having
from wideimpute.files.layouts.values import categorical_values, numeric_values
from wideimpute.files.options import ReadOptions, see
from wideimpute.files.tokens import parse_number

DEFAULT_MIN_OBSERVED = 3


@dataclass(frozen=True)
class Features:
    positions: Ints
    values: Floats
    integer: Bools
    censored: Bools
    levels: dict[int, dict[str, Any]]
    marks: Counter[str]


def read_features(grid: Grid, samples: Ints, roles: VariableRoles) -> Features:
    positions = having(roles, *FEATURES)
    if not len(positions):
        raise InputError(
            f"{grid.sheet.path} has no numeric features among its columns "
            f"({listed(grid.axes.variable_names, 3)}); see {see('categorical', 'samples_in', 'separator')}"
        )
    variables = grid.axes.variables[positions]
    grid.sheet.check_measurements(*((variables, samples) if grid.transposed else (samples, variables)))
    numeric = roles[positions] == VariableRole.NUMERIC
    values, whole, marks = numeric_values(grid, samples, variables[numeric])
    levels = {}
    integer = np.zeros(len(positions), bool)
    integer[numeric] = whole
    if not numeric.all():
        codes, found = categorical_values(grid, samples, variables[~numeric])
        numbers, values = values, np.empty((len(samples), len(positions)), values.dtype)
        values[:, numeric] = numbers
        values[:, ~numeric] = codes
        levels = dict(zip(np.flatnonzero(~numeric).tolist(), found, strict=True))
    censored = grid.censored(samples, variables) & numeric
    return Features(positions, values, integer, censored, levels, marks)


def set_sparse_aside(
    features: Features,
    roles: VariableRoles,
    options: ReadOptions,
    groups: "pd.Series[Any] | None",
    keep_empty: bool,
) -> Features:
    """Return the features that have enough observations, and note in `roles` why the others do not."""
    observed = ~np.isnan(features.values)
    empty = ~observed.any(axis=0)
    kept = _enough_observed(observed, options.min_observed, groups) | (
        keep_empty & empty & ~features.censored
    )
    if kept.all():
        return features
    roles[features.positions[~kept]] = VariableRole.SPARSE
    roles[features.positions[~kept & empty]] = VariableRole.EMPTY
    roles[features.positions[~kept & empty & features.censored]] = VariableRole.CENSORED
    columns = np.cumsum(kept) - 1
    return Features(
        features.positions[kept],
        features.values.compress(kept, axis=1),
        features.integer[kept],
        features.censored[kept],
        {int(columns[column]): levels for column, levels in features.levels.items() if kept[column]},
        features.marks,
    )


def _enough_observed(observed: Bools, minimum: str | None, groups: "pd.Series[Any] | None") -> Bools:
    """Mark the features that meet `min_observed` in some group. A feature without gaps always does."""
    if minimum is None:
        return np.asarray((observed.sum(axis=0) >= DEFAULT_MIN_OBSERVED) | observed.all(axis=0))
    count, share = _parse_minimum(minimum)
    codes = np.zeros(len(observed), int) if groups is None or groups.isna().all() else pd.factorize(groups)[0]
    enough = np.asarray(observed.all(axis=0))
    for group in range(codes.max() + 1):
        members = observed[codes == group]
        enough |= members.sum(axis=0) >= max(count, share * len(members) - 1e-9)
    return enough


def _parse_minimum(text: str) -> tuple[int, float]:
    if re.fullmatch(r"\d+", text):
        return int(text), 0.0
    number = parse_number(text.removesuffix("%"))
    share = -1.0 if number is None else number / 100 if text.endswith("%") else number
    if not 0 <= share <= 1:
        raise InputError(f"{option('min_observed')} is a count, or a share such as 0.5 or 50%, not {text!r}")
    return 0, share
