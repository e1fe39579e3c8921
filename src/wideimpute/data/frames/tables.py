"""A `Table` in, and the same table out with its own columns first, so that its file layout still fits."""

from dataclasses import replace
from typing import Any

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.data.frames.base import Filled, as_floats, round_cells
from wideimpute.data.table import Table


class TableSource:
    named = True

    def __init__(self, table: Table) -> None:
        self._given = table
        self.inert: list[int] = []
        self.table = replace(
            table,
            values=as_floats(table.values),
            integer=np.zeros(table.shape[1], bool)
            if table.integer is None
            else np.asarray(table.integer, bool),
        )

    def without(self, hidden: Bools) -> Any:
        return replace(self._given, values=np.where(hidden, np.nan, self._given.values))

    def restore(self, filled: Filled) -> Table:
        table, filled = _with_absent_features(self.table, filled)
        present = filled.positions >= 0
        if table.to_fill is not None:
            wanted = present & np.asarray(table.to_fill, bool)[filled.positions]
            filled = filled._replace(mask=filled.mask & wanted)
        values = _placed(table, filled)
        integer = np.array(table.integer)
        if filled.integer is None:
            round_cells(values, table.gaps & integer, table)
        else:
            integer[filled.positions[present]] = filled.integer[present]
        result = _with_labels(replace(table, integer=integer), values, filled)
        if table.assay.zero_is_gap:
            _lift_zeros(result, table.gaps, integer)
        return result


def _with_absent_features(table: Table, filled: Filled) -> tuple[Table, Filled]:
    """Append, as gaps, the training features that the table has neither as features nor as annotations."""
    aside = set() if table.annotations is None else set(table.annotations.columns)
    absent = [n for n in np.flatnonzero(filled.positions < 0).tolist() if filled.columns[n] not in aside]
    if not absent or table.to_fill is not None:
        return table, filled
    count = len(absent)
    start = table.shape[1]
    positions = filled.positions.copy()
    positions[absent] = start + np.arange(count)

    def widened(cells: Any) -> Any:
        return None if cells is None else np.pad(cells, [(0, 0), (0, count)], constant_values=np.nan)

    notes = table.feature_annotations
    wider = replace(
        table,
        values=widened(table.values),
        columns=(*table.columns, *(filled.columns[column] for column in absent)),
        levels={**table.levels, **{int(positions[n]): () for n in absent if _has_words(filled, n)}},
        integer=np.pad(np.array(table.integer), (0, count)),
        limits=widened(table.limits),
        high_limits=widened(table.high_limits),
        feature_annotations=None
        if notes is None
        else notes.reset_index(drop=True).reindex(range(start + count)),
    )
    return wider, filled._replace(positions=positions)


def _has_words(filled: Filled, column: int) -> bool:
    return any(isinstance(label, str | bool) for label in filled.levels.get(column, ()))


def _placed(table: Table, filled: Filled) -> Floats:
    """Return the table's values with the fills, each in the table's own column. It may reuse `filled`."""
    if np.array_equal(filled.positions, np.arange(table.shape[1])):
        values = filled.values.astype(np.result_type(filled.values, table.values), copy=False)
        np.copyto(values, table.values, where=~filled.mask)
        return values
    rows, columns = np.nonzero(filled.mask & (filled.positions >= 0))
    values = table.values.copy()
    values[rows, filled.positions[columns]] = filled.values[rows, columns]
    return values


def _with_labels(table: Table, values: Floats, filled: Filled) -> Table:
    """Turn positions among the training levels into the table's own, which gain the labels they lack."""
    levels = dict(table.levels)
    for column in filled.levels:
        position = int(filled.positions[column])
        if position < 0:
            continue
        labels = filled.fills(column)
        if position in levels or any(isinstance(label, str) for label in labels):
            levels[position] = tuple(dict.fromkeys([*levels.get(position, ()), *labels]))
            codes = {label: code for code, label in enumerate(levels[position])}
            labels = [codes[label] for label in labels]
        values[filled.mask[:, column], position] = labels
    return replace(table, values=values, levels=levels)


def _lift_zeros(table: Table, gaps: Bools, integer: Bools) -> None:
    """Lift a fill of 0, which would read as a gap again, to half its feature's least value or its limit."""
    zero = gaps & (table.values == 0)
    zero[:, list(table.levels)] = False
    rows, columns = np.nonzero(zero)
    if not len(rows):
        return
    smallest = np.fmin.reduce(np.where(gaps | (table.values == 0), np.nan, np.abs(table.values)))[columns]
    if table.limits is not None:
        smallest = np.fmin(smallest, table.limits[rows, columns])
    half = np.where(np.isfinite(smallest), smallest / 2, 0)
    table.values[rows, columns] = np.where(integer[columns], np.maximum(np.rint(half), 1), half)
