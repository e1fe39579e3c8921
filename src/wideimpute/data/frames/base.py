"""What the kinds of input have in common."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.selection import select
from wideimpute.data.table import Table
from wideimpute.errors import InputError, option
from wideimpute.runtime.threads import in_pieces


class Filled(NamedTuple):
    """A result, laid out as the training table was."""

    values: Floats
    mask: Bools
    """The cells that got a fill."""
    columns: tuple[Hashable, ...]
    levels: Mapping[int, tuple[Any, ...]]
    positions: Ints
    """Where each column is in the input, or -1 if it is absent."""
    integer: Bools | None
    """The columns that training settled as whole numbers. None from a model that does not know."""

    def is_fractional(self, column: int) -> bool:
        """Tell whether a column's fills must keep their fractions, even if new rows came as integers."""
        return self.integer is not None and not self.integer[column] and column not in self.levels

    def fills(self, column: int, dtype: Any = np.float64) -> Any:
        """Return one column's fills, as labels or as numbers that `dtype` can hold."""
        numbers = self.values[self.mask[:, column], column]
        if column in self.levels:
            return [self.levels[column][int(code)] for code in numbers]
        return narrowed(numbers, dtype)


def as_floats(values: Any) -> Floats:
    """Return a C-ordered matrix of float64, or of float32 if it is that already."""
    return np.ascontiguousarray(values, np.float32 if values.dtype == np.float32 else np.float64)


def fill_type(table: Table) -> Any:
    """Return the type of the table's values, unless fills are yet to be rounded or held to limits."""
    rounded = table.integer is not None and table.integer.any()
    limited = table.limits is not None or table.high_limits is not None
    return np.float32 if table.values.dtype == np.float32 and not (rounded or limited) else np.float64


def unmasked(data: Any) -> Any:
    """Turn the masked cells of a masked array into gaps. Anything else stays as it is."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, data.data)
    return data


def merge_fills(table: Table, fills: Floats, gaps: Bools, positions: Ints, in_place: bool = False) -> Filled:
    """Put the fills in the gaps. None may pass its cell's limits, whatever made it."""
    mask = gaps & ~np.isnan(fills)
    if table.limits is not None:
        fills = np.fmin(fills, table.limits)
    if table.high_limits is not None:
        fills = np.fmax(fills, table.high_limits)
    values = fills if in_place else np.empty_like(fills)

    def merge(rows: slice) -> None:
        values[rows] = np.where(mask[rows], fills[rows], table.values[rows])

    in_pieces(merge, *table.shape)
    if table.integer is not None and table.integer.any():
        round_cells(values, mask & table.integer, table)
    return Filled(values, mask, table.columns, table.levels, positions, table.integer)


def round_cells(values: Floats, cells: Bools, table: Table) -> None:
    """Round in place, without lifting a fill for "<5" to 5 or lowering one for ">5" to it."""
    whole = np.rint(values[cells]) + 0.0
    if table.limits is not None:
        limits = table.limits[cells]
        whole = np.where((whole >= limits) & (limits != 0), np.ceil(limits) - 1, whole)
    if table.high_limits is not None:
        limits = table.high_limits[cells]
        whole = np.where(whole <= limits, np.floor(limits) + 1, whole)
    values[cells] = whole


class Source(Protocol):
    table: Table
    named: bool
    """Whether columns are matched by name rather than by position."""
    inert: list[int]
    """Columns of dates and the like. They are empty in the table, and come back untouched."""

    def restore(self, filled: Filled) -> Any:
        """Return a copy of the input that holds the fills."""

    def without(self, hidden: Bools) -> Any:
        """Return a copy of the input with gaps in these cells."""


def narrowed(numbers: Floats, dtype: Any) -> Any:
    """Round for an integer type, and keep within any type's range."""
    if dtype == np.float64:
        return numbers
    if np.dtype(dtype).kind == "f":
        return np.clip(numbers, np.finfo(dtype).min, np.finfo(dtype).max).astype(dtype)
    # The greatest 64-bit integer has no float of its own, and the nearest lies beyond it.
    greatest = np.nextafter(float(np.iinfo(dtype).max) + 1, 0)
    return np.clip(np.rint(numbers), np.iinfo(dtype).min, greatest).astype(dtype)


def factorised(cells: Any, boolean: bool = False) -> tuple[Floats, tuple[Any, ...]]:
    """Return level codes and labels. Labels are sorted, so that the kind of frame changes no fill."""
    codes, labels = pd.factorize(np.asarray(cells, dtype=object), sort=True)
    # A boolean column without values still shows how its fills must be spelt.
    return np.where(codes < 0, np.nan, codes), tuple(labels) or ((False, True) if boolean else ())


def declared_columns(categorical: Collection[Hashable], names: Sequence[Hashable]) -> set[int]:
    """Return the positions that `categorical` picks. New rows may lack some of the columns it names."""
    exact = set(categorical).intersection(names)
    picked = {position for position, name in enumerate(names) if name in exact}
    for selector in set(categorical) - exact:
        with suppress(InputError):
            picked.update(select("categorical", [selector], names))
    return picked


def refuse_stray_words(name: Hashable, labels: Sequence[Any]) -> None:
    """Stop measurements that are held as text, or have a word among them, from becoming categories."""
    if len(labels) <= 3:
        return
    texts = pd.Series([str(label).replace(",", ".") for label in labels], dtype=object)
    numbers = pd.to_numeric(texts, errors="coerce").to_numpy(np.float64)
    words = np.flatnonzero(np.isnan(numbers))
    fractions = int((numbers > np.floor(numbers)).sum())
    if not len(words) and fractions > 10:
        raise InputError(
            f"column {name!r} holds numbers as text, such as {labels[0]!r}: "
            f"convert it to numbers, or list the column in {option('categorical')}"
        )
    if len(words) and (fractions > max(len(words), 2) or len(labels) > max(5 * len(words), 10)):
        raise InputError(
            f"column {name!r} holds numbers and the text {labels[words[0]]!r}: "
            f"make that cell missing, or list the column in {option('categorical')}"
        )
