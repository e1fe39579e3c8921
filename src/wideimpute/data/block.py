"""A block of intensities among the features, and the columns that lie outside it."""

import re

import numpy as np

from wideimpute.arrays import Bools, Floats
from wideimpute.data import names
from wideimpute.data.table import Table

_SMALLEST_BLOCK = 10
_BEYOND_CLINICAL_PANELS = 40
"""So many columns of fractions come from one instrument, whatever their levels."""
_LARGE = 300
"""Raw intensities lie above this, and nearly all clinical values below."""
_MOST_COVARIATES = 40
_NEARLY_ALL = 0.8
_COVARIATE = re.compile(rf"(.* )?({names.COVARIATES})( .*)?")


def outside_the_block(table: Table) -> Bools:
    """Mark the numeric features that may be no part of the block of intensities beside them."""
    named, unlike = _signs(table)
    start, end = _outer_runs(named | unlike)
    return _numeric(table, named | start | end)


def covariates_beside_the_block(table: Table) -> Bools:
    """Mark those that surely are none: they have a covariate's name and an odd level, or adjoin one that has.

    Either sign alone also fits a molecule, such as the gene DBP, or albumin at the head of a sorted list.
    """
    named, unlike = _signs(table)
    sure = named & unlike
    runs = [run for run in _outer_runs(named | unlike) if (run & sure).any()]
    return _numeric(table, np.any([sure, *runs], axis=0))


def _signs(table: Table) -> tuple[Bools, Bools]:
    """Mark the features named like covariates, and those whose level is unlike the block's."""
    values = table.values[:: table.shape[0] // 200 + 1]
    if not is_block(values[:, :: table.shape[1] // 200 + 1]):
        return np.zeros(table.shape[1], bool), np.zeros(table.shape[1], bool)
    levels = np.log10(np.fmax(np.fmax.reduce(np.abs(values), axis=0), 1e-9))
    low, high = np.quantile(levels, [0.25, 0.75])
    reach = max(3 * (high - low), 0.3)
    unlike = (levels < low - reach) | (levels > high + reach)
    if table.integer is not None and table.integer.mean() < 1 - _NEARLY_ALL:
        unlike |= table.integer & (levels < np.log10(_LARGE))
    return np.array([names.is_named(_COVARIATE, str(name)) for name in table.columns], bool), unlike


def _numeric(table: Table, marked: Bools) -> Bools:
    marked[list(table.levels)] = False
    return marked


def _outer_runs(marked: Bools) -> tuple[Bools, Bools]:
    """Only the ends count. Within the block, an odd level is just a scarce or an abundant molecule."""
    return _outer_run(marked), _outer_run(marked[::-1])[::-1]


def _outer_run(marked: Bools) -> Bools:
    """Mark the first columns, as far as a third of them are marked: tau beside age is no protein."""
    counts = np.cumsum(marked[:_MOST_COVARIATES])
    dense = marked[: len(counts)] & (3 * counts >= np.arange(1, len(counts) + 1))
    return np.arange(len(marked)) <= int(np.flatnonzero(dense).max(initial=-1))


def is_block(numbers: Floats) -> bool:
    """Tell whether most columns of measurements look like intensities, raw or logged."""
    greatest = np.fmax.reduce(numbers, axis=0)
    fractional = (numbers > np.floor(numbers)).any(axis=0)
    measured = fractional | (greatest > 2)
    enough = max(_SMALLEST_BLOCK, _NEARLY_ALL * measured.sum())
    if (greatest > _LARGE).sum() >= enough or fractional.sum() >= max(enough, _BEYOND_CLINICAL_PANELS):
        return True
    if fractional.sum() < enough:
        return False
    # Logarithms of one unit lie close together, as the columns of a clinical panel do not.
    typical = np.median(greatest[fractional])
    return bool((fractional & (greatest > typical / 2) & (greatest < typical * 2)).sum() >= enough)
