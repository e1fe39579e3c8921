"""Chained imputation: model each column on the others, fill it, and move on."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Singles
from wideimpute.imputation.methods.base import Design, Learner, Method, Predictor, Targets, joined
from wideimpute.imputation.posterior import Posterior, widened
from wideimpute.imputation.rows import Rows
from wideimpute.imputation.schedule import count_blocks, plan_batches, plan_blocks
from wideimpute.preprocessing.encoding import Encoding
from wideimpute.preprocessing.transform import LOG
from wideimpute.runtime.progress import Counter, Meter
from wideimpute.runtime.threads import Workers, copied, in_pieces, workers
from wideimpute.stats.calibration import Calibration, plain_calibration
from wideimpute.stats.censoring import DropoutCurve

_SLOW_ROWS, _SLOW_CELLS = 1_000, 1_000_000
_FURTHEST_SPREADS, _FURTHEST_LOG = 5.0, float(np.log(4))
"""A logarithm is predicted within so many standard deviations of its column's mean, and so much more."""
_FITTING_LATE = threading.Lock()
"""One lock serves all chains, since a chain that held its own could not be copied or pickled."""


class Step(NamedTuple):
    """The models of one block of design columns."""

    columns: Indices
    models: Any
    calibration: Calibration


class Sweep(NamedTuple):
    shared: Any
    steps: list[Step]
    curve: DropoutCurve | None = None
    """What a plain gap said of its value in this sweep, if anything."""


@dataclass
class Chain:
    """Fitted on one table, it replays the same steps on any rows."""

    method: Method
    encoding: Encoding
    seed: int
    threads: int
    sweeps: list[Sweep] = field(default_factory=list)
    late: Sweep = field(default_factory=lambda: Sweep((), []))
    """Models of the columns that had no gaps in training. They are fitted on first need."""
    training: Design | None = None
    """The filled training rows, which those models are fitted on."""

    def train(
        self, posterior: Posterior, counter: Counter, curve: DropoutCurve | None = None
    ) -> Iterator[float]:
        """Sweep for as long as asked, yielding how far the fills moved: the RMS, in standard deviations."""
        rows = posterior.rows
        observed = ~rows.gaps
        most = count_blocks(
            int(rows.gappy.sum()) * len(observed), self.method.merges_blocks, curve is not None
        )
        blocks = plan_blocks(rows.gaps.sum(axis=0, dtype=np.int32), self.encoding.owners, most)
        while True:
            last = self.training
            before = np.float32(0) if last is None else _fills(rows)
            if last is not None:  # The last sweep's models may hold its values.
                rows.values = copied(rows.values)
            number, handover = (0, None) if last is None else (last.sweep + 1, last.handover)
            self.training = last = Design(
                rows.values, self.encoding.width, self.encoding.owners, observed, number, handover
            )
            settled = self._sweep(last, posterior, blocks, curve, counter)
            yield 0.0 if settled else _distance(before, _fills(rows))

    def replay(self, posterior: Posterior) -> None:
        """Fill the gaps of any rows."""
        self.fit_late(posterior.rows.gappy)
        late = self.late
        with self._workers(posterior.rows.values) as pool:
            for sweep in self.sweeps:
                self._replay(sweep, posterior)
                self._replay_late(late, posterior, pool)

    def spreads(self) -> Floats:
        """Return each design column's held-out residual spread, or 1 if training did not model it."""
        spreads = np.ones(self.encoding.width)
        for step in self.sweeps[-1].steps:
            spreads[step.columns] = step.calibration.spreads
        return spreads

    def fit_late(self, needed: Bools) -> None:
        """Fit the models that the `needed` design columns still lack."""
        with _FITTING_LATE:
            self._fit_late(needed)

    def _fit_late(self, needed: Bools) -> None:
        lacking, late = needed.copy(), self.late
        for step in self.sweeps[0].steps + late.steps:
            lacking[step.columns] = False
        if self.training is None or not lacking.any():
            return
        design, columns = self.training, np.flatnonzero(lacking).astype(np.int32)
        (targets,) = self._targets([columns], design.observed)
        with self._workers(design.values) as pool:
            learner = self.method.learner(design)
            batches = plan_batches(len(columns), design.values.size, pool.threads, self.method.least_batch)
            fits = list(pool.map(lambda batch: learner.fit(targets.take(batch)), batches))
        held_out = [fit.held_out for fit in fits if fit.held_out is not None]
        scores = np.concatenate(held_out) if held_out else np.zeros_like(targets.weights)
        calibration = plain_calibration(design.values.T[columns], scores, targets.weights > 0)
        calibration = calibration._replace(spreads=widened(calibration.spreads, learner.optimism))
        self.late = Sweep(
            learner.shared, [*late.steps, Step(columns, joined([fit.models for fit in fits]), calibration)]
        )

    def _replay(self, sweep: Sweep, posterior: Posterior) -> None:
        rows = posterior.rows
        if not any(rows.gappy[step.columns].any() for step in sweep.steps):
            return
        predictor = self.method.predictor_for(sweep.shared, rows.values, rows.gaps)
        for columns, models, calibration in sweep.steps:
            predictions = self._within_reach(columns, predictor.predict(models, rows.wanted(columns)))
            posterior.fill(columns, predictions, calibration, sweep.curve)
            predictor.refresh(columns)

    def _replay_late(self, late: Sweep, posterior: Posterior, pool: Workers) -> None:
        """Predict all late columns before filling any, so that the order of their fitting cannot matter."""
        rows = posterior.rows
        steps = [step for step in late.steps if rows.gappy[step.columns].any()]
        if steps:
            predictor = self.method.predictor_for(late.shared, rows.values, rows.gaps)
            predicted = list(
                pool.map(lambda step: predictor.predict(step.models, rows.wanted(step.columns)), steps)
            )
            for step, predictions in zip(steps, predicted, strict=True):
                posterior.fill(
                    step.columns, self._within_reach(step.columns, predictions), step.calibration, None
                )

    def _sweep(
        self,
        design: Design,
        posterior: Posterior,
        blocks: list[Indices],
        curve: DropoutCurve | None,
        counter: Counter,
    ) -> bool:
        """Add a sweep, and tell whether another would gain nothing."""
        if not blocks:
            self.sweeps.append(Sweep((), []))
            return False
        rows = posterior.rows
        censored = posterior.evidence.informative(curve)
        steps = []
        with self._workers(rows.values) as pool:
            learner = self.method.learner(design._replace(meter=Meter(counter, sum(map(len, blocks)))))
            predictor = learner.predictor or self.method.predictor_for(learner.shared, rows.values, rows.gaps)
            least = max(self.method.least_batch, learner.least_batch)
            for targets in self._targets(blocks, design.observed):
                columns = targets.columns
                batches = plan_batches(len(columns), rows.values.size, pool.threads, least)
                models, predictions, scores = _fit_block(
                    batches, learner, predictor, targets, censored, pool, counter
                )
                predictions, scores = (self._within_reach(columns, part) for part in (predictions, scores))
                calibration = posterior.learn(columns, predictions, scores, curve, learner.optimism)
                steps.append(Step(columns, models, calibration))
                if columns is not blocks[-1]:
                    learner.refresh(columns)
                    predictor.refresh(columns)
        self.sweeps.append(Sweep(learner.shared, steps, curve))
        self.training = design._replace(handover=learner.handover)
        return learner.settles and not censored

    @cached_property
    def _limits_reach(self) -> bool:
        return not self.method.adapts_scale and bool((self.encoding.transform.power == LOG).any())

    def _within_reach(self, columns: Indices, predictions: Floats) -> Floats:
        """A regression on few values can extrapolate wildly, and undoing a logarithm compounds that."""
        if not self._limits_reach:
            return predictions
        power = self.encoding.transform.power
        numeric = np.minimum(columns, len(power) - 1)
        reach = _FURTHEST_SPREADS + _FURTHEST_LOG / self.encoding.standardisation.spread[numeric]
        reach = np.where((columns == numeric) & (power[numeric] == LOG), reach, np.inf)[:, None]
        return np.asarray(np.clip(predictions, -reach, reach))

    def _targets(self, blocks: list[Indices], observed: Bools) -> Iterator[Targets]:
        starts, stops = self.encoding.spans()
        seeds = np.random.default_rng(self.seed).integers(2**31, size=self.encoding.width)
        for block in blocks:
            weights = np.ascontiguousarray(observed.take(block, axis=1).T).astype(np.float32)
            yield Targets(block, starts[block], stops[block], weights, seeds[block])

    def _workers(self, values: Singles) -> Any:
        return workers(self.threads, interruptible=len(values) > _SLOW_ROWS or values.size > _SLOW_CELLS)


