"""The local form for very many columns: candidate neighbours are sought once, and the models are smaller."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Singles
from wideimpute.imputation.methods.auto.factors import Spectrum
from wideimpute.imputation.methods.auto.local import LocalLearner, LocalPredictor, Near
from wideimpute.imputation.methods.auto.plans import MOST_DUAL_ROWS, plan_wide_sweeps
from wideimpute.imputation.methods.auto.search import Graph, closest_columns
from wideimpute.imputation.methods.auto.tall import is_tall
from wideimpute.imputation.methods.base import Design, Targets
from wideimpute.kernels.graph import rank_candidates
from wideimpute.kernels.lanes import pad_columns
from wideimpute.kernels.prior import Plan
from wideimpute.runtime.threads import by_rows, in_parallel, in_pieces

_LEAST_COLUMNS = 4_000
_LEAST_COLUMNS_IF_LONG, _LEAST_CELLS_IF_LONG = 1_000, 2_000_000
"""With rows enough for curved terms, the smaller models lose little, and the full ones take minutes."""
_MOST_EXACT_COLUMNS, _MOST_EXACT_CELLS = 25_000, 2_000_000
"""Within both, comparing all pairs takes about a second at most."""
_CHEAP_EXACT_COLUMNS = 6_000
"""Up to this many, it takes no longer than the approximate search."""
_SPARE_CANDIDATES = 9
_WHITENING = 2.5
"""Components with over this many times the median variance are damped. Less finds modules under strong
factors better, and more suits real tables a little better."""
_EVIDENCE_COLUMNS = 512
_CHANCE_MARGIN = 1.25
"""The greatest of p chance correlations has -log(1 - r²) near 2 log(p) / n. Evidence starts this far up."""
_CELLS_PER_BATCH = 60_000
_SEARCH_EFFORT = 1.2
_EFFORTS = {2: (0.9, 1.9), 3: (0.4, 0.6, 1.8)}
"""By the number of sweeps."""
_PROBED_COLUMNS, _PROBED_AT_ONCE = 192, 32
_PROBED_SHARE = 0.06


class Neighbourhoods(NamedTuple):
    """What the first sweep hands on to the others."""

    candidates: Graph
    evidence: Floats
    """(design columns, 2) As from `weigh_evidence`."""


def is_wide(design: Design) -> bool:
    large = design.width >= _LEAST_COLUMNS_IF_LONG and design.observed.size >= _LEAST_CELLS_IF_LONG
    # A tall table comes here only if its trial showed curves, which the full models fit better.
    long = len(design.values) > MOST_DUAL_ROWS and not is_tall(design)
    return design.width >= _LEAST_COLUMNS or (large and long)


def _unit(profiles: Singles) -> Singles:
    profiles /= np.sqrt(np.einsum("ij,ij->i", profiles, profiles) + 1e-12)[:, None]
    return profiles


class WideLearner(LocalLearner):
    def __init__(self, design: Design) -> None:
        self.plans = plan_wide_sweeps(len(design.values), design.width)
        super().__init__(design)
        self.settles = self.plan is self.plans[-1]
        self.least_batch = _CELLS_PER_BATCH // len(design.values)
        self.handover = design.handover or self._neighbourhoods()
        self.effort = _EFFORTS[len(self.plans)][design.sweep] if design.sweep < len(self.plans) else 1.0
        self.predictor: LocalPredictor = LocalPredictor(self.shared, design.values)
        self.optimism = self._optimism() if self.settles else 1.0

    def _plan(self) -> Plan:
        return self.plans[min(self.design.sweep, len(self.plans) - 1)]

    def _study(self, spectrum: Spectrum) -> None:
        """Keep the columns as unit vectors, on which sharing the top factors no longer makes neighbours."""
        left, lengths, right = spectrum
        energies = np.square(lengths)
        back = pad_columns((left * lengths / np.sqrt(energies + _WHITENING * np.median(energies))).T)
        self.profiles: Singles = np.asarray(
            by_rows(lambda some: _unit(right[some] @ back), (len(right), back.shape[1]), np.float32)
        )

    def _neighbourhoods(self) -> Neighbourhoods:
        rows, width = self.design.observed.shape
        exact = width <= (_MOST_EXACT_COLUMNS if rows * width <= _MOST_EXACT_CELLS else _CHEAP_EXACT_COLUMNS)
        count = self.plans[-1].neighbours + _SPARE_CANDIDATES
        probes, hidden = self._probes()
        self.profiles[probes.columns] = _unit(self.profiles[probes.columns] * pad_columns(~hidden))
        graph = closest_columns(
            self.profiles, self.design.owners, count, exact, self.design.meter.part(_SEARCH_EFFORT)
        )

        def weigh(part: slice) -> Floats:
            targets = self.targets(np.arange(part.start, part.stop, dtype=np.int32))
            evidence = self._search(targets, 1, width // _EVIDENCE_COLUMNS).evidence
            # A sample of columns shows many weak correlations, but would miss a few strong ones.
            chance = 1 - np.exp(-2 * _CHANCE_MARGIN * np.log(width) / targets.weights.sum(axis=1))
            evidence[:, 1] = np.maximum(evidence[:, 1], 1 - chance / (graph.strengths[part, 0] + 1e-9))
            return evidence

        return Neighbourhoods(graph, np.concatenate(in_pieces(weigh, width, rows)))

    def _neighbours(self, targets: Targets) -> Near:
        candidates, evidence = self.handover
        neighbours, strengths = (part[targets.columns] for part in candidates)
        if self.design.sweep:  # The fills have changed since the search.
            weights = pad_columns(targets.weights * self.row_weights)
            rank_candidates(self.profiles, targets.columns, weights, neighbours, strengths)
        count = self.plan.neighbours
        return Near(neighbours[:, :count].copy(), strengths[:, :count].copy(), evidence[targets.columns])

    def _probes(self) -> tuple[Targets, Bools]:
        """Return a few columns less some observed rows, and those rows, which the search does not see."""
        seen = self.targets(np.linspace(0, self.design.width - 1, _PROBED_COLUMNS).astype(np.int32))
        hidden = (np.random.default_rng(0).random(seen.weights.shape) < _PROBED_SHARE) & (seen.weights > 0)
        hidden &= (seen.weights * ~hidden).sum(axis=1, keepdims=True) >= 2
        return seen._replace(weights=seen.weights * ~hidden), hidden

    def _optimism(self) -> float:
        """Return how many times larger errors are on rows that had no part in choosing the neighbours.

        Among so many columns, some fit any rows by chance, which leave-one-out errors do not show.
        """
        probes, hidden = self._probes()

        def squares(first: int) -> Floats:
            batch = slice(first, first + _PROBED_AT_ONCE)
            some = probes.take(batch)
            fit = self.fit(some)
            assert fit.held_out is not None
            values = self.training.columns[some.columns]
            true = np.square(values - self.predictor.predict(fit.models, hidden[batch])) * hidden[batch]
            claimed = np.square(values - fit.held_out).sum(axis=1) / some.weights.sum(axis=1)
            return np.array([true.sum(), claimed @ hidden[batch].sum(axis=1)])

        true, claimed = sum(in_parallel(squares, range(0, _PROBED_COLUMNS, _PROBED_AT_ONCE)), np.zeros(2))
        return max(float(np.sqrt(true / (claimed + 1e-12))), 1.0)
