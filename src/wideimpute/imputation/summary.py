"""What one imputation did, as plain values for the terminal and the page."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wideimpute.data.table import Table, varying
from wideimpute.imputation.imputer import WideImputer
from wideimpute.imputation.sampled import judged_features, judged_samples
from wideimpute.missingness.empty import empty_samples
from wideimpute.missingness.mechanism import Mechanism
from wideimpute.missingness.unmeasured import unmeasured_cells
from wideimpute.missingness.unmeasured.blocks import NamedBlock, name_blocks
from wideimpute.preprocessing.transform import LINEAR, LOG
from wideimpute.stats.moments import medians


@dataclass(frozen=True)
class Summary:
    method: str
    seed: object
    samples: int
    features: int
    filled_cells: int
    sweeps: int
    across_features: bool
    """Whether the samples' covariance was learnt across features."""
    scale: str
    transformed: bool
    logged: bool
    asked_mechanism: str
    mechanism: Mechanism | None
    """None if no limit was looked for."""
    subjects: int
    """Those that were modelled as a random effect."""
    half_missing_features: int
    half_missing_samples: int
    above_limit: int
    blocks: list[NamedBlock]
    far_loadings: dict[str, float]
    """Each such sample's offset from the others, on the modelled scale."""
    empty_samples: list[str]
    outside_block: list[str]
    """The filled features that do not share the others' unit."""
    absent_low: list[str]
    absent_otherwise: list[str]
    """Features without a value in some group: filled there below all their values, or not."""
    diagnostics: pd.DataFrame
    judged_features: int
    judged_samples: int
    """About how many samples the held-out R² comes from."""


def summarise(
    imputer: WideImputer, method: str, table: Table, filled: Table, diagnostics: pd.DataFrame
) -> Summary:
    """`imputer` was fitted on `table`, and gave `filled`."""
    model, gaps = imputer._saved.model, table.gaps
    assert imputer._record is not None
    samples = np.array(table.sample_labels, object)
    features = np.array([str(column) for column in table.columns], object)
    cells = gaps & ~filled.gaps
    sought = imputer._record.settings.seeks_limit
    blocks = imputer._record.blocks or []
    has_plain_gaps = (table.plain_gaps & ~unmeasured_cells(blocks, table.shape)).any()
    loadings = model.far_loadings(table)
    shared = model.shared_columns()
    subjects = table.annotation(table.roles.subject)
    low, otherwise = _absent_from_groups(table, filled)
    return Summary(
        method=method,
        seed=imputer.random_state,
        samples=table.shape[0],
        features=table.shape[1],
        filled_cells=int(cells.sum()),
        sweeps=imputer.n_sweeps_,
        across_features=model.pools_features(),
        scale=imputer.scale_,
        transformed=bool((model.transform().power != LINEAR).any()),
        logged=bool((model.transform().power == LOG).any()),
        asked_mechanism=imputer.mechanism,
        mechanism=imputer.mechanism_ if sought and has_plain_gaps else None,
        subjects=subjects.nunique() if subjects is not None and model.fills_visits() else 0,
        half_missing_features=int((gaps.mean(axis=0) > 0.5).sum()),
        half_missing_samples=int((gaps.mean(axis=1) > 0.5).sum()),
        above_limit=int(table.above.sum()),
        blocks=name_blocks(table, blocks),
        far_loadings={samples[row]: float(loadings[row]) for row in np.flatnonzero(loadings)},
        empty_samples=list(samples[empty_samples(filled)]),
        outside_block=list(
            features[np.setdiff1d(np.flatnonzero(cells.any(axis=0) & varying(table.values)), shared)]
        )
        if len(shared)
        else [],
        absent_low=list(features[low]),
        absent_otherwise=list(features[otherwise & ~low]),
        diagnostics=diagnostics,
        judged_features=judged_features(table),
        judged_samples=table.shape[0] if model.training_optimism() else judged_samples(table.shape),
    )


def _absent_from_groups(table: Table, filled: Table) -> tuple[np.ndarray, np.ndarray]:
    """Mark the features that were filled for a whole group: below their least value, and in any way."""
    low, absent = np.zeros((2, table.shape[1]), bool)
    groups = table.annotation(table.roles.group)
    if groups is None:
        return low, absent
    codes = groups.factorize()[0]
    least = np.fmin.reduce(table.values, axis=0)
    for code in np.flatnonzero(np.bincount(codes[codes >= 0]) > 1):
        columns = np.flatnonzero(table.gaps[codes == code].all(axis=0) & ~np.isnan(least))
        fills = medians(filled.values[np.ix_(codes == code, columns)])
        absent[columns] |= ~np.isnan(fills)
        low[columns] |= fills < least[columns]
    return low, absent
