import numpy as np
import pytest
import scipy.stats

from tests.tables import correlated, error
from wideimpute import WideImputer
from wideimpute.imputation.methods.auto import Auto
from wideimpute.imputation.methods.base import Design, Targets
from wideimpute.kernels.jit import kernel
from wideimpute.kernels.neighbours import find_neighbours
from wideimpute.kernels.ridge import TAILS, fit_ridge

# Rows, columns and sweep of each kind of model: first, second, all columns, dual, and leading factors.
FORMS = [(50, 70, 0), (50, 70, 1), (50, 70, 2), (620, 20, 2), (50, 270, 2), (300, 270, 2), (620, 270, 2)]


def fill(gappy, method="auto"):
    return WideImputer(method, n_jobs=1).fit_transform(gappy)


def hide(truth, rate=0.2, seed=1):
    return np.where(np.random.default_rng(seed).random(truth.shape) < rate, np.nan, truth)


def design_and_targets(rows, columns, sweep, count=19):
    truth, gappy = correlated(rows, columns)
    values = np.zeros((rows, columns + -columns % 32), np.float32)
    values[:, :columns] = (truth - truth.mean(axis=0)) / truth.std(axis=0)
    observed, chosen = ~np.isnan(gappy), np.arange(count, dtype=np.int32)
    weights = np.ascontiguousarray(observed.T[:count], np.float32)
    design = Design(values, columns, np.arange(columns, dtype=np.int32), observed, sweep)
    return design, Targets(chosen, chosen, chosen + 1, weights, np.zeros(count, np.int64))


@kernel
def call_ridge(source, dual, response, noise, penalty, errors):
    return fit_ridge(source, dual, response, noise, np.empty(0), penalty, penalty, True, False, 4, errors)


@pytest.mark.parametrize("dual", [True, False])
def test_ridge_matches_explicit_refits(dual):
    rng = np.random.default_rng(0)
    rows, count, penalty = 150, 21, 50.0
    x, noise = rng.normal(size=(rows, count)), rng.uniform(0.5, 2, rows)
    y = x @ rng.normal(size=count) + rng.normal(size=rows)
    features, errors = np.zeros((32, 160), np.float32), np.empty(rows)
    features[:count, :rows] = x.T
    # The likelihood wants a lower penalty than this, so the floor holds it where it is.
    solution = call_ridge(features.T @ features if dual else features, dual, y, noise, penalty, errors)

    def ridge(variances):
        covariance = np.linalg.inv(x.T / variances @ x + np.eye(count))
        return covariance @ (x.T / variances @ y), covariance

    expected, surprises = np.empty(rows), np.empty(rows)
    for row in range(rows):
        coefficients, covariance = ridge(np.where(np.arange(rows) == row, np.inf, penalty * noise))
        expected[row] = y[row] - x[row] @ coefficients
        surprises[row] = expected[row] ** 2 / (penalty * noise[row] + x[row] @ covariance @ x[row])
    robust, _ = ridge(penalty * noise * (TAILS + surprises / surprises.mean()) / (TAILS + 1))
    np.testing.assert_allclose(errors, expected, atol=1e-3)
    np.testing.assert_allclose((features @ solution if dual else solution)[:count], robust, atol=1e-3)


def test_neighbours_are_the_most_correlated_other_columns():
    design, targets = design_and_targets(50, 70, 2)
    columns = design.values.T.copy()
    neighbours, strengths = np.zeros((19, 10), np.int32), np.zeros((19, 10), np.float32)
    weights, evidence = np.ones((19, 50), np.float32), np.empty((19, 2))
    find_neighbours(
        columns, 70, targets.columns, targets.own, weights, np.ones(50), 1, neighbours, strengths, evidence
    )
    squares = (np.corrcoef(columns[:70]) ** 2 - np.eye(70))[:19]
    np.testing.assert_array_equal(neighbours, np.argsort(-squares, axis=1)[:, :10])
    chance = scipy.stats.beta(1 / 2, 48 / 2)
    excess = 1 - (69 * chance.mean() + 2 * np.sqrt(69) * chance.std()) / squares.sum(axis=1)
    np.testing.assert_allclose(evidence[:, 0], excess, rtol=3e-3)


