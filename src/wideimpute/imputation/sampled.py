"""Hidden cells in a part of a huge table, whose second fit would double the time and the memory."""

import numpy as np

from wideimpute.data.samples import subject_codes
from wideimpute.data.table import Table

MOST_CELLS = 20_000_000
_LEAST_SHARE = 0.2
_ROWS_PER_FEATURE = 3
"""With fewer, the second fit would be much worse than the one that it judges."""


def judged_samples(shape: tuple[int, int]) -> int:
    """Return about how many of a table's samples are fitted again."""
    samples, features = shape
    wanted = max(MOST_CELLS // max(features, 1), int(_LEAST_SHARE * samples), _ROWS_PER_FEATURE * features)
    return min(wanted, samples)


def sample_rows(table: Table, seed: int) -> Table:
    """Return random subjects with all their samples. A fit on fewer errs more, so it never flatters."""
    share = judged_samples(table.shape) / table.shape[0]
    if share == 1:
        return table
    subjects = subject_codes(table)
    units = np.arange(table.shape[0]) if subjects is None else subjects
    count = int(units.max()) + 1
    chosen = np.random.default_rng([seed, count]).permutation(count) < share * count
    # A feature is judged only if it has gaps, so one with few brings one of them along.
    gaps = table.gaps
    missed = gaps.any(axis=0) & ~gaps[chosen[units]].any(axis=0)
    chosen[units[gaps[:, missed].argmax(axis=0)]] = True
    return table.take(np.flatnonzero(chosen[units]))
