"""What each variable is: a feature, or something that passes through."""

import re
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data import names
from wideimpute.data.roles import is_outcome
from wideimpute.files.layouts.cells import is_censored, is_low
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.layouts.intensities import two_valued_beside_intensities
from wideimpute.files.sheet import SERIAL
from wideimpute.files.tokens import HIGH, NUMBER, WORD


class VariableRole(StrEnum):
    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    OUTCOME = "outcome"
    IDENTIFIER = "identifier"
    DESIGN = "design"
    TWO_VALUED = "two values beside intensities"
    TOTAL = "total"
    TEXT = "text or date"
    EXCLUDED = "excluded"
    FLAGGED = "decoy or contaminant"
    EMPTY = "empty"
    CENSORED = "wholly beyond a limit"
    SPARSE = "too few observations"


FEATURES = (VariableRole.NUMERIC, VariableRole.CATEGORICAL)
ANNOTATIONS = (
    VariableRole.OUTCOME,
    VariableRole.IDENTIFIER,
    VariableRole.DESIGN,
    VariableRole.TOTAL,
    VariableRole.TWO_VALUED,
    VariableRole.TEXT,
    VariableRole.EXCLUDED,
)
UNFILLED = (VariableRole.EMPTY, VariableRole.CENSORED, VariableRole.SPARSE)
VariableRoles = NDArray[Any]

_END_ROWS = 20
# HTSeq's counts of the reads that it gave to no gene.
_UNASSIGNED = ("__no_feature", "__ambiguous", "__too_low_aqual", "__not_aligned", "__alignment_not_unique")
_TOTALS = frozenset(
    [*names.SUMMARIES.split("|"), "grand total", "subtotal", "missing", "n missing", *_UNASSIGNED]
)


def having(roles: VariableRoles, *wanted: VariableRole) -> Ints:
    return np.flatnonzero([role in wanted for role in roles.tolist()])


def natural_roles(grid: Grid) -> VariableRoles:
    """Judge each variable by its place, its name and its cells."""
    axes = grid.axes
    roles = np.empty(len(axes.variables), object)
    roles.fill(VariableRole.NUMERIC)
    if not (axes.declared and grid.transposed):
        _mark_text(roles, grid)
    _mark_by_name_and_numbering(roles, grid, _open_to_question(grid))
    roles[axes.described & (roles == VariableRole.NUMERIC)] = VariableRole.DESIGN
    if not axes.declared and not grid.sheet.first_feature:
        numbers = grid.block(grid.numbers, axes.samples, axes.variables)
        roles[two_valued_beside_intensities(numbers, having(roles, VariableRole.NUMERIC))] = (
            VariableRole.TWO_VALUED
        )
    if grid.transposed:
        roles[[name.casefold() in _TOTALS for name in axes.variable_names]] = VariableRole.TOTAL
        roles[_flagged(grid)] = VariableRole.FLAGGED
    return roles


def _open_to_question(grid: Grid) -> Ints:
    """Return the variables whose names may show that they are no features."""
    positions = np.arange(len(grid.axes.variables))
    if grid.axes.declared:
        return positions[grid.axes.described]
    if grid.transposed:  # Rows that describe samples stand at an end. Further in, "y" is a gene.
        return positions[grid.axes.described | (positions < _END_ROWS) | (positions[::-1] < _END_ROWS)]
    return positions[: grid.sheet.first_feature or None]


def _flagged(grid: Grid) -> Bools:
    """Mark the variables that the vendor's software calls decoys or contaminants."""
    flagged = np.zeros(len(grid.axes.variables), bool)
    columns = {names.words(title): column for column, title in grid.axes.descriptors.items()}
    for title, pattern in (grid.vendor.flags if grid.vendor else {}).items():
        if (column := columns.get(names.words(title))) is not None:
            codes = grid.codes[column, grid.axes.variables]
            texts = grid.sheet.words.texts
            starts = re.compile(pattern).match
            flagged |= np.isin(
                codes, [code for code in np.unique(codes).tolist() if code > 0 and starts(texts[code])]
            )
    return flagged


