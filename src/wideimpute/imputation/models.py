"""A fitted model, whatever its method."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Ints
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.imputation.methods.base import Filler
from wideimpute.imputation.prediction import Prediction
from wideimpute.preprocessing.bounds import Bounds
from wideimpute.preprocessing.transform import Transform


class Model(ABC):
    """Columns and levels are as in training. A model without regressions keeps the defaults."""

    @abstractmethod
    def fill(self, table: Table, absent: Bools) -> Floats:
        """Return values that hold a fill in each gap. The `absent` columns were never measured."""

    @abstractmethod
    def transform(self) -> Transform:
        """Return the map from the numeric columns' units to the modelled scale."""

    def predict(self, table: Table, absent: Bools) -> Prediction:
        raise InputError(
            "this method gives a fill but no distribution around it: use auto, or another regression"
        )

    def pools_features(self) -> bool:
        return False

    def shared_columns(self) -> Indices:
        """Return the table columns that were found to share a unit."""
        return np.empty(0, np.int32)

    def far_loadings(self, table: Table) -> Floats:
        """Return each sample's offset from the others where that is far, and else 0."""
        return np.zeros(table.shape[0])

    def unlikely_blanks(self, table: Table, absent: Bools) -> Bools:
        """Mark the columns that may be filled as low, though blank in too many rows for a limit."""
        return np.zeros(table.shape[1], bool)

    def fills_visits(self) -> bool:
        """Tell whether a sample without values is filled from its subject's others."""
        return False

    @property
    def sweep_count(self) -> int:
        return 0

    def own_errors(self, count: int) -> Floats:
        """Return each column's held-out squared error as its method reports it, or 1."""
        return np.ones(count)

    def training_optimism(self) -> float | None:
        """Return how many times more it errs in new rows than in its training rows, if that is known."""
        return None

    def top_predictors(self, count: int) -> Iterator[tuple[int, list[int]]]:
        """Yield modelled columns with their leading predictors, where the method has such a thing."""
        yield from ()

    def outliers(self, table: Table) -> Ints:
        """Count each column's observed cells that were too extreme to train or predict."""
        return np.zeros(table.shape[1], np.int64)


@dataclass
class DirectModel(Model):
    filler: Filler
    scale: Transform
    """By table column."""
    bounds: Bounds

    def fill(self, table: Table, absent: Bools) -> Floats:
        fills = self.filler.fill(replace(table, values=self.scale.forward(np.asarray(table.values, float))))
        return self.bounds.enforce(self.scale.backward(fills))

    def transform(self) -> Transform:
        return self.scale
