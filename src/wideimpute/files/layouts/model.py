"""Reading a file for a fitted imputer. A few new rows cannot show what the features are, so it does."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from wideimpute.errors import InputError, option
from wideimpute.files.layouts.roles import VariableRole, VariableRoles
from wideimpute.files.options import ReadOptions


class Model(Protocol):
    """What reading needs of a fitted `WideImputer`, beside `feature_names_in_` if it has them."""

    @property
    def layer(self) -> str | None: ...

    @property
    def categories_(self) -> Mapping[Hashable, Any]: ...

    @property
    def na_values_(self) -> Sequence[str]: ...


def options_for(model: Model, options: ReadOptions, path: Path) -> ReadOptions:
    """Keep every feature, however sparse, and take the marks for gaps and the layer that training had."""
    if not hasattr(model, "categories_"):
        raise InputError(f"{option('model')} takes a fitted WideImputer")
    return replace(
        options,
        min_observed=options.min_observed or "0",
        na_values=options.na_values or tuple(model.na_values_),
        layer=options.layer or (model.layer if path.suffix.lower() == ".h5ad" else None),
    )


def feature_names(model: Model | None) -> Collection[str]:
    return frozenset(map(str, getattr(model, "feature_names_in_", ())))


def mark_features(roles: VariableRoles, titles: Sequence[str], model: Model) -> None:
    known = feature_names(model)
    for position, title in enumerate(titles):
        if title in known:
            roles[position] = VariableRole.CATEGORICAL if title in model.categories_ else VariableRole.NUMERIC
