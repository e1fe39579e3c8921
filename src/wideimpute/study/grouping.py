"""Which samples must stay on one side of a split, lest a model be tested on what it was trained on."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wideimpute.arrays import Ints
from wideimpute.data.samples import subject_codes
from wideimpute.data.table import Table
from wideimpute.errors import InputError, option
from wideimpute.evaluation.splits import draw_split


class Grouping(NamedTuple):
    codes: Ints | None = None
    """Each sample's group, counted from 0."""
    source: str | None = None
    """Where they come from: given, subject or repeats."""
    column: str | None = None


def given_groups(cells: "pd.Series[Any]", labels: Ints | None, classes: tuple[str, ...]) -> Grouping:
    codes = pd.factorize(cells)[0].astype(np.int64)
    _check(codes, labels, classes)
    return Grouping(codes, "given", cells.name if isinstance(cells.name, str) else None)


def default_groups(table: Table, repeats: Ints, labels: Ints | None, classes: tuple[str, ...]) -> Grouping:
    """Group by the subject, or else by near-duplicates as far as those can be split."""
    codes = subject_codes(table)
    if codes is not None:
        try:
            _check(codes, labels, classes)
        except InputError as error:
            raise InputError(
                f"samples are grouped by the subject {table.roles.subject!r}, and {error}; "
                f"{option('groups', 'none')} splits them singly"
            ) from None
        return Grouping(codes, "subject", table.roles.subject)
    if repeats.max() + 1 == len(repeats):
        return Grouping()
    try:
        _check(repeats, labels, classes)
    except InputError:
        # The answer then warns that near-duplicates were split apart.
        return Grouping()
    return Grouping(repeats, "repeats")


def _check(groups: Ints, labels: Ints | None, classes: tuple[str, ...]) -> None:
    if groups.max() == 0:
        raise InputError("all samples are in one group, which cannot be split")
    for label, name in enumerate(classes):
        if len(np.unique(groups[labels == label])) < 2:
            raise InputError(
                f"the class {name!r} lies in one group, so it cannot be on both sides of a split"
            )
    draw_split(np.zeros_like(groups) if labels is None else labels, np.random.default_rng(0), groups)
