"""AnnData files, written back with everything beside the chosen matrix and with their compression."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.data.frames.anndata_frames import check_layer, matrix_of, set_matrix, with_variables
from wideimpute.data.frames.base import narrowed
from wideimpute.data.frames.pandas_frames import with_fills
from wideimpute.errors import InputError, listed
from wideimpute.files.formats.columnar import (
    ColumnSheet,
    fills_by_column,
    frame_columns,
    has_fractions,
    require,
)
from wideimpute.files.options import ReadOptions
from wideimpute.files.sheet import Edits
from wideimpute.files.size import check_bytes, check_room, check_shape


class AnnDataSheet(ColumnSheet):
    """The names of the observations, their annotations, then X or the chosen layer."""

    description = "AnnData"

    def __init__(self, path: Path, options: ReadOptions) -> None:
        anndata = require("anndata")
        h5py = require("h5py")
        try:
            with h5py.File(path) as file:
                layers = list(file.get("layers", ()))
                self.layer = None if options.layer == "X" and "X" not in layers else options.layer
                check_layer(self.layer, layers, "X" in file or "layers" not in file)
                chosen = file["X"] if self.layer is None else file["layers"][self.layer]
                sparse = "shape" in chosen.attrs
                samples, features = map(int, chosen.attrs["shape"] if sparse else chosen.shape)
                check_shape(path, samples, features)
                check_room(path, samples, features, options)
                sizes: list[int] = []
                file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
                check_bytes(path, sum(sizes))
                stored = chosen["data"] if sparse else chosen
                self.packing = {
                    "compression": stored.compression,
                    "compression_opts": stored.compression_opts,
                }
            self.data = anndata.read_h5ad(path)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"cannot read {path}: it is not AnnData with a two-dimensional X") from error
        self.matrix = matrix_of(self.data, self.layer)
        names = [self.data.obs.index.name or "", *self.data.obs.columns]
        columns = [self.data.obs_names.to_numpy(object), *frame_columns(self.data.obs), *self.matrix.T]
        super().__init__(path, [*names, *self.data.var_names], columns)
        self.first_feature = len(names)
        self.identifiers = frozenset([0])

    def save(self, path: Path, edits: Edits) -> None:
        start = self.first_feature
        added = list(edits.row(0).values())
        data = with_variables(self.data, added) if added else self.data.copy()
        matrix = self.matrix.copy()
        if added:
            matrix = np.hstack([matrix, np.full((len(matrix), len(added)), np.nan, np.float32)])
        for position, rows, fills in fills_by_column(edits):
            if position < start:
                data.obs[self.names[position]] = _filled_series(data.obs[self.names[position]], rows, fills)
            elif isinstance(fills[0], str):
                raise InputError(f"X holds only numbers, and cannot take {listed(fills, 1)}; write a .csv")
            else:
                if matrix.dtype.kind != "f" and has_fractions(fills):
                    matrix = matrix.astype(np.float64)
                matrix[rows, position - start] = narrowed(np.array(fills, np.float64), matrix.dtype)
        set_matrix(data, self.layer, matrix)
        if edits.drops:
            data = data[:, [start + n not in edits.dropped_columns for n in range(data.n_vars)]].copy()
        write_anndata(data, path, **self.packing)


def write_anndata(data: Any, path: Path, **packing: Any) -> None:
    with require("anndata").settings.override(allow_write_nullable_strings=True):
        data.write_h5ad(path, convert_strings_to_categoricals=False, **packing)


def _filled_series(cells: "pd.Series[Any]", rows: Any, fills: list[Any]) -> "pd.Series[Any]":
    if cells.dtype.kind in "iu" and has_fractions(fills):
        cells = cells.astype(np.float64)  # anndata cannot write pandas' nullable floats.
    return with_fills(cells, rows, fills)
