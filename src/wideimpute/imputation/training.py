"""Fitting a model: the order of its parts, and what each assumes of the gaps."""

from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Ints
from wideimpute.data.frames.base import fill_type
from wideimpute.data.samples import batch_labels, subject_codes
from wideimpute.data.table import Table, varying
from wideimpute.errors import InputError
from wideimpute.imputation.chain import Chain
from wideimpute.imputation.methods.auto.covariance import Gaussian
from wideimpute.imputation.methods.base import Method, TableMethod
from wideimpute.imputation.models import DirectModel, Model
from wideimpute.imputation.panels import fit_panel, panel_columns
from wideimpute.imputation.population.learner import (
    PopulationLearner,
    beside_chain,
    fills_alone,
    leads,
    population_share,
)
from wideimpute.imputation.posterior import Posterior
from wideimpute.imputation.prediction import Prediction
from wideimpute.imputation.regression_model import RegressionModel
from wideimpute.imputation.subjects import fit_visits
from wideimpute.missingness.absence import find_absence
from wideimpute.missingness.coverage import learn_coverage
from wideimpute.missingness.mechanism import Finding, Mechanism, learn_mechanism
from wideimpute.missingness.patterns import distinct_samples
from wideimpute.missingness.unmeasured import UnmeasuredBlock, find_unmeasured
from wideimpute.preprocessing.bounds import Bounds, StatedBounds, find_bounds, no_bounds
from wideimpute.preprocessing.encoding import fit_encoding
from wideimpute.preprocessing.scaling import ScaleChoice, decide_scale
from wideimpute.preprocessing.transform import identity
from wideimpute.runtime.progress import Counter, Progress
from wideimpute.runtime.threads import workers
from wideimpute.stats.censoring import DropoutCurve

_LIMIT_SWEEPS = {"random": 0, "shared": 2, "per column": 3}
_MOST_BATCHES = 100
_LEAST_DISTINCT = 8


class Settings(NamedTuple):
    method: Method | TableMethod
    sweeps: int | None
    tolerance: float
    mechanism: str
    seed: int
    threads: int
    scale: str = "auto"
    bounds: StatedBounds | None = None

    @property
    def seeks_limit(self) -> bool:
        learns = isinstance(self.method, Method) and self.method.learns_mechanism
        return self.mechanism == "censored" or (learns and self.mechanism != "random")


class Trained(NamedTuple):
    model: Model
    fills: Floats
    """Values that hold a fill in each gap."""
    mechanism: Mechanism
    prediction: Prediction | None = None
    blocks: list[UnmeasuredBlock] | None = None
    """Those that the fills allow for. None if the method looks for none."""


def train(
    table: Table, settings: Settings, progress: Progress | None = None, keep_variances: bool = False
) -> Trained:
    method = settings.method
    if settings.mechanism == "censored":
        holding_out = method.for_draws() if isinstance(method, Method) else None
        if holding_out is None:
            raise InputError(
                "mechanism 'censored' needs held-out predictions: use auto, lasso, elastic-net or cart"
            )
        method = holding_out
    if isinstance(method, TableMethod):
        model = _direct_model(replace(table, values=np.asarray(table.values, float)), method, settings)
        return Trained(model, model.fill(table, np.zeros(table.shape[1], bool)), Mechanism())
    distinct = _training_rows(table, method, settings) if method.borrows_strength else None
    if distinct is not None:
        trained = train(table.take(distinct), settings, progress)
        prediction = trained.model.predict(table, np.zeros(table.shape[1], bool))
        return trained._replace(
            fills=prediction.fills(np.float64 if keep_variances else fill_type(table)),
            prediction=prediction,
            blocks=[_with_repeats(block, distinct, prediction) for block in trained.blocks or ()],
        )
    with workers(settings.threads, interruptible=False):
        training = Training(table, method, settings, keep_variances)
        prediction = training.run(progress, for_draws=False)
        fills = prediction.fills(np.float64 if keep_variances else fill_type(table))
    return Trained(training.model, fills, training.finding.mechanism, prediction, training.blocks)


