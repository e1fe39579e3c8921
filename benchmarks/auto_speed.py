"""The default method's time on one core, with 20% gaps in every column.

Usage: python -m benchmarks.auto_speed FOLDER [PART ...]

The part "peers" takes about 20 minutes and needs R's missForest; $RSCRIPT picks the R.
"""

import time

import numpy as np

from benchmarks import rivals
from benchmarks.tables import complete_table, factor_table, nrmse, random_gaps
from benchmarks.timing import run_parts, timed
from wideimpute import WideImputer
from wideimpute.errors import InputError


def time_auto(gappy, repeats=1):
    return timed(lambda: WideImputer(n_jobs=1).fit_transform(gappy), repeats)


def warm_up():
    time_auto(random_gaps(factor_table(30, 20)))


def peers(folder):
    """Against missForest and IterativeImputer."""
    runs = {
        "missForest": rivals.miss_forest,
        "IterativeImputer": lambda x: timed(lambda: rivals.iterative(x)),
    }
    for name, peer in [
        ("ad_csf_dia", "missForest"),
        ("ad_csf_dia", "IterativeImputer"),
        ("alon_colon", "missForest"),
    ]:
        truth = complete_table(folder, name)
        gappy = random_gaps(truth)
        (ours, filled), (theirs, their_fills) = time_auto(gappy, repeats=3), runs[peer](gappy)
        yield {
            "table": name,
            "peer": peer,
            "peer (s)": theirs,
            "auto (s)": ours,
            "times as fast": theirs / ours,
            "peer's error": nrmse(their_fills, truth, np.isnan(gappy)),
            "auto's error": nrmse(filled, truth, np.isnan(gappy)),
        }


def refusal(folder):
    """A table that cannot fit in memory. It is one row repeated, so the input itself takes none."""
    values = np.broadcast_to(random_gaps(factor_table(1, 100_000)), (100_000, 100_000))
    start = time.perf_counter()
    try:
        WideImputer().fit(values)
    except InputError as error:
        yield {"seconds": time.perf_counter() - start, "message": str(error)}


if __name__ == "__main__":
    warm_up()
    run_parts((peers, refusal), __doc__)
