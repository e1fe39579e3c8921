"""A large long table in Parquet, read by its needed columns and written a batch at a time."""

from collections.abc import Iterator, Set
from pathlib import Path
from typing import Any

import numpy as np

from wideimpute.arrays import Ints
from wideimpute.data.frames.arrow import holds_whole_numbers, with_fills
from wideimpute.files.formats.columnar import fills_by_column, has_fractions, require
from wideimpute.files.formats.long import sources
from wideimpute.files.formats.long.parts import ArrowPart, Part
from wideimpute.files.formats.long.sources import Needed, Stream
from wideimpute.files.formats.parquet import compression, metadata_without, parquet_file, without_rows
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
        return path.suffix.lower() in (".parquet", ".pq")

    def save(self, path: Path, edits: Edits, own_texts: Set[str]) -> None:
        arrow = require("pyarrow", "pyarrow")
        start = 0
        fills = {column: (rows, values) for column, rows, values in fills_by_column(edits)}
        dropped = np.array(sorted(edits.dropped_rows), np.int64) - 1
        with parquet_file(self.whole_path) as file:
            schema = self._widened(file.schema_arrow, fills, edits)
            codecs = compression(file.metadata, schema.names)
            with require("pyarrow.parquet", "pyarrow").ParquetWriter(
                path, schema, compression=codecs
            ) as writer:
                for batch in file.iter_batches(8 * sources.ROWS_AT_ONCE):
                    table = arrow.table(batch).cast(schema)
                    stop = start + len(batch)
                    for column, (rows, values) in fills.items():
                        here = np.flatnonzero((rows >= start) & (rows < stop))
                        if len(here):
                            cells = with_fills(
                                table[column], rows[here] - start, [values[n] for n in here], False
                            )
                            table = table.set_column(column, schema.field(column), cells)
                    writer.write_table(
                        without_rows(table, dropped[(dropped >= start) & (dropped < stop)] - start)
                    )
                    start = stop
                if edits.added_rows:
                    writer.write_table(self._added(schema, edits))

    def _widened(self, schema: Any, fills: dict[int, tuple[Ints, list[Any]]], edits: Edits) -> Any:
        """Return a schema that holds the fills, and the empty cells of added rows."""
        arrow = require("pyarrow", "pyarrow")
        retyped = set()
        for column, field in enumerate(schema):
            added = (row.get(column) for row in edits.added_rows)
            if holds_whole_numbers(field.type) and has_fractions([*fills.get(column, ((), ()))[1], *added]):
                field = field.with_type(arrow.float64())
                retyped.add(field.name)
            schema = schema.set(column, field.with_nullable(field.nullable or bool(edits.added_rows)))
        return schema.with_metadata(metadata_without(schema, retyped))

    def _added(self, schema: Any, edits: Edits) -> Any:
        arrow = require("pyarrow", "pyarrow")
        columns = []
        for column, field in enumerate(schema):
            cells = {row: new[column] for row, new in enumerate(edits.added_rows) if column in new}
            empty = arrow.chunked_array([arrow.nulls(len(edits.added_rows), field.type)])
            columns.append(with_fills(empty, np.array(list(cells), np.int64), list(cells.values()), False))
        return arrow.table(columns, names=schema.names).cast(schema)

    def row_name(self, row: int) -> str:
        return f"row {row}"
