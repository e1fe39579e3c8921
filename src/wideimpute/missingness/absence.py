"""Features that are truly absent from a set of alike samples, such as a bait from the controls.

The sets come from the table itself, never from its groups. A set counts only if more features lack
all of its samples than their numbers of gaps would explain.
"""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.special import logsumexp, xlogy

from wideimpute.arrays import Bools, Floats, Indices, Ints, Singles, cells_at, evenly
from wideimpute.missingness.dropout import OwnLimits
from wideimpute.missingness.evidence import Evidence
from wideimpute.stats.counting import log_choose

_MOST_FEATURES = 4000
_MOST_SAMPLES = 1000
_LEAST_SAMPLED = 5
"""A feature with fewer values among the sampled rows is described from all rows."""
_MOST_SETS = 40
_CELLS_AT_ONCE = 1_000_000
_GAP_SCORE = -1.5
"""Where a gap stands among its feature's standardised values, for telling which samples are alike."""
_ROUNDS = 4
_EVIDENCE = {True: 30.0, False: 1000.0}
"""The Bayes factor that a set needs, with and without a detection limit to make absences plausible."""
_LEAST_SHARE = {True: 0.02, False: 0.2}
"""Likewise, the share of the samples that it must hold. Repeats of one sample lose cells together too."""
_EXPLAINED = 0.4, 0.6
"""As the dropout curve makes a feature's gaps this likely by itself, they stop counting as absences."""
_MEMBERSHIP = 0.85
"""A sample belongs to a set if it lacks this share of the features that are absent from that set."""
_LOST_BY_CHANCE = 0.01
"""The sets are drawn from the gaps. So where random gaps often cover a whole set, it proves nothing."""
_SHARED_PATTERN = 5
"""A pattern of gaps is worth a test if it is this many times as common as the typical one."""
_FAINT = 0.05
_DROP, _RISE, _MOST_RISE = 0.35, 0.24, 0.25
"""An absent value lies under the table's `_FAINT` quantile by `_DROP` of its standard deviation. An abundant
feature's keeps the share `_RISE` of its lead, up to `_MOST_RISE` above. Lower levels show true switches
better, and make more of the features that only chanced to be lost."""
_FEW_SAMPLES = 8
"""With more, the dropout curve places faint features well by itself, and the drop fades."""
_HIDDEN_PER_SPREAD, _MOST_DOUBT = 6.0, 9.0
"""So many gaps for each value leave a level in doubt by one typical variance, up to so many."""
_DEPTH = 1.0
"""Low values crowd just under a limit, so none is expected more than this many typical spreads below it."""


class AbsentGaps(NamedTuple):
    """The plain gaps of the shared block, in design units."""

    columns: Indices
    rows: Ints
    probabilities: Floats
    levels: Floats
    spreads: Floats
    deepest: Floats
    level_variances: Floats
    by_cell: Floats
    """(rows, shared columns) The probabilities again."""

    def moments(self, predicted: Singles) -> tuple[Floats, Floats]:
        """Return each gap's mean if its feature is present there, and if it is absent."""
        present = np.maximum(predicted, self.deepest)
        return present, np.minimum(present, self.levels)

    def draw(self, drawn: Singles, width: int, rng: np.random.Generator) -> Floats:
        """Revise values that were `drawn` as if no feature were absent, in a design of this `width`."""
        noise = self.spreads * rng.standard_normal(len(self.rows))
        # A feature is absent from all its samples of a set, or from none.
        absent = rng.random(width)[self.columns] < self.probabilities
        present = np.maximum(drawn, self.deepest - self.spreads + noise)
        # An unsure level moves all of its feature's gaps together.
        present += np.sqrt(self.level_variances) * rng.standard_normal(width)[self.columns]
        # The cap of `moments`, applied to a draw, would pull the absent values' mean under their level.
        return np.where(absent, self.levels + noise, present)


