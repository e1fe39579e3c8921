"""Which columns of a long table hold the samples, the features and the values, going by their titles."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from wideimpute.data import names, selection
from wideimpute.errors import InputError, option
from wideimpute.files.formats.long.reports import REPORTS, Report
from wideimpute.files.options import ReadOptions


@dataclass(frozen=True)
class Keys:
    titles: Sequence[str]
    sample: tuple[int, ...]
    """Several columns, such as subject and visit, may name a sample together."""
    feature: int
    value: int
    report: Report | None = None

    @property
    def to_matrix(self) -> bool:
        """Whether the rows are finer than the features, so that an absent one cannot be made up."""
        if self.report is None:
            return False
        finer = [re.fullmatch(self.report.precursors, title) is not None for title in self.titles]
        return any(finer) and not finer[self.feature]

    @property
    def is_standard(self) -> bool:
        """Whether the values are those that the report is known for."""
        return self.report is not None and self.titles[self.value] in self.report.value

    @property
    def annotations(self) -> list[int]:
        """The columns that may turn out to describe samples or features."""
        pattern = self.report.carried if self.report and self.to_matrix else ".*"
        carried = [n for n, title in enumerate(self.titles) if re.fullmatch(pattern, title, re.DOTALL)]
        return [n for n in carried if n not in (*self.sample, self.feature, self.value)]

    def named(self, pattern: re.Pattern[str]) -> list[int]:
        return [n for n in self.annotations if names.is_named(pattern, self.titles[n])]

    def skips(self, include_controls: bool) -> dict[int, re.Pattern[str]]:
        """Return, by column, the patterns of the rows that pass through."""
        report = self.report
        marks = {} if report is None else {**report.decoys, **({} if include_controls else report.controls)}
        return {
            self.titles.index(title): re.compile(pattern, re.IGNORECASE)
            for title, pattern in marks.items()
            if title in self.titles
        }

    def describe(self) -> str:
        samples = "+".join(self.titles[column] for column in self.sample)
        kind = f"{self.report.vendor.name} report" if self.report else "table"
        return f"long {kind}: {self.titles[self.value]} by {samples} and {self.titles[self.feature]}"


def declared_keys(titles: Sequence[str], options: ReadOptions) -> Keys | None:
    """Return the columns that the user names, or else those of a known report."""
    known = None if options.plain else next(filter(None, (_keys_of(each, titles) for each in REPORTS)), None)
    if not options.long_columns:
        return known
    given = selection.split_lists(options.long_columns, titles)
    if len(given) != 3:
        raise InputError(f"{option('long_columns')} takes SAMPLE,FEATURE,VALUE, not {','.join(given)!r}")
    parts = [given[0]] if given[0] in titles else given[0].split("+")
    *sample, feature, value = chosen = [_position(title, titles) for title in (*parts, *given[1:])]
    if len(set(chosen)) < len(chosen):
        raise InputError(f"{option('long_columns')} names a column twice")
    return Keys(titles, tuple(sample), feature, value, known.report if known else None)


def _keys_of(report: Report, titles: Sequence[str]) -> Keys | None:
    sample, feature, value = (titled(each, titles) for each in (report.sample, report.feature, report.value))
    if sample is None or feature is None or value is None:
        return None
    return Keys(titles, (sample,), feature, value, report)


def titled(wanted: Sequence[str], titles: Sequence[str]) -> int | None:
    return next((titles.index(title) for title in wanted if title in titles), None)


def _position(title: str, titles: Sequence[str]) -> int:
    if title not in titles:
        raise selection.UnknownColumnError("long_columns", title, titles)
    return titles.index(title)
