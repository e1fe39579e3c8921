"""The Gaussian form of `auto`."""

import numpy as np
import pandas as pd
import pytest

from wideimpute import WideImputer, multiple_impute
from wideimpute.imputation.methods.auto.covariance import Gaussian, shrink_eigenvalues
from wideimpute.kernels.lanes import pad_columns

NOISE = 0.5


def factor_table(rows=2500, columns=110, seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(rows, 6)) @ rng.normal(size=(6, columns)) / 2
    truth += rng.normal(0, NOISE, truth.shape)
    return truth, np.where(rng.random(truth.shape) < 0.1, np.nan, truth)


def is_gaussian(imputer):
    return all(isinstance(sweep.shared, Gaussian) for sweep in imputer._saved.model.chain.sweeps)


def error(filled, truth, gappy):
    return np.sqrt(np.mean((filled - truth)[np.isnan(gappy)] ** 2))


@pytest.mark.parametrize("lacking", [0, 1, 37, 450, 500])
def test_gaps_get_their_conditional_means(lacking):
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(500, 8))
    covariance = loadings @ loadings.T + np.eye(500)
    row = np.linalg.cholesky(covariance) @ rng.normal(size=500)
    known = rng.permutation(500) >= lacking
    gaussian = Gaussian(np.ones(500, np.float32), pad_columns(np.linalg.inv(covariance)))
    completed = gaussian.complete(np.float32([(row + 1) * known]), known[None])[0]
    expected = covariance[:, known] @ np.linalg.solve(covariance[np.ix_(known, known)], row[known])
    np.testing.assert_allclose(completed, expected + 1, atol=0.02)


def test_shrinkage_flattens_noise_and_keeps_a_factor():
    rows = np.random.default_rng(0).normal(size=(800, 200)) * np.r_[10, np.ones(199)]
    variances = np.linalg.eigvalsh(rows.T @ rows / 800)
    shrunk = shrink_eigenvalues(variances, 800)
    assert shrunk[:-1].std() < variances[:-1].std() / 4
    assert shrunk[-1] == pytest.approx(100, rel=0.15)


def test_one_sweep_comes_near_the_noise_though_rows_lack_half_the_columns():
    truth, gappy = factor_table()
    gappy[::10, :55] = np.nan
    imputer = WideImputer()
    assert error(imputer.fit_transform(gappy), truth, gappy) < 1.08 * NOISE
    assert is_gaussian(imputer)
    assert imputer.n_sweeps_ == 1


def test_curved_relations_keep_the_local_form():
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(6500, 20))
    truth = np.hstack([sources, sources + 2 * np.tanh(3 * sources) + rng.normal(0, 0.2, sources.shape)])
    assert not is_gaussian(WideImputer(sweeps=1).fit(np.where(rng.random(truth.shape) < 0.05, np.nan, truth)))


def test_fills_are_the_same_in_replay_alone_on_more_threads_and_once_saved(tmp_path):
    truth, gappy = factor_table()
    gappy[:, :5] = truth[:, :5]
    frame = pd.DataFrame(gappy).add_prefix("x")
    frame["site"] = pd.Series(pd.cut(truth[:, 0], [-9, -0.5, 0.5, 9], labels=list("abc"))).mask(
        frame.x9.isna()
    )
    imputer = WideImputer(n_jobs=1)
    filled = imputer.fit_transform(frame)
    assert is_gaussian(imputer)
    assert filled.equals(imputer.transform(frame))
    assert filled.equals(WideImputer(n_jobs=3).fit_transform(frame))
    assert filled[17:18].equals(imputer.transform(frame[17:18]))
    new = frame[:300].assign(x1=np.nan, x2=np.nan)
    late = imputer.transform(new)
    assert np.std(late.x1 - frame.x1[:300]) < 1.15 * NOISE
    imputer.save(tmp_path / "model.npz")
    assert late.equals(WideImputer.load(tmp_path / "model.npz").transform(new))


def test_low_values_are_filled_low():
    truth, _ = factor_table()
    gappy = np.where(truth < np.quantile(truth, 0.15, axis=0), np.nan, truth)
    imputer = WideImputer()
    filled = imputer.fit_transform(gappy)
    assert is_gaussian(imputer)
    assert imputer.mechanism_.kind != "random"
    assert error(filled, truth, gappy) < NOISE
    np.testing.assert_array_equal(filled, imputer.transform(gappy))


def test_intervals_hold_their_share():
    truth, gappy = factor_table()
    gaps = WideImputer().fit(gappy).uncertainty(gappy, 0.9)
    values = truth[gaps["sample"], gaps["feature"]]
    assert np.mean((gaps["lower"] < values) & (values < gaps["upper"])) == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("logged", [False, True])
def test_float32_gives_the_fills_of_float64(logged):
    gappy = factor_table(1200, 30)[1]
    singles = (np.exp(gappy) if logged else gappy).astype(np.float32)
    imputer = WideImputer()
    filled = imputer.fit_transform(singles)
    assert filled.dtype == imputer._record.table.values.dtype == np.float32
    np.testing.assert_array_equal(
        filled, WideImputer().fit_transform(singles.astype(float)).astype(np.float32)
    )
    np.testing.assert_array_equal(filled, imputer.transform(singles))


def test_draws_scatter_as_the_truth_does():
    truth, gappy = factor_table()
    gaps = np.isnan(gappy)
    one, other = multiple_impute(gappy, 2, analysis_columns=[0], sweeps=2)
    assert np.std((one - other)[gaps]) == pytest.approx(np.std((one - truth)[gaps]), rel=0.08)


def test_a_value_at_its_columns_mean_is_not_taken_for_a_gap():
    truth, gappy = factor_table(rows=2400)
    dose = np.arange(2400) % 3 - 1.0
    gappy[:, 0] = dose
    truth[:, 1] = dose + truth[:, 2] + np.random.default_rng(1).normal(0, 0.1, 2400)
    gappy[:, 2] = truth[:, 2]
    gappy[:, 1] = np.where(np.isnan(gappy[:, 1]), np.nan, truth[:, 1])
    imputer = WideImputer()
    middle = imputer.fit_transform(gappy)[dose == 0, 1]
    assert is_gaussian(imputer)
    assert error(middle, truth[dose == 0, 1], gappy[dose == 0, 1]) < 0.13


def test_progress_moves_during_the_estimate():
    shares = []
    WideImputer().fit(factor_table()[1], progress=lambda done, total: shares.append(done / total))
    assert shares == sorted(shares)
    assert np.diff(shares).max() < 0.2
