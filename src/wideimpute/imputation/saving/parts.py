"""A model as named arrays and a plan of its parts, and back."""

from collections.abc import Mapping
from functools import singledispatch
from typing import Any

from wideimpute.arrays import Floats, Indices, Singles
from wideimpute.imputation.chain import Chain, Step, Sweep
from wideimpute.imputation.methods.base import Method, TableMethod
from wideimpute.imputation.models import DirectModel, Model
from wideimpute.imputation.panels import Panel
from wideimpute.imputation.population.projection import Population
from wideimpute.imputation.regression_model import RegressionModel
from wideimpute.imputation.saving.records import restore, store
from wideimpute.imputation.subjects import Visits
from wideimpute.missingness.absence import Absence
from wideimpute.missingness.coverage import Coverage
from wideimpute.preprocessing.bounds import Bounds
from wideimpute.preprocessing.encoding import Encoding
from wideimpute.preprocessing.transform import Transform
from wideimpute.stats.calibration import Calibration
from wideimpute.stats.censoring import DropoutCurve

Plan = dict[str, Any]


@singledispatch
def store_model(model: Model, at: str, arrays: dict[str, Any]) -> Plan:
    """Add the model's arrays under keys that start with `at`, and return what else `restore_model` needs."""
    raise TypeError(f"{type(model).__name__} has no stored form")


@store_model.register
def _store_direct(model: DirectModel, at: str, arrays: dict[str, Any]) -> Plan:
    for key, part in {"filler": model.filler, "scale": model.scale, "bounds": model.bounds}.items():
        store(part, at + key, arrays)
    return {}


@store_model.register
def _store_regressions(model: RegressionModel, at: str, arrays: dict[str, Any]) -> Plan:
    chain, visits = model.chain, model.visits
    chain.fit_late(model.chained)
    parts = {
        "encoding": chain.encoding,
        "bounds": model.bounds,
        "coverage": model.coverage,
        "batch_shifts": model.batch_shifts,
        "population": model.population,
        "absence": model.absence,
        "visit_correlations": None if visits is None else visits.correlations,
        **{f"panel/{number}": panel for number, panel in enumerate(model.panels)},
    }
    for key, part in parts.items():
        store(part, at + key, arrays)
    changes = None if visits is None else visits.changes
    return {
        "sweeps": [
            _store_sweep(chain.method, sweep, f"{at}{number}", arrays)
            for number, sweep in enumerate([*chain.sweeps, chain.late])
        ],
        "parts": [key for key, part in parts.items() if part is not None],
        "rules": model.rules,
        "batches": model.batches,
        "changes": None if changes is None else store_model(changes, f"{at}changes/", arrays),
    }


def _store_sweep(method: Method, sweep: Sweep, at: str, arrays: dict[str, Any]) -> Plan:
    store(sweep.shared, f"{at}/shared", arrays)
    store(sweep.curve, f"{at}/curve", arrays)
    for place, step in enumerate(sweep.steps):
        for key, part in {"columns": step.columns, "models": step.models, "lines": step.calibration}.items():
            store(part, f"{at}/{place}/{key}", arrays)
    others = [shared for _, shared in method.other_forms]
    form = 1 + others.index(type(sweep.shared)) if type(sweep.shared) in others else 0
    return {"steps": len(sweep.steps), "curve": sweep.curve is not None, "form": form}


def restore_model(
    method: Method | TableMethod, plan: Plan, at: str, arrays: Mapping[str, Any], threads: int
) -> Model:
    def part(kind: Any, key: str) -> Any:
        return restore(kind, at + key, arrays)

    def optional(kind: Any, key: str) -> Any:
        return part(kind, key) if key in plan["parts"] else None

    if isinstance(method, TableMethod):
        return DirectModel(part(method.stored[0], "filler"), part(Transform, "scale"), part(Bounds, "bounds"))
    *sweeps, late = (
        _restore_sweep(method, f"{at}{number}", arrays, **sweep)
        for number, sweep in enumerate(plan["sweeps"])
    )
    correlations = optional(Floats, "visit_correlations")
    changes = plan["changes"] and restore_model(method, plan["changes"], f"{at}changes/", arrays, threads)
    return RegressionModel(
        Chain(method, part(Encoding, "encoding"), 0, threads, sweeps, late),
        part(Bounds, "bounds"),
        coverage=part(Coverage, "coverage"),
        rules=tuple(map(str, plan["rules"])),
        batches=tuple(map(str, plan["batches"])),
        batch_shifts=optional(Singles, "batch_shifts"),
        population=optional(Population, "population"),
        panels=[part(Panel, key) for key in plan["parts"] if key.startswith("panel/")],
        visits=None if correlations is None else Visits(correlations, changes or None),
        absence=optional(Absence, "absence"),
    )


def _restore_sweep(
    method: Method, at: str, arrays: Mapping[str, Any], steps: int, curve: bool, form: int = 0
) -> Sweep:
    models, *shared = (method.stored, *method.other_forms)[form]
    kinds = {"columns": Indices, "models": models, "lines": Calibration}
    return Sweep(
        restore(shared[0], f"{at}/shared", arrays) if shared and steps else (),
        [
            Step(*(restore(kind, f"{at}/{place}/{key}", arrays) for key, kind in kinds.items()))
            for place in range(steps)
        ],
        restore(DropoutCurve, f"{at}/curve", arrays) if curve else None,
    )
