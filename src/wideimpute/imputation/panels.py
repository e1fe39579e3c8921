"""Filling a panel that was never run for some samples, from what those samples do have.

The chain predicts a feature mostly from its own panel, which these samples lack as well. So each panel
gets a ridge regression on the other columns alone, each weighed by its bearing on the panel.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Indices, Singles, evenly
from wideimpute.imputation.methods.auto.factors import decompose
from wideimpute.imputation.rows import Rows
from wideimpute.kernels.lanes import pad_columns
from wideimpute.kernels.projection import project
from wideimpute.missingness.evidence import Evidence
from wideimpute.missingness.unmeasured import UnmeasuredBlock

_MOST_PANELS = 20
_LEAST_ROWS = 8
_MOST_ROWS = 2000
_MOST_FACTORS = 256
_FITS = 2
_REACH = 3.0
"""The standard deviations at which values level off."""
_PENALTIES = np.geomspace(3e-3, 100, 16)
"""Relative to the mean of the kernel's diagonal."""
_POOLING = 0.75
"""The weight of the panel's mean evidence in each feature's choice of penalty."""


class Panel(NamedTuple):
    columns: Indices
    loadings: Singles
    """(design columns, factors) Zero for the panel's own columns."""
    coefficients: Singles
    """(factors, the panel's columns padded)"""
    intercepts: Floats
    spreads: Floats

    def rows(self, evidence: Evidence) -> np.ndarray:
        return np.flatnonzero(evidence.unmeasured[:, evidence.encoding.owners[self.columns]].all(axis=1))

    def predict(self, values: Singles) -> Floats:
        scores = project(_squashed(values), self.loadings)[: len(values)]
        return project(scores, self.coefficients)[: len(values), : len(self.columns)] + self.intercepts


def fill_panels(panels: Sequence[Panel], rows: Rows, evidence: Evidence) -> None:
    for panel in panels:
        lacking = panel.rows(evidence)
        if len(lacking):
            rows.write(panel.columns, lacking[:, None], panel.predict(rows.values[lacking]), panel.spreads**2)


def panel_columns(blocks: Sequence[UnmeasuredBlock], evidence: Evidence) -> list[Indices]:
    """Return the design columns of the largest blocks that leave other columns."""
    owners = evidence.encoding.owners
    found: dict[bytes, Indices] = {}
    for block in sorted(blocks, key=lambda block: -max(len(block.rows), 1) * len(block.columns)):
        columns = np.flatnonzero(np.isin(owners, block.columns)).astype(np.int32)
        if block.kind != "empty" and 1 < len(columns) < len(owners):
            found.setdefault(columns.tobytes(), columns)
    # The largest come last, so that they overrule the smaller ones inside them.
    return list(found.values())[:_MOST_PANELS][::-1]


def fit_panel(columns: Indices, rows: Rows, evidence: Evidence) -> tuple[Panel, Floats] | None:
    """Return the model, and its (columns, rows) predictions, which are held out where a row has the panel."""
    width = evidence.encoding.width
    having = np.flatnonzero(~evidence.gaps[:, columns].all(axis=1))
    having = having[evenly(len(having), _MOST_ROWS)]
    if len(having) < _LEAST_ROWS:
        return None
    responses = rows.values[np.ix_(having, columns)].astype(np.float64)
    predictors = _squashed(rows.values[having, :width]).astype(np.float64)
    predictors[:, columns] = 0.0
    factors, weights, intercepts, held_out = _robust_ridge(predictors, responses)
    errors = (responses - held_out) * ~evidence.gaps[np.ix_(having, columns)]
    counts = np.count_nonzero(errors, axis=0)
    spreads = np.sqrt((np.square(errors).sum(axis=0) + 1) / (counts + 1))
    loadings = pad_columns(factors)
    coefficients = pad_columns(pad_columns(weights.T).T)
    panel = Panel(columns, loadings, coefficients, intercepts, spreads)
    scores = panel.predict(rows.values)
    scores[having] = held_out
    return panel, scores.T


def _robust_ridge(predictors: Floats, responses: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return factors, their coefficients, intercepts and held-out predictions.

    A sample that one fit misses throughout the panel is a noisy one, and counts less in the next.
    """
    means = responses.mean(axis=0)
    centres = predictors.mean(axis=0)
    predictors = predictors - centres
    responses = np.clip(responses - means, -_REACH, _REACH)
    responses -= responses.mean(axis=0)
    trust = np.ones((len(responses), 1))
    for _ in range(_FITS):
        relevance = _relevance(predictors * trust, responses * trust)
        factors, weights, held_out = _ridge(predictors * trust * relevance, responses * trust)
        held_out /= trust
        trust = 1 / np.sqrt(np.square(responses - held_out).mean(axis=1, keepdims=True) + 1e-6)
        trust /= trust.mean()
    factors *= relevance[:, None]
    return factors, weights, means - centres @ factors @ weights, held_out + means


def _squashed(values: Singles) -> Singles:
    """Level extreme values off, so that one odd sample is not extrapolated from."""
    return np.asarray(values / np.sqrt(1 + np.square(values / np.float32(_REACH))), np.float32)


def _relevance(predictors: Floats, responses: Floats) -> Floats:
    """Return each predictor's root mean squared correlation with the panel's features."""
    scaled = responses / (np.linalg.norm(responses, axis=0) + 1e-12)
    shared = (predictors * (scaled @ scaled.T @ predictors)).sum(axis=0)
    return np.asarray(np.sqrt(shared / (np.square(predictors).sum(axis=0) + 1e-12) / responses.shape[1]))


def _ridge(predictors: Floats, responses: Floats) -> tuple[Floats, Floats, Floats]:
    """Average ridge regressions over penalties, by how well each predicts rows that it leaves out.

    Return the predictors' factors, the coefficients on those, and the held-out predictions.
    """
    left, lengths, right = (
        part.astype(np.float64) for part in decompose(predictors.astype(np.float32), _MOST_FACTORS)
    )
    lengths = lengths[: left.shape[1]]
    count = len(left)
    energies = np.square(lengths)
    kept = energies / (energies + _PENALTIES[:, None] * energies.sum() / count + 1e-12)
    pulls = left.T @ responses
    slack = 1 - 1 / count - kept @ np.square(left).T
    errors = np.array(
        [
            (responses - left @ (share[:, None] * pulls)) / room[:, None]
            for share, room in zip(kept, slack, strict=True)
        ]
    )
    losses = np.log(np.square(errors).mean(axis=1) + 1e-12)
    merits = -count * (losses / 2 + _POOLING * losses.mean(axis=1, keepdims=True))
    shares = np.exp(merits - merits.max(axis=0))
    shares /= shares.sum(axis=0)
    weights = (kept.T @ shares) * pulls / (lengths[:, None] + 1e-12)
    return right, weights, responses - np.einsum("prc,pc->rc", errors, shares)
