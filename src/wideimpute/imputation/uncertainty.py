"""A row for each gap: its fill, its interval, and why it is missing."""

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Floats
from wideimpute.checks import check_positive
from wideimpute.data.frames.base import merge_fills
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.imputation.held_out import PROBABILITIES
from wideimpute.imputation.prediction import REASONS, Prediction


def describe_gaps(
    table: Table, cells: Bools, prediction: Prediction, fills: Floats, quantiles: Floats, level: float
) -> pd.DataFrame:
    """`table` is laid out as in training, and `cells` marks its gaps. Those without a fill get no row."""
    check_positive("level", level, 1)
    if not len(quantiles):
        raise InputError("the training table had too few values to tell how wide an interval must be")
    scattered, in_blocks = (np.interp(level, PROBABILITIES, part) for part in quantiles)
    ends = prediction.interval(np.where(prediction.evidence.unmeasured, in_blocks, scattered))
    every = np.arange(table.shape[1])
    middle, lower, upper = (merge_fills(table, values, cells, every).values for values in (fills, *ends))
    rows, columns = np.nonzero(cells & ~np.isnan(fills))
    numeric = ~np.isin(columns, list(table.levels))
    frame = pd.DataFrame(
        {
            "sample": rows if table.samples is None else pd.Index(table.samples, tupleize_cols=False)[rows],
            "feature": pd.Index(table.columns, tupleize_cols=False)[columns],
            "fill": middle[rows, columns],
            "lower": np.where(numeric, lower[rows, columns], np.nan),
            "upper": np.where(numeric, upper[rows, columns], np.nan),
            "reason": pd.Categorical.from_codes(prediction.reasons(table)[rows, columns], pd.Index(REASONS)),
        }
    )
    if not numeric.all():
        labelled = frame["fill"].to_numpy(object)
        labelled[~numeric] = [
            table.levels[column][int(code)]
            for column, code in zip(columns[~numeric], labelled[~numeric], strict=True)
        ]
        frame["fill"] = labelled
    return frame
