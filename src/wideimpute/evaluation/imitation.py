"""New gaps that resemble a table's own: in the same features, and as much at low values.

A slope here is the fall in the log-odds of a gap for one standard deviation of the cell's value.
"""

import numpy as np
from scipy.special import logit

from wideimpute.arrays import Bools, Floats, Ints, evenly
from wideimpute.data.table import Table
from wideimpute.evaluation.yardstick import fit_yardstick, standard_scores

_MOST_TARGETS = 300
_PARTNERS = 3
_LEAST_COLUMNS = 20


def imitation_odds(table: Table, basis: Ints, imitated: Bools | None = None) -> Floats:
    """Return each cell's log-odds of being hidden, up to a constant, as learnt from the `basis` rows.

    `imitated` marks the gaps to learn from, if not all.
    """
    scores, known = standard_scores(table, basis), table.take(basis)
    gaps = known.gaps if imitated is None else imitated[basis]
    # Half of a feature's share is the table's, or the gappiest would be emptied and the rest untouched.
    shares = np.clip((gaps.mean(axis=0) + gaps.mean()) / 2, 1e-3, 1 - 1e-3)
    # Both estimates err towards 0, each where the other does not.
    slope = max(_slope_within_columns(scores[basis], gaps), _slope_across_columns(known, gaps), key=abs)
    odds: Floats = logit(shares) - slope * scores
    return odds


def _slope_within_columns(scores: Floats, gaps: Bools) -> float:
    """Estimate the slope from what correlated columns hold in a column's gappy rows.

    If gaps lie d below the observed values, a partner column with slope b on the gappy one lies
    b × d lower in those rows, and d is also the slope of the log-odds. It needs no shared unit, but
    with few rows the partners are found by chance and it falls towards 0.
    """
    counts = gaps.sum(axis=0)
    targets = np.flatnonzero((counts > 0) & (len(gaps) - counts >= 5))
    if not len(targets) or gaps.shape[1] <= _PARTNERS:
        return 0.0
    targets = targets[evenly(len(targets), _MOST_TARGETS)]
    own, missing, counts = scores[:, targets], gaps[:, targets], counts[targets, None]
    slopes = own.T @ scores / np.maximum((own**2).sum(axis=0), 1e-12)[:, None]
    slopes[np.arange(len(targets)), targets] = 0.0
    shifts = ~missing.T @ scores / (len(gaps) - counts) - missing.T @ scores / counts
    partners = np.argpartition(-np.abs(slopes), _PARTNERS, axis=1)[:, :_PARTNERS]
    slopes, shifts = np.take_along_axis(slopes, partners, 1), np.take_along_axis(shifts, partners, 1)
    weights = counts * (1 - counts / len(gaps)) / _PARTNERS
    # The 4 is a prior: a handful of gaps is no evidence of dependence.
    return float((weights * slopes * shifts).sum() / ((weights * slopes**2).sum() + 4))


def _slope_across_columns(table: Table, gaps: Bools) -> float:
    """Estimate the slope from whether faint features have more gaps, as under one detection limit."""
    knees, centres, spreads = fit_yardstick(table)
    logged, varies = ~np.isnan(knees), np.isfinite(spreads)
    alike = varies & (logged == (2 * logged.sum() > varies.sum()))
    if alike.sum() < _LEAST_COLUMNS:
        return 0.0
    levels = (centres + np.nan_to_num(np.log(knees)))[alike] / np.median(spreads[alike])
    odds = logit((gaps[:, alike].sum(axis=0) + 0.5) / (table.shape[0] + 1))
    # The 1 keeps features of nearly one level from giving a steep slope by chance.
    return max(float(-np.cov(levels, odds)[0, 1] / (levels.var() + 1)), 0.0)