def _mark_text(roles: VariableRoles, grid: Grid) -> None:
    codes = grid.block(grid.codes, grid.axes.samples, grid.axes.variables)
    kinds = grid.block(grid.kinds, grid.axes.samples, grid.axes.variables)
    for position in np.flatnonzero((kinds == WORD).any(axis=0)):
        if _is_text(kinds[:, position], codes[:, position]):
            roles[position] = VariableRole.TEXT
    if HIGH in grid.word_kinds:  # Nothing but "<40" and ">65" are the names of bands.
        banded = (kinds == HIGH).any(axis=0) & is_low(kinds).any(axis=0) & ~(kinds == NUMBER).any(axis=0)
        roles[banded] = VariableRole.TEXT
    if not grid.transposed:
        roles[np.isin(grid.axes.variables, list(grid.sheet.categories))] = VariableRole.TEXT


def _mark_by_name_and_numbering(roles: VariableRoles, grid: Grid, positions: Ints) -> None:
    if not len(positions):
        return
    axes = grid.axes
    variables = axes.variables[positions]
    serial = (grid.block(grid.codes, axes.samples, variables) == SERIAL).any(axis=0)
    numbers = grid.block(grid.numbers, axes.samples, variables)
    whole = ~(numbers[:20] > np.floor(numbers[:20])).any(axis=0)  # A few lines settle most variables.
    whole[whole] = ~(numbers[:, whole] % 1 > 0).any(axis=0)
    numbered = whole & (serial | (_running(numbers) & (not grid.transposed)))
    for column, position in enumerate(positions.tolist()):
        name = axes.variable_names[position]
        if grid.transposed and not name:
            continue
        if variables[column] in grid.sheet.identifiers and not grid.transposed:
            roles[position] = VariableRole.IDENTIFIER
        elif role := _named_role(name, numbers[:, column], whole[column], roles[position], position):
            roles[position] = role
        elif numbered[column]:
            roles[position] = VariableRole.IDENTIFIER
        elif grid.sheet.first_feature and roles[position] is VariableRole.NUMERIC:
            roles[position] = VariableRole.DESIGN


def _is_text(kinds: NDArray[Any], codes: NDArray[Any]) -> bool:
    """Tell a column of words from a column of numbers in which some word has strayed."""
    numbers = (kinds == NUMBER).sum()
    words = codes[kinds == WORD]
    if len(words) <= numbers + is_censored(kinds).sum() * (numbers > 0):
        return False
    # One word, however frequent, among several measurements is a mark for gaps.
    return bool(len(np.unique(words)) > 1 or numbers < 3)


def _running(numbers: Floats) -> Bools:
    """Mark row counters, and a first column of ever larger numbers."""
    if len(numbers) < 5:
        return np.zeros(numbers.shape[1], bool)
    running: Bools = numbers[1] - numbers[0] == 1
    running[running] = (np.diff(numbers[:, running], axis=0) == 1).all(axis=0)
    first = numbers[:, 0]
    shuffled = np.ptp(first) == len(first) - 1 == len(np.unique(first)) - 1
    running[0] |= len(first) >= 8 and bool(shuffled or (np.diff(first) > 0).all())
    return running


def _named_role(
    name: str, numbers: Floats, whole: bool, role: VariableRole, position: int
) -> VariableRole | None:
    if names.is_code(name):
        return None
    if is_outcome(name, numbers):
        return VariableRole.OUTCOME
    if not whole:
        return (
            VariableRole.IDENTIFIER
            if (position == 0 and not name) or names.words(name).rpartition(" ")[2] == "id"
            else None
        )
    if names.is_named(names.DESIGN, name) or names.is_named(names.BATCH, name):
        return VariableRole.DESIGN
    unnamed = not names.words(name) and position > 0 and role is VariableRole.NUMERIC
    counter = position == 0 and names.words(name) in ("no", "number", "name", "code")
    named = names.is_named(names.IDENTIFIER, name) or names.is_named(names.SUBJECT, name)
    return VariableRole.IDENTIFIER if counter or (named and not unnamed) else None
