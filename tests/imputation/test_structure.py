"""Panels that were not run, subjects seen several times, and batches with their own limits."""

import numpy as np
import pandas as pd
import pytest

from tests.experiments import censored, error, injected, logs, plexed, scattered, table_of, visits
from wideimpute import EmptySamplesWarning, NewRowsWarning, WideImputer, multiple_impute, pool
from wideimpute.missingness.unmeasured.declared import declared_blocks


def with_panel_unrun(n=90):
    values = logs(n, 80)
    gappy = censored(values, 0.1)
    gappy[: n // 3, 50:] = np.nan
    return values, gappy


def test_an_unrun_panel_is_filled_from_the_others_and_not_low():
    values, gappy = with_panel_unrun()
    imputer = WideImputer()
    errors = (imputer.fit_transform(gappy) - values)[:30, 50:]
    assert abs(errors.mean()) < 0.1
    assert errors.std() < 0.8 * (values[:30, 50:] - values[30:, 50:].mean(axis=0)).std()
    gaps = imputer.uncertainty(gappy)
    assert set(gaps["reason"][(gaps["sample"] < 30) & (gaps["feature"] >= 50)]) == {"unmeasured"}
    assert (gaps["reason"][gaps["sample"] >= 30] == "low").mean() > 0.8


def test_a_new_patients_panel_may_be_blank_or_absent(tmp_path):
    frame = pd.DataFrame(censored(logs(81, 80), 0.1)).add_prefix("m")
    WideImputer().fit(frame[:80]).save(tmp_path / "model")
    imputer, absent = WideImputer.load(tmp_path / "model"), frame.iloc[80:, :50]
    with pytest.warns(NewRowsWarning):
        expected = imputer.transform(absent)
    pd.testing.assert_frame_equal(imputer.transform(absent.reindex(columns=frame.columns)), expected)


def test_a_batch_that_lacks_a_panel_gives_no_finding_in_it():
    _, gappy = with_panel_unrun()
    batches = np.repeat(["a", "b", "c"], 30)
    tables = multiple_impute(table_of(gappy, batch=batches), 10, analysis_columns=["batch"])
    panels = np.array([table.values[:, 50:] for table in tables])
    estimates = panels[:, :30].mean(axis=1) - panels[:, 30:].mean(axis=1)
    variances = panels[:, :30].var(axis=1, ddof=1) / 30 + panels[:, 30:].var(axis=1, ddof=1) / 60
    assert pool(estimates, variances, df=88)["q_value"].min() > 0.05


def test_batches_have_their_own_limits(tmp_path):
    values, batches = logs(80, 200), np.repeat(["a", "b"], 40)
    gappy = np.vstack([censored(values[:40], 0.05, 0.2), censored(values[40:], 0.3, 0.2)])
    table, imputer = table_of(gappy, batch=batches), WideImputer()
    filled = imputer.fit_transform(table).values
    kept = (~np.isnan(gappy)).sum(axis=0) >= 10
    blind = WideImputer(batch="none").fit_transform(table).values
    assert error(filled[:, kept], values[:, kept], gappy[:, kept]) < error(
        blind[:, kept], values[:, kept], gappy[:, kept]
    )
    imputer.save(tmp_path / "model")
    np.testing.assert_array_equal(WideImputer.load(tmp_path / "model").transform(table).values, filled)


def test_a_subjects_other_visits_improve_its_fills():
    values, subjects = visits()
    gappy = scattered(values)
    table = table_of(gappy, subject=subjects)
    known, blind = (WideImputer(subject=name).fit_transform(table).values for name in (None, "none"))
    assert error(known, values, gappy) < 0.8 * error(blind, values, gappy)


def test_a_missed_visit_is_filled_as_well_as_by_the_subjects_mean():
    values, subjects = visits()
    gappy = values.copy()
    gappy[::12] = np.nan
    means = pd.DataFrame(gappy).groupby(subjects).transform("mean")
    filled = WideImputer().fit_transform(table_of(gappy, subject=subjects)).values
    assert error(filled, values, gappy) < error(means, values, gappy)


def test_a_frame_brings_or_lacks_the_subjects_that_training_had_as_annotations(recwarn):
    values, subjects = visits()
    table = table_of(scattered(values), subject=subjects)
    imputer = WideImputer().fit(table)
    frame = pd.DataFrame(table.values, columns=table.columns)
    filled = imputer.transform(frame.assign(subject=subjects))
    assert not recwarn
    np.testing.assert_array_equal(filled, imputer.transform(table).values)
    with pytest.warns(NewRowsWarning, match="lack the subjects' column 'subject'"):
        imputer.transform(frame)


def test_a_new_row_depends_on_its_own_subject_alone(tmp_path):
    values, subjects = visits()
    table = table_of(scattered(values), subject=[f"patient-{number}" for number in subjects])
    imputer = WideImputer().fit(table.take(np.arange(100)))
    imputer.save(tmp_path / "model")
    together = imputer.transform(table.take(np.arange(100, 120))).values
    alone = WideImputer.load(tmp_path / "model").transform(table.take(np.arange(104, 108))).values
    np.testing.assert_array_equal(alone, together[4:8])
    assert b"patient-" not in (tmp_path / "model").read_bytes()


@pytest.mark.parametrize("n_subjects", [4, 12, 80])
def test_draws_keep_the_pairs_of_a_paired_design(n_subjects):
    values, subjects = visits(n_subjects, 2, 100)
    gappy = scattered(values, 0.1)
    annotated = table_of(gappy, subject=subjects)
    annotated.annotations["time"] = np.tile(["before", "after"], n_subjects)
    drawn = multiple_impute(annotated, 3, analysis_columns=["subject", "time"])[0].values
    pairs = np.isnan(gappy[::2]) ^ np.isnan(gappy[1::2])
    true, found = (np.std((cells[::2] - cells[1::2])[pairs]) for cells in (values, drawn))
    assert 0.7 * true < found < (2 if n_subjects < 10 else 1.5) * true


def held_out_gap(values, gaps):
    gappy, imputer = np.where(gaps, np.nan, values), WideImputer()
    ours = np.square(imputer.fit_transform(gappy) - values).sum(axis=0)
    means = (np.square(np.nanmean(gappy, axis=0) - values) * gaps).sum(axis=0)
    some = gaps.any(axis=0)
    return np.nanmedian(imputer.diagnostics_["r2"][some]) - np.median(1 - ours[some] / means[some])


def test_diagnostics_are_honest_about_plexes():
    values, plexes, _ = plexed(3, 10, 1000)
    rng = np.random.default_rng(0)
    values += np.outer(np.tile(np.arange(10) - 4.5, 3), rng.normal(0, 0.5, 1000))
    gaps = (plexes[:, None] == rng.integers(3, size=1000)) & (rng.random(1000) < 0.3)
    assert abs(held_out_gap(values, gaps)) < 0.1


def test_diagnostics_are_honest_about_repeated_injections():
    values, _, gaps = injected(40, 100)
    assert abs(held_out_gap(values, gaps)) < 0.12


def test_diagnostics_are_honest_about_a_panel_that_nothing_predicts():
    values = np.hstack([logs(120, 60), logs(120, 40, seed=5)])
    gaps = (np.arange(120)[:, None] < 40) & (np.arange(100) >= 60)
    assert abs(held_out_gap(values, gaps)) < 0.1


def test_a_sample_with_only_its_labels_is_left_empty():
    frame = pd.DataFrame(scattered(logs(30, 20))).add_prefix("m").assign(group=["a", "b"] * 15)
    frame.iloc[4, :20] = np.nan
    with pytest.warns(EmptySamplesWarning, match="row 4"):
        filled = WideImputer().fit_transform(frame)
    assert filled.isna().sum(axis=1).tolist() == [20 * (row == 4) for row in range(30)]
    assert filled.loc[4, "group"] == "a"


def test_a_sample_with_many_answers_and_no_numbers_is_filled():
    answers = pd.DataFrame(np.where(logs(30, 12) > 20, "yes", "no")).add_prefix("q")
    frame = pd.DataFrame(logs(30, 6)).add_prefix("m").join(answers)
    frame.iloc[4, :6] = np.nan
    assert WideImputer().fit_transform(frame).notna().all(axis=None)


def test_a_rule_holds_in_rows_that_lack_one_of_its_batches():
    values = logs(20, 10)
    values[:10, 0] = np.nan
    table = table_of(
        values, batch=np.repeat(["v2.0", "v2", "v3", "v4"], 5), unmeasured=("m0:m1@batch=v2,v4",)
    )
    part = table.take(np.arange(15)).select_columns(np.array([5, 0]))
    assert [(block.rows.tolist(), block.columns.tolist()) for block in declared_blocks(part)] == [
        ([5, 6, 7, 8, 9], [1])
    ]


def test_repeats_are_left_out_of_a_small_table_that_has_no_shared_block():
    values, _, gaps = injected(10, 60)
    units = 10.0 ** np.linspace(-30, 30, 60)
    gappy = np.where(gaps, np.nan, (values - values.mean(axis=0)) * units)
    once = WideImputer().fit_transform(gappy[:10])
    np.testing.assert_array_equal(WideImputer().fit_transform(gappy)[:10], once)
