"""One multivariate normal for all columns, learnt by stochastic EM (Celeux and Diebolt 1985)."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, eigh

from wideimpute.arrays import Bools, Floats, Singles
from wideimpute.kernels.gaussian import solve_gaps
from wideimpute.kernels.lanes import pad_columns
from wideimpute.runtime.progress import Meter
from wideimpute.runtime.threads import in_parallel, in_pieces, pieces

_RIDGE = 1e-4
"""Added to each variance, since indicators and duplicates are exactly collinear."""
_CELLS_AT_ONCE = 1_000_000
"""Enough rows for products at full speed."""


class Gaussian(NamedTuple):
    centre: Singles
    """(design columns,)"""
    precision: Singles
    """(design columns, the same padded to whole lanes) The inverse of the covariance matrix."""

    @property
    def residual_variances(self) -> Floats:
        """Each column's variance, given all the others."""
        return 1 / self.precision.diagonal().astype(np.float64)

    def centred(self, values: Singles, known: Bools, shocks: Singles | None = None) -> Singles:
        """Return padded rows less the centre, with expected values in the gaps or, given `shocks`, draws."""
        width = len(self.centre)
        rows = pad_columns((values[:, :width] - self.centre) * known)
        solve_gaps(self.precision, ~known, np.empty((0, 0), np.float32) if shocks is None else shocks, rows)
        return rows

    def complete(self, values: Singles, known: Bools) -> Singles:
        """Return a copy with expected values in the gaps. A row's do not depend on the other rows."""
        width, completed = len(self.centre), np.empty_like(values)

        def fill(rows: slice) -> None:
            expected = self.centred(values[rows], known[rows])[:, :width] + self.centre
            completed[rows] = values[rows]
            np.copyto(completed[rows, :width], expected, where=~known[rows])

        in_pieces(fill, *values.shape)
        return completed


def from_filled(values: Singles, known: Bools, fill_variances: Floats, before: Gaussian | None) -> Gaussian:
    """Take the gaps as they stand. Each column's fills lack so much variance."""
    width = known.shape[1]
    parts = in_parallel(
        lambda rows: _products(values[rows, :width]), pieces(len(known), width, _CELLS_AT_ONCE)
    )
    centre, covariance = _moments(parts, len(values))
    covariance[np.diag_indices(width)] += (1 - known.mean(axis=0)) * fill_variances
    return _shrunk(centre, covariance, np.count_nonzero(known) / width, before)


def improve(before: Gaussian, values: Singles, known: Bools, seed: int, meter: Meter) -> Gaussian:
    """Draw the gaps, and estimate again. Unlike expected values, draws keep their share of the covariance."""
    width = known.shape[1]
    root = _root(before.precision[:, :width])

    def draw(rows: slice) -> tuple[Singles, Singles]:
        # Only the shocks' covariance matters, and random signs are the cheapest to make.
        bits = np.random.default_rng([seed, rows.start]).integers(2, size=known[rows].shape, dtype=bool)
        signs = bits.astype(np.float32) * 2 - 1
        shocks = blas.strmm(1.0, root, signs.T, lower=True, overwrite_b=True).T
        return _products(before.centred(values[rows], known[rows], shocks)[:, :width])

    parts = pieces(len(known), width, _CELLS_AT_ONCE)
    shift, covariance = _moments(meter.through(in_parallel(draw, parts), len(parts)), len(values))
    return _shrunk(before.centre + shift, covariance, np.count_nonzero(known) / width, before)


def _root(precision: Singles) -> Singles:
    """Return a Cholesky factor. The diagonal gains what rounding to float32 may have cost."""
    square = precision.astype(np.float64)
    square[np.diag_indices(len(square))] *= 1 + 1e-7 * len(square)
    return np.asfortranarray(np.linalg.cholesky(square), np.float32)


def _products(rows: Singles) -> tuple[Singles, Singles]:
    return rows.sum(axis=0), rows.T @ rows


def _moments(parts: Iterable[tuple[Singles, Singles]], count: int) -> tuple[Floats, Floats]:
    remaining = iter(parts)
    sums, products = (part.astype(np.float64) for part in next(remaining))
    for more_sums, more_products in remaining:
        sums += more_sums
        products += more_products
    centre = sums / count
    products /= count
    products -= np.outer(centre, centre)
    return centre, products


def _shrunk(centre: Floats, covariance: Floats, rows: float, before: Gaussian | None) -> Gaussian:
    """Shrink the eigenvalues, in units of each column's noise: there, those of pure noise are all alike."""
    width = len(centre)
    covariance[np.diag_indices(width)] += _RIDGE
    units = np.ones(width) if before is None else 1 / np.sqrt(before.residual_variances)
    covariance *= units
    covariance *= units[:, None]
    # The products were taken in float32, so float64 would double the time for no more digits.
    variances, vectors = eigh(
        covariance.astype(np.float32).T, overwrite_a=True, check_finite=False, driver="evd"
    )
    vectors *= units[:, None]
    vectors /= np.sqrt(
        shrink_eigenvalues(np.maximum(variances, _RIDGE * units.min() ** 2, dtype=np.float64), rows)
    )
    return Gaussian(centre.astype(np.float32), pad_columns(vectors @ vectors.T))


def shrink_eigenvalues(variances: Floats, rows: float) -> Floats:
    """Return the variances that new rows would have along a sample covariance's eigenvectors.

    This is quadratic-inverse shrinkage (Ledoit and Wolf 2022).
    """
    ratio = min(len(variances) / rows, 0.9)
    inverses = 1 / variances
    bandwidth = (ratio * ratio / len(variances)) ** 0.35
    transform = np.array([np.mean(inverses / (inverses * (1 - 1j * bandwidth) - at)) for at in inverses])
    return np.asarray(variances / np.abs(1 - ratio + ratio * transform) ** 2)
