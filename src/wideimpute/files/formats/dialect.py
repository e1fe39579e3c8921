"""How delimited text spells its cells, and its records with edits in them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from wideimpute.data.literal import as_literal
from wideimpute.files.formats.decoding import SEPARATOR_NAMES, ending
from wideimpute.files.formats.records import raw_fields, split
from wideimpute.files.sheet import Edits


class Dialect(NamedTuple):
    encoding: str
    separator: str
    decimal: str

    def describe(self) -> str:
        name = SEPARATOR_NAMES.get(self.separator, repr(self.separator))
        commas = ", decimal commas" if self.decimal == "," else ""
        return f"{name}-separated text{commas}, {self.encoding.upper().replace('_', '-')}"

    def suits(self, source: Path, output: Path) -> bool:
        """Tell whether the output's ending allows this separator."""
        if ending(output) in (ending(source) or ".imputed", ".txt"):
            return True
        return self.separator in {".csv": ",;", ".tsv": "\t", ".tab": "\t"}.get(ending(output), "")

    def field(self, value: Any) -> str:
        text = value if isinstance(value, str) else repr(value).replace(".", self.decimal)
        special = self.separator in text or '"' in text or "\n" in text or "\r" in text
        return '"' + text.replace('"', '""') + '"' if special else text


class RecordEditor:
    """Text that the file `holds` is copied as it is, and no other may be a formula."""

    def __init__(self, dialect: Dialect, edits: Edits, holds: Callable[[str], bool]) -> None:
        self.dialect = dialect
        self.edits = edits
        self.holds = holds
        self._line_end = ""

    def rewritten(self, records: Iterable[str], start: int = 0) -> Iterator[str]:
        """Yield the text that takes the place of each record, from this row on."""
        edits = self.edits
        for row, record in enumerate(records, start):
            self._line_end = self._line_end or _line_end(record)
            text = self._edited(row, record) if row in edits.cells or edits.dropped_columns else record
            text = "" if row in edits.dropped_rows else text
            if row == edits.last_row and edits.added_rows:
                width = len(split(record, self.dialect.separator))
                added = [self._added(cells, width) for cells in edits.added_rows]
                text = _with_lines(text, added, _line_end(record) or self._line_end)
            yield text

    def fields(self, values: Sequence[Any]) -> list[str]:
        if self.dialect.decimal == "." and set(map(type, values)) == {float}:
            return list(map(repr, values))
        return list(map(self._field, values))

    def _field(self, value: Any) -> str:
        return self.dialect.field(
            value if isinstance(value, str) and self.holds(value) else as_literal(value)
        )

    def _edited(self, row: int, record: str) -> str:
        edits = self.edits
        fields = raw_fields(record, self.dialect.separator)
        columns, values = edits.cells.get(row, ((), ()))
        shift = row == edits.first_row and edits.short_header
        fields += [""] * (max(columns, default=-1) + 1 - shift - len(fields))
        for column, field in zip(columns, self.fields(values), strict=True):
            fields[column - shift] = field
        if dropped := edits.dropped_in(row):
            fields = [field for column, field in enumerate(fields) if column not in dropped]
        return self.dialect.separator.join(fields) + _line_end(record)

    def _added(self, cells: Mapping[int, Any], width: int) -> str:
        kept = (column for column in range(width) if column not in self.edits.dropped_columns)
        return self.dialect.separator.join(self._field(cells.get(column, "")) for column in kept)


def _line_end(record: str) -> str:
    return record[len(record.rstrip("\r\n")) :]


def _with_lines(record: str, lines: Sequence[str], end: str) -> str:
    """Return a record followed by more lines. If it had no line end, the last of them has none."""
    if record and not _line_end(record):
        return (end or "\n").join([record, *lines])
    return record + "".join(line + end for line in lines)
