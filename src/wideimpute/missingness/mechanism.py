"""Learn from a table whether, and how, low values go missing."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Indices, Singles
from wideimpute.missingness.dropout import OwnLimits, SharedLimit, fit_limit, own_limits
from wideimpute.missingness.evidence import Evidence
from wideimpute.missingness.limited import probability_limited
from wideimpute.missingness.signs import BETWEEN_SIGN, Forecast, GapSample, level_sign
from wideimpute.stats.censoring import DropoutCurve, flat_curve, low_given_gap

_WITHIN_SIGN = 4.0
"""By how many standard errors gaps must be predicted lower than the observed cells of their columns."""
_SUPPORTING_SIGN = 2.5
_ROWS_TO_REFUTE = 33
"""From this many rows on, a limit that only shows between features is put down to their units."""
_ROWS_TO_TELL = 20
_LEAST_GAPPY = 20
_LEAST_RATE = 1e-4
_CUT_TAIL = 0.7
"""A hard limit is considered if the lower tail is shorter than this share of the upper."""
_LEAST_GAIN = {"shared": 0.75, "per column": 0.4}
"""A limit must explain this share of what the predictions alone tell of the gaps. A true shared one explains
about all of it, and a hard one less at first, while its low cells are still filled high."""
_PARSIMONY = 0.6
"""A limit in each column has many more parameters than a shared one, so its gain counts less."""
_FOLLOWING = 0.5
_ACCIDENTS = 0.3
"""The share of features that may lose one value by accident. A lone gap in an abundant one is not low."""
_ABUNDANT = 3.0, 5.0
"""By how many usual spreads such a feature lies above its limit."""
_TURNS = 3
_LEAST_BATCH = 3
_CELLS_AT_ONCE = 500_000


class Mechanism(NamedTuple):
    """How the chance of a gap depends on the value.

    Attributes
    ----------
    kind : {"random", "shared", "per column"}
        No sign of a detection limit, one soft limit for the whole table, or a hard one for each column.
    low_share : float
        The estimated share of the plain gaps that the limit caused.
    limit : float
        For a shared limit, the value that it hides half of the time. Else NaN.
    conclusive : bool
        False where no limit was found, but the samples are too few to show every kind.
    absent : int
        The features that were found to be absent from some samples, and were filled low there.
    """

    kind: str = "random"
    low_share: float = 0.0
    limit: float = float("nan")
    conclusive: bool = True
    absent: int = 0

    def describe(self) -> str:
        if self.kind == "random" and not self.conclusive:
            return "were taken as random: there are too few samples to tell whether they hide low values"
        if self.kind == "random":
            return "show no sign of a detection limit"
        where = (
            f"a shared detection limit near {self.limit:.3g}"
            if self.kind == "shared"
            else "a detection limit in each column"
        )
        return f"point to {where}, which explains about {self.low_share:.0%} of them"


class Finding(NamedTuple):
    mechanism: Mechanism
    curve: DropoutCurve | None = None
    batch_shifts: Singles | None = None
    gain: float = 0.0
    limit: SharedLimit | None = None
    """In the shared unit."""
    own: OwnLimits | None = None
    """By shared column."""

    def merit(self) -> float:
        return self.gain * (1.0 if self.mechanism.kind == "shared" else _PARSIMONY)


def learn_mechanism(
    values: Singles, evidence: Evidence, columns: Indices, forecast: Forecast, forced: bool
) -> Finding:
    """Judge the plain gaps in some numeric design columns, and leave the batches' shifts in `evidence`.

    If `forced`, all plain gaps are taken to be low, and only the kind of limit is learnt.
    """
    before = evidence.batch_shifts
    sample = GapSample(values, evidence, columns, forecast)
    finding = _choose(sample, forced) if sample.gaps.any() else Finding(Mechanism())
    evidence.batch_shifts = before if finding.batch_shifts is None else finding.batch_shifts
    return finding if finding.limit is None else _with_own_limits(finding, sample, forced)


def _choose(sample: GapSample, forced: bool) -> Finding:
    evidence, rows = sample.evidence, len(sample.design)
    shared = evidence.encoding.shared
    within = sample.within_sign()
    # Fills have seen the cells that they predict, and the more so the fewer are observed.
    shows_within = within > _WITHIN_SIGN / np.sqrt(sample.observed[sample.gappy].mean())
    shows_between = level_sign(evidence) > BETWEEN_SIGN and (
        rows < _ROWS_TO_REFUTE or within > _SUPPORTING_SIGN
    )
    candidates = []
    if forced or (shows_within and sample.edge_ratio() < _CUT_TAIL):
        candidates.append(_per_column(sample, forced))
    may_share = (forced or shows_within) and evidence.plain(shared).any(axis=0).sum() >= _LEAST_GAPPY
    if shows_between or may_share:
        candidates.append(_shared(sample, forced))
    if not shows_between and len(candidates) > 1:  # A limit that follows each feature's level is not shared.
        candidates = [found for found in candidates if found.limit is None or found.limit.slope < _FOLLOWING]
    if shows_between and rows < _ROWS_TO_TELL:
        return candidates[-1]
    # A gain's standard error is about its square root, which matters in a small table.
    available = np.square(max(np.sqrt(max(sample.gain_without_limit(), 0.0)) - 1, 0.0)) if candidates else 0.0
    best = max(candidates, key=Finding.merit, default=None)
    if best and (forced or best.gain > _LEAST_GAIN[best.mechanism.kind] * available):
        return best
    return candidates[-1] if shows_between else Finding(Mechanism(conclusive=rows >= _ROWS_TO_TELL))


def _per_column(sample: GapSample, forced: bool) -> Finding:
    """Take each column's least value for its limit, and fit the rate of random gaps by EM."""
    evidence = sample.evidence
    curve, shifts = hard_limits(sample.design, evidence)
    evidence.batch_shifts = shifts
    numeric = np.arange(len(evidence.encoding.numeric), dtype=np.int32)
    most = _LEAST_RATE if forced else sample.most_random_rate()
    limited = np.ones(len(numeric))
    if not forced:
        gaps = np.count_nonzero(evidence.plain(numeric), axis=0)
        limited = probability_limited(gaps, np.count_nonzero(~evidence.gaps[:, : len(numeric)], axis=0), most)
    rate = most
    for _ in range(_TURNS):
        curve.random_rate[numeric] = rate
        below = sample.probability_low(curve)
        lost = below * limited[sample.columns, None]
        for _ in range(30):
            by_chance = 1 - low_given_gap(rate, lost)
            rate = float(np.clip(sample.share_of_cells(by_chance * sample.gaps), _LEAST_RATE, most))
    # This scales a gap's odds of being low by the probability that its column has a limit at all.
    curve.random_rate[numeric] = rate / (rate + (1 - rate) * limited)
    mechanism = Mechanism("per column", sample.low_share(rate, lost))
    return Finding(mechanism, curve, shifts, sample.gain_with_limit(rate, below))


