import numpy as np
import pytest

from tests.experiments import censored, injected, logs, plexed, table_of
from wideimpute import InputError, WideImputer
from wideimpute.data.table import Assay
from wideimpute.missingness.unmeasured import find_unmeasured, unmeasured_cells
from wideimpute.missingness.unmeasured.blocks import panels_of
from wideimpute.missingness.unmeasured.rows import unmeasured_in_rows
from wideimpute.missingness.unmeasured.search import ordinary_gap_rates


def found(values, **parts):
    return unmeasured_cells(find_unmeasured(table_of(values, **parts)), values.shape)


def rectangle(shape, rows, columns):
    cells = np.zeros(shape, bool)
    cells[np.ix_(np.arange(shape[0])[rows], np.arange(shape[1])[columns])] = True
    return cells


def assert_finds(values, blank, **parts):
    """Cells of features that are usually missing may go either way."""
    cells, usual = found(np.where(blank, np.nan, values), **parts), np.isnan(values).mean(axis=0) < 0.1
    np.testing.assert_array_equal(cells[:, usual], blank[:, usual])


@pytest.mark.parametrize("raw", [False, True])
@pytest.mark.parametrize("columns", [slice(40, 100), slice(None, None, 5)], ids=["run", "shuffled"])
@pytest.mark.parametrize("rows", [slice(20, 40), slice(None, None, 4), slice(3), slice(60)])
def test_a_panel_is_found_among_censored_gaps(rows, columns, raw):
    values = censored(logs(80, 300))
    assert_finds(2**values if raw else values, rectangle(values.shape, rows, columns))


def test_a_panel_is_found_among_random_gaps_and_in_a_unit_of_its_own():
    values = logs(80, 200)
    values[:, ::4] -= 20
    blank = rectangle(values.shape, slice(None, None, 3), slice(None, None, 4))
    gaps = blank | (np.random.default_rng(0).random(values.shape) < 0.2)
    np.testing.assert_array_equal(found(np.where(gaps, np.nan, values)), blank)


def test_panels_that_overlap_in_their_samples_are_all_found():
    values, rng = censored(logs(120, 400)), np.random.default_rng(0)
    lacking = np.c_[rng.random((120, 3)) < 0.25, np.zeros(120, bool)]
    assert_finds(values, lacking[:, np.arange(400) % 4])


def test_few_samples_need_a_wide_run_or_a_batch():
    values, batches = censored(logs(12, 300)), np.arange(12) // 4
    wide, narrow = (rectangle(values.shape, slice(4), columns) for columns in (slice(100), slice(0, 300, 9)))
    assert_finds(values, wide)
    assert_finds(values, narrow, batch=batches)
    assert not found(np.where(narrow, np.nan, values)).any()


