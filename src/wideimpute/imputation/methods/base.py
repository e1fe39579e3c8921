"""What the chain asks of a method.

In each sweep the chain makes one `Learner` on the training rows and one `Predictor` on the rows it
is filling. New rows get a `Predictor` alone, with the stored models, so they replay the same steps.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from wideimpute.arrays import Bools, Floats, Indices, Ints, Singles
from wideimpute.data.table import Table
from wideimpute.runtime.progress import Meter

Models = TypeVar("Models", bound=tuple[Any, ...])
"""The models of several targets: a NamedTuple of plain arrays. The chain joins batches by
concatenating each array on its first axis, so ragged parts store counts rather than offsets.
Models that can be saved have `check(shared, width)`. They may have `top_predictors(count)`."""


class Design(NamedTuple):
    """The training rows as methods see them: complete and standardised, with categories as indicators."""

    values: Singles
    """(rows, columns), C order. Zero columns pad the width to a multiple of 32. The chain
    writes fills here between blocks, each column at most once, and never after the sweep."""
    width: int
    """The number of columns before the padding."""
    owners: Indices
    """(width,) The table column that each design column encodes. Its indicators are adjacent."""
    observed: Bools
    """(rows, width) False where the value is a fill."""
    sweep: int
    """The number of sweeps that came before."""
    handover: Any = None
    """What the learner of the sweep before left for this one."""
    meter: Meter = Meter()
    """Where a learner that takes long to prepare reports its progress, in average sweeps."""


class Targets(NamedTuple):
    """Design columns to model. A target's model must not depend on the others in its batch."""

    columns: Indices
    own_starts: Indices
    own_stops: Indices
    """Columns own_start to own_stop encode the target's own table column, and are no predictors."""
    weights: Singles
    """(targets, rows) 1 for an observed cell, and 0 for a gap."""
    seeds: Ints

    @property
    def own(self) -> Indices:
        """(targets, 2) The starts beside the stops."""
        return np.array([self.own_starts, self.own_stops], np.int32).T.copy()

    def take(self, batch: slice) -> "Targets":
        return Targets._make([part[batch] for part in self])


class Fit(NamedTuple, Generic[Models]):
    models: Models
    held_out: Singles | None = None
    """(targets, rows) Each weighted row's prediction by a model that did not see it, if there is one."""


class Learner(ABC, Generic[Models]):
    """Holds what all targets share during one sweep, and fits them."""

    shared: tuple[Any, ...] = ()
    """What the sweep's models need besides themselves to predict: a NamedTuple of plain arrays."""
    handover: Any = None
    """What the next sweep's learner can build on. It is never saved."""
    least_batch: int = 1
    """Raises the method's own, where models are unusually small."""
    effort: float = 1.0
    """How long its targets take, in average sweeps."""
    optimism: float = 1.0
    """How many times larger its errors in gaps are than its held-out ones."""
    settles: bool = False
    """Whether further sweeps gain nothing, as long as the gaps are random."""
    predictor: "Predictor[Models] | None" = None
    """The method's predictor on the training rows, if the learner needs one itself."""

    @abstractmethod
    def fit(self, targets: Targets) -> Fit[Models]:
        """Model each target on its weighted rows. Several threads call this at once."""

    def refresh(self, columns: Indices) -> None:
        """Take note that the chain has written new fills into these design columns."""


class Predictor(ABC, Generic[Models]):
    """Applies one sweep's models to rows laid out like `Design.values`, which the chain updates."""

    def __init__(self, shared: Any, values: Singles) -> None:
        self.shared = shared
        self.values = values

    @abstractmethod
    def predict(self, models: Models, wanted: Bools) -> Floats:
        """Return (targets, rows) predictions, valid where `wanted`. Several threads call this at once.

        A row's predictions must not depend, to the last bit, on the rows or targets beside it.
        """

    def refresh(self, columns: Indices) -> None:
        """Take note that the chain has written new fills into these columns of `values`."""


class _Storable(BaseEstimator, ABC):  # type: ignore[misc]
    """Parameters follow scikit-learn's conventions."""

    stored: ClassVar[tuple[type[Any], ...]] = ()
    """What a model file holds: the type of the models (or filler), then of what they share."""
    other_forms: ClassVar[tuple[tuple[type[Any], type[Any]], ...]] = ()
    """Further such pairs that a sweep may have. A file names them by position, so add only at the end."""
    stores_rows: ClassVar[bool] = False
    """Whether those hold the training rows themselves."""

    def check_parameters(self) -> None:
        """Raise `InputError` for an impossible parameter."""


class Method(_Storable):
    """A way to predict one column from the others."""

    default_sweeps: ClassVar[int] = 1
    adapts_scale: ClassVar[bool] = False
    """Whether skewed columns are transformed, rather than only standardised."""
    learns_mechanism: ClassVar[bool] = False
    """Whether, unless told otherwise, the chain looks for a detection limit behind the gaps."""
    borrows_strength: ClassVar[bool] = False
    """Whether it also models what features have in common: few samples' covariance, panels and subjects."""
    least_batch: ClassVar[int] = 1
    """The fewest targets that it fits at full speed."""
    merges_blocks: ClassVar[bool] = False
    """Whether it loses nothing if a small table's columns are updated in fewer, larger blocks."""
    predictor: ClassVar[Callable[..., Predictor[Any]]]

    @abstractmethod
    def learner(self, design: Design) -> Learner[Any]:
        """Prepare a sweep."""

    def predictor_for(self, shared: Any, values: Singles, gaps: Bools) -> Predictor[Any]:
        return type(self).predictor(shared, values)

    def for_draws(self) -> "Method | None":
        """Return a form of this method with held-out predictions, which draws need, if it has one."""
        return None


class Filler(Protocol):
    """What a `TableMethod` has learnt."""

    def fill(self, table: Table) -> Floats:
        """Return values that hold a fill in each gap. Columns and levels are as in training."""


class TableMethod(_Storable):
    """A way to fill the whole table at once, without the chain."""

    uses_scale: ClassVar[bool] = True
    """Whether it is given logarithms where the table's scale calls for them."""
    rounds_scores: ClassVar[bool] = False
    """Whether its fills in a column of scores are moved to the nearest one."""

    @abstractmethod
    def filler(self, table: Table) -> Filler:
        """Learn from the training table."""


def joined(batches: Sequence[Any]) -> Any:
    """Return several batches of `Models` as one."""
    if len(batches) == 1:
        return batches[0]
    return type(batches[0])(*map(np.concatenate, zip(*batches, strict=True)))


def leading(sizes: Indices, columns: Indices, merits: Floats | Singles, count: int) -> Indices:
    """From `sizes` columns for each target, pick the `count` of most merit above 0. Pad with -1."""
    targets = np.repeat(np.arange(len(sizes)), sizes)
    order = np.lexsort((-merits, targets))
    ranks = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    kept = (ranks < count) & (merits[order] > 0)
    top = np.full((len(sizes), count), -1, np.int32)
    top[targets[kept], ranks[kept]] = columns[order][kept]
    return top


def strongest(columns: Indices, merits: Singles, count: int) -> Indices:
    """Do as `leading` does, where each target has a row of as many columns. This spoils the `merits`."""
    targets, top = np.arange(len(merits)), np.full((len(merits), count), -1, np.int32)
    for rank in range(count):
        places = merits.argmax(axis=1)
        top[:, rank] = np.where(merits[targets, places] > 0, columns[targets, places], -1)
        merits[targets, places] = 0
    return top
