"""Baselines that fill each column with one value. A categorical column gets its commonest level."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.imputation.methods.base import TableMethod
from wideimpute.stats.moments import medians


class Constants(NamedTuple):
    values: Floats

    def fill(self, table: Table) -> Floats:
        return np.tile(self.values, (table.shape[0], 1))


class _ConstantMethod(TableMethod):
    stored = (Constants,)

    def filler(self, table: Table) -> Constants:
        constants = self._statistic(table)
        for column in table.levels:
            codes = table.values[:, column]
            counts = np.bincount(codes[~np.isnan(codes)].astype(np.int64))
            constants[column] = counts.argmax() if len(counts) else np.nan
        return Constants(constants)

    @abstractmethod
    def _statistic(self, table: Table) -> Floats:
        """Return one value per column, NaN for an empty one."""


class Mean(_ConstantMethod):
    """The mean of the column's observed values."""

    def _statistic(self, table: Table) -> Floats:
        values, counts = table.values, (~table.gaps).sum(axis=0)
        # Summing distances from the least value leaves a constant column's mean exact.
        least: Floats = np.fmin.reduce(values, axis=0)
        above: Floats = np.nansum((values - least) / np.maximum(counts, 1), axis=0)
        return least + above


class Median(_ConstantMethod):
    """The median of the column's observed values."""

    def _statistic(self, table: Table) -> Floats:
        return medians(table.values)


class HalfMinimum(_ConstantMethod):
    """Half the column's least observed value, for positive data whose gaps lie below a detection limit.

    Where the source says that the values are logarithms, the intensity is halved and not its logarithm.
    """

    uses_scale = False

    def _statistic(self, table: Table) -> Floats:
        least: Floats = np.fmin.reduce(table.values, axis=0)
        if table.assay.scale == "log":
            return least - 1
        if (least < 0).any():
            name = table.columns[int(np.argmax(least < 0))]
            raise InputError(f"half-minimum needs positive data, but column {name!r} has a negative value")
        return least / 2
