"""Delimited text. Lines are kept as they came, so that writing changes nothing but the fills."""

import csv
import gzip
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from wideimpute.arrays import Ints
from wideimpute.data.literal import from_literal
from wideimpute.errors import InputError
from wideimpute.files.fills import Fills
from wideimpute.files.formats.decoding import decode, find_separator, is_gzipped, read_bytes
from wideimpute.files.formats.dialect import Dialect, RecordEditor
from wideimpute.files.formats.head import Head
from wideimpute.files.formats.lines import FileLines
from wideimpute.files.formats.parsing import parse_records, scan_records, swap_for_float
from wideimpute.files.formats.records import join_records, split
from wideimpute.files.formats.splicing import splice
from wideimpute.files.options import ReadOptions
from wideimpute.files.sheet import Edits, Sheet
from wideimpute.files.size import check_shape
from wideimpute.files.tokens import decimal_mark

_CELLS_AT_ONCE = 10_000
_CELLS_AT_ONCE_IF_LARGE = 200_000


class TextSheet(Sheet):
    def __init__(self, path: Path, options: ReadOptions, head: Head | None = None) -> None:
        """A file is large if its `head` was looked at first."""
        self.large = head is not None
        on_disk = head and head.encoding.lower() in ("utf_8", "utf-8") and not is_gzipped(path)
        lines: Sequence[str] | None = FileLines.open(path) if on_disk else None
        if isinstance(lines, FileLines):
            encoding, self.mark = options.encoding or "utf_8", lines.mark
        else:
            encoding, self.mark, lines = _read_lines(path, options.encoding)
        self.separator = find_separator(lines, path, options.separator)
        self.records, self.widths = join_records(lines, self.separator, path)
        super().__init__(path, len(self.records), int(self.widths.max()))
        self.decimal = options.decimal or decimal_mark(self._some_cells(), path, self.separator)
        self._swap = swap_for_float(self.decimal)
        self._step = (_CELLS_AT_ONCE_IF_LARGE if self.large else _CELLS_AT_ONCE) // self.shape[1] + 1
        self._parse()
        self.dialect = Dialect(encoding, self.separator, self.decimal)
        self.description = self.dialect.describe()

    def _some_cells(self) -> Iterator[str]:
        for record in self.records[:: len(self.records) // 40 + 1]:
            cells = split(record, self.separator)
            yield from cells[:: len(cells) // 100 + 1]

    def _parse(self) -> None:
        rows, width = self.codes.shape
        parse = scan_records if self.large else parse_records
        step = self._step
        records = iter(self.records)
        known = len(self.words.texts)
        for start in range(0, rows, step):
            found = parse(list(islice(records, step)), width, self.separator, self.decimal, self.words)
            self.numbers[start : start + step], self.codes[start : start + step] = found
        self.words.texts[known:] = [
            from_literal(word.translate(self._swap)) for word in self.words.texts[known:]
        ]
        self._read_numbers_in_words(self.decimal)

    def cells(self, row: int, columns: Sequence[int]) -> list[Any]:
        cells = split(self.records[row], self.separator)
        return [cells[column] if column < len(cells) else "" for column in columns]

    def column(self, rows: Ints, column: int) -> list[Any]:
        wanted = set(rows.tolist())
        records = (record for row, record in enumerate(self.records) if row in wanted)
        # Without quotes, the cells further right need not be split.
        leading = (
            split(record, self.separator)
            if '"' in record
            else record.rstrip("\r\n").split(self.separator, column + 1)
            for record in records
        )
        return [cells[column] if column < len(cells) else "" for cells in leading]

    def holds(self, text: str) -> bool:
        """Tell whether some cell of the file is spelt so."""
        return text.translate(self._swap) in self.words

    def keeps_format(self, path: Path, edits: Edits) -> bool:
        return self.dialect.suits(self.path, path)

    def save(self, path: Path, edits: Edits) -> None:
        editor = RecordEditor(self.dialect, edits, self.holds)
        with open_text(path, self.dialect.encoding) as stream:
            stream.write(self.mark)
            records = iter(self.records)
            for start in range(0, len(self.records), self._step):
                lines = list(islice(records, self._step))
                spliced = self._spliced(start, lines, editor)
                stream.writelines([spliced] if spliced else editor.rewritten(lines, start))

    def _spliced(self, start: int, lines: list[str], editor: RecordEditor) -> str | None:
        edits = editor.edits
        if not self.large or not isinstance(edits.cells, Fills) or edits.drops or edits.added_rows:
            return None
        assert self.widths is not None
        stop = start + len(lines)
        rows, columns, values = edits.cells.in_rows(start, stop)
        return splice(
            lines, self.widths[start:stop], self.separator, (rows - start, columns), editor.fields(values)
        )


def _read_lines(path: Path, encoding: str | None) -> tuple[str, str, list[str]]:
    """Return the encoding, any byte-order mark, and the lines."""
    content = read_bytes(path)
    check_shape(path, max(content.count(b"\n"), content.count(b"\r")), 1)
    encoding, lines = decode(content, path, encoding)
    mark = "\ufeff" if lines[0].startswith("\ufeff") else ""
    lines[0] = lines[0].removeprefix(mark)
    return encoding, mark, lines


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    with ExitStack() as stack:
        binary: Any = stack.enter_context(path.open("wb"))
        if is_gzipped(path):
            binary = stack.enter_context(gzip.GzipFile("", "wb", 6, binary, mtime=0))
        try:
            yield stack.enter_context(io.TextIOWrapper(binary, encoding, newline=""))
        except UnicodeEncodeError as error:
            letters = error.object[error.start : error.end]
            raise InputError(
                f"a file in {encoding} cannot hold {letters!r}; write .xlsx or .parquet"
            ) from error


def write_text(path: Path, rows: Iterable[Sequence[str]], separator: str) -> None:
    with open_text(path, "utf_8") as stream:
        csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(rows)
