"""A file to a `Table`."""

import os
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data import selection
from wideimpute.data.roles import recognise_roles
from wideimpute.data.table import Table
from wideimpute.errors import ON_COMMAND_LINE, InputError, option
from wideimpute.files.annotations.band import band_annotations
from wideimpute.files.annotations.columns import name_candidates, side_by_side
from wideimpute.files.annotations.joining import Join, join_annotations
from wideimpute.files.annotations.of_features import feature_annotations
from wideimpute.files.annotations.samples import Samples, read_samples
from wideimpute.files.formats import open_sheet
from wideimpute.files.hints import reading_warnings
from wideimpute.files.layouts.assay import assay_of
from wideimpute.files.layouts.features import Features, read_features, set_sparse_aside
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.layouts.layout import Layout
from wideimpute.files.layouts.limits import high_limits, low_limits
from wideimpute.files.layouts.model import Model, feature_names, mark_features, options_for
from wideimpute.files.layouts.original import Fingerprint, Original
from wideimpute.files.layouts.outline import find_outline
from wideimpute.files.layouts.overrides import apply_options, mark_targets
from wideimpute.files.layouts.roles import (
    ANNOTATIONS,
    VariableRole,
    VariableRoles,
    having,
    natural_roles,
)
from wideimpute.files.options import ReadOptions
from wideimpute.files.sheet import Sheet


class ReadingWarning(UserWarning):
    """A table was read, but perhaps not as it was meant."""


def read_table(
    path: str | os.PathLike[str], *, keep_empty: bool = False, model: Model | None = None, **options: Any
) -> Table:
    """Read a table as it comes from an instrument's software or a spreadsheet.

    Parameters
    ----------
    path : path
        Delimited text (also gzipped), a workbook, Parquet or AnnData.
    keep_empty : bool, default False
        Keep features without any observed value in the table, to be filled with a constant.
    model : WideImputer, optional
        The fitted imputer that will fill the table. Its features are read as they were in training,
        even from a single row.
    **options
        The command line's reading options, such as ``target="diagnosis"``, ``exclude=["_*"]``,
        ``samples_in="columns"`` or ``header=False``; `wideimpute.files.options.ReadOptions` lists them.
        ``min_observed=0`` keeps every feature, however sparse.

    Returns
    -------
    Table
        The samples and features that take part in imputation. Other columns are its `annotations`.
        Its `layout` lets `write_table` give the whole file back.

    Raises
    ------
    InputError
        If the file is unreadable or ambiguous, or an option does not fit it.

    Warns
    -----
    ReadingWarning
        If zeros or an annotation's codes look like gaps, samples repeat, samples were presumed to be
        calibration standards, or annotations were joined by parts of names.
    """
    settings = ReadOptions(**options)
    if model is not None:
        settings = options_for(model, settings, Path(path))
    table = table_in(open_sheet(path, settings), settings, model, keep_empty)
    if not ON_COMMAND_LINE.get():  # There, the summary tells them.
        for warning in reading_warnings(table):
            warnings.warn(f"{Path(path).name}: {warning}", ReadingWarning, stacklevel=2)
    return table


def table_in(sheet: Sheet, settings: ReadOptions, model: Model | None, keep_empty: bool = False) -> Table:
    """Find the samples and features among a sheet's cells."""
    grid = Grid(sheet, find_outline(sheet, settings), settings, feature_names(model))
    roles = natural_roles(grid)
    candidates = name_candidates(
        grid, having(roles, VariableRole.IDENTIFIER), having(roles, VariableRole.TEXT)
    )
    join = Join()
    if settings.annotations is not None:
        join = join_annotations(Path(settings.annotations), candidates, grid.marks)
    more = side_by_side(band_annotations(grid), join.frame)
    if model is not None:
        mark_features(roles, grid.axes.variable_names, model)
    roles = apply_options(roles, grid, settings, list(more.columns))
    targets = mark_targets(roles, settings.target, grid.axes.variable_names, list(more.columns))
    samples = read_samples(grid, roles, candidates[0] if candidates else None, more, join, targets, settings)
    table = _table(grid, roles, samples, targets, settings, keep_empty)
    grid.release()
    return table


def _table(
    grid: Grid,
    roles: VariableRoles,
    samples: Samples,
    targets: list[str],
    options: ReadOptions,
    keep_empty: bool,
) -> Table:
    lines = grid.axes.samples[samples.used]
    annotations = samples.annotations[samples.used].reset_index(drop=True)
    design = recognise_roles(annotations, outcomes=targets, subject=options.subject, batch=options.batch)
    groups = annotations[design.group] if design.group else None
    features = set_sparse_aside(read_features(grid, lines, roles), roles, options, groups, keep_empty)
    low = low_limits(grid, lines, features.positions, annotations, options.limits)
    high = high_limits(grid, lines, features.positions, annotations)
    for limits in (low, high):
        if limits is not None:
            limits[:, list(features.levels)] = np.nan
    return Table(
        values=features.values,
        columns=tuple(grid.axes.variable_names[position] for position in features.positions.tolist()),
        levels={column: tuple(levels) for column, levels in features.levels.items()},
        integer=features.integer,
        limits=low,
        high_limits=high,
        samples=tuple(samples.named(samples.used)) if samples.names else None,
        annotations=annotations,
        to_fill=_to_fill(grid, roles, features.positions, options),
        unmeasured=options.unmeasured,
        roles=design,
        feature_annotations=feature_annotations(grid, grid.axes.variables[features.positions]),
        assay=assay_of(grid, features.values, options),
        layout=_layout(grid, roles, samples, features, options),
    )


def _to_fill(grid: Grid, roles: VariableRoles, positions: Ints, options: ReadOptions) -> Bools | None:
    if not options.fill:
        return None
    titles = grid.axes.variable_names
    picked = []
    for selector in selection.split_lists(options.fill, titles):
        found = selection.select("fill", [selector], titles)
        if all(roles[position] in ANNOTATIONS for position in found):
            raise InputError(
                f"{option('fill', selector)} names no feature: {titles[found[0]]!r} is set aside "
                f"({roles[found[0]]}); {option('categorical')} or {option('features')} brings it in"
            )
        picked += found
    return np.isin(positions, picked)


def _feature_values(grid: Grid, lines: Ints, roles: VariableRoles) -> Floats:
    return read_features(grid, lines, roles).values


def _layout(
    grid: Grid, roles: VariableRoles, samples: Samples, features: Features, options: ReadOptions
) -> Layout:
    inputs = (grid.sheet.path, options.annotations, *options.limits)
    lines = grid.axes.samples[samples.used]
    reread = partial(_feature_values, grid, lines, roles)
    return Layout(
        grid=grid,
        roles=roles,
        sample_lines=lines,
        variables=grid.axes.variables[features.positions],
        original=Fingerprint(features.values, reread) if grid.sheet.large else Original(features.values),
        level_cells={column: list(levels.values()) for column, levels in features.levels.items()},
        drop_sparse=options.drop_sparse,
        inputs=tuple(Path(name).absolute() for name in inputs if name),
        gap_marks=features.marks,
        samples=samples,
    )
