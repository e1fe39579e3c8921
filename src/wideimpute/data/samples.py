"""What a table says of its samples, in its annotations or in the columns of a frame."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Ints
from wideimpute.data.classes import label_text
from wideimpute.data.names import BATCH, SUBJECT, is_named
from wideimpute.data.roles import recognise_roles
from wideimpute.data.table import Roles, Table


def known_names(table: Table) -> list[Hashable]:
    """Return the names of the features, and then of the annotations."""
    return [*table.columns, *(() if table.annotations is None else table.annotations.columns)]


def features_frame(table: Table, columns: list[int]) -> pd.DataFrame:
    """Return some features, under their labels."""
    bare = replace(table, samples=None, unmeasured=())
    return bare.select_columns(np.array(columns, np.int64)).to_frame()


def column_or_annotation(table: Table, name: Hashable) -> "pd.Series[Any]":
    """Of a name that is both, return the annotation."""
    if table.annotations is not None and name in table.annotations.columns:
        return table.annotations.loc[:, table.annotations.columns == name].iloc[:, 0]
    return features_frame(table, [table.columns.index(name)]).iloc[:, 0]


def roles_among_features(table: Table) -> Roles:
    """Recognise a frame's subject and batch, as reading a file does."""
    named = [
        column
        for column, name in enumerate(table.columns)
        if isinstance(name, str) and (is_named(SUBJECT, name) or is_named(BATCH, name))
    ]
    if not named:
        return Roles()
    found = recognise_roles(features_frame(table, named))
    return Roles(subject=found.subject, batch=found.batch)


def subject_codes(table: Table) -> Ints | None:
    """Number the subjects from 0, if any has several samples. A sample of no subject is its own."""
    labels = table.annotation(table.roles.subject)
    if labels is None:
        return None
    codes = labels.factorize()[0].astype(np.int64)
    codes[codes < 0] = codes.max() + 1 + np.arange(np.sum(codes < 0))
    return codes if codes.max() + 1 < len(codes) else None


def batch_codes(table: Table) -> Ints | None:
    """Number the samples' batches from 0, with -1 for a sample without one, if there are several."""
    batches = table.annotation(table.roles.batch)
    codes = None if batches is None else batches.factorize()[0].astype(np.int64)
    return codes if codes is not None and codes.max(initial=0) > 0 else None


def batch_labels(labels: "pd.Series[Any]") -> list[str]:
    """Spell batches alike, whether a file or a frame held them. A sample of no batch gets ""."""
    return ["" if pd.isna(label) else label_text(label) for label in labels.tolist()]
