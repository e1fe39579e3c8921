"""Samples that are far closer than neighbours usually are, as repeated injections are."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wideimpute.arrays import Ints, Singles, evenly
from wideimpute.data.table import Table, varying

_NEAR = 0.25
"""Repeats lie within this share of the usual distance to a sample's tenth neighbour."""
_NEIGHBOURS = 10
_LEAST_FEATURES = 10
_MOST_FEATURES = 500
_OUTLIER = 5.0
_CHUNK = 256


def find_repeats(table: Table) -> Ints:
    """Number the samples from 0, so that near-duplicates share a number and others have their own."""
    return link_pairs(near_duplicates(table), table.shape[0])


def link_pairs(pairs: Ints, n_samples: int) -> Ints:
    """Number the samples from 0, so that those joined by any chain of pairs share a number."""
    first, second = pairs.T
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(n_samples, n_samples))
    return np.asarray(connected_components(links, directed=False)[1], np.int64)


def near_duplicates(table: Table) -> Ints:
    """Return pairs of rows, of shape (n_pairs, 2).

    A tall table is searched in full only if an even sample of its rows has repeats, which keeps the
    usual cost linear. So a few repeats among thousands of samples can be missed.
    """
    scores, none = _scores(table), np.empty((0, 2), np.int64)
    n_samples = len(scores)
    if scores.shape[1] < _LEAST_FEATURES or n_samples < 4:
        return none
    seen = (~np.isnan(scores)).astype(np.float32)
    scores = np.nan_to_num(scores)
    probes = np.arange(n_samples)[evenly(n_samples, 2 * _CHUNK)]
    distances = _distances(scores, seen, probes)
    # In a small table, a far neighbour is in another batch, beside which all of this batch look near.
    rank = min(_NEIGHBOURS, max(n_samples // 4, 3)) - 1
    usual = np.partition(distances, rank, axis=1)[:, rank]
    usual = usual[np.isfinite(usual)]
    if not len(usual) or distances.min() >= (near := _NEAR**2 * np.median(usual)):
        return none
    pairs = []
    for start in range(0, n_samples, _CHUNK):
        rows = np.arange(start, min(start + _CHUNK, n_samples))
        first, second = np.nonzero(_distances(scores, seen, rows) < near)
        pairs.append(np.column_stack([rows[first], second])[rows[first] < second])
    return np.concatenate(pairs)


def _scores(table: Table) -> Singles:
    """Standardise the most complete numeric features, on a log scale where none is negative."""
    usable = varying(table.values) if table.shape[0] else np.zeros(table.shape[1], bool)
    usable[list(table.levels)] = False
    # Shuffled first, so that equally complete features come from all parts of the table.
    columns = np.random.default_rng(0).permutation(np.flatnonzero(usable))
    columns = columns[np.argsort(table.gaps.sum(axis=0)[columns], kind="stable")[:_MOST_FEATURES]]
    values = table.values[:, columns].astype(np.float64)
    if not len(columns):
        return values.astype(np.float32)
    values /= np.nanmax(np.abs(values), axis=0)
    logged = np.nanmin(values, axis=0) >= 0
    cells = values[:, logged]
    values[:, logged] = np.log(cells + np.nanmin(np.where(cells > 0, cells, np.inf), axis=0) / 2)
    scores = (values - np.nanmean(values, axis=0)) / np.maximum(np.nanstd(values, axis=0), 1e-12)
    return np.asarray(scores.clip(-_OUTLIER, _OUTLIER), np.float32)


def _distances(scores: Singles, seen: Singles, rows: Ints) -> Singles:
    """Return mean squared differences over the features that both rows have, or infinity if those are few."""
    squares = np.square(scores)
    shared = seen[rows] @ seen.T
    sums = squares[rows] @ seen.T + seen[rows] @ squares.T - 2 * scores[rows] @ scores.T
    distances = np.where(shared >= _LEAST_FEATURES, np.maximum(sums, 0) / np.maximum(shared, 1), np.inf)
    distances[np.arange(len(rows)), rows] = np.inf
    return distances
