"""The scale on which columns are modelled, and the values that they can hold."""

import numpy as np
import pandas as pd
import pytest

from tests.experiments import censored, error, logs, scattered, table_of
from wideimpute import InputError, WideImputer, multiple_impute


@pytest.mark.parametrize("n", [6, 60])
@pytest.mark.parametrize("flaw", ["none", "a weak sample", "zeros"])
def test_intensities_are_logged(n, flaw):
    gappy = 2 ** scattered(logs(n, 200))
    if flaw == "a weak sample":
        gappy[0] /= 1000
    if flaw == "zeros":
        gappy[1, :30] = 0
    imputer = WideImputer()
    filled = imputer.fit_transform(gappy)
    assert "log" in imputer.scale_
    assert np.nanmin(filled[:, 30:]) > 0


def test_logged_values_are_not_logged_again():
    assert "log" not in WideImputer().fit(scattered(logs(6, 200))).scale_


@pytest.mark.parametrize("method", ["auto", "lasso", "cart", "knn", "mean"])
def test_a_stated_log_scale_is_as_if_the_table_had_been_logged(method):
    gappy = scattered(logs(30, 20))
    filled = WideImputer(method, scale="log").fit_transform(2**gappy)
    expected = WideImputer(method, scale="linear").fit_transform(gappy)
    np.testing.assert_allclose(np.log2(filled), expected, atol=0.3 if method == "auto" else 0.01)


def test_counts_with_zeros_need_no_preparation():
    counts = np.random.default_rng(0).poisson(np.exp(logs(40, 200) - 18)).astype(float)
    gappy = scattered(counts)
    raw = error(np.log1p(WideImputer().fit_transform(gappy)), np.log1p(counts), gappy)
    prepared = error(WideImputer().fit_transform(np.log1p(gappy)), np.log1p(counts), gappy)
    assert raw < 1.03 * prepared


def test_a_covariate_beside_intensities_leaves_their_limit_alone():
    gappy = 2 ** censored(logs(50, 100))
    beside = np.column_stack([gappy, np.random.default_rng(0).normal(size=50)])
    alone, found = WideImputer().fit(gappy).mechanism_, WideImputer().fit(beside).mechanism_
    assert found.kind == "shared"
    assert found.limit == pytest.approx(alone.limit, rel=0.2)


@pytest.mark.parametrize("n", [6, 12, 30])
def test_a_column_in_a_far_smaller_unit_does_not_follow_the_others_loading(n):
    values = logs(n, 200) + np.random.default_rng(0).normal(0, 0.3, (n, 1))
    values[:, 0] = np.random.default_rng(1).normal(20, 0.002, n)
    gappy = scattered(values)
    gappy[:, 0] = np.where(np.arange(n) < 2, np.nan, values[:, 0])
    assert np.abs(WideImputer().fit_transform(gappy)[:2, 0] - 20).max() < 0.01


def bounded(kind):
    latent = logs(80, 30)
    latent = 3 * (latent - latent.mean(axis=0)) / latent.std(axis=0)
    shares = 1 / (1 + np.exp(-latent))
    return {"proportions": shares, "percentages": 100 * shares, "scores": np.round(1 + 4 * shares)}[kind]


@pytest.mark.parametrize(
    ("kind", "low", "high"), [("proportions", 0, 1), ("percentages", 0, 100), ("scores", 1, 5)]
)
def test_fills_and_draws_are_possible_values(kind, low, high):
    gappy = scattered(bounded(kind))
    tables = np.array([WideImputer().fit_transform(gappy), *multiple_impute(gappy, 3, analysis_columns=[])])
    assert low <= tables.min() < tables.max() <= high
    assert (tables == np.round(tables)).all() == (kind == "scores")


def test_stated_bounds_hold():
    frame = pd.DataFrame(scattered(logs(40, 6))).add_prefix("m")
    middle = frame["m0"].median()
    filled = WideImputer(bounds={"m0": (None, frame["m0"].max()), "m[12]": (0, 100)}).fit_transform(frame)
    assert filled["m0"].max() <= frame["m0"].max()
    with pytest.raises(InputError, match="m0"):
        WideImputer(bounds={"m0": (middle, None)}).fit(frame)


@pytest.mark.parametrize("method", ["auto", "lasso", "mean"])
def test_cells_above_a_limit_are_filled_above_it(method):
    values = logs(60, 10)
    limits = np.quantile(values, 0.85, axis=0)
    high = values > limits
    table = table_of(np.where(high, np.nan, values), high_limits=np.where(high, limits, np.nan))
    filled = WideImputer(method).fit_transform(table).values
    assert (filled >= limits)[high].all()


def test_a_wild_extrapolation_is_not_compounded_by_undoing_the_logarithm():
    rng = np.random.default_rng(0)
    logs = rng.normal(15, 1, (60, 4))
    logs[:20, 1] = 15 + 0.01 * logs[:20, 0]
    gappy = np.exp(logs)
    gappy[20:, 0] = np.nan
    imputer = WideImputer("lasso", scale="log")
    filled = imputer.fit_transform(gappy)
    assert np.abs(np.log(filled[:, 0]) - 15).max() < 8
    np.testing.assert_array_equal(filled, imputer.transform(gappy))
