"""Score `differential` on real biological replicates: planted changes, intervals and shuffled labels.

Usage: python -m benchmarks.planted calls|intervals FOLDER NAME...
       python -m benchmarks.planted shuffled FILE

NAME.parquet is a complete table with samples in rows. Random samples of it form two groups, a tenth of the
features (or none) change by 0.7 to 2.5 log2 units, and 18% of the cells are lost, mostly low ones.
FILE is any table with gaps of its own.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from wideimpute import differential, read_table

RAW_FROM = 100
"""A table with larger values holds raw intensities, and is logged first."""


def load(path: Path) -> np.ndarray:
    values = pd.read_parquet(path).select_dtypes("number").dropna(axis=1).to_numpy(float)
    values = values[:, values.std(axis=0) > 0][:, :1000]
    return np.log2(values) if values.max() > RAW_FROM else values


def plant(values: np.ndarray, share: float, rng) -> tuple[pd.DataFrame, np.ndarray]:
    """Change the later half of the rows, and lose cells. Return the table and each feature's true change."""
    width = values.shape[1]
    changes = (rng.random(width) < share) * rng.choice([-1, 1], width) * rng.uniform(0.7, 2.5, width)
    values[len(values) // 2 :] += changes
    seen = values + rng.normal(0, 0.5, values.shape)
    values[(seen < np.quantile(seen, 0.15)) | (rng.random(values.shape) < 0.03)] = np.nan
    kept = np.isfinite(values).sum(axis=0) >= 3
    return pd.DataFrame(values[:, kept]).add_prefix("f"), changes[kept]


def two_groups(size: int) -> pd.DataFrame:
    return pd.DataFrame({"group": np.repeat(["A", "B"], size)})


def ours(logs: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    return differential(2**logs, design, " + ".join(design)).table.set_index("feature").reindex(logs.columns)


def moderated_t(logs: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    """Test the median-normalised observed cells, with a variance prior of four degrees of freedom."""
    groups = logs.sub((logs - logs.mean()).median(axis=1), axis=0).groupby(design["group"])
    counts = groups.count()
    change = groups.mean().diff().iloc[1]
    df = (counts - 1).clip(lower=0).sum()
    squares = (groups.var(ddof=0) * counts).sum()
    variance = (4 * (squares / df).median() + squares) / (4 + df)
    p_values = 2 * stats.t.sf((change / np.sqrt(variance * (1 / counts).sum())).abs(), 4 + df)
    return pd.DataFrame(
        {"estimate": change, "q_value": stats.false_discovery_control(np.nan_to_num(p_values, nan=1))}
    )


def calls(logs: np.ndarray, repeats: int = 40) -> pd.DataFrame:
    """With nothing changed, the false share is the share of runs with any call."""
    rng = np.random.default_rng(0)
    rows = []
    for size, share in [(3, 0.1), (8, 0.1), (3, 0.0), (8, 0.0)]:
        for _ in range(repeats):
            table, changes = plant(logs[rng.permutation(len(logs))[: 2 * size]], share, rng)
            for test in (ours, moderated_t):
                found = test(table, two_groups(size))
                called = found["q_value"] <= 0.05
                right = (called & (found["estimate"] * changes > 0)).sum()
                rows.append(
                    (share, size, test.__name__, right, (called.sum() - right) / max(called.sum(), 1))
                )
    scores = pd.DataFrame(rows, columns=["changed", "size", "test", "true_calls", "false_share"])
    return scores.groupby(["changed", "size", "test"]).mean().unstack()


def intervals(logs: np.ndarray, repeats: int = 20) -> pd.DataFrame:
    """Return the share of planted changes that their 95% intervals cover."""
    rng = np.random.default_rng(0)
    rows = []
    for kind, size in [
        (kind, size) for kind in ("groups", "covariate", "pairs") for size in (3, 8, 25)
    ] * repeats:
        values = logs[rng.permutation(len(logs))[: 2 * size]]
        design = two_groups(size)
        if kind == "covariate":
            design["age"] = rng.normal(size=2 * size) + 0.5 * (design["group"] == "B")
            values += np.outer(design["age"], rng.normal(0, 0.3, values.shape[1]))
        if kind == "pairs":
            design["subject"] = np.tile(np.arange(size), 2)
            values += rng.normal(0, 0.7, (size, values.shape[1]))[design["subject"]]
        table, changes = plant(values, 0.1, rng)
        found = ours(table, design).assign(true=changes).query("true != 0").dropna(subset="lower")
        rows.append((kind, size, found["true"].between(found["lower"], found["upper"]).mean()))
    return (
        pd.DataFrame(rows, columns=["design", "size", "covered"]).groupby(["design", "size"]).mean().unstack()
    )


def shuffled(path: Path, repeats: int = 40) -> pd.DataFrame:
    """Return the share of p-values under 0.05, and of runs with any call, in random groups."""
    frame = read_table(path).to_frame()
    rng = np.random.default_rng(0)
    rows = []
    for size in [3, 10, 50] * repeats:
        part = frame.iloc[rng.permutation(len(frame))[: 2 * size]].reset_index(drop=True)
        found = differential(part, two_groups(size), "group").table.dropna(subset="p_value")
        gappy = found["n_A"] + found["n_B"] < 2 * size
        small = found["p_value"] < 0.05
        rows.append((size, small[~gappy].mean(), small[gappy].mean(), (found["q_value"] <= 0.05).any()))
    return pd.DataFrame(rows, columns=["size", "complete", "gappy", "any_call"]).groupby("size").mean()


if __name__ == "__main__":
    task, place, *names = sys.argv[1:]
    if task == "shuffled":
        print(shuffled(Path(place)).round(3))
    for name in names:
        scorer = {"calls": calls, "intervals": intervals}[task]
        print(name, scorer(load(Path(place) / f"{name}.parquet")).round(3), sep="\n", flush=True)
