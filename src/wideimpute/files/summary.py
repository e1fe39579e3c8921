"""How a file was read, as plain data for the terminal and for reports."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from wideimpute.data.table import Table
from wideimpute.errors import InputError, option
from wideimpute.files.hints import filling_hints, hints
from wideimpute.files.layouts.layout import Layout, layout_of
from wideimpute.files.layouts.roles import ANNOTATIONS, FEATURES, UNFILLED, VariableRole


class Aside(NamedTuple):
    """Rows or columns that take no part, for one reason."""

    reason: str
    noun: str
    names: list[str]


@dataclass(frozen=True)
class ReadingSummary:
    """How a file was read.

    Attributes
    ----------
    path : Path
    format : str
        Such as "tab-separated text, UTF-8, header in row 1".
    sheet : str or None
        A workbook's sheet, and how a long table was pivoted.
    has_header : bool
    vendor : str or None
        The recognised layout.
    samples_in : {"rows", "columns"}
    evidence : str or None
        Why the samples were taken to be columns, where neither the user nor a layout said so.
    features : dict
        The names of the "numeric" and of the "categorical" features.
    asides : list of Aside
    skipped_rows : dict
        The numbers of "notes" and of "blank" rows within the table.
    gap_marks : dict
        How often each text stood for a gap, most frequent first.
    hints : list of str
        Sentences on what the user may want to change.
    """

    path: Path
    format: str
    sheet: str | None
    has_header: bool
    vendor: str | None
    samples_in: str
    evidence: str | None
    features: dict[str, list[str]]
    asides: list[Aside]
    skipped_rows: dict[str, int]
    gap_marks: dict[str, int]
    hints: list[str]


def summarise(table: Table, filling: bool = True) -> ReadingSummary:
    """Tell how a table from `read_table` was read, for a job that is `filling` its gaps or for another."""
    layout = layout_of(table)
    if layout is None:
        raise InputError("this table did not come from read_table")
    grid = layout.grid
    description = grid.sheet.description
    header = "no header" if grid.outline.header is None else f"header in row {grid.outline.header + 1}"
    return ReadingSummary(
        path=grid.sheet.path,
        format=description if grid.sheet.has_schema else f"{description}, {header}",
        sheet=grid.sheet.pivoting if grid.sheet.name is None else description,
        has_header=grid.outline.header is not None,
        vendor=grid.vendor.name if grid.vendor else None,
        samples_in="columns" if grid.transposed else "rows",
        evidence=grid.evidence,
        features={str(role): layout.named(role) for role in FEATURES},
        asides=[aside for aside in _asides(layout, filling) if aside.names],
        skipped_rows={"notes": grid.outline.notes, "blank": grid.outline.blank_rows},
        gap_marks=dict(layout.gap_marks.most_common()),
        hints=(filling_hints(table, layout) if filling else []) + hints(table, layout),
    )


def input_paths(table: Table) -> tuple[Path, ...]:
    """Return every file that was read for this table. None of them may be written."""
    layout = layout_of(table)
    return layout.inputs if layout else ()


def unfilled_features(table: Table) -> list[str]:
    """Name the file's features that have too few observations to be in the table."""
    layout = layout_of(table)
    return layout.named(*UNFILLED) if layout else []


def _asides(layout: Layout, filling: bool) -> list[Aside]:
    grid = layout.grid
    samples = layout.samples
    variable, line = ("row", "column") if grid.transposed else ("column", "row")
    advice = {
        VariableRole.SPARSE: f" (see {option('min_observed')})",
        VariableRole.TWO_VALUED: f" (see {option('categorical')})",
    }
    unfilled = "Dropped" if layout.drop_sparse else "Left unfilled" if filling else "Left out"
    controls = f"Set aside, QC, blank or standard (see {option('include_controls')})"
    return [
        *(
            Aside(f"Set aside, {role}{advice.get(role, '')}", variable, layout.named(role))
            for role in (*ANNOTATIONS, VariableRole.FLAGGED)
        ),
        *(
            Aside(f"{unfilled}, {role}{advice.get(role, '')}", "feature", layout.named(role))
            for role in UNFILLED
        ),
        Aside(
            "Set aside, descriptors", line, [label or "(unnamed)" for label in grid.axes.descriptors.values()]
        ),
        Aside(controls, "sample", samples.named(samples.controls)),
        Aside(
            f"Set aside by {option('samples')}", "sample", samples.named(~samples.used & ~samples.controls)
        ),
        Aside("Missing from the annotations", "sample", samples.join.unannotated),
        Aside("Annotated but not in the table", "name", samples.join.unmatched),
    ]
