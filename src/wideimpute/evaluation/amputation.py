"""The public way to make gaps."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Ints
from wideimpute.data.frames import open_source
from wideimpute.data.selection import select
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.evaluation.mechanisms import check_mechanism, hide


class Amputation(NamedTuple):
    """A table with new gaps, and where they are."""

    data: Any
    """A copy of the input, of the same kind, with the hidden cells missing."""
    hidden: Bools
    """(samples, features) True for each cell that was hidden."""
    rates: "pd.Series[float]"
    """For each chosen column, the share of its observed cells that was in fact hidden."""


def ampute(
    X: Any,
    rate: float | Sequence[float] = 0.2,
    mechanism: str = "mcar",
    *,
    columns: Sequence[Hashable] | None = None,
    drivers: Sequence[Hashable] | None = None,
    strength: float | None = None,
    layer: str | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> Amputation:
    """Hide observed cells, to test an imputer on values that are known.

    Parameters
    ----------
    X : array, pandas or polars frame, AnnData or Table
    rate : float or sequence of float, default=0.2
        The expected share of observed cells to hide in each chosen column, from 0 to under 1.
    mechanism : {"mcar", "mar", "mnar"}, default="mcar"
        Whether a cell's chance of going missing is constant, rises with the sum of the `drivers`
        in its row, or rises as its own value falls. The last two are logistic.
    columns : sequence, optional
        The columns to make gaps in: names or patterns for a frame, positions for an array. By default all.
    drivers : sequence, optional
        For "mar". By default three numeric columns, outside `columns` where there are any. A driver
        among `columns` loses cells completely at random and acts only through those that remain.
    strength : float, optional
        The change in log-odds per standard deviation: by default 1 for "mar" and 4 for "mnar".
        A negative number turns the direction round.
    layer : str, optional
        The layer of an AnnData to make gaps in. By default, X.
    random_state : int, Generator or None, default=0

    Returns
    -------
    Amputation
        The named tuple ``(data, hidden, rates)``.

    Examples
    --------
    >>> import numpy as np
    >>> from wideimpute import ampute
    >>> data, hidden, rates = ampute(np.random.default_rng(0).normal(size=(5000, 4)), 0.3, "mar", columns=[0])
    >>> rates.round(1).to_dict()
    {0: 0.3}
    """
    source = open_source(X, layer=layer)
    table = source.table
    chosen = np.arange(table.shape[1]) if columns is None else _positions(table, "columns", columns)
    rates = np.asarray(rate, np.float64)
    if rates.shape not in ((), chosen.shape):
        raise InputError(f"rate has {rates.size} values for {len(chosen)} columns")
    for share in rates.flat:
        check_rate(share)
    hidden = hide(
        table,
        rates,
        check_mechanism(mechanism),
        # A child stream, or a table drawn from the same seed would lose exactly its lowest values.
        np.random.default_rng(random_state).spawn(1)[0],
        columns=chosen,
        drivers=None if drivers is None else _positions(table, "drivers", drivers),
        strength=strength,
    )
    achieved = hidden.sum(axis=0) / np.maximum((~table.gaps).sum(axis=0), 1)
    names = [table.columns[column] for column in chosen]
    return Amputation(source.without(hidden), hidden, pd.Series(achieved[chosen], names, name="rate"))


def check_rate(rate: float) -> float:
    if not 0 <= rate < 1:
        raise InputError(
            f"a rate of {rate * 100:g}% is impossible: give a share from 0 to under 1, as in 0.3"
        )
    return float(rate)


def _positions(table: Table, setting: str, selectors: Sequence[Hashable]) -> Ints:
    positions = select(setting, [selectors] if isinstance(selectors, int) else selectors, table.columns)
    if not positions:
        raise InputError("no column was chosen")
    return np.array(positions)