def _training_rows(table: Table, method: Method, settings: Settings) -> Ints | None:
    """Leave out repeats that would mislead the chain. The few samples' covariance allows for them."""
    if table.shape[0] <= _LEAST_DISTINCT or table.roles.subject is not None:
        return None
    rows = distinct_samples(table)
    if rows is None or not _LEAST_DISTINCT <= len(rows) < table.shape[0]:
        return None
    shared = _choose_scale(table, method, settings, find_bounds(table, settings.bounds)).shared
    if leads(table.shape[0], int(shared.sum())):
        return None
    return rows if np.array_equal(varying(table.values[rows]), varying(table.values)) else None


def _with_repeats(block: UnmeasuredBlock, distinct: Ints, prediction: Prediction) -> UnmeasuredBlock:
    """Carry a block of the `distinct` rows over to the whole table."""
    unmeasured = np.asarray(prediction.evidence.unmeasured[:, block.columns].all(axis=1))
    unmeasured[distinct] = False
    unmeasured[distinct[block.rows]] = True
    return block._replace(rows=np.flatnonzero(unmeasured))


def _choose_scale(table: Table, method: Method, settings: Settings, bounds: Bounds) -> ScaleChoice:
    sharing = method.adapts_scale or settings.mechanism == "censored"
    return decide_scale(table, settings.scale, bounds, method.adapts_scale, sharing)


def _direct_model(table: Table, method: TableMethod, settings: Settings) -> DirectModel:
    bounds = find_bounds(table, settings.bounds)
    scale = identity(table.shape[1])
    if method.uses_scale:
        scale = decide_scale(table, settings.scale, bounds, adaptive=False, sharing=False).transform
    else:  # Half the least score is below the least score.
        bounds.lower[bounds.whole] = -np.inf
    # Whoever asks for a mean expects that mean, and not the nearest score.
    bounds.whole[:] &= method.rounds_scores
    return DirectModel(method.filler(replace(table, values=scale.forward(table.values))), scale, bounds)


