"""A file to bytes and lines, and the mark between their cells."""

import codecs
import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import Path

from charset_normalizer import from_bytes
from clevercsv import Detector

from wideimpute.errors import InputError, option
from wideimpute.files import size

SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
SEPARATOR_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SAMPLED_LINES = 12
_SAMPLED_LENGTH = 10_000
_UNCHECKED_BYTES = 2**27


def stem_and_ending(path: Path) -> tuple[str, str]:
    """Split a file's name before the ending that names its format, which .gz may follow."""
    suffixes = "".join(path.suffixes[-2 if is_gzipped(path) else -1 :])
    return path.name.removesuffix(suffixes), suffixes


def ending(path: Path) -> str:
    """Return the ending that names the format, in lower case and without any .gz."""
    return stem_and_ending(path)[1].lower().removesuffix(".gz")


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def read_bytes(path: Path) -> bytes:
    """Return a file's content, unpacked if its name ends in .gz."""
    size.check_bytes(path, path.stat().st_size)
    if not path.is_file():  # A pipe has no size to ask for.
        with path.open("rb") as pipe:
            size.check_bytes(path, len(content := pipe.read(size.MAX_BYTES + 1)))
        return content
    if not is_gzipped(path):
        return path.read_bytes()
    try:
        with gzip.open(path) as stream:
            start = stream.read(_UNCHECKED_BYTES)
            size.check_bytes(
                path, stream.seek(size.MAX_BYTES + 1)
            )  # Seeking unpacks without keeping anything.
            if len(start) < _UNCHECKED_BYTES:
                return start
            stream.seek(0)
            return stream.read()
    except (EOFError, zlib.error) as error:
        raise InputError(f"cannot read {path}: the gzip data is cut short or damaged") from error


def decode(content: bytes, path: Path, encoding: str | None) -> tuple[str, list[str]]:
    """Return the encoding, and the lines with their own ends and any byte-order mark."""
    unreadable = InputError(f"{path} is not a table, or not in a known encoding; see {option('encoding')}")
    if encoding is None:
        # Numbers are no language, so no chunk of them is judged as one: the first code page that fits wins.
        matches = from_bytes(
            content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        )
        if (match := matches.best()) is None:
            raise unreadable
        encoding = match.encoding
    if encoding in ("utf_16", "utf_32"):  # Naming the byte order keeps it, and the mark, in the output.
        encoding += "_le" if content.startswith(codecs.BOM_LE) else "_be"
    try:
        lines = list(io.TextIOWrapper(io.BytesIO(content), encoding, newline=""))
    except LookupError as error:
        raise InputError(f"{option('encoding', encoding)} is unknown") from error
    except UnicodeError as error:
        raise unreadable from error
    if any("\0" in line for line in lines):
        raise unreadable
    if not any(line.strip("\ufeff \t\r\n") for line in lines):
        raise InputError(f"{path} is empty")
    return encoding, lines


def find_separator(lines: Sequence[str], path: Path, given: str | None) -> str:
    if given is not None:
        return _named_separator(given)
    sample = "".join(lines[:: len(lines) // _SAMPLED_LINES + 1])[:_SAMPLED_LENGTH]
    dialect = Detector().detect(sample, list(SEPARATOR_NAMES), method="consistency")
    # One column has no separator.
    return dialect.delimiter if dialect and dialect.delimiter else SEPARATORS.get(ending(path), "\t")


def _named_separator(name: str) -> str:
    separator = {"\\t": "\t", **{name: mark for mark, name in SEPARATOR_NAMES.items()}}.get(name, name)
    if len(separator) != 1 or separator in '"\r\n.-' or separator.isalnum():
        raise InputError(f"{option('separator')} is one punctuation mark or 'tab', not {name!r}")
    return separator
