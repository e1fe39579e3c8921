"""Experiments with a few replicates a group, unequal loading, and proteins that are truly absent."""

import numpy as np
import pytest

from tests.experiments import error, logs, replicates, scattered
from wideimpute import EmptySamplesWarning, WideImputer, multiple_impute


@pytest.mark.parametrize("n", [4, 6, 12, 24, 48])
def test_fills_beat_the_mean_at_every_size(n):
    values = logs(n, 500)
    gappy = scattered(values, 0.1)
    kept = (~np.isnan(gappy)).sum(axis=0) >= 2
    values, gappy = values[:, kept], gappy[:, kept]
    means = np.broadcast_to(np.nanmean(gappy, axis=0), values.shape)
    gain = 1.0 if n < 12 else 0.8
    assert error(WideImputer().fit_transform(gappy), values, gappy) < gain * error(means, values, gappy)


@pytest.mark.parametrize("n", [6, 10, 24])
def test_a_protein_absent_from_a_group_is_filled_low(n):
    imputer = WideImputer()
    filled = np.log2(imputer.fit_transform(2 ** replicates(n)[1]))
    changes = filled[n // 2 :, :20].mean(axis=0) - filled[: n // 2, :20].mean(axis=0)
    assert np.median(changes) > 4
    assert imputer.mechanism_.kind == "shared"


def test_one_gap_in_an_abundant_protein_is_not_a_low_value():
    gappy = replicates(8, n_off=0)[1]
    gappy[:, 0] = [25, 25, np.nan, 25, 27, 27, 27, 27]
    assert 24.5 < WideImputer().fit_transform(gappy)[2, 0] < 26.5


@pytest.mark.parametrize(("n", "share"), [(6, 0.2), (12, 0.5), (40, 0.9)])
def test_random_gaps_show_no_limit(n, share):
    assert WideImputer().fit(scattered(logs(n, 600), share)).mechanism_.kind == "random"


def test_dense_random_gaps_show_no_absences():
    for seed in range(15, 20):
        gappy = scattered(logs(100, 300, seed), 0.9, seed)
        assert WideImputer(fill_empty_samples=True).fit(gappy).mechanism_.absent == 0


def test_too_few_values_are_not_called_evidence_against_a_limit():
    assert not WideImputer().fit(scattered(logs(4, 12))).mechanism_.conclusive
    assert WideImputer().fit(scattered(logs(80, 100))).mechanism_.conclusive


@pytest.mark.parametrize("n", [6, 24, 100])
def test_fills_follow_a_samples_loading(n):
    values = logs(n, 400)
    values[0] += np.log2(0.2)
    gappy = scattered(values)
    filled = np.log2(WideImputer().fit_transform(2**gappy))
    assert abs(np.nanmean((filled - values)[0, np.isnan(gappy[0])])) < 0.25


@pytest.mark.parametrize("n", [8, 40, 100])
def test_a_saved_model_follows_the_loading_of_a_new_batch(n, tmp_path):
    values = logs(n + 5, 300)
    values[n:] += np.log2(0.2)
    gappy = 2 ** scattered(values)
    imputer = WideImputer().fit(gappy[:n])
    imputer.save(tmp_path / "model")
    filled = WideImputer.load(tmp_path / "model").transform(gappy[n:])
    np.testing.assert_array_equal(filled, imputer.transform(gappy[n:]))
    assert abs(np.mean((np.log2(filled) - values[n:])[np.isnan(gappy[n:])])) < 0.2


def test_a_saved_model_replays_absent_proteins_row_by_row(tmp_path):
    gappy, imputer = 2 ** replicates()[1], WideImputer()
    filled = imputer.fit_transform(gappy)
    imputer.save(tmp_path / "model")
    loaded = WideImputer.load(tmp_path / "model")
    np.testing.assert_array_equal(np.vstack([loaded.transform(row[None]) for row in gappy]), filled)


def test_draws_stay_near_the_data():
    values, gappy = replicates()
    drawn = np.array(list(multiple_impute(gappy, 10, analysis_columns=[])))
    assert values.min() - 6 < np.nanmin(drawn) < np.nanmax(drawn) < values.max() + 3
    assert np.median(drawn[:, :3, :20]) < 21
    assert np.median(drawn[:, :3, :20].std(axis=0)) > 0.1


def test_a_sample_without_values_is_named_and_left_empty():
    gappy = scattered(logs(8, 50))
    gappy[3] = np.nan
    with pytest.warns(EmptySamplesWarning):
        filled = WideImputer().fit_transform(gappy)
    assert np.isnan(filled).any(axis=1).tolist() == [row == 3 for row in range(8)]
    assert np.isfinite(WideImputer(fill_empty_samples=True).fit_transform(gappy)).all()


def test_a_column_that_ignores_the_loading_is_not_filled_as_if_it_followed():
    rng = np.random.default_rng(0)
    truth = rng.normal(rng.normal(0, 2, 200), 0.4, (12, 200)) + np.linspace(-0.6, 0.6, 12)[:, None]
    truth[:, 0] = rng.normal(1, 0.1, 12)
    gappy = truth.copy()
    gappy[[0, 11], 0] = np.nan
    np.testing.assert_allclose(WideImputer().fit_transform(gappy)[[0, 11], 0], 1, atol=0.2)
