"""The table that files, frames and imputers exchange."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.rules import restated
from wideimpute.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class Roles(NamedTuple):
    """What some of a table's annotations mean. Each entry names a column of them."""

    outcomes: tuple[str, ...] = ()
    """Those that the user named as the target."""
    group: str | None = None
    subject: str | None = None
    batch: str | None = None


class Assay(NamedTuple):
    """What a table's source says of its numbers."""

    scale: Literal["intensity", "log", None] = None
    """Whether they are raw intensities or their logarithms to base 2, if it says."""
    zero_is_gap: bool = False
    """A fill of 0 would then read as a gap again."""
    plexed: bool = False
    """Reporter ions: a feature is missed in a whole plex at once, whatever its level."""
    na_values: tuple[str, ...] = ()
    """The further marks for gaps that the user gave."""


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Samples in rows and features in columns, whatever the layout they came in.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features)
        NaN marks a gap. A categorical feature holds positions in its `levels`.
    columns : tuple
        The features' names. They may repeat.
    levels : mapping
        The labels of each categorical feature, by the feature's position.
    integer : ndarray of bool, shape (n_features,), optional
        The features whose fills are rounded to whole numbers.
    limits : ndarray of shape (n_samples, n_features), optional
        For a gap that is known to be low, its upper limit (0.25 for ``<0.25``), or infinity
        if the limit is not stated (``<LOD``). NaN in every other cell.
    samples : tuple of str, optional
        The samples' names.
    annotations : DataFrame, optional
        What else is known of each sample (outcome, group, date). Never filled, never a predictor.
    layout : object, optional
        What `write_table` needs to give the file back as it came. It changes no fill.
    high_limits : ndarray of shape (n_samples, n_features), optional
        The mirror of `limits`: for a gap that is known to be high, its lower limit (100 for ``>100``),
        or minus infinity if the limit is not stated (``> ULOQ``).
    to_fill : ndarray of bool, shape (n_features,), optional
        The only features whose gaps are filled. All features predict.
    unmeasured : tuple of str
        The user's word on blocks that were never measured, as in `WideImputer`.
    feature_annotations : DataFrame, optional
        What else is known of each feature (gene name, description), a row for each.
    roles : Roles
        The annotations that are the `outcomes`, `group`, `subject` and `batch`.
    assay : Assay
        What the source says of the numbers: their `scale`, whether `zero_is_gap`, and so on.

    Raises
    ------
    InputError
        If the parts do not fit each other.
    """

    values: Floats
    columns: tuple[Hashable, ...]
    levels: Mapping[int, tuple[Any, ...]] = field(default_factory=dict)
    integer: Bools | None = None
    limits: Floats | None = None
    samples: tuple[str, ...] | None = None
    annotations: pd.DataFrame | None = None
    layout: object = None
    _: KW_ONLY
    high_limits: Floats | None = None
    to_fill: Bools | None = None
    unmeasured: tuple[str, ...] = ()
    feature_annotations: pd.DataFrame | None = None
    roles: Roles = field(default_factory=Roles)
    assay: Assay = field(default_factory=Assay)

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", np.asarray(self.values))
        object.__setattr__(self, "columns", tuple(self.columns))
        if self.values.ndim != 2 or self.values.dtype.kind not in "fiub":
            raise InputError(
                f"a Table holds a matrix of numbers, not {self.values.dtype} of shape {self.values.shape}"
            )
        self._check_sizes()
        self._check_levels()
        for name in filter(None, (*self.roles.outcomes, *self.roles[1:])):
            if self.annotations is None or name not in self.annotations:
                raise InputError(f"a Table's roles name {name!r}, which is not among its annotations")

    def _check_sizes(self) -> None:
        for limits in (self.limits, self.high_limits):
            if limits is not None and np.shape(limits) != self.shape:
                raise InputError(f"a Table of shape {self.shape} has limits of shape {np.shape(limits)}")
        sides = ("samples", "annotations"), ("columns", "integer", "to_fill", "feature_annotations")
        for size, names in zip(self.shape, sides, strict=True):
            for name in names:
                part = getattr(self, name)
                if part is not None and len(part) != size:
                    raise InputError(f"a Table of shape {self.shape} has {len(part)} entries in {name}")

    def _check_levels(self) -> None:
        if not self.levels:
            return
        if strays := [column for column in self.levels if column not in range(self.shape[1])]:
            raise InputError(f"a Table of shape {self.shape} has levels for column {strays[0]!r}")
        columns = list(self.levels)
        codes = self.values[:, columns]
        sizes = [len(labels) for labels in self.levels.values()]
        wrong = ((codes < 0) | (codes >= sizes) | (codes > np.floor(codes))).any(axis=0)
        if wrong.any():
            name = self.columns[columns[wrong.argmax()]]
            raise InputError(f"column {name!r} holds a number that is no position in its levels")

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    @property
    def gaps(self) -> Bools:
        return np.isnan(self.values)

    @property
    def below(self) -> Bools:
        """The gaps that are stated to lie below a limit, as ``<0.25`` and ``<LOD`` are."""
        return self._stated(self.limits)

    @property
    def above(self) -> Bools:
        """The gaps that are stated to lie above a limit."""
        return self._stated(self.high_limits)

    @property
    def plain_gaps(self) -> Bools:
        """The gaps that come with no word of a limit."""
        gaps = self.gaps
        for limits in (self.limits, self.high_limits):
            if limits is not None:
                gaps &= np.isnan(limits)
        return gaps

    def _stated(self, limits: Floats | None) -> Bools:
        return np.zeros(self.shape, bool) if limits is None else self.gaps & ~np.isnan(limits)

    @property
    def sample_labels(self) -> tuple[str, ...]:
        """The samples' names, or else their numbers from 1."""
        return self.samples or tuple(f"sample {row + 1}" for row in range(self.shape[0]))

    def annotation(self, name: str | None) -> pd.Series[Any] | None:
        """Return the annotation that a role names, if it names one."""
        return None if name is None or self.annotations is None else self.annotations[name]

    def take(self, rows: Ints) -> Table:
        """Return some of the samples, as a table that is no longer tied to a file."""
        return self._cut(lambda cells: cells[rows], **self._of_samples(rows))

    def select_columns(self, columns: Ints) -> Table:
        """Return some of the features, likewise."""
        return self._cut(lambda cells: cells.take(columns, axis=1), **self._of_features(columns))

    def subset(self, rows: Ints, columns: Ints) -> Table:
        """Do both in one copy."""
        parts = self._of_samples(rows) | self._of_features(columns)
        return self._cut(lambda cells: cells[np.ix_(rows, columns)], **parts)

    def _cut(self, cut: Callable[[Floats], Floats], **parts: Any) -> Table:
        return replace(
            self,
            values=cut(self.values),
            limits=None if self.limits is None else cut(self.limits),
            high_limits=None if self.high_limits is None else cut(self.high_limits),
            layout=None,
            **parts,
        )

    def _of_samples(self, rows: Ints) -> dict[str, Any]:
        positions = np.arange(self.shape[0])[rows]
        return {
            "samples": None if self.samples is None else tuple(self.samples[row] for row in positions),
            "annotations": None if self.annotations is None else self.annotations.iloc[rows],
        }

    def _of_features(self, columns: Ints) -> dict[str, Any]:
        positions, notes = columns.tolist(), self.feature_annotations
        return {
            "columns": tuple(self.columns[column] for column in positions),
            "levels": {
                at: self.levels[column] for at, column in enumerate(positions) if column in self.levels
            },
            "integer": None if self.integer is None else self.integer[columns],
            "to_fill": None if self.to_fill is None else self.to_fill[columns],
            "feature_annotations": None if notes is None else notes.iloc[columns],
            "unmeasured": restated(self.unmeasured, self.columns, columns),
        }

    def to_frame(self) -> pd.DataFrame:
        """Return the features as a pandas frame, with categorical features under their labels."""
        import pandas as pd

        frame = pd.DataFrame(self.values, index=self.samples, columns=list(self.columns))
        for position, labels in self.levels.items():
            codes = np.nan_to_num(self.values[:, position], nan=-1).astype(np.int64)
            frame.isetitem(position, pd.Categorical.from_codes(codes, pd.Index(labels)))
        return frame

    def __repr__(self) -> str:
        return f"Table({self.shape[0]} samples × {self.shape[1]} features, {self.gaps.sum()} gaps)"


def column_ranges(values: Floats) -> tuple[Floats, Floats]:
    """Return each column's least and greatest observed value, which are NaN for an empty one."""
    return np.fmin.reduce(values, axis=0).astype(float), np.fmax.reduce(values, axis=0).astype(float)


def varying(values: Floats) -> Bools:
    """Mark the columns whose observed values are not all equal."""
    least, greatest = column_ranges(values)
    return least < greatest


def with_stated_limits(table: Table, ranges: tuple[Floats, Floats] | None = None) -> Table:
    """Where a cell lies beyond a limit that is not stated, take the end of its column's range for it."""
    if table.limits is None and table.high_limits is None:
        return table
    limits, high_limits = (
        None if part is None else np.where(np.isinf(part) & ~np.isnan(ends), ends, part)
        for part, ends in zip(
            (table.limits, table.high_limits), ranges or column_ranges(table.values), strict=True
        )
    )
    return replace(table, limits=limits, high_limits=high_limits)