def test_one_assay_left_out_of_a_batch_is_found():
    values = logs(90, 30)
    assert_finds(values, rectangle(values.shape, slice(30), [7]), batch=np.arange(90) // 30)


def test_a_run_is_found_across_a_feature_without_values():
    values = logs(12, 100)
    values[:, 5::10] = np.nan
    assert_finds(values, rectangle(values.shape, slice(4), slice(40)))


def test_a_missing_visit_is_a_block_even_if_its_categories_are_known():
    values = np.c_[censored(logs(30, 50)), np.arange(30) % 2]
    values[[4, 9], :50] = np.nan
    (block,) = find_unmeasured(table_of(values, levels={50: ("f", "m")}))
    assert (block.rows.tolist(), len(block.columns), block.kind) == ([4, 9], 50, "empty")


@pytest.mark.parametrize("strays", [0, 0.02])
@pytest.mark.parametrize("annotated", [False, True])
@pytest.mark.parametrize("n_plexes", [2, 3, 12])
def test_plexes_are_found(n_plexes, annotated, strays):
    values, plexes, lost = plexed(n_plexes)
    rng = np.random.default_rng(0)
    order, gaps = rng.permutation(len(values)), lost | (rng.random(lost.shape) < strays)
    cells = found(np.where(gaps, np.nan, values)[order], batch=plexes[order] if annotated else None)
    np.testing.assert_array_equal(cells, lost[order])


def test_reporter_ions_lose_whole_plexes_however_ragged_the_rest():
    values, batches = censored(logs(12, 200)), np.arange(12) // 6
    blank = rectangle(values.shape, slice(6), [np.nanargmax(values[0])])
    assert_finds(values, blank, batch=batches, assay=Assay(plexed=True))


def ordinary(kind, n, p):
    values, rng = logs(n, p, n), np.random.default_rng(p)
    if kind == "random":
        return np.where(rng.random(values.shape) < 0.3, np.nan, values)
    if kind == "own limits":
        return np.where(values < np.quantile(values, 0.3, axis=0), np.nan, values)
    if kind == "weak samples":
        values[:2] -= 2.5
    if kind == "on and off":
        values[: n // 2, : p // 10] -= 6
    if kind == "tissues":
        values += rng.normal(0, 2, (3, p))[np.arange(n) % 3]
    return censored(values, 0.2, softness=0.5 if kind == "soft limit" else 0)


@pytest.mark.parametrize("n", [6, 12, 24, 60, 200])
@pytest.mark.parametrize(
    "kind", ["random", "soft limit", "hard limit", "own limits", "weak samples", "on and off", "tissues"]
)
def test_undetected_and_random_gaps_are_no_blocks_in_any_order(kind, n):
    values = ordinary(kind, n, 1000)
    by_level, by_gaps = np.argsort(np.fmax.reduce(values)), np.argsort(np.isnan(values).sum(axis=0))
    for order in (slice(None), by_level, by_gaps):
        assert not found(values[:, order]).any()


def test_batches_with_their_own_limits_are_no_blocks():
    values, batches = logs(90, 500), np.arange(90) // 30
    assert not found(np.where(values < 17 + batches[:, None], np.nan, values), batch=batches).any()


def test_injections_with_the_same_gaps_are_no_plexes():
    values, _, gaps = injected()
    assert not found(np.where(gaps, np.nan, values)).any()


def test_cells_below_a_stated_limit_were_measured():
    values = logs(40, 60)
    blank = rectangle(values.shape, slice(10), slice(20))
    assert not found(np.where(blank, np.nan, values), limits=np.where(blank, 1.0, np.nan)).any()


def test_the_user_declares_and_denies_blocks():
    values, batches = logs(40, 60), np.repeat([1.0, 2, 3, 4], 10)
    small, large = (
        rectangle(values.shape, [30, 31], [0, 1]),
        rectangle(values.shape, slice(10), slice(20, 50)),
    )
    values[small | large] = values[35, 0] = np.nan
    np.testing.assert_array_equal(found(values), large)
    np.testing.assert_array_equal(found(values, unmeasured=("m0,m1",)), small | large)
    np.testing.assert_array_equal(found(values, unmeasured=("m0:m1", "none")), small)
    small[35, 0] = True
    np.testing.assert_array_equal(found(values, batch=batches, unmeasured=("m0:m5@batch=2,4", "none")), small)


@pytest.mark.parametrize(
    ("rule", "message"),
    [("x*", "matches no column"), ("m1@bach=1", "did you mean 'batch'"), ("m1@batch=7", "there are 0, 1")],
)
def test_a_rule_that_names_nothing_is_refused(rule, message):
    with pytest.raises(InputError, match=message):
        WideImputer().fit(table_of(logs(8, 5), batch=np.arange(8) // 4, unmeasured=(rule,)))


def judged(training, gaps):
    table = table_of(training)
    blocks = find_unmeasured(table)
    return unmeasured_in_rows(gaps, ordinary_gap_rates(table, blocks), panels_of(blocks, table.shape[1]))


@pytest.mark.parametrize("seen", [False, True])
@pytest.mark.parametrize("columns", [slice(40, 140), slice(None, None, 4)], ids=["run", "shuffled"])
def test_a_new_rows_blank_panel_is_unmeasured_whatever_the_other_rows(columns, seen):
    training, new = np.split(censored(logs(110, 400)), [100])
    reliable = ~np.isnan(training).any(axis=0)
    if seen:
        training[:20, columns] = np.nan
    blank = rectangle(new.shape, slice(5), columns)
    gaps = np.isnan(new) | blank
    cells = judged(training, gaps)
    assert cells[:5, reliable][blank[:5, reliable]].all()
    assert not cells[5:].any()
    np.testing.assert_array_equal(cells, np.vstack([judged(training, row[None]) for row in gaps]))


@pytest.mark.parametrize("by_level", [False, True])
@pytest.mark.parametrize("n", [6, 100])
def test_a_weak_new_sample_has_low_values(n, by_level):
    values = logs(n + 4, 600)
    values = values[:, np.argsort(values.mean(axis=0))] if by_level else values
    values[n:] -= np.arange(1, 5)[:, None]
    training, new = np.split(censored(values), [n])
    assert not judged(training, np.isnan(new)).any()


def test_training_rows_are_judged_as_the_table_is():
    values, _, lost = plexed()
    np.testing.assert_array_equal(judged(np.where(lost, np.nan, values), lost), lost)
    values = censored(logs(80, 300))
    values[:20, ::5] = values[70, 200:] = np.nan
    values = values[:, ~np.isnan(values).all(axis=0)]
    np.testing.assert_array_equal(judged(values, np.isnan(values)), found(values))
