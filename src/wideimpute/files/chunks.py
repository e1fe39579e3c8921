"""A Parquet file filled by a fitted imputer a few rows at a time, so that its size does not matter."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from wideimpute.arrays import Ints
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.files.editing import file_edits
from wideimpute.files.formats.arrow_edits import metadata_without
from wideimpute.files.formats.parquet import (
    PARQUET,
    ParquetSheet,
    compression,
    parquet_file,
    writer_settings,
)
from wideimpute.files.layouts.layout import layout_of
from wideimpute.files.layouts.model import Model, feature_names, options_for
from wideimpute.files.options import ReadOptions
from wideimpute.files.reading import table_in
from wideimpute.runtime.atomic import replacing
from wideimpute.runtime.memory import check_memory
from wideimpute.runtime.progress import Counter, Progress

CHUNK_CELLS = 5_000_000
LEAST_ROWS = 1_000
"""With fewer, the work that each column costs would outweigh that of its cells."""


@dataclass(frozen=True)
class Chunks:
    path: Path
    model: Model
    options: ReadOptions
    ends: list[int]
    """The row after each chunk."""

    def rewrite(self, output: Path, fill: Callable[[Table, int], Table], progress: Progress | None) -> None:
        """Write the file with each chunk as `fill` returns it, given the chunk and its first row."""
        from pyarrow import feather

        counter = Counter(progress, self.ends[-1])
        with (
            parquet_file(self.path) as file,
            replacing(output) as draft,
            # A late chunk may widen a column's type, so all wait on disk until the schema is known.
            TemporaryDirectory(prefix=".", dir=draft.parent) as folder,
        ):
            schema = None
            parts = []
            for start, rows in self._rows(file):
                edited = self._edited(file, rows, start, fill)
                schema = edited.schema if schema is None else _widest(schema, edited.schema)
                parts.append(Path(folder, str(start)))
                feather.write_feather(edited, parts[-1], compression="uncompressed")
                counter.add(len(rows))
            _join(parts, schema, file.metadata, draft)

    def _rows(self, file: Any) -> Iterator[tuple[int, Any]]:
        import pyarrow as pa

        batches = file.iter_batches(self.ends[0], use_threads=False)
        held = file.schema_arrow.empty_table()
        for start, stop in pairwise([0, *self.ends]):
            while len(held) < stop - start:
                held = pa.concat_tables([held, pa.Table.from_batches([next(batches)], held.schema)])
            yield start, held[: stop - start].combine_chunks()
            held = held[stop - start :]

    def _edited(self, file: Any, rows: Any, start: int, fill: Callable[[Table, int], Table]) -> Any:
        sheet = ParquetSheet(self.path, file, self.options.decimal, rows)
        sheet.rows_before = start
        filled = fill(table_in(sheet, self.options, self.model), start)
        layout = layout_of(filled)
        assert layout is not None
        return sheet.edited(file_edits(filled, layout))


def plan_chunks(
    path: Path, output: Path, model: Model, subject: Hashable | None, options: ReadOptions
) -> Chunks | None:
    """Cut a large file between subjects. Return None if it is small, or can be understood only as a whole."""
    if not path.is_file() or path.suffix.lower() not in PARQUET or output.suffix.lower() not in PARQUET:
        return None
    if _needs_all_rows(options):
        return None
    with parquet_file(path) as file:
        names = file.schema_arrow.names
        count = file.metadata.num_rows
        step = max(CHUNK_CELLS // max(len(names), 1), LEAST_ROWS)
        # Only where the model's features are columns is each row a sample.
        if count < 2 * step or set(names).isdisjoint(feature_names(model)):
            return None
        allowed = _between_subjects(file, str(subject)) if subject in names else np.arange(1, count + 1)
    wanted = np.linspace(0, count, count // step + 1)[1:]
    ends = np.unique(allowed[np.searchsorted(allowed, wanted)])
    if (longest := int(np.diff(ends, prepend=0).max())) > 2 * step:
        _check_room(path, subject, (longest, len(names)))
    return Chunks(path, model, replace(options_for(model, options, path), samples_in="rows"), ends.tolist())


def _needs_all_rows(options: ReadOptions) -> bool:
    chooses = options.samples or options.min_observed or options.drop_sparse or options.skip_rows
    joins = options.annotations or options.limits or options.unmeasured or options.sheet
    return bool(chooses or joins or options.long_columns or options.samples_in == "columns")


def _between_subjects(file: Any, subject: str) -> Ints:
    """Return each row count before which all the subjects so far have had their last row."""
    codes = file.read([subject]).column(0).to_pandas().factorize()[0]
    rows = np.arange(len(codes))
    last = np.zeros(codes.max() + 2, np.int64)
    np.maximum.at(last, codes, rows)
    return np.flatnonzero(np.maximum.accumulate(np.where(codes < 0, rows, last[codes])) == rows) + 1


def _check_room(path: Path, subject: Hashable, largest: tuple[int, int]) -> None:
    try:
        check_memory(largest)
    except InputError as error:
        raise InputError(
            f"{path}: a subject's rows are filled together, but lie so far apart that {error}; "
            f"sort the file by {subject!r}"
        ) from error


def _widest(schema: Any, other: Any) -> Any:
    """Return the schema that holds both chunks."""
    import pyarrow as pa

    retyped = set()
    fields = list(schema)
    for position, (field, rival) in enumerate(zip(schema, other, strict=True)):
        if field.type != rival.type:
            pair = [pa.schema([field]), pa.schema([rival])]
            fields[position] = pa.unify_schemas(pair, promote_options="permissive").field(0)
            retyped.add(field.name)
    return pa.schema(fields, metadata_without(schema, retyped)) if retyped else schema


def _join(parts: list[Path], schema: Any, about: Any, draft: Path) -> None:
    from pyarrow import feather, parquet

    codecs = compression(about, schema.names)
    with parquet.ParquetWriter(draft, schema, compression=codecs, **writer_settings(schema)) as writer:
        for part in parts:
            rows = feather.read_table(part, memory_map=False)
            writer.write_table(rows if rows.schema == schema else rows.cast(schema, safe=False))
            part.unlink()
