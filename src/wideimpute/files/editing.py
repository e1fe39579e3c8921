"""The changes to a file's cells that a filled table asks for."""

from dataclasses import replace
from typing import Any

import numpy as np

from wideimpute.arrays import Bools
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.files.fills import Fills, Spelling, spelt
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.layouts.layout import Layout
from wideimpute.files.layouts.roles import FEATURES, UNFILLED, VariableRole, having
from wideimpute.files.sheet import Edits


def drops(layout: Layout) -> Edits:
    """Return the edits that are known before any fill: the features to leave out."""
    grid = layout.grid
    unfilled = grid.axes.variables[having(layout.roles, *UNFILLED)].tolist() if layout.drop_sparse else ()
    edits = Edits({}, first_row=grid.outline.first_row, short_header=grid.outline.short_header)
    if grid.transposed:
        return replace(edits, dropped_rows=frozenset(unfilled))
    return replace(edits, dropped_columns=frozenset(unfilled))


def file_edits(table: Table, layout: Layout) -> Edits:
    """Return the table's changed cells, and the features that follow those it was read with."""
    samples, features = layout.original.shape
    if table.shape[0] != samples or table.shape[1] < features:
        raise InputError(f"the table has shape {table.shape}, but was read with {layout.original.shape}")
    edits = replace(drops(layout), cells=_changed_cells(table, layout))
    # A feature that the file holds but sets aside stays as it is.
    held = set(layout.grid.axes.variable_names)
    added = [column for column in range(features, table.shape[1]) if str(table.columns[column]) not in held]
    if added:
        edits = (_with_rows if layout.grid.transposed else _with_columns)(edits, table, layout, added)
    return _with_restated_size(edits, layout.grid)


def _changed_cells(table: Table, layout: Layout) -> Fills:
    values = table.values[:, : layout.original.shape[1]]
    marked = layout.original.changed(values)
    spelling = Spelling(_whole(table), _labels(table, layout))
    return Fills(values, marked, (layout.sample_lines, layout.variables), layout.grid.transposed, spelling)


def _whole(table: Table) -> Bools:
    whole = np.zeros(table.shape[1], bool) if table.integer is None else table.integer.copy()
    whole[list(table.levels)] = True
    return whole


def _labels(table: Table, layout: Layout) -> dict[int, list[Any]]:
    """Return the levels as the file holds them, followed by those that only a saved model knows."""
    return {
        column: [*(own := layout.level_cells.get(column, [])), *labels[len(own) :]]
        for column, labels in table.levels.items()
    }


def _added_cells(table: Table, layout: Layout, added: list[int]) -> list[dict[int, Any]]:
    """Return each added feature's values, by the sheet's line."""
    whole = _whole(table)
    labels = _labels(table, layout)
    return [
        {
            line: spelt(number, labels.get(column)) if whole[column] else number
            for line, number in zip(
                layout.sample_lines.tolist(), table.values[:, column].tolist(), strict=True
            )
            if number == number
        }
        for column in added
    ]


def _with_columns(edits: Edits, table: Table, layout: Layout, added: list[int]) -> Edits:
    sheet = layout.grid.sheet
    outline = layout.grid.outline
    features = _added_cells(table, layout, added)
    if outline.header is not None:
        for cells, column in zip(features, added, strict=True):
            cells[outline.header] = str(table.columns[column])
    rows = sorted({outline.header or outline.first_row, *outline.band, *outline.rows.tolist()})
    used = np.flatnonzero((sheet.codes[rows[0] : rows[-1] + 1] != 0).any(axis=0))
    start = sheet.codes.shape[1] if sheet.has_schema else int(max(used[-1], outline.columns[-1])) + 1
    merged = dict(edits.cells)
    for row in rows:
        # In delimited text, a row without a value still needs its empty cells.
        new = {
            start + number: cells.get(row, "")
            for number, cells in enumerate(features)
            if row in cells or sheet.widths is not None
        }
        if new:
            columns, values = merged.get(row, ([], []))
            merged[row] = [*columns, *new], [*values, *new.values()]
    return replace(edits, cells=merged)


def _with_rows(edits: Edits, table: Table, layout: Layout, added: list[int]) -> Edits:
    rows = _added_cells(table, layout, added)
    if (names := _column_of_names(layout.grid)) is not None:
        for cells, column in zip(rows, added, strict=True):
            cells[names] = str(table.columns[column])
    return replace(edits, added_rows=tuple(rows), last_row=_last_feature_row(layout))


def _last_feature_row(layout: Layout) -> int:
    """Return the last row that holds a feature, filled or not. A row of totals is none."""
    axes = layout.grid.axes
    return int(axes.variables[having(layout.roles, *FEATURES, *UNFILLED, VariableRole.FLAGGED)].max())


def _column_of_names(grid: Grid) -> int | None:
    axes = grid.axes
    others = np.setdiff1d(np.arange(grid.sheet.codes.shape[1]), axes.samples)
    agreement = (grid.texts(others, axes.variables[-50:]) == np.array(axes.variable_names[-50:], object)).sum(
        1
    )
    return int(others[agreement.argmax()]) if agreement.any() else None


def _with_restated_size(edits: Edits, grid: Grid) -> Edits:
    """Keep a GCT file valid: its second line counts its features."""
    change = len(edits.added_rows) - len(edits.dropped_rows)
    if not change or grid.outline.first_row < 2 or grid.sheet.cells(0, [0])[0] not in ("#1.2", "#1.3"):
        return edits
    return replace(edits, cells={**edits.cells, 1: ([0], [int(grid.sheet.numbers[1, 0]) + change])})
