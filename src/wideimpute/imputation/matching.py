"""New rows, laid out as the training table was."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.frames import open_source
from wideimpute.data.frames.anndata_frames import is_anndata
from wideimpute.data.frames.base import Source
from wideimpute.data.table import Table, with_stated_limits
from wideimpute.errors import InputError, NewRowsWarning, listed
from wideimpute.imputation.design_roles import with_trained_design
from wideimpute.imputation.models import Model
from wideimpute.imputation.schema import Schema


class Matched(NamedTuple):
    source: Source
    table: Table
    """With the training columns and levels."""
    positions: Ints
    """Where each training column is in the source, or -1."""
    gaps: Bools
    """The cells that were empty in the source. An unseen label is a gap only in `table`."""

    @property
    def wanted(self) -> Bools:
        """Mark the gaps that the source asks to have filled."""
        to_fill = self.source.table.to_fill
        return self.gaps if to_fill is None else self.gaps & to_fill[self.positions] & (self.positions >= 0)


def match(X: Any, schema: Schema, model: Model, layer: str | None) -> Matched:
    # A model that was fitted on a layer also fills frames and files.
    layer = layer if is_anndata(X) else None
    source = open_source(
        X, [schema.columns[column] for column in schema.levels], keep_float32=True, layer=layer
    )
    given = with_trained_design(source.table, schema.subject, schema.batch)
    count = len(schema.columns)
    if source.named and schema.named:
        positions = match_columns(schema.columns, given.columns, (schema.subject, schema.batch))
    elif given.shape[1] == count:
        positions = np.arange(count)
    else:
        raise InputError(
            f"X has {given.shape[1]} features, but WideImputer is expecting {count} features as input"
        )
    for column in np.flatnonzero(np.isin(positions, source.inert)):
        if column not in schema.inert:
            raise InputError(f"column {schema.columns[column]!r} now holds neither numbers nor labels")
    _report_lacking_subjects(given, schema, model)
    table = arrange(given, positions, schema)
    report_far_values(table.values, schema)
    _report_blanks(table, positions < 0, model)
    return Matched(source, table, positions, given.gaps[:, positions] | (positions < 0))


def match_columns(
    trained: Sequence[Hashable], given: Sequence[Hashable], design: Collection[Hashable] = ()
) -> Ints:
    """Return where each training column is among the given ones, or -1. Repeated names match in order.

    The `design` columns are used even if training had them as annotations.
    """
    if trained == given:
        return np.arange(len(trained))
    places = {key: position for position, key in enumerate(_keys(given))}
    positions = np.array([places.pop(key, -1) for key in _keys(trained)], np.int64)
    absent = [trained[column] for column in np.flatnonzero(positions < 0).tolist()]
    if len(absent) == len(trained):
        raise InputError(
            f"no column has a name from training ({listed(trained)}); these have {listed(given)}"
        )
    if absent:
        _warn(f"columns absent from the new rows, and taken as gaps: {listed(absent)}")
    if extra := [name for name, _ in places if name not in design]:
        _warn(f"columns not in training, and not used: {listed(extra)}")
    return positions


def arrange(table: Table, positions: Ints, schema: Schema) -> Table:
    """Return the training columns with the training levels. A level unseen in training becomes a gap."""
    columns, levels, values = schema.columns, dict(schema.levels), _taken(table.values, positions)
    for column in np.flatnonzero(np.isin(positions, list(table.levels))).tolist():
        if column not in levels:
            numbers = [_number(label, columns[column]) for label in table.levels[positions[column]]]
            values[:, column] = _recoded(values[:, column], numbers)
    unseen = []
    for column in levels:
        present, given = ~np.isnan(values[:, column]), table.levels.get(positions[column])
        levels[column] = labels = _respelt(levels[column], given, bool(present.any()))
        codes = {label: code for code, label in enumerate(labels)}
        if given is None:
            values[:, column] = [codes.get(number, np.nan) for number in values[:, column]]
        else:
            values[:, column] = _recoded(values[:, column], [codes.get(label, np.nan) for label in given])
        if labels and np.isnan(values[present, column]).any():
            unseen.append(columns[column])
    if unseen:
        _warn(f"columns with labels unseen in training, which are kept but predict nothing: {listed(unseen)}")
    limits, high_limits = (
        None if part is None else _taken(part, positions) for part in (table.limits, table.high_limits)
    )
    arranged = Table(
        values,
        columns,
        levels,
        schema.integer,
        limits,
        table.samples,
        table.annotations,
        high_limits=high_limits,
        unmeasured=table.unmeasured,
        roles=table.roles,
    )
    return with_stated_limits(arranged, (schema.least, schema.greatest))


def report_far_values(values: Floats, schema: Schema) -> None:
    """Warn of rows, or else columns, with many values far outside the training range."""
    least, greatest = schema.least, schema.greatest
    judged = (least < greatest) & ~np.isnan(values)
    judged[:, list(schema.levels)] = False
    with np.errstate(over="ignore"):
        # In a skewed positive column, logarithms would lie within a range's width of the least value.
        floor = np.fmax(2 * least - greatest, np.where(least > 0, least / 10, np.nan))
        far = judged & ((values < floor) | (values > 2 * greatest - least))
    rows = np.flatnonzero(far.sum(axis=1) > np.maximum(judged.sum(axis=1) / 3, 1))
    columns = np.flatnonzero(far.sum(axis=0) > np.maximum(judged.sum(axis=0) / 2, 2))
    advice = "far outside the training range; check units and logarithms"
    if len(rows):
        _warn(f"rows {listed(rows.tolist())} (counting from 0) lie {advice}")
    elif len(columns):
        _warn(f"columns {listed([schema.columns[column] for column in columns])} lie {advice}")


def _report_lacking_subjects(table: Table, schema: Schema, model: Model) -> None:
    if model.fills_visits() and table.roles.subject is None and schema.subject not in schema.columns:
        _warn(f"the new rows lack the subjects' column {schema.subject!r}, so each is filled by itself")


def _report_blanks(table: Table, absent: Bools, model: Model) -> None:
    if blank := [table.columns[column] for column in np.flatnonzero(model.unlikely_blanks(table, absent))]:
        _warn(
            f"columns blank in all {table.shape[0]:,} new rows, and filled as possibly low: {listed(blank)}. "
            "If they were not measured, drop them from the new rows"
        )


def _respelt(labels: tuple[Any, ...], given: tuple[Any, ...] | None, observed: bool) -> tuple[Any, ...]:
    """Spell the training labels as the new rows do: a file's "2" and "TRUE" are a frame's 2.0 and True."""
    if given is None:
        spelt = tuple(map(_meaning, labels)) if observed else labels
    else:
        known, others = set(given), {_meaning(label): label for label in given}
        # A few rows may lack a label, which is then spelt like the rest.
        worded = not given or any(isinstance(label, str) for label in given)
        spelt = tuple(
            label if label in known else others.get(_meaning(label), label if worded else _meaning(label))
            for label in labels
        )
    return spelt if len(set(spelt)) == len(labels) else labels


def _meaning(label: Any) -> Any:
    if not isinstance(label, str):
        return label
    if re.fullmatch(r"-?\d{1,15}(\.\d+)?", label):
        return float(label)
    return {"true": True, "false": False}.get(label.casefold(), label)


def _keys(names: Sequence[Hashable]) -> list[tuple[Hashable, int]]:
    seen: Counter[Hashable] = Counter()
    keys = []
    for name in names:
        keys.append((name, seen[name]))
        seen[name] += 1
    return keys


def _taken(values: Floats, positions: Ints) -> Floats:
    taken = values.take(positions, axis=1)
    taken[:, positions < 0] = np.nan
    return taken


def _recoded(codes: Floats, meanings: list[float]) -> Floats:
    return np.array([*meanings, np.nan])[np.nan_to_num(codes, nan=-1).astype(np.int64)]


def _number(label: Any, column: Hashable) -> float:
    try:
        number = float(label)
    except (TypeError, ValueError):
        number = np.nan
    if not np.isfinite(number):
        raise InputError(f"column {column!r} had no labels in training, but now holds {label!r}")
    return number


def _warn(message: str) -> None:
    warnings.warn(message, NewRowsWarning, stacklevel=7)
