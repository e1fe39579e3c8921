"""Hidden cells in a part of a huge table, whose second fit would double the time and the memory."""

import numpy as np

from wideimpute.arrays import Bools, Ints
from wideimpute.data.samples import subject_codes
from wideimpute.data.table import Table
from wideimpute.missingness.unmeasured import UnmeasuredBlock, unmeasured_cells

MOST_CELLS = 10_000_000
_LEAST_SHARE = 0.2
_ROWS_PER_FEATURE = 3
"""With fewer, the second fit would be much worse than the one that it judges."""
LEAST_FEATURES = 50_000
_LEAST_OF_A_KIND = 500
_RUN = 50
"""Features that lie side by side, as sites on a chromosome do, predict each other and are kept together."""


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


def judged_features(table: Table) -> int:
    """Return about how many of a table's features are fitted again."""
    samples, features = table.shape
    wanted = max(MOST_CELLS // samples, int(_LEAST_SHARE * features), LEAST_FEATURES)
    if wanted >= features or judged_samples(table.shape) < samples:
        return features
    # Complete features need no model, so they cost little.
    return wanted if np.count_nonzero(table.gaps.any(axis=0)) > wanted else features


def sample_features(table: Table, blocks: list[UnmeasuredBlock], seed: int) -> Ints:
    """Return random runs of features, with some that have each kind of gap."""
    features, wanted = table.shape[1], judged_features(table)
    if wanted == features:
        return np.arange(features)
    count = -(-features // _RUN)
    ranks = np.random.default_rng([seed, count]).permutation(count)[np.arange(features) // _RUN]
    chosen = ranks < wanted / features * count
    gappy, in_blocks = table.gaps.any(axis=0), mostly_unmeasured(table, blocks)
    for kind in (gappy & in_blocks, gappy & ~in_blocks):
        chosen[np.flatnonzero(kind)[:_LEAST_OF_A_KIND]] = True
    return np.flatnonzero(chosen)


def mostly_unmeasured(table: Table, blocks: list[UnmeasuredBlock]) -> Bools:
    """Mark the features most of whose gaps lie in blocks."""
    return np.asarray(2 * unmeasured_cells(blocks, table.shape).sum(axis=0) > table.gaps.sum(axis=0))
