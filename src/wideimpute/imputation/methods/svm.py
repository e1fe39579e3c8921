"""Support vector regression, with the distances between rows shared by all columns."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Singles
from wideimpute.checks import check_number, check_positive
from wideimpute.imputation.methods.base import Design, Fit, Learner, Method, Predictor, Targets
from wideimpute.kernels.svm import ANCHOR_STEP, Geometry, add_distances, fit_svm, predict_svm


class TrainingRows(NamedTuple):
    """The training rows before and after a sweep. Between blocks, each column is one or the other."""

    before: Singles
    after: Singles
    scales: Singles


class Machines(NamedTuple):
    duals: Singles
    intercepts: Floats
    gammas: Floats
    own_starts: Indices
    own_stops: Indices

    def check(self, shared: TrainingRows, width: int) -> None:
        """Raise ValueError unless these models are safe to apply to `width` design columns."""
        count, (rows, columns) = len(self.duals), shared.before.shape
        expected = [
            (count, rows + -rows % ANCHOR_STEP),
            *[(count,)] * 4,
            (rows, columns),
            (rows, columns),
            (width,),
        ]
        if [part.shape for part in (*self, *shared)] != expected or columns < width or not rows:
            raise ValueError("the support vector machines' shapes do not agree")
        if ((self.own_starts < 0) | (self.own_starts > self.own_stops) | (self.own_stops > width)).any():
            raise ValueError("a support vector machine names a column outside the table")


class _Predictor(Predictor[Machines]):
    def __init__(self, shared: TrainingRows, values: Singles) -> None:
        super().__init__(shared, values)
        count, width = len(shared.before), len(shared.scales)
        anchors = np.zeros((width, -(-count // ANCHOR_STEP) * ANCHOR_STEP), np.float32)
        anchors[:, :count] = (shared.before[:, :width] * shared.scales).T
        distances = np.zeros((len(values) if count <= width else 0, anchors.shape[1]), np.float32)
        self.geometry = Geometry(values[:, :width] * shared.scales, anchors, distances)
        add_distances(self.geometry, np.arange(width, dtype=np.int32), 1.0)

    def refresh(self, columns: Indices) -> None:
        scales, after = self.shared.scales[columns], self.shared.after
        add_distances(self.geometry, columns, -1.0)
        self.geometry.rows[:, columns] = self.values[:, columns] * scales
        self.geometry.anchors[columns, : len(after)] = (after[:, columns] * scales).T
        add_distances(self.geometry, columns, 1.0)

    def predict(self, models: Machines, wanted: Bools) -> Floats:
        predictions = np.empty(wanted.shape)
        predict_svm(self.geometry, *models, wanted, predictions)
        return predictions


class _Learner(Learner[Machines]):
    predictor: _Predictor

    def __init__(self, method: "Svm", design: Design) -> None:
        self.method, self.design = method, design
        values = design.values[:, : design.width]
        # Fills shrink a column's spread, and e1071 scales the columns as they stand.
        scales: Singles = np.reciprocal(values.std(axis=0, ddof=1), dtype=np.float32)
        self.shared = TrainingRows(design.values.copy(), design.values, scales)
        self.predictor = _Predictor(self.shared, design.values)

    def fit(self, targets: Targets) -> Fit[Machines]:
        method, geometry, rows = self.method, self.predictor.geometry, len(self.design.values)
        responses, costs = np.zeros((2, len(targets.columns), geometry.anchors.shape[1]), np.float32)
        duals = np.zeros_like(costs)
        counts = np.count_nonzero(targets.weights, axis=1)
        # e1071 measures cost and epsilon in standard deviations with the divisor n - 1.
        units = np.sqrt(counts / np.maximum(counts - 1, 1))
        responses[:, :rows] = self.design.values.T[targets.columns]
        costs[:, :rows] = targets.weights * (method.cost * units)[:, None]
        if method.gamma is None:
            gammas = 1 / np.maximum(self.design.width - targets.own_stops + targets.own_starts, 1)
        else:
            gammas = np.full(len(counts), float(method.gamma))
        models = Machines(duals, np.empty(len(counts)), gammas, targets.own_starts, targets.own_stops)
        fit_svm(
            geometry, responses, targets.own_starts, targets.own_stops, gammas, costs,
            method.epsilon * units, float(method.tolerance), duals, models.intercepts,
        )  # fmt: skip
        return Fit(models)


class Svm(Method):
    """Epsilon support vector regression with a radial kernel, with the defaults of R's e1071.

    Parameters
    ----------
    cost : float, default=1
    epsilon : float, default=0.1
        Half the width of the tube that costs nothing, in standard deviations of the column.
    gamma : float, optional
        The kernel's decay. By default 1 / the number of predictors.
    tolerance : float, default=0.001
    """

    predictor = _Predictor
    stored = (Machines, TrainingRows)
    stores_rows = True

    def __init__(
        self, cost: float = 1.0, epsilon: float = 0.1, gamma: float | None = None, tolerance: float = 0.001
    ) -> None:
        self.cost = cost
        self.epsilon = epsilon
        self.gamma = gamma
        self.tolerance = tolerance

    def check_parameters(self) -> None:
        check_positive("cost", self.cost)
        check_number("epsilon", self.epsilon, 0)
        check_number("tolerance", self.tolerance, 1e-6)
        if self.gamma is not None:
            check_positive("gamma", self.gamma)

    def learner(self, design: Design) -> _Learner:
        return _Learner(self, design)
