"""The outcome of a comparison in plain sentences."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from sklearn.base import clone

from wideimpute.data.roles import is_endpoint
from wideimpute.errors import listed, option
from wideimpute.evaluation.outcomes import CLASSES, CONTINUOUS, SURVIVAL
from wideimpute.imputation.imputer import WideImputer
from wideimpute.report.tables import bounds, in_words, number
from wideimpute.study.cohort import Cohort
from wideimpute.study.contestants import NONE, on_scale
from wideimpute.study.results import ComparisonFindings
from wideimpute.study.summary import Interval
from wideimpute.study.verdict import Verdict

_NEGLIGIBLE_GAIN = 0.05
_CLEARLY_LESS = 0.95
_FEW_SAMPLES = 40
_FEW_GROUPS = 10
_SOME_LOW = 0.05
"""If this share of the gaps are low values, that is worth a caution."""


def headline(findings: ComparisonFindings) -> str:
    recommended = findings.verdict.recommended
    if recommended is None:
        return "No method finished, so none can be recommended."
    if findings.verdict.withheld:
        return "Hidden cells cannot show which method suits this table's gaps."
    if recommended == NONE:
        return f"Leave the gaps to the {findings.verdict.kind.model}."
    return f"Use {recommended}."


def reasons(findings: ComparisonFindings) -> list[str]:
    """Say by how much the recommended method wins, what ties with it, and whether imputing helps."""
    verdict = findings.verdict
    if verdict.recommended is None:
        return []
    sentences = [_on_error(verdict), _on_score(verdict), _on_imputing(verdict)]
    if findings.verdict.withheld:
        sentences = [
            f"{on_unseen_values(findings)} {_on_lowest_values(findings)}".strip(),
            f"What could be judged: for cells that were detected, {spoken(verdict.recommended)} ranks first.",
            *sentences,
        ]
    return [sentence for sentence in sentences if sentence]


def next_step(findings: ComparisonFindings) -> tuple[str, str] | None:
    """Return a lead-in, and the command or code that fills the table."""
    name = findings.verdict.method_to_run
    if name is None:
        return None
    lead = "If you need a complete table:" if findings.verdict.recommended == NONE else "To fill the table:"
    if findings.verdict.by_lowest_values:
        lead = "To fill the table with the method that did best on the lowest values:"
    method, scale = findings.comparison.methods[name], findings.comparison.scale
    scale = None if scale == "auto" else scale
    if findings.command is not None:
        return lead, f"{findings.command} --method {method}" + (f" --scale {scale}" if scale else "")
    layer = findings.comparison.layer
    if isinstance(method, WideImputer) and layer:
        method = clone(method).set_params(layer=layer)
    if hasattr(method, "transform"):
        imputer = repr(on_scale(method, scale))
    else:
        settings = {"method": method, "scale": scale, "layer": layer}
        given = (f"{setting}={value!r}" for setting, value in settings.items() if value is not None)
        imputer = f"WideImputer({', '.join(given)})"
    return lead, " ".join(imputer.split()) + ".fit_transform(X)"


def cautions(findings: ComparisonFindings) -> list[str]:
    """Say what limits the answer. No sample is named."""
    notes = [*findings.failures, *_on_low_values(findings), *_on_cohort(findings.comparison.cohort)]
    theirs = [
        name
        for name, method in findings.comparison.methods.items()
        if hasattr(method, "transform") and not isinstance(method, WideImputer)
    ]
    if theirs and findings.comparison.scale == "log":
        notes.append(
            f"{series(theirs)} got the raw values, while the other methods modelled logarithms. "
            f"For an even contest, pass logged values with {option('scale', 'linear')}."
        )
    if findings.settings["table checksum"] != findings.comparison.table_checksum:
        notes.append(
            f"These are the stored scores of wideimpute {findings.settings['wideimpute']}, on "
            f"{findings.settings['features']:,} features. The table now reads differently, so it could "
            "not be checked against them. To compare on it as it is now, choose another folder."
        )
    if findings.near_duplicates:
        notes.append(
            f"Pairs of near-duplicate samples: {len(findings.near_duplicates):,}. Split apart, they "
            f"flatter the scores. If they are one subject's, name its column with {option('groups')}."
        )
    return notes


def _on_cohort(cohort: Cohort) -> Iterator[str]:
    n_features = cohort.table.shape[1]
    if cohort.set_aside:
        outcome = {CLASSES: "label", CONTINUOUS: "target value", SURVIVAL: "time or event"}[cohort.kind]
        lacking = [outcome] * (cohort.outcome is not None) + ["group"] * (cohort.grouping.source == "given")
        yield f"Samples set aside for having no {' or '.join(lacking)}: {cohort.set_aside:,}."
    if cohort.identifiers:
        yield f"Columns set aside as identifiers: {listed(cohort.identifiers)}."
    if cohort.annotations:
        yield f"Columns set aside as a subject, batch or outcome: {listed(cohort.annotations)}."
    if n_features < cohort.all_features:
        yield (
            f"To save time, a random {n_features:,} of the {cohort.all_features:,} features were used. "
            f"{option('max_features', 0)} uses all."
        )
    yield from _on_outcome(cohort)
    if cohort.groups is not None and cohort.groups.max() + 1 < _FEW_GROUPS:
        yield f"With {cohort.groups.max() + 1} groups there are few distinct splits, so intervals are rough."


def _on_outcome(cohort: Cohort) -> Iterator[str]:
    if cohort.outcome is None:
        return
    values = cohort.outcome.values
    count, units = (values["event"].sum(), "events") if cohort.kind == SURVIVAL else (len(values), "samples")
    if count <= _FEW_SAMPLES:
        yield f"With {count} {units} each test set is tiny, so scores are rough and intervals wide."
    if cohort.kind == CONTINUOUS and is_endpoint(cohort.target or "") and values.min() >= 0:
        yield (
            f"“{cohort.target}” was taken as a plain number. If some of these times are censored, "
            f"name the column that says which with {option('event')}."
        )


def series(names: Iterable[Any]) -> str:
    *first, last = map(str, names)
    return f"{', '.join(first)} and {last}" if first else last


def spoken(method: Any) -> str:
    return "no imputation" if method == NONE else str(method)


def _ties(methods: "pd.Index[str]", others: int) -> str:
    if not len(methods):
        return "No method ties with it"
    if len(methods) == others > 2:
        return "All the others tie with it"
    return f"It ties with {series(map(spoken, methods))}"


def _on_error(verdict: Verdict) -> str:
    best, others = verdict.ranking.iloc[0], verdict.ranking.iloc[1:].dropna(subset="nrmse_difference")
    if others.empty:
        return ""
    rival = others.sort_values("nrmse").iloc[0]
    mean, low, high = rival[["nrmse_difference", "nrmse_low", "nrmse_high"]]
    if mean < 0:
        return (
            f"{rival.name} fills hidden cells more accurately (error {number(rival['nrmse'])} against "
            f"{number(best['nrmse'])}), but predicts the outcome worse than the best."
        )
    ties = others.index[~(others["nrmse_low"] > 0)]
    return (
        f"It fills hidden cells most accurately: its error is {number(best['nrmse'])}, which is "
        f"{number(mean)} less than that of the next best, {rival.name} "
        f"(95% interval {bounds(low, high)}). {_ties(ties, len(others))} on error."
    )


def _on_score(verdict: Verdict) -> str:
    if verdict.score is None:
        return "There is no target, so methods are ranked by imputation error alone."
    metric, others = verdict.kind.metric, verdict.ranking.iloc[1:]
    name = in_words(metric)
    sentence = f"Its mean {name} is {number(verdict.score.mean)}"
    if len(others):
        rival = others.sort_values(metric, ascending=False).iloc[0]
        mean, high, low = -rival[[f"{metric}_difference", f"{metric}_low", f"{metric}_high"]]
        ties = others.index[~(others[f"{metric}_high"] < 0)]
        sentence += (
            f", a difference of {number(mean, '+')} from the best of the others, {spoken(rival.name)} "
            f"(95% interval {bounds(low, high, '+')}). {_ties(ties, len(others))} on {name}"
        )
    is_skilled = verdict.score.low > verdict.kind.chance
    return sentence + ("." if is_skilled else f". That {name} cannot be told from chance.")


def _on_imputing(verdict: Verdict) -> str:
    gains = {"On the table as it is": verdict.own_gain, "With cells hidden": verdict.hidden_gain}
    name = in_words(verdict.kind.metric)
    replies = [f"{where}: {_reply(gain, name)}" for where, gain in gains.items() if gain is not None]
    if not replies:
        return ""
    rivals = f"{verdict.ranking.index.drop(NONE)[0]} against leaving the gaps to it"
    return " ".join([f"Does imputing help this {verdict.kind.model} ({rivals})?", *replies])


def _reply(gain: Interval, name: str) -> str:
    if gain.low > 0:
        reply = "yes"
    elif gain.high <= 0:
        reply = "no"
    elif gain.high < _NEGLIGIBLE_GAIN:
        reply = f"no, or by under {_NEGLIGIBLE_GAIN}"
    else:
        reply = "too few samples to tell"
    return f"{reply} ({name} {number(gain.mean, '+')}, 95% interval {bounds(gain.low, gain.high, '+')})."


def on_unseen_values(findings: ComparisonFindings) -> str:
    return (
        f"About {findings.low_share:.0%} of the table's gaps are values too low to detect. Only detected "
        "values can be hidden, so no method's error on those gaps could be measured."
    )


def _on_lowest_values(findings: ComparisonFindings) -> str:
    errors = findings.verdict.low_errors
    if len(errors) < 2:
        return ""
    return (
        f"The nearest test hides the lowest detected values: there {errors.index[0]} errs least "
        f"({number(errors.iloc[0])}, against {number(errors.iloc[1])} for {errors.index[1]}). "
        f"{option('mechanism', 'mnar')} ranks by that test."
    )


def _on_low_values(findings: ComparisonFindings) -> list[str]:
    """Mention gaps below a limit, and warn if another method would be clearly better for those."""
    if findings.verdict.withheld:
        return []
    notes = [on_unseen_values(findings)] if findings.low_share >= _SOME_LOW else []
    errors = findings.verdict.low_errors
    chosen = errors.get(findings.verdict.recommended, 0.0)
    if findings.comparison.mechanism != "mnar" and errors.min() < _CLEARLY_LESS * chosen:
        notes.append(
            f"When only low values are hidden, {errors.idxmin()} fills them more accurately (error "
            f"{number(errors.min())} against {number(chosen)}). If your gaps all lie below a detection "
            f"limit, compare again with {option('mechanism', 'mnar')}."
        )
    return notes