class Absence(NamedTuple):
    """In the shared unit, with loading left in."""

    features: Indices
    """The positions, in the shared block, of the features that are absent from some set."""
    probabilities: Floats
    """(those features, sets)"""
    switched: Floats
    """(shared features,) The probability that a gap is an absence in any sample."""
    levels: Floats
    """(shared features,) What an absent value is taken to be."""
    deepest: Floats
    """(shared features,) The least expected value of any plain gap."""
    spread: float
    level_variances: Floats
    """(shared features,) How unsure the level of a feature is that shows only its top."""

    def of_design(self, evidence: Evidence) -> AbsentGaps:
        encoding = evidence.encoding
        plain = evidence.plain(encoding.shared)
        by_cell = self._of_cells(plain, evidence.unmeasured[:, encoding.owners[encoding.shared]])
        rows, features = np.nonzero(plain)
        columns = encoding.shared[features]
        units = encoding.shared_spreads[features]
        origins = encoding.shared_origins[features]
        shifts = evidence.limit_shifts(columns, rows)
        # A batch with a lower limit may hold lower values, but a higher limit lifts none.
        levels, deepest = (
            (part[features] - origins) / units + np.minimum(shifts, -evidence.loading(columns, rows))
            for part in (self.levels, self.deepest)
        )
        return AbsentGaps(
            columns,
            rows,
            by_cell[plain],
            levels,
            self.spread / units,
            deepest,
            self.level_variances[features] / units**2,
            by_cell,
        )

    def _of_cells(self, plain: Bools, unknown: Bools) -> Floats:
        """Return each cell's probability of being an absence. No row depends on another."""
        present = np.tile(1 - self.switched, (len(plain), 1))
        lacking = plain[:, self.features]
        measured = ~unknown[:, self.features]
        for weights in self.probabilities.T:
            members = (lacking * weights).sum(axis=1) > _MEMBERSHIP * (measured * weights).sum(axis=1)
            present[np.ix_(np.flatnonzero(members), self.features)] *= 1 - weights
        return (1 - present) * plain

    @property
    def absent_features(self) -> int:
        """The number of features that are more likely than not to be absent somewhere."""
        absent = self.switched > 0.5
        absent[self.features] |= self.probabilities.sum(axis=1) > 0.5
        return int(absent.sum())


def find_absence(design: Singles, evidence: Evidence, own: OwnLimits | None) -> Absence | None:
    """`own` comes with a shared limit, if one was found."""
    encoding = evidence.encoding
    sample = _sampled_rows(len(design))
    plain = evidence.plain(encoding.shared, sample)
    if not plain.any():
        return None
    limited = own is not None
    counts, seen = _coverage(cells_at(evidence.gaps, sample, encoding.shared))
    hidden = plain.sum(axis=0)
    centres, variances, least = _feature_moments(design, evidence, sample, counts)
    typical = float(np.median((variances * counts / np.maximum(counts - 1, 1))[variances > 0]))
    rows, plain = sample[seen], plain[seen]
    some = np.arange(len(centres))[evenly(len(centres), _MOST_FEATURES)]
    values = _observed(design, evidence, rows, some)
    scores = (values - centres[some]) / np.sqrt(variances[some] + typical)
    smallest = max(_LEAST_SHARE[limited] * len(rows), 2 if len(rows) <= 8 else 3)
    probabilities = np.empty((len(centres), 0))
    if len(rows) >= 4 and plain.sum(axis=0).max() >= smallest:
        sets = _alike_sets(np.where(plain[:, some], _GAP_SCORE, np.nan_to_num(scores)), smallest)
        unexplained = np.ones(len(centres)) if own is None else np.interp(own.expected, _EXPLAINED, (1, 0))
        suspect = plain & (unexplained > 0)
        if limited:
            sets = _with_commonest_pattern(sets, suspect, smallest)
        else:
            sets = sets[suspect.mean() ** sets.sum(axis=1) < _LOST_BY_CHANCE]
        probabilities = _absent_from(sets, suspect, _EVIDENCE[limited]) * unexplained[:, None]
    if not limited and not probabilities.size:
        return None
    raw = values + evidence.offsets[rows, None]
    lowest, faint = np.nanquantile(raw, [_FAINT / 5, _FAINT])
    width = np.nanstd(raw)
    drop = _DROP * width * min(_FEW_SAMPLES / len(rows), 1)
    rise = _RISE * (centres + evidence.offsets.mean() - faint)
    features = np.flatnonzero(probabilities.any(axis=1))
    return Absence(
        features.astype(np.int32),
        probabilities[features],
        np.zeros(len(centres)) if own is None else own.switched,
        np.minimum(faint + np.minimum(rise - drop, _MOST_RISE * width), least - np.sqrt(typical)),
        np.minimum(lowest, least) - _DEPTH * np.sqrt(typical) * (1 if limited else np.inf),
        float(np.sqrt(typical)),
        typical * np.minimum(hidden / counts / _HIDDEN_PER_SPREAD, _MOST_DOUBT) * limited,
    )


