"""`wideimpute impute` and `inspect`, as a user runs them."""

import os
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from wideimpute import WideImputer
from wideimpute.cli import run


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(30, 1)) + rng.normal(10, 0.3, (30, 5))
    values[rng.random(values.shape) < 0.15] = np.nan
    frame = pd.DataFrame(values, columns=list("abcde"))
    return frame.assign(site=["x", None, "z"] * 10, label=[0, 1, None] * 10)


@pytest.fixture
def source(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("t.csv", index=False)
    return tmp_path / "t.csv"


def read(name):
    return pd.read_csv(name, float_precision="round_trip")


def program(*arguments, before=""):
    code = f"{before}\nfrom wideimpute.cli import main\nmain()"
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, timeout=120
    )


def test_the_output_is_the_input_with_the_librarys_fills(source, frame, capsys):
    assert run(["impute", "t.csv", "--method", "lasso"]) == 0
    features = WideImputer("lasso").fit_transform(frame[list("abcde")])
    pd.testing.assert_frame_equal(read("t.imputed.csv"), read(source).assign(**features))
    printed = capsys.readouterr()
    assert not printed.out
    for part in (
        "30 samples × 5 features",
        f"Filled {frame.iloc[:, :5].isna().sum().sum()} cells",
        "label",
        "--categorical",
    ):
        assert part in printed.err


def test_the_outcome_changes_no_fill(source, frame):
    frame.assign(label=frame["a"] > 10).astype({"label": int}).to_csv("u.csv", index=False)
    for name in "tu":
        assert run(["impute", f"{name}.csv", "--method", "lasso", "-q"]) == 0
    pd.testing.assert_frame_equal(read("t.imputed.csv").iloc[:, :5], read("u.imputed.csv").iloc[:, :5])


def test_categories_integers_and_empty_columns(source, frame, capsys):
    frame.assign(n=pd.array([1, 2, None] * 10, "Int64"), void=None).to_csv(source, index=False)
    assert run(["impute", "t.csv", "--method", "median", "--categorical", "site"]) == 0
    filled = read("t.imputed.csv")
    assert set(filled["site"]) == {"x", "z"}
    assert filled["n"].dtype == "int64"
    assert filled["void"].isna().all()
    assert "empty: 1 feature (void)" in capsys.readouterr().err
    assert run(["impute", "t.csv", "--method", "median", "--empty-value", "-1", "--quiet"]) == 0
    assert (read("t.imputed.csv")["void"] == -1).all()
    assert not capsys.readouterr().err


