"""A file of annotations, joined to the samples by name."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from wideimpute.data import names
from wideimpute.errors import InputError, listed, option
from wideimpute.files.annotations.columns import distinct, typed_column
from wideimpute.files.annotations.partial_names import partial_matches
from wideimpute.files.formats import open_sheet
from wideimpute.files.layouts.outline import check_widths, find_outline
from wideimpute.files.marks import GapMarks
from wideimpute.files.options import ReadOptions


def read_side_table(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read a small table of annotations or limits: its cells as text, and the numbers among them."""
    options = ReadOptions(header=True)
    sheet = open_sheet(path, ReadOptions(samples_in="rows"))  # Its rows are wanted even if it is long.
    outline = find_outline(sheet, options)
    check_widths(sheet, outline, outline.rows)
    titles = distinct(outline.titles[column] for column in outline.columns)
    cells = sheet.texts(outline.rows, outline.columns)
    numbers = sheet.numbers[np.ix_(outline.rows, outline.columns)]
    return pd.DataFrame(cells, columns=titles, dtype=object), pd.DataFrame(numbers, columns=titles)


@dataclass(frozen=True)
class Join:
    """A file's columns in the samples' order, and how its names met theirs."""

    frame: pd.DataFrame = field(default_factory=pd.DataFrame)
    unannotated: list[str] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    pairs: dict[str, str] = field(default_factory=dict)
    """The names that are only part of a sample's name, each with that sample."""


def join_annotations(path: Path, candidates: list[list[str]], marks: GapMarks) -> Join:
    """Join by the pair of columns, one from each table, that share the most names."""
    if not candidates:
        raise InputError(
            f"{option('annotations', str(path))} is joined by sample name, "
            "and the table has no column of names"
        )
    side, numbers = read_side_table(path)
    own, key, keys, pairs = _best_keys(side, candidates)
    keys = [pairs.get(name, name) for name in keys]
    if not set(own) & set(keys) - {""}:
        raise InputError(
            f"{path} names none of the samples ({listed(candidates[0], 3)}); "
            "`wideimpute inspect TABLE --template design.csv` writes a template to fill in"
        )
    side = side.drop(columns=key).set_axis(keys)
    kept = (side.index != "") & ~side.reset_index(names="\0").duplicated().to_numpy()
    side = side[kept]
    if side.index.has_duplicates:
        raise InputError(f"{path} has differing rows for {side.index[side.index.duplicated()][0]!r}")
    rows = side.reindex(own, fill_value="")
    numbers = numbers.set_axis(keys)[kept].reindex(own)
    columns = {title: typed_column(rows[title].tolist(), numbers[title].to_numpy(), marks) for title in rows}
    known = set(own)
    return Join(
        pd.DataFrame(columns, index=range(len(own))),
        unannotated=[name for name in own if name not in side.index],
        unmatched=[name for name in side.index if name not in known],
        pairs=pairs,
    )


def _best_keys(
    side: pd.DataFrame, candidates: list[list[str]]
) -> tuple[list[str], str, list[str], dict[str, str]]:
    """Return the samples' names, the title and cells of the file's names, and the partial matches."""
    # Runs that differ only by folder are joined by their whole path, if the file gives it.
    whole = {name for column in candidates for name in names.run_names(column)} & set(side.to_numpy().flat)

    def shortened(texts: Iterable[str]) -> list[str]:
        return [text if text in whole else names.run_name(text) for text in texts]

    keys = {title: shortened(side[title]) for title in side.columns}
    # Ages or replicate numbers could match numbered samples by chance.
    choices = [
        (own, title)
        for own in map(shortened, candidates)
        for rank, title in enumerate(keys)
        if rank == 0 or names.is_named(names.IDENTIFIER, title) or not "".join(keys[title]).isdecimal()
    ]
    own, key = max(choices, key=lambda choice: len(set(choice[0]) & set(keys[choice[1]]) - {""}))
    if not set(own) & set(keys[key]) - {""}:
        own, key = max(choices, key=lambda choice: len(partial_matches(keys[choice[1]], choice[0])))
    return own, key, keys[key], partial_matches(keys[key], own)
