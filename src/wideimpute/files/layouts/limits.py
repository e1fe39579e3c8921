"""The limits of cells that are known to be low or high."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data import names, selection
from wideimpute.errors import InputError, option
from wideimpute.files.annotations.columns import column_texts
from wideimpute.files.annotations.joining import read_side_table
from wideimpute.files.layouts.cells import is_low
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.tokens import HIGH, TEXT_GAPS, UNDETECTED, parse_number


def low_limits(
    grid: Grid, samples: Ints, positions: Ints, annotations: pd.DataFrame, given: Sequence[str]
) -> Floats | None:
    """Return each low cell's own limit, else the one given, else its row's or its plate's, else infinity."""
    variables = grid.axes.variables[positions]
    kinds = grid.block(grid.kinds, samples, variables)
    if not is_low(grid.word_kinds).any() or not is_low(kinds).any():
        if given:
            raise InputError(
                f"{option('limits')} applies to cells such as ND or <LOD, and the features have none"
            )
        return None
    limits: Floats = _own_limits(grid, samples, variables, is_low(kinds))
    stated = np.full((len(samples), len(grid.axes.variables)), np.nan)
    for source in given:
        _state(stated, source, grid.axes.variable_names, annotations)
    detection = _plate_limits(grid, variables, annotations, names.DETECTION_LIMIT)
    quantification = _plate_limits(grid, variables, annotations, names.QUANTIFICATION_LIMIT)
    detection = np.where(kinds == UNDETECTED, detection, np.nan)
    for fallback in (stated[:, positions], _row_limits(grid, samples, variables), detection, quantification):
        np.copyto(limits, fallback, where=np.isinf(limits) & ~np.isnan(fallback))
    return limits


def high_limits(grid: Grid, samples: Ints, positions: Ints, annotations: pd.DataFrame) -> Floats | None:
    """Return each high cell's own limit, else its plate's, else minus infinity."""
    variables = grid.axes.variables[positions]
    if HIGH not in grid.word_kinds or not (high := grid.block(grid.kinds, samples, variables) == HIGH).any():
        return None
    limits = _own_limits(grid, samples, variables, high)
    stated = _plate_limits(grid, variables, annotations, names.UPPER_LIMIT)
    np.copyto(limits, stated, where=np.isinf(limits) & ~np.isnan(stated))
    return limits


def _own_limits(grid: Grid, samples: Ints, variables: Ints, marked: Bools) -> Floats:
    limits = np.full(marked.shape, np.nan)
    limits[marked] = grid.word_limits[grid.block(grid.codes, samples, variables)[marked]]
    return limits


def _row_limits(grid: Grid, samples: Ints, variables: Ints) -> Floats:
    """Return the limits that a long table gives beside its cells."""
    if not (beside := grid.sheet.row_limits):
        return np.full(len(variables), np.nan)
    limits = np.full(len(grid.word_limits), np.nan)
    limits[list(beside)] = list(beside.values())
    return np.take(limits, grid.block(grid.codes, samples, variables))


def _plate_limits(grid: Grid, variables: Ints, annotations: pd.DataFrame, kind: re.Pattern[str]) -> Floats:
    """Give each sample the first row of limits that names its plate, or else the loosest of those rows."""
    labelled = [line for line, label in grid.axes.descriptors.items() if names.is_named(kind, label)]
    if not labelled:
        return np.full(len(variables), np.nan)
    stated = grid.block(grid.numbers, np.array(labelled), variables).copy()
    stated[stated == 0] = np.nan  # Kits write 0 where they have no limit.
    loosest = np.fmin if kind is names.UPPER_LIMIT else np.fmax
    limits: Floats = np.tile(loosest.reduce(stated), (len(annotations), 1))
    for title in map(str, annotations):
        if names.is_named(names.PLATE, title):
            # A sample that ran on two plates names both, with a bar between.
            plates = [set(map(names.words, text.split("|"))) for text in column_texts(annotations[title])]
            for line, row in zip(labelled[::-1], stated[::-1], strict=True):
                plate = _named_plate(grid, line, title, set().union(*plates) - {""})
                on_plate = np.array([plate in own for own in plates])
                np.copyto(limits, row, where=on_plate[:, None] & ~np.isnan(row))
    return limits


def _named_plate(grid: Grid, line: int, title: str, plates: set[str]) -> str | None:
    """Return the plate that a row of limits names, in the plates' column or in its label."""
    if title in grid.axes.variable_names:
        variable = grid.axes.variables[[grid.axes.variable_names.index(title)]]
        if (cell := names.words(grid.texts(np.array([line]), variable)[0, 0])) in plates:
            return cell
    label = f" {names.words(grid.axes.descriptors[line])} "
    named = sorted(plate for plate in plates if f" {plate} " in label or f" plate{plate} " in label)
    return max(named, key=len, default=None)


def _state(stated: Floats, source: str, features: list[str], annotations: pd.DataFrame) -> None:
    """Enter one value of `limits`: a number, COLUMN=NUMBER, or a file."""
    if Path(source).is_file():
        _state_file(stated, Path(source), features, annotations)
        return
    for part in source.split(",") if source.count("=") > 1 else [source]:
        selector, equals, text = part.strip().rpartition("=")
        if (limit := parse_number(text)) is None:
            raise InputError(f"{option('limits', source)} is no file, number or COLUMN=NUMBER")
        if not (columns := selection.find(selector if equals else "*", features)):
            raise selection.UnknownColumnError("limits", selector, features)
        stated[:, columns] = limit


def _state_file(stated: Floats, path: Path, features: list[str], annotations: pd.DataFrame) -> None:
    side, numbers = read_side_table(path)
    columns: dict[str, list[int]] = {}
    for position, name in enumerate(features):
        if name not in annotations:
            columns.setdefault(name, []).append(position)
    batches = {
        title: np.array(column_texts(annotations[title])) for title in side.columns if title in annotations
    }
    key = next((title for title in side.columns if any(text in columns for text in side[title])), None)
    values = [title for title in side.columns if title not in batches and title != key]
    values = [title for title in values if names.is_named(names.LIMIT, title)][:1] or values
    if (key is None and not set(values) & set(columns)) or (key is not None and len(values) != 1):
        raise InputError(f"{path} needs a column of features and a column 'limit', or features as its header")
    seen = set()
    for row, limits in zip(side.to_dict("records"), numbers.to_dict("records"), strict=True):
        if (identity := tuple(row[title] for title in [*batches, *([key] if key else [])])) in seen:
            raise InputError(
                f"{path} gives a feature two limits; name its column of batches as the table does"
            )
        seen.add(identity)
        samples = np.ones(len(stated), bool)
        for title, batch in batches.items():
            samples &= batch == row[title]
        for title in values:
            name = row[key] if key else title
            text = row[title]
            if name in columns and text.casefold() not in TEXT_GAPS:
                if np.isnan(limits[title]):
                    raise InputError(f"{path}: the limit of {name!r} is {text!r}, not a number")
                stated[np.ix_(samples, np.array(columns[name]))] = limits[title]
