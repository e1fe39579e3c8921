"""Memory limits, private files and narrow terminals."""

import io
import os
import stat
import sys

import numpy as np
import pandas as pd
import pytest

from wideimpute.cli import run
from wideimpute.errors import InputError
from wideimpute.runtime import memory
from wideimpute.runtime.atomic import replacing

GB = 10**9
V2 = "memory.max", "anon"
V1 = "memory.limit_in_bytes", "total_rss"


@pytest.mark.parametrize(
    ("membership", "folder", "names"),
    [
        ("0::/", "", V2),
        ("0::/slurm/job_7/step_0/task_0", "slurm/job_7", V2),
        ("5:cpu:/other\n4:memory:/slurm/job_7/step_0\n0::/", "memory/slurm/job_7", V1),
        ("4:memory:/docker/not_mounted_here", "memory", V1),
    ],
    ids=["container", "SLURM", "SLURM on v1", "container on v1"],
)
def test_the_memory_guard_follows_control_groups(tmp_path, monkeypatch, membership, folder, names):
    (tmp_path / "membership").write_text(membership + "\n")
    monkeypatch.setattr(memory, "_MEMBERSHIPS", tmp_path / "membership")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    job = tmp_path / folder
    (job / "step_0").mkdir(parents=True)
    for group, limit in ((job, GB), (job / "step_0", "max" if names == V2 else 2**63)):
        (group / names[0]).write_text(f"{limit}\n")
        (group / "memory.stat").write_text(f"file {GB // 10}\n{names[1]} {GB * 8 // 10}\n")
    with pytest.raises(InputError, match=r"needs about 0\.5 GB of memory, and 0\.2 GB is available"):
        memory.check_memory((2000, 2000))


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_draft_is_no_more_readable_than_the_file_it_replaces(tmp_path, mode):
    path = tmp_path / "out.csv"
    path.touch()
    path.chmod(mode)
    with replacing(path) as draft:
        draft.write_text("patients")
        assert not stat.S_IMODE(draft.stat().st_mode) & ~mode
    assert stat.S_IMODE(path.stat().st_mode) == mode


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (tmp_path / "usual").touch()
    with replacing(tmp_path / "new") as draft:
        draft.write_text("")
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "usual").stat().st_mode


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize(
    ("command", "expected"),
    [("inspect t.csv", "\\u03b2"), ("compare t.csv --methods mean,knn --replicates 2 -o out", "knn")],
)
def test_output_survives_a_narrow_encoding(tmp_path, monkeypatch, encoding, command, expected):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 4))).add_prefix("x")
    frame.mask(np.eye(20, 4, dtype=bool)).assign(β="text").to_csv("t.csv", index=False)
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    assert run(command.split()) == 0
    print("−1 ≤ x")
    printed = stream.buffer.getvalue().decode(encoding)
    assert expected in printed
    assert printed.rstrip().endswith("-1 <= x")


def test_a_biobank_and_a_methylome_fit_a_laptop(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 8 * GB)
    memory.check_memory((50_000, 3_000))
    memory.check_memory((100, 500_000))
    with pytest.raises(InputError, match="6,000 × 50,000 needs"):
        memory.check_memory((6_000, 50_000))
