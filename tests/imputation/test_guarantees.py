"""What holds for every method on every table."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.tables import awkward_tables, correlated
from wideimpute import InputError, WideImputer
from wideimpute.methods import METHODS, Forest

pytestmark = pytest.mark.parametrize("method", METHODS)
sweep_counts = st.sampled_from([None, 3])


def imputer_for(method, **settings):
    return WideImputer(
        Forest(n_trees=1) if method == "forest" else method, fill_empty_samples=True, **settings
    )


def suited(table, method):
    """Keep half-minimum to positive data, and the slow forest to a few columns."""
    if method == "forest":
        return table[:, :5]
    return np.abs(table) if method == "half-minimum" else table


def assert_same_fills(method, one, other):
    if method == "knn":  # Its distances come from BLAS, whose sums follow the number of rows.
        assert_allclose(one, other, rtol=1e-6)
    else:
        assert_array_equal(one, other)


@given(awkward_tables(), sweep_counts)
def test_observed_cells_stay_and_fills_are_possible(method, table, sweeps):
    table = suited(table, method)
    original = table.copy()
    filled = imputer_for(method, sweeps=sweeps).fit_transform(table)
    assert_array_equal(table, original)
    assert_array_equal(filled[~np.isnan(table)], table[~np.isnan(table)])
    assert np.isfinite(filled).all()
    assert (filled[:, np.nanmin(table, axis=0) >= 0] >= 0).all()
    constant = (np.nanmin(table, axis=0) == np.nanmax(table, axis=0)) & ((~np.isnan(table)).sum(axis=0) > 2)
    if method != "half-minimum":
        assert (filled[:, constant] == np.nanmin(table, axis=0)[constant]).all()


@given(awkward_tables(), sweep_counts)
def test_transform_replays_the_fit(method, table, sweeps):
    table = suited(table, method)
    imputer = imputer_for(method, sweeps=sweeps)
    assert_array_equal(imputer.fit_transform(table), imputer.transform(table))


@given(st.integers(0, 999), st.sampled_from([0.0, 0.01, 0.2]), sweep_counts)
def test_a_row_does_not_depend_on_its_neighbours(method, seed, rate, sweeps):
    truth, gappy = (suited(table, method) for table in correlated(36, 40, rate, seed))
    new = np.where(np.random.default_rng(seed).random(truth[30:].shape) < 0.3, np.nan, truth[30:])
    together = imputer_for(method, sweeps=sweeps).fit(gappy[:30]).transform(new)
    imputer = imputer_for(method, sweeps=sweeps).fit(gappy[:30])
    alone = np.vstack([imputer.transform(new[[row]]) for row in range(5, -1, -1)])
    assert_same_fills(method, alone, together[::-1])


@pytest.mark.parametrize("rows", [8, 50, 90])
def test_the_guarantees_hold_in_a_wide_table(method, rows):
    """Past 256 columns, auto takes another form for each of these numbers of rows."""
    table = np.exp(correlated(rows + 3, 300)[1] / 2)
    if method == "forest":
        table[:, 5:] = np.nan_to_num(table[:, 5:], nan=1.0)
    training, new = table[:rows], table[rows:]
    imputer = imputer_for(method, n_jobs=1)
    filled = imputer.fit_transform(training)
    assert_array_equal(filled[~np.isnan(training)], training[~np.isnan(training)])
    assert (filled >= 0).all()
    assert_array_equal(imputer.transform(training), filled)
    assert_array_equal(imputer_for(method, n_jobs=3).fit_transform(training), filled)
    assert_same_fills(method, imputer.transform(new[1:2]), imputer.transform(new)[1:2])


def test_many_threads_may_share_one_fitted_imputer(method):
    truth = suited(correlated(48, 64)[0], method)
    owners = np.arange(truth.shape[1]) % 8
    batches = [np.where(owners == thread, np.nan, truth[40:]) for thread in range(8)]
    expected = list(map(imputer_for(method).fit(truth[:40]).transform, batches))
    for _ in range(3):
        with ThreadPoolExecutor(8) as pool:
            assert_array_equal(
                list(pool.map(imputer_for(method).fit(truth[:40]).transform, batches)), expected
            )


@given(st.integers(0, 999), st.sampled_from([1e-200, 1e-6, 0.37, 1000.0, 1e200]))
def test_a_change_of_unit_only_rescales(method, seed, factor):
    own_units = np.geomspace(1e-6, 1e6, 30)
    table = suited(correlated(seed=seed)[1] * own_units, method)
    units = np.where(np.arange(table.shape[1]) == seed % table.shape[1], factor, 1.0)
    rescaled = imputer_for(method).fit_transform(table * units) / units
    differences = (rescaled - imputer_for(method).fit_transform(table)) / own_units[: table.shape[1]]
    assert_allclose(differences, 0, atol=1e-3)


@given(awkward_tables())
def test_threads_change_nothing(method, table):
    one, three = (
        imputer_for(method, n_jobs=n_jobs).fit_transform(suited(table, method)) for n_jobs in (1, 3)
    )
    assert_array_equal(one, three)


@given(awkward_tables(), st.integers(0, 99), st.sampled_from([None, -1.0]))
def test_an_empty_column_is_kept_and_changes_nothing(method, table, place, empty_value):
    table = suited(table, method)
    place %= table.shape[1] + 1
    imputer = imputer_for(method, empty_value=empty_value)
    filled = imputer.fit_transform(np.insert(table, place, np.nan, axis=1))
    assert imputer.empty_columns_ == [place]
    assert_array_equal(filled[:, place], np.nan if empty_value is None else empty_value)
    # NumPy sums a lone column in another order.
    rounding = 1e-14 if table.shape[1] == 1 else 0
    np.testing.assert_allclose(
        np.delete(filled, place, axis=1), imputer_for(method).fit_transform(table), rounding
    )


@given(awkward_tables(), st.integers(0, 9999), st.sampled_from([np.inf, -np.inf]))
def test_an_infinite_value_is_refused_with_its_place(method, table, cell, value):
    row, column = np.unravel_index(cell % table.size, table.shape)
    table[row, column] = value
    with pytest.raises(InputError, match=f"infinite value in column {column}, row {row}"):
        imputer_for(method).fit(table)
