"""What the default method learns from the table as a whole: its factors and its noise levels."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Singles
from wideimpute.kernels.auto_fit import Factors
from wideimpute.kernels.lanes import pad_columns
from wideimpute.runtime.threads import CACHED_CELLS, in_parallel, pieces

_NEGLIGIBLE = 1e-10
"""The share of the greatest eigenvalue under which the others are rounding error."""
_LEAST_STRIP = 256
"""Rows or columns. Products with fewer are slow."""
_QUIETEST = 0.02
"""Added to a column's noise variance, so that near-duplicates cannot take over the shared kernel."""
_PRIOR_CELLS = 4
"""A row's noise level is shrunk towards 1, as if it had this many more cells of ordinary noise."""


class Spectrum(NamedTuple):
    """The table's singular value decomposition U S V', without the negligible part."""

    left: Singles
    lengths: Singles
    right: Singles


class Noise(NamedTuple):
    columns: Floats
    """Roughly, the share of each column's variance that the others leave unexplained."""
    rows: Floats
    """Each row's noise variance, relative to the others'."""


def decompose(values: Singles, most: int | None = None) -> Spectrum:
    """Work from the Gram matrix of the shorter side. `most` limits the vectors, but not the lengths."""
    wide = values.shape[0] < values.shape[1]
    standing = values.T if wide else values
    strips = _strips(*standing.shape)
    energies, vectors = np.linalg.eigh(sum(in_parallel(lambda strip: _gram(standing[strip]), strips)))
    kept = np.flatnonzero(energies > _NEGLIGIBLE * max(energies[-1], 0.0))[::-1]
    lengths, vectors = np.sqrt(energies[kept]), vectors[:, kept[:most]]
    short, inverse = vectors.astype(np.float32), vectors / lengths[:most]
    long = np.empty((len(standing), inverse.shape[1]), np.float32)
    list(in_parallel(lambda strip: long.__setitem__(strip, standing[strip] @ inverse), strips))
    return Spectrum(short if wide else long, lengths.astype(np.float32), long if wide else short)


def _strips(count: int, length: int) -> list[slice]:
    return pieces(count, length, max(CACHED_CELLS, 2 * _LEAST_STRIP * length))


def _gram(rows: Singles) -> Floats:
    doubles = rows.astype(np.float64)
    return doubles.T @ doubles


def estimate_noise(values: Singles, observed: Bools, spectrum: Spectrum) -> Noise:
    """Judge the noise by the residuals of each column's ridge regression on the others."""
    left, lengths, right = spectrum
    energies = np.square(lengths)
    kept = energies / (energies + (energies[len(energies) // 2] if len(energies) else 0))
    smoothed = left * (lengths * kept)
    unfitted = np.maximum(1 - np.square(left) @ kept, 1e-5)[:, None]

    def square(strip: slice) -> tuple[Singles, Floats]:
        squares = values[:, strip] - smoothed @ right[strip].T
        # Take out the parts that each column, and each row, played in its own fit.
        squares /= np.maximum(1 - np.square(right[strip]) @ kept, 1e-5)
        squares /= unfitted
        squares *= squares * observed[:, strip]
        return squares, squares.sum(axis=0, dtype=np.float64)

    strips = _strips(values.shape[1], len(values))
    squares, parts = zip(*in_parallel(square, strips), strict=True)
    sums, counts = np.concatenate(parts), observed.sum(axis=0, dtype=np.int32)
    columns = (sums + np.median(sums / np.maximum(counts, 1))) / (counts + 1) + 1e-9
    totals = sum(in_parallel(lambda part: squares[part] @ (1 / columns[strips[part]]), range(len(strips))))
    rows = (totals + _PRIOR_CELLS) / (observed.sum(axis=1, dtype=np.int32) + _PRIOR_CELLS)
    # In a tall table a row's level is itself noisy, so it is trusted half way.
    return Noise(np.minimum(columns, 1.0), rows if len(rows) <= len(columns) else np.sqrt(rows))


def choose_factors(values: Singles, spectrum: Spectrum, noise: Noise, count: int) -> Factors:
    """Take the first `count` principal components or, if it is negative, the whole table in the dual form."""
    left, lengths, right = spectrum
    precisions = 1 / (noise.columns + _QUIETEST)
    influence = precisions / precisions.sum()
    if count < 0:
        weighted = values * np.sqrt(influence)
        loadings, scores, gram = right * lengths * influence[:, None], left, weighted @ weighted.T
    else:
        scale = np.float32(1 / np.sqrt(len(right)))
        loadings, scores = right[:, :count] * scale, left[:, :count] * lengths[:count] * scale
        gram = np.empty((0, 0))
    return Factors(
        pad_columns(loadings),
        pad_columns(scores).T.copy(),
        gram.astype(np.float32),
        influence.astype(np.float32),
    )
