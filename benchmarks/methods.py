"""The paper's four methods through `WideImputer`, per gappy column, beside R's glmnet and scikit-learn.

Usage: python -m benchmarks.methods FOLDER    FOLDER holds khan_srbct.parquet.

A peer gets a column's problem as the chain met it: earlier columns filled, later ones at their means.
It is timed on evenly spaced columns, and errors are compared on those columns' hidden cells.
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.inference import GAPPY, simulated
from benchmarks.rivals import REGRESSORS
from benchmarks.tables import complete_table, factor_table, random_gaps
from benchmarks.timing import print_table, rscript, timed
from wideimpute import WideImputer
from wideimpute.imputation.schedule import plan_blocks


def by_scikit_learn(estimator, problems):
    seconds, predictions = timed(lambda: [estimator.fit(x, y).predict(new) for x, y, new in problems])
    return seconds, np.concatenate(predictions)


def by_glmnet(l1_ratio, problems):
    with tempfile.TemporaryDirectory() as folder:
        given, predicted = Path(folder, "problems"), Path(folder, "predictions")
        with given.open("wb") as file:
            for x, y, new in problems:
                np.concatenate([[len(x), *new.shape], x.ravel(), y, new.ravel()]).tofile(file)
        return float(rscript("glmnet.R", given, len(problems), l1_ratio, predicted)), np.fromfile(predicted)


GLMNET = {
    "lasso": {"cv.glmnet": partial(by_glmnet, 1.0)},
    "elastic-net": {"cv.glmnet": partial(by_glmnet, 0.5)},
}
PEERS = {
    method: GLMNET.get(method, {}) | {type(twin).__name__: partial(by_scikit_learn, twin)}
    for method, twin in REGRESSORS.items()
}


def sampled_problems(truth, gappy, filled, every):
    """Yield (x, y, new) on the scale of y's observed cells, with our errors and the truth on that scale."""
    gaps, centre, unit = np.isnan(gappy), np.nanmean(gappy, axis=0), np.nanstd(gappy, axis=0)
    truth, filled = (truth - centre) / unit, (filled - centre) / unit
    state, place = np.where(gaps, 0.0, filled), 0
    for block in plan_blocks(gaps.sum(axis=0), np.arange(gaps.shape[1])):
        for column in block[-place % every :: every]:
            gap, others = gaps[:, column], np.delete(state, column, axis=1)
            others = (others - others[~gap].mean(axis=0)) / others[~gap].std(axis=0)
            yield (others[~gap], state[~gap, column], others[gap]), filled[gap, column], truth[gap, column]
        state[:, block], place = filled[:, block], place + len(block)


def against_peers(name, tables, every, peers=PEERS):
    columns = sum(np.isnan(gappy).any(axis=0).sum() for _, gappy in tables)
    for method, rivals in peers.items():
        imputer = WideImputer(method, n_jobs=1)
        seconds, fills = timed(
            lambda imputer=imputer: [imputer.fit_transform(gappy) for _, gappy in tables], repeats=2
        )
        step = every if method in ("lasso", "elastic-net") else max(every // 5, 1)
        cases = [
            case
            for table, filled in zip(tables, fills, strict=True)
            for case in sampled_problems(*table, filled, step)
        ]
        problems, ours, truths = zip(*cases, strict=True)
        ours, truths = np.concatenate(ours), np.concatenate(truths)
        for peer, run in rivals.items():
            peer_seconds, theirs = run(problems)
            excess = np.linalg.norm(ours - truths) / np.linalg.norm(theirs - truths) - 1
            yield {
                "table": name,
                "method": method,
                "ms": 1e3 * seconds / columns,
                "peer": peer,
                "peer's columns": f"{len(problems):,} of {columns:,}",
                "peer's ms": 1e3 * peer_seconds / len(problems),
                "speed-up": peer_seconds / len(problems) / (seconds / columns),
                "error against peer's": f"{excess:+.1%}",
            }


def on_two_cores(gappy):
    for method in (*PEERS, "auto"):
        one, two = (
            timed(partial(WideImputer(method, n_jobs=n).fit_transform, gappy), repeats=5)[0] for n in (1, 2)
        )
        yield {"method": method, "one core, s": one, "two cores, s": two, "speed-up": one / two}


def all_tables(khan):
    paper = [[part[:, :500] for part in simulated("paper", seed)[:2]] for seed in range(150 // GAPPY)]
    yield from against_peers("150 × 500", paper, 1)
    yield from against_peers("khan_srbct", [(khan, random_gaps(khan))], 15)
    wide = factor_table(100, 12_000)
    lasso = {"lasso": {"cv.glmnet": PEERS["lasso"]["cv.glmnet"]}}
    yield from against_peers("100 × 12,000", [(wide, random_gaps(wide))], 120, lasso)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    khan = complete_table(Path(sys.argv[1]), "khan_srbct")
    print_table(on_two_cores(random_gaps(khan)))
    print_table(all_tables(khan))
