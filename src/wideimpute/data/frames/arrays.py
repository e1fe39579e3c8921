"""NumPy arrays, and whatever converts to one."""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from wideimpute.arrays import Bools
from wideimpute.data.frames.base import Filled, as_floats, narrowed, unmasked
from wideimpute.data.frames.pandas_frames import PandasSource
from wideimpute.data.table import Table
from wideimpute.errors import InputError


class ArraySource:
    named = False

    def __init__(self, data: Any, categorical: Collection[Hashable]) -> None:
        data = unmasked(data)
        if isinstance(data, list | tuple):
            data = pd.DataFrame(data).to_numpy() if np.ndim(data) == 2 else np.asarray(data)
        self.mixed = PandasSource(pd.DataFrame(data), categorical) if _has_text(data) else None
        self.inert = [] if self.mixed is None else self.mixed.inert
        if self.mixed is not None:
            self.table = self.mixed.table
            return
        # scikit-learn's checks cost as much as a small table's models, so a plain matrix skips them.
        if not (type(data) is np.ndarray and data.ndim == 2 and data.size and data.dtype.kind == "f"):
            data = check_array(data, ensure_all_finite=False)
        self.array = data
        integer = np.full(data.shape[1], data.dtype.kind in "iu")
        self.table = Table(as_floats(data), tuple(range(data.shape[1])), {}, integer)

    def without(self, hidden: Bools) -> Any:
        if self.mixed is not None:
            return self.mixed.without(hidden).to_numpy(dtype=object)
        return np.where(hidden, np.nan, self.array)

    def restore(self, filled: Filled) -> Any:
        if self.mixed is not None:
            return self.mixed.restore(filled).to_numpy(dtype=object)
        if self.array.dtype.kind != "f":
            return self.array.copy()
        if filled.values.dtype == self.array.dtype and not filled.levels:
            return filled.values
        result = np.where(filled.mask, narrowed(filled.values, self.array.dtype), self.array)
        for column, labels in filled.levels.items():
            if any(isinstance(label, str) for label in labels):
                raise InputError(
                    f"column {filled.columns[column]!r} had text labels in training, but has numbers now"
                )
            result[filled.mask[:, column], column] = filled.fills(column)
        return result


def _has_text(data: Any) -> bool:
    if not isinstance(data, np.ndarray) or data.ndim != 2 or data.dtype.kind not in "OU":
        return False
    return any(isinstance(cell, str) for cell in data.flat)
