"""Sets of samples that lack the same features, from a fixed number of seeds so that the cost is linear."""

from collections.abc import Iterator

import numpy as np

from wideimpute.arrays import Bools, Ints, Singles

WITNESS_RATE = 0.5
"""A feature is a witness if the other samples lack it at most this often. The rest prove nothing."""
_SEED_WITNESS_RATE = 0.9
"""A seed may be a small part of its block, whose other rows must not be held against a feature."""
_LEAST_WITNESSES = 5
_SEED_ROWS = 12
_SEED_SIZES = (2, 4, 8)
_SEED_PATTERNS = 8
_STRICTNESS = (0.8, 0.95, 1.0)
"""The share of a candidate's cells that must be gaps, in each round of its refinement."""


def candidate_rows(cells: Singles, totals: Ints, batches: Ints | None) -> list[Bools]:
    """Grow each seed of rows into the rows that lack the same witnesses, and return the largest first."""
    if not totals.any():
        return []
    whole_batches = [] if batches is None else [batches == code for code in range(batches.max() + 1)]
    seeds = np.array([*_neighbourhoods(cells, totals), *_repeated_patterns(cells), *whole_batches])
    for strictness in _STRICTNESS:
        seeds = _distinct(seeds)
        witnesses = _witnesses(cells, totals, seeds, strictness)
        witnesses = _distinct(witnesses[witnesses.sum(axis=1) >= _LEAST_WITNESSES])
        seeds = witnesses.astype(np.float32) @ cells.T >= strictness * witnesses.sum(axis=1, keepdims=True)
    seeds = _distinct(np.array([*seeds, *whole_batches], bool).reshape(-1, len(cells)))
    seeds = seeds[(seeds.sum(axis=1) >= 2) & ~seeds.all(axis=1)]
    areas = seeds.sum(axis=1) * _witnesses(cells, totals, seeds, 1.0).sum(axis=1)
    return [seeds[place] for place in np.argsort(-areas, kind="stable") if areas[place]]


def _neighbourhoods(cells: Singles, totals: Ints) -> Iterator[Bools]:
    """Yield some rows, the gappiest among them, each with the rows whose gaps are most like its own."""
    n_rows = len(cells)
    order = np.argsort(-cells.sum(axis=1), kind="stable")
    spaced = np.linspace(0, n_rows - 1, _SEED_ROWS).astype(np.int64)
    chosen = np.union1d(order[:_SEED_ROWS], order[spaced])
    excess = cells[chosen] - (totals / n_rows).astype(np.float32)
    excess -= excess.mean(axis=1, keepdims=True)
    for nearest in np.argsort(-(excess @ cells.T), axis=1, kind="stable"):
        for size in _SEED_SIZES:
            rows = np.zeros(n_rows, bool)
            rows[nearest[:size]] = True
            yield rows


def _repeated_patterns(cells: Singles) -> Bools:
    """Return the gaps that most features share exactly, which shows even a narrow panel."""
    # Sums of small whole numbers are exact, so equal patterns get equal keys.
    weights = np.random.default_rng(0).integers(1, 1024, (2, len(cells))).astype(np.float32)
    high, low = (weights @ cells).astype(np.int64)
    keys, firsts, counts = np.unique((high << 32) + low, return_index=True, return_counts=True)
    areas = np.where(counts > 1, counts * (keys >> 32), 0)
    top = np.argsort(-areas, kind="stable")[:_SEED_PATTERNS]
    return cells[:, firsts[top[areas[top] > 0]]].T > 0


def _distinct(marks: Bools) -> Bools:
    return marks[list({row.tobytes(): place for place, row in enumerate(marks)}.values())]


def _witnesses(cells: Singles, totals: Ints, seeds: Bools, strictness: float) -> Bools:
    sizes = seeds.sum(axis=1, keepdims=True, dtype=np.float32)
    inside = seeds.astype(np.float32) @ cells
    most = (WITNESS_RATE if strictness == 1 else _SEED_WITNESS_RATE) * (len(cells) - sizes)
    return np.asarray((inside >= strictness * sizes) & (totals.astype(np.float32) - inside <= most))
