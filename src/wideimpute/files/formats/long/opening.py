"""Whether a file is a long table: from its first rows if it is large, and else from all its cells."""

from pathlib import Path
from typing import Any

from wideimpute.errors import InputError
from wideimpute.files.formats.dialect import Dialect
from wideimpute.files.formats.head import Head
from wideimpute.files.formats.long import detection
from wideimpute.files.formats.long.keys import Keys, declared_keys
from wideimpute.files.formats.long.parquet_stream import ParquetStream
from wideimpute.files.formats.long.sheet import LongSheet
from wideimpute.files.formats.long.sources import SheetSource
from wideimpute.files.formats.long.text_stream import TextStream
from wideimpute.files.formats.records import split
from wideimpute.files.layouts.outline import find_outline
from wideimpute.files.layouts.vendors import refusal_for
from wideimpute.files.options import ReadOptions
from wideimpute.files.sheet import Sheet
from wideimpute.files.tokens import decimal_mark


def pivoted(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Return a long table with its samples in rows, and any other as it is."""
    if not options.long_columns and (_is_said_wide(options) or not detection.could_be_long(sheet)):
        return sheet
    try:
        outline = find_outline(sheet, options)
    except InputError:
        if options.long_columns:
            raise
        return sheet
    keys = declared_keys(outline.titles, options)
    # Reports that cannot be pivoted are refused later, with better advice.
    advised = not options.plain and refusal_for(outline.titles)
    if keys is None and not advised:
        keys = detection.Candidates(sheet, outline).keys()
    return sheet if keys is None else LongSheet(SheetSource(sheet, outline, keys.value), keys, options)


def streamed_text(path: Path, head: Head, options: ReadOptions) -> Sheet | None:
    if head.lines[0].count(head.separator) > detection.WIDEST and not options.long_columns:
        return None
    titles, *rows = (split(line, head.separator) for line in head.lines)
    if options.skip_rows or any(len(row) != len(titles) for row in rows[:1]):
        return None
    if (keys := _keys([title.strip() for title in titles], options)) is None:
        return None
    values = (row[keys.value] for row in rows if len(row) == len(titles))
    dialect = Dialect(
        head.encoding, head.separator, options.decimal or decimal_mark(values, path, head.separator)
    )
    return LongSheet(TextStream(path, dialect, len(titles)), keys, options)


def streamed_parquet(path: Path, file: Any, options: ReadOptions) -> Sheet | None:
    if file.metadata.num_columns > detection.WIDEST or not (keys := _keys(file.schema_arrow.names, options)):
        return None
    return LongSheet(ParquetStream(path, options.decimal), keys, options)


def _keys(titles: list[str], options: ReadOptions) -> Keys | None:
    if _is_said_wide(options) and not options.long_columns:
        return None
    return declared_keys(titles, options) or detection.keys_by_title(titles)


def _is_said_wide(options: ReadOptions) -> bool:
    return options.samples_in is not None or options.header is False
