"""What `compare` makes of subjects, repeats, blocks, limits and the names of classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.impute import SimpleImputer

from tests.experiments import censored, injected, logs, plexed, table_of
from wideimpute import InputError, WideImputer, compare
from wideimpute.data.table import Assay, Roles

QUICK = {"methods": ["mean"], "rates": [0.2], "replicates": 2, "n_jobs": 1}


def visits():
    """Labels that belong to the subject, and have nothing to do with the values."""
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    return rng.normal(size=(40, 30))[subjects] + rng.normal(0, 0.5, (160, 30)), subjects, subjects % 2


@pytest.mark.parametrize("kind", ["table", "pandas", "polars"])
def test_a_subjects_visits_stay_together_unless_denied(kind):
    values, subjects, labels = visits()
    frame = pd.DataFrame(values).add_prefix("m").assign(patient_id=subjects)
    X = {"table": table_of(values, subject=subjects), "pandas": frame, "polars": pl.from_pandas(frame)}[kind]
    together, singly = (
        compare(X, labels, groups=groups, **QUICK | {"replicates": 8}) for groups in (None, "none")
    )
    assert together.ranking.loc["mean", "auc"] + 0.15 < singly.ranking.loc["mean", "auc"]
    assert "160 samples × 30 features" in str(together)
    assert "each of 40 subjects" in str(together)


def test_samples_without_a_subject_are_kept_and_too_few_subjects_are_refused():
    values, subjects, labels = visits()
    result = compare(table_of(values, subject=np.where(subjects < 2, np.nan, subjects)), labels, **QUICK)
    assert "each of 46 subjects" in str(result)
    with pytest.raises(InputError, match=r"grouped by the subject.*groups='none'"):
        compare(table_of(values, subject=labels), labels, **QUICK)


def test_near_duplicates_stay_together_where_there_is_no_subject():
    values, samples, _ = injected()
    result = compare(values, samples % 2, **QUICK)
    train, test = result.comparison.split(1)
    assert not set(samples[train]) & set(samples[test])
    assert "near-duplicate samples (30 sets)" in str(result)
    assert result.near_duplicates == []


def test_near_duplicates_that_cannot_be_kept_together_are_pointed_out():
    values = logs(20, 50)
    values[:3] = values[0]
    assert "Pairs of near-duplicate samples: 3" in str(compare(values, np.arange(20) < 3, **QUICK))


@pytest.mark.parametrize(
    ("control", "other"),
    [
        ("control", "case"),
        ("Healthy", "cancer"),
        ("wild-type", "KO"),
        ("WT", "mutant"),
        ("biochemical control", "biochemical AD"),
        ("non-responder", "responder"),
        ("healthy", "benign"),
    ],
)
def test_a_control_is_not_the_positive_class_even_if_rarer(control, other):
    labels = [control] * 8 + [other] * 16
    assert f"positive class is {other}." in str(compare(logs(24, 5), labels, **QUICK))
    assert f"positive class is {control}." in str(compare(logs(24, 5), labels, positive=control, **QUICK))


@pytest.mark.parametrize("n", [6, 8, 12])
def test_intervals_hold_only_possible_values(n):
    result = compare(logs(n, 20), np.arange(n) % 2, **QUICK | {"methods": ["mean", "knn", "none"]})
    summary, verdict = result.summary.query("metric != 'nrmse'"), result.verdict
    ends = [summary[["difference_low", "difference_high"]], result.ranking[["auc_low", "auc_high"]]]
    assert max(np.nanmax(np.abs(part)) for part in [*ends, verdict.hidden_gain]) <= 1
    assert 0 <= verdict.score.low <= verdict.score.high <= 1


def missing_omic():
    values = np.c_[logs(90, 30, seed=1), logs(90, 30, seed=2)]
    return values, (np.arange(90) < 30)[:, None] & (np.arange(60) < 30)


@pytest.mark.parametrize("make", [missing_omic, lambda: plexed(p=100), injected])
def test_gaps_that_come_together_are_imitated_and_so_not_flattered(make):
    values, *_, gaps = make()
    result = compare(np.where(gaps, np.nan, values), **QUICK | {"methods": ["lasso"]})
    scattered = result.errors.query("mechanism == 'mcar'")["nrmse"].item()
    assert result.ranking.loc["lasso", "nrmse"] > 1.15 * scattered


@pytest.mark.parametrize("stated", [False, True])
def test_gaps_that_are_low_values_get_no_advice_from_cells_that_were_detected(stated):
    values = censored(logs(60, 200), softness=0)
    limits = np.where(np.isnan(values), np.nanmin(values), np.nan) if stated else None
    study = QUICK | {"methods": ["auto", "mean"]}
    result = compare(table_of(values, limits=limits), **study)
    assert result.low_share > 0.8
    assert "Use " not in str(result)
    assert "too low to detect" in str(result)
    assert (
        result.method_to_run
        == result.errors.query("mechanism == 'mnar'").set_index("method")["nrmse"].idxmin()
    )
    assert f"method={result.method_to_run!r}" in str(result)
    assert "Use " in str(compare(table_of(values, limits=limits), **study, mechanism="mnar"))


def test_random_gaps_get_plain_advice():
    values = np.where(np.random.default_rng(0).random((60, 200)) < 0.2, np.nan, logs(60, 200))
    text = str(compare(values, **QUICK | {"methods": ["auto", "mean"]}))
    assert "Use auto." in text
    assert "too low" not in text


def test_imputers_see_the_design_but_no_outcome(monkeypatch):
    seen, fit = [], WideImputer.fit_transform
    monkeypatch.setattr(WideImputer, "fit_transform", lambda self, X: seen.append(X) or fit(self, X))
    values, subjects, labels = visits()
    values[:8, 2:20] = np.nan
    table = replace(
        table_of(values),
        annotations=pd.DataFrame({"who": subjects, "plate": subjects // 10, "ill": labels, "arm": labels}),
        roles=Roles(("ill",), "arm", "who", "plate"),
        assay=Assay(plexed=True),
        high_limits=np.full(values.shape, np.nan),
        unmeasured=("m2:m19@arm=0,1",),
    )
    assert not compare(table, "ill", **QUICK, max_features=12).failures
    given = seen[0]
    assert list(given.annotations) == ["who", "plate"]
    assert (given.roles, given.assay) == (Roles(subject="who", batch="plate"), table.assay)
    assert given.high_limits.shape == given.shape
    assert given.unmeasured == (",".join(name for name in given.columns if 2 <= int(name[1:]) < 20),)
    compare(table, "plate", **QUICK)
    assert list(seen[-1].annotations) == ["who"]


def test_a_frames_other_outcomes_do_not_give_the_target_away():
    labels = np.arange(60) % 2
    frame = pd.DataFrame(logs(60, 10)).add_prefix("m").assign(diagnosis=labels, vital_status=labels)
    result = compare(frame, "diagnosis", **QUICK)
    assert result.ranking.loc["mean", "auc"] < 0.8
    assert "outcome: vital_status" in str(result)


def test_all_methods_model_one_scale_and_the_advice_names_it():
    raw = 2 ** (3 * logs(60, 40))
    methods = {"lasso": "lasso", "knn": "knn", "mean": "mean", "object": WideImputer("mean")}
    logged, linear = (
        compare(raw, **QUICK | {"methods": methods}, scale=scale) for scale in ("auto", "linear")
    )
    assert (logged.ranking["nrmse"] < 0.95 * linear.ranking["nrmse"][logged.ranking.index]).all()
    assert "WideImputer(method='lasso', scale='log')" in str(logged)
    assert "impute t.csv --method lasso --scale log" in str(replace(logged, command="impute t.csv"))
    assert "SimpleImputer got the raw values" in str(compare(raw, **QUICK | {"methods": [SimpleImputer()]}))
