"""What the command line tells of an experiment, and the options that overrule it."""

import numpy as np
import pandas as pd
import pytest

from tests.experiments import censored, logs, replicates, scattered
from wideimpute.cli import run


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def impute(values, *options, **annotations):
    frame = pd.DataFrame(values).add_prefix("m")
    frame.insert(0, "sample", [f"S{row}" for row in frame.index])
    frame.assign(**annotations).to_csv("t.csv", index=False)
    return run(["impute", "t.csv", "-o", "out.csv", "--samples-in", "rows", *options])


def test_the_summary_names_absent_features_and_a_weak_sample(capsys):
    gappy = 2 ** replicates(8)[1]
    gappy[7] /= 5
    assert impute(gappy, "--target", "group", group=["control"] * 4 + ["bait"] * 4) == 0
    told = capsys.readouterr().err
    assert "Absent from a whole group, and filled there below all their values" in told
    assert "(S7 ×0.2)" in told


@pytest.mark.parametrize("options", [(), ("--imputations", "2", "--analysis-columns", "batch")])
def test_the_summary_names_a_panel_that_was_not_run(options, capsys):
    gappy = scattered(logs(60, 60), 0.05)
    gappy[:20, 40:] = np.nan
    assert impute(gappy, *options, batch=np.repeat(["a", "b", "c"], 20)) == 0
    assert "Not measured, so not taken as low: 20 features (m40" in capsys.readouterr().err


def test_scale_bounds_and_uncertainty(capsys):
    gappy = scattered(logs(40, 8))
    top = np.nanmax(gappy[:, 0]) + 1e-3
    assert impute(gappy, "--scale", "log", "--bounds", f"m0=0:{top}", "--uncertainty", "gaps.csv") == 0
    assert "logarithms" in capsys.readouterr().err
    gaps = pd.read_csv("gaps.csv")
    assert len(gaps) == np.isnan(gappy).sum()
    assert ((gaps["lower"] < gaps["fill"]) & (gaps["fill"] <= gaps["upper"])).all()
    assert gaps["upper"][gaps["feature"] == "m0"].max() == pytest.approx(top, abs=1e-3)


def test_the_summary_names_no_block_that_was_filled_low(capsys):
    gappy = scattered(logs(60, 60), 0.05)
    gappy[:20, 40:] = np.nan
    assert impute(2**gappy, "--method", "half-minimum") == 0
    assert "not taken as low" not in capsys.readouterr().err


@pytest.mark.parametrize(("rule", "low"), [("none", True), ("m*@batch=a,b", False)])
def test_inspect_follows_the_users_word_on_unmeasured_cells(rule, low, capsys):
    frame = pd.DataFrame(censored(logs(40, 200))).add_prefix("m")
    frame.assign(batch=np.repeat(["a", "b"], 20)).to_csv("t.csv", index=False)
    assert run(["inspect", "t.csv", "--samples-in", "rows", "--unmeasured", rule]) == 0
    assert ("the unmarked gaps show no" not in capsys.readouterr().out) == low
