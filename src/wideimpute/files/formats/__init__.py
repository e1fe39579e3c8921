"""File formats, chosen by the ending of the name."""

import os
from pathlib import Path

from wideimpute.errors import InputError, option
from wideimpute.files import size
from wideimpute.files.formats.decoding import is_gzipped
from wideimpute.files.formats.excel import ExcelSheet
from wideimpute.files.formats.h5ad import AnnDataSheet
from wideimpute.files.formats.head import read_head
from wideimpute.files.formats.long.opening import pivoted, streamed_parquet, streamed_text
from wideimpute.files.formats.parquet import PARQUET, ParquetSheet, parquet_file
from wideimpute.files.formats.text import TextSheet
from wideimpute.files.options import ReadOptions
from wideimpute.files.sheet import Sheet

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_USUAL_GZIP_RATIO = 5
# Formats that are not read, with the way to a CSV file.
_FOREIGN = {
    (".sav", ".zsav", ".por"): "an SPSS file; export it as CSV (File > Save As)",
    (".dta",): "a Stata file; export it as CSV (export delimited)",
    (".rds",): "an RDS file; export it as CSV from R (write.csv(readRDS(...), ...))",
    (".rdata", ".rda"): "an R workspace; export the table as CSV from R (write.csv)",
    (".sas7bdat", ".xpt"): "a SAS file; export it as CSV (PROC EXPORT)",
}


def open_sheet(source: str | os.PathLike[str], options: ReadOptions) -> Sheet:
    """Read a file's cells, pivoted if it is a long table. Any unknown ending is taken for delimited text."""
    path = Path(source)
    ending = path.suffix.lower()
    try:
        if path.is_dir():
            raise InputError(f"cannot read {path}: it is a folder")
        if path.is_file() and path.stat().st_size == 0:
            raise InputError(f"{path} is empty")
        for endings, advice in _FOREIGN.items():
            if ending in endings and path.exists():
                raise InputError(f"cannot read {path}: it is {advice}")
        if options.layer is not None and ending != ".h5ad":
            raise InputError(f"{option('layer')} is for AnnData, and {path} is no .h5ad file")
        if ending in WORKBOOKS:
            return pivoted(ExcelSheet.open(path, options), options)
        if options.sheet is not None:
            raise InputError(f"{option('sheet')} is for workbooks, and {path} is not one")
        if ending == ".h5ad":
            return pivoted(AnnDataSheet(path, options), options)
        return _open_parquet(path, options) if ending in PARQUET else _open_text(path, options)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


def _open_parquet(path: Path, options: ReadOptions) -> Sheet:
    with parquet_file(path) as file:
        rows = file.metadata.num_rows
        columns = file.metadata.num_columns
        if size.is_large(rows, columns) and (sheet := streamed_parquet(path, file, options)):
            return sheet
        size.check_room(path, rows, columns, options)
        return pivoted(ParquetSheet(path, file, options.decimal), options)


def _open_text(path: Path, options: ReadOptions) -> Sheet:
    likely_bytes = path.stat().st_size * (_USUAL_GZIP_RATIO if is_gzipped(path) else 1)
    head = read_head(path, options) if path.is_file() and likely_bytes >= size.LARGE_BYTES else None
    if head:
        if sheet := streamed_text(path, head, options):
            return sheet
        size.check_room(path, *head.likely_shape, options)
    return pivoted(TextSheet(path, options, head), options)
