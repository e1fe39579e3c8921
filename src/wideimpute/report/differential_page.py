"""The files that a differential analysis leaves."""

import os
from pathlib import Path

from wideimpute.inference.analysis import Analysis
from wideimpute.report import differential_figures as figures
from wideimpute.report import differential_text as text
from wideimpute.report.page import render
from wideimpute.report.writing import write_csv, write_page
from wideimpute.runtime.atomic import make_folder

_MOST_DRAWN = 12
"""Further terms keep their counts, and their rows in the table of results."""


def save(analysis: Analysis, folder: str | os.PathLike[str]) -> None:
    make_folder(Path(folder))
    write_csv(analysis.table, Path(folder) / "results.csv", float_format="%.6g")
    write_page(_page(analysis), Path(folder) / "report.html")


def _page(analysis: Analysis) -> str:
    terms = text.by_term(analysis)
    tested = {term: rows.dropna(subset="p_value") for term, rows in list(terms.items())[:_MOST_DRAWN]}
    sections = [
        {
            "term": term,
            "groups": text.counted_groups(rows),
            "top": text.top_table(rows.head(15), analysis, verdicts=True),
            "volcano": figures.volcano(rows, text.estimate_title(analysis)),
            "p_values": figures.p_histogram(rows),
            "features": figures.top_features(rows.head(6), analysis),
        }
        for term, rows in tested.items()
        if len(rows)
    ]
    return render(
        "differential.html",
        shape=analysis.values.shape,
        settings=analysis.settings,
        headlines=[text.headline(term, rows) for term, rows in terms.items()],
        notes=analysis.notes,
        cautions=analysis.cautions,
        sections=sections,
        components=figures.components(analysis),
        loading=figures.loading(analysis.samples),
        dropout=figures.dropout(analysis.dropout) if analysis.dropout["gap_share"].any() else None,
        paragraph=text.methods_paragraph(analysis),
    )
