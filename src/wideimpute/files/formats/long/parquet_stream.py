"""A large long table in Parquet, read by its needed columns and written a batch at a time."""

from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

import numpy as np

from wideimpute.data.frames.arrow import holds_whole_numbers
from wideimpute.files.formats.arrow_edits import edited_table, metadata_without
from wideimpute.files.formats.columnar import fills_by_column, has_fractions
from wideimpute.files.formats.long import sources
from wideimpute.files.formats.long.parts import ArrowPart, Part
from wideimpute.files.formats.long.sources import Needed, Stream
from wideimpute.files.formats.parquet import PARQUET, compression, parquet_file, writer_settings
from wideimpute.files.sheet import Edits


class ParquetStream(Stream):
    description = "Parquet"

    def __init__(self, path: Path, decimal: str | None) -> None:
        super().__init__(path)
        self.decimal = decimal or "."

    def parts(self, needed: Needed) -> Iterator[Part]:
        with parquet_file(self.whole_path) as file:
            titles = file.schema_arrow.names
            for group in range(file.num_row_groups):
                columns = needed()
                wanted = [titles[column] for column in columns]
                for batch in file.iter_batches(sources.ROWS_AT_ONCE, [group], wanted, use_threads=False):
                    rows = self.last_row + 1 + np.arange(len(batch))
                    self.last_row += len(batch)
                    yield ArrowPart(rows, {n: batch.column(titles[n]) for n in columns}, self.decimal)

    def _suits(self, path: Path) -> bool:
        return path.suffix.lower() in PARQUET

    def save(self, path: Path, edits: Edits, own_texts: Set[str]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        with parquet_file(self.whole_path) as file:
            schema = _widened(file.schema_arrow, edits)
            codecs = compression(file.metadata, schema.names)
            with pq.ParquetWriter(path, schema, compression=codecs, **writer_settings(schema)) as writer:

                def write(rows: Any, own: Edits) -> None:
                    writer.write_table(edited_table(schema, rows.cast(schema).columns, own).cast(schema))

                start = 0
                for batch in file.iter_batches(8 * sources.ROWS_AT_ONCE):
                    write(pa.table(batch), _within(edits, start, len(batch)))
                    start += len(batch)
                if edits.added_rows:
                    write(schema.empty_table(), Edits({}, added_rows=edits.added_rows))

    def row_name(self, row: int) -> str:
        return f"row {row}"


def _widened(schema: Any, edits: Edits) -> Any:
    """Return a schema that holds the fills of every batch, and the empty cells of added rows."""
    import pyarrow as pa

    fills = {column: values for column, _, values in fills_by_column(edits)}
    retyped = set()
    for column, field in enumerate(schema):
        added = (row.get(column) for row in edits.added_rows)
        if holds_whole_numbers(field.type) and has_fractions([*fills.get(column, ()), *added]):
            field = field.with_type(pa.float64())
            retyped.add(field.name)
        schema = schema.set(column, field.with_nullable(field.nullable or bool(edits.added_rows)))
    return schema.with_metadata(metadata_without(schema, retyped))


def _within(edits: Edits, start: int, count: int) -> Edits:
    """Return the edits of so many rows, as if the `start` rows before them were not there."""
    rows = range(start + 1, start + count + 1)
    cells = {row - start: edits.cells[row] for row in rows if row in edits.cells}
    return Edits(cells, frozenset(row - start for row in edits.dropped_rows.intersection(rows)))
