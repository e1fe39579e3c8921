"""The model of the methods that regress: a chain, and what `auto` learns across features."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools, Floats, Indices, Ints, Singles
from wideimpute.data.frames.base import fill_type
from wideimpute.data.samples import batch_labels, subject_codes
from wideimpute.data.table import Table
from wideimpute.imputation.chain import Chain, Step
from wideimpute.imputation.methods.auto.tall import Estimate
from wideimpute.imputation.models import Model
from wideimpute.imputation.panels import Panel, fill_panels
from wideimpute.imputation.population.projection import Population
from wideimpute.imputation.posterior import Posterior
from wideimpute.imputation.prediction import Prediction
from wideimpute.imputation.rows import Rows
from wideimpute.imputation.subjects import Visits
from wideimpute.missingness.absence import Absence
from wideimpute.missingness.coverage import NO_COVERAGE, Coverage
from wideimpute.missingness.evidence import Evidence
from wideimpute.preprocessing.bounds import Bounds
from wideimpute.preprocessing.encoding import Encoding
from wideimpute.preprocessing.loading import far_offsets
from wideimpute.preprocessing.transform import Transform
from wideimpute.runtime.threads import workers
from wideimpute.stats.censoring import DropoutCurve

_LEAST_BLOCK = 5
_LEAST_GAP_RATE, _BY_CHANCE = 0.5, 1e-6
"""A feature may be absent from a few alike rows, so a blank column takes twenty to be unlikely."""


@dataclass
class RegressionModel(Model):
    """Training builds the parts in the order in which they act, through the same steps as replay."""

    chain: Chain
    bounds: Bounds
    coverage: Coverage = NO_COVERAGE
    rules: tuple[str, ...] = ()
    """The user's word on unmeasured blocks."""
    batches: tuple[str, ...] = ()
    batch_shifts: Singles | None = None
    population: Population | None = None
    panels: list[Panel] = field(default_factory=list)
    visits: Visits | None = None
    absence: Absence | None = None

    @property
    def encoding(self) -> Encoding:
        return self.chain.encoding

    @property
    def chained(self) -> Bools:
        """Mark the design columns that the chain models."""
        chained = np.ones(self.encoding.width, bool)
        chained[self.encoding.shared] = self.population is None or not self.population.alone
        return chained

    @property
    def _curve(self) -> DropoutCurve | None:
        return self.chain.sweeps[-1].curve if self.population is None else self.population.curve

    def fill(self, table: Table, absent: Bools) -> Floats:
        with workers(self.chain.threads, interruptible=False):
            return self._replay(table, absent, keep_variances=False).fills(fill_type(table))

    def predict(self, table: Table, absent: Bools) -> Prediction:
        with workers(self.chain.threads, interruptible=False):
            return self._replay(table, absent, keep_variances=True)

    def open(self, table: Table, absent: Bools, keep_variances: bool = False) -> Posterior:
        encoded = self.encoding.encode(table.values)
        unmeasured = self.coverage.unmeasured(table, absent, self.rules)
        evidence = Evidence(
            self.encoding, table, encoded, unmeasured, self._batch_codes(table), len(self.batches)
        )
        if self.batch_shifts is not None:
            evidence.batch_shifts = self.batch_shifts
        return Posterior(Rows(self.encoding, encoded, keep_variances), evidence)

    def begin(self, posterior: Posterior) -> None:
        """Fill and settle the columns that the chain leaves out."""
        if self.population is not None and self.population.alone:
            self.population.fill(posterior.rows, posterior.evidence)
            posterior.rows.settle(self.encoding.shared)

    def conclude(self, posterior: Posterior, table: Table) -> Prediction:
        """Take the chain's fills on to the final ones."""
        rows, evidence = posterior.rows, posterior.evidence
        curve = self._curve
        if self.population is not None and not self.population.alone:
            self.population.fill(rows, evidence)
        _inflate_unmeasured(rows, evidence, self.chained)
        fill_panels(self.panels, rows, evidence)
        if self.visits is not None:
            self.visits.fill(posterior, subject_codes(table), curve)
        return Prediction(rows, evidence, self.bounds, curve, self._fill_absences(rows, evidence))

    def _replay(self, table: Table, absent: Bools, keep_variances: bool) -> Prediction:
        posterior = self.open(table, absent, keep_variances)
        self.begin(posterior)
        self.chain.replay(posterior)
        return self.conclude(posterior, table)

    def _fill_absences(self, rows: Rows, evidence: Evidence) -> Floats | None:
        if self.absence is None:
            return None
        gaps = self.absence.of_design(evidence)
        present, absent = gaps.moments(rows.values[gaps.rows, gaps.columns])
        rows.values[gaps.rows, gaps.columns] = present
        if rows.variances is not None:
            rows.variances[gaps.rows, gaps.columns] += gaps.level_variances
        rows.mix(gaps.columns, gaps.rows, gaps.probabilities, absent, gaps.spreads**2)
        return gaps.by_cell

    def _batch_codes(self, table: Table) -> Ints:
        labels = table.annotation(table.roles.batch)
        if labels is None or not self.batches:
            return np.full(table.shape[0], len(self.batches))
        codes = pd.Index(self.batches).get_indexer(pd.Index(batch_labels(labels)))
        return np.where(codes < 0, len(self.batches), codes)

    def pools_features(self) -> bool:
        return self.population is not None

    def shared_columns(self) -> Indices:
        return self.encoding.owners[self.encoding.shared]

    def far_loadings(self, table: Table) -> Floats:
        encoding = self.encoding
        if not len(encoding.shared):
            return super().far_loadings(table)
        offsets = encoding.loading.measure(encoding.transformed(table.values))
        return far_offsets(offsets, float(np.median(encoding.shared_spreads)))

    def unlikely_blanks(self, table: Table, absent: Bools) -> Bools:
        blank = super().unlikely_blanks(table, absent)
        if self._curve is not None and len(self.coverage.gap_rates):
            blank[self.encoding.owners[self._curve.random_rate < 1]] = True
            blank &= table.plain_gaps.all(axis=0)
            blank &= np.maximum(self.coverage.gap_rates, _LEAST_GAP_RATE) ** table.shape[0] < _BY_CHANCE
        if blank.any():
            blank &= ~self.coverage.unmeasured(table, absent, self.rules).all(axis=0)
        return blank

    def fills_visits(self) -> bool:
        return self.visits is not None

    def transform(self) -> Transform:
        return self.encoding.transform

    @property
    def sweep_count(self) -> int:
        return sum(bool(sweep.steps) for sweep in self.chain.sweeps)

    def own_errors(self, count: int) -> Floats:
        errors = self.chain.spreads() ** 2
        if self.population is not None:
            shared = self.encoding.shared
            errors[shared] += self.population.shares * (self.population.noise**2 - errors[shared])
        for panel in self.panels:
            errors[panel.columns] = panel.spreads**2
        counts = np.bincount(self.encoding.owners, minlength=count)
        sums = np.bincount(self.encoding.owners, errors, count)
        return np.where(counts > 0, np.minimum(sums / np.maximum(counts, 1), 1.0), 1.0)

    def training_optimism(self) -> float | None:
        chain, encoding = self.chain, self.encoding
        estimate = None if chain.training is None else chain.training.handover
        plain = len(chain.sweeps) == 1 and self.visits is None and self.absence is None
        numeric = not any((step.columns >= len(encoding.numeric)).any() for step in chain.sweeps[0].steps)
        return estimate.optimism if isinstance(estimate, Estimate) and plain and numeric else None

    def top_predictors(self, count: int) -> Iterator[tuple[int, list[int]]]:
        owners = self.encoding.owners
        for step in self._last_steps():
            if hasattr(step.models, "top_predictors"):
                tops = step.models.top_predictors(count)
                tops = np.where(tops < 0, -1, owners[tops]).tolist()
                for column, top in zip(owners[step.columns].tolist(), tops, strict=True):
                    yield column, [predictor for predictor in top if predictor >= 0]

    def outliers(self, table: Table) -> Ints:
        counts = super().outliers(table)
        numeric = self.encoding.numeric
        screened = self.encoding.encode(table.values).gaps[:, : len(numeric)] & ~table.gaps[:, numeric]
        counts[numeric] = screened.sum(axis=0)
        return counts

    def _last_steps(self) -> list[Step]:
        return self.chain.sweeps[-1].steps


def _inflate_unmeasured(rows: Rows, evidence: Evidence, chained: Bools) -> None:
    """The chain's variance assumes that a feature's closest neighbours were seen. In a block they are not."""
    if rows.variances is not None:
        cells = evidence.unmeasured[:, evidence.encoding.owners] & chained
        cells &= cells.sum(axis=1, keepdims=True) >= _LEAST_BLOCK
        rows.variances[cells] = np.maximum(rows.variances[cells], (1 + rows.variances[cells]) / 2)
