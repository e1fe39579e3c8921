"""AnnData in, with `obs` and `var` as annotations, and a copy out. anndata itself is never imported."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Floats
from wideimpute.data.frames.base import Filled, narrowed, unmasked
from wideimpute.data.frames.tables import TableSource
from wideimpute.data.roles import recognise_roles
from wideimpute.data.table import Table
from wideimpute.errors import InputError, listed, option


def is_anndata(data: Any) -> bool:
    return isinstance(data, getattr(sys.modules.get("anndata"), "AnnData", ()))


class AnnDataSource:
    named = True

    def __init__(self, data: Any, layer: str | None) -> None:
        self.inert: list[int] = []
        self.data = data.to_memory() if data.isbacked else data
        self.layer = layer
        matrix = matrix_of(self.data, layer)
        self.dtype = matrix.dtype
        annotations = data.obs.copy()
        table = Table(
            matrix,
            tuple(data.var_names),
            integer=np.full(data.n_vars, matrix.dtype.kind in "iub"),
            samples=tuple(data.obs_names),
            annotations=annotations,
            feature_annotations=data.var.copy(),
            roles=recognise_roles(annotations),
        )
        self.table = TableSource(table).table

    def restore(self, filled: Filled) -> Any:
        table = TableSource(self.table).restore(filled)
        if table.levels:
            names = [table.columns[column] for column in table.levels]
            raise InputError(f"AnnData holds only numbers, and {listed(names)} had text labels in training")
        added = [str(name) for name in table.columns[self.table.shape[1] :]]
        return self._holding(table.values, added)

    def without(self, hidden: Bools) -> Any:
        """Return a copy with gaps in these cells."""
        return self._holding(np.where(hidden, np.nan, self.table.values), [])

    def _holding(self, values: Floats, added: list[str]) -> Any:
        dtype = self.dtype
        if dtype.kind != "f" and not np.array_equal(values, self.table.values):
            dtype = np.dtype(np.float64)
        matrix = narrowed(values, dtype) if dtype.kind == "f" else matrix_of(self.data, self.layer).copy()
        data = with_variables(self.data, added) if added else self.data.copy()
        set_matrix(data, self.layer, matrix)
        return data


def check_layer(layer: str | None, layers: list[str], has_x: bool) -> None:
    if layer is None and not has_x:
        raise InputError(
            f"the AnnData has no X: choose among its layers ({listed(layers)}) with {option('layer')}"
        )
    if layer is not None and layer not in layers:
        known = f"its layers are {listed(layers)}" if layers else "it has only X"
        raise InputError(f"{option('layer', layer)} is not in the AnnData: {known}")


def matrix_of(data: Any, layer: str | None) -> Any:
    """Return X or a layer as a dense array. The zeros of a sparse one are values."""
    check_layer(layer, [name for name in data.layers if name is not None], data.X is not None)
    matrix = data.X if layer is None else data.layers[layer]
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else unmasked(matrix))


def set_matrix(data: Any, layer: str | None, matrix: Any) -> None:
    """Replace X or a layer, which stays sparse if it was."""
    old = data.X if layer is None else data.layers[layer]
    matrix = type(old)(matrix) if hasattr(old, "toarray") else matrix
    if layer is None:
        data.X = matrix
    else:
        data.layers[layer] = matrix


def with_variables(data: Any, names: list[str]) -> Any:
    """Return a copy with more variables, of which its matrices and annotations know nothing."""
    data = data.copy()
    count = len(names)
    var = data.var.convert_dtypes(convert_string=False, convert_floating=False)
    var = var.astype(dict.fromkeys(var.select_dtypes(object), "category"))
    index = pd.Index([*data.var_names, *names], name=data.var_names.name)
    return type(data)(
        X=None if data.X is None else _padded(data.X, 0, count),
        obs=data.obs.copy(),
        var=_more_rows(var, index),
        uns=data.uns,
        obsm=dict(data.obsm),
        obsp=dict(data.obsp),
        raw=None if data.raw is None else data.raw.to_adata(),
        layers={key: _padded(layer, 0, count) for key, layer in data.layers.items() if key is not None},
        varp={key: _padded(pairs, count, count) for key, pairs in data.varp.items()},
        varm={
            key: _more_rows(part, index) if isinstance(part, pd.DataFrame) else _padded(part, count, 0)
            for key, part in data.varm.items()
        },
    )


def _more_rows(frame: pd.DataFrame, index: "pd.Index[Any]") -> pd.DataFrame:
    return frame.reset_index(drop=True).reindex(range(len(index))).set_axis(index)


def _padded(matrix: Any, rows: int, columns: int) -> Any:
    if hasattr(matrix, "toarray"):
        matrix = matrix.copy()
        matrix.resize(matrix.shape[0] + rows, matrix.shape[1] + columns)
        return matrix
    widths = [(0, rows), (0, columns), *[(0, 0)] * matrix.ndim][: matrix.ndim]
    return np.pad(matrix.astype(np.result_type(matrix, np.float32)), widths, constant_values=np.nan)