@pytest.mark.parametrize("content", ["a,b\n1.5,2.5\n3.5,4.5\n", "a,b\n1.5,\n,4.5\n"])
def test_a_table_with_nothing_to_fill_is_copied(source, content):
    source.write_text(content)
    assert run(["impute", "t.csv", "--method", "mean"]) == 0
    assert source.with_name("t.imputed.csv").read_text() == content


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["t.csv", "-o", "t.csv"], "is an input"),
        (["t.csv", "-o", "soft.csv"], "is an input"),
        (["t.csv", "-o", "hard.csv"], "is an input"),
        (["t.csv", "-o", "nowhere/t.csv"], "does not exist"),
        (["t.csv", "-o", "."], "not a regular file"),
        (["t.csv", "-o", "t.doc"], ".doc"),
        (["t.csv", "--method", "laso"], "lasso"),
        (["t.csv", "--jobs", "0"], "--jobs"),
        (["t.csv", "--sweeps", "0"], "sweeps"),
        (["t.csv", "--bogus"], "--bogus"),
        (["t.csv", "--target", "[bold]x\n"], "[bold]x"),
        ([], "TABLE"),
    ],
)
def test_bad_usage_gets_one_line_before_any_work(source, capsys, monkeypatch, arguments, message):
    monkeypatch.setattr(WideImputer, "fit_transform", lambda *_, **__: pytest.fail("the work started"))
    source.with_name("soft.csv").symlink_to(source)
    os.link(source, "hard.csv")
    before = {path: path.read_bytes() for path in source.parent.iterdir()}
    assert run(["impute", *arguments, *([] if "--method" in arguments else ["--method", "mean"])]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert before == {path: path.read_bytes() for path in source.parent.iterdir()}


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_leaves_the_old_output(source, capsys, name):
    resource = pytest.importorskip("resource")
    source.with_name(name).write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        status = run(["impute", "t.csv", "--features", "a:e", "--min-observed", "100", "-o", name, "-q"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2
    assert f"cannot write {name}" in capsys.readouterr().err
    assert source.with_name(name).read_text() == "old"
    assert sorted(path.name for path in source.parent.iterdir()) == [name, "t.csv"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_while_writing_leaves_no_file_and_waits_for_no_thread(source, number):
    interrupt = f"""
import signal, threading, time
from wideimpute.files.formats.dialect import RecordEditor
signal.signal(signal.SIGINT, signal.default_int_handler)
def edited(*_):
    threading.Thread(target=time.sleep, args=[600]).start()
    signal.raise_signal({int(number)})
RecordEditor._edited = edited
"""
    result = program("impute", "t.csv", "--method", "mean", "-q", before=interrupt)
    assert (result.returncode, result.stderr) == (130, "Interrupted.\n")
    assert list(source.parent.iterdir()) == [source]


@pytest.mark.parametrize("command", [[], ["impute"], ["inspect"]])
def test_help_imports_no_numerical_library(command):
    blocked = (
        "import sys; sys.modules.update(dict.fromkeys(['numpy', 'pandas', 'scipy', 'numba', 'sklearn']))"
    )
    result = program(*command, "--help", before=blocked)
    assert result.returncode == 0
    assert "Usage: wideimpute" in result.stdout


def test_compiling_is_announced_once(capsys):
    import numba

    from wideimpute.cli.terminal import progress_bar

    with progress_bar("Working"):
        assert numba.njit(lambda: 1)() + numba.njit(lambda: 2)() == 3
    assert capsys.readouterr().err.count("Compiling") == 1


@pytest.mark.parametrize(("scale", "pointed_out"), [(1e5, True), (0, False)])
def test_zeros_are_pointed_out_when_they_look_like_gaps(source, frame, capsys, scale, pointed_out):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(1, (30, 5)), columns=list("abcde"))
    (frame[list("abcde")].fillna(0) * scale if scale else counts).to_csv(source, index=False)
    assert run(["inspect", "t.csv"]) == 0
    assert ("--na-values 0" in capsys.readouterr().out) == pointed_out


def test_inspect_describes_and_draws(source, capsys):
    source.write_text("id;[red]a\x1b;b\ns1;1,5;NA\ns2;<0,5;2\ns3;2,5;3\ns4;3,5;7\n")
    assert run(["inspect", "t.csv", "-o", "gaps.png", "--template", "design.csv"]) == 0
    printed = capsys.readouterr().out
    for part in (
        "4 samples × 2 features",
        "semicolon",
        "decimal commas",
        "'NA' 1",
        "[red]a\\x1b",
        "below a limit: 1 cell",
    ):
        assert part in printed
    assert source.with_name("gaps.png").read_bytes().startswith(b"\x89PNG")
    assert source.with_name("design.csv").read_text() == "sample,group\ns1,\ns2,\ns3,\ns4,\n"
    assert run(["inspect", "t.csv", "--template", "design.csv"]) == 2


def test_a_short_table_of_metabolites_is_turned_with_the_reason(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("Metabolite,s1,s2,s3,s4\nAla,1.5,2.5,3.5,4.5\nGly,2.5,1.5,0.5,3.5\n")
    assert run(["inspect", str(tmp_path / "t.csv")]) == 0
    assert "features, since the column 'Metabolite' names them" in capsys.readouterr().out
