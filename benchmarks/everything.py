"""Time and peak memory of everything that users call, beside the fastest peer that does the same job.

Usage: python -m benchmarks.everything [WORD ...]    Runs the cases whose names hold one of the words.

Each side runs on one core in a process of its own. Memory is that process's peak, imports and table included.
"""

import multiprocessing
import os
import resource
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LassoCV

from benchmarks import rivals
from benchmarks.tables import factor_table, random_gaps
from benchmarks.timing import print_table, timed
from wideimpute import WideImputer, multiple_impute, pool, read_table, write_table

ROOT = Path(__file__).parents[1]
DEPENDENCIES = (
    "import charset_normalizer, cyclopts, jinja2, joblib, matplotlib, narwhals, numba, numpy, pandas, "
    "psutil, python_calamine, rich, scipy, sklearn, threadpoolctl, xlsxwriter"
)
REGRESSORS = {"auto": None} | {name: rivals.REGRESSORS[name] for name in ("lasso", "svm", "cart")}
WHOLE_TABLE = {"mean": SimpleImputer(), "median": SimpleImputer(strategy="median"), "knn": KNNImputer()}

# Each of these prepares its input, and returns the work to time.


def gappy(rows, columns, rate=0.2, gappy_columns=None):
    table = factor_table(rows, columns)
    table[:, :gappy_columns] = random_gaps(table[:, :gappy_columns], rate)
    return table


