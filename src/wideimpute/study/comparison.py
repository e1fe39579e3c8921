"""The published experiment on a user's own table."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import Any
from uuid import uuid4

import numpy as np

from wideimpute.checks import check_choice, check_count
from wideimpute.data.repeats import link_pairs
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.evaluation.mechanisms import IMITATE, MECHANISMS, check_mechanism, hide, hide_in_pattern
from wideimpute.evaluation.outcomes import CLASSES, SURVIVAL
from wideimpute.evaluation.splits import Split, draw_split
from wideimpute.evaluation.trial import Trial
from wideimpute.imputation.methods.regressor import seeded
from wideimpute.missingness.unmeasured import find_unmeasured, unmeasured_cells
from wideimpute.preprocessing.scaling import SCALES, decide_scale
from wideimpute.study import contestants
from wideimpute.study.cohort import Cohort
from wideimpute.study.contestants import NONE, PAPER_METHODS, REFERENCE, Methods, rng_for, seed_for
from wideimpute.study.models import check_model, takes_gaps
from wideimpute.study.rates import check_rates
from wideimpute.study.store import Case, Records
from wideimpute.study.summary import Uncertainty

PROBES = ("mcar", "mnar")
"""Mechanisms under which the error is also measured, since no one kind of gap is fair to all methods."""

_RATES = (0.1, 0.3, 0.5)
_PROBED_CELLS = 100_000
_REPLICATES, _FEWEST_REPLICATES = 20, 5
_ENOUGH_CELLS = 1_500_000


class Comparison:
    """A task is one method on one split and mask, so that progress shows early and little is lost."""

    def __init__(
        self,
        cohort: Cohort,
        replicates: int | None,
        rates: Iterable[float | str] | None,
        methods: Methods | None,
        mechanism: str,
        classifier: Any,
        seed: int,
        scale: str = "auto",
        format_1: bool = False,
        layer: str | None = None,
    ) -> None:
        table = cohort.table
        self.cohort, self.seed, self.format_1 = cohort, seed, format_1
        self.layer = layer
        self.blocks = [] if format_1 else [block for block in find_unmeasured(table) if len(block.rows)]
        self.scale = None if format_1 else _common_scale(table, check_choice("scale", scale, SCALES))
        self.replicates = (
            self._usual_replicates()
            if replicates is None
            else check_count("replicates", replicates, 2, 10_000)
        )
        self.mechanism = check_mechanism(mechanism, (IMITATE, *MECHANISMS))
        self.classifier = None if cohort.outcome is None else check_model(classifier, cohort.kind)
        self.takes_gaps = self.classifier is not None and takes_gaps(self.classifier)
        own_gaps = (0.0,) if self.classifier is not None and table.gaps.any() else ()
        self.rates = check_rates((*own_gaps, *_RATES) if rates is None else rates)
        self.methods = contestants.name_methods(self._usual_methods() if methods is None else methods)
        if self.classifier is None and (self.rates[0] == 0 or NONE in self.methods):
            raise InputError(
                f"a rate of 0 and the method {NONE!r} have no error to rank by: they need a target"
            )
        self.uncertainty = self._uncertainty()._replace(bounded=not format_1)
        self._identity = uuid4()

    def __eq__(self, other: object) -> bool:
        """Know a copy, since each task brings its own to a worker."""
        return isinstance(other, Comparison) and other._identity == self._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def settings(self) -> dict[str, Any]:
        """Everything that decides a task's scores."""
        cohort, table = self.cohort, self.cohort.table
        settings = {
            "command": "compare",
            "seed": self.seed,
            "mechanism": self.mechanism,
            "rates": self.rates,
            "methods": contestants.describe_methods(self.methods),
            "classifier": None if self.classifier is None else contestants.describe(self.classifier),
            "classes": cohort.classes if cohort.kind == CLASSES else None,
            "samples": table.shape[0],
            "features": table.shape[1],
            "table checksum": self.table_checksum,
            "labels checksum": self._outcome_checksum(),
            "groups checksum": _checksum(cohort.groups),
        }
        if self.format_1:
            return settings | dict(cohort.former_reading)
        design = (
            []
            if table.annotations is None
            else [cells.factorize()[0] for _, cells in table.annotations.items()]
        )
        return settings | {
            "scale": self.scale,
            "design checksum": _checksum(
                unmeasured_cells(self.blocks, table.shape),
                table.high_limits,
                *design,
                np.frombuffer(repr((table.roles, table.assay, table.unmeasured)).encode(), np.uint8),
            ),
        }

    @property
    def table_checksum(self) -> str | None:
        table = self.cohort.table
        return _checksum(table.values, table.limits, sorted(table.levels))

    @property
    def has_pattern(self) -> bool:
        """Whether gaps may come together, in blocks or in a sample's repeats."""
        repeated = len(self.cohort.repeats) > 0 and self.cohort.table.gaps.any()
        return not self.format_1 and bool(self.blocks or repeated)

    def tasks(self) -> Sequence[Case]:
        # An error averages thousands of cells, so few splits measure it well.
        n_samples, n_features = self.cohort.table.shape
        probed = -(-_PROBED_CELLS // (n_samples * self.cohort.former_reading.get("features", n_features)))
        probes = [mechanism for mechanism in PROBES if mechanism != self.mechanism]
        tasks = []
        for replicate in range(1, self.replicates + 1):
            if self.classifier is not None:
                tasks.append(Case(replicate, self.mechanism, 0.0, REFERENCE))
            for rate, method in product(self.rates, self.methods):
                tasks.append(Case(replicate, self.mechanism, rate, method))
                if replicate <= probed and rate > 0 and method != NONE:
                    tasks += [Case(replicate, mechanism, rate, method) for mechanism in probes]
        # Mixed evenly, cheap and costly methods give a true time left from the first seconds.
        return sorted(tasks, key=lambda task: (task.replicate, task.rate, task.mechanism))

    def perform(self, case: Case) -> Records:
        key = self.seed, case.replicate
        unfilled = NONE if self.takes_gaps else "mean"
        method = unfilled if case.method == REFERENCE else self.methods[case.method]
        imputer = contestants.new_imputer(method, seed_for(*key, f"imputer {case.method}"))
        imputer = contestants.on_scale(imputer, self.scale)
        if case.rate > 0 and case.mechanism != "mnar" and getattr(imputer, "mechanism", None) == "auto":
            # Every cell hidden here was detected. Filling them low for the table's own limit would count
            # against the method just where it is right.
            imputer.set_params(mechanism="random")
        main, classifier = case.mechanism == self.mechanism, None
        if main and self.classifier is not None:
            classifier = seeded(self.classifier, seed_for(*key, "classifier"))
        trial = _trial(self, case.replicate, case.mechanism, case.rate)
        return [(case, trial.run(imputer, classifier, keep_pairs=main and case.replicate == 1))]

    def split(self, replicate: int) -> Split:
        cohort = self.cohort
        labels = np.zeros(cohort.table.shape[0], np.int64) if cohort.labels is None else cohort.labels
        return draw_split(labels, rng_for(self.seed, replicate, "split"), cohort.groups)

    def _outcome_checksum(self) -> str | None:
        outcome = self.cohort.outcome
        if outcome is not None and outcome.kind == SURVIVAL:
            return _checksum(outcome.values["time"], outcome.values["event"])
        return None if outcome is None else _checksum(outcome.values)

    def _usual_replicates(self) -> int:
        """A score rests on a few test samples, but an error on thousands of cells, and needs fewer splits."""
        if self.cohort.outcome is not None or self.format_1:
            return _REPLICATES
        return int(
            np.clip(-(-_ENOUGH_CELLS // self.cohort.table.values.size), _FEWEST_REPLICATES, _REPLICATES)
        )

    def _usual_methods(self) -> list[str]:
        table = self.cohort.table
        positive = not (table.values < 0).any() or (table.assay.scale == "log" and not self.format_1)
        optional = {"half-minimum": positive, NONE: self.takes_gaps}
        return ["auto", *PAPER_METHODS, "knn", "mean", *(name for name in optional if optional[name])]

    def _uncertainty(self) -> Uncertainty:
        """Draw every split, which also refuses groups that cannot be split before any work."""
        outcome, groups, n_samples = self.cohort.outcome, self.cohort.groups, self.cohort.table.shape[0]
        tests = [self.split(replicate).test for replicate in range(1, self.replicates + 1)]
        tested = float(np.mean([len(test) for test in tests]))
        units = n_samples if groups is None else int(groups.max()) + 1
        resolution = 0.0 if outcome is None else outcome.resolution(tests)
        return Uncertainty(tested / (n_samples - tested), units, resolution)


@lru_cache(maxsize=1)
def _trial(comparison: Comparison, replicate: int, mechanism: str, rate: float) -> Trial:
    """Draw a split and a mask once for all methods, whose tasks follow each other."""
    table, split = comparison.cohort.table, comparison.split(replicate)
    rng = rng_for(comparison.seed, replicate, "gaps")
    if rate == 0:
        hidden = np.zeros(table.shape, bool)
    elif mechanism == IMITATE and comparison.has_pattern:
        repeats = link_pairs(comparison.cohort.repeats, table.shape[0])
        hidden = hide_in_pattern(table, rate, rng, split.train, comparison.blocks, repeats)
    else:
        hidden = hide(table, rate, mechanism, rng, basis=split.train)
    return Trial(table, hidden, split, comparison.cohort.outcome)


def _common_scale(table: Table, requested: str) -> str:
    """Impose logarithms on all methods, but never "linear", which would cost `auto` its roots and logits."""
    return "log" if decide_scale(table, requested).name == "log" else requested


def _checksum(*arrays: Any) -> str | None:
    if arrays[0] is None:
        return None
    digest = hashlib.sha256()
    for array in arrays:
        if array is not None:
            digest.update(np.nan_to_num(array, nan=-np.inf).tobytes())
    return digest.hexdigest()[:12]
