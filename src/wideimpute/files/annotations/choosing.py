"""Which samples take part."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools
from wideimpute.data import names, selection
from wideimpute.errors import InputError, option
from wideimpute.files.annotations.columns import column_texts

# "QC" in a column of provinces, or "standard" in a column of treatments, marks no control.
_SAMPLE_KIND = re.compile(r".*(type|class|label|group|sample|role|category|condition).*")
_STATES_THE_KIND = re.compile(r"((sample|file|well|run|injection) ?)?(type|role)")
_TREATMENT = re.compile(r"(.* )?(treatment|therapy|arm|diet|care|regimen|dose)( .*)?")
_STANDARD = re.compile(r"(standard|std)( ?\d+)*")
_ORDINARY = re.compile(r"(study )?(sample|unknown|unk|s)s?")


class Controls(NamedTuple):
    marked: Bools
    presumed: Bools
    """Those among them that are called "standard", where that could also be an arm of the study."""


def find_controls(
    annotations: pd.DataFrame, sample_names: Sequence[str] | None, more: str | None, targets: Sequence[str]
) -> Controls:
    """Mark QC, blank and standard samples. `more` is a vendor's pattern."""
    control = re.compile(f"{names.CONTROL.pattern}|{more}") if more else names.CONTROL
    labellings = [
        (title, column_texts(annotations[title]), control)
        for title in map(str, annotations)
        if names.is_named(_SAMPLE_KIND, title)
    ]
    if sample_names:
        labellings.append(
            ("", list(sample_names), re.compile(f"{control.pattern}|{names.CONTROL_IN_NAME.pattern}"))
        )
    stated, presumed, arm = np.zeros((3, len(annotations)), bool)
    for title, labels, pattern in labellings:
        marked = names.are_named(pattern, labels)
        standards = names.are_named(_STANDARD, labels)
        stated |= marked & ~standards
        if not standards.any():
            continue
        # Samples such as ill_1 and ill_2 are of one group.
        groups = Counter(re.sub(r"[ \d]+$", "", names.words(label)) for label in compress(labels, ~marked))
        if names.is_named(_STATES_THE_KIND, title) or any(map(_ORDINARY.fullmatch, groups)):
            stated |= standards
        elif title in targets or names.is_named(_TREATMENT, title) or _is_like(standards.sum(), groups):
            arm |= standards
        else:
            presumed |= standards
    presumed &= ~arm & ~stated
    return Controls(stated | presumed, presumed)


def _is_like(size: int, groups: Counter[str]) -> bool:
    """Tell whether so many samples could be one more of these groups, also if allocated 1 to 2."""
    return not groups or (size > 1 and size >= median(groups.values()) / 2)


def selected(
    conditions: Sequence[str], annotations: pd.DataFrame, sample_names: Sequence[str] | None
) -> Bools:
    """Mark the samples that meet every COLUMN=A,B."""
    chosen = np.ones(len(annotations), bool)
    for condition in conditions:
        title, wanted = split_condition(
            condition, [*annotations.columns, *(["sample"] if sample_names else [])]
        )
        texts = column_texts(annotations[title]) if title in annotations else list(sample_names or ())
        values = [wanted] if wanted in texts else [value.strip() for value in wanted.split(",")]
        for value in values:
            if value not in texts:
                raise InputError(
                    f"{option('samples', condition)}: no sample has {title}={value}"
                    f"{selection.suggestion(value, texts)}"
                )
        chosen &= [text in values for text in texts]
    if not chosen.any():
        raise InputError(
            f"no sample meets all of {' and '.join(option('samples', one) for one in conditions)}"
        )
    return chosen


def split_condition(condition: str, titles: Sequence[str]) -> tuple[str, str]:
    if "=" not in condition:
        raise InputError(f"{option('samples')} takes COLUMN=A,B, not {condition!r}")
    for equals in re.finditer("=", condition):
        if condition[: equals.start()] in titles:
            return condition[: equals.start()], condition[equals.end() :]
    raise selection.UnknownColumnError("samples", condition.partition("=")[0], titles)
