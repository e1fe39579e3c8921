"""The files and the text that a finished study leaves."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from wideimpute.report import answer, fill_figures, protocol, tables
from wideimpute.report.canvas import save_figure
from wideimpute.report.gaps import gap_figure
from wideimpute.report.page import render
from wideimpute.report.score_figures import paper_figures
from wideimpute.report.writing import write_csv, write_page
from wideimpute.runtime.atomic import make_folder
from wideimpute.study.contestants import REFERENCE
from wideimpute.study.results import ComparisonFindings, Findings


def simulation_text(findings: Findings) -> str:
    lines = []
    for title, table in tables.median_tables(findings.summary).items():
        lines += [f"{title}: median (quartiles) by share of cells hidden", *tables.as_text(table), ""]
    for title, table in list(tables.difference_tables(findings.summary).items())[:1]:
        lines += [
            f"{title} less the reference's: mean (95% Monte Carlo interval)",
            *tables.as_text(table),
            "",
        ]
    return "\n".join([*lines, *findings.failures]).rstrip()


def comparison_text(findings: ComparisonFindings) -> str:
    words = _answer(findings)
    lines = [words["lede"], *words["cautions"], ""]
    if len(words["ranking"]):
        lines += [*tables.as_text(words["ranking"]), ""]
    lines += [words["headline"], *words["reasons"]]
    if words["step"]:
        lines += ["", words["step"][0], "  " + words["step"][1]]
    return "\n".join(lines)


def simulation_cell(findings: Findings) -> str:
    return render(
        "simulation_cell.html", medians=tables.median_tables(findings.summary), cautions=findings.failures
    )


def comparison_cell(findings: ComparisonFindings) -> str:
    return render("answer.html", **_answer(findings))


def save_simulation(findings: Findings, folder: str | os.PathLike[str]) -> None:
    figures = paper_figures(findings.summary, _methods(findings))
    hidden_how = protocol.MECHANISMS[findings.settings["mechanism"]]
    _save(
        findings,
        Path(folder),
        "simulation.html",
        figures,
        {},
        cautions=findings.failures,
        hidden_how=hidden_how,
    )


def save_comparison(findings: ComparisonFindings, folder: str | os.PathLike[str]) -> None:
    methods, comparison = _methods(findings), findings.comparison
    figures = paper_figures(findings.summary, methods) | {"figure4_gaps": gap_figure(comparison.cohort.table)}
    if len(findings.errors):
        figures["figure5_error"] = fill_figures.error_figure(findings.errors, methods)
    if findings.pairs:
        figures["figure6_fills"] = fill_figures.scatter_figure(findings.pairs, methods)
        figures["figure7_distributions"] = fill_figures.distribution_figure(findings.pairs, methods)
    _save(
        findings,
        Path(folder),
        "comparison.html",
        figures,
        {"errors": findings.errors, "ranking": findings.verdict.ranking.reset_index()},
        paragraph=protocol.methods_paragraph(findings),
        model=comparison.cohort.kind.model,
        predicted=comparison.cohort.outcome is not None,
        top_rate=tables.percent(comparison.rates[-1]),
        **_answer(findings),
    )


def _answer(findings: ComparisonFindings) -> dict[str, Any]:
    return {
        "lede": protocol.describe_comparison(findings.comparison),
        "headline": answer.headline(findings),
        "reasons": answer.reasons(findings),
        "step": answer.next_step(findings),
        "cautions": answer.cautions(findings),
        "ranking": tables.ranking_table(findings.verdict.ranking, findings.seconds),
        "recommended": findings.verdict.recommended,
    }


def _methods(findings: Findings) -> list[str]:
    return [method for method in findings.scores["method"].unique() if method != REFERENCE]


def _save(
    findings: Findings,
    folder: Path,
    template: str,
    figures: Mapping[str, Figure],
    frames: Mapping[str, pd.DataFrame],
    **context: Any,
) -> None:
    make_folder(folder)
    for name, frame in {"scores": findings.scores, "summary": findings.summary, **frames}.items():
        write_csv(frame, folder / f"{name}.csv")
    for name, figure in figures.items():
        save_figure(figure, folder / f"{name}.svg")
        # The first drawing settled the layout, which is half the cost of each.
        figure.set_layout_engine("none")
        save_figure(figure, folder / f"{name}.png")
    page = render(
        template,
        settings=findings.settings,
        figures=figures,
        medians=tables.median_tables(findings.summary),
        differences=tables.difference_tables(findings.summary),
        **context,
    )
    write_page(page, folder / "report.html")
