"""A large long table in delimited text, read and written a few rows at a time."""

import csv
import gzip
import zlib
from collections.abc import Iterator, Set
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from wideimpute.errors import InputError, option
from wideimpute.files.formats.decoding import is_gzipped
from wideimpute.files.formats.dialect import Dialect, RecordEditor
from wideimpute.files.formats.long import sources
from wideimpute.files.formats.long.parts import Part, TextPart
from wideimpute.files.formats.long.sources import Needed, Stream
from wideimpute.files.formats.records import split, stream_records
from wideimpute.files.formats.text import open_text
from wideimpute.files.sheet import Edits


class TextStream(Stream):
    def __init__(self, path: Path, dialect: Dialect, width: int) -> None:
        super().__init__(path)
        self.dialect = dialect
        self.width = width
        self.description = dialect.describe()
        self.decimal = dialect.decimal

    def parts(self, needed: Needed) -> Iterator[Part]:
        records = islice(enumerate(self._records()), 1, None)
        while part := self._part(islice(records, sources.ROWS_AT_ONCE), needed()):
            self.last_row = int(part.rows[-1])
            yield part

    def _part(self, records: Iterator[tuple[int, str]], columns: list[int]) -> TextPart | None:
        pick = itemgetter(*columns)
        separator = self.dialect.separator
        rows = []
        picked: list[str] = []
        for row, record in records:
            cells = split(record, separator)
            if len(cells) == self.width:
                rows.append(row)
                picked += pick(cells)
            elif record.strip():
                raise InputError(
                    f"{self.path}: {self.row_name(row)} has {len(cells)} cells, but row 1 has {self.width}"
                )
        if not rows:
            return None
        block = np.fromiter(picked, object, len(picked)).reshape(len(rows), -1)
        return TextPart(np.array(rows), dict(zip(columns, block.T, strict=True)), self.decimal)

    def _records(self) -> Iterator[str]:
        opener: Any = gzip.open if is_gzipped(self.path) else open
        try:
            with opener(self.whole_path, "rt", encoding=self.dialect.encoding, newline="") as lines:
                yield from stream_records(lines, self.dialect.separator, self.width)
        except UnicodeError as error:
            raise InputError(
                f"{self.path} is not all {self.dialect.encoding}; see {option('encoding')}"
            ) from error
        except (EOFError, zlib.error, csv.Error) as error:
            raise InputError(f"cannot read {self.path}: it is cut short or damaged") from error

    def _suits(self, path: Path) -> bool:
        return self.dialect.suits(self.path, path)

    def save(self, path: Path, edits: Edits, own_texts: Set[str]) -> None:
        with open_text(path, self.dialect.encoding) as stream:
            stream.writelines(
                RecordEditor(self.dialect, edits, own_texts.__contains__).rewritten(self._records())
            )

    def row_name(self, row: int) -> str:
        return f"row {row + 1}"
