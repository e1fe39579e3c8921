"""The published study, and variants of it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from wideimpute.checks import check_count
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.evaluation.boosting import GradientBoosting, check_boosting
from wideimpute.evaluation.mechanisms import check_mechanism, hide
from wideimpute.evaluation.outcomes import CLASSES, Outcome
from wideimpute.evaluation.splits import TEST_SHARE, draw_split
from wideimpute.evaluation.trial import Trial
from wideimpute.study.contestants import (
    REFERENCE,
    Methods,
    describe_methods,
    name_methods,
    new_imputer,
    rng_for,
    seed_for,
)
from wideimpute.study.rates import check_rates
from wideimpute.study.store import Case, Records
from wideimpute.study.synthetic import Design

PAPER_RATES = (0.1, 0.2, 0.3, 0.4, 0.5)


class Simulation:
    """A task is one replicate: a new table and split, scored complete and at every rate."""

    def __init__(
        self,
        design: Design,
        replicates: int,
        rates: Iterable[float | str],
        methods: Methods,
        mechanism: str,
        seed: int,
        n_trees: int,
        depth: int,
        shrinkage: float,
        bag_fraction: float | None,
    ) -> None:
        self.design = design
        self.replicates = check_count("replicates", replicates, 1, 1_000_000)
        self.rates = check_rates(rates)
        self.methods = name_methods(methods)
        self.mechanism = check_mechanism(mechanism)
        self.seed = check_count("the seed", seed, 0)
        self.boosting = check_boosting(n_trees, depth, shrinkage, bag_fraction)
        if bag_fraction is not None and bag_fraction * design.n_samples * (1 - TEST_SHARE) < 3:
            raise InputError(
                f"a bag_fraction of {bag_fraction:g} leaves too few of {design.n_samples} samples to split"
            )

    @property
    def settings(self) -> dict[str, Any]:
        """Everything that decides a replicate's scores."""
        return {
            "command": "simulate",
            "seed": self.seed,
            "mechanism": self.mechanism,
            "rates": self.rates,
            "methods": describe_methods(self.methods),
            **asdict(self.design),
            **self.boosting,
        }

    def tasks(self) -> Sequence[int]:
        return range(1, self.replicates + 1)

    def perform(self, replicate: int) -> Records:
        key = self.seed, replicate
        X, y, drivers = self.design.generate(rng_for(*key, "table"))
        table, gappy = Table(X, tuple(range(X.shape[1]))), np.arange(self.design.n_gappy)
        split = draw_split(y, rng_for(*key, "split"), stratify=False)
        classifier = GradientBoosting(**self.boosting, random_state=seed_for(*key, "classifier"))
        outcome = Outcome(CLASSES, y, y)
        complete = Trial(table, np.zeros(table.shape, bool), split, outcome, impute_first=True)
        records = [(Case(replicate, self.mechanism, 0.0, REFERENCE), complete.run(None, classifier))]
        for rate in self.rates:
            hidden = hide(table, rate, self.mechanism, rng_for(*key, "gaps"), columns=gappy, drivers=drivers)
            trial = Trial(table, hidden, split, outcome, impute_first=True)
            for name, method in self.methods.items():
                imputer = new_imputer(method, seed_for(*key, f"imputer {name}"))
                records.append((Case(replicate, self.mechanism, rate, name), trial.run(imputer, classifier)))
        return records
