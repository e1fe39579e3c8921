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


class Role(StrEnum):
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


FEATURES = (Role.NUMERIC, Role.CATEGORICAL)
ANNOTATIONS = (
    Role.OUTCOME,
    Role.IDENTIFIER,
    Role.DESIGN,
    Role.TOTAL,
    Role.TWO_VALUED,
    Role.TEXT,
    Role.EXCLUDED,
)
UNFILLED = (Role.EMPTY, Role.CENSORED, Role.SPARSE)
VariableRoles = NDArray[Any]

_END_ROWS = 20
# HTSeq's counts of the reads that it gave to no gene.
_UNASSIGNED = ("__no_feature", "__ambiguous", "__too_low_aqual", "__not_aligned", "__alignment_not_unique")
_TOTALS = frozenset(
    [*names.SUMMARIES.split("|"), "grand total", "subtotal", "missing", "n missing", *_UNASSIGNED]
)


def having(roles: VariableRoles, *wanted: Role) -> Ints:
    return np.flatnonzero([role in wanted for role in roles.tolist()])


def natural_roles(grid: Grid) -> VariableRoles:
    """Judge each variable by its place, its name and its cells."""
    axes = grid.axes
    roles = np.empty(len(axes.variables), object)
    roles.fill(Role.NUMERIC)
    if not (axes.declared and grid.transposed):
        _mark_text(roles, grid)
    _mark_by_name_and_numbering(roles, grid, _open_to_question(grid))
    roles[axes.described & (roles == Role.NUMERIC)] = Role.DESIGN
    if not axes.declared and not grid.sheet.first_feature:
        numbers = grid.block(grid.numbers, axes.lines, axes.variables)
        roles[two_valued_beside_intensities(numbers, having(roles, Role.NUMERIC))] = Role.TWO_VALUED
    if grid.transposed:
        roles[[name.casefold() in _TOTALS for name in axes.variable_names]] = Role.TOTAL
        roles[_flagged(grid)] = Role.FLAGGED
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
    codes = grid.block(grid.codes, grid.axes.lines, grid.axes.variables)
    kinds = grid.block(grid.kinds, grid.axes.lines, grid.axes.variables)
    for position in np.flatnonzero((kinds == WORD).any(axis=0)):
        if _is_text(kinds[:, position], codes[:, position]):
            roles[position] = Role.TEXT
    if HIGH in grid.word_kinds:  # Nothing but "<40" and ">65" are the names of bands.
        banded = (kinds == HIGH).any(axis=0) & is_low(kinds).any(axis=0) & ~(kinds == NUMBER).any(axis=0)
        roles[banded] = Role.TEXT
    if not grid.transposed:
        roles[np.isin(grid.axes.variables, list(grid.sheet.categories))] = Role.TEXT


def _mark_by_name_and_numbering(roles: VariableRoles, grid: Grid, positions: Ints) -> None:
    if not len(positions):
        return
    axes = grid.axes
    variables = axes.variables[positions]
    serial = (grid.block(grid.codes, axes.lines, variables) == SERIAL).any(axis=0)
    numbers = grid.block(grid.numbers, axes.lines, variables)
    whole = ~(numbers[:20] > np.floor(numbers[:20])).any(axis=0)  # A few lines settle most variables.
    whole[whole] = ~(numbers[:, whole] % 1 > 0).any(axis=0)
    numbered = whole & (serial | (_running(numbers) & (not grid.transposed)))
    for column, position in enumerate(positions.tolist()):
        name = axes.variable_names[position]
        if grid.transposed and not name:
            continue
        if variables[column] in grid.sheet.identifiers and not grid.transposed:
            roles[position] = Role.IDENTIFIER
        elif role := _named_role(name, numbers[:, column], whole[column], roles[position], position):
            roles[position] = role
        elif numbered[column]:
            roles[position] = Role.IDENTIFIER
        elif grid.sheet.first_feature and roles[position] is Role.NUMERIC:
            roles[position] = Role.DESIGN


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


def _named_role(name: str, numbers: Floats, whole: bool, role: Role, position: int) -> Role | None:
    if names.is_code(name):
        return None
    if is_outcome(name, numbers):
        return Role.OUTCOME
    if not whole:
        return (
            Role.IDENTIFIER
            if (position == 0 and not name) or names.words(name).rpartition(" ")[2] == "id"
            else None
        )
    if names.is_named(names.DESIGN, name) or names.is_named(names.BATCH, name):
        return Role.DESIGN
    unnamed = not names.words(name) and position > 0 and role is Role.NUMERIC
    counter = position == 0 and names.words(name) in ("no", "number", "name", "code")
    named = names.is_named(names.IDENTIFIER, name) or names.is_named(names.SUBJECT, name)
    return Role.IDENTIFIER if counter or (named and not unnamed) else None