@pytest.mark.parametrize("form", FORMS)
def test_models_depend_on_no_batch_and_predictions_on_no_other_row(form):
    design, targets = design_and_targets(*form)
    learner = Auto().learner(design)
    together, alone = learner.fit(targets), learner.fit(Targets(*(part[17:18] for part in targets)))
    for whole, part in zip(
        [*together.models, together.held_out], [*alone.models, alone.held_out], strict=True
    ):
        np.testing.assert_array_equal(whole[17:18], part)
    together.models.check(learner.shared, design.width)
    values = design.values.copy()
    values[:, :19] *= design.observed[:, :19]
    every = Auto.predictor(learner.shared, values).predict(together.models, np.ones((19, form[0]), bool))
    one = Auto.predictor(learner.shared, values[21:22]).predict(alone.models, np.ones((1, 1), bool))
    assert one[0, 0] == every[17, 21]


@pytest.mark.parametrize("form", FORMS[1:])
def test_a_prediction_ignores_the_cell_itself_and_errs_as_held_out_rows_do(form):
    design, targets = design_and_targets(*form)
    learner = Auto().learner(design)
    (models, held_out), gaps = learner.fit(targets), targets.weights == 0
    moved = design.values.copy()
    moved[:, 0] += 3
    before, after = (Auto.predictor(learner.shared, x).predict(models, gaps) for x in (design.values, moved))
    np.testing.assert_allclose(after[0], before[0], atol=2e-3)
    assert not np.allclose(after[1:], before[1:], atol=2e-3)
    truth = design.values.T[:19]
    assert np.std((held_out - truth)[~gaps]) == pytest.approx(np.std((before - truth)[gaps]), rel=0.25)


@pytest.mark.parametrize(
    ("field", "spoil"),
    [
        ("neighbours", lambda a: a + 1),
        ("neighbours", lambda a: a - 1),
        ("neighbours", lambda a: a.astype(np.int64)),
        ("own", lambda a: a + 60),
        ("terms", lambda a: a[:, 1:]),
        ("terms", lambda a: a * np.nan),
        ("factors", lambda a: a[1:]),
        ("loadings", lambda a: a[1:]),
        ("start", lambda a: np.zeros((70, 3), np.float32)),
        ("curved", lambda a: a + 1),
        ("curved", lambda a: a[:1]),
    ],
)
def test_spoilt_models_are_refused(field, spoil):
    design, targets = design_and_targets(50, 70, 2)
    learner = Auto().learner(design)
    models, shared = (
        part._replace(**{field: spoil(getattr(part, field))}) if field in part._fields else part
        for part in (learner.fit(targets).models, learner.shared)
    )
    with pytest.raises(ValueError, match=r"type|shapes|range|finite"):
        models.check(shared, design.width)


def test_top_predictors_lead_with_a_copy_and_end_with_blanks():
    design, targets = design_and_targets(50, 4, 2, count=1)
    design.values[:, 2] = design.values[:, 0]
    (top,) = Auto().learner(design).fit(targets).models.top_predictors(5)
    assert (top[0], sorted(top[1:3]), list(top[3:])) == (2, [1, 3], [-1, -1])


@pytest.mark.parametrize("shape", [(40, 300), (150, 60), (700, 30)])
def test_it_beats_the_lasso_on_factors(shape):
    truth, gappy = correlated(*shape, noise=1.0)
    assert error(fill(gappy), truth, gappy) < error(fill(gappy, "lasso"), truth, gappy)


def test_short_cuts_on_a_very_wide_table_still_find_each_columns_twin():
    rng = np.random.default_rng(0)
    truth = np.tile(rng.normal(size=(60, 2004)), 2) + 0.1 * rng.normal(size=(60, 4008))
    gappy = hide(truth, rate=0.1)
    assert error(fill(gappy), truth, gappy) < 0.5  # the twin is missing too in a tenth of the gaps


