"""The signs of a detection limit: between features, and within them."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

from wideimpute.arrays import Bools, Floats, Indices, Singles
from wideimpute.kernels.dropout import Cells
from wideimpute.missingness.dropout import sample_features
from wideimpute.missingness.evidence import Evidence
from wideimpute.stats.censoring import DropoutCurve, low_given_gap, probability_low

Forecast = Callable[[Indices, DropoutCurve | None], tuple[Floats, Floats]]
"""Gives the mean and spread of each cell of some design columns, as (columns, rows), from the other cells.
The model behind them allows for the curve, but a cell's own value or gap does not enter."""

BETWEEN_SIGN = 3.5
"""By how many standard errors the faint features must have more gaps."""
_MOST_CELLS = 40_000
_MOST_COLUMNS = 600
_FEWEST_COLUMNS, _MOST_TALL_CELLS = (10, 40), 200_000
"""A tall table's sample has more cells, so that it still has some columns."""


def level_sign(evidence: Evidence) -> float:
    """Return by how many standard errors fainter features of the shared block have more gaps.

    It is Spearman's correlation under permutation. Random gaps leave a feature's mean where it was.
    """
    encoding = evidence.encoding
    measured = (~evidence.unmeasured[:, encoding.owners[encoding.shared]]).sum(axis=0)
    rates = evidence.plain(encoding.shared).sum(axis=0) / np.maximum(measured, 1)
    return rank_sign(rates, encoding.shared_origins)


def rank_sign(rates: Floats, levels: Floats) -> float:
    """Return that sign for any features' gap rates and levels."""
    if not len(rates) or np.ptp(rates) == 0 or np.ptp(levels) == 0:
        return 0.0
    return float(-np.corrcoef(rankdata(rates), rankdata(levels))[0, 1] * np.sqrt(len(rates) - 1))


class GapSample:
    """Evenly spaced gappy and complete columns, enough to fit a few parameters, as (columns, rows) arrays."""

    def __init__(self, design: Singles, evidence: Evidence, columns: Indices, forecast: Forecast) -> None:
        self.design = design
        self.evidence = evidence
        self.forecast = forecast
        counts = np.count_nonzero(evidence.plain(columns), axis=0)
        fewest = np.clip(_MOST_TALL_CELLS // len(design), *_FEWEST_COLUMNS)
        most = int(np.clip(_MOST_CELLS // len(design), fewest, _MOST_COLUMNS))
        # A few columns may hold most gaps, and a small sample must not miss them.
        order = np.argsort(-counts, kind="stable") if most == fewest else np.arange(len(counts))
        chosen, weights = sample_features(counts[order] > 0, most)
        self.columns: Indices = columns[order[chosen]]
        self.gaps: Bools = evidence.plain(self.columns).T
        self.gappy = self.gaps.any(axis=1)
        self.weights = weights[:, None]
        self.observed: Bools = ~evidence.gaps.T[self.columns]
        self.used = self.gaps | self.observed
        self.rates = self.gaps.sum(axis=1, keepdims=True) / self.used.sum(axis=1, keepdims=True)
        scores, self.plain_spreads = forecast(self.columns, None)
        counts = self.used.sum(axis=1, keepdims=True)
        scores = (scores - (scores * self.used).sum(axis=1, keepdims=True) / counts) * self.used
        self.scores: Floats = scores / np.sqrt(np.square(scores).sum(axis=1, keepdims=True) / counts + 1e-4)

    def within_sign(self) -> float:
        """A score test within columns, so no column's unit or gap rate can sway it."""
        variance = (self.rates * (1 - self.rates) * np.square(self.scores)).sum()
        return float(-(self.scores * self.gaps).sum() / np.sqrt(variance + 1e-12))

    def edge_ratio(self) -> float:
        """The lower tail's length over the upper's, in the column of the median gap. A hard limit cuts it."""
        rows = np.arange(len(self.design))
        values = self.design.T[self.columns] + self.evidence.loading(self.columns[:, None], rows)
        ordered = np.sort(np.where(self.observed, values, np.nan)[self.gappy], axis=1)
        last = self.observed[self.gappy].sum(axis=1) - 1
        depth = np.minimum(np.maximum(last // 10, 1), last)
        places = np.transpose([0 * last, depth, last - depth, last])
        least, low, high, greatest = np.take_along_axis(ordered, places, 1).T
        ratios = (low - least + 1e-9) / (greatest - high + 1e-9)
        return float(np.median(np.repeat(ratios, self.gaps[self.gappy].sum(axis=1))))

    def most_random_rate(self) -> float:
        """Random gaps are no commoner than all gaps are among the cells that are predicted high."""
        high = (self.scores > 1) & (self.rates > 0)
        return float(np.clip(self.gaps[high].mean(), 1e-4, 0.9)) if high.any() else 0.9

    def share_of_cells(self, amounts: Floats) -> float:
        return float((amounts * self.weights).sum() / (self.used * self.weights).sum())

    def probability_low(self, curve: DropoutCurve) -> Floats:
        """Return each cell's probability of lying under its limit, by its prediction."""
        means, spreads = self.forecast(self.columns, curve)
        columns = self.columns[:, None]
        midpoints = curve.midpoint[columns] + self.evidence.limit_shifts(columns, np.arange(len(self.design)))
        below = probability_low(means, spreads, midpoints, curve.softness[columns])
        return below * (curve.random_rate[columns] < 1)

    def in_shared_unit(self, columns: Indices, curve: DropoutCurve | None) -> Cells:
        """Return any of the shared columns' values and predictions, with loading left in."""
        evidence, encoding = self.evidence, self.evidence.encoding
        means, spreads = self.forecast(columns, curve)
        places = np.searchsorted(encoding.shared, columns)[:, None]
        observed = ~evidence.gaps.T[columns]
        values = np.where(observed, self.design.T[columns], means) * encoding.shared_spreads[places]
        values += encoding.shared_origins[places] + evidence.offsets
        return Cells(values, spreads * encoding.shared_spreads[places], observed, evidence.plain(columns).T)

    def low_share(self, random_rate: float, below: Floats) -> float:
        """Return the share of the gaps that a curve calls low."""
        return float(low_given_gap(random_rate, below)[self.gaps].mean())

    def gain_with_limit(self, random_rate: float, below: Floats) -> float:
        total = random_rate + (1 - random_rate) * below
        return self._gain(logit(np.clip(total, 1e-6, 1 - 1e-6)))

    def gain_without_limit(self) -> float:
        """The gain of gaps that depend on the other columns alone, as in missing at random."""
        return max(self._gain(-slope * self.scores) for slope in (0.1, 0.2, 0.4, 0.8, 1.6, 3.2))

    def _gain(self, logits: Floats) -> float:
        """How much better than the columns' gap rates these log odds tell which of their cells are gaps."""
        logits, rates = logits[self.gappy], self.rates[self.gappy]
        gaps, used = self.gaps[self.gappy], self.used[self.gappy]
        offsets = np.zeros_like(rates)
        for _ in range(12):
            expected = expit(logits + offsets) * used
            excess = (gaps - expected).sum(axis=1, keepdims=True)
            offsets += np.clip(
                excess / ((expected * (1 - expected)).sum(axis=1, keepdims=True) + 1e-9), -2, 2
            )
        fitted, plain = (np.log(np.where(gaps, p, 1 - p) + 1e-9) for p in (expit(logits + offsets), rates))
        return float(((fitted - plain) * used).sum())