class Training:
    """Models the gaps as if they were random. If they prove to be low values, goes on knowing that."""

    def __init__(
        self,
        table: Table,
        method: Method,
        settings: Settings,
        keep_variances: bool = False,
        with_population: bool = True,
    ) -> None:
        self.table = table
        self.method = method
        self.settings = settings
        self.sweeps = settings.sweeps or method.default_sweeps
        self.forced = settings.mechanism == "censored"
        self.seeks_limit = settings.seeks_limit
        bounds = find_bounds(table, settings.bounds)
        choice = _choose_scale(table, method, settings, bounds)
        self._pooled = int(choice.shared.sum()) if method.borrows_strength and with_population else 0
        self.population_leads = leads(table.shape[0], self._pooled)
        encoding = fit_encoding(
            table, choice, robust=method.adapts_scale, whole_loading=self.population_leads
        )
        self.model = RegressionModel(Chain(method, encoding, settings.seed, settings.threads), bounds)
        self.blocks: list[UnmeasuredBlock] | None = None
        if self.seeks_limit or method.borrows_strength:
            self.blocks = find_unmeasured(table)
            self.model.coverage = learn_coverage(table, self.blocks)
            self.model.rules = table.unmeasured
            self.model.batches = _batches(table)
        self.posterior: Posterior = self.model.open(table, np.zeros(table.shape[1], bool), keep_variances)
        self.finding = Finding(Mechanism())
        self.population: PopulationLearner | None = None
        self.panel_scores: list[Floats] = []

    def run(self, progress: Progress | None = None, for_draws: bool = True) -> Prediction:
        model, posterior = self.model, self.posterior
        samples = self.table.shape[0]
        with workers(self.settings.threads, interruptible=False):
            if self.population_leads:
                self._fit_population()
            if fills_alone(samples, self._pooled):
                model.begin(posterior)
                self._fit_chain(progress)
            else:
                self._fit_chain(progress)
                self._join_population(population_share(samples, self._pooled, self.finding.curve is not None))
            if len(posterior.evidence.batch_shifts):
                model.batch_shifts = posterior.evidence.batch_shifts
            if self.method.borrows_strength:
                self._fit_structure(for_draws)
            return model.conclude(posterior, self.table)

    def _fit_population(self) -> None:
        self.population = PopulationLearner(self.posterior.rows.values, self.posterior.evidence)
        if self.population_leads and self.seeks_limit:
            design, evidence = self.posterior.rows.values, self.posterior.evidence
            self.finding = learn_mechanism(
                design, evidence, evidence.encoding.shared, self.population.forecast, self.forced
            )
        self.model.population = self.population.finish(self.finding.curve, self.settings.seed)

    def _join_population(self, share: float) -> None:
        model = self.model
        if share and model.population is None:
            self._fit_population()
        if model.population is not None:
            model.population = beside_chain(
                model.population, share, model.chain.spreads()[model.encoding.shared], self.table.shape[0]
            )

    def _fit_chain(self, progress: Progress | None) -> None:
        chain, posterior = self.model.chain, self.posterior
        seeks_limit = self.seeks_limit and not self.population_leads
        if seeks_limit:
            posterior.scores = np.zeros(posterior.rows.gaps.shape[::-1], np.float32)
        gappy = int(posterior.rows.gappy.sum())
        counter = Counter(progress, gappy * self.sweeps)
        self._sweep(chain, posterior, counter, self.finding.curve)
        if seeks_limit:
            self.finding = self._seek_limit()
            extras = _LIMIT_SWEEPS[self.finding.mechanism.kind]
            counter.total += gappy * extras
            for extra in range(extras):
                # A low cell's neighbours are often missing too. Once filled low, they show the limit better.
                if extra and self.finding.mechanism.kind == "per column":
                    self._reconsider_limit()
                next(chain.train(posterior, counter, self.finding.curve))
        posterior.scores = None
        counter.finish()

    def _seek_limit(self) -> Finding:
        posterior = self.posterior
        numeric = np.arange(len(self.model.encoding.numeric), dtype=np.int32)
        return learn_mechanism(
            posterior.rows.values, posterior.evidence, numeric, posterior.forecast, self.forced
        )

    def _reconsider_limit(self) -> None:
        evidence = self.posterior.evidence
        shifts = evidence.batch_shifts
        again = self._seek_limit()
        # The earlier sweeps are replayed with the same shifts as the later ones.
        if again.curve is not None and np.array_equal(evidence.batch_shifts, shifts):
            self.finding = again
        evidence.batch_shifts = shifts

    def _fit_structure(self, for_draws: bool) -> None:
        model, rows, evidence = self.model, self.posterior.rows, self.posterior.evidence
        # The chain keeps its own fills, for the models that it may yet need.
        rows.values = rows.values.copy()
        # A Gaussian's fills already rest on just what a row has, though its draws need the panels.
        joint = isinstance(model.chain.sweeps[-1].shared, Gaussian) and not for_draws
        for columns in panel_columns([] if self.population_leads or joint else self.blocks or [], evidence):
            if fitted := fit_panel(columns, rows, evidence):
                model.panels.append(fitted[0])
                self.panel_scores.append(fitted[1])
        subjects = subject_codes(self.table)
        if subjects is not None and len(model.encoding.numeric):
            model.visits = fit_visits(
                self.posterior, subjects, None if self.population_leads else self._fit_changes
            )
        if self.seeks_limit:
            model.absence = find_absence(rows.values, evidence, self.finding.own)
            absent = 0 if model.absence is None else model.absence.absent_features
            self.finding = self.finding._replace(mechanism=self.finding.mechanism._replace(absent=absent))

    def _fit_changes(self, changes: Table) -> Model:
        """Fit a plain chain: these columns have no unit, no limit and no blocks of their own."""
        encoding = fit_encoding(changes, robust=True)
        model = RegressionModel(
            Chain(self.method, encoding, self.settings.seed, self.settings.threads),
            no_bounds(changes.shape[1]),
        )
        self._sweep(model.chain, model.open(changes, np.zeros(changes.shape[1], bool)), Counter(), None)
        return model

    def _sweep(
        self, chain: Chain, posterior: Posterior, counter: Counter, curve: DropoutCurve | None
    ) -> None:
        for change in islice(chain.train(posterior, counter, curve), self.sweeps):
            if change < self.settings.tolerance:
                break


def _batches(table: Table) -> tuple[str, ...]:
    labels = table.annotation(table.roles.batch)
    found = () if labels is None else tuple(sorted(set(batch_labels(labels)) - {""}))
    return found if 1 < len(found) <= _MOST_BATCHES else ()
