"""Whether each contrast is estimated within subjects or between them, or cannot be estimated at all."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats, Ints
from wideimpute.errors import InputError, listed, option
from wideimpute.inference.contrasts import Contrast, model_matrix
from wideimpute.inference.design import ExperimentalDesign
from wideimpute.kernels.least_squares import Regressors
from wideimpute.stats.groups import group_sums

_TOLERANCE = 1e-7
_PAIRING_GAIN = 4.0
"""Pairs are taken to cut the variance by this factor, in weighing a few pairs against many single samples."""


class Stratum(NamedTuple):
    """One linear model, and the contrasts that it answers."""

    regressors: Regressors
    contrasts: list[Contrast]
    units: Ints | None
    """Each sample's subject, if the model is one of the subjects' means."""

    @property
    def residual_df(self) -> int:
        matrix, blocks, _ = self.regressors
        return int(len(matrix) - matrix.shape[1] - blocks.max() - 1)


def stratify(design: ExperimentalDesign) -> list[Stratum]:
    """Raises InputError for a contrast that the design confounds, or that leaves no replicates."""
    chosen: dict[bool, list[Contrast]] = {False: [], True: []}
    for contrast in design.contrasts:
        within, between = _variances(design, contrast)
        if min(within, between) == np.inf:
            raise _confounded(design, contrast)
        chosen[within > _PAIRING_GAIN * between].append(contrast)
    strata = [_stratum(design, contrasts, averaged)[0] for averaged, contrasts in chosen.items() if contrasts]
    for stratum in strata:
        if stratum.units is not None:
            _check_subjects(stratum, stratum.units)
        if stratum.residual_df < 1:
            units = f"{len(stratum.regressors.matrix)} {'samples' if stratum.units is None else 'subjects'}"
            message = f"the model {design.formula} fits the {units} exactly, so no variance can be estimated"
            if design.subject:
                message += f"; it also allows for {design.subject.name} (see {option('subject')})"
            raise InputError(message)
    return strata


def block_means(rows: Floats, blocks: Ints) -> Floats:
    return np.asarray(group_sums(rows, blocks) / np.bincount(blocks)[:, None])


def _variances(design: ExperimentalDesign, contrast: Contrast) -> tuple[float, float]:
    """Return the variance within and between subjects, which is infinite where there is no estimate."""
    within = _stratum(design, [contrast], False)[1]
    return within, np.inf if design.subject is None else _stratum(design, [contrast], True)[1]


def _stratum(design: ExperimentalDesign, contrasts: list[Contrast], averaged: bool) -> tuple[Stratum, float]:
    """Restate the model in orthogonal columns of unit variance, and sum the contrasts' variances."""
    blocking = design.subject or design.batch
    terms = design.terms + ([(design.batch,)] if design.subject and design.batch else [])
    matrix = model_matrix(terms, {})
    blocks = np.zeros(len(matrix), np.int64) if blocking is None else blocking.values.astype(np.int64)
    units = blocks if averaged else None
    if averaged:
        matrix = block_means(matrix, blocks)
        blocks = np.zeros(len(matrix), np.int64)
    left, sizes, right = np.linalg.svd(matrix - block_means(matrix, blocks)[blocks], full_matrices=False)
    kept = sizes > _TOLERANCE * np.sqrt(len(matrix))
    weights = np.array([contrast.weights(terms) for contrast in contrasts])
    projected = weights @ right[kept].T
    estimable = np.abs(weights - projected @ right[kept]).max() < _TOLERANCE * np.abs(weights).max()
    projected /= sizes[kept]
    root = np.sqrt(len(matrix))
    regressors = Regressors(np.ascontiguousarray(left[:, kept] * root), blocks, projected * root)
    return Stratum(regressors, contrasts, units), float(np.square(projected).sum()) if estimable else np.inf


def _confounded(design: ExperimentalDesign, contrast: Contrast) -> InputError:
    """Name the terms without which the contrast could be estimated."""
    start = f"{contrast.name} cannot be estimated: "
    if design.batch and min(_variances(design._replace(batch=None), contrast)) < np.inf:
        return InputError(
            f"{start}it is confounded with the batches in {design.batch.name}. "
            f"{option('batch', 'none')} would count their differences as changes"
        )
    own = {step.variable.name for step in contrast.steps}
    others = {":".join(v.name for v in term): term for term in design.terms if {v.name for v in term} - own}
    causes = [
        name
        for name, term in others.items()
        if (rest := [kept for kept in design.terms if kept is not term])
        and min(_variances(design._replace(terms=rest), contrast)) < np.inf
    ]
    if not others or any(":" in name for name in causes):
        return InputError(f"{start}some combination of levels in {design.formula} has no sample")
    return InputError(f"{start}it is confounded with {listed(causes or list(others))}")


def _check_subjects(stratum: Stratum, units: Ints) -> None:
    for step in (step for contrast in stratum.contrasts for step in contrast.steps):
        for level, name in zip((step.high, step.low), step.groups, strict=False):
            if len(np.unique(units[step.variable.values == level])) < 2:
                raise InputError(
                    f"the group {name!r} of {step.variable.name} has only one subject, and a test needs two; "
                    f"{option('subject', 'none')} would take its samples as independent"
                )
