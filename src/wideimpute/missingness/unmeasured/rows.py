"""Which gaps of one sample were never measured, judged without any other sample."""

import math

import numpy as np
from scipy.special import logit

from wideimpute.arrays import Bools, Floats
from wideimpute.missingness.unmeasured.edges import has_run, is_monotone, runs

_LEAST_RATE = 0.005
_PANEL_CHANCE = 0.05
"""A known panel counts as not measured if ordinary gaps would blank it less often than this."""

_LEAST_RUN = 5
_LEAST_SHARE = 0.03
"""An unknown panel holds at least this share of the features."""
_RUN_SURPRISE = 14.0
"""Minus the log of the chance that ordinary gaps make such a run anywhere in a row."""
_FLANK = 20
_MOST_TREND = 0.5
_MOST_FLANK_EXCESS = 0.4

_RELIABLE = 0.05
_SCARCE = (0.1, 0.7)
_LEAST_FEATURES = 10
_TIMES_USUAL = 4
_MOST_LOG_ODDS = 1.0
"""How much more a row may lose of its scarce features than of its reliable ones. A weak sample loses more."""


def unmeasured_in_rows(gaps: Bools, gap_rates: Floats, panels: Bools, plexed: bool = False) -> Bools:
    """Mark the gaps that were never measured. No row's answer depends on another row.

    Parameters
    ----------
    gaps : ndarray of bool, shape (n_samples, n_features)
        From `Table.plain_gaps`.
    gap_rates : ndarray of shape (n_features,)
        From `ordinary_gap_rates` on the training table.
    panels : ndarray of bool, shape (n_panels, n_features)
        From `panels_of` on the training table's blocks.
    plexed : bool, default=False
        Whether those blocks were plexes. A new plex lacks features of its own, so every gap then counts.
    """
    if plexed:
        return gaps.copy()
    rates = np.clip(gap_rates, _LEAST_RATE, 1 - _LEAST_RATE)
    reliable = rates <= max(_RELIABLE, rates.min(initial=1))
    least_run = max(_LEAST_RUN, math.ceil(_LEAST_SHARE * len(rates)))
    blank = np.array([gaps[:, panel].all(axis=1) for panel in panels], bool).reshape(len(panels), len(gaps)).T
    with_run = has_run(gaps, least_run) & (not is_monotone(rates))
    has_losses = (gaps & reliable).sum(axis=1) >= _least_losses(rates[reliable])
    empty = gaps.all(axis=1)
    marks = np.zeros(gaps.shape, bool)
    marks[empty] = True
    for row in np.flatnonzero((blank.any(axis=1) | with_run | has_losses) & ~empty):
        marks[row] = _known_panels(gaps[row], rates, panels[blank[row]])
        if with_run[row]:
            marks[row] |= _blank_runs(gaps[row], rates, ~marks[row], least_run)
        if has_losses[row]:
            marks[row] |= _scattered_panel(gaps[row], rates, ~marks[row], reliable)
    return marks


def _excess(gaps: Bools, rates: Floats) -> float:
    """Return the share that a row has lost of the features it would usually have."""
    return float(np.clip((gaps.sum() - rates.sum()) / (1 - rates).sum(), 0, 1)) if len(gaps) else 0.0


def _surprise(rates: Floats, excess: float) -> float:
    """Return minus the log of the chance that a row with this excess lacks all these features."""
    return -float(np.log(rates + excess * (1 - rates)).sum())


def _known_panels(gaps: Bools, rates: Floats, blank: Bools) -> Bools:
    rest = ~blank.any(axis=0)
    excess = _excess(gaps[rest], rates[rest])
    unlikely = [_surprise(rates[panel], excess) > -math.log(_PANEL_CHANCE) for panel in blank]
    return np.asarray(blank[np.array(unlikely, bool)].any(axis=0))


def _blank_runs(gaps: Bools, rates: Floats, open_: Bools, least: int) -> Bools:
    """Mark the long runs of gaps in features that are usually seen."""
    starts, stops = runs(gaps & open_)
    spans = [slice(start, stop) for start, stop in zip(starts, stops, strict=True) if stop - start >= least]
    # Thrice the least rate is one gap where others have none. On/off features have a group's worth.
    usual = max(3.01 * rates.min(), 1.5 * float(np.median(rates)), _RELIABLE)
    marks = np.zeros(len(gaps), bool)
    for span in spans:
        rest = open_.copy()
        rest[span] = False
        seen = rates[span][rates[span] <= usual]
        surprise = _surprise(seen, _excess(gaps[rest], rates[rest])) - math.log(len(gaps))
        # Sorting by gaps gathers a row's ordinary gaps into runs, but gives it no more of them.
        adds_gaps = gaps[open_].sum() - rates[open_].sum() >= (1 - seen).sum() / 2
        if surprise > _RUN_SURPRISE and adds_gaps and len(seen) >= least / 2:
            marks[span] = not _is_scarce_end(gaps, rates, rest, span)
    return marks


def _is_scarce_end(gaps: Bools, rates: Floats, rest: Bools, span: slice) -> bool:
    """Tell a weak sample's run in a table sorted by level: it frays out, or its gap rates have a trend."""
    flanks = slice(max(span.start - _FLANK, 0), span.start), slice(span.stop, span.stop + _FLANK)
    if max(_excess(gaps[side][rest[side]], rates[side][rest[side]]) for side in flanks) > _MOST_FLANK_EXCESS:
        return True
    inside = np.log(rates[span])
    if np.ptp(inside) == 0:
        return False
    trend = abs(np.corrcoef(inside, np.arange(len(inside)))[0, 1])
    return bool(trend > _MOST_TREND and rates[span].max() >= _SCARCE[0])


def _least_losses(rates: Floats) -> float:
    return max(_LEAST_FEATURES, float(_TIMES_USUAL * rates.sum() + _LEAST_SHARE * len(rates)))


def _scattered_panel(gaps: Bools, rates: Floats, open_: Bools, reliable: Bools) -> Bools:
    """Mark a row's unlikely gaps if it has lost reliable features about as often as scarce ones."""
    reliable = reliable & open_
    scarce = open_ & ~reliable & (rates >= _SCARCE[0]) & (rates <= _SCARCE[1])
    if scarce.sum() < _LEAST_FEATURES or gaps[reliable].sum() < _least_losses(rates[reliable]):
        return np.zeros(len(gaps), bool)
    share = _excess(gaps[reliable], rates[reliable])
    is_weak = logit(_excess(gaps[scarce], rates[scarce])) > logit(share) + _MOST_LOG_ODDS
    # Which features belong is unknown, so each gap goes to its likelier cause.
    return gaps & open_ & (share > (1 - share) * rates) & (not is_weak)