def _fills(rows: Rows) -> Singles:
    width = rows.gaps.shape[1]
    return np.concatenate(
        in_pieces(lambda some: rows.values[some, :width][rows.gaps[some]], *rows.gaps.shape)
    )


def _distance(before: Singles | np.float32, after: Singles) -> float:
    return float(np.sqrt(np.square(after - before).mean(dtype=np.float64))) if len(after) else np.inf


def _fit_block(
    batches: list[slice],
    learner: Learner[Any],
    predictor: Predictor[Any],
    targets: Targets,
    censored: bool,
    pool: Workers,
    counter: Counter,
) -> tuple[Any, Floats, Floats]:
    """Return a block's models, their predictions for its gaps, and scores for all its cells.

    An observed cell's score is its held-out prediction. A method that has none gives the column's
    mean, or its fitted value where `censored` cells call for a residual spread.
    """

    def fit(batch: slice) -> tuple[Any, Floats, Floats]:
        models, held_out = learner.fit(targets.take(batch))
        gaps = targets.weights[batch] == 0
        if held_out is None and censored:
            predictions = predictor.predict(models, np.ones_like(gaps))
            return models, predictions, predictions
        predictions = predictor.predict(models, gaps)
        return models, predictions, np.where(gaps, predictions, 0.0 if held_out is None else held_out)

    results = []
    for result in pool.map(fit, batches):
        results.append(result)
        counter.add(learner.effort * len(result[1]))
    models, predictions, scores = zip(*results, strict=True)
    return joined(models), np.concatenate(predictions), np.concatenate(scores)
