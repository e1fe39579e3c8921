"""The Gaussian form, for tall tables: every column's regression is a row of one precision matrix."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Ints, Singles
from wideimpute.imputation.methods.auto.covariance import Gaussian, from_filled, improve
from wideimpute.imputation.methods.auto.local import LocalLearner, LocalPredictor
from wideimpute.imputation.methods.auto.start import count_rounds, known_cells
from wideimpute.imputation.methods.base import Design, Fit, Learner, Predictor, Targets, strongest
from wideimpute.kernels.lanes import LANES, pad_columns
from wideimpute.kernels.projection import project
from wideimpute.runtime.threads import in_parallel, in_pieces

_LEAST_ROWS, _LEAST_CELLS = 1_000, 250_000
"""Smaller tables take seconds in any form."""
_ROWS_PER_COLUMN = 1.2
"""The known cells that a column needs, per column of the table."""
_SAMPLE_ROWS, _SAMPLE_ROWS_PER_COLUMN = 6_000, 3
"""The first rounds and the trial use the greater of these."""
_TESTED_EVERY = 8
_TRIED_COLUMNS = 12
_TOLERATED = 1.01
"""The Gaussian form is kept unless its error in the trial is this many times the other form's."""
_MOST_ROUNDS = 8
_NAMED_PREDICTORS = 8
_TRIAL_ROUNDS = 3
"""The trial takes about as long as this many rounds on the sample."""
_ESTIMATING_EFFORT, _COMPLETING_EFFORT, _FITTING_EFFORT = 2.6, 0.6, 0.8


class Estimate(NamedTuple):
    """What one sweep hands on to the next."""

    gaussian: Gaussian
    optimism: float
    """How many times larger a residual would be, had its row been left out."""


class Conditionals(NamedTuple):
    columns: Indices
    own: Indices
    """(targets, 2) Where the target's own design columns start and stop."""
    leading: Indices
    """(targets, a few) The predictors with the largest coefficients."""

    def check(self, shared: Gaussian, width: int) -> None:
        """Raise ValueError unless these models are safe to apply to `width` design columns."""
        count = len(self.columns)
        shapes = [array.shape for array in (*shared, self.columns, self.own)]
        if shapes != [(width,), (width, width + -width % LANES), (count,), (count, 2)]:
            raise ValueError("the arrays' shapes do not agree")
        starts, stops = self.own.T
        inside = (starts >= 0) & (starts <= self.columns) & (self.columns < stops) & (stops <= width)
        if not inside.all() or self.leading.shape[:-1] != (count,) or np.any(self.leading >= width):
            raise ValueError("an index is out of range")
        if not np.all(shared.precision.diagonal() > 0):
            raise ValueError("a variance is not positive")

    def top_predictors(self, count: int) -> Indices:
        return self.leading[:, :count]


def is_tall(design: Design) -> bool:
    return bool(
        len(design.values) >= _LEAST_ROWS
        and design.observed.size >= _LEAST_CELLS
        and np.count_nonzero(design.observed) >= _ROWS_PER_COLUMN * design.width**2
        and design.width > 1
    )


