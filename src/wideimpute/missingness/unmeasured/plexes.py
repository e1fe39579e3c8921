"""Plexes: sets of samples, run together, that have each feature all or none."""

import numpy as np

from wideimpute.arrays import Bools, Ints
from wideimpute.data.table import Table
from wideimpute.missingness.unmeasured.edges import are_scarce, nearly_all

_LEAST_PLEX = 4
"""The smallest reporter kit. Fewer samples with the same gaps are more likely repeated injections."""
_LEAST_LOSSES = 10
_MOST_RAGGED = 0.05
"""Features nearly lost from a plex, for each that is wholly lost. A detection limit leaves far more."""
_ALIKE = 0.5
"""Samples of a plex differ in under this share of the cells in which samples usually differ."""
_PROBES = 8


def find_plexes(table: Table, gaps: Bools, batches: Ints | None) -> list[tuple[Ints, Ints]] | None:
    """Return each plex's samples and the features that it lacks, or None if gaps do not come by plex."""
    if batches is not None:
        plexes = [np.flatnonzero(batches == code) for code in range(batches.max() + 1)]
        if found := _losses(table, gaps, plexes, annotated=True):
            return found
    return _losses(table, gaps, _alike_rows(gaps), annotated=False) or None


def _losses(table: Table, gaps: Bools, plexes: list[Ints], annotated: bool) -> list[tuple[Ints, Ints]]:
    plexes = [rows for rows in plexes if len(rows) >= (2 if table.assay.plexed else _LEAST_PLEX)]
    if len(plexes) < 2:
        return []
    counts = np.array([gaps[rows].sum(axis=0) for rows in plexes])
    sizes = np.array([[len(rows)] for rows in plexes])
    lost = counts == sizes
    ragged = (counts >= [[nearly_all(len(rows))] for rows in plexes]) & ~lost
    if not (table.assay.plexed or _look_like_plexes(table, lost, ragged, annotated)):
        return []
    return [(rows, np.flatnonzero(marks)) for rows, marks in zip(plexes, lost, strict=True) if marks.any()]


def _look_like_plexes(table: Table, lost: Bools, ragged: Bools, annotated: bool) -> bool:
    if lost.sum() < _LEAST_LOSSES or ragged.sum() > _MOST_RAGGED * lost.sum():
        return False
    # Plexes lose features one by one. Losses in a few fixed sets are panels.
    losing = lost.any(axis=1).sum()
    if losing < min(len(lost), 3) or 2 * len(np.unique(lost, axis=0)) <= losing:
        return False
    gappy = np.asarray(lost.any(axis=0))
    if len(lost) > 2:
        return bool(len({pattern.tobytes() for pattern in lost.T[gappy]}) >= losing)
    # Two conditions with on/off proteins look the same, but the instrument picks the abundant features.
    return annotated or are_scarce(table, gappy, ~gappy)


def _alike_rows(gaps: Bools) -> list[Ints]:
    """Gather the rows by their gaps, and give up as soon as many stand alone, as in most tables."""
    bits = np.packbits(gaps, axis=1)
    free, sets, strays = np.ones(len(gaps), bool), [], 0
    while free.any():
        distances = np.bitwise_count(bits ^ bits[free.argmax()]).sum(axis=1)
        rows = np.flatnonzero(free & (distances <= _ALIKE * np.quantile(distances, 0.75)))
        free[rows] = False
        sets.append(rows)
        strays += len(rows) < _LEAST_PLEX
        if strays > len(sets) / 2 and len(sets) >= _PROBES:
            return []
    return sets