def _sampled_rows(count: int) -> Ints:
    """Draw at random, since every k-th row can miss a whole group where cases and controls alternate."""
    return np.sort(np.random.default_rng(count).permutation(count)[:_MOST_SAMPLES])


def _coverage(gaps: Bools) -> tuple[Ints, Bools]:
    """Return each feature's number of values, but at least 1, and which samples have any."""
    return np.maximum(len(gaps) - gaps.sum(axis=0), 1), np.asarray(~gaps.all(axis=1))


def _feature_moments(design: Singles, evidence: Evidence, sample: Ints, counts: Ints) -> Floats:
    """`counts` are each feature's values in the `sample` of rows."""
    moments = _moments(design, evidence, sample, np.arange(len(counts)))
    rare = np.flatnonzero(counts < _LEAST_SAMPLED)
    if len(rare) and len(sample) < len(design):
        having = np.flatnonzero(~evidence.gaps.take(evidence.encoding.shared[rare], axis=1).all(axis=1))
        moments[:, rare] = _moments(design, evidence, having, rare)
    return moments


def _moments(design: Singles, evidence: Evidence, rows: Ints, features: Ints) -> Floats:
    """Return the features' means, their variances, and their least values with loading left in."""
    strips = []
    for strip in np.array_split(features, len(rows) * len(features) // _CELLS_AT_ONCE + 1):
        values = _observed(design, evidence, rows, strip)
        least = np.fmin.reduce(values + evidence.offsets[rows, None])
        gaps = np.isnan(values)
        counts = np.maximum(len(rows) - gaps.sum(axis=0), 1)
        values[gaps] = 0.0
        centres = values.sum(axis=0) / counts
        values -= centres
        values[gaps] = 0.0
        strips.append([centres, np.einsum("ij,ij->j", values, values) / counts, least])
    return np.hstack(strips)


def _observed(design: Singles, evidence: Evidence, rows: Ints, features: Ints) -> Floats:
    """Return some cells of the shared block in its unit, with NaN in their gaps."""
    encoding = evidence.encoding
    columns = encoding.shared[features]
    values = cells_at(design, rows, columns) * encoding.shared_spreads[features]
    values += encoding.shared_origins[features]
    return np.where(cells_at(evidence.gaps, rows, columns), np.nan, values)


def _alike_sets(scores: Floats, smallest: float) -> Bools:
    """Return (sets, samples): the largest branches of Ward's tree of the samples."""
    scores = scores - scores.mean(axis=0)
    products = scores @ scores.T
    lengths = np.diag(products)
    squares = (lengths[:, None] + lengths - 2 * products)[np.triu_indices(len(scores), 1)]
    branches = list(np.eye(len(scores), dtype=bool))
    for one, other, _, _ in linkage(np.sqrt(np.maximum(squares, 0)), "ward")[:-1]:
        branches.append(branches[int(one)] | branches[int(other)])
    sets = np.array(branches)
    sets = sets[np.argsort(-sets.sum(axis=1), kind="stable")[:_MOST_SETS]]
    return sets[sets.sum(axis=1) >= smallest]  # type: ignore[no-any-return]


def _with_commonest_pattern(sets: Bools, gaps: Bools, smallest: float) -> Bools:
    """Add the samples that most features lack. Those of a pull-down may be alike in nothing else."""
    patterns, counts = np.unique(gaps.T[gaps.sum(axis=0) >= smallest], axis=0, return_counts=True)
    if counts.max(initial=0) < _SHARED_PATTERN * np.median(np.append(counts, [1, 1])):
        return sets
    commonest = patterns[counts.argmax()]
    return sets if (sets == commonest).all(axis=1).any() else np.vstack([sets, commonest])


def _absent_from(sets: Bools, gaps: Bools, least_evidence: float) -> Floats:
    """Return (features, accepted sets) probabilities, by EM on the share of features absent from each set."""
    hits = gaps.T.astype(np.float32) @ sets.T.astype(np.float32) == sets.sum(axis=1)
    sets = sets[hits.any(axis=0)]
    hits = hits[:, hits.any(axis=0)]
    candidates = np.flatnonzero(hits.any(axis=1))
    shares = np.geomspace(0.5 / len(hits), 0.5, 12)
    odds = np.zeros((len(candidates), len(sets)))
    probabilities = np.zeros(hits.shape)
    for turn in range(_ROUNDS if len(sets) else 0):
        ordinary = np.maximum(1 - probabilities.sum(axis=1), 0)
        ratios = hits[candidates] * _likelihood_ratios(sets, gaps, candidates, ordinary, turn > 0)
        # A set gets no credit for the features that another set explains.
        unexplained = ratios / (1 + np.maximum(odds.sum(axis=1, keepdims=True) - odds, 0))
        likelihoods = np.log(1 - shares + shares * unexplained[:, :, None]).sum(axis=0)
        likelihoods += (len(hits) - len(candidates)) * np.log1p(-shares)
        evidence = logsumexp(likelihoods, axis=1)
        accepted = evidence - np.log(len(shares)) > np.log(least_evidence)
        odds = ratios * (np.exp(likelihoods - evidence[:, None]) @ shares) * accepted
        probabilities[candidates] = odds / (1 + odds.sum(axis=1, keepdims=True))
    return probabilities[:, probabilities.any(axis=0)]


def _likelihood_ratios(
    sets: Bools, gaps: Bools, features: np.ndarray, ordinary: Floats, uneven: bool
) -> Floats:
    """How much likelier these features' patterns are if absent from each set than if `ordinary`."""
    samples = len(gaps)
    sizes = sets.sum(axis=1)
    counts = gaps.sum(axis=0)
    every = np.arange(samples + 1)
    binomial = (
        log_choose(samples, every) + xlogy(every, gaps.mean()) + xlogy(samples - every, 1 - gaps.mean())
    )
    histogram = np.bincount(counts, ordinary, samples + 1) + np.exp(binomial)
    own = counts[features, None]
    rest = np.maximum(own - sizes, 0)
    placings = log_choose(samples, own) - log_choose(samples - sizes, rest)
    if uneven:  # Faint samples lose the same features by chance more often.
        rates = gaps @ ordinary + 1
        placings -= np.maximum(sets @ np.log(rates / rates.mean()), 0)
    # An absent feature has as many other gaps as any feature, or else as many in all as the gappy ones.
    alike = np.maximum(histogram[own] - ordinary[features, None], 1e-30)
    gappy = np.maximum(np.cumsum(histogram[::-1])[::-1][sizes] - ordinary[features, None], 1e-30)
    return np.exp(np.minimum(placings, 200)) * np.maximum(histogram[rest] / alike, len(counts) / gappy)  # type: ignore[no-any-return]
