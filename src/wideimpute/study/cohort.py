"""A user's table made ready for a comparison: its usable rows, features, outcome and groups."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wideimpute.arrays import Ints
from wideimpute.data.alignment import matching_rows
from wideimpute.data.frames import is_annotated, open_source
from wideimpute.data.repeats import link_pairs, near_duplicates
from wideimpute.data.roles import may_be_outcome, outcome_columns
from wideimpute.data.rules import check_rules
from wideimpute.data.samples import column_or_annotation, features_frame, known_names, roles_among_features
from wideimpute.data.selection import denies, select_one
from wideimpute.data.table import Table, varying
from wideimpute.errors import ON_COMMAND_LINE, InputError, option
from wideimpute.evaluation.outcomes import CLASSES, Kind, Outcome
from wideimpute.evaluation.subtables import for_imputers
from wideimpute.study.grouping import Grouping, default_groups, given_groups
from wideimpute.study.targets import read_outcome

_LEAST_SAMPLES = 6


class Target(NamedTuple):
    """What the user said of the outcome. `y` and `event` are values, or the names of columns."""

    y: Any
    event: Any
    positive: Any
    regressing: bool


@dataclass(frozen=True)
class Cohort:
    table: Table
    """What imputers may see: the features, subjects and batches, without sample names or outcomes."""
    rows: Ints
    """Where its samples are in the input."""
    outcome: Outcome | None
    grouping: Grouping
    repeats: Ints
    """(pairs, 2) The table's near-duplicate rows."""
    target: str | None
    set_aside: int
    """Samples without a label or a group."""
    identifiers: tuple[Hashable, ...]
    """Text columns that were left out because most samples have a value of their own."""
    annotations: tuple[str, ...]
    """A frame's columns that were left out as its subject, its batch or further outcomes."""
    all_features: int
    """How many there were before a random sample of them was taken."""
    former_reading: Mapping[str, Any]
    """A stored run's `features` and `table checksum`, if it may have had columns that are now annotations."""

    @property
    def kind(self) -> Kind:
        """Without a target, results keep the empty columns of a classifier."""
        return CLASSES if self.outcome is None else self.outcome.kind

    @property
    def labels(self) -> Ints | None:
        """The classes, or whatever else splits are stratified by."""
        return None if self.outcome is None else self.outcome.strata

    @property
    def classes(self) -> tuple[str, ...]:
        return () if self.outcome is None else self.outcome.names

    @property
    def groups(self) -> Ints | None:
        return self.grouping.codes

    def near_duplicates(self, apart: bool = True) -> list[tuple[int, int]]:
        """Return the pairs of input rows that look like repeats: those that may be split `apart`, or all."""
        pairs = self.repeats
        if apart and self.groups is not None:
            pairs = pairs[self.groups[pairs[:, 0]] != self.groups[pairs[:, 1]]]
        return [(one, other) for one, other in self.rows[pairs].tolist()]


def gather(
    X: Any,
    asked: Target,
    groups: Any,
    max_features: int,
    rng: np.random.Generator,
    format_1: Mapping[str, Any] | None = None,
    layer: str | None = None,
) -> Cohort:
    """Check the input of a comparison. `groups` are values, or the name of a column.

    `format_1` holds the settings of a stored run from before roles were recognised. Its choices then hold.
    """
    table = open_source(X, layer=layer).table
    check_rules(table.unmeasured, table.columns, table.annotations)
    singly = denies(groups, known_names(table))
    y = _column(X, table, asked.y, "target")
    event = _column(X, table, asked.event, "event")
    given = _column(X, table, None if singly else groups, "groups")
    named = [cells for cells in (y, event, given) if cells is not None]
    rows = _usable_rows(table, named)
    target = y.name if y is not None and isinstance(y.name, str) else None
    table, recognised = (table, ()) if format_1 or is_annotated(X) else _with_roles(table)
    taken = {cells.name for cells in named if isinstance(cells.name, str)}
    features, identifiers = _features(table, taken | set(recognised))
    sample = np.sort(rng.permutation(features)[: max_features or None])
    kept = for_imputers(table, sample, withheld=target).take(rows)
    if not (varying(kept.values) & ((~kept.gaps).sum(axis=0) >= 3)).any():
        raise InputError(
            "no feature varies over three or more observed values, so there is nothing to compare"
        )
    outcome = _outcome(y, event, rows, asked, format_1)
    labels, classes = (None, ()) if outcome is None else (outcome.strata, outcome.names)
    pairs, grouping = near_duplicates(kept), Grouping()
    if given is not None:
        grouping = given_groups(given.iloc[rows], labels, classes)
    elif not (singly or format_1):
        grouping = default_groups(kept, link_pairs(pairs, len(rows)), labels, classes)
    return Cohort(
        table=kept,
        rows=rows,
        outcome=outcome,
        grouping=grouping,
        repeats=pairs,
        target=target,
        set_aside=table.shape[0] - len(rows),
        identifiers=identifiers,
        annotations=tuple(name for name in recognised if name not in taken),
        all_features=len(features),
        former_reading=_former_reading(X, format_1, len(sample), len(features)),
    )


