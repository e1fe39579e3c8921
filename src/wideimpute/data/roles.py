"""Which columns are outcomes, groups, subjects and batches, judged by their names and cells."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.data import names
from wideimpute.data.classes import are_classes
from wideimpute.data.selection import denies, select_one
from wideimpute.data.table import Roles

if TYPE_CHECKING:
    import pandas as pd

_ENDPOINT = (
    "os|pfs|dfs|dss|rfs|efs|dmfs|pfi|dfi|survival|surv|survived|death|died|dead|deceased|mortality"
    "|relapse|recurrence|progression|event|censor|censored|censoring|follow ?up|futime|fustat"
)
_QUALIFIER = (
    "time|to|until|days?|weeks?|months?|mo|years?|yrs?|status|overall|free|disease|specific|last|in|of"
    r"|ind|indicator|flag|observed|\d+ ?(d|m|y|yr|day|month|year)"
)
# A name made of nothing but such words is an outcome, whatever its cells.
_OUTCOME = re.compile(
    r"((label|class|target|outcome|diagnosis)(s|es)?|y)( (true|train|test|value|var|variable))?"
    r"|(.* )?(outcome|endpoint)( .*)?|time"
    rf"|(({_QUALIFIER}) )*({_ENDPOINT})( ({_ENDPOINT}|{_QUALIFIER}))*"
)
# One such word makes an outcome only of a column of classes: "MHC class I" is a measurement.
_OUTCOME_OF_CLASSES = re.compile(
    rf"(.* )?({_ENDPOINT}|label|class|target|diagnosis|diagnosed|dx|phenotype|status|disease|diseased|alive"
    r"|(non ?)?responders?|response|remission|relapsed|treatment|treated|arm|case|cases|affected)( .*)?|y .*"
)
# Few spectral counts of "Programmed cell death protein 6" are no classes.
_MOLECULE = re.compile(r".*\b(protein|receptor|factor|kinase|ligand|antigen|domain|subunit|mhc|hla)\b.*")
_FEWEST_UNNUMBERED_SUBJECTS = 3


def recognise_roles(
    annotations: pd.DataFrame,
    *,
    outcomes: Sequence[str] = (),
    subject: str | None = None,
    batch: str | None = None,
) -> Roles:
    """Find the columns that hold the samples' group, subject and batch.

    Parameters
    ----------
    annotations : DataFrame
        A row for each sample. It may hold the features as well.
    outcomes : sequence of str
        The columns that the user named as the target. The first that holds classes is the group.
    subject, batch : str, optional
        The user's choice, which overrules recognition. "none" means that there is no such column.

    Returns
    -------
    Roles
        Its `outcomes` are those given; `outcome_columns` recognises others.

    Raises
    ------
    InputError
        If `subject` or `batch` does not name exactly one column.
    """
    titles = [title for title in annotations.columns.drop_duplicates(keep=False) if isinstance(title, str)]
    subjects = (t for t in titles if names.is_named(names.SUBJECT, t) and _holds_subjects(annotations[t]))
    batches = (t for t in titles if names.is_named(names.BATCH, t) and _repeats(annotations[t]))
    groups = [
        *(title for title in outcomes if title in titles),
        *(title for title in titles if names.is_named(names.GROUP, title)),
        *(title for title in titles if may_be_outcome(title) and not is_endpoint(title)),
    ]
    return Roles(
        outcomes=tuple(outcomes),
        group=next((title for title in groups if holds_classes(annotations[title])), None),
        subject=next(subjects, None) if subject is None else _chosen("subject", subject, titles),
        batch=next(batches, None) if batch is None else _chosen("batch", batch, titles),
    )


def outcome_columns(frame: pd.DataFrame) -> list[str]:
    """Return the columns that look like outcomes, which must neither be filled nor predict."""
    return [
        title
        for position, title in enumerate(frame.columns)
        if isinstance(title, str) and is_outcome(title, _numbers(frame.iloc[:, position]))
    ]


def _numbers(column: pd.Series[Any]) -> Floats:
    if column.dtype.kind in "fiu":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    return np.full(len(column), np.nan)


def is_outcome(name: str, numbers: Floats) -> bool:
    """Tell whether a column is an outcome. One of words has NaN for all its numbers."""
    if not may_be_outcome(name):
        return False
    return names.is_named(_OUTCOME, name) or bool(np.isnan(numbers).all()) or are_classes(numbers)


def may_be_outcome(name: str) -> bool:
    """Tell whether a column of classes under this name would be an outcome."""
    return names.is_named(_OUTCOME, name) or (
        names.is_named(_OUTCOME_OF_CLASSES, name) and not names.is_named(_MOLECULE, name)
    )


def is_endpoint(name: str) -> bool:
    """Tell whether a name speaks of what happened later, which divides no experiment into groups."""
    return re.search(rf"\b({_ENDPOINT}|time|vital)\b", names.words(name)) is not None


def holds_classes(column: pd.Series[Any]) -> bool:
    """Tell whether a column holds labels that repeat, as words or as codes."""
    known = column.dropna()
    if known.dtype.kind in "fiu":
        return are_classes(known.to_numpy(np.float64))
    return 0 < known.nunique() < len(known)


def _repeats(column: pd.Series[Any]) -> bool:
    return bool(1 < column.nunique() < column.count())


def _holds_subjects(column: pd.Series[Any]) -> bool:
    # A column "patient" of yes and no, or "mouse" of WT and KO, holds groups.
    numbered = names.words(str(column.name)).endswith(("id", "no", "nr", "number"))
    return _repeats(column) and (numbered or column.nunique() >= _FEWEST_UNNUMBERED_SUBJECTS)


def _chosen(setting: str, selector: str, titles: list[str]) -> str | None:
    return None if denies(selector, titles) else str(select_one(setting, selector, titles))
