"""What a comparison did, in words fit for a manuscript."""

import numpy as np

from wideimpute.errors import counted
from wideimpute.evaluation.boosting import Boosting
from wideimpute.evaluation.outcomes import CLASSES, CONTINUOUS, SURVIVAL
from wideimpute.missingness.unmeasured import unmeasured_cells
from wideimpute.report.answer import on_unseen_values, series, spoken
from wideimpute.report.tables import in_words, percent
from wideimpute.study.cohort import Cohort
from wideimpute.study.comparison import Comparison
from wideimpute.study.contestants import NONE, describe
from wideimpute.study.results import ComparisonFindings

MECHANISMS = {
    "imitate": "in imitation of the table's own gaps (by feature, and in their dependence on the value)",
    "mcar": "completely at random (MCAR)",
    "mar": "at random given other features (MAR)",
    "mnar": "with a preference for low values (MNAR)",
}
_SCALES = {
    "log": "logarithms",
    "linear": "the values as given",
    "auto": "the values as given, though auto may transform skewed features and proportions",
}
_LOSSES = {CLASSES: "", CONTINUOUS: ", squared loss", SURVIVAL: ", Cox partial likelihood with Breslow ties"}


def describe_comparison(comparison: Comparison) -> str:
    """Say what was compared on, and each choice that was made for the user."""
    sentences = [_describe_cohort(comparison.cohort)]
    if together := _kept_together(comparison.cohort):
        sentences.append(f"Splits keep {together} on one side.")
    if comparison.scale is not None:
        sentences.append(f"Methods model {_SCALES[comparison.scale]}.")
    if comparison.blocks:
        cells = unmeasured_cells(comparison.blocks, comparison.cohort.table.shape)
        sentences.append(
            f"{cells.sum() / comparison.cohort.table.gaps.sum():.0%} of the gaps lie in "
            f"{counted(len(comparison.blocks), 'unmeasured block')}."
        )
    return " ".join(sentences)


def _kept_together(cohort: Cohort) -> str:
    codes, source, column = cohort.grouping
    if codes is None:
        return ""
    if source == "repeats":
        return f"near-duplicate samples ({counted(int((np.bincount(codes) > 1).sum()), 'set')})"
    named = "" if column is None else f" (“{column}”)"
    return f"each of {codes.max() + 1:,} {'subjects' if source == 'subject' else 'groups'}{named}"


def _describe_cohort(cohort: Cohort) -> str:
    (n_samples, n_features), missing = cohort.table.shape, cohort.table.gaps.mean()
    text = f"{n_samples:,} samples × {n_features:,} features, {missing:.1%} of cells missing."
    if cohort.outcome is None:
        return text
    values, named = cohort.outcome.values, f" “{cohort.target}”" if cohort.target else ""
    if cohort.kind == CONTINUOUS:
        return f"{text} The target{named} is continuous, from {values.min():.4g} to {values.max():.4g}."
    if cohort.kind == SURVIVAL:
        events = int(values["event"].sum())
        return (
            f"{text} The target{named} is a time to an event: {counted(events, 'event')} "
            f"({cohort.outcome.event}), {len(values) - events:,} censored."
        )
    classes = series(
        f"{name} ({size:,})" for name, size in zip(cohort.classes, np.bincount(values), strict=True)
    )
    scored = (
        f"The positive class is {cohort.classes[1]}."
        if len(cohort.classes) == 2
        else "Scores are macro averages."
    )
    return f"{text} Classes{named and ' of' + named}: {classes}. {scored}"


def methods_paragraph(findings: ComparisonFindings) -> str:
    comparison, version = findings.comparison, findings.settings["wideimpute"]
    cohort, predicted = comparison.cohort, comparison.classifier is not None
    n_samples, n_features = cohort.table.shape
    sampled = f", drawn at random from {cohort.all_features:,}" if n_features < cohort.all_features else ""
    sentences = [
        f"Imputation methods ({series(map(spoken, comparison.methods))}) were compared with "
        f"wideimpute {version} (seed {comparison.seed}) "
        f"on {n_samples:,} samples and {n_features:,} features{sampled}.",
        f"The samples were split {comparison.replicates} times at random, 70:30"
        + f", stratified by {'event' if cohort.kind == SURVIVAL else 'class'}" * bool(cohort.classes)
        + f", keeping {_kept_together(cohort)} on one side" * (cohort.groups is not None)
        + ".",
        _hiding(comparison),
        "Each imputer was fitted on the training samples alone"
        + ", without the outcome," * predicted
        + " and filled both parts; all methods saw the same splits and gaps.",
        f"Methods modelled {_SCALES[comparison.scale]}." if comparison.scale else "",
        _predicting(comparison) if predicted else "",
        "Methods were compared by paired differences, averaged over rates, with 95% intervals corrected for "
        "overlapping splits (Nadeau and Bengio, 2003) and not for multiple comparisons.",
        _choosing(findings),
    ]
    return " ".join(filter(None, sentences))


def _choosing(findings: ComparisonFindings) -> str:
    comparison, recommended = findings.comparison, findings.verdict.recommended
    if recommended is None:
        return ""
    score = in_words(comparison.cohort.kind.metric)
    among = f" among those whose {score} could not be told from the best" * (
        comparison.classifier is not None
    )
    rule = (
        f"the least error{among}" if comparison.rates[-1] > 0 and recommended != NONE else f"the best {score}"
    )
    if findings.verdict.withheld:
        return f"The method with {rule} was {spoken(recommended)}. {on_unseen_values(findings)}"
    return f"The method with {rule} was chosen: {spoken(recommended)}."


def _hiding(comparison: Comparison) -> str:
    if comparison.rates[-1] == 0:
        return "No cells were hidden beyond the table's own gaps."
    complete = comparison.mechanism == "imitate" and not comparison.cohort.table.gaps.any()
    pattern = (
        "Where gaps came together (in a panel, a plex or a sample's repeats), cells were hidden together "
        "too, at those rates within the features concerned. "
    ) * (comparison.mechanism == "imitate" and comparison.has_pattern)
    return (
        f"In each split, {series(map(percent, comparison.rates))} of the observed cells were hidden "
        f"{MECHANISMS['mcar' if complete else comparison.mechanism]}. {pattern}"
        "Imputation error was the root mean squared error on those cells, in standard deviations of the "
        "feature, on a log scale for skewed non-negative features."
    )


def _predicting(comparison: Comparison) -> str:
    model, kind = comparison.classifier, comparison.cohort.kind
    name = describe(model)
    if isinstance(model, Boosting):
        name = (
            f"gradient boosting, {model.n_trees} trees of depth {model.depth}, shrinkage {model.shrinkage:g}"
            + _LOSSES[kind]
        )
    own_gaps = f"left to the {kind.model}" if comparison.takes_gaps else "filled with means"
    return (
        f"A {kind.model} ({name}) was then trained, and scored on the test samples by "
        f"{_scoring(comparison.cohort)}. "
        f"The reference was the table with nothing hidden and any gaps of its own {own_gaps}."
    )


def _scoring(cohort: Cohort) -> str:
    if cohort.kind == CONTINUOUS:
        return "R², against the mean of the training samples"
    if cohort.kind == SURVIVAL:
        return "Harrell's concordance"
    if len(cohort.classes) == 2:
        return f"AUC and F1, with {cohort.classes[1]} as the positive class"
    return "AUC and F1, macro-averaged over classes"
