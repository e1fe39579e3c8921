"""Multiple imputation: several completed tables, for analyses that need p-values and intervals."""

import os
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Floats, Indices
from wideimpute.checks import check_count
from wideimpute.data.classes import are_classes
from wideimpute.data.frames import as_categories, open_source
from wideimpute.data.frames.base import merge_fills
from wideimpute.data.samples import column_or_annotation, known_names
from wideimpute.data.selection import select
from wideimpute.data.table import Table
from wideimpute.errors import InputError, option
from wideimpute.imputation.completions import Completions
from wideimpute.imputation.design_roles import with_role
from wideimpute.imputation.imputer import WideImputer
from wideimpute.imputation.methods.base import Method
from wideimpute.imputation.settings import prepare
from wideimpute.imputation.training import Training
from wideimpute.missingness.mechanism import Mechanism
from wideimpute.missingness.unmeasured.blocks import NamedBlock, name_blocks
from wideimpute.preprocessing.bounds import StatedBounds
from wideimpute.preprocessing.encoding import Encoding
from wideimpute.runtime.progress import Progress


class Imputations(list[Any]):
    """A list of completed tables, each of the same kind as the input.

    Attributes
    ----------
    trace : DataFrame
        For each `imputation` and `sweep`, the `mean` and `sd` of the fills, in standard deviations of
        the modelled columns. Once the chains have converged, neither drifts with the sweep.
    mechanism : Mechanism
        The detection limit that was found, as in `WideImputer.mechanism_`.
    scale : str
        The scale on which numbers were modelled, as in `WideImputer.scale_`.
    unmeasured : list of NamedBlock
        The `samples` and `features` of each block that was drawn as never measured, and the `reason`.
    """

    trace: pd.DataFrame
    mechanism: Mechanism
    scale: str
    unmeasured: list[NamedBlock]


