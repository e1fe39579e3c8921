"""A differential analysis from start to end, and the plain summary that reports read."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from wideimpute.arrays import Floats
from wideimpute.checks import check_choice, check_number
from wideimpute.data.table import Table
from wideimpute.inference.design import ExperimentalDesign, Question, build_design, model_terms
from wideimpute.inference.detection import dropout_points
from wideimpute.inference.faults import input_cautions
from wideimpute.inference.measurements import Prepared, prepare
from wideimpute.inference.notes import cautions, design_notes, value_notes
from wideimpute.inference.results import contrast_results
from wideimpute.inference.samples import usable_samples, without_covariates
from wideimpute.inference.strata import stratify
from wideimpute.inference.testing import Tests, run_tests
from wideimpute.preprocessing.scaling import SCALES

_MIN_CHANGE = 0.25
"""In log2 units. Technical bias between groups is often this large, and would be learnt as true change."""
_LIKE_LOGS = 0.05, 3.0
"""Values as given are taken for log2 values if their typical residual spread lies in this range."""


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
    table, beside = without_covariates(table)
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
        "transformed": prepared.transformed,
        "normalize": settings.normalize if data.shared.any() else "none",
        "min_change": min_change,
        "limit": tests[0].limit is not None,
        "prior_df": tests[0].prior_df,
        "factors": max(count for found in tests for count in found.factors),
    }
    names = [table.columns[feature] for feature in prepared.features]
    return Analysis(
        results.reset_index(drop=True),
        [
            *beside,
            *left_out,
            *design.notes,
            *design_notes(design, strata),
            *value_notes(table, prepared, facts),
        ],
        [*input_cautions(table, design, data), *cautions(results, facts)],
        facts,
        pd.DataFrame(data.by_sample, table.samples, names),
        _samples(design, prepared),
        results.index.to_numpy(),
        dropout_points(inputs[0], tests[0].limit, tests[0].typical_spread),
    )


def _check(settings: Settings) -> None:
    check_choice("normalize", settings.normalize, ("median", "none"))
    check_choice("scale", settings.scale, SCALES)
    if settings.min_change is not None:
        check_number("min_change", settings.min_change, 0)


def _min_change(settings: Settings, prepared: Prepared, tests: Tests) -> float:
    if settings.min_change is not None:
        return settings.min_change
    like_logs = prepared.measurements.shared.any() and _LIKE_LOGS[0] < tests.typical_spread < _LIKE_LOGS[1]
    return _MIN_CHANGE if prepared.transformed or like_logs else 0.0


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