def hard_limits(values: Singles, evidence: Evidence) -> tuple[DropoutCurve, Singles]:
    """Return a curve at each numeric column's least value, and shifts for the batches that lose far more."""
    encoding = evidence.encoding
    columns = np.arange(len(encoding.numeric), dtype=np.int32)
    cells = values[:, columns] + evidence.loading(columns, np.arange(len(values))[:, None])
    cells[evidence.gaps[:, columns]] = np.inf
    curve = flat_curve(encoding.width)
    curve.random_rate[columns] = _LEAST_RATE
    curve.midpoint[columns] = cells.min(axis=0)
    shifts = np.zeros((evidence.batch_count + 1 if evidence.batch_count else 0, encoding.width), np.float32)
    plain = evidence.plain(columns)
    for batch in range(len(shifts) - 1):
        rows = evidence.batches == batch
        expected = rows.sum() * plain[~rows].mean(axis=0)
        loses_more = plain[rows].sum(axis=0) > expected + np.sqrt(expected) + 1
        own = loses_more & (np.isfinite(cells[rows]).sum(axis=0) >= _LEAST_BATCH)
        shifts[batch, columns[own]] = (cells[rows].min(axis=0, initial=np.inf) - curve.midpoint[columns])[own]
    return curve, shifts


def _shared(sample: GapSample, forced: bool) -> Finding:
    """Alternate between the predictions and the limit."""
    evidence, encoding = sample.evidence, sample.evidence.encoding
    inside = np.isin(sample.columns, encoding.shared)
    columns = sample.columns[inside]
    spreads = sample.plain_spreads[inside].mean(axis=1) * encoding.standardisation.spread[columns]
    levels = encoding.shared_origins + evidence.offsets.mean()
    limit = curve = None
    for _ in range(_TURNS):
        cells = sample.in_shared_unit(columns, curve)
        limit = fit_limit(cells, sample.weights[inside, 0], evidence.batches, limit, forced)
        curve = _shared_curve(evidence, limit, limit.limits(levels, np.zeros(1))[:, 0], limit.scatter**2)
        curve.typical_spread[encoding.shared] = np.median(spreads) / encoding.shared_spreads
        shifts = np.append(limit.shifts, limit.shifts.mean())[
            : evidence.batch_count + 1 if evidence.batch_count else 0
        ]
        evidence.batch_shifts = np.outer(shifts, encoding.loading_slopes()).astype(np.float32)
    assert limit is not None
    assert curve is not None
    below = sample.probability_low(curve)
    gain = sample.gain_with_limit(limit.random_rate, below)
    mechanism = Mechanism(
        "shared", sample.low_share(limit.random_rate, below), _halfway_value(limit, evidence)
    )
    return Finding(mechanism, curve, evidence.batch_shifts, gain, limit)


