"""A scale on which the cells of unlike columns can be compared, and the imputation error on it."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data.table import Table, varying

_SKEWED = 0.5
_BORROWED_ROWS = 2


class Yardstick(NamedTuple):
    """Standard deviations from the column's mean, on a log scale for skewed non-negative columns.

    On raw intensities a plain standardised error is decided by a few huge values, and hardly sees a
    tenfold mistake in a small one. The log here is asinh(x / knee), which also takes a fill of zero.
    It shares nothing with the imputers' own scaling, so that it favours none of them.
    """

    knees: Floats
    """Half the least positive value of a logged column. NaN for the others."""
    centres: Floats
    spreads: Floats
    """Infinite for a column that does not vary or is categorical, whose cells then all measure 0."""

    def measure(self, values: Floats) -> Floats:
        return (_logged(values, self.knees) - self.centres) / self.spreads


def fit_yardstick(table: Table) -> Yardstick:
    values = table.values
    least, varies = np.fmin.reduce(values, axis=0), varying(values)
    varies[list(table.levels)] = False
    knees = np.fmin.reduce(np.where(varies & (least >= 0) & (values > 0), values, np.nan), axis=0) / 2
    skew, logged_skew = _moments(values)[2], _moments(_logged(values, knees))[2]
    helped = np.abs(logged_skew) < skew
    # A few samples cannot show one column's skew, so a table that is mostly skewed decides for all.
    mostly = varies.any() and (helped & ~np.isnan(knees))[varies].mean() > 2 / 3
    knees[~(mostly | (helped & (skew > _SKEWED)))] = np.nan
    centres, spreads, _ = _moments(_logged(values, knees))
    logged = ~np.isnan(knees)
    if logged.any():
        # Logs share a unit, so a column with three close values can borrow a spread from the others.
        counts = (~table.gaps).sum(axis=0)[logged]
        pooled = counts * spreads[logged] ** 2 + _BORROWED_ROWS * np.median(spreads[logged]) ** 2
        spreads[logged] = np.sqrt(pooled / (counts + _BORROWED_ROWS))
    return Yardstick(knees, centres, np.where(varies, spreads, np.inf))


def standard_scores(table: Table, basis: Ints) -> Floats:
    """Return the cells on the yardstick of the `basis` rows, with gaps at 0 and outliers drawn in."""
    return np.clip(np.nan_to_num(fit_yardstick(table.take(basis)).measure(table.values)), -5.0, 5.0)


class AnswerKey:
    """The true values of hidden cells, against which fills are marked."""

    def __init__(self, truth: Table, hidden: Bools) -> None:
        self._columns = np.flatnonzero(hidden.any(axis=0))
        self._truth = truth = truth.select_columns(self._columns)
        self._hidden = hidden[:, self._columns]
        self._yardstick = fit_yardstick(truth)
        self._numeric = self._hidden & np.isfinite(self._yardstick.spreads)
        self._answers = self._yardstick.measure(truth.values)[self._numeric]

    def pairs(self, filled: Floats) -> Floats:
        """Return the true and the filled numeric cells on the yardstick, as two rows."""
        return np.stack([self._answers, self._yardstick.measure(filled[:, self._columns])[self._numeric]])

    def nrmse(self, filled: Floats) -> float:
        """Return the root mean squared error. A column's mean, or its commonest level, scores about 1."""
        answers, fills = self.pairs(filled)
        squares = [(fills - answers) ** 2]
        for column in self._truth.levels:
            codes, rows = self._truth.values[:, column], self._hidden[:, column]
            counts = np.unique(codes[~np.isnan(codes)], return_counts=True)[1]
            if len(counts) > 1:
                wrong = np.rint(filled[rows, self._columns[column]]) != codes[rows]
                squares.append(wrong / (1 - counts.max() / counts.sum()))
        cells = np.concatenate(squares)
        return float(np.sqrt(cells.mean())) if len(cells) else np.nan


def _logged(values: Floats, knees: Floats) -> Floats:
    logged = ~np.isnan(knees)
    result = values.copy()
    result[:, logged] = np.arcsinh(values[:, logged] / knees[logged])
    return result


def _moments(values: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each column's mean, standard deviation and skewness."""
    observed = ~np.isnan(values)
    counts = np.maximum(observed.sum(axis=0), 1)
    means = np.where(observed, values, 0.0).sum(axis=0) / counts
    cells = np.where(observed, values - means, 0.0)
    sizes = np.abs(cells).max(axis=0, initial=np.finfo(np.float64).tiny)
    cells /= sizes
    squares = cells * cells
    variances = np.maximum(squares.sum(axis=0) / counts, 1e-12)
    return means, np.sqrt(variances) * sizes, (squares * cells).sum(axis=0) / counts / variances**1.5