def estimate_if_adequate(design: Design) -> Estimate | None:
    """Learn the Gaussian, unless neighbours and curved terms predict some rows set aside clearly better."""
    count = len(design.values)
    order = np.random.default_rng(0).permutation(count)
    sample = order[: max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_COLUMN * design.width)]
    tested, taught = (np.sort(part) for part in np.split(sample, [len(sample) // _TESTED_EVERY]))
    training, test = _some_rows(design, taught), _some_rows(design, tested)
    rounds = count_rounds(training.observed, _MOST_ROUNDS)
    sampled_rounds = 1 + rounds + _TRIAL_ROUNDS
    rows_in_all = sampled_rounds * len(taught) + count
    each_round = design.meter.part(_ESTIMATING_EFFORT * len(taught) / rows_in_all)
    gaussian = from_filled(training.values, training.observed, np.ones(design.width), None)
    each_round.add(1)
    for seed in range(rounds):
        gaussian = improve(gaussian, training.values, training.observed, seed, each_round)
    training = training._replace(values=gaussian.complete(training.values, training.observed))
    each_round.add(1)
    adequate = _is_adequate(gaussian, training, test)
    each_round.extend(0 if adequate else sampled_rounds)
    each_round.add(_TRIAL_ROUNDS - 1)
    if not adequate:
        return None
    seen = _some_rows(training, np.arange(0, len(taught), _TESTED_EVERY))
    excess = max(_residual_size(gaussian, test) / _residual_size(gaussian, seen) - 1, 0.0)
    gaussian = improve(gaussian, design.values, design.observed, rounds, each_round.part(count / len(taught)))
    return Estimate(gaussian, 1 + excess * len(taught) / count)


def estimate_again(design: Design, before: Estimate) -> Estimate:
    """Follow fills that a detection limit has moved, or that were drawn."""
    gaussian = from_filled(
        design.values, design.observed, before.gaussian.residual_variances, before.gaussian
    )
    return before._replace(gaussian=gaussian)


def _some_rows(design: Design, rows: Ints) -> Design:
    return design._replace(values=design.values[rows], observed=design.observed[rows])


def _residual_size(gaussian: Gaussian, rows: Design) -> float:
    def squares(some: slice) -> float:
        known = rows.observed[some]
        residuals = (gaussian.centred(rows.values[some], known) @ gaussian.precision.T) * known
        return float(np.square(residuals).sum(axis=0) @ gaussian.residual_variances)

    return float(np.sqrt(sum(in_pieces(squares, *rows.observed.shape)) / np.count_nonzero(rows.observed)))


def _is_adequate(gaussian: Gaussian, training: Design, test: Design) -> bool:
    """Hide a few columns in the test rows, chosen by their numbers of gaps, and let both forms fill them."""
    gaps = np.cumsum(((~training.observed).sum(axis=0) + 1) * training.observed.any(axis=0))
    marks = (np.arange(_TRIED_COLUMNS) + 0.5) / _TRIED_COLUMNS * gaps[-1]
    columns, repeats = np.unique(np.searchsorted(gaps, marks).astype(np.int32), return_counts=True)
    rival = LocalLearner(training._replace(sweep=LocalLearner.FULL_SWEEP))
    targets = rival.targets(columns)
    # In a narrow table, hiding them all at once would hide much of each row.
    groups = np.array_split(np.arange(len(columns)), min(len(columns), max(2, 600 // training.width)))

    def errors(group: Ints) -> Floats:
        some = targets.take(slice(group[0], group[-1] + 1))
        known = test.observed & ~np.isin(test.owners, test.owners[some.columns])
        completed = gaussian.complete(test.values, known)
        wanted = np.ascontiguousarray(test.observed.T[some.columns])
        theirs = LocalPredictor(rival.shared, completed).predict(rival.fit(some).models, wanted)
        squares = (
            np.square(np.stack([completed.T[some.columns], theirs]) - test.values.T[some.columns]) * wanted
        )
        return np.asarray(squares.sum(axis=2) / np.maximum(wanted.sum(axis=1), 1) @ repeats[group])

    ours, theirs = np.sum(list(in_parallel(errors, groups)), axis=0)
    return bool(ours <= _TOLERATED**2 * theirs)


def _coefficients(gaussian: Gaussian, columns: Indices, own: Indices) -> Singles:
    """Return (targets, design columns) coefficients on all but the target's own columns."""
    precision = gaussian.precision[:, : len(gaussian.centre)]
    coefficients = precision[columns] / -precision[columns, columns][:, None]
    for target, (start, stop) in enumerate(own.tolist()):
        if stop - start > 1:
            inverse = np.linalg.pinv(precision[start:stop, start:stop].astype(np.float64))
            coefficients[target] = -(inverse[columns[target] - start, :, None] * precision[start:stop]).sum(0)
        coefficients[target, start:stop] = 0.0
    return coefficients


class GaussianPredictor(Predictor[Conditionals]):
    def __init__(self, shared: Gaussian, values: Singles, gaps: Bools) -> None:
        super().__init__(shared, values)
        # Gaps that an earlier sweep has filled keep those fills.
        self.current = shared.complete(values, known_cells(values[:, : len(shared.centre)]) | ~gaps)

    def refresh(self, columns: Indices) -> None:
        def copy(rows: slice) -> None:
            self.current[rows, columns] = self.values[rows].take(columns, axis=1)

        in_pieces(copy, len(self.values), len(columns))

    def predict(self, models: Conditionals, wanted: Bools) -> Floats:
        centre = self.shared.centre
        slopes = pad_columns(_coefficients(self.shared, models.columns, models.own).T)
        count = len(models.columns)
        intercepts = centre[models.columns] - project(centre[None], slopes)[0, :count]
        sums = project(self.current, slopes)[:, :count] + intercepts
        return np.ascontiguousarray(sums.T, np.float64)


class GaussianLearner(Learner[Conditionals]):
    settles = True

    def __init__(self, design: Design, estimate: Estimate) -> None:
        self.handover = estimate
        self.shared = estimate.gaussian
        self.predictor: GaussianPredictor = GaussianPredictor(self.shared, design.values, ~design.observed)
        if design.sweep == 0:
            design.meter.add(_COMPLETING_EFFORT)
            self.effort = _FITTING_EFFORT

    def fit(self, targets: Targets) -> Fit[Conditionals]:
        own = targets.own
        sizes = np.abs(_coefficients(self.handover.gaussian, targets.columns, own))
        leading = strongest(np.broadcast_to(np.arange(sizes.shape[1]), sizes.shape), sizes, _NAMED_PREDICTORS)
        models = Conditionals(targets.columns, own, leading)
        predictions = self.predictor.predict(models, targets.weights == 0)
        values = self.predictor.values.take(targets.columns, axis=1).T
        held_out = values + self.handover.optimism * (predictions - values)
        return Fit(models, held_out.astype(np.float32))
