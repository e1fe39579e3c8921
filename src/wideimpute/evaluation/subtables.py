"""Some of a table's features, without what would give the outcome away."""

from dataclasses import replace

from wideimpute.arrays import Ints
from wideimpute.data.rules import Rule, parse_rules
from wideimpute.data.selection import NONE
from wideimpute.data.table import Roles, Table


def for_imputers(table: Table, columns: Ints, withheld: str | None = None) -> Table:
    """Keep what an imputer may know: limits, the assay, rules, and subject and batch unless `withheld`."""
    subject, batch = (None if name == withheld else name for name in (table.roles.subject, table.roles.batch))
    names = list(dict.fromkeys(filter(None, (subject, batch))))
    notes = table.annotations
    part = table.select_columns(columns)
    return replace(
        part,
        integer=None,
        to_fill=None,
        samples=None,
        feature_annotations=None,
        annotations=notes[names].reset_index(drop=True) if notes is not None and names else None,
        roles=Roles(subject=subject, batch=batch),
        unmeasured=_rules_within(part, names),
    )


def _rules_within(table: Table, annotations: list[str]) -> tuple[str, ...]:
    """A rule whose annotation is gone holds for the samples that lack all of its columns."""
    rules = [
        str(rule if rule.annotation in annotations else Rule(rule.selector))
        for rule in parse_rules(table.unmeasured, table.columns)
    ]
    return (*rules, NONE) if NONE in table.unmeasured else tuple(rules)
