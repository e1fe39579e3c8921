"""polars frames, and the others that narwhals knows. Float columns move in blocks, for speed."""

from collections.abc import Collection, Hashable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from wideimpute.arrays import Bools, Ints
from wideimpute.data.frames import arrow
from wideimpute.data.frames.base import Filled, declared_columns, factorised, narrowed, refuse_stray_words
from wideimpute.data.table import Table


class NarwhalsSource:
    named = True

    def __init__(self, frame: Any, categorical: Collection[Hashable]) -> None:
        self.frame = nw.from_native(frame, eager_only=True)
        schema = self.frame.schema
        self.names = tuple(schema.keys())
        self.dtypes = tuple(schema.values())
        values = np.full(self.frame.shape, np.nan)
        levels = {}
        self.inert: list[int] = []
        floats = np.array([dtype.is_float() for dtype in self.dtypes], bool)
        if floats.any():
            values[:, floats] = self._select(np.flatnonzero(floats)).to_numpy()
        declared = set() if floats.all() else declared_columns(categorical, self.names)
        for column in np.flatnonzero(~floats).tolist():
            cells = self.frame.get_column(self.names[column])
            dtype = self.dtypes[column]
            if dtype.is_numeric():
                values[:, column] = cells.cast(nw.Float64).to_numpy()
            elif dtype in (nw.String, nw.Categorical, nw.Enum, nw.Boolean):
                values[:, column], levels[column] = factorised(cells.to_list(), boolean=dtype == nw.Boolean)
                if dtype == nw.String and column not in declared:
                    refuse_stray_words(cells.name, levels[column])
            elif not (dtype == nw.Unknown and cells.is_null().all()):
                self.inert.append(column)
        self.table = Table(values, self.names, levels, np.array([*map(_is_integer, self.dtypes)], bool))

    def without(self, hidden: Bools) -> Any:
        changed = (
            cells.scatter(np.flatnonzero(rows), None)
            for cells, rows in zip(self.frame.iter_columns(), hidden.T, strict=True)
            if rows.any()
        )
        return self.frame.with_columns(*changed).to_native()

    def restore(self, filled: Filled) -> Any:
        positions = filled.positions
        names = np.array(list(map(str, filled.columns)), dtype=object)
        pending = filled.mask.any(axis=0) | (positions < 0)
        kept = np.flatnonzero(~pending)
        renamed = {self.names[positions[column]]: names[column] for column in kept}
        parts = [self._select(positions[kept]).rename(renamed)] if len(kept) else []
        whole = (positions >= 0) & ~np.isnan(filled.values).any(axis=0)
        whole[list(filled.levels)] = False
        for dtype, kind in ((nw.Float64, np.float64), (nw.Float32, np.float32)):
            block = pending & whole & [isinstance(self.dtypes[position], dtype) for position in positions]
            if block.any():
                numbers = np.asfortranarray(narrowed(filled.values[:, block], kind))
                parts.append(nw.from_numpy(numbers, names[block].tolist(), backend=self.frame.implementation))
                pending &= ~block
        parts += [
            self._write(filled, column).alias(names[column]).to_frame()
            for column in np.flatnonzero(pending).tolist()
        ]
        result = nw.concat(parts, how="horizontal") if len(parts) > 1 else parts[0]
        places = {name: place for place, name in enumerate(result.columns)}
        return (
            result if list(places) == list(names) else result[:, [places[name] for name in names]]
        ).to_native()

    def _select(self, positions: Ints) -> Any:
        everything = np.array_equal(positions, np.arange(len(self.names)))
        return self.frame if everything else self.frame[:, positions.tolist()]

    def _write(self, filled: Filled, column: int) -> Any:
        position = filled.positions[column]
        backend = self.frame.implementation
        dtype = self.dtypes[position] if position >= 0 else nw.Unknown()
        given: Any = self.frame.get_column(self.names[position]) if position >= 0 else None
        if given is not None and backend.is_pyarrow():
            rows = np.flatnonzero(filled.mask[:, column])
            fills = filled.fills(column)
            merged = arrow.with_fills(given.to_native(), rows, fills, filled.is_fractional(column))
            return nw.from_native(merged, series_only=True)
        widened = _is_integer(dtype) and filled.is_fractional(column)
        if widened or (column not in filled.levels and not (dtype.is_integer() or dtype == nw.Decimal)):
            numbers = narrowed(filled.values[:, column], np.float32 if dtype == nw.Float32 else np.float64)
            cells = nw.new_series("", numbers, backend=backend)
            return cells.fill_nan(None) if np.isnan(numbers).any() else cells
        fills = filled.fills(column, str(dtype).lower() if dtype.is_integer() else np.float64)
        if dtype == nw.Decimal or (dtype == nw.String and len(fills) and isinstance(fills[0], str)):
            return given.scatter(np.flatnonzero(filled.mask[:, column]), fills)
        merged = np.array(given.to_list() if position >= 0 else [None] * len(self.frame), object)
        merged[filled.mask[:, column]] = fills
        if isinstance(dtype, nw.Enum):
            dtype = nw.Enum(list(dict.fromkeys([*dtype.categories, *fills])))
        elif dtype.is_numeric() and not (len(fills) and isinstance(fills[0], str | bool)):
            merged = np.array(
                [cell if cell is None else (int if dtype.is_integer() else float)(cell) for cell in merged],
                object,
            )
        elif filled.mask[:, column].all() and dtype != nw.Categorical:
            return nw.new_series("", merged.tolist(), backend=backend)
        return nw.new_series("", merged.tolist(), backend=backend).cast(dtype)


def _is_integer(dtype: Any) -> bool:
    return bool(dtype.is_integer() or (dtype == nw.Decimal and getattr(dtype, "scale", None) == 0))
