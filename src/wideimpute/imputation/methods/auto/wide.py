"""The local form for very many columns: candidate neighbours are sought once, and the models are smaller."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Indices, Singles, runs_of
from wideimpute.imputation.methods.auto.local import LocalLearner
from wideimpute.imputation.methods.auto.plans import plan_wide_sweeps
from wideimpute.imputation.methods.auto.search import Graph, closest_columns
from wideimpute.imputation.methods.base import Design, Targets
from wideimpute.kernels.graph import rank_candidates
from wideimpute.kernels.lanes import pad_columns
from wideimpute.kernels.prior import Plan
from wideimpute.runtime.threads import by_rows, in_pieces

_LEAST_COLUMNS = 4_000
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


class Neighbourhoods(NamedTuple):
    """What the first sweep hands on to the others."""

    candidates: Graph
    evidence: Floats
    """(design columns, 2) As from `weigh_evidence`."""


def is_wide(design: Design) -> bool:
    return design.width >= _LEAST_COLUMNS


class WideLearner(LocalLearner):
    def __init__(self, design: Design) -> None:
        self.plans = plan_wide_sweeps(len(design.values), design.width)
        super().__init__(design)
        self.settles = self.plan is self.plans[-1]
        self.least_batch = _CELLS_PER_BATCH // len(design.values)
        self.profiles = self._whitened()
        self.handover = design.handover or self._neighbourhoods()

    def _plan(self) -> Plan:
        return self.plans[min(self.design.sweep, len(self.plans) - 1)]

    def _whitened(self) -> Singles:
        """Return the columns as unit vectors, on which sharing the top factors no longer makes neighbours."""
        left, lengths, right = self.spectrum
        energies = np.square(lengths)
        back = pad_columns((left * lengths / np.sqrt(energies + _WHITENING * np.median(energies))).T)

        def whiten(columns: slice) -> Singles:
            profiles = right[columns] @ back
            profiles /= np.sqrt(np.einsum("ij,ij->i", profiles, profiles) + 1e-12)[:, None]
            return profiles

        return np.asarray(by_rows(whiten, (len(right), back.shape[1]), np.float32))

    def _neighbourhoods(self) -> Neighbourhoods:
        rows, width = self.design.observed.shape
        exact = width <= (_MOST_EXACT_COLUMNS if rows * width <= _MOST_EXACT_CELLS else _CHEAP_EXACT_COLUMNS)
        count = self.plans[-1].neighbours + _SPARE_CANDIDATES
        graph = closest_columns(self.profiles, self.design.owners, count, exact)
        starts, stops = runs_of(self.design.owners)

        def weigh(part: slice) -> Floats:
            columns = np.arange(part.start, part.stop, dtype=np.int32)
            weights = np.ascontiguousarray(self.design.observed[:, part].T, np.float32)
            targets = Targets(columns, starts[part], stops[part], weights, columns.astype(np.int64))
            evidence = self._search(targets, 1, width // _EVIDENCE_COLUMNS)[2]
            # A sample of columns shows many weak correlations, but would miss a few strong ones.
            chance = 1 - np.exp(-2 * _CHANCE_MARGIN * np.log(width) / weights.sum(axis=1))
            evidence[:, 1] = np.maximum(evidence[:, 1], 1 - chance / (graph.strengths[part, 0] + 1e-9))
            return evidence

        return Neighbourhoods(graph, np.concatenate(in_pieces(weigh, width, rows)))

    def _neighbours(self, targets: Targets) -> tuple[Indices, Singles, Floats]:
        candidates, evidence = self.handover
        neighbours, strengths = (part[targets.columns] for part in candidates)
        if self.design.sweep:  # The fills have changed since the search.
            weights = pad_columns(targets.weights * self.row_weights)
            rank_candidates(self.profiles, targets.columns, weights, neighbours, strengths)
        count = self.plan.neighbours
        return neighbours[:, :count].copy(), strengths[:, :count].copy(), evidence[targets.columns]
