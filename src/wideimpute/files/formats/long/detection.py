"""A long table of no known maker, told by its keys: two columns that repeat, and cross each other.

A cohort's subjects and visits cross too. But its second key is a visit, and it has many measurements.
"""

import re
from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
import pandas as pd

from wideimpute.data import names
from wideimpute.errors import InputError, listed, option
from wideimpute.files.formats.long.keys import Keys
from wideimpute.files.formats.long.parts import SheetPart
from wideimpute.files.layouts.outline import Outline
from wideimpute.files.sheet import DECIMAL, Codes, Sheet

_FEATURE = re.compile(
    rf"(\w+ )?({names.MOLECULES}|assay|variable|(bio)?marker|cytokine|aptamer|parameter|uni ?prot"
    r"|accession)s?( ?(id|name|symbol|group|accession)s?)?"
)
_RUN = re.compile(r"(\w+ )?(run|file|file ?name|replicate name|bio ?replicate)")
_VALUE = re.compile(
    r"(.* )?(value|intensity|abundance|quantity|concentration|conc|area|expression|npx|rfu|count|result"
    r"|level|signal|tpm|fpkm|beta|ratio|measurement|amount)s?( .*)?"
)
_OCCASION = re.compile(
    r"(.* )?(visit|time|timepoint|day|week|month|year|hour|date|age|session|occasion|wave|period|phase|cycle"
    r"|rep|replicate|dose|treatment|arm|tissue|site)s?( .*)?"
)
_SCORE = re.compile(r"(.* )?([pq] ?val(ue)?|fdr|pep|score)|")

WIDEST = 200
_WIDEST_WITHOUT_NAMES = 8
_MOSTLY = 0.9
_CROSSING = 1.25
"""How many more pairs than samples, and than features, two keys must make. Nested keys make no more."""
_CLEARLY_MORE = 4
"""The ratio of variances from which the key that sets the values' level is taken for the features."""


def could_be_long(sheet: Sheet) -> bool:
    """Rule most tables out before any work."""
    if sheet.first_feature or not 3 <= sheet.codes.shape[1] <= WIDEST:
        return False
    top = sheet.codes[:30]
    words = (sheet.words.texts[code] for code in np.unique(top[top > 0]).tolist())
    if any(map(_is_feature, words)):
        return True
    return sheet.codes.shape[1] <= _WIDEST_WITHOUT_NAMES and sum(map(_may_repeat, sheet.codes.T)) >= 2


def _may_repeat(codes: Codes) -> bool:
    """Tell a column of whole numbers or of repeated words from one of measurements or of unique names."""
    distinct_words = np.count_nonzero(np.bincount(codes[codes > 0]))
    return bool(distinct_words + np.count_nonzero(codes == DECIMAL) < 0.75 * np.count_nonzero(codes) + 1)


def keys_by_title(titles: Sequence[str]) -> Keys | None:
    """Return the keys of a table that is too large to look at, if its three titles leave no doubt."""
    if sum(map(bool, titles)) != 3:
        return None
    for sample, feature, value in permutations([n for n, title in enumerate(titles) if title]):
        if _is_sample(titles[sample]) and _is_feature(titles[feature]) and _is_value(titles[value]):
            return Keys(titles, (sample,), feature, value)
    return None


