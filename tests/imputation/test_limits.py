"""Values below a detection limit: marked in their cells, or learnt from plain gaps."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from tests.experiments import censored, logs, scattered
from tests.tables import correlated, error
from wideimpute import InputError, NewRowsWarning, Table, WideImputer, multiple_impute
from wideimpute.data.table import Assay
from wideimpute.methods import METHODS
from wideimpute.stats.censoring import _SHARES, _WIDTHS, DropoutCurve, gap_draws, gap_moments


def intensities(seed=0, rows=60, columns=120):
    return (
        20
        + 0.4 * correlated(rows, columns, seed=seed, noise=1)[0]
        + np.random.default_rng(seed).normal(size=columns)
    )


def lose(truth, kind, seed=0):
    rng = np.random.default_rng(seed)
    blurred = truth + 0.3 * rng.normal(size=truth.shape)
    low = (
        blurred < np.quantile(blurred, 0.12) if kind == "shared" else truth < np.quantile(truth, 0.12, axis=0)
    )
    return np.where(low | (rng.random(truth.shape) < 0.08), np.nan, truth)


@pytest.mark.parametrize("rows", [300, 3000])
def test_a_limit_in_some_columns_leaves_the_others_gaps_random(rows):
    truth = intensities(rows=rows, columns=100)
    low = (truth < np.quantile(truth, 0.2, axis=0)) & (np.arange(100) % 5 == 2)
    accidents = (np.random.default_rng(1).random(truth.shape) < 0.01) & ~low.any(axis=0)
    imputer = WideImputer()
    errors = (imputer.fit_transform(np.where(low | accidents, np.nan, truth)) - truth) / truth.std(axis=0)
    assert imputer.mechanism_.kind == "per column"
    assert abs(errors[accidents].mean()) < 0.1
    assert abs(errors[low].mean()) < 0.2


def test_a_column_that_is_blank_in_many_new_rows_is_pointed_out(recwarn):
    gappy = lose(intensities(rows=120), "shared")
    imputer = WideImputer().fit(gappy[:80])
    imputer.transform(gappy[80:])
    assert not recwarn
    column = np.isnan(gappy).sum(axis=0).argmin()
    gappy[80:, column] = np.nan
    with pytest.warns(NewRowsWarning, match=f"blank in all 40 new rows.*: {column}\\."):
        imputer.transform(gappy[80:])


def marked(truth, share, stated=True):
    limits = np.broadcast_to(np.quantile(truth, share, axis=0), truth.shape)
    low = (truth < limits) & (np.arange(truth.shape[1]) % 3 == 0)
    cells = np.where(low, limits if stated else np.inf, np.nan)
    return Table(np.where(low, np.nan, truth), tuple(range(truth.shape[1])), limits=cells)


@pytest.mark.parametrize(
    "curve", [(0.1, -0.5, 0.7, -np.inf), (0, 0.2, 0, -0.6), (0, 4, 0, 3), (1, 0, 0, -np.inf)], ids=str
)
def test_moments_and_draws_agree_with_integration(curve):
    chance, midpoint, softness, floor = curve
    grid = np.linspace(-25, 25, 500_001)
    density = (_SHARES * stats.norm.pdf(grid, 0.3, 1.2 * _WIDTHS)).sum(axis=0)
    density *= chance + (1 - chance) * stats.norm.cdf((midpoint - grid) / (softness or 1e-9)) * (grid > floor)
    mean = np.average(grid, weights=density)
    expected = mean, np.average((grid - mean) ** 2, weights=density)
    ones = np.ones(40_000)
    arguments = 0.3 * ones, 1.2 * ones, DropoutCurve(*np.outer([*curve, 0], ones))
    assert_allclose(np.array(gap_moments(*arguments))[:, 0], expected, atol=1e-3)
    draws = gap_draws(*arguments, np.random.default_rng(0))
    assert_allclose([draws.mean(), draws.var()], expected, atol=0.05)


@given(st.floats(-1e9, 1e9), st.floats(1e-4, 10), st.floats(0, 5), st.booleans())
def test_a_low_cell_stays_in_its_window_however_far_the_prediction(mean, spread, width, floored):
    curve = DropoutCurve(*np.array([[0], [width], [0], [0 if floored else -np.inf], [0]]))
    arguments = np.array([mean]), np.array([spread]), curve
    for value in (gap_moments(*arguments)[0], gap_draws(*arguments, np.random.default_rng(0))):
        assert curve.floor - 1e-3 <= value <= width + 1e-3


@pytest.mark.parametrize("stated", [True, False])
@pytest.mark.parametrize("method", [name for name in METHODS if name != "forest"])
def test_marked_cells_are_filled_between_zero_and_their_limit(method, stated):
    table = marked(np.exp(correlated(40, 12)[0] / 2), 0.3, stated)
    imputer = WideImputer(method)
    filled = imputer.fit_transform(table).values
    limits = table.limits if stated else np.broadcast_to(np.nanmin(table.values, axis=0), table.shape)
    assert ((filled >= 0) & (filled <= limits))[table.gaps].all()
    assert_array_equal(imputer.transform(table).values, filled)
    assert_array_equal(imputer.transform(table.take(np.array([5]))).values, filled[[5]])


@pytest.mark.parametrize("method", ["auto", "lasso"])
def test_marked_cells_inform_the_fit(method):
    truth = 20 + correlated(120, 30, noise=0.6)[0]
    table = marked(truth, 0.6)
    clipped = np.fmin(WideImputer(method, mechanism="random").fit_transform(table.values), table.limits)
    filled = WideImputer(method).fit_transform(table).values
    assert error(filled, truth, table.values) < 0.85 * error(clipped, truth, table.values)


def test_a_wholly_censored_column_stays_and_is_named():
    table = marked(intensities(columns=6), 0.2)
    table.values[:, 1], table.limits[:, 1] = np.nan, 0.25
    imputer = WideImputer(empty_value=7.0)
    assert np.isnan(imputer.fit_transform(table).values[:, 1]).all()
    assert imputer.diagnostics_["fallback"][1] == "wholly censored"


@pytest.mark.parametrize("kind", ["shared", "per column"])
def test_a_limit_is_found_and_corrected_for(kind):
    truth = intensities()
    gappy = lose(truth, kind)
    imputer = WideImputer()
    filled = imputer.fit_transform(gappy)
    assert imputer.mechanism_.kind == kind
    assert 0.45 < imputer.mechanism_.low_share < 0.8
    assert error(filled, truth, gappy) < 0.9 * error(
        WideImputer(mechanism="random").fit_transform(gappy), truth, gappy
    )
    assert_array_equal(imputer.transform(gappy[:3]), filled[:3])


def test_a_shared_limit_follows_the_table_s_unit():
    gappy = 2 ** lose(intensities(), "shared")
    first, second = WideImputer(), WideImputer()
    assert_allclose(first.fit_transform(gappy) * 1000, second.fit_transform(gappy * 1000), rtol=1e-3)
    assert_allclose(first.mechanism_.limit * 1000, second.mechanism_.limit, rtol=1e-3)


def test_a_column_that_was_not_measured_is_not_taken_for_low():
    truth = intensities()
    frame = Table(lose(truth, "shared"), tuple(f"p{column}" for column in range(120))).to_frame()
    imputer, name = WideImputer().fit(frame[:40]), frame.isna().sum().sort_values().index[-20]
    frame = frame[40:]
    with pytest.warns(NewRowsWarning, match="absent"):
        unmeasured = imputer.transform(frame.drop(columns=name))[name]
    assert unmeasured.mean() > imputer.transform(frame.assign(**{name: np.nan}))[name].mean() + 0.1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("cause", ["nothing", "the unit", "another column"])
def test_gaps_that_ignore_their_own_value_change_no_fill(cause, seed):
    truth, rng = intensities(seed), np.random.default_rng(seed)
    chances = {
        "nothing": 0.2,
        "the unit": np.linspace(0.5, 0, 120),
        "another column": 0.4 * stats.rankdata(-truth[:, rng.permutation(120)], axis=0) / 60,
    }
    gappy = np.where(rng.random(truth.shape) < chances[cause], np.nan, truth * np.geomspace(1e-3, 1e3, 120))
    assert_array_equal(
        WideImputer().fit_transform(gappy), WideImputer(mechanism="random").fit_transform(gappy)
    )


def test_censoring_can_be_imposed():
    gappy = correlated(60, 10, noise=2)[1]
    filled = WideImputer("lasso", mechanism="censored").fit_transform(gappy)
    assert (filled <= np.nanmin(gappy, axis=0) + 1e-3)[np.isnan(gappy)].mean() > 0.9
    with pytest.raises(InputError, match="needs held-out predictions"):
        WideImputer("mean", mechanism="censored").fit(gappy)


def test_a_rare_feature_of_a_tall_table_is_filled_and_saved(tmp_path):
    values = logs(2400, 40)
    gappy = censored(values)
    rare = np.arange(10)
    gappy[:, rare] = np.nan
    for column in rare:
        seen = 2 * np.arange(3 * column, 3 * column + 3) + 1
        gappy[seen, column] = 17 + np.array([0.0, 0.3, 0.6])
    imputer = WideImputer()
    filled = imputer.fit_transform(gappy)
    assert imputer.mechanism_.kind == "shared"
    assert (np.abs(np.median(filled[:, rare], axis=0) - 16) < 3).all()
    imputer.save(tmp_path / "model")
    np.testing.assert_array_equal(WideImputer.load(tmp_path / "model").transform(gappy), filled)


def test_a_shared_limit_among_counts_allows_for_the_pseudocount():
    values = np.log(2) * (logs(60, 200) - 18)
    gappy = np.exp(censored(values, softness=0.2))
    # With these zeros the modelled scale is log(x + 1), which is that of `values` again.
    gappy = np.where(gappy < 1, np.nan, gappy - 1)
    gappy.flat[np.argsort(gappy, axis=None)[:100]] = 0
    found = WideImputer(scale="log").fit(gappy).mechanism_
    assert found.kind == "shared"
    assert found.limit == pytest.approx(np.exp(np.quantile(values, 0.15)) - 1, abs=0.3)


def test_half_the_minimum_of_logarithms_is_one_less():
    values = np.array([[20.0, -1.5], [22, np.nan], [np.nan, 3]])
    table = Table(values, ("a", "b"), assay=Assay(scale="log"))
    assert_array_equal(WideImputer("half-minimum").fit_transform(table).values[[2, 1], [0, 1]], [19, -2.5])


def test_a_tall_table_is_saved_with_features_that_few_rows_have(tmp_path):
    gappy = scattered(logs(1200, 40))
    gappy[::2, :3] = np.nan
    imputer = WideImputer().fit(gappy)
    imputer.save(tmp_path / "model")
    assert_array_equal(WideImputer.load(tmp_path / "model").transform(gappy), imputer.transform(gappy))


def test_draws_centre_on_the_fills_of_features_that_show_only_their_top():
    values = logs(40, 300)
    gappy = censored(values, 0.25)
    kept = (~np.isnan(gappy)).sum(axis=0) >= 2
    values, gappy = values[:, kept], gappy[:, kept]
    cells = np.isnan(gappy) & (np.isnan(gappy).mean(axis=0) > 0.6)
    draws = np.mean(multiple_impute(gappy, 8, analysis_columns=[]), axis=0)
    assert abs((draws - WideImputer().fit_transform(gappy))[cells].mean()) < 0.15
    assert abs((draws - values)[cells].mean()) < 0.2
