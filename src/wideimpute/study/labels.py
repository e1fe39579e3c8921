"""The classes of an outcome, and which of two is the positive."""

from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Ints
from wideimpute.data.classes import label_text
from wideimpute.data.names import unlike_a_control
from wideimpute.errors import ON_COMMAND_LINE, InputError, listed, option

LEAST_PER_CLASS = 3


def number_classes(outcome: "pd.Series[Any]", positive: Any) -> tuple[Ints, tuple[str, ...]]:
    """Return each sample's class, counted from 0, and their names. Of two, the second is the positive."""
    target = titled("target", outcome)
    names = outcome.map(label_text)
    sizes = names.value_counts().sort_index()
    numbers = pd.to_numeric(sizes.index.to_series().replace({"False": "0", "True": "1"}), errors="coerce")
    numeric = bool(numbers.notna().all())
    if len(sizes) == 1:
        raise InputError(f"{target} has a single class, {sizes.index[0]!r}: a classifier needs two")
    small = list(sizes.index[sizes < LEAST_PER_CLASS])
    if small:
        remedy = f"with {option('samples', 'COLUMN=A,B')}" if ON_COMMAND_LINE.get() else "before comparing"
        raise InputError(
            f"{target} has classes too small to split, with under {LEAST_PER_CLASS} samples: "
            f"{listed(small)}; choose the others {remedy}"
        )
    by_size = sizes.sort_values(ascending=False, kind="stable")
    classes = list((numbers.sort_values() if numeric else by_size if len(sizes) == 2 else sizes).index)
    if len(classes) == 2 and not numeric:
        classes.sort(key=unlike_a_control)
    if positive is not None:
        if len(classes) > 2 or label_text(positive) not in classes:
            raise InputError(
                f"{option('positive', positive)} must name one of two classes, "
                f"and {target} has {listed(classes)}"
            )
        classes.sort(key=label_text(positive).__eq__)
    return pd.Index(classes).get_indexer(pd.Index(names)).astype(np.int64), tuple(classes)


def titled(role: str, cells: "pd.Series[Any]") -> str:
    return f"the {role} {cells.name!r}" if isinstance(cells.name, str) else f"the {role}"
