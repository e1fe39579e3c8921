"""A row of facts for each column."""

from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Floats
from wideimpute.data.table import Table, column_ranges
from wideimpute.imputation.models import Model

NO_BETTER = 0.02
"""A held-out R² below this is no better than the mean."""
_TOP = 3


def diagnose(table: Table, model: Model, r2: Floats, groups: Any) -> pd.DataFrame:
    gaps = table.gaps
    low = table.below
    top = _top_predictors(table, model)
    columns = {
        "gaps": gaps.sum(axis=0),
        "below_limit": low.sum(axis=0),
        "observed": (~gaps).sum(axis=0),
        "outliers": model.outliers(table),
        "r2": r2,
        "top_predictors": ["" if names is None else ", ".join(names) for names in top],
        "fallback": _fallbacks(table, low, [names == [] for names in top]),
    }
    if groups is not None:
        columns["absent_from"] = absent_from(gaps, groups)
    return pd.DataFrame(columns, index=pd.Index(table.columns, name="column", tupleize_cols=False))


def absent_from(gaps: Bools, groups: Any) -> list[str]:
    """Name, for each column that has values, the groups of several samples in which it has none."""
    codes, labels = pd.factorize(np.asarray(groups, dtype=object))
    absent = {
        str(label): gaps[codes == code].all(axis=0)
        for code, label in enumerate(labels)
        if (codes == code).sum() > 1
    }
    return [
        ", ".join(label for label in absent if absent[label][column]) if present else ""
        for column, present in enumerate((~gaps).sum(axis=0))
    ]


def _top_predictors(table: Table, model: Model) -> list[list[str] | None]:
    """Name each modelled column's leading predictors, where the method has such a thing."""
    names: list[list[str] | None] = [None] * table.shape[1]
    for column, top in model.top_predictors(_TOP):
        found = [str(table.columns[predictor]) for predictor in top]
        names[column] = list(dict.fromkeys([*(names[column] or []), *found]))[:_TOP]
    return names


def _fallbacks(table: Table, low: Bools, unpredicted: list[bool]) -> Any:
    gaps = table.gaps
    constant = np.equal(*column_ranges(table.values))
    reasons = {
        "": ~gaps.any(axis=0),
        "wholly censored": gaps.all(axis=0) & low.any(axis=0),
        "empty": gaps.all(axis=0),
        "constant": constant,
        "no predictor helped": np.array(unpredicted),
    }
    return np.select(list(reasons.values()), list(reasons), "")
