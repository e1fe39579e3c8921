"""An Arrow table with a sheet's edits: fills, and added or dropped rows and columns."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from wideimpute.arrays import Ints
from wideimpute.data.frames.arrow import with_fills
from wideimpute.files.formats.columnar import fills_by_column, has_fractions
from wideimpute.files.sheet import Edits


def edited_table(schema: Any, columns: list[Any], edits: Edits) -> Any:
    """Return the edited table. Each filled column takes its original's place in `columns`, to free it."""
    import pyarrow as pa

    fields = list(schema)
    count = len(columns[0])
    fills = fills_by_column(edits)
    for position, name in edits.row(0).items():  # Added columns.
        fields[position : position + 1] = [pa.field(name, pa.null())]
        columns[position : position + 1] = [pa.chunked_array([pa.nulls(count)])]
    if edits.added_rows:
        fields = [field.with_nullable(True) for field in fields]
        columns[:] = [_lengthened(column, len(edits.added_rows)) for column in columns]
        fills = _with_added_rows(fills, edits, count)
    retyped = set()
    for position, rows, values in fills:
        fractional = not pa.types.is_floating(fields[position].type) and has_fractions(values)
        columns[position] = with_fills(columns[position], rows, values, fractional)
        if columns[position].type != fields[position].type:
            fields[position] = fields[position].with_type(columns[position].type)
            retyped.add(fields[position].name)
    kept = [position for position in range(len(fields)) if position not in edits.dropped_columns]
    schema = pa.schema([fields[position] for position in kept], metadata_without(schema, retyped))
    table = pa.Table.from_arrays([columns[position] for position in kept], schema=schema)
    if not edits.dropped_rows:
        return table
    # Arrow cannot filter every type, so the stretches between the dropped rows are joined.
    ends = pairwise([0, *sorted(edits.dropped_rows), len(table) + 1])
    return pa.concat_tables(table[start : stop - 1] for start, stop in ends).combine_chunks()


def metadata_without(schema: Any, retyped: set[str]) -> dict[bytes, bytes]:
    """Keep pandas from casting columns back to the types that they had."""
    metadata = dict(schema.metadata or {})
    if retyped and (described := schema.pandas_metadata):
        described["columns"] = [entry for entry in described["columns"] if entry["name"] not in retyped]
        metadata[b"pandas"] = json.dumps(described).encode()
    return metadata


def _lengthened(column: Any, count: int) -> Any:
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):  # Chunks of ordered categories must share them.
        whole = column.combine_chunks()
        indices = pa.concat_arrays([whole.indices, pa.nulls(count, whole.indices.type)])
        longer = pa.DictionaryArray.from_arrays(indices, whole.dictionary, ordered=whole.type.ordered)
        return pa.chunked_array([longer])
    return pa.chunked_array([*column.chunks, pa.nulls(count, column.type)])


def _with_added_rows(
    found: Iterable[tuple[int, Ints, Any]], edits: Edits, start: int
) -> Iterator[tuple[int, Ints, Any]]:
    fills = {column: (rows, values) for column, rows, values in found}
    for column in {column for row in edits.added_rows for column in row}:
        added = {start + number: row[column] for number, row in enumerate(edits.added_rows) if column in row}
        rows, values = fills.get(column, (np.empty(0, np.int64), []))
        fills[column] = np.append(rows, list(added)), [*values, *added.values()]
    return ((column, *fill) for column, fill in fills.items())
