"""The default method on a large made-up table, beside one float32 product of that table with itself.

Usage: python -m benchmarks.large ROWS COLUMNS [--gaps SHARE] [--lacking SHARE] [--jobs THREADS]
                                  [--files csv parquet] [--peers]

The table has 30 factors, modules of about 20 columns, and noise of SD 0.5, which is the least possible error.
The product is taken on the shorter side. Peak memory is the process's, so each shape needs its own run.
--files also runs the whole command on such files, with features in rows if they are the more.
--peers also runs softImpute, and impute.knn in R.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks import rivals
from benchmarks.timing import print_table, timed
from wideimpute import WideImputer

FACTORS, MODULE = 30, 20
SCORED = np.s_[:1000, :5000]
"""Only these cells' truth is kept, so that it adds nothing to the peak."""
WARM_UPS = (30, 600), (1200, 300), (24, 26_000), (40, 4200)


def make(rows, columns, gaps, lacking=0.0):
    """Return the gappy table and the truth of its scored part. Some rows are `lacking` half the columns."""
    rng = np.random.default_rng(0)
    strengths = 0.5 * np.arange(1, FACTORS + 1)[:, None] ** -0.7
    loadings = (rng.normal(size=(FACTORS, columns)) * strengths).astype(np.float32)
    modules = rng.integers(0, columns // MODULE, columns)
    table = np.empty((rows, columns), np.float32)
    for row in table:
        signal = rng.normal(size=FACTORS) @ loadings + rng.normal(0, 0.7, columns // MODULE)[modules]
        row[:] = signal + rng.normal(0, 0.5, columns)
    truth = table[SCORED].copy()
    for row in table:
        row[rng.random(columns) < gaps] = np.nan
    table[rng.random(rows) < lacking, : columns // 2] = np.nan
    return table, truth


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def error(filled, table, truth):
    return float(np.sqrt(np.mean((filled[SCORED] - truth)[np.isnan(table[SCORED])] ** 2)))


def fit(table, truth, jobs):
    lying = table.T if len(table) > table.shape[1] else table
    with threadpool_limits(1):
        first = cpu_seconds(lambda: lying @ lying.T)
        # A short product's time varies by a third from run to run.
        product = min(first, *(cpu_seconds(lambda: lying @ lying.T) for _ in range(1 if first > 1 else 5)))
    start = time.process_time()
    wall, filled = timed(lambda: WideImputer(n_jobs=jobs).fit_transform(table))
    seconds = time.process_time() - start
    return {
        "shape": "{:,} × {:,}".format(*table.shape),
        "wall s": wall,
        "CPU s": seconds,
        "products": seconds / product,
        "error": error(filled, table, truth),
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


def write(table, path):
    wide = len(table) < table.shape[1]
    title, line, column = ("probe", "cg", "sample_") if wide else ("sample", "s", "protein_")
    cells = table.T if wide else table
    frame = pl.DataFrame(cells, [f"{column}{n}" for n in range(cells.shape[1])], orient="row").fill_nan(None)
    frame.insert_column(0, pl.Series(title, [f"{line}{n:08}" for n in range(len(cells))]))
    frame.write_csv(path) if path.suffix == ".csv" else frame.write_parquet(path)


def command(table, ending, jobs, alone):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"table.{ending}")
        write(table, path)
        start = time.perf_counter()
        words = [sys.executable, "-m", "wideimpute", "impute", path, "--jobs", str(jobs)]
        _, status, usage = os.wait4(subprocess.Popen(words, stderr=subprocess.DEVNULL).pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"the command failed on {path.name}")
    return {
        "file": ending,
        "wall s": seconds,
        "times the fit's": seconds / alone["wall s"],
        # Linux counts this process's own peak towards its child's.
        "peak GB, at most": usage.ru_maxrss / 1e6,
        "times the fit's peak": usage.ru_maxrss / 1e6 / alone["peak GB"],
    }


def peers(table, truth):
    whole = make(*table.shape, 0.0)[0]
    for name, run in {
        "impute.knn": rivals.impute_knn,
        "softImpute, at ten penalties": lambda gappy: timed(lambda: rivals.soft_impute(gappy, whole)),
    }.items():
        seconds, filled = run(table)
        yield {"peer": name, "wall s": seconds, "error": error(filled, table, truth)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int)
    parser.add_argument("columns", type=int)
    parser.add_argument("--gaps", type=float, default=0.1)
    parser.add_argument("--lacking", type=float, default=0.0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--files", nargs="+", choices=("csv", "parquet"), default=())
    parser.add_argument("--peers", action="store_true")
    options = parser.parse_args()
    for shape in WARM_UPS:
        WideImputer(n_jobs=1).fit_transform(make(*shape, options.gaps)[0])
    table, truth = make(options.rows, options.columns, options.gaps, options.lacking)
    alone = fit(table, truth, options.jobs)
    print_table([alone])
    print_table(command(table, ending, options.jobs, alone) for ending in options.files)
    print_table(peers(table, truth) if options.peers else ())


if __name__ == "__main__":
    main()
