"""What to tell of one imputation, in sentences."""

import math
from collections import Counter
from importlib.metadata import version

from wideimpute.errors import counted, listed
from wideimpute.imputation.diagnostics import NO_BETTER
from wideimpute.imputation.summary import Summary
from wideimpute.missingness.mechanism import Mechanism
from wideimpute.missingness.unmeasured.blocks import NamedBlock

_HOW = {
    "auto": "Bayesian regression on its most correlated features and on the table's factors",
    "lasso": "the lasso, with its penalty chosen by 10-fold cross-validation",
    "elastic-net": "the elastic net (L1 ratio 0.5), with its penalty chosen by 10-fold cross-validation",
    "svm": "support vector regression with a radial kernel",
    "cart": "a pruned regression tree",
    "forest": "a random forest of 100 trees",
    "knn": "the mean of the five nearest samples",
    "mean": "its mean",
    "median": "its median",
    "half-minimum": "half its least observed value",
}
_ACROSS = "a mixture of multivariate t distributions over the samples, learnt from all features"
_MOST_BLOCKS = 3


def findings(summary: Summary, naming_samples: bool = True) -> list[str]:
    """A page may be passed on, so it counts the samples that the terminal names."""
    r2 = summary.diagnostics["r2"].dropna()
    lines = []
    if len(r2):
        lines.append(
            f"Held-out R²: median {r2.median():.2f}. Filled no better than by their mean: "
            f"{(r2 < NO_BETTER).sum():,} of {counted(len(r2), 'feature')}."
        )
        lines += _on_sampling(summary)
    lines.append(
        f"Over half missing: {counted(summary.half_missing_features, 'feature')} and "
        f"{counted(summary.half_missing_samples, 'sample')}. Modelled scale: {summary.scale}."
    )
    if summary.outside_block:
        lines.append(f"Also filled, though not in the others' unit: {listed(summary.outside_block)}.")
    outliers = summary.diagnostics["outliers"]
    if outliers.any():
        lines.append(
            f"Extreme outliers, kept but left out of the models: {counted(int(outliers.sum()), 'cell')} "
            f"(in {listed(outliers.index[outliers > 0].tolist())})."
        )
    lines += _on_samples(summary, naming_samples) + on_blocks(summary.blocks, naming_samples)
    if summary.mechanism is not None:
        lines += on_mechanism(summary.mechanism, summary.asked_mechanism, "fills")
    for features, how in (
        (summary.absent_low, "below all their values, so their fold changes come from the model"),
        (summary.absent_otherwise, "like their other values, so a true change would not show"),
    ):
        if features:
            lines.append(
                f"Absent from a whole group, and filled there {how}: "
                f"{counted(len(features), 'feature')} ({listed(features)})."
            )
    return lines


def _on_sampling(summary: Summary) -> list[str]:
    if summary.judged_features < summary.features:
        part = f"{summary.judged_features:,} random features"
    elif summary.judged_samples < summary.samples:
        part = f"{summary.judged_samples:,} random samples"
    else:
        return []
    return [f"That R² is from a fit to about {part}, so if anything too low."]


def on_mechanism(found: Mechanism, asked: str, what: str) -> list[str]:
    if asked == "censored":
        return [f"All gaps were taken as low values, as asked, under a {found.kind} limit."]
    if found.kind != "random":
        return [f"The gaps {found.describe()}; the {what} allow for it."]
    if not found.absent:
        return [f"The gaps {found.describe()}."]
    return [
        "Absent from a set of alike samples, and low there: "
        f"{counted(found.absent, 'feature')}. Other gaps {found.describe()}."
    ]


