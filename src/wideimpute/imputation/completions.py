"""Random completions of the table that a model was trained on."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Indices
from wideimpute.data.samples import subject_codes
from wideimpute.imputation.draws import Sampler
from wideimpute.imputation.prediction import Prediction
from wideimpute.imputation.rows import Rows
from wideimpute.imputation.training import Training
from wideimpute.preprocessing.encoding import Encoded
from wideimpute.runtime.cluster import on_cluster
from wideimpute.runtime.progress import Counter, Progress
from wideimpute.runtime.threads import workers


class Draw(NamedTuple):
    number: int
    values: Floats
    trace: list[tuple[float, float]]


@dataclass(frozen=True)
class Completions:
    """What all imputations of a table share. Each has a seed of its own, so any machine can draw it."""

    training: Training
    pilot: Prediction
    analysis: Indices
    donors: int | None
    sweeps: int

    def draw(
        self, count: int, cluster: str | os.PathLike[str] | None, progress: Progress | None
    ) -> Iterator[Draw]:
        """Yield the imputations, numbered from 1, as they finish."""
        numbers = range(1, count + 1)
        steps = self.sweeps * int(self.pilot.rows.gappy.sum())
        counter = Counter(progress, count * steps)
        if cluster is None:
            yield from (self._one(number, counter, self.training.settings.threads) for number in numbers)
            return
        with closing(on_cluster(self._on_worker, numbers, cluster, "No imputation was kept")) as draws:
            for draw in draws:
                counter.add(steps)
                yield draw

    def _on_worker(self, number: int) -> Draw:
        return self._one(number, Counter(), threads=1)

    def _one(self, number: int, counter: Counter, threads: int) -> Draw:
        rng = np.random.default_rng([self.training.settings.seed, number])
        completion = Completion(self.training, self.pilot, self.analysis, self.donors, rng)
        return Draw(number, completion.draw(self.sweeps, counter, threads), completion.trace)


class Completion:
    """One imputation. It starts from the single fills, and has folds of its own."""

    def __init__(
        self,
        training: Training,
        pilot: Prediction,
        analysis: Indices,
        donors: int | None,
        rng: np.random.Generator,
    ) -> None:
        self._training = training
        self._pilot = pilot
        self._rng = rng
        evidence = pilot.evidence
        self._rows = Rows(
            evidence.encoding, Encoded(pilot.rows.values.copy(), evidence.gaps, evidence.offsets)
        )
        self._sampler = Sampler(self._rows, evidence, analysis, subject_codes(training.table), donors, rng)
        self.trace: list[tuple[float, float]] = []
        """The mean and spread of the fills after each sweep."""

    def draw(self, sweeps: int, counter: Counter, threads: int) -> Floats:
        """Return table values that hold a draw in each gap."""
        training, rows = self._training, self._rows
        population = training.model.population
        with workers(1, interruptible=False):
            if population is not None and population.alone:
                self._draw_population()
                rows.settle(training.model.encoding.shared)
            seed = int(self._rng.integers(2**31))
            chain = replace(training.model.chain, seed=seed, threads=threads, sweeps=[])
            for _ in islice(chain.train(self._sampler, counter, training.finding.curve), sweeps):
                chain.sweeps.clear()
                fills = rows.values[:, : chain.encoding.width][self._pilot.evidence.gaps].astype(np.float64)
                self.trace.append((fills.mean(), fills.std()) if fills.size else (np.nan, np.nan))
            if population is not None and not population.alone:
                self._draw_population()
            self._draw_panels()
            self._draw_absences()
        return self._pilot._replace(rows=rows).fills()

    def _draw_population(self) -> None:
        """Draw each feature from the population with the probability of its share."""
        population, rows = self._training.population, self._rows
        assert population is not None
        assert self._training.model.population is not None
        shared = self._training.model.encoding.shared
        drawn = population.draw(rows.values[:, self._sampler.analysis].astype(np.float64), self._rng)
        chosen = self._rng.random(len(shared)) < self._training.model.population.shares
        features, at = np.nonzero(rows.wanted(shared) & chosen[:, None])
        rows.write(shared[features], at, drawn[features, at])

    def _draw_panels(self) -> None:
        """Sweeps would need long to widen a panel's draws, each of which leans on the others."""
        rows = self._rows
        for panel, scores in zip(self._training.model.panels, self._training.panel_scores, strict=True):
            others = np.setdiff1d(np.arange(len(rows.values)), panel.rows(self._pilot.evidence))
            kept = rows.values[np.ix_(others, panel.columns)]
            self._sampler.learn(panel.columns, scores, scores, self._training.finding.curve)
            rows.values[np.ix_(others, panel.columns)] = kept

    def _draw_absences(self) -> None:
        absence, rows = self._training.model.absence, self._rows
        if absence is None or self._sampler.donors:
            return
        gaps = absence.of_design(self._pilot.evidence)
        drawn = gaps.draw(rows.values[gaps.rows, gaps.columns], rows.values.shape[1], self._rng)
        rows.write(gaps.columns, gaps.rows, drawn)
