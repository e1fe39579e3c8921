"""Whatever the user hands in, as a table whose annotations are the design."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Ints
from wideimpute.data.block import covariates_beside_the_block
from wideimpute.data.classes import label_text
from wideimpute.data.frames import open_source
from wideimpute.data.names import IDENTIFIER, is_named
from wideimpute.data.roles import recognise_roles
from wideimpute.data.rules import check_rules
from wideimpute.data.table import Table
from wideimpute.errors import InputError, counted, listed
from wideimpute.missingness.empty import empty_samples


def with_design(
    X: Any, design: Any, subject: str | None, batch: str | None, layer: str | None = None
) -> Table:
    table = open_source(X, layer=layer).table
    if isinstance(X, pd.DataFrame):
        table = replace(table, samples=tuple(map(str, X.index)))
    own = design is None
    if own and table.annotations is None:
        raise InputError("the samples have no annotations: give a design, with a row for each sample")
    annotations = (table.annotations if own else _aligned(design, table)).rename(columns=str)  # type: ignore[union-attr]
    annotations = annotations.loc[:, ~annotations.columns.duplicated()].infer_objects()
    roles = recognise_roles(annotations, subject=subject, batch=batch)
    if own:
        roles = table.roles._replace(
            group=table.roles.group or roles.group,
            subject=table.roles.subject if subject is None else roles.subject,
            batch=table.roles.batch if batch is None else roles.batch,
        )
    check_rules(table.unmeasured, table.columns, annotations)
    return replace(table, annotations=annotations, roles=roles)


def usable_samples(table: Table, columns: Sequence[str]) -> tuple[Table, list[str]]:
    """Leave out the samples that lack a value in one of the design's `columns`, or have no measurement."""
    assert table.annotations is not None
    names = np.array(table.samples or [f"row {row}" for row in range(table.shape[0])], object)
    reasons = {f"no {column}": table.annotations[column].isna().to_numpy() for column in columns}
    reasons["no measured value"] = empty_samples(replace(table, limits=None, high_limits=None))
    kept = np.ones(table.shape[0], bool)
    notes = []
    for reason, lacking in reasons.items():
        if (lost := kept & lacking).any():
            notes.append(
                f"Left out, with {reason}: {counted(int(lost.sum()), 'sample')} "
                f"({listed(list(names[lost]))})."
            )
        kept &= ~lacking
    if not kept.any():
        raise InputError(f"no sample can be used. {' '.join(notes)}")
    return table if kept.all() else table.take(np.flatnonzero(kept)), notes


def without_covariates(table: Table) -> tuple[Table, list[str]]:
    """Leave out clinical columns beside the intensities, which neither follow loading nor share a limit."""
    outside = covariates_beside_the_block(table)
    if not outside.any():
        return table, []
    names = [table.columns[column] for column in np.flatnonzero(outside)]
    note = (
        f"Left out, beside the block of intensities: {counted(len(names), 'column')} ({listed(names, 10)})."
    )
    return table.select_columns(np.flatnonzero(~outside)), [note]


def _aligned(design: Any, table: Table) -> pd.DataFrame:
    """Match rows by name if both sides name them, and else by position."""
    frame = pd.DataFrame(design.to_dict(as_series=False) if hasattr(design, "collect_schema") else design)
    names = frame.index.map(str)
    samples = list(table.samples or ())
    numbered = frame.index.equals(pd.RangeIndex(len(frame)))
    if samples and not numbered and names.is_unique and set(samples) <= set(names):
        return frame.set_axis(names).loc[samples]
    unnamed = samples == list(map(str, range(len(samples))))
    if not unnamed and (rows := _rows_by_column(frame, samples)) is not None:
        return frame.iloc[rows]
    if not (numbered or unnamed or samples == list(names)):
        strays = [name for name in samples if name not in names] or list(names[names.duplicated()])
        raise InputError(f"the design's index has no single row for the samples {listed(strays)}")
    if len(frame) != table.shape[0]:
        raise InputError(
            f"the design has {len(frame)} rows, but the table has {table.shape[0]} samples in its rows"
        )
    return frame


def _rows_by_column(design: pd.DataFrame, samples: list[str]) -> Ints | None:
    """Find the samples' rows through a column that names most of them, as in a sample sheet."""
    # A run order holds the same numbers as samples that are merely counted.
    counted_from_1 = set(samples) == set(map(str, range(1, len(samples) + 1)))
    columns = {
        str(title): pd.Index(cells.map(label_text, na_action="ignore").astype(object))
        for title, cells in design.items()
        if is_named(IDENTIFIER, str(title)) or not counted_from_1
    }
    if any(list(names) == samples for names in columns.values()):
        return np.arange(len(samples))
    found = {title: len(set(names) & set(samples)) for title, names in columns.items()}
    title = max(found, key=found.__getitem__, default=None)
    if title is None or found[title] <= len(set(samples)) / 2:
        return None
    counts = columns[title].value_counts()
    if strays := [name for name in samples if counts.get(name) != 1]:
        raise InputError(f"the design's column {title!r} has no single row for the samples {listed(strays)}")
    rows = {name: row for row, name in enumerate(columns[title])}
    return np.array([rows[name] for name in samples])
