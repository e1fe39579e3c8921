"""The default method's error on real tables, beside other imputers' on the same hidden cells.

Usage: python -m benchmarks.accuracy FOLDER [PART ...]

FOLDER holds NAME.parquet tables, each with a `label` column, and may hold peers.csv: stored errors
(table, peer, nrmse) on the cells that `random_gaps` hides. Errors are root mean squares, in standard
deviations of each complete column. The part "mixed" needs R's missForest; $RSCRIPT picks the R.
"""

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks import rivals
from benchmarks.tables import RAW_INTENSITIES, complete_table, nrmse, random_gaps
from benchmarks.timing import run_parts
from wideimpute import WideImputer, ampute

MIXED = "cad_clinical_mixed"


def tables(folder):
    names = sorted(path.stem for path in folder.glob("*.parquet") if path.stem != MIXED)
    return {name: complete_table(folder, name) for name in names}


def fill(gappy):
    return WideImputer().fit_transform(gappy)


def stored(folder):
    """20% of cells hidden at random, against the stored results."""
    if not (folder / "peers.csv").exists():
        return
    peers = pd.read_csv(folder / "peers.csv").pivot(index="table", columns="peer", values="nrmse")
    wide = []
    for name in peers.index:
        truth, theirs = complete_table(folder, name), peers.loc[name]
        gappy = random_gaps(truth)
        error = nrmse(fill(gappy), truth, np.isnan(gappy))
        if truth.shape[0] < truth.shape[1]:
            wide.append((error / theirs.min(), error / theirs["missForest"]))
        yield {
            "table": f"{name}, {truth.shape[0]} × {truth.shape[1]}",
            "auto": error,
            "best peer": f"{theirs.min():.3f} ({theirs.idxmin()})",
            "auto / best": error / theirs.min(),
            "auto / missForest": error / theirs["missForest"],
        }
    best, forest = gmean(wide)
    yield {
        "table": "geometric mean, wide tables",
        "auto": "",
        "best peer": "",
        "best": best,
        "forest": forest,
    }


def rates(folder):
    """Other rates, and gaps that depend on other columns, against the peers that run in seconds."""
    settings = [(0.05, "mcar"), (0.35, "mcar"), (0.5, "mcar"), (0.2, "mar"), (0.4, "mar")]
    for name, truth in tables(folder).items():
        for rate, mechanism in settings:
            gappy, hidden, _ = ampute(truth, rate, mechanism, random_state=1)
            peers = {
                "softImpute": rivals.soft_impute(gappy, truth),
                "nearest rows": rivals.nearest_rows(gappy),
                "nearest columns": rivals.nearest_columns(gappy),
                "mean": np.nanmean(gappy, axis=0),
            }
            if truth.shape[1] <= 100:
                peers["IterativeImputer"] = rivals.iterative(gappy)
            theirs = pd.Series({peer: nrmse(filled, truth, hidden) for peer, filled in peers.items()})
            error = nrmse(fill(gappy), truth, hidden)
            yield {
                "table": name,
                "gaps": f"{rate:.0%} {mechanism.upper()}",
                "auto": error,
                "best peer": f"{theirs.min():.3f} ({theirs.idxmin()})",
                "auto / best": error / theirs.min(),
            }


def raw(folder):
    """Log-scale error when given raw intensities, and when given their logarithms."""
    for name, truth in tables(folder).items():
        if name in RAW_INTENSITIES:
            gappy = random_gaps(truth)
            given_raw = nrmse(np.log2(fill(2**gappy)), truth, np.isnan(gappy))
            given_logs = nrmse(fill(gappy), truth, np.isnan(gappy))
            yield {
                "table": name,
                "given raw": given_raw,
                "given logs": given_logs,
                "ratio": given_raw / given_logs,
            }


def outlier(folder):
    """Error with one observed cell moved far out, relative to without it: the worst of five cells."""
    for name, truth in tables(folder).items():
        gappy, rng = random_gaps(truth), np.random.default_rng(0)
        hidden = np.isnan(gappy)
        clean, result = nrmse(fill(gappy), truth, hidden), {"table": name}
        for size in (30, 1_000_000):
            errors = []
            for row, column in rng.choice(np.argwhere(~hidden), 5):
                spoilt = gappy.copy()
                spoilt[row, column] += size * truth[:, column].std()
                errors.append(nrmse(fill(spoilt), truth, hidden))
            result[f"{size:,} SD out"] = max(errors) / clean
        yield result


def against_mean(samples, spread, rng):
    """Pool several tables, since one small table says little."""
    squares = np.zeros(2)
    for truth in samples:
        hidden = rng.random(truth.shape) < 0.2
        hidden[0, hidden.all(axis=0)] = False
        gappy = np.where(hidden, np.nan, truth)
        fills = fill(gappy), np.nanmean(gappy, axis=0)
        squares += [np.square((filled - truth) / spread)[hidden].sum() for filled in fills]
    return np.sqrt(squares[0] / squares[1])


def little(folder):
    """Tables with little or nothing to learn from, against the column mean."""
    rng = np.random.default_rng(0)
    for shape, count in [
        ((6, 5), 200),
        ((6, 500), 5),
        ((20, 20), 20),
        ((60, 2000), 1),
        ((200, 200), 1),
        ((2000, 20), 1),
    ]:
        ratio = against_mean(rng.normal(size=(count, *shape)), 1.0, rng)
        yield {"table": f"pure noise, {shape[0]} × {shape[1]}", "auto / mean": ratio}
    for name, truth in tables(folder).items():
        samples = [rng.choice(truth, 6, replace=False) for _ in range(10)]
        yield {"table": f"6 rows of {name}", "auto / mean": against_mean(samples, truth.std(axis=0), rng)}


def mixed(folder):
    """Numbers and categories together, against missForest."""
    if not (folder / f"{MIXED}.parquet").exists():
        return
    frame = pd.read_parquet(folder / f"{MIXED}.parquet").drop(columns="label")
    frame = frame.loc[:, frame.nunique() > 1]
    labels = (frame.dtypes == "category").to_numpy()
    truth = frame.apply(lambda cells: cells.cat.codes if cells.dtype == "category" else cells).to_numpy(float)
    categorical = np.flatnonzero(labels).tolist()
    imputers = {
        "auto": WideImputer(categorical=categorical).fit_transform,
        "missForest": lambda gappy: rivals.miss_forest(gappy, categorical)[1],
    }
    for name, imputer in imputers.items():
        errors = []
        for seed in range(5):
            gappy = random_gaps(truth, seed=seed)
            filled, hidden = imputer(gappy), np.isnan(gappy)
            errors.append(
                (nrmse(filled, truth, hidden & ~labels), np.mean((filled != truth)[hidden & labels]))
            )
        numeric, wrong = np.mean(errors, axis=0)
        yield {"imputer": name, "numeric error": numeric, "wrong categories": wrong}


if __name__ == "__main__":
    run_parts((stored, rates, raw, outlier, little, mixed), __doc__)
