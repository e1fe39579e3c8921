"""The first lines of a large text file, which tell what it is before it is read."""

import codecs
import gzip
import zlib
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple

from wideimpute.errors import InputError
from wideimpute.files.formats.decoding import decode, find_separator, is_gzipped
from wideimpute.files.options import ReadOptions

_BYTES = 2**16
_LONGEST_LINE = 2**24


class Head(NamedTuple):
    lines: list[str]
    encoding: str
    separator: str
    likely_shape: tuple[int, int]
    """The whole file's rows and columns, if it goes on as it starts."""


def read_head(path: Path, options: ReadOptions) -> Head | None:
    """Return None if the start makes no sense. Reading the whole file then names the cause."""
    try:
        with path.open("rb") as raw:
            stream: Any = gzip.GzipFile(fileobj=raw) if is_gzipped(path) else raw
            header = stream.readline(_LONGEST_LINE)
            content = header + stream.read(_BYTES) + stream.readline(_LONGEST_LINE)
            if content.startswith(codecs.BOM_UTF16_LE):  # Its line ends have a second byte.
                content += stream.read(len(content) % 2)
        # gzip reads far ahead, so the file's position would not tell.
        share = min(len(gzip.compress(content) if is_gzipped(path) else content) / path.stat().st_size, 1)
        encoding, lines = decode(content, path, options.encoding)
    except (EOFError, zlib.error, InputError):
        return None
    lines[0] = lines[0].removeprefix("\ufeff")
    separator = find_separator(lines, path, options.separator)
    rows = (len(lines) - 1) * len(content) / max(len(content) - len(header), 1) / share
    columns = median_low(line.count(separator) for line in lines) + 1
    return Head(lines, encoding, separator, (round(rows), columns))