def _shared_curve(
    evidence: Evidence, limit: SharedLimit, means: Floats, variances: Floats | float
) -> DropoutCurve:
    """Return the curve in each design column's own unit, given the distribution of each one's limit."""
    encoding = evidence.encoding
    curve = flat_curve(encoding.width)
    curve.random_rate[encoding.shared] = limit.random_rate
    curve.midpoint[encoding.shared] = (means - encoding.shared_origins) / encoding.shared_spreads
    curve.softness[encoding.shared] = np.sqrt(limit.softness**2 + variances) / encoding.shared_spreads
    return curve


def _halfway_value(limit: SharedLimit, evidence: Evidence) -> float:
    """Return the level at which a feature meets its own limit, in the table's unit."""
    transform = evidence.encoding.transform.take(evidence.encoding.shared)
    level = (limit.midpoint + limit.shifts.mean()) / (1 - limit.slope)
    # Features with a stray zero have offsets of their own.
    return float(np.median(transform.backward(level - transform.origins())))


def _with_own_limits(finding: Finding, sample: GapSample, forced: bool) -> Finding:
    """Let each feature's values and gaps place its own limit."""
    assert finding.limit is not None
    assert finding.curve is not None
    evidence, shared = sample.evidence, sample.evidence.encoding.shared
    chunks = np.array_split(shared, len(shared) * len(sample.design) // _CELLS_AT_ONCE + 1)
    parts = [
        own_limits(finding.limit, sample.in_shared_unit(chunk, finding.curve), evidence.batches)
        for chunk in chunks
        if len(chunk)
    ]
    own = OwnLimits(*map(np.concatenate, zip(*parts, strict=True)))
    curve = _shared_curve(evidence, finding.limit, own.means, own.variances)._replace(
        typical_spread=finding.curve.typical_spread
    )
    gaps = np.maximum(evidence.plain(shared).sum(axis=0), 1)
    if not forced:
        encoding = evidence.encoding
        usual = np.hypot(np.median(encoding.shared_spreads), finding.limit.softness)
        abundant = np.interp((encoding.shared_origins - own.means) / usual, _ABUNDANT, (0, 1))
        accidents = abundant * _ACCIDENTS / len(sample.design) / gaps
        curve.random_rate[shared] = np.maximum(curve.random_rate[shared], accidents)
    else:
        outside = np.setdiff1d(np.arange(len(curve.midpoint)), shared)
        for part, hard in zip(curve, hard_limits(sample.design, evidence)[0], strict=True):
            part[outside] = hard[outside]
    by_chance = finding.limit.random_rate * len(sample.design) / gaps
    return finding._replace(
        curve=curve, own=own._replace(switched=own.switched * np.maximum(1 - by_chance, 0))
    )
