"""What the numbers say of a table's orientation: features differ widely in level, and samples do not."""

from typing import NamedTuple

import numpy as np

from wideimpute.arrays import Floats
from wideimpute.stats.moments import median, medians, robust_spread


class MedianPolish(NamedTuple):
    """The spreads of the three terms of a median polish: row, column and residual."""

    rows: float = 0.0
    columns: float = 0.0
    residual: float = 0.0
    standardised: bool = False
    """Then the columns' levels were removed, and tell nothing."""

    def rows_differ(self, times_the_residual: float) -> bool:
        beyond = max(times_the_residual * self.residual, 2.5 * self.columns)
        return self.rows > beyond and not self.standardised

    @property
    def rows_differ_more(self) -> bool:
        return self.rows > max(1.5 * self.columns, 0.7 * self.residual) and not self.standardised

    @property
    def columns_differ(self) -> bool:
        return self.columns > max(2 * self.rows, self.residual)

    @property
    def columns_agree(self) -> bool:
        return self.columns < 0.3 * np.hypot(self.rows, self.residual) and not self.standardised


def median_polish(numbers: Floats) -> MedianPolish:
    usable = (~np.isnan(numbers)).sum(axis=0) >= 2
    signed = np.any(numbers < 0, axis=0)
    # A column of changes beside raw amounts would keep those from their logarithms.
    numbers = numbers[:, usable & ~signed if 4 * signed.sum() < numbers.shape[1] else usable]
    if numbers.shape[0] < 3 or numbers.shape[1] < 2:
        return MedianPolish()
    sizes = logarithms(np.abs(numbers))
    # Quantities in different units differ in size, whatever their signs.
    many_units = max(robust_spread(medians(sizes)), robust_spread(medians(sizes.T))) > 0.7
    values = sizes if many_units or are_raw(numbers) else numbers
    rows = medians((values - medians(values)).T)
    columns = medians(values - rows[:, None])
    residuals = np.abs(values - rows[:, None] - columns)
    # A median of few columns fits part of the noise, which this gives back.
    noise = _column_means(residuals) * 1.25 * numbers.shape[1] / (numbers.shape[1] - 1)
    return MedianPolish(
        robust_spread(rows), robust_spread(columns), median(noise), _are_standardised(numbers)
    )


def are_raw(numbers: Floats) -> bool:
    """Tell whether these are amounts with a long tail, which compare best as logarithms."""
    positive = numbers[numbers > 0]
    return bool(
        len(positive)
        and (numbers < 0).mean() < 0.02
        and positive.max() > 8 * positive.min()
        and positive.max() > 40
    )


def logarithms(numbers: Floats) -> Floats:
    logged: Floats = np.log10(np.where(numbers > 0, numbers, np.nan))
    return logged


def _column_means(numbers: Floats) -> Floats:
    counts = (~np.isnan(numbers)).sum(axis=0)
    means: Floats = np.nansum(numbers, axis=0) / np.where(counts, counts, np.nan)
    return means


def _are_standardised(numbers: Floats) -> bool:
    """Tell whether the columns have mean 0 and variance 1, as nearly as a sample of rows with gaps can."""
    means = _column_means(numbers)
    spreads = np.sqrt(_column_means((numbers - means) ** 2))
    return median(np.abs(means)) < 0.15 and median(np.abs(spreads - 1)) < 0.1
