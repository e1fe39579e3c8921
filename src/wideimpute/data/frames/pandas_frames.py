"""pandas frames. Plain numeric columns move in blocks, since one at a time is slow in a wide frame."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_hashable

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.frames import arrow
from wideimpute.data.frames.base import Filled, declared_columns, factorised, narrowed, refuse_stray_words
from wideimpute.data.table import Table
from wideimpute.errors import InputError

_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_LABELS = {"string", "boolean", "categorical", "mixed", "mixed-integer"}


class PandasSource:
    named = True

    def __init__(self, frame: pd.DataFrame, categorical: Collection[Hashable]) -> None:
        self.frame = frame
        self.dtypes = frame.dtypes.to_numpy()
        plain = np.array([isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in self.dtypes], bool)
        names = tuple(frame.columns)
        levels = {}
        if plain.all():
            values = np.ascontiguousarray(frame.to_numpy(np.float64))
        else:
            values = np.empty(frame.shape)
            values[:, plain] = frame.iloc[:, plain].to_numpy(np.float64)
        self.inert: list[int] = []
        declared = set() if plain.all() else declared_columns(categorical, names)
        for column in np.flatnonzero(~plain).tolist():
            numbers, labels = _read(frame.iloc[:, column], column in declared)
            values[:, column] = np.nan if numbers is None else numbers
            if numbers is None:
                self.inert.append(column)
            if labels is not None:
                levels[column] = labels
        self.table = Table(values, names, levels, np.array([*map(_is_integer, self.dtypes)], bool))

    def without(self, hidden: Bools) -> Any:
        return self.frame.mask(hidden)

    def restore(self, filled: Filled) -> pd.DataFrame:
        frame = self.frame
        positions = filled.positions
        dtypes = self.dtypes[positions]
        dtypes[positions < 0] = np.dtype(np.float64)
        pending = filled.mask.any(axis=0) | (positions < 0)
        numeric = np.ones(len(positions), bool)
        numeric[list(filled.levels)] = False
        parts = [(np.flatnonzero(~pending), frame.iloc[:, positions[~pending]].reset_index(drop=True))]
        for dtype in {dtype for dtype in dtypes if isinstance(dtype, np.dtype) and dtype.kind == "f"}:
            block = np.flatnonzero(pending & numeric & [dtype is other or dtype == other for other in dtypes])
            parts.append((block, pd.DataFrame(narrowed(filled.values[:, block], dtype), copy=False)))
            pending[block] = False
        singles = {column: self._write(filled, column) for column in np.flatnonzero(pending).tolist()}
        parts.append((np.flatnonzero(pending), pd.DataFrame(singles, copy=False)))
        result = pd.concat([part.set_axis(block, axis=1) for block, part in parts if len(block)], axis=1)
        result = result.sort_index(axis=1)
        result.index = frame.index
        result.attrs = frame.attrs
        result.columns = frame.columns[positions] if positions.min() >= 0 else pd.Index(filled.columns)
        return result

    def _write(self, filled: Filled, column: int) -> "pd.Series[Any]":
        position = filled.positions[column]
        if position < 0:
            cells = pd.Series([None] * len(self.frame), dtype=object)
        else:
            cells = self.frame.iloc[:, position].reset_index(drop=True)
        rows = np.flatnonzero(filled.mask[:, column])
        if isinstance(cells.dtype, pd.ArrowDtype):
            given = cells.array.__arrow_array__()
            merged = arrow.with_fills(given, rows, filled.fills(column), filled.is_fractional(column))
            return pd.Series(pd.arrays.ArrowExtensionArray(merged))
        if _is_integer(cells.dtype) and filled.is_fractional(column):
            cells = cells.astype("Float64")
        return with_fills(cells, rows, filled.fills(column))


def with_fills(cells: "pd.Series[Any]", rows: Ints, fills: Any) -> "pd.Series[Any]":
    """Return a copy with the fills in these rows, of the column's own type if that can hold them.

    The fills are a list of cells, or an array of numbers that are yet to be narrowed to that type.
    """
    dtype = cells.dtype
    # A sparse column's cells cannot be set.
    cells = pd.Series(cells.to_numpy()) if isinstance(dtype, pd.SparseDtype) else cells.copy()
    kind = getattr(cells.dtype, "numpy_dtype", cells.dtype)
    if isinstance(fills, np.ndarray) and kind.kind in "fiu":
        fills = narrowed(fills, kind)
    if isinstance(cells.dtype, pd.CategoricalDtype):
        cells = cells.cat.add_categories(
            [label for label in dict.fromkeys(fills) if label not in cells.cat.categories]
        )
    elif _has_other_kind(cells, fills):
        cells = cells.astype(object)
    cells.iloc[rows] = pd.array(fills, dtype=cells.dtype)
    return cells.astype(dtype) if isinstance(dtype, pd.SparseDtype) else cells


def _read(cells: "pd.Series[Any]", declared: bool) -> tuple[Floats | None, tuple[Any, ...] | None]:
    """Return a column's values, and its labels if it has any. Dates and the like have neither."""
    if isinstance(cells.dtype, pd.ArrowDtype) and cells.dtype.kind not in "fiub":
        # pandas infers nothing of dictionaries, nulls and views, and cannot convert decimals.
        encoded = arrow.is_dictionary(cells.dtype.pyarrow_dtype)
        objects = cells.array.__arrow_array__().to_pylist()
        cells = pd.Series(np.fromiter(objects, object, len(objects)), name=cells.name, dtype=object)
        if encoded:
            return factorised(cells)
    kind = infer_dtype(cells.dropna() if cells.dtype == object else cells, skipna=True)
    if kind == "complex":
        raise InputError(f"column {cells.name!r} holds complex numbers")
    if kind in _NUMBERS:
        return pd.to_numeric(cells).to_numpy(np.float64, na_value=np.nan), None
    if kind not in _LABELS or (kind.startswith("mixed") and not all(map(is_hashable, cells))):
        return None, None
    codes, labels = factorised(cells, boolean=cells.dtype.kind == "b")
    if not declared and kind != "categorical":
        refuse_stray_words(cells.name, labels)
    return codes, labels


def _is_integer(dtype: Any) -> bool:
    if isinstance(dtype, pd.ArrowDtype):
        return arrow.holds_whole_numbers(dtype.pyarrow_dtype)
    # A sparse column of integers marks its gaps with NaN, so they are floats as soon as they are read.
    return dtype.kind in "iu" and not isinstance(dtype, pd.SparseDtype)


def _has_other_kind(cells: "pd.Series[Any]", fills: Any) -> bool:
    """Tell whether the column's type cannot hold the fills, as when a column without values is float."""
    if not len(fills) or cells.dtype == object:
        return False
    is_text = isinstance(fills[0], str)
    is_flag = isinstance(fills[0], bool | np.bool_)
    return bool(is_text != pd.api.types.is_string_dtype(cells.dtype) or is_flag != (cells.dtype.kind == "b"))
