"""The roles that the user's options give to variables, over those that were recognised."""

from collections.abc import Sequence

import numpy as np

from wideimpute.arrays import Bools
from wideimpute.data import selection
from wideimpute.data.selection import NONE
from wideimpute.errors import InputError, option
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.layouts.roles import VariableRole, VariableRoles, having
from wideimpute.files.options import ReadOptions


def apply_options(
    roles: VariableRoles, grid: Grid, options: ReadOptions, joined: Sequence[str]
) -> VariableRoles:
    """Overrule the natural roles. An exact name counts for more than a pattern or a range."""
    roles = roles.copy()
    features, exact_features = _picked("features", grid, options, ())
    categorical, exact_categorical = _picked("categorical", grid, options, ())
    excluded, exact_excluded = _picked("exclude", grid, options, joined)
    if features.any():
        roles[~features & (roles == VariableRole.NUMERIC)] = VariableRole.EXCLUDED
        roles[exact_features] = VariableRole.NUMERIC
    guarded = np.zeros(len(roles), bool)
    guarded[having(roles, VariableRole.OUTCOME, VariableRole.IDENTIFIER, VariableRole.FLAGGED)] = True
    roles[categorical & ~guarded] = VariableRole.CATEGORICAL
    named = exact_features | exact_categorical
    roles[exact_categorical] = VariableRole.CATEGORICAL
    roles[(exact_excluded | (excluded & ~named)) & ~(guarded & ~named)] = VariableRole.EXCLUDED
    for setting, role in (("subject", VariableRole.IDENTIFIER), ("batch", VariableRole.DESIGN)):
        if (selector := getattr(options, setting)) not in (None, NONE):
            _assign(roles, role, setting, [selector], grid.axes.variable_names, joined)
    return roles


def _picked(setting: str, grid: Grid, options: ReadOptions, elsewhere: Sequence[str]) -> tuple[Bools, Bools]:
    known = grid.axes.variable_names
    picked, exact = np.zeros((2, len(known)), bool)
    for selector in selection.split_lists(getattr(options, setting), known):
        found = selection.find(selector, known)
        if (
            not found
            and selector not in grid.axes.matched_selectors
            and not selection.find(selector, elsewhere)
        ):
            raise selection.UnknownColumnError(setting, selector, known)
        picked[found] = True
        exact[found] |= bool(found) and known[found[0]] == selector
    return picked, exact


def mark_targets(
    roles: VariableRoles, targets: Sequence[str], own: Sequence[str], joined: Sequence[str]
) -> list[str]:
    """Make outcomes of the variables that `target` picks, and return their names."""
    return _assign(roles, VariableRole.OUTCOME, "target", targets, own, joined) if targets else []


def _assign(
    roles: VariableRoles,
    role: VariableRole,
    setting: str,
    selectors: Sequence[str],
    own: Sequence[str],
    joined: Sequence[str],
) -> list[str]:
    known = [*own, *joined]
    picked = selection.select(setting, selectors, known)
    found = list(dict.fromkeys(known[position] for position in picked))
    for name in found:
        if own.count(name) > 1:
            raise InputError(f"{option(setting, name)} is the name of {own.count(name)} columns")
    roles[[position for position in picked if position < len(own)]] = role
    return found
