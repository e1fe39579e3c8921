"""The form of `auto` for very many columns."""

import numpy as np
import pytest

from wideimpute import WideImputer, multiple_impute
from wideimpute.imputation.methods.auto.search import closest_columns
from wideimpute.kernels.graph import rank_candidates
from wideimpute.runtime.progress import Meter
from wideimpute.runtime.threads import workers


def module_table(rows, columns, factors=1.0):
    """Modules of ten columns under five factors. The noise is 0.5, and 0.86 without the modules."""
    rng = np.random.default_rng(0)
    truth = factors * rng.normal(size=(rows, 5)) @ rng.normal(0, 0.4, (5, columns))
    truth += rng.normal(0, 0.7, (rows, columns // 10))[:, rng.permutation(columns) // 10]
    truth += rng.normal(0, 0.5, truth.shape)
    return truth, np.where(rng.random(truth.shape) < 0.1, np.nan, truth)


def profiles_of(truth):
    return np.ascontiguousarray((truth / np.linalg.norm(truth, axis=0)).T, np.float32)


@pytest.mark.parametrize(("exact", "recall"), [(True, 0.999), (False, 0.9)])
def test_the_search_finds_the_closest_columns_of_other_owners(exact, recall):
    profiles = profiles_of(module_table(96, 4010, factors=0)[0])
    owners = np.arange(len(profiles), dtype=np.int32) // 2
    with workers(1, interruptible=False):
        graph = closest_columns(profiles, owners, 20, exact, Meter())
    squares = np.square(profiles @ profiles.T) * (owners[:, None] != owners)
    best = np.argsort(-squares[-200:], axis=1)[:, :5]
    assert np.mean([np.isin(*pair) for pair in zip(best, graph.neighbours[-200:], strict=True)]) > recall
    held = graph.strengths > 0
    np.testing.assert_allclose(
        graph.strengths, np.take_along_axis(squares, graph.neighbours, 1) * held, atol=1e-5
    )
    assert np.all(np.diff(graph.strengths) <= 0)
    assert all(
        len(set(chosen[kept])) == kept.sum() for chosen, kept in zip(graph.neighbours, held, strict=True)
    )
    with workers(3, interruptible=False):
        np.testing.assert_array_equal(closest_columns(profiles, owners, 20, exact, Meter()), graph)


def test_candidates_are_ranked_on_the_rows_that_a_target_has():
    profiles = profiles_of(module_table(32, 50)[0])
    weights = np.float32([np.arange(32) < 20])
    neighbours, strengths = np.int32([[*range(1, 30), 0]]), np.float32([[1] * 29 + [0]])
    rank_candidates(profiles, np.zeros(1, np.int32), weights, neighbours, strengths)
    seen = profiles_of(profiles.T[:20])
    squares = np.square(seen[1:30] @ seen[0])
    assert neighbours[0].tolist() == [*(np.argsort(-squares) + 1), 0]
    np.testing.assert_allclose(strengths[0], [*np.sort(squares)[::-1], 0], atol=1e-4)


def test_modules_are_found_under_factors_with_the_usual_guarantees(tmp_path):
    truth, gappy = module_table(130, 4100)
    gappy[:, :5] = truth[:, :5]
    imputer = WideImputer(n_jobs=1)
    filled = imputer.fit_transform(gappy)
    assert np.std((filled - truth)[np.isnan(gappy)]) < 0.63
    np.testing.assert_array_equal(filled, imputer.transform(gappy))
    np.testing.assert_array_equal(filled, WideImputer(n_jobs=3).fit_transform(gappy))
    np.testing.assert_array_equal(filled[7:8], imputer.transform(gappy[7:8]))
    gappy[:, 2] = np.nan
    imputer.save(tmp_path / "model.npz")
    np.testing.assert_array_equal(
        imputer.transform(gappy), WideImputer.load(tmp_path / "model.npz").transform(gappy)
    )


def test_pure_noise_is_filled_no_worse_than_by_the_mean_and_a_twin_is_found():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(130, 4000))
    truth[:, 1] = truth[:, 0] + rng.normal(0, 0.1, 130)
    hidden = rng.random(truth.shape) < 0.1
    hidden[:, 1] = False
    errors = WideImputer().fit_transform(np.where(hidden, np.nan, truth)) - truth
    assert errors[hidden].std() < 1.02
    assert errors[hidden[:, 0], 0].std() < 0.4


def test_a_model_of_200_by_5000_with_a_limit_in_each_column_is_under_30_mb(tmp_path):
    truth = module_table(200, 5000)[0] + np.linspace(0, 10, 5000)
    imputer = WideImputer().fit(np.where(truth < np.quantile(truth, 0.15, axis=0), np.nan, truth))
    assert imputer.mechanism_.kind == "per column"
    imputer.save(tmp_path / "model.npz")
    assert (tmp_path / "model.npz").stat().st_size < 30e6


def test_draws_vary_as_much_as_the_fills_err():
    truth, gappy = module_table(50, 4000)
    gaps = np.isnan(gappy)
    first, second = (draw[gaps] for draw in multiple_impute(gappy, 2, analysis_columns=[], sweeps=2))
    assert 0.97 < np.std(first - second) / np.std(first - truth[gaps]) < 1.1


def test_progress_moves_during_the_search_and_ends_with_the_work():
    shares = []
    WideImputer().fit(module_table(40, 4000)[1], progress=lambda done, total: shares.append(done / total))
    assert shares == sorted(shares)
    assert np.diff(shares).max() < 0.1
