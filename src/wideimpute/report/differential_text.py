"""The words and tables of a differential analysis, for the terminal and the page alike."""

import re

import pandas as pd

from wideimpute.errors import counted
from wideimpute.inference.analysis import Analysis
from wideimpute.inference.results import CALL, ROBUST
from wideimpute.report.canvas import label
from wideimpute.report.tables import as_text

_GENE = re.compile(r"(pg\W)?gene(s|\W?names?|\W?symbols?)?|symbol", re.IGNORECASE)


def by_term(analysis: Analysis) -> dict[str, pd.DataFrame]:
    groups = dict(list(analysis.table.groupby("term")))
    return {term: groups[term] for term in analysis.settings["terms"]}


def lines(analysis: Analysis) -> list[str]:
    text = list(analysis.notes)
    for term, rows in by_term(analysis).items():
        text += ["", headline(term, rows)]
        if len(hits := rows[rows["q_value"] <= CALL]):
            text += as_text(top_table(hits.head(10), analysis))
    return text + [line for caution in analysis.cautions for line in ("", caution)]


def headline(term: str, rows: pd.DataFrame) -> str:
    hits = rows[rows["q_value"] <= CALL]
    tested = counted(int(rows["p_value"].count()), "tested feature")
    if hits.empty:
        return f"{term}: no hit at q ≤ {CALL} among {tested}."
    up = (hits["estimate"] > 0).sum()
    robust = (hits["verdict"] == ROBUST).sum()
    return (
        f"{term}: {up:,} up and {len(hits) - up:,} down at q ≤ {CALL}, among {tested}. "
        f"Robust: {robust:,}. Resting on their gaps: {len(hits) - robust:,}."
    )


def estimate_title(analysis: Analysis) -> str:
    return {"log2": "log2 fold change", "log2 odds": "log2 odds ratio"}.get(
        analysis.settings["scale"], "Difference"
    )


def display_names(rows: pd.DataFrame) -> list[str]:
    """Return each feature's gene if the table names one, and else its own name."""
    genes = next(
        (rows.iloc[:, n] for n, title in enumerate(rows) if _GENE.fullmatch(str(title))), rows["feature"]
    )
    return [
        label(gene if isinstance(gene, str) and gene else name)
        for gene, name in zip(genes, rows["feature"], strict=True)
    ]


def counted_groups(rows: pd.DataFrame) -> str:
    return "/".join(label(str(title).partition("_")[2] or "samples", 12) for title in _counts(rows))


def _counts(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.loc[:, "q_value":"on_off"].iloc[:, 1:-1]


def top_table(rows: pd.DataFrame, analysis: Analysis, verdicts: bool = False) -> pd.DataFrame:
    counts = _counts(rows)
    intervals = rows[["estimate", "lower", "upper"]].to_numpy()
    columns = {
        f"{estimate_title(analysis)} (95% interval)": [
            "{:+.3g} ({:.3g} to {:.3g})".format(*row) for row in intervals
        ],
        "q": _probabilities(rows["q_value"]),
        "Seen" if verdicts else f"Seen in {counted_groups(rows)}": [
            "/".join(map(str, row)) for row in counts.to_numpy()
        ],
        "Verdict": [
            verdict + ", on/off" * bool(verdict and flag)
            for verdict, flag in zip(rows["verdict"], rows["on_off"], strict=True)
        ],
    }
    if verdicts:
        titles = {"q_observed": "q observed", "q_random": "q random", "q_low": "q low"}
        columns |= {title: _probabilities(rows[name]) for name, title in titles.items()}
    return pd.DataFrame(columns, pd.Index(display_names(rows), name="Feature"))


def methods_paragraph(analysis: Analysis) -> str:
    settings = analysis.settings
    scale = f"on the {settings['scale']} scale" if settings["transformed"] else "as given"
    normalised = (
        "after median normalisation" if settings["normalize"] == "median" else "without normalisation"
    )
    subjects = f", allowing for repeated samples of each {settings['subject']}" if settings["subject"] else ""
    gaps = (
        "entered the likelihood through a probit dropout curve fitted across features"
        if settings["limit"]
        else "showed no shared detection limit, and were taken as random unless the table stated a limit"
    )
    small = f", counting changes under {settings['min_change']:g} as none" if settings["min_change"] else ""
    factors = (
        f" They allowed for {counted(settings['factors'], 'latent factor')} (Wang et al. 2017) and an "
        "empirical null (Efron 2004)."
        if settings["factors"]
        else ""
    )
    return (
        f"Values of {counted(analysis.values.shape[1], 'feature')} in {len(analysis.values):,} samples "
        f"were analysed {scale}, {normalised}, with wideimpute. A linear model ({settings['formula']}) was "
        f"fitted to each feature{subjects}, with variances moderated towards a trend in level (Smyth 2004). "
        f"Missing values were not imputed: they {gaps}. "
        "q-values were derived from local false sign rates (Stephens 2017) under a "
        f"distribution of changes estimated from all features{small}.{factors} "
        f"Features with q ≤ {CALL} were called."
    )


def _probabilities(numbers: "pd.Series[float]") -> list[str]:
    return ["–" if pd.isna(number) else f"{number:.2g}" for number in numbers]
