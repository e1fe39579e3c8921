"""The mixture, fitted to the shared block of a design."""

import numpy as np

from wideimpute.arrays import Floats, Indices, Singles
from wideimpute.imputation.population.mixture import RANDOM_GAPS, Mixture
from wideimpute.imputation.population.projection import Population, fit_population
from wideimpute.kernels.mixture import DF, Dropout
from wideimpute.missingness.evidence import Evidence
from wideimpute.preprocessing.intensities import WHOLE_LOADING_ROWS
from wideimpute.stats.censoring import DropoutCurve, flat_curve

_LEADING = WHOLE_LOADING_ROWS
"""Up to this many samples the mixture judges the gaps, and yields only where the chain is far better."""
_ALONE = 15
"""Up to this many, no neighbour can be told from chance, and there is no chain."""
_FAR_BETTER = 0.3, 0.6
"""As the chain's held-out error falls through these shares of the mixture's, it takes a feature over."""
_CREDIT = (24, 64), (1.0, 1.3)
"""With more samples, the chain's held-out errors flatter it less."""
_HANDED_OVER = {False: 72, True: 128}
"""From this many the chain does. Under a detection limit it takes more, as faint features have few values."""
_LEAST_SAMPLES = 3
_FEATURES_PER_SAMPLE = 2, 6
"""It needs the first to learn the samples' covariance at all, and the second to have its full share."""
_FIRST_STEPS = 2
_HIDDEN_SPREAD = 2.5
"""A feature with many gaps shows only its top, which understates its spread. Unless that is widened, a
limit seems softer than it is."""


def population_share(samples: int, shared_features: int, limited: bool = False) -> float:
    """Return the mixture's part in a fill."""
    if samples < _LEAST_SAMPLES or shared_features < _FEATURES_PER_SAMPLE[0] * samples:
        return 0.0
    support = 1.0 if limited else np.interp(shared_features / samples, _FEATURES_PER_SAMPLE, (0.3, 1))
    return float(support * np.interp(samples, (_LEADING, _HANDED_OVER[limited]), (1, 0)))


def leads(samples: int, shared_features: int) -> bool:
    return samples <= _LEADING and population_share(samples, shared_features) > 0


def fills_alone(samples: int, shared_features: int) -> bool:
    return samples <= _ALONE and leads(samples, shared_features)


class PopulationLearner:
    def __init__(self, design: Singles, evidence: Evidence) -> None:
        self._evidence = evidence
        encoding = evidence.encoding
        self._shared = encoding.shared
        typical = np.median(encoding.shared_spreads)
        self._units = (encoding.shared_spreads / typical)[:, None]
        self._origins = ((encoding.shared_origins - encoding.shared_origins.mean()) / typical)[:, None]
        self._gaps = evidence.gaps.T[self._shared]
        self._mixture = Mixture(
            np.where(self._gaps, np.nan, design.T[self._shared] * self._units + self._origins)
        )
        self._dropout = self._dropout_of(None)
        self._curve: DropoutCurve | None = None
        self._mixture.improve(self._dropout, _FIRST_STEPS)

    def forecast(self, columns: Indices, curve: DropoutCurve | None) -> tuple[Floats, Floats]:
        self._assume(curve)
        features = np.searchsorted(self._shared, columns)
        means, variances = self._mixture.held_out(features)
        gaps = self._evidence.plain(columns).sum(axis=0)
        variances *= 1 + (_HIDDEN_SPREAD * gaps / (DF + (~self._gaps[features]).sum(axis=1)))[:, None]
        units = self._units[features]
        return (means - self._origins[features]) / units, np.sqrt(variances) / units

    def finish(self, curve: DropoutCurve | None, seed: int) -> Population:
        self._assume(curve)
        held_out = self._mixture.held_out(np.arange(len(self._shared)))
        noise = np.sqrt(np.median(held_out.variances, axis=1)) / self._units[:, 0]
        means, variances = self._mixture.finish(self._dropout, np.random.default_rng(seed))
        counts = self._gaps.sum(axis=1)
        gap_variances = (variances / self._units**2).sum(axis=1) / np.maximum(counts, 1)
        return fit_population(
            (means - self._origins) / self._units,
            noise,
            np.where(counts > 0, gap_variances, noise**2),
            1 / self._units[:, 0],
            curve or flat_curve(self._evidence.encoding.width),
        )

    def draw(self, effects: Floats, rng: np.random.Generator) -> Floats:
        """Return (shared features, samples) design values with random gaps, after `finish`."""
        return np.asarray((self._mixture.draw(self._dropout, effects, rng) - self._origins) / self._units)

    def _assume(self, curve: DropoutCurve | None) -> None:
        if curve is not self._curve:
            self._curve = curve
            self._dropout = self._dropout_of(curve)
            self._mixture.improve(self._dropout, 1)

    def _dropout_of(self, curve: DropoutCurve | None) -> Dropout:
        if not self._evidence.informative(curve):
            return RANDOM_GAPS
        features, rows = np.nonzero(self._gaps)
        columns = self._shared[features]
        known = self._evidence.of_gaps(columns, rows, curve)
        high = self._evidence.is_high(columns, rows)
        units = self._units[features, 0]
        dropout = Dropout(*np.ones((4, *self._gaps.shape)))
        dropout.random_rate[self._gaps] = known.random_rate
        dropout.midpoint[self._gaps] = (
            np.where(high, known.floor, known.midpoint) * units + self._origins[features, 0]
        )
        dropout.softness[self._gaps] = known.softness * units
        dropout.side[self._gaps] = np.where(high, -1, 1)
        return dropout


def beside_chain(population: Population, share: float, chain_spreads: Floats, samples: int) -> Population:
    """Give the mixture its share of each feature, unless the chain has found that one's twin."""
    credit = np.interp(samples, *_CREDIT)
    shares = share * np.interp(chain_spreads / population.noise / credit, _FAR_BETTER, (0, 1))
    return population._replace(alone=0, shares=shares)
