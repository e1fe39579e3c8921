"""An interval and a reason for each fill."""

import numpy as np
import pandas as pd
import pytest

from tests.experiments import censored, logs, scattered, table_of
from wideimpute import WideImputer


def coverage(gaps, values):
    true = values[gaps["sample"], gaps["feature"]]
    return np.mean((gaps["lower"] <= true) & (true <= gaps["upper"]))


@pytest.mark.parametrize(
    ("method", "n", "p"), [("auto", 6, 2000), ("auto", 40, 300), ("auto", 300, 40), ("lasso", 150, 80)]
)
@pytest.mark.parametrize("level", [0.8, 0.95])
def test_intervals_cover_as_stated(method, n, p, level):
    values = 2 ** logs(n, p)
    gappy = scattered(values)
    gaps = WideImputer(method).fit(gappy).uncertainty(gappy, level)
    assert coverage(gaps, values) == pytest.approx(level, abs=0.045 if level < 0.9 else 0.025)


def test_intervals_cover_values_below_a_limit():
    values = logs(60, 200)
    gappy = censored(values, 0.1)
    gappy, values = (cells[:, np.isnan(gappy).mean(axis=0) < 0.7] for cells in (gappy, values))
    gaps = WideImputer().fit(gappy).uncertainty(gappy)
    assert coverage(gaps, values) > 0.92
    assert (gaps["upper"] - gaps["lower"]).median() < 2.5


def test_a_saved_model_gives_the_same_rows_and_they_hold_the_fills(tmp_path):
    gappy, imputer = scattered(logs(30, 40)), WideImputer()
    filled = imputer.fit_transform(gappy)
    imputer.save(tmp_path / "model")
    gaps = WideImputer.load(tmp_path / "model").uncertainty(gappy)
    pd.testing.assert_frame_equal(gaps, imputer.uncertainty(gappy))
    assert len(gaps) == np.isnan(gappy).sum()
    np.testing.assert_array_equal(gaps["fill"], filled[gaps["sample"], gaps["feature"]])


def test_a_stated_limit_is_the_reason_even_in_a_constant_column():
    values = scattered(np.random.default_rng(0).normal(size=(40, 5)))
    values[:, 0] = 7.0
    values[:2, 0] = np.nan
    limits, high_limits = np.full((2, 40, 5), np.nan)
    limits[0, 0], high_limits[1, 0] = 5, 9
    table = table_of(values, limits=limits, high_limits=high_limits)
    gaps = WideImputer().fit(table).uncertainty(table)
    assert gaps.loc[gaps["feature"] == "m0", "reason"].tolist() == ["low", "high"]
