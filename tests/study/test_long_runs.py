"""Resuming, refusing and sharing out work, with real processes and a real cluster on this machine."""

import json
import os
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest
from sklearn.impute import SimpleImputer

from wideimpute import InputError, simulate
from wideimpute.api import SimulationResult
from wideimpute.study.contestants import seed_for

STUDY = {
    "n_samples": 40,
    "n_features": 20,
    "n_gappy": 2,
    "n_informative": 4,
    "rates": [0.3],
    "methods": ["lasso"],
}
REPLICATES = 60
posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")

# Stops in mid-run until it is signalled.
STALLING = f"""
import sys, time
from wideimpute import simulate
def stall(done, total):
    if done == 10:
        print(flush=True)
        time.sleep(60)
simulate({REPLICATES}, **{STUDY}, output=sys.argv[1], n_jobs=int(sys.argv[2]), progress=stall)
"""


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    monkeypatch.setattr(SimulationResult, "save", lambda self, folder: None)


@pytest.fixture(scope="module")
def unbroken():
    return simulate(REPLICATES, **STUDY, n_jobs=1).scores


def resume(folder):
    """Return how many replicates were found finished, and the final scores."""
    counts = []
    result = simulate(
        REPLICATES, **STUDY, n_jobs=1, output=folder, progress=lambda done, _: counts.append(done)
    )
    return counts[0] - 1, result.scores


def test_a_run_is_extended_and_a_shorter_one_loses_nothing(tmp_path, unbroken):
    simulate(7, **STUDY, n_jobs=1, output=tmp_path)
    assert simulate(3, **STUDY, n_jobs=1, output=tmp_path).scores["replicate"].max() == 3
    found, scores = resume(tmp_path)
    assert found == 7
    pd.testing.assert_frame_equal(scores, unbroken, check_exact=True)


@posix
@pytest.mark.parametrize(("name", "jobs"), [("SIGKILL", 2), ("SIGINT", 1)])
def test_a_killed_run_resumes_to_the_same_scores_and_leaves_no_worker(tmp_path, unbroken, name, jobs):
    command = [sys.executable, "-c", STALLING, tmp_path, str(jobs)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            assert process.stdout.readline()
            workers = psutil.Process(process.pid).children()
            with pytest.raises(InputError, match="in use by another run"):
                resume(tmp_path)
        finally:
            process.send_signal(getattr(signal, name))
    found, scores = resume(tmp_path)
    assert found == 10
    pd.testing.assert_frame_equal(scores, unbroken, check_exact=True)
    alive = psutil.wait_procs(workers, timeout=3)[1]
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


def test_other_settings_are_refused_by_name_and_change_nothing(tmp_path):
    simulate(2, **STUDY, n_jobs=1, output=tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="seed is 0 there and 5 here"):
        simulate(2, **STUDY, n_jobs=1, output=tmp_path, random_state=5)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("name", "message"), [("scores.csv", "no run to resume"), ("run.sqlite", "not a database")]
)
def test_somebody_elses_files_are_left_alone(tmp_path, name, message):
    (tmp_path / name).write_text("mine" * 100)
    with pytest.raises(InputError, match=message):
        resume(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine" * 100]


def crashing(fuse):
    """Return a study whose imputer kills its process in the last replicate, for as long as `fuse` exists."""
    fatal_seed = seed_for(0, 6, "imputer mean")

    class Crashing(SimpleImputer):
        def __init__(self, random_state=None):
            super().__init__()
            self.random_state = random_state

        def fit(self, X, y=None):
            if self.random_state == fatal_seed and fuse.exists():
                time.sleep(0.5)
                os._exit(3)
            return super().fit(X)

    fuse.touch()
    return STUDY | {"replicates": 6, "methods": {"mean": Crashing()}, "output": fuse.with_name("run")}


def first_resumed(study):
    counts = []
    simulate(**study, n_jobs=1, progress=lambda done, _: counts.append(done))
    return counts[0]


def test_a_task_that_kills_its_process_stops_the_run_with_the_cause(tmp_path):
    study = crashing(tmp_path / "fuse")
    with pytest.raises(InputError, match=r"worker process died.*memory"):
        simulate(**study, n_jobs=2)
    (tmp_path / "fuse").unlink()
    assert first_resumed(study) >= 5


def test_a_cluster_that_loses_a_worker_gives_the_local_scores(cluster, unbroken):
    local, add_worker = cluster
    doomed, _ = add_worker(), add_worker()
    deadline = time.monotonic() + 60
    while len(local.scheduler.workers) < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(local.scheduler.workers) == 2

    def kill_midway(done, total):
        if done == 5:
            doomed.kill()

    result = simulate(REPLICATES, **STUDY, cluster=local.scheduler_address, progress=kill_midway)
    assert doomed.poll() is not None
    pd.testing.assert_frame_equal(result.scores, unbroken, check_exact=True)


def test_a_task_that_dask_gives_up_on_stops_the_run_with_the_cause(cluster, tmp_path):
    local, add_worker = cluster
    add_worker(), add_worker()
    (tmp_path / "scheduler.json").write_text(json.dumps(local.scheduler.identity()))
    study = crashing(tmp_path / "fuse")
    with pytest.raises(
        InputError, match=r"Dask gave up on the task [1-6], since every worker that held it died.*memory"
    ):
        simulate(**study, cluster=tmp_path / "scheduler.json")
    (tmp_path / "fuse").unlink()
    assert simulate(**study, n_jobs=1).scores["replicate"].nunique() == 6


def test_a_cluster_whose_workers_are_all_gone_stops_the_run(cluster, tmp_path, monkeypatch):
    local, add_worker = cluster
    add_worker()
    monkeypatch.setattr("wideimpute.runtime.cluster._DESERTED_SECONDS", 0)
    with pytest.raises(InputError, match=r"every worker .* is gone"):
        simulate(**crashing(tmp_path / "fuse"), cluster=local.scheduler_address)


def test_a_lost_scheduler_stops_the_run(cluster):
    local, add_worker = cluster
    add_worker()
    with pytest.raises(InputError, match="lost the cluster"):
        simulate(REPLICATES, **STUDY, cluster=local.scheduler_address, progress=lambda *_: local.close())


@pytest.mark.parametrize("text", [None, "", "{}"])
def test_a_scheduler_file_that_is_absent_or_empty_is_refused(tmp_path, text):
    pytest.importorskip("distributed")
    if text is not None:
        (tmp_path / "scheduler.json").write_text(text)
    with pytest.raises(InputError, match="scheduler file"):
        simulate(2, **STUDY, cluster=tmp_path / "scheduler.json")
