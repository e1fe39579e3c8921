"""A long table's rows, gathered part by part, so that only what is needed of them is ever held."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.data import names
from wideimpute.errors import InputError
from wideimpute.files.formats.long.keys import Keys
from wideimpute.files.formats.long.parts import Part, as_name, first_positions
from wideimpute.files.sheet import Codes, Words
from wideimpute.files.tokens import UNDETECTED, UNQUANTIFIED, classify, parse_number

_BELOW_LIMITS = (
    (names.DETECTION_LIMIT, (UNDETECTED,)),
    (names.QUANTIFICATION_LIMIT, (UNDETECTED, UNQUANTIFIED)),
)


class Entries(NamedTuple):
    """Some rows, each with the cell that it names and the value that it gives."""

    rows: NDArray[Any]
    samples: NDArray[Any]
    features: NDArray[Any]
    numbers: Floats
    codes: NDArray[Any]

    def where(self, marked: Bools) -> "Entries":
        return Entries(*(part[marked] for part in self))


class Side:
    """The samples or the features, and the columns that have one value for each of them."""

    def __init__(self, key: Sequence[int], annotations: Sequence[int]) -> None:
        self.key = key
        self.positions: dict[tuple[str, ...], int] = {}
        self.cells = {column: np.empty(0, object) for column in (*key, *annotations)}

    @property
    def names(self) -> list[str]:
        return ["_".join(parts) for parts in self.positions]

    @property
    def annotations(self) -> list[int]:
        return [column for column in self.cells if column not in self.key]

    def add(self, part: Part, used: Ints) -> Ints:
        """Return each used row's sample or feature, and forget the columns that vary within one."""
        codes = pd.factorize(part.combined(self.key)[used])[0]
        firsts = used[first_positions(codes)]
        known = len(self.positions)
        labels = zip(*(part.texts(column, firsts) for column in self.key), strict=True)
        positions = np.array([self.positions.setdefault(label, len(self.positions)) for label in labels])
        for column in list(self.cells):
            is_annotation = column not in self.key
            if is_annotation and (part.codes(column)[used] != part.codes(column)[firsts][codes]).any():
                del self.cells[column]
                continue
            cells = part.cells(column, firsts)
            if len(self.positions) > known:
                more = np.empty(len(self.positions) - known, object)
                more[positions[positions >= known] - known] = cells[positions >= known]
                self.cells[column] = np.concatenate([self.cells[column], more])
            if is_annotation and _differ(self.cells[column][positions], cells):
                del self.cells[column]
        return positions[codes]


def _differ(one: NDArray[Any], other: NDArray[Any]) -> bool:
    return bool(((one != other) & ~(pd.isna(one) & pd.isna(other))).any())


class Pivot:
    def __init__(self, keys: Keys, decimal: str, include_controls: bool) -> None:
        self.keys = keys
        self.decimal = decimal
        self.words = Words()
        self.skips = keys.skips(include_controls)
        self.limits = {column: kinds for title, kinds in _BELOW_LIMITS for column in keys.named(title)}
        """The columns of limits, tightest first, each with the kinds of cell that lie below it."""
        self.row_limits: dict[int, float] = {}
        self._limited_codes: dict[tuple[int, float], int] = {}
        self.samples = Side(keys.sample, keys.annotations)
        self.features = Side([keys.feature], keys.annotations)
        self.entries: list[Entries] = []
        self.skipped = 0

    @property
    def needed(self) -> list[int]:
        """The columns that the next part must have."""
        return sorted({*self.samples.cells, *self.features.cells, self.keys.value, *self.skips, *self.limits})

    def add(self, part: Part) -> None:
        used = np.flatnonzero(~self._passing_through(part))
        self.skipped += len(part.rows) - len(used)
        if not len(used):
            return
        numbers, codes = part.values(self.keys.value, self.words)
        if self.limits:
            self._note_limits(part, codes)
        samples = self.samples.add(part, used)
        features = self.features.add(part, used)
        rows = _small(part.rows[used])
        entries = Entries(rows, _small(samples), _small(features), numbers[used], _small(codes[used]))
        if self.keys.to_matrix:  # A protein's value is repeated for each of its precursors.
            entries = entries.where(~pd.DataFrame(dict(enumerate(entries[1:]))).duplicated().to_numpy())
        self.entries.append(entries)

    def _passing_through(self, part: Part) -> Bools:
        """Mark decoys, controls, and the rows that name no sample or no feature."""
        marked = np.zeros(len(part.rows), bool)
        keys = (self.keys.sample[0], self.keys.feature)
        for column in {*keys, *self.skips}:
            codes = part.codes(column)
            skip = self.skips.get(column)
            texts = part.texts(column, first_positions(codes))
            unfit = [(column in keys and not text) or bool(skip and skip.fullmatch(text)) for text in texts]
            marked |= np.array(unfit)[codes]
        return marked

    def _note_limits(self, part: Part, codes: Codes) -> None:
        """Give words such as "<LOD" a code for each limit that their rows state."""
        for column, kinds in self.limits.items():
            worded = set(np.unique(codes[codes > 0]).tolist()) - self.row_limits.keys()
            meanings = {code: classify(self.words.texts[code], self.decimal, ()) for code in worded}
            unstated = [code for code, (kind, limit) in meanings.items() if kind in kinds and np.isinf(limit)]
            low = np.flatnonzero(np.isin(codes, unstated))
            for position, cell in zip(low.tolist(), part.cells(column, low), strict=True):
                limit = parse_number(as_name(cell), self.decimal if isinstance(cell, str) else ".")
                if limit:  # Kits write 0 where they have no limit.
                    codes[position] = self._code_with(int(codes[position]), limit)

    def _code_with(self, code: int, limit: float) -> int:
        if (code, limit) not in self._limited_codes:
            self._limited_codes[code, limit] = self.words.another_code(code)
            self.row_limits[self._limited_codes[code, limit]] = limit
        return self._limited_codes[code, limit]


def refuse_misspellings(path: Path, labels: Sequence[str], rows: NDArray[Any]) -> None:
    """Refuse names such as Ala and ala if neither has a cell where the other has."""
    seen: dict[str, int] = {}
    for position, label in enumerate(labels):
        other = seen.setdefault(unicodedata.normalize("NFKC", label).casefold().rstrip("."), position)
        if other != position and not np.logical_and(rows[other], rows[position]).any():
            raise InputError(
                f"{path}: {labels[other]!a} and {label!a} look like one name spelt in two ways; "
                "spell them alike, or clearly apart"
            )


def _small(numbers: NDArray[Any]) -> NDArray[Any]:
    """Return whole numbers in the smallest type that holds them."""
    return numbers.astype(np.min_scalar_type(-max(int(numbers.max()), -int(numbers.min())) - 1))