def framed(kind, rows, columns):
    frame = pd.DataFrame(gappy(rows, columns)).add_prefix("f")
    if kind == "categories":
        codes = (frame.iloc[:, : columns // 2] * 3).round().clip(-9, 10)
        return frame.assign(**{name: codes[name].astype("category") for name in codes})
    return pl.from_pandas(frame) if kind == "polars" else frame


def fit(imputer, make):
    imputer.fit_transform(gappy(30, 40))
    return partial(imputer.fit_transform, make())


def transform(imputer, rows):
    table = gappy(200 + rows, 2000)
    imputer.fit(table[:200]).transform(table[:1])
    return partial(imputer.transform, table[200:])


def diagnose():
    return WideImputer(n_jobs=1).fit(gappy(200, 2000)).diagnose


def draw():
    multiple_impute(gappy(30, 40), 1, analysis_columns=[0])
    return partial(multiple_impute, gappy(100, 1000), 5, analysis_columns=[0, 1], n_jobs=1)


def pooling():
    return partial(pool, factor_table(20, 50_000), np.ones((20, 50_000)), df=30)


def model_file(load):
    imputer = WideImputer(n_jobs=1).fit(gappy(200, 2000))
    imputer.save("model")
    return partial(WideImputer.load if load else imputer.save, "model")


def round_trip(ending, ours):
    kind = {"xlsx": "excel", "csv.gz": "csv"}.get(ending, ending)
    given, written, frame = f"in.{ending}", f"out.{ending}", framed("pandas", 200, 2000).round(4)
    getattr(frame, f"to_{kind}")(given, index=False)
    if ours:
        return lambda: write_table(WideImputer("mean").fit_transform(read_table(given)), written)
    read = partial(pd.read_excel, engine="calamine") if kind == "excel" else getattr(pd, f"read_{kind}")
    return lambda: getattr((table := read(given)).fillna(table.mean()), f"to_{kind}")(written, index=False)


def command(line, cold=False):
    subprocess.run([sys.executable, ROOT / "examples/make_table.py", "demo.csv"], check=True)
    words = [
        sys.executable,
        *(("-c", line) if line == DEPENDENCIES else ("-m", "wideimpute", *shlex.split(line))),
    ]

    def run():
        with tempfile.TemporaryDirectory() as folder:
            cache = {"NUMBA_CACHE_DIR": folder} if cold else {}
            arguments = [folder if word == "NEW" else word for word in words]
            subprocess.run(arguments, env=os.environ | cache, check=True, capture_output=True)

    if not cold:
        run()
    return run


def method_cases():
    sizes = [
        (10, 5, 0.2),
        (60, 150, 0.01),
        (60, 150, 0.7),
        (200, 5000, 0.2),
        (1000, 50_000, 0.2, 20),
        (50_000, 100, 0.2, 5),
    ]
    for size in sizes:
        name = f"{size[0]:,} × {size[1]:,}, {size[2]:.0%} gaps" + (
            f" in {size[3]} columns" if size[3:] else ""
        )
        make = partial(gappy, *size)
        for method in (*REGRESSORS, *WHOLE_TABLE):
            if (method == "knn" and size[3:]) or (method == "svm" and size[0] > 10_000):
                continue
            peer = WHOLE_TABLE.get(method)
            if method in REGRESSORS and (size[1] < 200 and (size[0] < 100 or method != "auto")):
                regressor = (
                    LassoCV(cv=5, eps=0.01)
                    if method == "lasso" and size[0] * (1 - size[2]) < 20
                    else REGRESSORS[method]
                )
                peer = IterativeImputer(regressor, max_iter=10 if method == "auto" else 1, skip_complete=True)
            yield (
                f"fit {method}, {name}",
                partial(fit, WideImputer(method, n_jobs=1), make),
                peer and (type(peer).__name__, partial(fit, peer, make)),
            )
    yield (
        "fit svm, 10,000 × 100, 20% gaps in 2 columns",
        *(
            partial(fit, WideImputer("svm", n_jobs=1), make := partial(gappy, 10_000, 100, 0.2, 2)),
            (
                "IterativeImputer",
                partial(fit, IterativeImputer(REGRESSORS["svm"], max_iter=1, skip_complete=True), make),
            ),
        ),
    )


def other_cases():
    for kind in ("pandas", "polars"):
        make = partial(framed, kind, 200, 20_000)
        peer = partial(fit, SimpleImputer().set_output(transform=kind), make)
        yield (
            f"frame {kind}, mean, 200 × 20,000",
            partial(fit, WideImputer("mean"), make),
            ("SimpleImputer", peer),
        )
    categories = partial(framed, "categories", 500, 100)
    yield (
        "frame with 50 columns of 20 levels, auto, 500 × 100",
        partial(fit, WideImputer(n_jobs=1), categories),
        None,
    )
    for rows in (1, 1000):
        knn = "KNNImputer", partial(transform, KNNImputer(), rows)
        yield f"transform {rows:,} × 2,000, auto", partial(transform, WideImputer(n_jobs=1), rows), knn
    yield "diagnostics, 200 × 2,000", diagnose, None
    yield "5 imputations, 100 × 1,000", draw, None
    yield "pool, 20 × 50,000", pooling, None
    yield "save, 200 × 2,000", partial(model_file, False), None
    yield "load, 200 × 2,000", partial(model_file, True), None
    for ending in ("csv", "csv.gz", "xlsx", "parquet"):
        yield (
            f"file {ending}, read, fill and write 200 × 2,000",
            partial(round_trip, ending, True),
            ("pandas", partial(round_trip, ending, False)),
        )
    imports = "importing the dependencies", partial(command, DEPENDENCIES)
    yield "command impute, demo table, warm", partial(command, "impute demo.csv"), imports
    yield "command impute, demo table, first run", partial(command, "impute demo.csv", cold=True), imports
    lines = ["--help", "inspect demo.csv -o gaps.png", "impute demo.csv --report page.html"]
    for line in (*lines, "compare demo.csv --target diagnosis -o NEW", "simulate --replicates 10 -o NEW"):
        yield f"command {line.removesuffix(' -o NEW')}", partial(command, line), None


def measure_here(prepare):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        work = prepare()
        seconds = timed(work)[0]
        seconds = min(seconds, timed(work, 3)[0]) if seconds < 2 else seconds
    who = resource.RUSAGE_CHILDREN if getattr(prepare, "func", None) is command else resource.RUSAGE_SELF
    return seconds, resource.getrusage(who).ru_maxrss // 1024


def measure(prepare):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure_here, prepare).result()


def row(name, ours, peer):
    seconds, megabytes = measure(ours)
    peer_seconds, peer_megabytes = measure(peer[1]) if peer else ("", "")
    beside = {"peer": peer[0] if peer else "", "peer's s": peer_seconds, "peer's MB": peer_megabytes}
    return (
        {"case": name, "s": seconds, "MB": megabytes}
        | beside
        | {"peer / ours": peer_seconds / seconds if peer else ""}
    )


if __name__ == "__main__":
    os.environ |= {"PYTHONWARNINGS": "ignore", "OMP_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}
    cases = (*method_cases(), *other_cases())
    print_table(row(*case) for case in cases if any(word in case[0] for word in sys.argv[1:] or [""]))
