"""What a fitted imputer keeps of its training table, to judge its own fills when asked."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wideimpute.arrays import Floats
from wideimpute.data.rules import parse_rules
from wideimpute.data.table import Roles, Table
from wideimpute.errors import InputError
from wideimpute.imputation.diagnostics import diagnose
from wideimpute.imputation.held_out import HeldOut, error_quantiles, hold_out
from wideimpute.imputation.methods.base import Method
from wideimpute.imputation.schema import Schema
from wideimpute.imputation.training import Settings, Trained
from wideimpute.runtime.progress import Progress


class TrainingRecord:
    def __init__(self, table: Table, settings: Settings, trained: Trained, schema: Schema) -> None:
        self.table = _anonymous(table)
        self.settings = settings
        self.model = trained.model
        self.blocks = trained.blocks
        self._inert = schema.inert
        self._held_out: HeldOut | None = None
        self._quantiles: Floats | None = None

    def held_out(self, progress: Progress | None = None) -> HeldOut:
        if self._held_out is None:
            self._held_out = hold_out(self.table, self.settings, self.model, self.blocks, progress)
        return self._held_out

    def quantiles(self) -> Floats | None:
        if self._quantiles is None and isinstance(self.settings.method, Method):
            self._quantiles = error_quantiles(self.table, self.settings, self.held_out())
        return self._quantiles

    def diagnose(self, groups: Any, progress: Progress | None) -> pd.DataFrame:
        if groups is not None and len(groups) != self.table.shape[0]:
            raise InputError(f"groups has {len(groups)} entries for {self.table.shape[0]} training rows")
        described = diagnose(self.table, self.model, self.held_out(progress).r2, groups)
        inert = np.isin(np.arange(len(described)), self._inert)
        described.loc[inert, "gaps"] = 0
        described.loc[inert, "fallback"] = "passed through"
        return described


def _anonymous(table: Table) -> Table:
    """Return a copy without names or outcomes, and with its subjects numbered."""
    named_by_rules = [
        rule.annotation for rule in parse_rules(table.unmeasured, table.columns) if rule.annotation
    ]
    notes = table.annotations
    if notes is not None:
        notes = notes.loc[:, notes.columns.isin([table.roles.batch, *named_by_rules])].reset_index(drop=True)
        if (subjects := table.annotation(table.roles.subject)) is not None:
            codes = subjects.factorize()[0]
            notes[subjects.name] = np.where(codes < 0, np.nan, codes)
    roles = Roles(subject=table.roles.subject, batch=table.roles.batch)
    frozen = table.values.flags.owndata and not table.values.flags.writeable
    return replace(
        table,
        values=table.values if frozen else table.values.copy(),
        samples=None,
        annotations=notes,
        layout=None,
        roles=roles,
    )
