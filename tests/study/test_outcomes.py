"""Comparisons on a continuous target, and on survival."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge

from wideimpute import InputError, compare
from wideimpute.cli import run
from wideimpute.evaluation.metrics import concordance

QUICK = {"methods": ["mean", "none"], "rates": [0.2], "replicates": 4, "n_jobs": 1}


def patients(n=120, seed=0):
    """Eight markers follow a risk that raises the pressure and shortens life."""
    rng = np.random.default_rng(seed)
    risk = rng.normal(size=n)
    death, censoring = rng.exponential(np.exp(-1.5 * risk)), rng.exponential(2, n)
    markers = pd.DataFrame(risk[:, None] + rng.normal(0, 0.4, (n, 8))).add_prefix("marker_")
    return (
        markers,
        120 + 10 * risk + rng.normal(0, 3, n),
        12 * np.minimum(death, censoring),
        death < censoring,
    )


def test_a_continuous_target_is_scored_by_r2(tmp_path):
    X, pressure, _, _ = patients()
    result = compare(X.assign(pressure=pressure), "pressure", **QUICK, output=tmp_path)
    assert list(result.scores) == ["replicate", "rate", "method", "r2", "nrmse"]
    assert result.ranking["r2"].between(0.6, 0.92).all()
    assert "120 samples × 8 features" in str(result)
    assert "Its mean R² is" in str(result)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "squared loss" in page
    assert not re.search("AUC|classifier", re.sub(r"<img [^>]*>|<dl>.*</dl>", "", page, flags=re.DOTALL))
    assert (tmp_path / "figure1_r2.svg").exists()
    with pytest.raises(InputError, match="labels checksum"):
        compare(X, pressure[::-1], **QUICK, output=tmp_path)


def test_survival_on_the_command_line(tmp_path, capsys):
    X, _, months, dead = patients()
    X.assign(months=months, gone=dead.astype(int)).to_csv(tmp_path / "t.csv", index=False)
    line = f"compare {tmp_path / 't.csv'} --methods mean,none --rates 0.2 --replicates 3 --jobs 1".split()
    line += ["-o", str(tmp_path / "run"), "--target", "months", "--event"]
    assert run([*line, "gon"]) == 2
    assert "--event 'gon' matches no column" in capsys.readouterr().err
    assert not run([*line, "gone"])
    text = capsys.readouterr().out
    assert "120 samples × 8 features" in text
    assert f"{dead.sum()} events (“gone” is 1)" in text
    assert "--target months --target gone --method" in text
    assert pd.read_csv(tmp_path / "run" / "ranking.csv")["concordance"].between(0.7, 0.9).all()
    assert "Cox partial likelihood" in (tmp_path / "run" / "report.html").read_text("utf-8")


def test_shuffled_outcomes_score_as_chance():
    X = patients()[0]
    _, pressure, months, dead = patients(seed=1)
    continuous, survival = compare(X, pressure, **QUICK), compare(X, months, event=dead, **QUICK)
    assert "That R² cannot be told from chance" in str(continuous)
    assert "That concordance cannot be told from chance" in str(survival)


def test_yes_in_a_column_of_freedom_from_events_is_not_taken_for_the_event():
    X, _, months, dead = patients()
    with pytest.raises(InputError, match="which of these marks an event"):
        compare(X, months, event=pd.Series(np.where(dead, "no", "yes"), name="event_free"), **QUICK)


def test_a_series_is_matched_to_the_samples_by_its_index():
    X, _, months, dead = patients()
    names = [f"p{row}" for row in range(len(X))]
    X, months, dead = pd.DataFrame(np.asarray(X), names), pd.Series(months, names), pd.Series(dead, names)
    expected = compare(X, months, event=dead, **QUICK).scores
    found = compare(X, months.sort_values(), event=dead[::-1], **QUICK).scores
    pd.testing.assert_frame_equal(found, expected)
    numbers = np.random.default_rng(0).permutation(len(X))
    shuffled = X.set_axis(numbers).assign(sample=names), months.set_axis(numbers)
    pd.testing.assert_frame_equal(compare(*shuffled, event=dead.to_numpy(), **QUICK).scores, expected)
    with pytest.raises(InputError, match="target's index has no single row for the samples p0"):
        compare(X, months.rename({"p0": "q"}), event=dead, **QUICK)


def test_each_coding_of_events_gives_the_same_scores():
    X, _, months, dead = patients()
    expected = compare(X, months, event=dead, **QUICK).scores
    rival = np.where(dead, 2, np.arange(120) % 2)
    for event, positive in [
        (dead + 1.0, None),
        (np.where(dead, "1:DECEASED", "0:LIVING"), None),
        (rival, 2),
        (pd.Series(1 - dead, name="censored"), 0),
    ]:
        pd.testing.assert_frame_equal(
            compare(X, months, event=event, positive=positive, **QUICK).scores, expected
        )


class FirstMarker(BaseEstimator):
    def fit(self, X, y):
        assert y.dtype.names == ("event", "time")
        return self

    def predict(self, X):
        return X[:, 0]


def test_a_model_of_ones_own_follows_the_target():
    X, pressure, months, dead = patients()
    settings = QUICK | {"methods": ["mean"]}
    grades = np.digitize(pressure, [110, 120, 130])
    assert "auc" in compare(X, grades, **settings).ranking
    assert compare(X, grades, classifier=Ridge(), **settings).ranking.loc["mean", "r2"] > 0.6
    own = compare(X, months, event=dead, classifier=FirstMarker(), **settings)
    test = own.comparison.split(1).test
    expected = concordance(months[test], dead[test], X["marker_0"].to_numpy()[test])
    assert own.scores.set_index(["replicate", "method"]).loc[(1, "reference"), "concordance"] == expected


def test_a_time_without_its_event_is_pointed_out():
    X, _, months, _ = patients()
    assert "which with event=" in str(compare(X.assign(os_months=months), "os_months", **QUICK))


_, PRESSURE, MONTHS, DEAD = patients()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event": DEAD}, "event= needs a target"),
        ({"y": MONTHS, "event": np.arange(120) % 3}, "holds 0, 1, 2: say with positive="),
        ({"y": MONTHS, "event": pd.Series(DEAD, name="is_censored")}, "say with positive="),
        ({"y": MONTHS, "event": np.arange(120) < 2}, "at least 3 events"),
        ({"y": ["soon"] * 120, "event": DEAD}, "needs numbers.*'soon'"),
        ({"y": ["refused", *PRESSURE[1:]]}, "needs numbers.*'refused'"),
        ({"y": np.r_[np.inf, PRESSURE[1:]]}, "needs numbers"),
        ({"y": PRESSURE, "classifier": LogisticRegression()}, "needs a regression model"),
        ({"y": MONTHS, "event": DEAD, "classifier": Ridge()}, "needs a survival model"),
    ],
)
def test_bad_outcomes_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        compare(patients()[0], **options, **QUICK)
