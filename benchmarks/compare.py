"""`compare` beside the same protocol assembled from scikit-learn, on one core each.

IterativeImputer would take days, so it is timed with gaps in a random sample of the columns (all columns
still predict) on the first split, and scaled to all gappy columns and all splits.
"""

import argparse
import warnings
from collections import Counter
from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from benchmarks import rivals
from benchmarks.timing import print_table, timed
from wideimpute import ampute, compare, read_table
from wideimpute.evaluation.mechanisms import hide
from wideimpute.study.synthetic import Design

# `auto` has no twin. Cross-validated ridge regression is its nearest and cheapest relative.
REGRESSORS = {"auto": RidgeCV(np.logspace(0, 5, 11)), **rivals.REGRESSORS}
IMPUTERS = {
    "knn": KNNImputer(),
    "mean": SimpleImputer(),
    "half-minimum": SimpleImputer(strategy=lambda cells: cells.min() / 2),
}


def fill_seconds(imputer, values, split) -> float:
    return timed(lambda: (imputer.fit_transform(values[split.train]), imputer.transform(values[split.test])))[
        0
    ]


def chain_seconds(regressor, values, split, sample: int) -> float:
    chain = IterativeImputer(regressor, max_iter=1, skip_complete=True, imputation_order="descending")
    gaps = np.isnan(values[split.train])
    gappy = np.flatnonzero(gaps.any(axis=0))
    # LassoCV needs a row for each fold. Sparser columns cost the peer nothing here.
    modelled = gappy[(~gaps[:, gappy]).sum(axis=0) >= 10]
    chosen = np.random.default_rng(0).permutation(modelled)[:sample]
    complete = np.nan_to_num(values)
    sampled = complete.copy()
    sampled[:, chosen] = values[:, chosen]
    fixed = fill_seconds(chain, complete, split)
    return fixed + (fill_seconds(chain, sampled, split) - fixed) * len(modelled) / max(len(chosen), 1)


def peer_seconds(comparison, sample: int) -> Counter:
    """Return the seconds that scikit-learn needs for all of a comparison's tasks, by method."""
    table, labels, split = comparison.cohort.table, comparison.cohort.labels, comparison.split(1)
    boosting = HistGradientBoostingClassifier(max_depth=1, min_samples_leaf=10, early_stopping=False)
    seconds = Counter()
    for (mechanism, rate, method), count in Counter(task[1:] for task in comparison.tasks()).items():
        hidden = hide(table, rate, mechanism, np.random.default_rng(0), basis=split.train)
        values = np.where(hidden, np.nan, table.values)
        values = values[:, (~np.isnan(values[split.train])).sum(axis=0) >= 2]
        values = StandardScaler().fit(values[split.train]).transform(values)
        if method in REGRESSORS:
            seconds[method] += count * chain_seconds(REGRESSORS[method], values, split, sample)
        elif method in IMPUTERS:
            seconds[method] += count * fill_seconds(IMPUTERS[method], values, split)
        if mechanism == comparison.mechanism:
            seconds["classifier"] += (
                count * timed(partial(boosting.fit, values[split.train], labels[split.train]))[0]
            )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", help="by default a synthetic 200 × 1,500 with 20%% gaps")
    parser.add_argument("--target")
    parser.add_argument("--exclude", default=())
    parser.add_argument("--replicates", type=int, default=2)
    parser.add_argument("--columns", type=int, default=10, help="the size of IterativeImputer's sample")
    options = parser.parse_args()
    if options.table:
        X, y = read_table(options.table, target=options.target, exclude=options.exclude), options.target
    else:
        complete, y, _ = Design(n_samples=200, n_features=1500).generate()
        X = ampute(complete, 0.2).data
    compare(X, y, replicates=2, max_features=20, n_jobs=1)  # compiles the kernels
    ours, result = timed(lambda: compare(X, y, replicates=options.replicates, n_jobs=1))
    with warnings.catch_warnings(action="ignore"):
        theirs = peer_seconds(result.comparison, options.columns)
    print_table({"scikit-learn's part": name, "Seconds": float(seconds)} for name, seconds in theirs.items())
    row = {
        "Table": "{} × {}".format(*result.comparison.cohort.table.shape),
        "Splits": options.replicates,
        "compare (s)": ours,
        f"scikit-learn, from {options.columns} columns (s)": float(theirs.total()),
        "Times faster": theirs.total() / ours,
    }
    print_table([row])


if __name__ == "__main__":
    main()
