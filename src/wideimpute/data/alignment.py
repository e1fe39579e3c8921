"""Which row of a design, or of an outcome, belongs to each sample."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Ints
from wideimpute.data.classes import label_text
from wideimpute.data.names import IDENTIFIER, is_named
from wideimpute.data.samples import column_or_annotation
from wideimpute.data.table import Table
from wideimpute.errors import InputError, listed

_SAMPLE_NAMES = re.compile(r"(sample|specimen|run|(raw )?file)( ?(id|name|code))?|id")


def matching_rows(X: Any, table: Table, given: pd.DataFrame, what: str, indexed: bool) -> Ints | None:
    """Return each sample's row in `given`, or None if the rows are to be taken in order.

    Without being `indexed`, `given` came as plain values, and its index means nothing.
    """
    index = _texts(X.index if isinstance(X, pd.DataFrame) else pd.Index(table.samples or []))
    own = _texts(given.index)
    has_index = indexed and not given.index.equals(pd.RangeIndex(len(given)))
    if has_index and own == index:
        return None
    namings = [names for names in (index, _named_in_a_column(table)) if not _are_row_numbers(names)]
    for names in namings:
        if has_index and given.index.is_unique and set(names) <= set(own):
            return _positions(own, names)
        if (rows := _rows_by_column(given, names, what)) is not None:
            return rows
    if namings:
        _refuse_another_column(given, namings[0], what)
    if indexed and len(index) == len(own) and _are_row_numbers(index) and _are_row_numbers(own):
        return _rows_by_number(index, own, what)
    if namings and has_index:
        _refuse_another_index(given, namings[0], what)
    return None


def _texts(labels: "pd.Index[Any] | pd.Series[Any]") -> list[str]:
    return [label_text(label).strip() for label in labels.tolist()]


def _are_row_numbers(names: list[str]) -> bool:
    return set(names) == set(map(str, range(len(names))))


def _may_name(title: str, names: list[str]) -> bool:
    """A run order or an age can hold the same numbers as the samples' names."""
    return is_named(IDENTIFIER, title) or not all(map(str.isdigit, names))


def _positions(own: list[str], names: list[str]) -> Ints:
    rows = {name: row for row, name in enumerate(own)}
    return np.array([rows[name] for name in names])


def _without_one_row(own: list[str], names: list[str]) -> list[str]:
    counts = Counter(own)
    return [name for name in names if counts[name] != 1]


def _named_in_a_column(table: Table) -> list[str]:
    """Return the samples' names, if a frame holds them among its features."""
    for title in table.columns:
        if isinstance(title, str) and is_named(_SAMPLE_NAMES, title):
            names = _texts(column_or_annotation(table, title))
            if len(set(names)) == len(names) and _may_name(title, names):
                return names
    return []


def _rows_by_column(given: pd.DataFrame, names: list[str], what: str) -> Ints | None:
    """Go by the column that names most of the samples, as in a sample sheet."""
    columns = {str(title): _texts(cells) for title, cells in given.items() if _may_name(str(title), names)}
    if names in columns.values():
        return np.arange(len(names))
    found = {title: len(set(own) & set(names)) for title, own in columns.items()}
    title = max(found, key=found.__getitem__, default=None)
    if title is None or found[title] <= len(set(names)) / 2:
        return None
    if strays := _without_one_row(columns[title], names):
        raise InputError(f"the {what}'s column {title!r} has no single row for the samples {listed(strays)}")
    return _positions(columns[title], names)


def _refuse_another_index(given: pd.DataFrame, names: list[str], what: str) -> None:
    own = _texts(given.index)
    # Rising numbers are what filtering leaves of a plain index.
    filtered = given.index.dtype.kind in "iu" and given.index.is_monotonic_increasing
    if not (filtered and set(own).isdisjoint(names)):
        strays = _without_one_row(own, names)
        raise InputError(
            f"the {what}'s index has no single row for the samples {listed(strays)}; "
            "to match by position, reset it"
        )


def _refuse_another_column(given: pd.DataFrame, names: list[str], what: str) -> None:
    for title, cells in given.items():
        is_naming = is_named(_SAMPLE_NAMES, str(title)) and cells.is_unique and cells.dtype.kind not in "iuf"
        if is_naming and not all(map(str.isdigit, names)):
            raise InputError(
                f"the {what}'s column {title!r} holds {listed(_texts(cells), 3)}, but the samples are "
                f"{listed(names, 3)}; name them alike or, to match by position, drop that column"
            )


def _rows_by_number(numbers: list[str], own: list[str], what: str) -> Ints:
    """A side that is in plain order may have kept its numbers, or have been numbered afresh."""
    if numbers != own and list(map(str, range(len(own)))) in (numbers, own):
        raise InputError(
            f"the table's rows are numbered {listed(numbers, 3)}, and the {what}'s {listed(own, 3)}; "
            "sort both by their index or, to match by position, reset both"
        )
    return _positions(own, numbers)
