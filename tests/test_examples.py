"""The scripts in examples/, the docstrings and the manual's Python blocks."""

import doctest
import re
import runpy
import sys
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest

from wideimpute import WideImputer, read_table
from wideimpute.cli import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WORKED = "tutorial.md", "small-experiment.md"
"""These run, with their commands, in test_install_manual.py."""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_example(monkeypatch, script, *arguments):
    monkeypatch.setattr(sys, "argv", [script, *arguments])
    runpy.run_path(ROOT / "examples" / script)


def test_the_demo_finds_the_planted_changes(monkeypatch):
    monkeypatch.setattr("wideimpute.report.canvas._render", lambda figure, kind: b"")
    makefile = (ROOT / "Makefile").read_text("utf-8")
    Path("demo").mkdir()
    run_example(monkeypatch, *re.search(r"examples/(make_table.py .*)", makefile)[1].split())
    experiment = re.search("EXPERIMENT := (.*)", makefile)[1].split()
    assert run(["differential", *experiment, "-o", "demo/differential"]) == 0
    results = pd.read_csv("demo/differential/results.csv")
    called = results[results["q_value"] < 0.05]
    planted = called["gene"].str[0].map({"U": 1, "D": -1})
    assert len(called) > 30
    assert (planted * called["estimate"] > 0).mean() > 0.9


def test_the_demo_table_has_a_limit_to_find(monkeypatch):
    run_example(monkeypatch, "make_table.py", "demo.csv")
    assert WideImputer().fit(read_table("demo.csv")).mechanism_.kind == "shared"


@pytest.mark.parametrize(
    "path",
    [path for path in sorted((ROOT / "src").rglob("*.py")) if ">>>" in path.read_text("utf-8")],
    ids=lambda path: path.stem,
)
def test_docstring_examples(path):
    module = import_module(".".join(path.relative_to(ROOT / "src").with_suffix("").parts))
    assert doctest.testmod(module).failed == 0


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```python" in page.read_text("utf-8") and page.name not in WORKED],
    ids=lambda page: page.stem,
)
def test_python_blocks_run(page):
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert blocks
    exec(compile("\n".join(blocks), page.name, "exec"), {"__name__": "manual"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
