"""The page and figures for one imputation."""

import os
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from wideimpute.arrays import Bools, Floats
from wideimpute.data.table import Table
from wideimpute.errors import counted
from wideimpute.imputation.diagnostics import NO_BETTER
from wideimpute.imputation.summary import Summary
from wideimpute.report.canvas import BLUE, MUTED, canvas, label
from wideimpute.report.gaps import gap_figure
from wideimpute.report.imputation_text import findings, methods_paragraph
from wideimpute.report.page import render
from wideimpute.report.writing import write_page

_MOST_ROWS = 15
_PANELS = 6


def save_page(summary: Summary, table: Table, result: Table, path: str | os.PathLike[str]) -> None:
    diagnostics = summary.diagnostics
    observed, filled = ~table.gaps, table.gaps & ~result.gaps
    numeric = observed.sum(axis=0) > 0
    numeric[list(table.levels)] = False
    values = result.values
    if summary.logged:
        positive = numeric & ~(values <= 0).any(axis=0)
        values = np.log2(values, out=values.copy(), where=positive)
    gappy = np.flatnonzero(numeric & filled.any(axis=0))
    figures = {"gaps": gap_figure(table)}
    if diagnostics["r2"].notna().any():
        figures["r2"] = _r2_figure(diagnostics["r2"].dropna().to_numpy())
    if len(gappy):
        figures["overall"] = _overall_figure(values[:, gappy], observed[:, gappy], filled[:, gappy])
        ranked = gappy[np.argsort(filled[:, gappy].sum(axis=0), kind="stable")]
        shown = ranked[np.unique(np.linspace(0.3, 0.95, _PANELS) * len(ranked) // 1).astype(np.int64)]
        panels = [(table.columns[c], values[observed[:, c], c], values[filled[:, c], c]) for c in shown]
        figures["features"] = _feature_figure(
            panels, "Value (log2 in positive features)" if summary.logged else "Value"
        )
    worst = diagnostics[diagnostics["gaps"] > 0].sort_values("r2", na_position="first", kind="stable")
    page = render(
        "imputation.html",
        lede=f"{table.shape[0]:,} samples × {table.shape[1]:,} features, method {summary.method}",
        headline=f"Filled {counted(int(filled.sum()), 'cell')}, {filled.mean():.1%} of the table.",
        findings=findings(summary, naming_samples=False),
        figures=figures,
        worst=_as_text(worst[:_MOST_ROWS]),
        gappy=len(worst),
        paragraph=methods_paragraph(summary),
    )
    write_page(page, path)


def _as_text(diagnostics: pd.DataFrame) -> pd.DataFrame:
    titles = {"r2": "held-out R²", "absent_from": "absent from group"}
    text = diagnostics.assign(
        r2=diagnostics["r2"].map(lambda r2: "–" if np.isnan(r2) else f"{r2:.2f}"),
        top_predictors=diagnostics["top_predictors"].map(lambda names: label(names, 48)),
    )
    text = text.loc[:, [name for name in text if name in ("r2", "observed") or text[name].astype(bool).any()]]
    text = text.rename(index=label, columns=lambda name: titles.get(name, name.replace("_", " ")))
    return text.rename_axis("feature")


def _r2_figure(r2: Floats) -> Figure:
    with canvas(4.0) as figure:
        axes = figure.subplots()
        edges = NO_BETTER + np.arange(-8, 25) * 0.04
        clipped = np.clip(r2, edges[0], edges[-1])
        axes.hist(clipped[r2 >= NO_BETTER], edges.tolist(), color=BLUE, label="Better than the mean")
        axes.hist(clipped[r2 < NO_BETTER], edges.tolist(), color="#e69f00", label="No better")
        axes.set(xlabel="Held-out R²", ylabel="Features")
        axes.locator_params("y", integer=True)
        figure.legend(loc="outside upper center", ncols=2)
    return figure


def _overall_figure(values: Floats, observed: Bools, filled: Bools) -> Figure:
    known = np.ma.masked_invalid(np.where(observed, values, np.nan))
    scores = np.clip(((values - known.mean(axis=0)) / known.std(axis=0)).filled(0.0), -5, 5)
    with canvas(4.0) as figure:
        axes = figure.subplots()
        _histograms(axes, scores[observed], scores[filled], 50, density=True)
        axes.set(xlabel="Standard deviations from the feature's observed mean", ylabel="Density")
        figure.legend(loc="outside upper center", ncols=2)
    return figure


def _feature_figure(panels: list[tuple[Any, Floats, Floats]], unit: str) -> Figure:
    with canvas(4.0) as figure:
        across = min(len(panels), 3)
        for place, (name, observed, filled) in enumerate(panels, 1):
            axes = figure.add_subplot(-(-len(panels) // across), across, place)
            _histograms(axes, observed, filled, 16, density=False)
            axes.set_title(label(name, 14))
            axes.locator_params("y", integer=True, nbins=4)
        figure.supxlabel(unit, fontsize=9)
        figure.supylabel("Samples", fontsize=9)
    return figure


def _histograms(axes: Any, observed: Floats, filled: Floats, bins: int, density: bool) -> None:
    edges = np.histogram_bin_edges(np.concatenate([observed, filled]), bins)
    axes.hist(observed, edges, density=density, color=MUTED, alpha=0.35, label="Observed")
    axes.hist(filled, edges, density=density, histtype="step", color=BLUE, linewidth=1.5, label="Filled")