def test_it_finds_one_predictor_among_many():
    truth = np.random.default_rng(0).normal(size=(100, 500))
    truth[:, :10] = truth[:, 10:20] + 0.3 * truth[:, :10]
    gappy = np.hstack([hide(truth[:, :10]), truth[:, 10:]])
    assert error(fill(gappy), truth, gappy) < 0.34  # the noise alone is 0.29


def test_it_learns_a_curve_from_many_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 4))
    truth = np.column_stack([np.tanh(3 * x[:, 0]) + x[:, 1] * x[:, 2] / 2, x])
    gappy = np.hstack([hide(truth[:, :1]), x])
    assert error(fill(gappy), truth, gappy) < 0.5 * error(fill(gappy, "lasso"), truth, gappy)


@pytest.mark.parametrize("shape", [(6, 400), (20, 100), (60, 600), (100, 100), (700, 10)])
def test_pure_noise_is_filled_as_well_as_by_the_mean(shape):
    truth = np.random.default_rng(0).normal(size=shape)
    gappy = hide(truth)
    assert error(fill(gappy), truth, gappy) < 1.03 * error(fill(gappy, "mean"), truth, gappy)


def test_more_sweeps_do_not_overfit_a_narrow_table_of_many_gaps():
    truth, gappy = correlated(300, 6, rate=0.4, noise=0.7)
    few, many = (WideImputer(sweeps=sweeps).fit_transform(gappy) for sweeps in (2, 10))
    assert error(many, truth, gappy) < 1.04 * error(few, truth, gappy)  # 1.07 if curved terms trust fills


def test_a_new_row_that_is_mostly_gaps_is_filled_well():
    truth, gappy = correlated(70, 400)
    new = hide(truth[60:], rate=0.9)
    assert error(WideImputer().fit(gappy[:60]).transform(new), truth[60:], new) < 0.35


def test_raw_intensities_are_filled_as_their_logarithms_are():
    truth, gappy = correlated(50, 100)
    assert error(np.log(fill(np.exp(gappy))), truth, gappy) == pytest.approx(
        error(fill(gappy), truth, gappy), rel=0.01
    )


@pytest.mark.parametrize(("samples", "slips"), [(6, 1), (6, 3), (12, 2), (60, 4)])
def test_lost_decimal_marks_in_a_wide_row_spoil_no_fill(samples, slips):
    rng = np.random.default_rng(0)
    table = rng.normal(rng.normal(20, 2, 500), 0.5, (samples, 500))
    truth = table[0, :slips].copy()
    table[0, :slips] = np.nan
    slipped = 1 + samples // 30
    table[1 : 1 + slipped, :slips] *= 1000
    imputer = WideImputer()
    assert imputer.fit_transform(table)[0, :slips] == pytest.approx(truth, abs=2)
    assert imputer.diagnostics_["outliers"].sum() == slipped * slips


def test_the_markers_of_a_rare_subgroup_are_believed():
    table = np.random.default_rng(0).normal(size=(300, 500))
    table[:8, :4] += 100
    table[0, 0] = np.nan
    assert WideImputer().fit_transform(table)[0, 0] == pytest.approx(100, abs=10)


def test_a_row_that_is_extreme_in_many_columns_is_believed():
    table = np.random.default_rng(0).normal(size=(40, 500))
    table[1, :50] += 1000
    table[0, 0] = np.nan
    assert not WideImputer().fit(table).diagnostics_["outliers"].any()


@pytest.mark.parametrize("size", [100, -1e12])
def test_one_wild_cell_spoils_no_fill(size):
    truth, gappy = correlated(50, 40)
    gappy[3, 5] = truth[3, 5]
    spoilt = gappy.copy()
    spoilt[3, 5] = size
    imputer, clean = WideImputer().fit(gappy), fill(gappy)
    for filled in (fill(spoilt), imputer.transform(spoilt)):
        assert filled[3, 5] == size
        assert np.abs((filled - clean) / truth.std(axis=0))[np.isnan(gappy)].max() < 0.3
