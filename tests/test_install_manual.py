"""The tutorial works as written, and the reference leaves nothing out."""

import inspect
import re
import shlex
from pathlib import Path

import pytest

import wideimpute
from wideimpute import methods
from wideimpute.cli import app, run

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = (DOCS / "reference.md").read_text("utf-8")
PUBLIC = {name: getattr(home, name) for home in (wideimpute, methods) for name in home.__all__}


@pytest.mark.parametrize("title", ["tutorial.md", "small-experiment.md"])
def test_a_worked_example_runs_and_prints_what_it_shows(title, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (DOCS / title).read_text("utf-8")
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert {kind for kind, _ in blocks} == {"python", "sh", "text"}
    names = {"__name__": "tutorial"}
    for kind, text in blocks:
        if kind == "python":
            exec(text, names)
        elif kind == "sh":
            program, *arguments = shlex.split(text)
            assert (program, run(arguments)) == ("wideimpute", 0)
            printed = "".join(capsys.readouterr())
        else:
            for line in text.splitlines():
                assert re.search(".*".join(map(re.escape, line.split("..."))), printed), f"{line}\n{printed}"
    for name in re.findall(r"`([\w./-]+\.(?:csv|html|png))`", page):
        assert Path(name).exists()


def test_the_readmes_first_commands_work_with_the_template_that_they_write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(
        re.search("```python\n(.*?)```", (DOCS / "small-experiment.md").read_text("utf-8"), re.DOTALL)[1], {}
    )
    readme = (DOCS.parent / "README.md").read_text("utf-8")
    *preparing, testing = re.findall(r"^wideimpute (.*?) +#", readme, re.MULTILINE)
    assert [run(line.split()) for line in preparing] == [0, 0]
    design = Path("design.txt")
    design.write_text(re.sub(r"(?m)^(..)(_\d\t)$", r"\1\2\1", design.read_text("utf-8")), "utf-8")
    assert run(testing.split()) == 0


def options_in(title):
    """Return the options in the first column of the tables under a heading."""
    section = re.search(rf"^### `?{title}.*?(?=^#)", REFERENCE, re.MULTILINE | re.DOTALL).group()
    return set(re.findall(r"`(--?[a-z][\w-]*)", "".join(re.findall(r"^\| .*? \|", section, re.MULTILINE))))


@pytest.mark.parametrize("command", [name for name in app if not name.startswith("-")])
def test_the_reference_lists_each_option_and_no_other(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    assert run([command, "--help"]) == 0
    real = set(" ".join(re.findall(r"^\W ((?:--?[\w-]+ )+)", capsys.readouterr().out, re.MULTILINE)).split())
    assert "--output" in real
    own = options_in(f"wideimpute {command}")
    assert own <= real
    assert real <= own | options_in("Running") | options_in("Reading")


def parameters_in(name):
    call = re.search(rf"`(?:\w+\.)?{name}\((.*?)\)`", REFERENCE)
    assert call, f"the reference does not show how to call {name}"
    return re.findall(r"(?:^|, )\**(\w+)", call.group(1))


def parameters_of(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


@pytest.mark.parametrize("name", PUBLIC)
def test_the_reference_gives_each_public_name_with_its_parameters(name):
    thing = PUBLIC[name]
    if not callable(thing) or (isinstance(thing, type) and issubclass(thing, Exception)):
        assert f"`{name}`" in REFERENCE
    else:
        assert parameters_in(name) == parameters_of(thing)


def test_the_reference_gives_each_method_name_and_member_of_the_imputer():
    imputer = wideimpute.WideImputer
    attributes = re.findall(r"^\s*(\w+_) : ", imputer.__doc__, re.MULTILINE)
    assert [name for name in [*methods.METHODS, *attributes] if f"`{name}`" not in REFERENCE] == []
    for name, member in vars(imputer).items():
        if not name.startswith("_") and isinstance(member, type(run) | classmethod):
            assert parameters_in(name) == parameters_of(getattr(imputer, name))
