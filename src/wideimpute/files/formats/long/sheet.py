"""A long table as a sheet with a row for each sample, and that sheet's edits as the long table's."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools
from wideimpute.data import names
from wideimpute.errors import InputError, counted, option
from wideimpute.files.formats.columnar import ColumnSheet
from wideimpute.files.formats.long.keys import Keys, titled
from wideimpute.files.formats.long.parts import as_name
from wideimpute.files.formats.long.pivot import Entries, Pivot, refuse_misspellings
from wideimpute.files.formats.long.sources import LongSource, SheetSource, Stream
from wideimpute.files.layouts.outline import Outline
from wideimpute.files.options import ReadOptions
from wideimpute.files.sheet import DECIMAL, Edits, Sheet, as_text
from wideimpute.files.tokens import GAP, classify


class LongSheet(Sheet):
    """The samples' names, what else is known of them, then the features."""

    has_schema = True
    identifiers = frozenset([0])

    def __init__(self, source: LongSource, keys: Keys, options: ReadOptions) -> None:
        self.source = source
        self.keys = keys
        pivot = Pivot(keys, source.decimal, options.include_controls)
        for part in source.parts(lambda: pivot.needed):
            pivot.add(part)
        if not pivot.entries:
            raise InputError(f"{source.path} has no row with a sample and a feature ({keys.describe()})")
        self.samples = pivot.samples
        self.features = pivot.features
        self.sample_names = names.run_names(self.samples.names) if keys.to_matrix else self.samples.names
        # The source's column behind each of this sheet's, from the second up to the features.
        annotations = [*(keys.sample if len(keys.sample) > 1 else ()), *self.samples.annotations]
        self.annotations = [column for column in annotations if keys.titles[column]]
        self.first_feature = 1 + len(self.annotations)
        super().__init__(
            source.path, 1 + len(self.sample_names), self.first_feature + len(self.features.names)
        )
        self.words = pivot.words
        self.row_limits = pivot.row_limits
        self.name = source.sheet_name
        self.locked = source.locked
        self._scatter(pivot.entries)
        if not keys.to_matrix:
            refuse_misspellings(self.path, self.samples.names, self.first_rows)
            refuse_misspellings(self.path, self.features.names, self.first_rows.T)
        self._label()
        if keys.report and keys.is_standard:
            self.assay = keys.report.assay
        skipped = f"; {counted(pivot.skipped, 'row')} of controls, decoys or no name set aside"
        self.pivoting = keys.describe() + (skipped if pivot.skipped else "")
        self.description = f"{source.description}, {self.pivoting}"

    def cells(self, row: int, columns: Sequence[int]) -> list[Any]:
        return [self._cell(row, column) for column in columns]

    def row_name(self, row: int) -> str:
        return f"sample {self.sample_names[row - 1]!r}"

    def keeps_format(self, path: Path, edits: Edits) -> bool:
        self._stream.check_output(path)
        return True

    def save(self, path: Path, edits: Edits) -> None:
        columns = (*self.samples.cells.values(), *self.features.cells.values())
        own = {cell for cell in chain(*columns) if isinstance(cell, str)}
        self._stream.save(path, self._long_edits(edits), own)

    @property
    def _stream(self) -> Stream:
        """The source of a sheet that saves itself. Any other is written `unpivoted`."""
        assert isinstance(self.source, Stream)
        return self.source

    def unpivoted(self, edits: Edits) -> tuple[Sheet, Outline, Edits] | None:
        """Return the cells to write, in any format. Those of a streamed tidy table are not at hand."""
        if self.keys.to_matrix:
            matrix = self._matrix(edits)
            rows, columns = (np.arange(size) for size in matrix.codes.shape)
            return matrix, Outline(0, list(matrix.names), rows[1:], columns, False), Edits({})
        if isinstance(self.source, SheetSource):
            return self.source.sheet, self.source.outline, self._long_edits(edits)
        return None

    def _cell(self, row: int, column: int) -> Any:
        if row and column < self.first_feature:
            return (
                self.samples.cells[self.annotations[column - 1]][row - 1]
                if column
                else self.sample_names[row - 1]
            )
        code = self.codes[row, column]
        number = float(self.numbers[row, column])
        return self.words.texts[code] if code >= 0 else number if code == DECIMAL else int(number)

    def _scatter(self, parts: list[Entries]) -> None:
        """Put each value in its cell, and note which rows of the source stand for that cell."""
        numbers = self.numbers[1:, self.first_feature :]
        codes = self.codes[1:, self.first_feature :]
        self.first_rows = np.zeros(numbers.shape, parts[-1].rows.dtype)
        self.repeats: dict[tuple[int, int], list[int]] = {}
        marks = self.keys.report.marks.words if self.keys.report else ()
        is_gap = np.array([classify(word, self.source.decimal, marks)[0] <= GAP for word in self.words.texts])
        parts.reverse()
        while parts:
            entries = self._with_plain_gaps(parts.pop(), is_gap)
            cells = entries.samples, entries.features
            is_first = ~pd.Index(np.ravel_multi_index(cells, numbers.shape)).duplicated()
            new = entries.where(is_first & (self.first_rows[cells] == 0))
            for matrix, values in ((self.first_rows, new.rows), (numbers, new.numbers), (codes, new.codes)):
                matrix[new.samples, new.features] = values
            same_word = (codes[cells] == entries.codes) & (entries.codes >= 0)
            self._refuse_conflicts(entries, (numbers[cells] != entries.numbers) & ~same_word)
            if not self.keys.to_matrix:
                repeated = entries.where(self.first_rows[cells] != entries.rows)
                for row, sample, feature in zip(*(part.tolist() for part in repeated[:3]), strict=True):
                    self.repeats.setdefault((sample, feature), []).append(row)

    def _with_plain_gaps(self, entries: Entries, is_gap: Bools) -> Entries:
        gaps = (entries.codes >= 0) & is_gap[np.maximum(entries.codes, 0)]
        if self.keys.report and self.keys.report.assay.zero_is_gap and self.keys.is_standard:
            gaps |= entries.numbers == 0
        entries.numbers[gaps] = np.nan
        entries.codes[gaps] = 0
        # One precursor without a value says nothing against another that has it.
        return entries.where(~gaps) if self.keys.to_matrix else entries

    def _refuse_conflicts(self, entries: Entries, differs: Bools) -> None:
        if not differs.any():
            return
        row, sample, feature, number, code = (part[differs.argmax()].item() for part in entries)
        first = as_text(self._cell(sample + 1, self.first_feature + feature))
        second = self.words.texts[code] if code >= 0 else as_text(number)
        earlier, later = map(self.source.row_name, (int(self.first_rows[sample, feature]), row))
        raise InputError(
            f"{self.path}: {earlier} and {later} give {self.features.names[feature]!r} in "
            f"{self.sample_names[sample]!r} different values, {first or 'none'} and {second or 'none'}; "
            "remove one, or name the columns that tell them apart, "
            f"as in {option('long_columns', 'SAMPLE+VISIT,FEATURE,VALUE')}"
        )

    def _label(self) -> None:
        """Enter the samples' names and annotations, the titles, and what is known of the features."""
        titles = self.keys.titles
        keys = self.keys
        for position, column in enumerate(self.annotations, 1):
            self._store((slice(1, None), position), [_unpadded(cell) for cell in self.samples.cells[column]])
        self._read_numbers_in_words(self.source.decimal)
        self.codes[1:, 0] = [self.words[name] for name in self.sample_names]
        shown = titled(keys.report.feature_name, titles) if keys.report and keys.is_standard else None
        self.name_column: int = next((n for n in self.features.cells if n == shown), keys.feature)
        first = titles[keys.sample[0]] if len(keys.sample) == 1 else "sample"
        features = map(as_name, self.features.cells[self.name_column])
        self.codes[0] = [
            self.words[name] for name in (first, *(titles[n] for n in self.annotations), *features)
        ]
        self.feature_annotations = pd.DataFrame(
            {
                titles[column]: [as_name(cell) or None for cell in self.features.cells[column]]
                for column in self._feature_columns()
                if column != self.name_column
            },
            index=range(self.first_feature, self.codes.shape[1]),
        )

    def _feature_columns(self) -> list[int]:
        return [column for column in self.features.cells if column not in self.samples.cells]

    def _long_edits(self, edits: Edits) -> Edits:
        cells: dict[int, tuple[list[int], list[Any]]] = {}
        added = []
        added_names = edits.row(0)
        for sample, changes in self._changes(edits):
            about = {column: cells[sample] for column, cells in self.samples.cells.items()}
            for column, value in changes.items():
                if column < self.first_feature:  # An annotation stands in each of its sample's rows.
                    target, rows = (
                        self.annotations[column - 1],
                        self._rows_of([sample], range(len(self.first_rows.T))),
                    )
                    about[target] = value
                else:
                    target = self.keys.value
                    rows = self._rows_of([sample], [column - self.first_feature])
                for row in rows:
                    columns, values = cells.setdefault(row, ([], []))
                    columns.append(target)
                    values.append(value)
                if not rows:
                    new = self._about_feature(column, added_names) | about | {self.keys.value: value}
                    added.append({column: cell for column, cell in new.items() if as_text(cell)})
        features = [column - self.first_feature for column in edits.dropped_columns]
        dropped = frozenset(self._rows_of(range(len(self.first_rows)), features))
        return Edits(cells, dropped, added_rows=tuple(added), last_row=self.source.last_row)

    def _changes(self, edits: Edits) -> Iterator[tuple[int, dict[int, Any]]]:
        return ((row - 1, dict(sorted(edits.row(row).items()))) for row in sorted(edits.cells) if row)

    def _rows_of(self, samples: Sequence[int], features: Sequence[int]) -> list[int]:
        rows = []
        for cell in ((sample, feature) for feature in features for sample in samples):
            if 0 <= cell[1] < self.first_rows.shape[1] and (first := self.first_rows.item(cell)):
                rows += [first, *self.repeats.get(cell, ())]
        return rows

    def _about_feature(self, column: int, added_names: dict[int, str]) -> dict[int, Any]:
        if column in added_names:
            return dict.fromkeys([self.keys.feature, self.name_column], added_names[column])
        return {source: cells[column - self.first_feature] for source, cells in self.features.cells.items()}

    def _matrix(self, edits: Edits) -> ColumnSheet:
        """Return the values as the software's own matrix has them, with a row for each feature."""
        start = self.first_feature
        added = list(edits.row(0).values())
        values = np.pad(self.numbers[1:, start:], [(0, 0), (0, len(added))], constant_values=np.nan)
        for sample, changes in self._changes(edits):
            fills = {column - start: value for column, value in changes.items() if column >= start}
            values[sample, list(fills)] = list(fills.values())
        kept = [start + feature not in edits.dropped_columns for feature in range(values.shape[1])]
        described = [
            self.keys.feature,
            *(n for n in self.features.annotations if n in self._feature_columns()),
        ]
        labels = [
            [*map(as_name, self.features.cells[n]), *(added if n == self.keys.feature else [""] * len(added))]
            for n in described
        ]
        form = self.keys.report.matrix_title if self.keys.report and self.keys.is_standard else "{}"
        titles = [*(self.keys.titles[column] for column in described), *map(form.format, self.sample_names)]
        return ColumnSheet(Path(), titles, [*(np.array(c, object)[kept] for c in labels), *values[:, kept]])


def _unpadded(cell: Any) -> Any:
    return cell.item() if isinstance(cell, np.generic) else as_name(cell) if isinstance(cell, str) else cell
