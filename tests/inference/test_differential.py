import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from wideimpute import InputError, Table, differential
from wideimpute.cli import run

LIMMA = json.loads((Path(__file__).parents[1] / "fixtures/limma.json").read_text())


def experiment(size=4, changed=40, limit=True, width=600, seed=0, effects=0.0):
    """Return intensities and a design. The first features of the second group rise and fall by 2 in turn."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(rng.normal(25, 2, width), 0.35, (2 * size, width)) + effects
    logs[size:, :changed] += np.resize([2, -2], changed)
    lost = logs + rng.normal(0, 0.5, logs.shape) < 23 if limit else rng.random(logs.shape) < 0.15
    design = pd.DataFrame({"group": np.repeat(["wild type", "mutant"], size)})
    return pd.DataFrame(np.where(lost, np.nan, 2**logs)), design


def by_feature(result):
    return result.table.set_index("feature").sort_index()


@pytest.mark.parametrize(
    ("formula", "subject", "theirs"),
    [(name, "none", name) for name in LIMMA["expected"]] + [("group", "pair", "group + pair")],
)
def test_a_complete_table_agrees_with_limma(formula, subject, theirs):
    values = pd.DataFrame(2 ** np.array(LIMMA["values"]))
    result = differential(values, pd.DataFrame(LIMMA["samples"]), formula, subject=subject, normalize="none")
    expected = pd.DataFrame(LIMMA["expected"][theirs])
    assert_allclose(by_feature(result)[expected.columns], expected, rtol=1e-6, atol=1e-9)


def test_changes_are_found_and_those_seen_in_one_group_rest_on_their_gaps():
    values, design = experiment()
    values.iloc[:4, 50] = 2.0 ** np.array([26, 26.2, 25.9, 26.1])
    values.iloc[4:, 50] = np.nan
    table = by_feature(differential(values, design, "group"))
    assert set(table["term"]) == {"mutant vs wild type"}
    assert (table.loc[:39, "q_value"] <= 0.05).mean() > 0.8
    assert (table.loc[51:, "q_value"] <= 0.05).sum() <= 5
    assert table.loc[50, ["on_off", "verdict", "n_mutant"]].tolist() == [True, "rests on gaps", 0]
    assert table.loc[50, "upper"] < -1
    assert np.isnan(table.loc[50, "q_observed"])
    assert (table.loc[:39].query("n_mutant == 4 and `n_wild type` == 4")["verdict"] == "robust").all()


@pytest.mark.parametrize(("size", "limit"), [(2, True), (5, True), (5, False), (40, True)])
def test_nothing_is_found_where_nothing_changed(size, limit):
    result = differential(*experiment(size, 0, limit, 1500), "group")
    assert result.settings["limit"] == limit
    assert 0.03 < (result.table["p_value"].dropna() < 0.05).mean() < 0.07
    assert not (result.table["q_value"] <= 0.05).any()


def test_loading_and_row_order_change_nothing():
    values, design = experiment(limit=False)
    values.index = design.index = list("abcdefgh")
    plain = by_feature(differential(values, design, "group"))
    loaded = by_feature(differential(values.mul(np.arange(1, 9), axis=0), design[::-1], "group"))
    assert_allclose(loaded["estimate"], plain["estimate"], atol=0.05)


@pytest.mark.parametrize("names", [list("abcdefgh"), list(range(1, 9))])
@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_sample_sheet_is_matched_through_its_column_of_names(names, kind):
    values, design = experiment(limit=False, width=100)
    expected = differential(values, design, "group").table["estimate"]
    values.index = names
    design = design.assign(run=[3, 1, 2, 8, 7, 5, 6, 4], sample=names)
    shuffled = kind(design.iloc[[0, 4, 1, 5, 2, 6, 3, 7]].to_dict("list"))
    assert_allclose(differential(values, shuffled, "group").table["estimate"], expected)
    assert_allclose(differential(values, design.drop(columns="sample"), "group").table["estimate"], expected)


def test_a_sample_sheet_that_lacks_a_sample_is_refused():
    values, design = experiment(width=100)
    values.index = list("abcdefgh")
    with pytest.raises(InputError, match="column 'sample' has no single row for the samples h"):
        differential(values, design.assign(sample=list("xgfedcba")), "group")


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_samples_that_a_column_of_the_table_names_are_matched(kind):
    values, design = experiment(limit=False, width=100)
    expected = differential(values, design, "group").table["estimate"]
    values, design = (
        kind(frame.assign(sample=list("abcdefgh")).to_dict("list"))
        for frame in (values.add_prefix("p"), design)
    )
    assert_allclose(differential(values, design[::-1], "group").table["estimate"], expected)


def test_a_design_that_may_be_in_another_order_is_refused():
    values, design = experiment(width=100)
    for table, rows in ((values[::-1], design), (values, design[::-1])):
        with pytest.raises(InputError, match="sort both by their index"):
            differential(table, rows, "group")
    values.index = [f"WT.{number}" for number in range(8)]
    with pytest.raises(InputError, match=r"holds WT-0.*the samples are WT\.0"):
        differential(values, design.assign(Run=[f"WT-{number}" for number in range(8)]), "group")


def test_stray_spaces_make_no_group_and_a_column_of_pairs_is_recognised():
    values, _ = experiment(width=100)
    design = {"time": ["pre", "pre "] * 2 + ["post"] * 4, "pair": [*"abcd", *(f"{name} " for name in "abcd")]}
    assert "post vs pre: tested within subjects (see subject=)." in differential(values, design, "time").notes


@pytest.mark.parametrize(
    ("spoil", "caution"),
    [
        (lambda values: values.fillna(0), "look like gaps"),
        (
            lambda values: values.mask(np.outer(values.index == 1, values.columns % 8 > 0)),
            "fewer values.*: 1\\.",
        ),
        (
            lambda values: values.T.assign(x=values.iloc[7].to_numpy()[::-1]).drop(columns=7).T,
            "Far from.*: x\\.",
        ),
    ],
)
def test_a_fault_in_the_samples_is_named(spoil, caution):
    values, design = experiment()
    assert not differential(values, design, "group").cautions
    (said,) = differential(spoil(values), design, "group").cautions
    assert re.search(caution, said)


def test_groups_that_differ_only_in_case_are_pointed_out():
    design = {"group": ["ctrl", "ctrl", "Ctrl", "Ctrl"] + ["treated"] * 4}
    assert "Ctrl, ctrl" in differential(experiment(width=100)[0], design, "group").cautions[0]


def test_a_series_in_place_of_a_name_is_refused():
    values, design = experiment(width=100)
    with pytest.raises(InputError, match="batch= takes names of columns, not a Series"):
        differential(values, design, "group", batch=design["group"])


def test_repeats_of_a_subject_are_no_replicates():
    subjects = np.arange(24) // 3
    effects = np.random.default_rng(1).normal(0, 0.8, (8, 600))[subjects]
    values, design = experiment(12, 0, effects=effects)
    shares = [
        (
            differential(values, design.assign(patient=subjects), "group", subject=name).table["p_value"]
            < 0.05
        ).mean()
        for name in (None, "none")
    ]
    assert shares[0] < 0.08 < 0.15 < shares[1]


def test_interactions_and_named_contrasts():
    values, design = experiment(8, 0, limit=False)
    design["sex"] = ["f", "m"] * 8
    values.iloc[9::2, :10] *= 8
    estimates = (
        differential(values, design, "group * sex").table.query("feature < 10").groupby("term")["estimate"]
    )
    expected = {"mutant vs wild type": 1.5, "(mutant vs wild type) x (m vs f)": 3}
    assert estimates.median().to_dict() == pytest.approx(expected, abs=0.4)
    assert differential(values, design, "group + sex", contrast="f-m").settings["terms"] == ["f vs m"]


def test_unmeasured_gaps_say_nothing_and_stated_limits_do():
    values, design = experiment()
    cells = values.to_numpy().copy()
    cells[:4, 100:103] = 2.0 ** np.array([26, 26.2, 25.9, 26.1])[:, None]
    cells[4:, 100:103] = np.nan
    limits = np.full(cells.shape, np.nan)
    limits[4:, 102] = 2.0**20
    table = Table(cells, tuple(f"P{n}" for n in range(600)), limits=limits, annotations=design)
    found = by_feature(differential(replace(table, unmeasured=("P100",))))
    assert np.isnan(found.loc["P100", "p_value"])
    assert not found.loc["P100", "on_off"]
    assert found.loc["P101", "q_value"] < 0.05
    assert found.loc["P102", "upper"] < -5


def test_one_sided_change_is_flagged():
    values, design = experiment(changed=0)
    values.iloc[4:, :150] *= 8
    assert "unsafe" in differential(values, design, "group").cautions[0]
    assert not differential(values, design, "group", normalize="none").cautions


@pytest.mark.parametrize(
    ("formula", "columns", "settings", "message"),
    [
        ("gruop", {}, {}, "no column 'gruop'; did you mean 'group'"),
        ("group + site", {"site": list("aaaabbbb")}, {}, "confounded with site"),
        ("group", {"batch": list("aabbccdd")}, {}, "confounded with the batches"),
        ("arm", {"arm": list("aaaabbbc")}, {}, "'c' of arm has only one sample"),
        ("arm", {"arm": list("aaaaaaaa")}, {}, "nothing to compare"),
        ("group", {"who": list("aaaabbcc")}, {"subject": "who"}, "only one subject"),
        ("group * sex", {"sex": list("ffffffmm")}, {}, "has no sample"),
        ("group + print(1)", {}, {}, "never run as code"),
        ("y ~ group", {}, {}, "right-hand side"),
        ("group + log(dose)", {"dose": range(8)}, {}, "not finite where dose is 0"),
        ("group", {}, {"reference": "x"}, "no level of group"),
        ("group", {}, {"contrast": "mutant-x"}, "must be A-B"),
        ("group", {}, {"normalize": "mean"}, "one of median, none"),
    ],
)
def test_bad_questions_are_refused_with_the_cause(formula, columns, settings, message):
    values, design = experiment(width=50)
    with pytest.raises(InputError, match=message):
        differential(values, design.assign(**columns), formula, **settings)


def test_the_command_writes_results_and_a_page_in_which_names_stay_text(tmp_path, capsys):
    values, design = experiment()
    values = values.add_prefix("P").rename(columns={"P0": "=1+1", "P2": "<b>P2"})
    values.assign(arm=design["group"], weight=np.arange(8) % 3 + 70.5).to_csv(tmp_path / "t.csv", index=False)
    arguments = ["differential", str(tmp_path / "t.csv"), "--formula", "arm + weight", "-o", str(tmp_path)]
    assert run(arguments) == 0
    assert "The reference of arm is wild type" in capsys.readouterr().out
    results = pd.read_csv(tmp_path / "results.csv")
    assert results["q_value"].dropna().is_monotonic_increasing
    assert {"'=1+1", "<b>P2"} <= set(results["feature"])
    assert "weight" not in set(results["feature"])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<img") == 6
    assert "<b>" not in page


def test_features_with_few_values_keep_the_level_of_the_test():
    rng = np.random.default_rng(0)
    logs = rng.normal(rng.normal(23.5, 1.5, 6000), 0.35 * np.sqrt(6 / rng.chisquare(6, 6000)), (6, 6000))
    logs[logs + rng.normal(0, 0.5, logs.shape) < 23] = np.nan
    table = differential(2**logs, {"group": list("aaabbb")}, "group").table
    sparse = table[(table["n_a"] + table["n_b"]).between(2, 4)]
    assert 0.035 < (sparse["p_value"] < 0.05).mean() < 0.065


def with_a_factor(imbalance):
    """A third of the features follow one factor, whose groups lie so many of its standard errors apart."""
    rng = np.random.default_rng(2)
    scores = np.tile(np.linspace(-1.5, 1.5, 8), 2) + np.repeat([0, imbalance / 2], 8)
    loadings = np.where(np.arange(900) >= 600, rng.choice([-1, 1], 900), 0)
    table = by_feature(
        differential(*experiment(8, 40, False, 900, effects=np.outer(scores, loadings)), "group")
    )
    return table["q_value"] <= 0.05


def test_a_factor_that_the_groups_differ_in_by_chance_gives_no_hits():
    called = with_a_factor(2.3)
    assert called[:40].all()
    assert called[40:].sum() <= 4


def test_a_factor_that_truly_differs_is_not_removed():
    assert with_a_factor(5)[600:].mean() > 0.9


def test_clinical_columns_beside_the_intensities_are_left_out(tmp_path, capsys):
    values, design = experiment()
    values = values.add_prefix("P").rename(columns={"P599": "DBP"})
    clinical = pd.DataFrame({"tau": np.linspace(2000, 3000, 8), "age": [np.nan, *np.linspace(60, 70, 7)]})
    result = differential(clinical.join(values), design, "group")
    assert "2 columns (tau, age)" in result.notes[0]
    pd.testing.assert_frame_equal(result.table, differential(values, design, "group").table)
    assert "DBP" in set(result.table["feature"])
    design.join(clinical).join(values).to_csv(tmp_path / "t.csv", index=False)
    assert run(["differential", str(tmp_path / "t.csv"), "--target", "group", "-o", str(tmp_path)]) == 0
    assert "fill" not in "".join(capsys.readouterr()).lower()


def test_a_factor_without_any_noise_gives_no_hits():
    rng = np.random.default_rng(0)
    logs = rng.normal(25, 2, 500) + np.outer([1, -1, 0.5, 0, 1.5, 0, -0.5, 0.3], rng.normal(0, 0.3, 500))
    table = differential(2**logs, {"group": list("aaaabbbb")}, "group", normalize="none").table
    assert (table["q_value"] > 0.05).all()