class Candidates:
    """A table's columns, as possible keys and values."""

    def __init__(self, sheet: Sheet, outline: Outline) -> None:
        self.sheet = sheet
        self.titles = outline.titles
        self.rows = outline.rows
        self.columns = [column for column in outline.columns.tolist() if self.titles[column]]
        self.part = SheetPart(sheet, self.rows)

    def keys(self) -> Keys | None:
        features = [n for n in self.columns if _is_feature(self.titles[n]) and self._is_key(n)]
        if features:
            return self._keys_with_features(features)
        return self._keys_without_names() if len(self.columns) <= _WIDEST_WITHOUT_NAMES else None

    def _keys_with_features(self, features: list[int]) -> Keys | None:
        samples = [n for n in self.columns if _is_sample(self.titles[n]) and self._is_key(n)]
        samples = samples or [n for n in self._plain_keys() if n not in features]
        pairs = [pair for pair in product(samples, features) if self._cross(*pair) or self._is_single(*pair)]
        if not pairs:
            return None
        first, feature = max(pairs, key=lambda pair: self._count(*pair))
        sample = self._with_occasion(first, feature)
        values = self._measurements(sample, feature)
        # A protein's sites cross it too, so a key without a sample's title has to fit exactly.
        exact = len(values) == 1 and self._count(*sample, feature) >= _MOSTLY * len(self.rows)
        if not exact and not _is_sample(self.titles[first]):
            return None
        if len(values) == 1:
            return Keys(self.titles, sample, feature, values[0])
        # With many measurements and none named as a value, the "features" are a treatment or a label.
        named = [column for column in values if _is_value(self.titles[column])]
        if self._count(feature) < len(self.rows) and (named or 1 < len(values) <= 3):
            raise self._ambiguity_error(
                first, feature, named + [column for column in values if column not in named]
            )
        return None

    def _keys_without_names(self) -> Keys | None:
        for one, other in permutations(self._plain_keys(), 2):
            if not self._cross(one, other) or self._count(one, other) < _MOSTLY * len(self.rows):
                continue
            values = self._measurements((one,), other)
            if len(values) != 1 or _is_sample(self.titles[other]) or not self._is_worded(other):
                continue
            bare = len(self.columns) == 3 and not names.is_named(names.SUBJECT, self.titles[one])
            if not (bare or _is_value(self.titles[values[0]])):
                continue
            if _is_sample(self.titles[one]):
                return Keys(self.titles, (one,), other, values[0])
            return self._oriented(one, other, values[0])
        return None

    def _oriented(self, one: int, other: int, value: int) -> Keys:
        """Features differ widely in level, and samples do not."""
        ranks = pd.Series(self.sheet.numbers[self.rows, value]).rank()
        spread = {key: ranks.groupby(self.part.codes(key)).mean().var() for key in (one, other)}
        for sample, feature in ((one, other), (other, one)):
            if spread[feature] > _CLEARLY_MORE * spread[sample]:
                return Keys(self.titles, (sample,), feature, value)
        raise self._ambiguity_error(one, other, [value])

    def _with_occasion(self, sample: int, feature: int) -> tuple[int, ...]:
        """Add a visit to a subject, if that tells the repeated pairs apart."""
        if self._count(sample, feature) < len(self.rows):
            for column in self.columns:
                if _is_occasion(self.titles[column]) and self._count(sample, column, feature) == len(
                    self.rows
                ):
                    return sample, column
        return (sample,)

    def _measurements(self, sample: tuple[int, ...], feature: int) -> list[int]:
        """Return the numeric columns that neither the sample nor the feature settles."""
        single = self._count(*sample) == 1
        return [
            column
            for column in self.columns
            if column not in (*sample, feature)
            and not self._is_worded(column)
            and not _is_remark(self.titles[column])
            and self._count(*sample, column) > self._count(*sample)
            and (single or self._count(feature, column) > self._count(feature))
        ]

    def _plain_keys(self) -> list[int]:
        return [
            column
            for column in self.columns
            if not _is_occasion(self.titles[column])
            and (self._is_worded(column) or _is_sample(self.titles[column]))
            and self._is_key(column)
        ]

    def _is_key(self, column: int) -> bool:
        codes = self.sheet.codes[self.rows, column]
        measured = (codes == DECIMAL).any() and not self._is_worded(column)
        return bool((codes == 0).mean() < 0.2 and (not measured or self._count(column) <= len(codes) / 2))

    def _is_worded(self, column: int) -> bool:
        codes = self.sheet.codes[self.rows, column]
        return bool((codes < 0).sum() < max(len(np.unique(codes[codes > 0])), 1))

    def _cross(self, one: int, other: int) -> bool:
        return self._count(one, other) >= _CROSSING * max(self._count(one), self._count(other))

    def _is_single(self, sample: int, feature: int) -> bool:
        """Tell whether the table is one sample's, as new rows may be."""
        named = _is_sample(self.titles[sample]) and any(map(_is_value, self.titles))
        return named and self._count(sample) == 1 < self._count(feature) and self._is_worded(feature)

    def _count(self, *columns: int) -> int:
        """Count the distinct combinations of some columns' cells."""
        return int(self.part.combined(columns).max()) + 1

    def _ambiguity_error(self, sample: int, feature: int, values: Sequence[int]) -> InputError:
        titles = self.titles
        example = ",".join(titles[column] for column in (sample, feature, values[0]))
        problem = (
            f"its values could be {listed([titles[column] for column in values], 4)}"
            if len(values) > 1
            else "either could name the samples"
        )
        return InputError(
            f"{self.sheet.path} is a long table, by {titles[sample]!r} and {titles[feature]!r}, "
            f"but {problem}; name the sample, feature and value as in {option('long_columns', example)}, "
            f"or give {option('samples_in')} if the table is wide"
        )


def _is_feature(title: str) -> bool:
    return names.is_named(_FEATURE, title)


def _is_sample(title: str) -> bool:
    patterns = (names.IDENTIFIER, names.SUBJECT, _RUN)
    return not _is_feature(title) and any(names.is_named(pattern, title) for pattern in patterns)


def _is_value(title: str) -> bool:
    return names.is_named(_VALUE, title) and not names.is_named(_SCORE, title)


def _is_occasion(title: str) -> bool:
    patterns = (_OCCASION, names.DESIGN, names.GROUP)
    return not _is_sample(title) and any(names.is_named(pattern, title) for pattern in patterns)


def _is_remark(title: str) -> bool:
    """Tell a column that says something of a value, and is none itself."""
    patterns = (_SCORE, names.LIMIT, names.DESCRIPTOR, names.IDENTIFIER, names.DESIGN)
    return any(names.is_named(pattern, title) for pattern in patterns)