def _former_reading(X: Any, format_1: Mapping[str, Any] | None, used: int, total: int) -> dict[str, Any]:
    """Allow for files, of which more columns are recognised as outcomes and design than in format 1."""
    if not (format_1 and isinstance(X, Table) and X.annotations is not None):
        return {}
    lost = format_1.get("features", 0) - used
    if 0 < lost <= X.annotations.shape[1] or (lost == 0 and used < total):
        return {name: format_1[name] for name in ("features", "table checksum")}
    return {}


def _usable_rows(table: Table, given: "list[pd.Series[Any]]") -> Ints:
    rows = np.flatnonzero(pd.DataFrame(dict(enumerate(given)), range(table.shape[0])).notna().all(axis=1))
    if len(rows) < _LEAST_SAMPLES:
        which = "labelled samples" if given else "samples"
        raise InputError(
            f"a comparison needs at least {_LEAST_SAMPLES} {which}, and the table has {len(rows)}"
        )
    return rows


def _outcome(
    y: "pd.Series[Any] | None",
    event: "pd.Series[Any] | None",
    rows: Ints,
    asked: Target,
    format_1: Mapping[str, Any] | None,
) -> Outcome | None:
    if y is None:
        if event is not None:
            raise InputError(f"{option('event')} needs a target: the time to the event, or to censoring")
        if asked.positive is not None:
            raise InputError(f"{option('positive')} needs a target")
        return None
    events = None if event is None else event.iloc[rows]
    outcome = read_outcome(y.iloc[rows], events, asked.positive, asked.regressing)
    turned = outcome.names[::-1]
    if format_1 and asked.positive is None and len(turned) == 2 and format_1.get("classes") == [*turned]:
        return Outcome(CLASSES, 1 - outcome.strata, 1 - outcome.strata, turned)
    return outcome


def _with_roles(table: Table) -> tuple[Table, tuple[str, ...]]:
    """Recognise a frame's subject, batch and outcomes, as reading a file does. Return their names too."""
    roles = roles_among_features(table)
    design = [name for name in (roles.subject, roles.batch) if name is not None]
    named = [
        column
        for column, name in enumerate(table.columns)
        if isinstance(name, str) and (name in design or may_be_outcome(name))
    ]
    if not named:
        return table, ()
    frame = features_frame(table, named)
    names = dict.fromkeys([*design, *outcome_columns(frame)])
    return replace(table, annotations=frame, roles=roles), tuple(names)


def _features(table: Table, taken: set[str]) -> tuple[Ints, tuple[Hashable, ...]]:
    """Leave out what would give the outcome away: itself, and names such as ill-01, which sort by class."""
    kept = np.array([name not in taken for name in table.columns])
    most = max(table.shape[0] / 2, 5)
    naming = [column for column, labels in table.levels.items() if kept[column] and len(labels) > most]
    kept[naming] = False
    return np.flatnonzero(kept), tuple(table.columns[column] for column in naming)


def _column(X: Any, table: Table, given: Any, role: str) -> "pd.Series[Any] | None":
    if given is None:
        return None
    if isinstance(given, str):
        given = _named_column(table, given, role)
    elif isinstance(given, pd.Series | pd.DataFrame):
        rows = matching_rows(X, table, pd.DataFrame(index=given.index), role, indexed=True)
        given = given if rows is None else given.iloc[rows]
    name, cells = getattr(given, "name", None), np.asarray(given, object)
    if cells.shape not in ((table.shape[0],), (table.shape[0], 1)):
        raise InputError(
            f"the {role} must have one value for each of {table.shape[0]} rows, not shape {cells.shape}"
        )
    blank = [isinstance(cell, str) and not cell.strip() for cell in cells.flat]
    return pd.Series(np.where(blank, np.array(None), cells.ravel()), name=name, dtype=object)


def _named_column(table: Table, name: str, role: str) -> "pd.Series[Any]":
    setting = "y" if role == "target" and not ON_COMMAND_LINE.get() else role
    return column_or_annotation(table, select_one(setting, name, known_names(table)))
