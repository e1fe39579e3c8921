"""The user's word on cells that were never measured: COLUMNS, or COLUMNS@BATCH=A,B."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wideimpute.arrays import Ints
from wideimpute.data.classes import label_text
from wideimpute.data.selection import NONE, select, suggestion
from wideimpute.errors import InputError, listed, option

if TYPE_CHECKING:
    import pandas as pd


class Rule(NamedTuple):
    selector: str
    annotation: str | None = None
    labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.annotation is None:
            return self.selector
        return f"{self.selector}@{self.annotation}={','.join(self.labels)}"

    def columns_in(self, columns: Sequence[Hashable]) -> Ints:
        return np.sort(select("unmeasured", [self.selector], columns))

    def rows_in(self, annotations: pd.DataFrame | None) -> Ints:
        """Return the samples that the rule names. New rows, or a part of a table, may hold none."""
        cells = _by_name(annotations).get(str(self.annotation), [])
        return np.flatnonzero([not _spellings(cell).isdisjoint(self.labels) for cell in cells])


def parse_rules(texts: Iterable[str], columns: Sequence[Hashable]) -> list[Rule]:
    """Leave out "none", which declares nothing."""
    return [_parse(text, columns) for text in texts if text != NONE]


def check_rules(texts: Iterable[str], columns: Sequence[Hashable], annotations: pd.DataFrame | None) -> None:
    """Refuse a rule that names a column, an annotation or a label that the whole table lacks."""
    for rule in parse_rules(texts, columns):
        rule.columns_in(columns)
        if rule.annotation is None:
            continue
        given, known = option("unmeasured", str(rule)), _by_name(annotations)
        if rule.annotation not in known:
            raise InputError(
                f"{given} names no annotation {rule.annotation!r}{suggestion(rule.annotation, list(known))}"
            )
        cells = known[rule.annotation]
        spellings = set().union(*map(_spellings, cells))
        if strays := [label for label in rule.labels if label not in spellings]:
            raise InputError(
                f"{given}: no sample has the {rule.annotation} {strays[0]!r}; "
                f"there are {listed(list(dict.fromkeys(map(label_text, cells))))}"
            )


def restated(texts: Sequence[str], columns: Sequence[Hashable], kept: Ints) -> tuple[str, ...]:
    """Return the rules for the `kept` columns, listed by name since the ends of a range may be gone."""
    rules = [NONE] if NONE in texts else []
    for rule in parse_rules(texts, columns):
        names = [str(columns[column]) for column in np.intersect1d(rule.columns_in(columns), kept)]
        if names:
            rules.append(str(rule._replace(selector=",".join(name.replace(",", "?") for name in names))))
    return tuple(rules)


def _parse(text: str, columns: Sequence[Hashable]) -> Rule:
    selector, at, condition = text.rpartition("@")
    annotation, equals, labels = condition.partition("=")
    if not (at and equals) or text in columns:
        return Rule(text)
    return Rule(selector, annotation, tuple(label.strip() for label in labels.split(",")))


def _by_name(annotations: pd.DataFrame | None) -> dict[str, list[object]]:
    return {} if annotations is None else {str(name): cells.tolist() for name, cells in annotations.items()}


def _spellings(label: object) -> set[str]:
    return {label_text(label), f"{label_text(label)}.0" if isinstance(label, int | float) else str(label)}
