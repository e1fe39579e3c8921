"""What the band around a header, and a vendor's names, say of samples in columns."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wideimpute.files.annotations.columns import distinct, typed_column
from wideimpute.files.layouts.blocks import tells_quantity
from wideimpute.files.layouts.cells import some
from wideimpute.files.layouts.grid import Grid
from wideimpute.files.layouts.header import band_row
from wideimpute.files.layouts.vendor import pattern
from wideimpute.files.tokens import parse_number

_KEYED = re.compile(r"\s*([^:|]{1,40}):\s*([^|]*?)\s*")
_SAME_GAPS = 0.9
"""Channels of one plex share at least this much of their gaps."""


class _Column(NamedTuple):
    title: str
    texts: list[str]
    row: int | None = None
    """The sheet's row, if the texts are its whole cells."""


def band_annotations(grid: Grid) -> pd.DataFrame:
    """Return a row for each sample. With samples in rows, the band describes features instead."""
    columns = [*_band_columns(grid), *_plexes(grid)] if grid.transposed else []
    titles = distinct(column.title for column in columns)
    typed = (_typed(column, grid) for column in columns)
    return pd.DataFrame(dict(zip(titles, typed, strict=True)), index=range(len(grid.axes.samples)))


def _typed(column: _Column, grid: Grid) -> Any:
    numbers = np.array([parse_number(text, grid.sheet.decimal) for text in column.texts], float)
    if column.row is not None:  # The text of a workbook's number has a point, whatever the sheet's mark.
        held = grid.sheet.numbers[column.row, grid.axes.samples]
        numbers = np.where(np.isnan(held), numbers, held)
    return typed_column(column.texts, numbers, grid.marks)


def _band_columns(grid: Grid) -> Iterator[_Column]:
    samples = grid.axes.samples
    outline = grid.outline
    for row in outline.band:
        label, texts = band_row(grid.sheet, row, samples[0])
        cells = [texts[line] for line in samples]
        if label.startswith("!Sample_"):
            label = label.removeprefix("!Sample_")
            if label.startswith("characteristics"):
                yield from _keyed_columns(cells)
            elif len(set(cells)) > 1:  # The rest repeats the protocol for each sample.
                yield _Column(label, cells, row)
        elif any(cells) and not tells_quantity(cells[0]) and (label, set(cells)) != ("Type", {"E"}):
            yield _Column(label or "group", cells, row)
    if outline.borrowed_from and outline.header is not None:
        cells = grid.sheet.texts(np.array([outline.header]), samples)[0].tolist()
        if any(cells):
            yield _Column("group", cells, outline.header)
    if grid.axes.described[0] and grid.axes.variable_names[0] == "Factors":
        yield from _keyed_columns(grid.texts(samples, grid.axes.variables[:1])[:, 0].tolist())


def _keyed_columns(cells: list[str]) -> Iterator[_Column]:
    """Make a column of each key in cells such as "Diet:fat | Sex:male"."""
    matches = (map(_KEYED.fullmatch, cell.split("|")) for cell in cells)
    samples = [{match[1].strip(): match[2] for match in own if match} for own in matches]
    for key in dict.fromkeys(key for sample in samples for key in sample):
        yield _Column(key, [sample.get(key, "") for sample in samples])


def _plexes(grid: Grid) -> Iterator[_Column]:
    if grid.vendor is None or grid.vendor.plex is None:
        return
    if grid.vendor.plex:
        matches = map(pattern(grid.vendor.plex).fullmatch, grid.axes.sample_names or ())
        plexes = [match[1] if match else "" for match in matches]
    else:
        plexes = _plexes_by_gaps(grid)
    if 1 < len(set(plexes)) <= len(plexes) / 2:
        yield _Column("plex", plexes)


def _plexes_by_gaps(grid: Grid) -> list[str]:
    """Number the plexes: a protein is missed in all of a plex's channels at once."""
    gaps = np.isnan(grid.block(grid.numbers, grid.axes.samples, some(grid.axes.variables, 3000))).astype(
        np.float32
    )
    shared = gaps @ gaps.T
    counts = np.diag(shared)
    alike = shared >= _SAME_GAPS * np.maximum(counts[:, None], counts)
    return [str(number + 1) for number in pd.factorize(alike.argmax(axis=1))[0]]
