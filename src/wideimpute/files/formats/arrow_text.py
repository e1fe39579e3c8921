"""A large Arrow table as delimited text. Arrow spells the floats, so that none becomes a Python object."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from wideimpute.files.formats.dialect import Dialect
from wideimpute.files.formats.text import open_text

_CELLS_AT_ONCE = 4_000_000


def write_arrow_as_text(path: Path, table: Any, separator: str, spell: Callable[[Any], str]) -> None:
    """Write the names and the rows. `spell` gives the text of any cell that is no float."""
    import pyarrow as pa
    import pyarrow.compute as pc

    dialect = Dialect("utf_8", separator, ".")

    def texts(column: Any) -> Any:
        if column.type in (pa.float32(), pa.float64()):
            return pa.array(column.to_numpy(), from_pandas=True).cast(pa.string())
        return pa.array([dialect.field(spell(cell)) for cell in column.to_pylist()], pa.string())

    step = _CELLS_AT_ONCE // table.num_columns + 1
    with open_text(path, dialect.encoding) as stream:
        stream.write(separator.join(dialect.field(spell(name)) for name in table.column_names) + "\n")
        for start in range(0, len(table), step):
            cells = map(texts, table[start : start + step].columns)
            lines = pc.binary_join_element_wise(*cells, separator, null_handling="replace")
            stream.writelines(f"{line}\n" for line in lines.to_pylist())