def _on_samples(summary: Summary, naming: bool) -> list[str]:
    lines = []
    if summary.far_loadings:
        sizes = [
            (f"{name} " if naming else "")
            + (f"×{math.exp(offset):.2g}" if summary.logged else f"{offset:+.2g}")
            for name, offset in summary.far_loadings.items()
        ]
        lines.append(
            "Loaded far from the rest, and filled at their own level: "
            f"{counted(len(sizes), 'sample')} ({listed(sizes)})."
        )
    if summary.empty_samples:
        names = f" ({listed(summary.empty_samples)})" if naming else ""
        lines.append(
            f"Without any value, and left empty: {counted(len(summary.empty_samples), 'sample')}{names}."
        )
    return lines


def on_blocks(blocks: list[NamedBlock], naming: bool) -> list[str]:
    largest = sorted(blocks, key=lambda block: -len(block.samples) * len(block.features))
    lines = [
        f"Not measured, so not taken as low: {counted(len(block.features), 'feature')} "
        f"({listed(block.features, 3)}) in "
        + counted(len(block.samples), "sample")
        + (f" ({listed(block.samples, 3)})" if naming else "")
        + f", {block.reason}."
        for block in largest[:_MOST_BLOCKS]
    ]
    for reason, count in Counter(block.reason for block in largest[_MOST_BLOCKS:]).items():
        lines.append(f"Likewise {counted(count, 'smaller block')}, {reason}.")
    return lines


def methods_paragraph(summary: Summary) -> str:
    r2 = summary.diagnostics["r2"].dropna()
    share = summary.filled_cells / (summary.samples * summary.features)
    sentences = [
        f"Missing values ({counted(summary.filled_cells, 'cell')}, {share:.1%} of "
        f"{summary.samples:,} samples × {summary.features:,} features) "
        f"were imputed with wideimpute {version('wideimpute')} (method "
        f"{summary.method}, seed {summary.seed}).",
        f"Each feature was filled by {_how(summary)}.",
    ]
    if summary.transformed:
        sentences.append(f"The models used {summary.scale}, and fills were transformed back.")
    if summary.subjects:
        sentences.append(f"Subjects ({summary.subjects:,}) entered as a random effect.")
    if outliers := int(summary.diagnostics["outliers"].sum()):
        sentences.append(
            f"Isolated extreme values ({outliers:,}) were kept in the table but not in the models."
        )
    sentences += _methods_on_gaps(summary)
    if len(r2):
        sentences.append(
            "On observed values that were hidden before fitting, in the pattern of "
            "the real gaps, the median R² "
            f"against the feature's mean was {r2.median():.2f} (quartiles "
            f"{r2.quantile(0.25):.2f} and {r2.quantile(0.75):.2f})."
        )
        sentences += _on_sampling(summary)
    return " ".join(sentences)


def _how(summary: Summary) -> str:
    chained = _HOW[summary.method] + (
        f", in {counted(summary.sweeps, 'sweep')} of chained imputation" if summary.sweeps else ""
    )
    if not summary.across_features:
        return chained
    return f"{_ACROSS}, together with {chained}" if summary.sweeps else _ACROSS


def _methods_on_gaps(summary: Summary) -> list[str]:
    stated = {"below": int(summary.diagnostics["below_limit"].sum()), "above": summary.above_limit}
    sentences = [
        f"Values reported as {side} a limit ({count:,}) were constrained to lie {side} it."
        for side, count in stated.items()
        if count
    ]
    if summary.blocks and summary.method == "auto":
        sentences.append(
            f"Blocks that were never measured ({len(summary.blocks):,}) were predicted "
            "from their samples' other features."
        )
    found = summary.mechanism
    if found is not None and found.kind != "random":
        sentences.append(
            "Missingness was modelled as a mixture of random loss and left-censoring (a "
            f"{found.kind} limit, causing an "
            f"estimated {found.low_share:.0%} of the gaps), and each gap was filled with its posterior mean."
        )
    if found is not None and found.absent:
        sentences.append(
            "Features that were absent from a set of similar samples "
            f"({found.absent:,}) were filled there near the "
            "lowest observed values. Group labels were not used."
        )
    return sentences
