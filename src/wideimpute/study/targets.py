"""What kind of outcome a user's target is: classes, a number, or a time to an event."""

import re
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Floats
from wideimpute.data.classes import are_classes, label_text
from wideimpute.data.names import words
from wideimpute.errors import InputError, listed, option
from wideimpute.evaluation.outcomes import CLASSES, CONTINUOUS, EVENT_AND_TIME, SURVIVAL, Outcome
from wideimpute.study.labels import LEAST_PER_CLASS, number_classes, titled

_MOST_GRADES = 5
"""With more values than this, numbers of which some are rare form a scale and not classes."""
_HAPPENED = re.compile(r"(1 )?(yes|y|event|dead|death|died|deceased|relapsed?|recurred|progress(ed|ion))")
_EVENT_CODES = (({"0", "1"}, "1"), ({"False", "True"}, "True"), ({"1", "2"}, "2"))
"""The codings that R's Surv() takes, each with the code of an event."""
_REVERSED = re.compile(r"\b(cens|cnsr|censor\w*|alive|living|survived|free)\b")


def read_outcome(
    target: "pd.Series[Any]", event: "pd.Series[Any] | None", positive: Any, regressing: bool
) -> Outcome:
    """Check the target. When `regressing`, even a few whole numbers are no classes."""
    if event is not None:
        return _survival(target, event, positive)
    if not (regressing or _is_continuous(target)):
        labels, classes = number_classes(target, positive)
        return Outcome(CLASSES, labels, labels, classes)
    numbers = _numbers(target, "a regression")
    if positive is not None:
        raise InputError(f"{option('positive')} names a class, and {titled('target', target)} is continuous")
    return Outcome(CONTINUOUS, numbers, np.zeros(len(numbers), np.int64))


def _is_continuous(target: "pd.Series[Any]") -> bool:
    numeric = pd.to_numeric(target, errors="coerce").notna()
    # Values are numbered first, since the doses 0.5 and 2.5 that a user names as the target are classes too.
    codes = pd.factorize(target.map(label_text))[0]
    sizes = np.bincount(codes)
    is_scale = len(sizes) > _MOST_GRADES and sizes.min() < LEAST_PER_CLASS
    if not numeric.all():
        # A stray word among measurements is then refused by name.
        return bool(is_scale and numeric.mean() > 0.5)
    return bool(is_scale or not are_classes(codes.astype(np.float64)))


def _numbers(target: "pd.Series[Any]", purpose: str) -> Floats:
    numbers = pd.to_numeric(target, errors="coerce").to_numpy(np.float64)
    if not np.isfinite(numbers).all():
        stray = target.iloc[int(np.isfinite(numbers).argmin())]
        raise InputError(f"{purpose} needs numbers, and {titled('target', target)} holds {stray!r}")
    if numbers.min() == numbers.max():
        raise InputError(f"{titled('target', target)} has a single value, so there is nothing to predict")
    return numbers


def _survival(target: "pd.Series[Any]", event: "pd.Series[Any]", positive: Any) -> Outcome:
    records = np.empty(len(target), EVENT_AND_TIME)
    records["time"] = _numbers(target, "a time to an event")
    codes = event.map(label_text)
    code = _event_code(codes, positive)
    records["event"] = happened = (codes == code).to_numpy()
    if happened.sum() < LEAST_PER_CLASS:
        raise InputError(
            f"survival needs at least {LEAST_PER_CLASS} events, "
            f"and {titled('event', event)} is {code} in {happened.sum()} samples"
        )
    meaning = f"“{event.name}” is {code}" if isinstance(event.name, str) else f"coded {code}"
    if (~happened).sum() < LEAST_PER_CLASS:
        return Outcome(SURVIVAL, records, np.zeros(len(records), np.int64), event=meaning)
    return Outcome(SURVIVAL, records, happened.astype(np.int64), ("censored", "event"), meaning)


def _event_code(codes: "pd.Series[str]", positive: Any) -> str:
    """Return the value that marks an event. A wrong guess would go unnoticed, so none is made."""
    found = sorted(set(codes))
    if positive is not None:
        likely = [code for code in found if code == label_text(positive)]
    elif _REVERSED.search(words(str(codes.name))):
        likely = []
    else:
        likely = [code for coding, code in _EVENT_CODES if coding.issuperset(found)][:1]
        likely += [code for code in found if len(found) <= 2 and _HAPPENED.fullmatch(words(code))]
    if len(likely) != 1:
        raise InputError(
            f"{titled('event', codes)} holds {listed(found)}: say with {option('positive')} which of these "
            "marks an event. The others count as censored"
        )
    return likely[0]
