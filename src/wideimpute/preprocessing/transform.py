"""From the units of numeric columns to the scale that methods model, and back."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from wideimpute.arrays import Floats
from wideimpute.runtime.threads import by_rows

LINEAR, ROOT, LOG, LOGIT = 1.0, 0.5, 0.0, -1.0
LOG_FLOOR = 2.0**-10
"""Zero has no logarithm, so lower values count as this share of the column's least."""
_NAMES = {LOG: "logarithms", ROOT: "square roots", LOGIT: "logits"}


class Transform(NamedTuple):
    """One entry per column. The map never decreases, and keeps NaN."""

    power: Floats
    """`LINEAR`, `ROOT`, `LOG` or `LOGIT`."""
    offset: Floats
    """What is added first, to move true zeros off the end of a logarithm or logit."""
    unit: Floats
    """What values are then divided by: negative for the roots of a negative column."""

    def take(self, columns: np.ndarray) -> "Transform":
        return Transform(*(part[columns] for part in self))

    def forward(self, values: Floats) -> Floats:
        if (self.power == LINEAR).all():
            return values
        if values.ndim != 2:
            return self._forward(values)
        return np.asarray(by_rows(lambda rows: self._forward(values[rows]), values.shape, np.float64))

    def _forward(self, values: Floats) -> Floats:
        roots, logs, logits = (self.power == power for power in (ROOT, LOG, LOGIT))
        with np.errstate(over="ignore"):
            result = (values + self.offset) / self.unit
        result[..., roots] = np.sqrt(np.maximum(result[..., roots], 0.0)) * np.sign(self.unit[roots])
        np.log(np.maximum(result, LOG_FLOOR), out=result, where=logs)
        shares = np.clip(result[..., logits], 1e-12, 1 - 1e-12)
        result[..., logits] = np.log(shares / (1 - shares))
        return result

    def backward(self, values: Floats) -> Floats:
        """Undo `forward`, in place."""
        if (self.power == LINEAR).all():
            return values
        roots, logs, logits = (self.power == power for power in (ROOT, LOG, LOGIT))
        with np.errstate(over="ignore"):
            values[..., roots] = np.square(np.maximum(values[..., roots] * np.sign(self.unit[roots]), 0.0))
            np.exp(values, out=values, where=logs)
            values[..., logits] = expit(values[..., logits])
            values *= self.unit
        values -= self.offset
        return values

    def origins(self) -> Floats:
        """Return what restores the common zero of columns whose logarithms count from their own least."""
        return np.log(self.unit, out=np.zeros(len(self.unit)), where=self.power == LOG)

    def describe(self) -> str:
        """Name the modelled scale, as in "logarithms for all 385 numeric columns"."""
        total = len(self.power)
        counts = {
            name: count for power, name in _NAMES.items() if (count := int(np.sum(self.power == power)))
        }
        if not counts:
            return "as given"
        parts = [f"{name} for {'all ' * int(count == total > 1)}{count:,}" for name, count in counts.items()]
        among = "" if total in counts.values() else f" of {total:,}"
        return " and ".join(parts) + among + (" numeric columns" if total > 1 else " numeric column")


def identity(count: int) -> Transform:
    return Transform(np.full(count, LINEAR), np.zeros(count), np.ones(count))
