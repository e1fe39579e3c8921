"""The blocks that the user's rules declare."""

import numpy as np

from wideimpute.arrays import Bools
from wideimpute.data.rules import Rule, parse_rules
from wideimpute.data.table import Table
from wideimpute.missingness.unmeasured.blocks import UnmeasuredBlock


def declared_blocks(table: Table) -> list[UnmeasuredBlock]:
    rules = parse_rules(table.unmeasured, table.columns)
    if not rules:
        return []
    gaps = table.plain_gaps
    return [block for rule in rules for block in _blocks_of(rule, table, gaps)]


def _blocks_of(rule: Rule, table: Table, gaps: Bools) -> list[UnmeasuredBlock]:
    """Where a rule names its samples, these may have some of the columns."""
    columns = rule.columns_in(table.columns)
    if rule.annotation is None:
        rows = np.flatnonzero(gaps[:, columns].all(axis=1))
        # New rows are still judged by a panel that no sample here lacks.
        return [UnmeasuredBlock(rows, columns, "declared")]
    rows = rule.rows_in(table.annotations)
    patterns, which = np.unique(gaps[np.ix_(rows, columns)], axis=0, return_inverse=True)
    return [
        UnmeasuredBlock(rows[which.ravel() == number], columns[pattern], "declared")
        for number, pattern in enumerate(patterns)
        if pattern.any()
    ]
