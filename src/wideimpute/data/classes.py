"""Whether a column of numbers holds classes or measurements, and what a class is called."""

import numpy as np

from wideimpute.arrays import Floats

MOST_CLASSES = 20
_ALWAYS_FEW = 3
"""So many codes are classes as soon as one repeats, as in three groups of two."""
_SAMPLES_PER_CLASS = 3


def are_classes(numbers: Floats) -> bool:
    """Tell whether these are a few whole numbers that repeat, as codes of groups do."""
    known = numbers[~np.isnan(numbers)]
    codes = np.unique(known)
    most = min(MOST_CLASSES, max(len(known) / _SAMPLES_PER_CLASS, _ALWAYS_FEW), len(known) - 1)
    return 0 < len(codes) <= most and bool((codes == np.floor(codes)).all())


def label_text(label: object) -> str:
    """Name 1 and 1.0 alike, since a column of whole numbers with a gap is read as floats."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)
