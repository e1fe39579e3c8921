"""What finished studies hand to their reports."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from wideimpute.arrays import Singles
from wideimpute.imputation.quick import quick_mechanism
from wideimpute.missingness.unmeasured import unmeasured_cells
from wideimpute.study.comparison import PROBES, Comparison
from wideimpute.study.contestants import NONE, REFERENCE
from wideimpute.study.simulation import Simulation
from wideimpute.study.store import Store
from wideimpute.study.summary import Uncertainty, failures, summarise
from wideimpute.study.verdict import Verdict, allow_for_low_values, judge

_KEYS = ["replicate", "rate", "method"]


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    scores: pd.DataFrame
    summary: pd.DataFrame
    settings: dict[str, Any]
    failures: list[str]

    @classmethod
    def of_simulation(cls, simulation: Simulation, store: Store) -> Self:
        records = store.read(simulation.replicates, [REFERENCE, *simulation.methods])
        scores = records[[*_KEYS, "auc", "f1", "f1_youden", "nrmse"]]
        settings = {"replicates": simulation.replicates, **simulation.settings, "wideimpute": store.made_by}
        return cls(
            scores, summarise(scores, Uncertainty(bounded=not store.format_1)), settings, failures(records)
        )


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonFindings(Findings):
    comparison: Comparison
    verdict: Verdict
    errors: pd.DataFrame
    """The mean `nrmse` by mechanism, rate and method, for random and for low-value gaps."""
    seconds: "pd.Series[float]"
    pairs: dict[str, Singles]
    """By method, a sample of true and filled values at the highest rate of the first split."""
    near_duplicates: list[tuple[int, int]]
    low_share: float
    """The share of the table's own gaps that are low values, which no hidden cell can stand for."""
    command: str | None

    @classmethod
    def of_comparison(cls, comparison: Comparison, store: Store, command: str | None) -> Self:
        records = store.read(comparison.replicates, [REFERENCE, *comparison.methods])
        main = records[records["mechanism"] == comparison.mechanism]
        scores = main[[*_KEYS, *comparison.cohort.kind.metrics, "nrmse"]].reset_index(drop=True)
        failed = main.loc[main["failure"].notna(), "method"]
        imputed = records[~records["method"].isin([REFERENCE, NONE])]
        probes = imputed[imputed["mechanism"].isin(PROBES)].dropna(subset="nrmse")
        sampled = imputed[imputed["rate"] == comparison.rates[-1]].dropna(subset="pairs")
        pairs = dict(zip(sampled["method"], sampled["pairs"], strict=True))
        errors = probes.groupby(["mechanism", "rate", "method"], sort=False)["nrmse"].mean().reset_index()
        low_share = 0.0 if store.format_1 else _low_share(comparison)
        verdict = judge(
            scores[~scores["method"].isin(failed)], comparison.uncertainty, comparison.cohort.kind
        )
        # A ranking on the lowest values, or on the table's own gaps alone, does speak for low values.
        judges_low = comparison.mechanism == "mnar" or comparison.rates[-1] == 0
        return cls(
            scores=scores,
            summary=summarise(scores, comparison.uncertainty),
            settings={
                "replicates": comparison.replicates,
                **comparison.settings,
                "wideimpute": store.made_by,
            },
            failures=failures(records),
            comparison=comparison,
            verdict=allow_for_low_values(verdict, errors, 0.0 if judges_low else low_share),
            errors=errors,
            seconds=imputed.groupby("method", sort=False)["seconds"].median().dropna(),
            pairs={
                name: np.frombuffer(blob, np.float32).reshape(2, -1) for name, blob in pairs.items() if blob
            },
            near_duplicates=comparison.cohort.near_duplicates(),
            low_share=low_share,
            command=command,
        )


def _low_share(comparison: Comparison) -> float:
    """Count the cells like <LOD, and the plain gaps that `auto` puts down to a detection limit."""
    table = comparison.cohort.table
    gaps = table.gaps
    if not gaps.any():
        return 0.0
    stated = np.count_nonzero(table.below)
    plain = np.count_nonzero(table.plain_gaps & ~unmeasured_cells(comparison.blocks, table.shape))
    learnt = quick_mechanism(table, 1, comparison.scale or "auto").low_share if plain else 0.0
    return float((stated + learnt * plain) / gaps.sum())
