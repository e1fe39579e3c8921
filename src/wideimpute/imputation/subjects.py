"""Repeated visits: each feature has a random effect for the subject (Laird and Ware 1982).

A visit's level is the best linear predictor of that effect from the subject's other visits. A second
chain then models what each visit adds to its levels, with those levels among its predictors.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints, places
from wideimpute.data.table import Table
from wideimpute.imputation.models import Model
from wideimpute.imputation.posterior import Posterior
from wideimpute.stats.censoring import DropoutCurve, gap_moments, low_given_gap, probability_low
from wideimpute.stats.groups import group_sums

_FILL_WEIGHT = 0.3
"""What another visit's fill counts for, beside an observed value."""
_POOLED_PAIRS = 30
"""The weight of all features' correlation between visits in each one's own."""
_CORRELATIONS = 0.01, 0.98


class Visits(NamedTuple):
    """It holds nothing of any subject."""

    correlations: Floats
    """Between two visits of a subject, for each numeric design column and then for the loading."""
    changes: Model | None
    """The second chain. Few samples need none, since their covariance already ties the visits together."""

    def fill(self, posterior: Posterior, subjects: Ints | None, curve: DropoutCurve | None) -> None:
        if subjects is None:
            return
        rows, evidence = posterior.rows, posterior.evidence
        count = len(self.correlations) - 1
        seen = np.asarray(~evidence.gaps.all(axis=1))
        levels, table = _levels_and_changes(posterior, subjects, self.correlations)
        followed = has_other_visits(seen, subjects) & (self.changes is not None or ~seen)
        at, columns = places(evidence.gaps[:, :count] & followed[:, None])
        means = levels[at, columns]
        variances = 1 - np.square(self.correlations[columns])
        if self.changes is not None and len(at):
            changes, spreads = self.changes.predict(table, np.zeros(2 * count, bool)).moments()
            means += np.where(seen[at], changes[at, columns], 0.0)
            variances = np.where(seen[at], np.square(spreads[at, columns]), variances)
        means += np.where(seen[at], 0.0, levels[at, -1] * evidence.encoding.loading_slopes()[columns])
        known = evidence.of_gaps(columns, at, curve)
        spreads = np.sqrt(variances) + 1e-6
        low = low_given_gap(
            known.random_rate, probability_low(means, spreads, known.midpoint, known.softness)
        )
        # Only the first chain was calibrated on the low values, so it keeps half a say in them.
        rows.mix(columns, at, 1 - low / 2, *gap_moments(means, spreads, known))


def fit_visits(posterior: Posterior, subjects: Ints, fit_changes: Callable[[Table], Model] | None) -> Visits:
    values, observed = _visit_values(posterior)
    cells = values * observed
    cells[:, -1] = (cells[:, -1] - cells[observed[:, -1], -1].mean()) * observed[:, -1]
    variances = np.square(cells).sum(axis=0) / np.maximum(observed.sum(axis=0), 1) + 1e-12
    products = (cells * _sums_of_others(cells, subjects)).sum(axis=0) / variances / 2
    pairs = (observed * _sums_of_others(observed.astype(np.float64), subjects)).sum(axis=0) / 2
    pooled = products[:-1].sum() / max(pairs[:-1].sum(), 1)
    correlations = np.clip((products + _POOLED_PAIRS * pooled) / (pairs + _POOLED_PAIRS), *_CORRELATIONS)
    table = _levels_and_changes(posterior, subjects, correlations)[1]
    return Visits(correlations, None if fit_changes is None else fit_changes(table))


def has_other_visits(seen: Bools, subjects: Ints) -> Bools:
    return np.asarray(np.bincount(subjects, seen)[subjects] > seen)


def other_visits(values: Floats, weights: Floats, subjects: Ints, shrinkage: Floats | float = 0.5) -> Floats:
    """Return, for each row, the weighted mean of its subject's other rows, shrunk towards 0."""
    return _sums_of_others(values * weights, subjects) / (_sums_of_others(weights, subjects) + shrinkage)


def _sums_of_others(values: Floats, subjects: Ints) -> Floats:
    return np.asarray(group_sums(values, subjects)[subjects] - values)


def _visit_values(posterior: Posterior) -> tuple[Floats, Bools]:
    """Return the numeric design columns and the loading, with which of them were observed."""
    rows, gaps = posterior.rows, posterior.evidence.gaps
    count = len(posterior.evidence.encoding.numeric)
    return np.column_stack([rows.values[:, :count], rows.offsets]), ~np.column_stack(
        [gaps[:, :count], gaps.all(axis=1)]
    )


def _levels_and_changes(posterior: Posterior, subjects: Ints, correlations: Floats) -> tuple[Floats, Table]:
    values, observed = _visit_values(posterior)
    weights = np.where(observed, 1.0, _FILL_WEIGHT) * observed[:, -1:]
    levels = other_visits(values, weights, subjects, (1 - correlations) / correlations)
    changes = np.where(observed, values - levels, np.nan)
    cells = np.hstack([changes[:, :-1], levels[:, :-1]])
    return levels, Table(cells, tuple(range(cells.shape[1])))
