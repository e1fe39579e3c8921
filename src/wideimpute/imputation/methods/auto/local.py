"""The local form: ridge regression on a column's closest neighbours and on the table's factors.

docs/auto.md has the mathematics.
"""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Singles, runs_of
from wideimpute.imputation.methods.auto.factors import Spectrum, choose_factors, decompose, estimate_noise
from wideimpute.imputation.methods.auto.plans import plan_sweep
from wideimpute.imputation.methods.auto.start import complete, fit_start, known_cells
from wideimpute.imputation.methods.base import Design, Fit, Learner, Predictor, Targets, strongest
from wideimpute.kernels.auto import apply_models
from wideimpute.kernels.auto_fit import Batch, Training, fit_models
from wideimpute.kernels.lanes import LANES
from wideimpute.kernels.neighbours import find_neighbours
from wideimpute.kernels.prior import STEP_CENTRES, Plan
from wideimpute.kernels.projection import project
from wideimpute.runtime.threads import copied


class Basis(NamedTuple):
    """What a sweep's models share."""

    loadings: Singles
    """(design columns, factors)"""
    start: Singles
    """(design columns, `LANES`) in the first sweep, from `fit_start`. Later it has no columns."""
    curved: Indices
    """How many of a model's first neighbours have soft steps, and how many are multiplied in pairs."""


class Regressions(NamedTuple):
    own: Indices
    """(targets, 2) Where the target's own design columns start and stop."""
    neighbours: Indices
    """(targets, neighbours)"""
    terms: Singles
    """(targets, terms) Coefficients, in the order that `kernels.auto` describes."""
    factors: Singles
    """(targets, factors) Coefficients of the factor scores."""

    def check(self, shared: Basis, width: int) -> None:
        """Raise ValueError unless these models are safe to apply to `width` design columns."""
        arrays = (*self, *shared)
        kinds = [(array.dtype.name, array.ndim) for array in arrays]
        if kinds != [("int32", 2)] * 2 + [("float32", 2)] * 4 + [("int32", 1)] or len(shared.curved) != 2:
            raise ValueError("an array has the wrong type")
        stepped, paired = shared.curved.tolist()
        count, neighbours = self.neighbours.shape
        terms, rank = _count_terms(neighbours, stepped, paired), self.factors.shape[1]
        start = width, LANES if shared.start.size else 0
        shapes = [(count, 2), (count, neighbours), (count, terms), (count, rank), (width, rank), start, (2,)]
        if [array.shape for array in arrays] != shapes or rank % LANES:
            raise ValueError("the arrays' shapes do not agree")
        limits = [(self.own, width), (self.neighbours, width - 1), (shared.curved, neighbours)]
        if any(np.any((indices < 0) | (indices > most)) for indices, most in limits):
            raise ValueError("an index is out of range")
        if not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("a coefficient is not finite")

    def top_predictors(self, count: int) -> Indices:
        """Return each target's neighbours with the largest coefficients, and -1 where there are fewer."""
        return strongest(self.neighbours, np.abs(self.terms[:, : self.neighbours.shape[1]]), count)


class Near(NamedTuple):
    neighbours: Indices
    strengths: Singles
    """(targets, neighbours) r², closest first."""
    evidence: Floats
    """(targets, 2) From `weigh_evidence`."""


def _count_terms(neighbours: int, stepped: int, paired: int) -> int:
    return neighbours + stepped * len(STEP_CENTRES) + paired * (paired + 1) // 2 + 1


class LocalLearner(Learner[Regressions]):
    FULL_SWEEP = 3
    """From this sweep on, the models have their full size."""
    _EFFORTS = 0.4, 0.6, 1.5, 1.5

    def __init__(self, design: Design) -> None:
        self.design = design
        self._spans = runs_of(design.owners)
        start, completed = np.empty((design.width, 0), np.float32), design.values
        if design.sweep == 0:
            known = known_cells(design.values)
            known[:, : design.width] |= design.observed
            start, completed = fit_start(design.values, design.width, known)
        values = completed[:, : design.width]
        shares = design.observed.sum(axis=0, dtype=np.int32) / len(values)
        self.plan = self._plan()
        self.effort = self._EFFORTS[design.sweep] if design.sweep < len(self._EFFORTS) else 1.0
        spectrum = decompose(values)
        noise = estimate_noise(values, design.observed, spectrum)
        self.factors = choose_factors(values, spectrum, noise, self.plan.factors)
        self._study(spectrum)
        del spectrum  # It is as large as the table.
        self.training = Training(
            copied(completed.T), noise.rows, noise.columns, (1 - shares) * noise.columns, float(shares.mean())
        )
        # A row that is extreme throughout would make every column seem correlated with every other.
        self.row_weights = 1 / np.sqrt(
            np.einsum("ij,ij->i", values, values).astype(np.float64) / design.width + 0.1
        )
        self.shared: Basis = Basis(
            self.factors.loadings, start, np.array([self.plan.stepped, self.plan.paired], np.int32)
        )

    def _study(self, spectrum: Spectrum) -> None:
        """Keep what the search for neighbours needs."""

    def _plan(self) -> Plan:
        return plan_sweep(len(self.design.values), self.design.width, self.design.sweep)

    def targets(self, columns: Indices) -> Targets:
        """Return some columns with their observed rows, to try the model on."""
        starts, stops = (ends[columns] for ends in self._spans)
        weights = np.ascontiguousarray(self.design.observed.take(columns, axis=1).T, np.float32)
        return Targets(columns, starts, stops, weights, np.zeros(len(columns), np.int64))

    def refresh(self, columns: Indices) -> None:
        self.training.columns[columns] = self.design.values.T[columns]

    def fit(self, targets: Targets) -> Fit[Regressions]:
        own, count = targets.own, len(targets.columns)
        batch = Batch(targets.columns, own, targets.weights, *self._neighbours(targets))
        terms = np.empty((count, _count_terms(*self.plan[:3])), np.float32)
        factors = np.empty((count, len(self.factors.scores)), np.float32)
        held_out = self.training.columns[targets.columns]
        fit_models(self.training, self.factors, self.plan, batch, terms, factors, held_out)
        return Fit(Regressions(own, batch.neighbours, terms, factors), held_out)

    def _neighbours(self, targets: Targets) -> Near:
        return self._search(targets, self.plan.neighbours, 1)

    def _search(self, targets: Targets, count: int, stride: int) -> Near:
        shape = len(targets.columns), count
        found = Near(np.zeros(shape, np.int32), np.zeros(shape, np.float32), np.empty((shape[0], 2)))
        find_neighbours(
            self.training.columns, self.design.width, targets.columns, targets.own,
            targets.weights, self.row_weights, stride, *found,
        )  # fmt: skip
        return found


class LocalPredictor(Predictor[Regressions]):
    def __init__(self, shared: Basis, values: Singles) -> None:
        super().__init__(shared, values)
        self.current = complete(values, known_cells(values), shared.start) if shared.start.size else values
        self.scores = project(self.current, shared.loadings)

    def refresh(self, columns: Indices) -> None:
        if self.current is not self.values:
            self.current[:, columns] = self.values[:, columns]

    def predict(self, models: Regressions, wanted: Bools) -> Floats:
        stepped, paired = self.shared.curved.tolist()
        return apply_models(
            self.current, self.scores, self.shared.loadings,
            models.own, models.neighbours, stepped, paired, models.terms, models.factors, wanted,
        )  # fmt: skip
