"""A mixture of t distributions over the samples, of which each feature is one draw (Peel and McLachlan 2000).

Its covariances say which samples are alike and which are noisy, its tails moderate each feature's
variance, and its components gather the features that move together.
"""

import numpy as np

from wideimpute.arrays import Floats, evenly
from wideimpute.kernels.mixture import DF, Components, Dropout, Moments, Sums, expect, hold_out

RANDOM_GAPS = Dropout(*np.empty((4, 0, 0)))
_MOST_COMPONENTS = 16
_FEATURES_PER_COMPONENT = 20
_MOST_FITTED = 2500
"""More features than this add nothing to so few parameters."""
_STEPS = 6
# Prior weights, in features for each sample.
_POOLED_PRIOR = 6.0
"""Draws the pooled covariance towards independent samples."""
_COMPONENT_PRIOR = 4.0
"""Draws each component's covariance towards the pooled one."""
_MEAN_PRIOR = 0.25
_NOISE_MARGIN = 1.5
_EFFECT_VARIANCE = 9.0, 25.0
"""The least and greatest prior variance of an analysis column's effect, as multiples of a feature's own."""


class Mixture:
    """`values` is (features, samples), in a unit in which a typical feature's spread is about 1."""

    def __init__(self, values: Floats) -> None:
        self.values = values
        self._fitted = evenly(len(values), _MOST_FITTED)
        samples = values.shape[1]
        levels = np.nanmean(values, axis=1)
        self._level_variance = levels.var() + 1
        self._centring = np.eye(samples) - 1 / samples
        self.means = np.full((1, samples), levels.mean())
        self.covariances = (self._level_variance + np.eye(samples))[None]
        self.shares = np.ones(1)

    def improve(self, dropout: Dropout, steps: int) -> None:
        values = np.ascontiguousarray(self.values[self._fitted])
        dropout = self._of_fitted(dropout)
        for _ in range(steps):
            self._maximise(self._expect(values, dropout, self.covariances)[0])

    def held_out(self, features: np.ndarray) -> Moments:
        """Predict each cell from its feature's other values. The mixture must not have been split."""
        values = self.values[features]
        moments = Moments(*np.empty((2, *values.shape)))
        hold_out(values, self._components(self.covariances), moments)
        return moments

    def finish(self, dropout: Dropout, rng: np.random.Generator) -> Moments:
        """Split into components, fit them, and return every cell's posterior."""
        count = min(_MOST_COMPONENTS, len(self.values) // _FEATURES_PER_COMPONENT)
        values = np.ascontiguousarray(self.values[self._fitted])
        self._split(self._expect(values, self._of_fitted(dropout), self.covariances)[1], count, rng)
        self.improve(dropout, _STEPS)
        return self._expect(self.values, dropout, self.covariances)[1]

    def draw(self, dropout: Dropout, effects: Floats, rng: np.random.Generator) -> Floats:
        """Draw the gaps, leaving the effects of some (samples, terms) covariates all but unshrunk."""
        variances = self._within_variances(self.covariances)
        least, greatest = (multiple * variances for multiple in _EFFECT_VARIANCE)
        sizes = np.clip(self._level_variance, least, greatest)
        covariances = self.covariances + sizes[:, None, None] * (effects @ effects.T)
        df = DF + np.count_nonzero(~np.isnan(self.values), axis=1)
        noise = rng.standard_normal(self.values.shape) * np.sqrt((df - 2) / rng.chisquare(df))[:, None]
        return self._expect(self.values, dropout, covariances, rng.random(len(noise)), noise)[1].means

    def _of_fitted(self, dropout: Dropout) -> Dropout:
        return Dropout(*(np.ascontiguousarray(part[self._fitted]) for part in dropout))

    def _components(self, covariances: Floats) -> Components:
        log_weights = np.log(self.shares) - np.linalg.slogdet(covariances)[1] / 2
        return Components(self.means, np.asarray(np.linalg.inv(covariances), np.float64), log_weights)

    def _expect(
        self,
        values: Floats,
        dropout: Dropout,
        covariances: Floats,
        picks: Floats | None = None,
        noise: Floats | None = None,
    ) -> tuple[Sums, Moments]:
        sums = Sums._make(
            map(np.zeros, (len(self.means), len(self.means), self.means.shape, covariances.shape))
        )
        moments = Moments(np.nan_to_num(values), np.zeros(values.shape))
        if picks is None or noise is None:
            picks, noise = np.empty(0), np.empty((0, 0))
        expect(values, dropout, self._components(covariances), picks, noise, sums, moments)
        return sums, moments

    def _split(self, moments: Moments, count: int, rng: np.random.Generator) -> None:
        """Start the components from spherical k-means on the features' profiles."""
        profiles = _unit_length(moments.means @ self._centring)
        centres = profiles[rng.choice(len(profiles), count, replace=False)]
        for _ in range(5):
            members = (profiles @ centres.T).argmax(axis=1) == np.arange(count)[:, None]
            centres = _unit_length(members @ profiles)
        residuals = moments.means - self.means
        distances = ((residuals @ np.linalg.inv(self.covariances[0])) * residuals).sum(axis=1)
        probabilities = 0.9 * members + 0.1 / count
        weights = probabilities * (DF + residuals.shape[1]) / (DF + distances)
        second = np.array(
            [residuals.T * own @ residuals + np.diag(own @ moments.variances) for own in weights]
        )
        self.means = np.repeat(self.means, count, axis=0)
        self._maximise(Sums(probabilities.sum(axis=1), weights.sum(axis=1), weights @ residuals, second))

    def _maximise(self, sums: Sums) -> None:
        samples = self.means.shape[1]
        counts = sums.counts[:, None]
        weights = sums.weights[:, None] + 1e-9
        free = sums.first / weights
        levels = (self.means + free).mean(axis=1, keepdims=True)
        profiles = self.means + free - levels
        pooled = (weights * profiles).sum(axis=0) / weights.sum()
        means = levels + pooled + (profiles - pooled) * counts / (counts + _MEAN_PRIOR * samples)
        held_back = self.means + free - means
        scatters = sums.second + weights[:, :, None] * (_outer(held_back) - _outer(free))
        self.means = means
        self.covariances = self._shrunk((scatters + scatters.transpose(0, 2, 1)) / 2, sums.counts)
        self.shares = (sums.counts + 1) / (sums.counts + 1).sum()

    def _shrunk(self, scatters: Floats, counts: Floats) -> Floats:
        samples, features = scatters.shape[1], counts.sum()
        within = self._within_variances(scatters)
        sizes = (within + within.sum() / features) / (counts + 1) + 1e-9
        levels = (scatters.mean(axis=(1, 2)) + self._level_variance) / (counts + 1)
        pooled = self._centring @ (scatters / sizes[:, None, None]).sum(axis=0) @ self._centring / features
        target = self._towards_independence(pooled)
        weight = _POOLED_PRIOR * samples
        if len(counts) > 1:
            target = (features * pooled + weight * target) / (features + weight)
            weight = _COMPONENT_PRIOR * samples
        priors = target * sizes[:, None, None] + levels[:, None, None]
        return (scatters + weight * priors) / (counts + weight)[:, None, None]  # type: ignore[no-any-return]

    def _towards_independence(self, pooled: Floats) -> Floats:
        """Return the pooled covariance with independent noise, but no more of it than its spectrum shows."""
        samples = len(pooled)
        variances = np.diag(pooled) + 1e-6
        spectrum = np.linalg.eigvalsh(pooled / np.sqrt(np.outer(variances, variances)))[1:]
        share = np.clip(_NOISE_MARGIN * np.median(spectrum) / (spectrum.mean() + 1e-12), 1e-4, 1)
        independent = self._centring * (variances * samples / (samples - 1)) @ self._centring
        return share * independent + (1 - share) * pooled  # type: ignore[no-any-return]

    def _within_variances(self, covariances: Floats) -> Floats:
        return np.asarray((covariances * self._centring).sum(axis=(1, 2)) / (len(self._centring) - 1))


def _outer(vectors: Floats) -> Floats:
    return vectors[:, :, None] * vectors[:, None, :]


def _unit_length(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12))
