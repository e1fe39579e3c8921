"""Rubin's rules: one estimate, interval and p-value from the analyses of several completed tables."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from wideimpute.arrays import Floats
from wideimpute.checks import check_positive
from wideimpute.errors import InputError

_ROUNDING = 1e-14


def pool(
    estimates: Iterable[Any], variances: Any = None, *, df: Any = None, level: float = 0.95
) -> pd.DataFrame:
    """Combine the results of one analysis run on each of m completed tables.

    Parameters
    ----------
    estimates : statsmodels results, or array-like of shape (m,) or (m, n_terms)
        Series, or a frame's columns, give the terms their names.
    variances : array-like of the same shape, optional
        The squared standard errors. Not needed with statsmodels results.
    df : float or array-like of shape (n_terms,), optional
        The residual degrees of freedom without gaps. By default those of the statsmodels
        results, or else infinite, which suits only large samples.
    level : float, default=0.95

    Returns
    -------
    DataFrame
        One row per term: `estimate`, `std_error`, `df` (Barnard and Rubin 1999), `lower`, `upper`,
        `p_value`, `q_value` (Benjamini and Hochberg, over these terms) and `fmi`, the fraction of
        missing information. A term with a missing estimate, or no variance at all, has no p-value.
        One that is the same in every table keeps `df` as given, and has an `fmi` of 0.

    Examples
    --------
    >>> from wideimpute import pool
    >>> pool([1.0, 1.2, 1.4], [0.04, 0.04, 0.04], df=30)[["estimate", "std_error"]].round(3)
       estimate  std_error
    0       1.2      0.306
    """
    if variances is None:
        results = list(estimates)
        if not all(hasattr(result, "params") and hasattr(result, "bse") for result in results):
            raise InputError("pool needs statsmodels results, or both estimates and variances")
        estimates, variances = [result.params for result in results], [result.bse**2 for result in results]
        if df is None and results:
            df = min(getattr(result, "df_resid", np.inf) for result in results)
    points, squares = _frame(estimates), _frame(variances)
    _check(points, squares, level)
    squares = _in_order(squares.T, points.columns, "variances").T
    if isinstance(df, pd.Series):
        df = _in_order(df, points.columns, "df")
    complete_df = np.asarray(np.inf if df is None else df, np.float64)
    if complete_df.shape not in ((), (points.shape[1],)) or not (complete_df > 0).all():
        raise InputError(
            f"df must be positive, and one number or one for each of the {points.shape[1]} terms"
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        pooled = _rubin(points.to_numpy(np.float64), squares.to_numpy(np.float64), complete_df, level)
    return pd.DataFrame(pooled, index=points.columns)


def barnard_rubin(m: int, missing_share: Floats, complete_df: Floats) -> Floats:
    """Degrees of freedom, given the share of the variance that is due to the gaps."""
    observed = np.where(
        np.isinf(complete_df),
        np.inf,
        (complete_df + 1) / (complete_df + 3) * complete_df * (1 - missing_share),
    )
    return 1 / (missing_share**2 / (m - 1) + 1 / observed)


def _rubin(points: Floats, squares: Floats, complete_df: Floats, level: float) -> dict[str, Floats]:
    m, estimate = len(points), points.mean(axis=0)
    between = (1 + 1 / m) * points.var(axis=0, ddof=1)
    total = squares.mean(axis=0) + between
    error, missing_share = np.sqrt(total), between / total
    # Barnard and Rubin's formula would charge even a term that no gap touches.
    untouched = missing_share < _ROUNDING
    df = np.where(untouched, complete_df, barnard_rubin(m, missing_share, complete_df))
    margin, p_values = stats.t.isf((1 - level) / 2, df) * error, 2 * stats.t.sf(np.abs(estimate) / error, df)
    q_values, tested = np.full_like(p_values, np.nan), ~np.isnan(p_values)
    q_values[tested] = stats.false_discovery_control(p_values[tested])
    return {
        "estimate": estimate,
        "std_error": error,
        "df": df,
        "lower": estimate - margin,
        "upper": estimate + margin,
        "p_value": p_values,
        "q_value": q_values,
        "fmi": np.where(untouched, 0.0, missing_share + (1 - missing_share) * 2 / (df + 3)),
    }


def _in_order(by_term: Any, terms: pd.Index, what: str) -> Any:
    """Match terms by name if both sides name them, and else by position."""
    given = by_term.index
    if set(given) == set(terms):
        return by_term.loc[terms] if terms.is_unique else by_term
    if not any(index.equals(pd.RangeIndex(len(index))) for index in (given, terms)):
        raise InputError(f"estimates and {what} do not name the same terms")
    return by_term


def _frame(rows: Any) -> pd.DataFrame:
    if isinstance(rows, pd.DataFrame):
        return rows
    rows = [pd.Series(row) if isinstance(row, dict) else row for row in rows]
    if rows and all(isinstance(row, pd.Series) for row in rows):
        if any(set(row.index) != set(rows[0].index) for row in rows):
            raise InputError("the analyses do not all have the same terms")
        return pd.DataFrame(rows)
    if len({np.shape(row) for row in rows}) > 1:
        raise InputError("the analyses do not all have the same number of terms")
    if rows and np.ndim(rows[0]) > 1:
        raise InputError("pool takes one number per term from each analysis, not a matrix")
    return pd.DataFrame(np.array(rows, np.float64))


def _check(points: pd.DataFrame, squares: pd.DataFrame, level: float) -> None:
    if len(points) < 2:
        raise InputError(f"pool needs the results of at least 2 completed tables, got {len(points)}")
    if points.shape != squares.shape:
        raise InputError(f"estimates have the shape {points.shape}, but variances {squares.shape}")
    if (squares.to_numpy() < 0).any():
        raise InputError("a variance is negative")
    check_positive("level", level, 1)
