"""Files that go with a filled table: its mask, its diagnostics, and several imputations of it."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wideimpute.arrays import Bools
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.files.formats.decoding import stem_and_ending
from wideimpute.files.layouts.layout import layout_of
from wideimpute.files.writing import check_destination, check_output, plain_frame, write_table


def check_result_paths(frames: Sequence[Path], others: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before the work, paths that cannot be written or that would overwrite one another."""
    seen = set()
    for path in (*frames, *others):
        check_destination(path, inputs)
        if path.resolve() in seen:
            raise InputError(f"cannot write two results to {path}; give each its own name")
        seen.add(path.resolve())
    for path in frames:
        check_output(_holding(pd.DataFrame({"any": [0]})), path)


def numbered(path: Path, count: int) -> list[Path]:
    """Return NAME_1.EXT and so on, with numbers of equal width."""
    stem, ending = stem_and_ending(path)
    return [path.with_name(f"{stem}_{number:0{len(str(count))}}{ending}") for number in range(1, count + 1)]


def others_numbered_alike(written: Sequence[Path], inputs: Sequence[Path]) -> list[Path]:
    """Return the files beside these `numbered` ones that could be taken for more of their series."""
    stem, ending = stem_and_ending(written[0])
    pattern = re.compile(rf"{re.escape(stem.rpartition('_')[0])}_[0-9]+{re.escape(ending)}")
    known = {path.resolve() for path in (*written, *inputs)}
    numbered_alike = (path for path in written[0].parent.iterdir() if pattern.fullmatch(path.name))
    return sorted(path for path in numbered_alike if path.resolve() not in known)


def filled_cells(table: Table, filled: Table) -> Bools:
    """Mark the cells of `filled` that got a fill, with those of the features that a saved model added."""
    cells = ~filled.gaps
    cells[:, : table.shape[1]] &= table.gaps
    return cells


def write_frame(frame: pd.DataFrame, path: Path) -> None:
    write_table(_holding(frame), path)


def write_mask(table: Table, filled: Table, path: Path) -> None:
    mask = pd.DataFrame(filled_cells(table, filled).astype(np.int8), columns=list(filled.columns))
    # Without names, the file's own row numbers keep the mask usable when some samples were set aside.
    layout = layout_of(table)
    samples = table.samples or ((layout.sample_lines if layout else np.arange(table.shape[0])) + 1).tolist()
    mask.insert(0, "sample" if table.samples else "row", list(samples), allow_duplicates=True)
    write_frame(mask, path)


def write_long(table: Table, imputations: Sequence[Table], path: Path) -> None:
    """Stack the table as it came (`.imp` 0) and its imputations, as R's mice::as.mids reads them."""
    frames = [plain_frame(part) for part in (table, *imputations)]
    stacked = pd.concat(frames, ignore_index=True)
    numbers = np.indices((len(frames), table.shape[0])).reshape(2, -1)
    write_frame(pd.concat([pd.DataFrame({".imp": numbers[0], ".id": numbers[1] + 1}), stacked], axis=1), path)


def _holding(frame: pd.DataFrame) -> Table:
    return Table(np.empty((len(frame), 0)), (), annotations=frame)
