"""Diagnostics of a huge table, from some of its samples."""

import numpy as np
import pandas as pd
import pytest

from tests.methods.test_auto_tall import factor_table
from wideimpute import WideImputer
from wideimpute.cli import run
from wideimpute.data.table import Roles, Table
from wideimpute.imputation import held_out, sampled


def tall(rows=3000):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 2)) @ rng.normal(size=(2, 10)) + 0.5 * rng.normal(size=(rows, 10))
    values[:, 1:][rng.random((rows, 9)) < 0.1] = np.nan
    values[17, 0] = np.nan
    return values


def test_a_sample_tells_what_the_whole_table_tells_and_says_so(monkeypatch, tmp_path, capsys):
    whole = WideImputer().fit(tall()).diagnostics_
    monkeypatch.setattr(sampled, "MOST_CELLS", 10_000)
    some = WideImputer().fit(tall()).diagnostics_
    assert 0 < (some["r2"] - whole["r2"]).abs().median() < 0.05
    assert some["r2"].notna().all()
    pd.testing.assert_frame_equal(some.drop(columns="r2"), whole.drop(columns="r2"))
    pd.DataFrame(tall()).add_prefix("p").to_csv(tmp_path / "t.csv", index=False)
    assert run(["impute", str(tmp_path / "t.csv")]) == 0
    assert "a fit to about 1,000 random samples" in capsys.readouterr().err


def test_subjects_are_sampled_whole_and_the_rows_of_wide_tables_not_at_all(monkeypatch):
    monkeypatch.setattr(sampled, "MOST_CELLS", 100)
    subjects = pd.DataFrame({"subject": np.arange(300) % 100})
    table = Table(tall(300), tuple(range(10)), annotations=subjects, roles=Roles(subject="subject"))
    sizes = sampled.sample_rows(table, 0).annotations["subject"].value_counts()
    assert set(sizes) == {3}
    assert len(sizes) in (20, 21)
    assert sampled.judged_samples((100, 5000)) == 100


def test_a_sample_of_features_judges_the_others_too(monkeypatch, tmp_path, capsys):
    rng = np.random.default_rng(0)
    noise = np.where(np.arange(3000) % 2, 0.3, 3.0)
    values = rng.normal(size=(60, 3)) @ rng.choice([-1, 1], (3, 3000)) + noise * rng.normal(size=(60, 3000))
    values[rng.random(values.shape) < 0.1] = np.nan
    whole = WideImputer().fit(values).diagnostics_["r2"]
    monkeypatch.setattr(sampled, "MOST_CELLS", 60_000)
    monkeypatch.setattr(sampled, "LEAST_FEATURES", 1)
    some = WideImputer().fit(values).diagnostics_["r2"]
    assert some.isna().equals(whole.isna())
    assert 0 < (some - whole).abs().median() < 0.05
    assert some[1::2].min() > some[::2].median() + 0.5
    pd.DataFrame(values).add_prefix("p").to_csv(tmp_path / "t.csv", index=False)
    assert run(["impute", str(tmp_path / "t.csv")]) == 0
    assert "a fit to about 1,000 random features" in capsys.readouterr().err


def test_one_gaussian_is_judged_without_a_second_fit_and_without_flattery(monkeypatch):
    truth, gappy = factor_table(rows=1500, columns=300)
    monkeypatch.setattr(sampled, "MOST_CELLS", 100_000)
    imputer = WideImputer()
    filled = imputer.fit_transform(gappy)
    monkeypatch.delattr(held_out, "train")
    claimed = (1 - imputer.diagnostics_["r2"]) * truth.var(axis=0)
    assert claimed.mean() == pytest.approx(np.mean((filled - truth)[np.isnan(gappy)] ** 2), rel=0.04)
    gaps = imputer.uncertainty(gappy, 0.9)
    values = truth[gaps["sample"], gaps["feature"]]
    assert ((gaps["lower"] < values) & (values < gaps["upper"])).mean() == pytest.approx(0.9, abs=0.015)
