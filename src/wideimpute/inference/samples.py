"""Whatever the user hands in, as a table whose annotations are the design."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.data.alignment import matching_rows
from wideimpute.data.block import covariates_beside_the_block
from wideimpute.data.frames import open_source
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
    annotations = (table.annotations if own else _aligned(design, X, table)).rename(columns=str)  # type: ignore[union-attr]
    annotations = annotations.loc[:, ~annotations.columns.duplicated()].infer_objects()
    annotations = annotations.apply(_stripped)
    roles = recognise_roles(annotations, subject=subject, batch=batch)
    if own:
        roles = table.roles._replace(
            group=table.roles.group or roles.group,
            subject=table.roles.subject if subject is None else roles.subject,
            batch=table.roles.batch if batch is None else roles.batch,
        )
    check_rules(table.unmeasured, table.columns, annotations)
    return replace(table, annotations=annotations, roles=roles)


def row_names(table: Table) -> np.ndarray:
    return np.array(table.samples or [f"row {row}" for row in range(table.shape[0])], object)


def usable_samples(table: Table, columns: Sequence[str]) -> tuple[Table, list[str]]:
    """Leave out the samples that lack a value in one of the design's `columns`, or have no measurement."""
    assert table.annotations is not None
    names = row_names(table)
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


def _aligned(design: Any, X: Any, table: Table) -> pd.DataFrame:
    frame = pd.DataFrame(design.to_dict(as_series=False) if hasattr(design, "collect_schema") else design)
    parts = design.values() if isinstance(design, Mapping) else [design]
    indexed = any(isinstance(part, pd.DataFrame | pd.Series) for part in parts)
    if (rows := matching_rows(X, table, frame, "design", indexed)) is not None:
        return frame.iloc[rows]
    if len(frame) != table.shape[0]:
        raise InputError(
            f"the design has {len(frame)} rows, but the table has {table.shape[0]} samples in its rows"
        )
    return frame


def _stripped(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """Take off stray spaces, as reading a file does, so that they make no group or subject of their own."""
    padded = {cell: cell.strip() for cell in column if isinstance(cell, str) and cell != cell.strip()}
    return column.astype(object).replace(padded) if padded else column
