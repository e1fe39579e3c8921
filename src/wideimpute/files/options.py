"""How to read a table: the keywords of `read_table`, which are also every command's options."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

from wideimpute.checks import check_choice, check_count
from wideimpute.errors import InputError, option


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table.

    Parameters
    ----------
    target
        The outcome columns. They are never filled and never predictors. Repeat it, or use commas.
    subject
        The column that tells which samples come from one person or animal, if it is not recognised.
        "none" denies the one that would be.
    batch
        The column of batches, plates or plexes, if it is not recognised. "none" denies the one that would be.
    unmeasured
        Blocks of gaps that were never measured, and so are not low values: COLUMNS, or
        COLUMNS@BATCH=A,B. "none" denies those that would be found.
    exclude
        Columns that pass through untouched: names, patterns or FIRST:LAST. Repeat it, or use commas.
    features
        The only columns to fill and predict from: names, patterns or FIRST:LAST.
    fill
        The only columns to fill, while all features predict: names, patterns or FIRST:LAST.
    categorical
        Columns to fill and predict from as categories: names, patterns or FIRST:LAST.
    samples
        Use only the samples with these values, as COLUMN=A,B. The others pass through.
    include_controls
        Treat QC, blank and standard samples like any other.
    annotations
        A table of labels and groups, joined by sample name.
    na_values
        More cell values that mean a gap, such as 0 or -999. "none" says that such codes are values.
    limits
        The detection limits of cells such as ND: a number, COLUMN=NUMBER, or a table of them.
    min_observed
        Leave a feature unfilled unless some group of samples has this count, or share (0.5, 50%),
        of observed values. By default it takes 3 in the whole table; 0 keeps every feature.
    drop_sparse
        Leave those features out of the output.
    samples_in
        Whether each row or each column is a sample.
    long_columns
        The three columns of a long table, if they are not recognised: SAMPLE,FEATURE,VALUE.
    plain
        Do not recognise vendors' layouts.
    sheet
        The workbook's sheet, by name or by number from 1. By default, the first that holds numbers.
    layer
        The layer of an AnnData file to read and fill, or X. By default, that of the model, or else X.
    header
        Whether the table starts with names. Without them, columns are called 1, 2, 3 and so on.
    skip_rows
        The number of rows above the table, if they are not recognised.
    separator
        The character between cells, or "tab", if it is not recognised.
    decimal
        The decimal mark, if it is ambiguous.
    encoding
        The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
    """

    target: tuple[str, ...] = ()
    subject: str | None = None
    batch: str | None = None
    unmeasured: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    fill: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    samples: tuple[str, ...] = ()
    include_controls: bool = False
    annotations: Path | None = None
    na_values: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    min_observed: str | None = None
    drop_sparse: bool = False
    samples_in: Literal["rows", "columns"] | None = None
    long_columns: tuple[str, ...] = ()
    plain: bool = False
    sheet: str | None = None
    layer: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        # From Python, one name may stand for a list of them, and a number for its text.
        for name in (field.name for field in fields(self) if field.default == ()):
            given = getattr(self, name)
            if isinstance(given, dict):
                given = [f"{key}={value}" for key, value in given.items()]
            elif isinstance(given, str | int | float | Path):
                given = [given]
            object.__setattr__(self, name, () if given is None else tuple(map(str, given)))
        for name in ("subject", "batch", "min_observed", "sheet"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))
        if self.samples_in is not None:
            check_choice(option("samples_in"), self.samples_in, ("rows", "columns"))
        if self.decimal not in (None, ".", ","):
            raise InputError(f"{option('decimal')} is '.' or ',', not {self.decimal!r}")
        if self.skip_rows is not None:
            check_count(option("skip_rows"), self.skip_rows, 0)


def see(*settings: str) -> str:
    """List settings that may help, as this user types them."""
    *others, last = map(option, settings)
    return f"{', '.join(others)} and {last}" if others else last
