"""What a table's names say of its orientation."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from wideimpute.arrays import Ints
from wideimpute.data import names
from wideimpute.data.classes import are_classes
from wideimpute.data.roles import may_be_outcome
from wideimpute.files.layouts.blocks import names_a_quantity
from wideimpute.files.layouts.cells import Cells, is_monotonic, some
from wideimpute.files.layouts.header import band_row
from wideimpute.files.layouts.outline import Outline
from wideimpute.files.tokens import GAP, NUMBER, WORD

# These apply to `words(title)`.
_OF_FEATURES = re.compile(
    rf"(.* )?({names.MOLECULES}|uni ?prot|accession|ensembl|symbol|hmdb|kegg|inchi ?key|smiles"
    r"|taxonomy)s?( .*)?"
    r"|geneid|(\w+ )?sequence|formula"
)
_OF_PEAKS_OR_TESTS = re.compile(
    r"(row |average |precursor )?m ?z( ?(med|min))?|log ?2? ?(fc|fold change)|padj|adj p val|base mean"
)
_OF_SAMPLES = re.compile(r"(.* )?(sample|specimen)s?( ?(id|no|nr|number|name|type|identification))?")
# These apply to names as they are.
_FEATURE_ID = re.compile(
    r"(ENS[A-Z]*[GTP]\d{6,}|cg\d{8}|HMDB\d{5,}|ILMN_\d+|[NX][MRP]_\d{5,}|rs\d{4,}|FBgn\d+|AT\dG\d{5}).*"
    r"|.+_at|[a-z]{3}-(miR|mir|let)-.+|(sp|tr)\|.+|M\d+T\d+.*|\w+[ (]\d\d:\d\b.*"
    rf"|(?i:{names.MOLECULES}|prot|met|peak|ft)[ _.-]?\d+"
)
_ACCESSION = re.compile(r"([OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d([A-Z][A-Z\d]{2}\d){1,2})([-;].*)?")
_SAMPLE_ID = re.compile(
    r"(GSM|[SED]RR|SAMN)\d{4,}.*|(TCGA|GTEX)[-.].+|.+\.(raw|d|wiff|mzml|mzxml|bam|cel)"
    r"|(sample|subject|subj|patient|pt|donor|mouse|case|control|ctrl)[ _.-]?\d+|.+[ _.-]rep[ _.-]?\d+",
    re.IGNORECASE,
)
_NUMBERED_SAMPLE = re.compile(r"(s|id)[ _.-]?\d+", re.IGNORECASE)
_NUMBERED_VARIABLE = re.compile(r"([cfgmpqtvx]|col|var|feat|item)?[ _.-]?\d+", re.IGNORECASE)
_NUMBERED_FEATURE = re.compile(r"([fgmvx]|var|feat)[ _.-]?\d+", re.IGNORECASE)
_SPECIMEN_CODE = re.compile(r"[a-z]{1,2}[ _.-]?\d{3,}", re.IGNORECASE)
_REPLICATE = re.compile(r"(.*\D)(\d{1,2})")
_END_COLUMNS = 40
"""Columns that describe the rows lie within so many of either end."""


class Clues:
    """The titles over the numbers, the labels of the rows, and the columns that describe those rows."""

    def __init__(self, cells: Cells, outline: Outline) -> None:
        self.cells = cells
        self.outline = outline
        self.rows = some(outline.rows, 200)
        ends = np.union1d(outline.columns[:_END_COLUMNS], outline.columns[-_END_COLUMNS:])
        self.ends = {int(column): outline.titles[column] for column in ends}
        columns = np.union1d(ends, some(outline.columns, 100))
        kinds = cells.kinds[np.ix_(self.rows, columns)]
        worded = (kinds == WORD).sum(axis=0) > (kinds == NUMBER).sum(axis=0)
        self.texts: list[int] = columns[worded].tolist()
        self.numeric: Ints = columns[~worded & (kinds > GAP).any(axis=0)]
        self.titles = [outline.titles[column] for column in some(self.numeric, 60)]
        self.labels = self._labels()

    def _labels(self) -> list[str]:
        for column in self.texts:
            labels = [self.cells.sheet.word(row, column) for row in some(self.rows, 60).tolist()]
            if len(set(labels)) > len(labels) / 2:
                return labels
        return []

    def _distinct(self, column: int) -> bool:
        codes = self.cells.sheet.codes[self.rows, column]
        return len(np.unique(codes[codes > 0])) > len(codes) / 2

    def for_columns(self) -> str | None:
        """Give a reason to take the columns for samples."""
        for column, title in self.ends.items():
            if column in self.texts and names.is_named(_OF_FEATURES, title) and self._distinct(column):
                return f"the column {title!r} names them"
            if names.is_named(_OF_PEAKS_OR_TESTS, title) or self._numbers_features(column, title):
                return f"the column {title!r} describes them"
        if _are_feature_ids(self.labels):
            return f"they have names such as {self.labels[len(self.labels) // 2]!r}"
        if len(self.titles) > 1 and _mostly(_SAMPLE_ID, self.titles):
            return f"the columns have names such as {self.titles[-1]!r}"
        for row in self.outline.band:
            if names.is_named(
                names.GROUP, label := band_row(self.cells.sheet, row, len(self.outline.titles))[0]
            ):
                return f"the row {label!r} puts the columns in groups"
        return None

    def _numbers_features(self, column: int, title: str) -> bool:
        """Tell a first column of probe numbers or wavelengths from one of, say, total protein."""
        if column != self.outline.columns[0] or not names.is_named(names.FEATURE_AXIS, title):
            return False
        ordered = is_monotonic(self.cells.sheet.numbers[self.rows, column], 8)
        return ordered or names.words(title).endswith(("id", "ref"))

    def for_rows(self) -> bool:
        """Tell whether any name speaks for samples in rows."""
        return (
            any(self._describes_samples(column, title) for column, title in self.ends.items())
            or self.labels_may_be_samples()
            or _are_feature_ids(self.titles)
        )

    def _describes_samples(self, column: int, title: str) -> bool:
        if names.is_named(_OF_SAMPLES, title) or names.is_named(names.SUBJECT, title):
            return column in self.texts or column == self.outline.columns[0]
        if not (
            names.is_named(names.GROUP, title) or names.is_named(names.BATCH, title) or may_be_outcome(title)
        ):
            return False
        if column in self.texts:
            return not self._distinct(column)
        return are_classes(self.cells.sheet.numbers[self.rows, column])

    def rows_are_samples(self) -> bool:
        """Tell whether names leave no doubt. "Sample" in the corner does: it may label the header."""
        first, *others = self.ends
        if names.is_named(names.SUBJECT, self.ends[first]):
            return True
        if any(
            names.is_named(_OF_SAMPLES, self.ends[column]) and self._distinct(column) for column in others
        ):
            return True
        ends = np.union1d(self.outline.rows[:5], self.outline.rows[-8:])
        return any(names.words(self.cells.sheet.word(row, first)) in ("lod", "lloq", "loq") for row in ends)

    def labels_may_be_samples(self) -> bool:
        return _mostly(_SAMPLE_ID, self.labels) or _mostly(_NUMBERED_SAMPLE, self.labels)

    def titles_may_be_samples(self) -> bool:
        """Tell whether the titles run S1, S2, S3, or as replicates do: a1, a2, b1, b2."""
        series = defaultdict(list)
        for match in filter(None, map(_REPLICATE.fullmatch, self.titles)):
            series[match[1]].append(int(match[2]))
        counted = [
            run for run in series.values() if 1 < len(run) <= 12 and run == list(range(1, len(run) + 1))
        ]
        return (
            (len(counted) > 1 and sum(map(len, counted)) > len(self.titles) / 2)
            or _mostly(_NUMBERED_SAMPLE, self.titles)
            or sum(map(names_a_quantity, self.titles)) > len(self.titles) / 2
        )

    def titles_may_be_features(self) -> bool:
        return _mostly(_NUMBERED_VARIABLE, self.titles)

    def titles_may_be_specimens(self) -> bool:
        return _mostly(_SPECIMEN_CODE, self.titles) and not self.titles_may_be_features()

    def labels_may_be_features(self) -> bool:
        return _mostly(_NUMBERED_FEATURE, self.labels) and not self.titles_may_be_features()

    def labels_are_names(self) -> bool:
        """Tell names, such as those of genes, from the codes of one series that samples usually have."""
        if not self.labels:
            return False
        shape, count = Counter(map(names.shape, self.labels)).most_common(1)[0]
        stems = {re.sub(r"\d+", "", label) for label in self.labels}
        one_series = "0" in shape and count > 0.8 * len(self.labels) and len(stems) <= len(self.labels) / 2
        one_length = Counter(map(len, self.labels)).most_common(1)[0][1] > 0.8 * len(self.labels)
        return not one_series and not one_length


def _mostly(pattern: re.Pattern[str], texts: Sequence[str]) -> bool:
    return sum(pattern.fullmatch(text) is not None for text in texts) > 0.6 * len(texts)


def _are_feature_ids(texts: Sequence[str]) -> bool:
    # Patients P00001, P00002 and so on would pass for UniProt's accessions, but for their one initial.
    return _mostly(_FEATURE_ID, texts) or (
        _mostly(_ACCESSION, texts) and len({text[:1] for text in texts}) > 1
    )
