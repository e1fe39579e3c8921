"""What `inspect` says of a table."""

from collections.abc import Sequence

import numpy as np

from wideimpute.arrays import Bools
from wideimpute.cli.summary import aside_lines, design_lines, shape_lines
from wideimpute.data.rules import check_rules
from wideimpute.data.table import Table
from wideimpute.errors import counted, listed
from wideimpute.files.summary import ReadingSummary, summarise
from wideimpute.imputation.quick import quick_mechanism
from wideimpute.runtime.threads import thread_count


def describe(table: Table) -> list[str]:
    check_rules(table.unmeasured, table.columns, table.annotations)
    reading = summarise(table)
    sections = {
        "Layout": _layout_lines(table, reading),
        "Roles": _role_lines(table, reading),
        "Gaps": _gap_lines(table, reading),
        "Hints": reading.hints,
    }
    lines = shape_lines(table, reading)
    for title, section in sections.items():
        lines += ["", title, *(f"  {line}" for line in section)] if section else []
    return lines


def _layout_lines(table: Table, reading: ReadingSummary) -> list[str]:
    named = listed(table.samples) if table.samples else "no column of names"
    return [f"Format: {reading.format}", f"Samples in {reading.samples_in}: {named}"]


def _role_lines(table: Table, reading: ReadingSummary) -> list[str]:
    lines = [
        f"{kind.capitalize()}: {counted(len(found), 'feature')} ({listed(found)})"
        for kind, found in reading.features.items()
        if found
    ]
    if table.integer is not None and table.integer.any():
        lines.append(
            f"Written as integers, so fills are rounded: {counted(int(table.integer.sum()), 'feature')}"
        )
    if (groups := table.annotation(table.roles.group)) is not None:
        sizes = groups.astype("string").fillna("(none)").value_counts(sort=False)
        lines.append(
            f"Groups by {groups.name}: {listed([f'{name} ({size})' for name, size in sizes.items()], 8)}"
        )
    return lines + design_lines(table) + aside_lines(reading, most=12)


def _gap_lines(table: Table, reading: ReadingSummary) -> list[str]:
    gaps = table.gaps
    lines = []
    if reading.gap_marks:
        shown = [f"{repr(mark) if mark else 'empty'} {count:,}" for mark, count in reading.gap_marks.items()]
        lines.append(f"Taken as gaps, in all numeric features: {listed(shown, 10)}")
    if not gaps.any():
        return [*lines, "None to fill"]
    lines.append(f"To fill: {gaps.sum():,} of {gaps.size:,} cells ({gaps.mean():.1%})")
    for side, limits in (("below", table.limits), ("above", table.high_limits)):
        if limits is not None:
            marked = counted(int((~np.isnan(limits)).sum()), "cell")
            lines.append(
                f"Marked as {side} a limit: {marked}, {np.isfinite(limits).sum():,} with a known limit"
            )
    lines += [*_spread("Features", gaps, table.columns), *_spread("Samples", gaps.T, table.sample_labels)]
    if table.plain_gaps.any():
        lines.append(f"Censoring: the unmarked gaps {quick_mechanism(table, thread_count(None)).describe()}")
    return lines


def _spread(title: str, gaps: Bools, names: Sequence[object]) -> list[str]:
    shares = gaps.mean(axis=0)
    none = (shares == 0).sum()
    most = (shares > 0.5).sum()
    worst = [position for position in np.argsort(-shares, kind="stable")[:3] if shares[position]]
    return [
        f"{title}: {none:,} complete, {len(shares) - none - most:,} up to half missing, {most:,} over half",
        "  Most gaps: "
        + ", ".join(f"{listed([names[position]])} {shares[position]:.0%}" for position in worst),
    ]
