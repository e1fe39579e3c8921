"""A `Table` to a file: the input with its gaps filled."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wideimpute.data.frames import open_source
from wideimpute.data.frames.anndata_frames import is_anndata
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.files import editing
from wideimpute.files.converting import check_conversion, convert
from wideimpute.files.formats.columnar import ColumnSheet, frame_columns
from wideimpute.files.formats.decoding import stem_and_ending
from wideimpute.files.formats.h5ad import write_anndata
from wideimpute.files.formats.long.sheet import LongSheet
from wideimpute.files.layouts.layout import Layout, layout_of
from wideimpute.files.layouts.outline import Outline
from wideimpute.files.sheet import Edits, Sheet, as_text
from wideimpute.runtime.atomic import replacing


class _Output(NamedTuple):
    sheet: Sheet
    outline: Outline
    edits: Edits


def write_table(table: Any, path: str | os.PathLike[str], *, layer: str | None = None) -> None:
    """Write a table, whole or not at all.

    A table from `read_table` gives its file back with only the changed cells rewritten, and with any
    features that a fitted imputer added. Any other is written with its samples' names, its annotations
    and its features in columns.

    Parameters
    ----------
    table : Table or AnnData
    path : path
        Its ending picks the format: .csv, .tsv or .txt (each also with .gz), .xlsx, .parquet,
        or the input's own. An AnnData goes to .h5ad whole, with all its layers.
    layer : str, optional
        The layer of an AnnData to write as a table. By default, X.

    Raises
    ------
    InputError
        If the path is the input, cannot be written, or names a format that cannot hold the table.
    """
    path = Path(path)
    if is_anndata(table) and path.suffix.lower() == ".h5ad":
        _write_whole(table, path)
        return
    if layer is not None or not isinstance(table, Table):
        table = open_source(table, layer=layer).table
    layout = layout_of(table)
    check_destination(path, layout.inputs if layout else ())
    if layout:
        output = _from_file(layout, editing.file_edits(table, layout), path)
    else:
        output = _from_memory(table, path)
    with replacing(path) as draft:
        if output.sheet.keeps_format(path, output.edits):
            output.sheet.save(draft, output.edits)
        else:
            convert(*output, path, draft)
    if layout:
        layout.grid.release()


def _write_whole(data: Any, path: Path) -> None:
    check_destination(path, [Path(data.filename)] if data.isbacked else ())
    with replacing(path) as draft:
        write_anndata(data.to_memory() if data.isbacked else data, draft)


def default_output(source: Path, ending: str | None = None) -> Path:
    """Return NAME.imputed.EXT beside the input, by default with the input's ending if that can be written."""
    stem, own = stem_and_ending(source)
    ending = ending or (".xlsx" if own.lower() in (".xls", ".xlsb", ".ods") else own)
    return source.with_name(f"{stem}.imputed{ending}")


def check_destination(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that cannot be written, or that leads to an input."""
    try:
        folder = path.resolve().parent
        if not folder.is_dir():
            raise InputError(f"cannot write {path}: the folder {path.parent} does not exist")
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"cannot write {path}: it is an input; choose another name")
        if path.exists() and not path.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from error
    if not os.access(folder, os.W_OK | os.X_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"cannot write {path}: permission denied; choose another place")


def check_output(table: Table, path: Path) -> None:
    """Refuse now what `write_table` would refuse after the work."""
    layout = layout_of(table)
    check_destination(path, layout.inputs if layout else ())
    if layout is None:
        _from_memory(table, path)
    elif layout.grid.sheet.locked:  # Only then does it matter where the fills will go.
        wanted = table.gaps & (True if table.to_fill is None else table.to_fill)
        _from_file(
            layout, editing.file_edits(replace(table, values=np.where(wanted, 0, table.values)), layout), path
        )
    else:
        _from_file(layout, editing.drops(layout), path)


def plain_frame(table: Table) -> pd.DataFrame:
    """Return the samples' names, the annotations and the features, side by side."""
    parts = [pd.DataFrame({"sample": table.samples})] if table.samples else []
    if table.annotations is not None:
        annotations = table.annotations.reset_index(drop=True)
        named = any(
            list(map(as_text, column)) == list(table.samples or ()) for column in frame_columns(annotations)
        )
        parts = [annotations] if named else [*parts, annotations]
    return pd.concat([*parts, table.to_frame().reset_index(drop=True)], axis=1)


def _from_file(layout: Layout, edits: Edits, path: Path) -> _Output:
    """Return what to write, if the path's format can hold it."""
    sheet = layout.grid.sheet
    unpivoted = sheet.unpivoted(edits) if isinstance(sheet, LongSheet) else None
    output = _Output(*unpivoted) if unpivoted else _Output(sheet, layout.grid.outline, edits)
    if output.sheet.keeps_format(path, output.edits):
        output.sheet.check_edits(output.edits)
    else:
        check_conversion(*output, path)
    return output


def _from_memory(table: Table, path: Path) -> _Output:
    frame = plain_frame(table)
    titles = [str(title) for title in frame.columns]
    outline = Outline(0, titles, np.arange(1, len(frame) + 1), np.arange(len(titles)), False)
    output = _Output(ColumnSheet(Path(), titles, frame_columns(frame)), outline, Edits({}))
    check_conversion(*output, path)
    return output
