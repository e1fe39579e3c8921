import numpy as np
import pandas as pd
import polars as pl
import pytest

from wideimpute import InputError, Table, ampute
from wideimpute.evaluation.mechanisms import hide

X = np.random.default_rng(1).normal(size=(4000, 8))


@pytest.mark.parametrize("mechanism", ["mcar", "MAR", "mnar"])
@pytest.mark.parametrize("columns", [[2, 5], None])
def test_each_chosen_column_loses_its_rate_and_no_other_changes(mechanism, columns):
    chosen = columns or list(range(8))
    rates = np.linspace(0.1, 0.7, len(chosen))
    data, hidden, achieved = ampute(X, rates, mechanism, columns=columns)
    np.testing.assert_array_equal(np.isnan(data), hidden)
    np.testing.assert_array_equal(data[~hidden], X[~hidden])
    np.testing.assert_allclose(achieved, rates, atol=0.03)
    np.testing.assert_array_equal(achieved, hidden[:, chosen].mean(axis=0))
    assert hidden.sum() == hidden[:, chosen].sum()


@pytest.mark.parametrize(
    ("mechanism", "options", "own", "driver"),
    [("mcar", {}, 0, 0), ("mar", {}, 0, 1), ("mnar", {}, -1, 0), ("mnar", {"strength": -2}, 1, 0)],
)
def test_gaps_depend_on_what_the_mechanism_says(mechanism, options, own, driver):
    rows = ampute(X, 0.3, mechanism, columns=[0], drivers=[1], **options).hidden[:, 0]
    assert np.sign(np.trunc(X[rows, :2].mean(axis=0) / 0.15)).tolist() == [own, driver]


def test_mar_gaps_in_every_column_do_not_depend_on_hidden_values():
    hidden = ampute(X, 0.3, "mar").hidden
    assert np.abs([X[hidden[:, column], column].mean() for column in range(8)]).max() < 0.1


def test_random_gaps_are_random_in_a_table_drawn_from_the_same_seed():
    values = np.random.default_rng(0).random((500, 8))
    assert values[ampute(values, 0.3, random_state=0).hidden].mean() == pytest.approx(0.5, abs=0.05)


def test_rate_counts_observed_cells_only():
    gappy = ampute(X, 0.5, random_state=1).data
    _, hidden, rates = ampute(gappy, 0.4, "mnar")
    assert not hidden[np.isnan(gappy)].any()
    np.testing.assert_allclose(rates, 0.4, atol=0.04)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_frames_come_back_as_their_kind_with_the_same_gaps(kind):
    frame = kind({"a": X[:50, 0], "n": np.arange(50), "sex": ["f", "m"] * 25, "b": X[:50, 1]})
    data, hidden, rates = ampute(frame, 0.4, columns=["n", "sex", "a"])
    assert type(data) is kind
    assert list(rates.index) == ["n", "sex", "a"]
    np.testing.assert_array_equal(pd.isna(data.to_numpy()), hidden)
    assert hidden.any()
    assert not pd.isna(frame.to_numpy()).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 1.2}, "120%"),
        ({"rate": [0.1, 0.2]}, "2 values for 8 columns"),
        ({"mechanism": "often"}, "unknown mechanism"),
        ({"columns": [9]}, "'9' matches no column"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(InputError, match=message):
        ampute(X, **options)


@pytest.mark.parametrize(("mechanism", "least", "most"), [("mcar", -0.1, 0.1), ("mnar", -2, -0.4)])
def test_imitation_follows_the_tables_own_gaps(mechanism, least, most):
    rng = np.random.default_rng(0)
    complete = rng.normal(size=(150, 3)) @ rng.normal(size=(3, 120)) + rng.normal(size=(150, 120))
    values = ampute(complete, 0.25, mechanism, columns=range(60)).data
    hidden = hide(Table(values, tuple(range(120))), 0.2, "imitate", rng)
    scores = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)
    assert hidden.sum() / np.isfinite(values).sum() == pytest.approx(0.2, abs=0.015)
    assert hidden[:, :60].mean() > 1.3 * hidden[:, 60:].mean()
    assert least < scores[hidden].mean() < most


def test_imitation_sees_a_shared_limit_in_a_dozen_samples():
    rng = np.random.default_rng(0)
    logs = rng.normal(15, 2, size=400) + rng.normal(size=(12, 400))
    seen = np.where(logs + rng.normal(scale=0.3, size=logs.shape) < 14, np.nan, logs)
    seen = seen[:, np.isfinite(seen).sum(axis=0) >= 3]
    hidden = hide(Table(np.exp(seen), tuple(range(seen.shape[1]))), 0.2, "imitate", rng)
    assert (seen - np.nanmean(seen, axis=0))[hidden].mean() < -0.25
