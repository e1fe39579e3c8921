"""A differential analysis from start to end, and the plain summary that reports read."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from wideimpute.arrays import Floats
from wideimpute.data.table import Table
from wideimpute.errors import InputError, counted, option
from wideimpute.inference.design import ExperimentalDesign, Question, build_design, model_terms
from wideimpute.inference.detection import dropout_points
from wideimpute.inference.measurements import SCALE_NAMES, Prepared, prepare
from wideimpute.inference.results import CALL, contrast_results
from wideimpute.inference.samples import usable_samples
from wideimpute.inference.strata import Stratum, stratify
from wideimpute.inference.testing import Tests, run_tests
from wideimpute.kernels.gap_likelihood import GAP
from wideimpute.preprocessing.scaling import SCALES
from wideimpute.preprocessing.transform import LINEAR

_MIN_CHANGE = 0.25
"""In log2 units. Technical bias between groups is often this large, and would be learnt as true change."""
_LIKE_LOGS = 0.05, 3.0
"""Values as given are taken for log2 values if their typical residual spread lies in this range."""
_ONE_SIDED, _MANY = 0.1, 0.4
"""Median normalisation is unsafe if hits one way outnumber the others by this share of the features, or all
hits are that share."""


class Settings(NamedTuple):
    normalize: Literal["median", "none"]
    scale: str
    min_change: float | None


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    table: pd.DataFrame
    notes: list[str]
    cautions: list[str]
    settings: dict[str, Any]
    values: pd.DataFrame
    """(samples, features) Normalised, on the tested scale, with NaN for gaps."""
    samples: pd.DataFrame
    """Each sample's `group`, and its `loading` before and after normalising."""
    positions: np.ndarray
    """The column of `values` for each row of `table`."""
    dropout: pd.DataFrame
    """Features' `level` and `gap_share`, and the share that the curve makes `expected`."""


def analyse(table: Table, question: Question, settings: Settings) -> Analysis:
    _check(settings)
    assert table.annotations is not None
    terms = model_terms(question.formula, table.annotations, table.roles)
    used = [factor.column for term in terms for factor in term] + [table.roles.subject, table.roles.batch]
    table, left_out = usable_samples(table, list(dict.fromkeys(filter(None, used))))
    assert table.annotations is not None
    design = build_design(terms, table.annotations, table.roles, question)
    strata = stratify(design)
    prepared = prepare(table, settings.scale, settings.normalize == "median")
    data = prepared.measurements
    inputs = [data if stratum.units is None else data.by_subject(stratum.units) for stratum in strata]
    tests = [run_tests(part, stratum.regressors) for part, stratum in zip(inputs, strata, strict=True)]
    min_change = _min_change(settings, prepared, tests[0])
    frames = [
        contrast_results(contrast, views, data, min_change)
        for stratum, found in zip(strata, tests, strict=True)
        for contrast, views in zip(stratum.contrasts, found.views, strict=True)
    ]
    results = pd.concat([_labelled(frame, table, prepared, design) for frame in frames])
    results = results.sort_values(["q_value", "p_value"], kind="stable")
    facts: dict[str, Any] = {
        "formula": design.formula,
        "terms": [contrast.name for contrast in design.contrasts],
        "subject": design.subject and design.subject.name,
        "scale": prepared.scale,
        "normalize": settings.normalize if data.shared.any() else "none",
        "min_change": min_change,
        "limit": tests[0].limit is not None,
        "prior_df": tests[0].prior_df,
    }
    names = [table.columns[feature] for feature in prepared.features]
    return Analysis(
        results.reset_index(drop=True),
        [*left_out, *design.notes, *_design_notes(design, strata), *_value_notes(table, prepared, facts)],
        _cautions(results, facts),
        facts,
        pd.DataFrame(np.where(data.observed, data.values, np.nan).T, table.samples, names),
        _samples(design, prepared),
        results.index.to_numpy(),
        dropout_points(inputs[0], tests[0].limit, tests[0].typical_spread),
    )


