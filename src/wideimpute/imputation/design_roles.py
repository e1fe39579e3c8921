"""The subject and the batch of each sample, whether they came as annotations or as columns of a frame."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd

from wideimpute.data.samples import column_or_annotation, known_names, roles_among_features
from wideimpute.data.selection import denies, select_one
from wideimpute.data.table import Roles, Table


def with_design(table: Table, subject: Hashable | None, batch: Hashable | None, recognising: bool) -> Table:
    """Give each role to the column that the user names, else to the table's own, else by a feature's name."""
    recognised = roles_among_features(table) if recognising else Roles()
    for role, given in {"subject": subject, "batch": batch}.items():
        if denies(given, known_names(table)):
            table = replace(table, roles=table.roles._replace(**{role: None}))  # type: ignore[arg-type]
        elif given is not None:
            table = with_role(table, role, select_one(role, given, known_names(table)))
        elif getattr(table.roles, role) is None and (found := getattr(recognised, role)):
            table = with_role(table, role, found)
    return table


def with_trained_design(table: Table, subject: Hashable | None, batch: Hashable | None) -> Table:
    """Give new rows the roles of training. A few rows could not show them by themselves."""
    for role, name in {"subject": subject, "batch": batch}.items():
        if name is not None and name in known_names(table):
            table = with_role(table, role, name)
    return table


def with_role(table: Table, role: str, name: Hashable) -> Table:
    """A column of subjects stops being a feature, so that no model holds anything of any subject."""
    notes = table.annotations
    if name in table.columns:
        labels = column_or_annotation(table, name).to_numpy()
        notes = pd.DataFrame(index=range(table.shape[0])) if notes is None else notes
        notes = notes.assign(**{str(name): labels})
    table = replace(table, annotations=notes, roles=table.roles._replace(**{role: str(name)}))  # type: ignore[arg-type]
    if role != "subject" or name not in table.columns:
        return table
    column = table.columns.index(name)
    values = table.values.copy()
    values[:, column] = np.nan
    return replace(
        table, values=values, levels={at: labels for at, labels in table.levels.items() if at != column}
    )


def role_column(table: Table, role: str) -> Hashable | None:
    """Return the name under which a role came: that of an array's column is a number."""
    name = getattr(table.roles, role)
    return None if name is None else next((column for column in table.columns if str(column) == name), name)
