"""The sentences that state an analysis's choices, and its cautions."""

from typing import Any

import numpy as np
import pandas as pd

from wideimpute.data.table import Table
from wideimpute.errors import counted, option
from wideimpute.inference.design import ExperimentalDesign
from wideimpute.inference.measurements import Prepared
from wideimpute.inference.results import CALL
from wideimpute.inference.strata import Stratum
from wideimpute.kernels.gap_likelihood import GAP

_ONE_SIDED, _MANY = 0.1, 0.4
"""Median normalisation is unsafe if hits one way outnumber the others by this share of the features, or all
hits are that share."""


def design_notes(design: ExperimentalDesign, strata: list[Stratum]) -> list[str]:
    notes = []
    if design.batch:
        notes.append(f"Adjusted for the batches in {design.batch.name} (see {option('batch')}).")
    for stratum in strata if design.subject else ():
        how = "within subjects" if stratum.units is None else "between subjects, on their means"
        names = ", ".join(contrast.name for contrast in stratum.contrasts)
        notes.append(f"{names}: tested {how} (see {option('subject')}).")
    return notes


def value_notes(table: Table, prepared: Prepared, facts: dict[str, Any]) -> list[str]:
    data = prepared.measurements
    centred = "median-normalised" if facts["normalize"] == "median" else "not normalised"
    unit = "" if data.shared.any() else ", since the features share no unit"
    notes = [f"Scale: {prepared.scale} (see {option('scale')}). Samples were {centred}{unit}."]
    if gaps := int((data.kinds == GAP).sum()):
        view = (
            "follow a detection limit, and count as evidence"
            if facts["limit"]
            else "show no detection limit, and are taken as random"
        )
        notes.append(f"Gaps ({gaps / data.kinds.size:.1%} of cells) {view}.")
    if prepared.unmeasured:
        notes.append(
            f"{counted(prepared.unmeasured, 'cell')} in unmeasured blocks say nothing of level "
            f"(see {option('unmeasured')})."
        )
    if skipped := table.shape[1] - len(prepared.features):
        notes.append(f"Left out, as empty, categorical or not on that scale: {counted(skipped, 'feature')}.")
    if facts["min_change"]:
        notes.append(f"Changes under {facts['min_change']:g} count as none (see {option('min_change')}).")
    if facts["factors"]:
        notes.append(f"q-values allow for {counted(facts['factors'], 'hidden factor')} among the samples.")
    return notes


def cautions(results: pd.DataFrame, facts: dict[str, Any]) -> list[str]:
    found = []
    for term, rows in results.groupby("term", sort=False):
        signs = np.sign(rows["estimate"][rows["q_value"] <= CALL].to_numpy())
        tested = rows["p_value"].count()
        if facts["normalize"] == "median" and (
            abs(signs.sum()) > _ONE_SIDED * tested or len(signs) > _MANY * tested
        ):
            found.append(
                f"{term}: {(signs > 0).sum():,} of {tested:,} features rise and {(signs < 0).sum():,} fall. "
                "Median normalisation assumes that most do not change, and is unsafe here: normalise on "
                f"features known to be steady, and use {option('normalize', 'none')}."
            )
        if untested := int((rows["on_off"] & rows["p_value"].isna()).sum()):
            found.append(
                f"{term}: no test for {counted(untested, 'feature')} seen in one group only, whose gaps "
                "show no limit. The column q_low takes them as low."
            )
    return found