def _check(settings: Settings) -> None:
    for name, allowed in (("normalize", ("median", "none")), ("scale", SCALES)):
        if getattr(settings, name) not in allowed:
            raise InputError(
                f"{option(name)} is one of {', '.join(allowed)}, not {getattr(settings, name)!r}"
            )
    if settings.min_change is not None and not 0 <= settings.min_change < np.inf:
        raise InputError(f"{option('min_change')} is 0 or more, not {settings.min_change}")


def _min_change(settings: Settings, prepared: Prepared, tests: Tests) -> float:
    if settings.min_change is not None:
        return settings.min_change
    like_logs = prepared.measurements.shared.any() and _LIKE_LOGS[0] < tests.typical_spread < _LIKE_LOGS[1]
    return _MIN_CHANGE if prepared.scale != SCALE_NAMES[LINEAR] or like_logs else 0.0


def _labelled(
    frame: pd.DataFrame, table: Table, prepared: Prepared, design: ExperimentalDesign
) -> pd.DataFrame:
    """Put the features' names and annotations first, and the observed counts after the q-values."""
    observed = prepared.measurements.observed
    groups = {f"n_{name}": design.tested.values == place for place, name in enumerate(design.tested.levels)}
    counts = pd.DataFrame(
        {title: observed[:, rows].sum(axis=1) for title, rows in (groups or {"n": slice(None)}).items()}
    )
    names = pd.DataFrame({"feature": [table.columns[feature] for feature in prepared.features]})
    parts = [names, frame.loc[:, :"q_value"], counts, frame.loc[:, "on_off":]]
    if table.feature_annotations is not None:
        taken = {title for part in parts for title in part}
        notes = table.feature_annotations.iloc[prepared.features].reset_index(drop=True)
        parts.insert(1, notes.rename(columns=lambda title: f"feature_{title}" if title in taken else title))
    return pd.concat(parts, axis=1)


def _samples(design: ExperimentalDesign, prepared: Prepared) -> pd.DataFrame:
    variable = design.tested
    groups: Floats | pd.Categorical[Any] = variable.values
    if variable.levels:
        groups = pd.Categorical.from_codes(variable.values.astype(np.int64), pd.Index(variable.levels))
    after = prepared.loading - prepared.measurements.offsets
    return pd.DataFrame({"group": groups, "before": prepared.loading, "after": after})


def _design_notes(design: ExperimentalDesign, strata: list[Stratum]) -> list[str]:
    notes = []
    if design.batch:
        notes.append(f"Adjusted for the batches in {design.batch.name} (see {option('batch')}).")
    for stratum in strata if design.subject else ():
        how = "within subjects" if stratum.units is None else "between subjects, on their means"
        names = ", ".join(contrast.name for contrast in stratum.contrasts)
        notes.append(f"{names}: tested {how} (see {option('subject')}).")
    return notes


def _value_notes(table: Table, prepared: Prepared, facts: dict[str, Any]) -> list[str]:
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
    return notes


def _cautions(results: pd.DataFrame, facts: dict[str, Any]) -> list[str]:
    cautions = []
    for term, rows in results.groupby("term", sort=False):
        signs = np.sign(rows["estimate"][rows["q_value"] <= CALL].to_numpy())
        tested = rows["p_value"].count()
        if facts["normalize"] == "median" and (
            abs(signs.sum()) > _ONE_SIDED * tested or len(signs) > _MANY * tested
        ):
            cautions.append(
                f"{term}: {(signs > 0).sum():,} of {tested:,} features rise and {(signs < 0).sum():,} fall. "
                "Median normalisation assumes that most do not change, and is unsafe here: normalise on "
                f"features known to be steady, and use {option('normalize', 'none')}."
            )
        if untested := int((rows["on_off"] & rows["p_value"].isna()).sum()):
            cautions.append(
                f"{term}: no test for {counted(untested, 'feature')} seen in one group only, whose gaps "
                "show no limit. The column q_low takes them as low."
            )
    return cautions
