"""What users hand in, as a `Table`, and the fills back in the same kind of object."""

from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from wideimpute.data.frames.anndata_frames import AnnDataSource, is_anndata
from wideimpute.data.frames.arrays import ArraySource
from wideimpute.data.frames.base import Source
from wideimpute.data.frames.from_r import with_plain_gaps
from wideimpute.data.frames.narwhals_frames import NarwhalsSource
from wideimpute.data.frames.pandas_frames import PandasSource
from wideimpute.data.frames.tables import TableSource
from wideimpute.data.selection import select
from wideimpute.data.table import Table
from wideimpute.errors import InputError, option
from wideimpute.runtime.memory import check_memory


def open_source(
    data: Any, categorical: Collection[Hashable] = (), keep_float32: bool = False, layer: str | None = None
) -> Source:
    """Read and check `data`. Text in the `categorical` columns is taken as labels, however it looks.

    The table holds float64, unless the data is float32 and the caller can `keep_float32`.
    """
    if nw.dependencies.is_polars_lazyframe(data):
        raise InputError("a polars LazyFrame holds no values yet: pass its .collect()")
    check_memory(getattr(data, "shape", ()))
    source: Source
    if is_anndata(data):
        source = AnnDataSource(data, layer)
    elif layer is not None:
        raise InputError(f"{option('layer')} is for AnnData, not for a {type(data).__name__}")
    elif isinstance(data, Table):
        source = TableSource(data)
    elif nw.dependencies.is_pandas_dataframe(data):
        source = PandasSource(data, categorical)
    elif nw.dependencies.is_into_dataframe(data) and not isinstance(data, np.ndarray):
        source = NarwhalsSource(data, categorical)
    else:
        source = ArraySource(data, categorical)
    if not keep_float32 and source.table.values.dtype != np.float64:
        source.table = replace(source.table, values=source.table.values.astype(np.float64))
    table = source.table
    if 0 in table.shape:
        raise InputError(f"the table is empty: {table.shape[0]} rows × {table.shape[1]} columns")
    infinite = np.isinf(table.values)
    if infinite.any():
        row, column = np.argwhere(infinite)[0]
        raise InputError(f"infinite value in column {table.columns[column]!r}, row {row} (counting from 0)")
    source.table = with_plain_gaps(table)
    return source


def is_annotated(data: Any) -> bool:
    """Tell whether the samples' annotations come apart from the features, and so need not be sought."""
    return isinstance(data, Table) or is_anndata(data)


def with_categories(table: Table, names: Collection[Hashable]) -> Table:
    """Take the numbers in some columns as the labels of categories."""
    return as_categories(table, select("categorical", names, table.columns) if len(names) else ())


def as_categories(table: Table, positions: Collection[int]) -> Table:
    if not len(positions):
        return table
    values = table.values.copy()
    levels = dict(table.levels)
    for column in positions:
        if column not in levels:
            observed = ~np.isnan(values[:, column])
            labels, values[observed, column] = np.unique(values[observed, column], return_inverse=True)
            levels[column] = tuple(labels.tolist())
    return replace(table, values=values, levels=levels)