def multiple_impute(
    X: Any,
    m: int = 20,
    *,
    analysis_columns: Sequence[Hashable],
    method: Any = "auto",
    sweeps: int = 5,
    donors: int | None = None,
    mechanism: str = "auto",
    categorical: Sequence[Hashable] | None = None,
    scale: str = "auto",
    subject: Hashable | None = None,
    batch: Hashable | None = None,
    bounds: StatedBounds | None = None,
    unmeasured: Sequence[str] | None = None,
    layer: str | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    cluster: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Imputations:
    """Return `m` completed tables whose differences reflect what is unknown about the gaps.

    Run the same analysis on each, and combine the results with `pool`.

    Parameters
    ----------
    X : array, frame, AnnData or Table
    m : int, default=20
    analysis_columns : sequence
        The outcome, groups and covariates of the planned analysis: columns of `X`, or annotations
        of a `Table` or AnnData. They enter every column's model unshrunk. Give an empty list only if the
        analysis relates the columns to nothing. The subjects of a paired design enter as a random effect.
    method : str or method object, default="auto"
        `auto`, `lasso`, `elastic-net` or `cart`.
    sweeps : int, default=5
        Passes with random draws, for each table.
    donors : int, optional
        Use predictive mean matching: each fill is the value of one of this many similar rows.
    mechanism, categorical, scale, subject, batch, bounds, unmeasured, layer, random_state, n_jobs
        As in `WideImputer`.
    cluster : str or path, optional
        A Dask scheduler's address, or its scheduler file. The first fit runs here and the draws run
        there, with the same result.
    progress : callable, optional
        Called with the work done and the total.

    Returns
    -------
    Imputations
    """
    check_count("m", m, 1)
    check_count("sweeps", sweeps, 1)
    if donors is not None:
        check_count("donors", donors, 1)
    imputer = WideImputer(
        method,
        mechanism=mechanism,
        categorical=categorical,
        random_state=random_state,
        n_jobs=n_jobs,
        scale=scale,
        subject=subject,
        batch=batch,
        bounds=bounds,
        unmeasured=unmeasured,
        layer=layer,
    )
    source, table, settings = prepare(imputer, X)
    drawing = settings.method.for_draws() if isinstance(settings.method, Method) else None
    if drawing is None:
        raise InputError(f"{method!r} cannot make valid random draws: use auto, lasso, elastic-net or cart")
    table = as_categories(table, _gappy_flags(table))
    extended, analysis = _with_analysis_columns(table, analysis_columns)
    _check_room(extended, analysis)
    # Donors are matched within a feature, which the population does not model.
    training = Training(extended, drawing, settings, with_population=not donors)
    pilot = training.run()
    unshrunk = _design_columns(training.model.encoding, analysis)
    completions = Completions(training, pilot, unshrunk, donors, sweeps)
    imputations, trace, count = Imputations([None] * m), [], table.shape[1]
    for number, drawn, moments in completions.draw(m, cluster, progress):
        fills = drawn[:, :count]
        trace += [(number, sweep, *pair) for sweep, pair in enumerate(moments, 1)]
        if donors:
            fills = _as_observed(fills, table.values)
        imputations[number - 1] = source.restore(merge_fills(table, fills, table.gaps, np.arange(count)))
    imputations.trace = pd.DataFrame(sorted(trace), columns=["imputation", "sweep", "mean", "sd"])
    imputations.mechanism = training.finding.mechanism
    imputations.scale = training.model.transform().describe()
    imputations.unmeasured = name_blocks(extended, training.blocks or [])
    return imputations


def _gappy_flags(table: Table) -> list[int]:
    """Find columns of only 0 and 1, or 1 and 2. Drawn as numbers, they would get values such as 3."""
    least, gaps = np.fmin.reduce(table.values, axis=0), table.gaps
    upper = table.values == least + 1
    flags = np.isin(least, (0, 1)) & upper.any(axis=0) & (upper | gaps | (table.values == least)).all(axis=0)
    flags &= gaps.any(axis=0) & ((~gaps).sum(axis=0) >= 6)
    if table.limits is not None:
        flags &= np.isnan(table.limits).all(axis=0)
    return np.flatnonzero(flags).tolist()


def _coded_groups(notes: Table) -> list[int]:
    """Find annotations of a few whole numbers. One slope would pull groups 1, 2 and 3 into a line."""
    return [column for column, numbers in enumerate(notes.values.T) if are_classes(numbers)]


def _with_analysis_columns(table: Table, selectors: Sequence[Hashable]) -> tuple[Table, list[int]]:
    """Return the table with the named annotations as further columns, and the positions of all named."""
    if selectors is None:
        raise InputError(
            f"{option('analysis_columns')} must list the outcome, groups and covariates of your analysis"
        )
    known = known_names(table)
    names = list(dict.fromkeys(known[place] for place in select("analysis_columns", selectors, known)))
    table = _with_pairs(table, names)
    names = [name for name in names if name != table.roles.subject]
    outside = [name for name in names if name not in table.columns]
    if outside and table.annotations is not None:
        extra = open_source(table.annotations[outside]).table
        extra = as_categories(extra, _coded_groups(extra))
        blank = np.full(extra.shape, np.nan)
        limits, high_limits = (
            None if part is None else np.hstack([part, blank]) for part in (table.limits, table.high_limits)
        )
        table = Table(
            np.hstack([table.values, extra.values]),
            table.columns + extra.columns,
            {**table.levels, **{table.shape[1] + column: labels for column, labels in extra.levels.items()}},
            limits=limits,
            samples=table.samples,
            annotations=table.annotations,
            high_limits=high_limits,
            unmeasured=table.unmeasured,
            roles=table.roles,
            assay=table.assay,
        )
    return table, [table.columns.index(name) for name in names]


def _with_pairs(table: Table, names: list[Hashable]) -> Table:
    """Take labels that are too many to enter unshrunk, yet repeat, for the subjects of a paired design."""
    for name in names if table.roles.subject is None else ():
        labels = column_or_annotation(table, name)
        if labels.dtype.kind not in "fiu" and max(labels.count() / 3, 2) < labels.nunique() < labels.count():
            return with_role(table, "subject", name)
    return table


def _check_room(table: Table, analysis: list[int]) -> None:
    terms = 0
    for column in analysis:
        values = np.unique(table.values[~np.isnan(table.values[:, column]), column])
        if len(values) < 2:
            raise InputError(
                f"analysis column {table.columns[column]!r} needs two different numbers or labels"
            )
        terms += len(values) - 1 if column in table.levels else 1
    if terms > max(table.shape[0] / 3, 1):
        raise InputError(
            f"{option('analysis_columns')} makes {terms} unshrunk terms, too many for {table.shape[0]} rows: "
            f"at most {max(table.shape[0] // 3, 1)}. Name only the outcome, groups and covariates"
        )


def _design_columns(encoding: Encoding, analysis: list[int]) -> Indices:
    """Return their design columns, less the first of several indicators, which the rest imply."""
    starts, stops = encoding.spans()
    implied = (stops - starts > 1) & (np.arange(encoding.width) == starts)
    return np.flatnonzero(np.isin(encoding.owners, analysis) & ~implied).astype(np.int32)


def _as_observed(fills: Floats, values: Floats) -> Floats:
    """Undo the rounding that a donor's value suffered on its way through the design."""
    for column in np.flatnonzero(np.isnan(values).any(axis=0) & ~np.isnan(values).all(axis=0)):
        known = np.unique(values[~np.isnan(values[:, column]), column])
        nearest = known[np.searchsorted(known[:-1] / 2 + known[1:] / 2, fills[:, column])]
        close = np.abs(nearest - fills[:, column]) <= 1e-5 * (known[-1] - known[0])
        fills[close, column] = nearest[close]
    return fills
