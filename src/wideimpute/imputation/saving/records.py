"""The keys under which a model file holds its arrays.

Keys belong to the format. They stand here in the order of each record's fields, so that renaming a
field in the code changes no file.
"""

import typing
from collections.abc import Mapping
from typing import Any

import numpy as np

from wideimpute.imputation.methods.auto.covariance import Gaussian
from wideimpute.imputation.methods.auto.local import Basis, Regressions
from wideimpute.imputation.methods.auto.tall import Conditionals
from wideimpute.imputation.methods.cart import Trees
from wideimpute.imputation.methods.constants import Constants
from wideimpute.imputation.methods.elastic_net import SparseLinear
from wideimpute.imputation.methods.knn import Neighbours
from wideimpute.imputation.methods.svm import Machines, TrainingRows
from wideimpute.imputation.panels import Panel
from wideimpute.imputation.population.projection import Population
from wideimpute.missingness.absence import Absence
from wideimpute.missingness.coverage import Coverage
from wideimpute.preprocessing.bounds import Bounds
from wideimpute.preprocessing.encoding import Encoding
from wideimpute.preprocessing.loading import Loading
from wideimpute.preprocessing.standardisation import Standardisation
from wideimpute.preprocessing.transform import Transform
from wideimpute.stats.calibration import Calibration
from wideimpute.stats.censoring import DropoutCurve

KEYS: dict[type, tuple[str, ...]] = {
    Transform: ("power", "offset", "unit"),
    Standardisation: ("centre", "spread", "usual_low", "usual_high", "gross_low", "gross_high"),
    Loading: ("references", "levels", "steady", "usual"),
    Encoding: (
        "constants",
        "owners",
        "transform",
        "standardisation",
        "shared",
        "loading",
        "non_negative",
        "levels",
        "shares",
        "other_levels",
    ),
    Bounds: ("lower", "upper", "whole"),
    Coverage: ("gap_rates", "panels", "plexed"),
    Population: ("alone", "shares", "centres", "noise", "basis", "prior_variances", "gap_variances", "curve"),
    Panel: ("columns", "loadings", "coefficients", "intercepts", "spreads"),
    Absence: ("features", "probabilities", "switched", "levels", "deepest", "spread", "level_variances"),
    DropoutCurve: ("chance", "midpoint", "softness", "floor", "typical"),
    Calibration: ("intercepts", "slopes", "spreads"),
    Basis: ("loadings", "start", "curved"),
    Regressions: ("own", "neighbours", "terms", "factors"),
    Gaussian: ("centre", "precision"),
    Conditionals: ("columns", "own", "leading"),
    SparseLinear: ("counts", "columns", "slopes", "intercepts"),
    Trees: ("sizes", "columns", "children", "numbers"),
    TrainingRows: ("before", "after", "scales"),
    Machines: ("duals", "intercepts", "gammas", "own_starts", "own_stops"),
    Neighbours: ("encoding", "rows", "size", "weights"),
    Constants: ("values",),
}


def store(part: Any, key: str, arrays: dict[str, Any]) -> None:
    """Put an array under `key`, or a record's arrays under keys that start with it. None adds nothing."""
    if isinstance(part, tuple):
        for name, field in zip(KEYS[type(part)] if part else (), part, strict=True):
            store(field, f"{key}/{name}", arrays)
    elif part is not None:
        array = np.asarray(part)
        # Column numbers are a fifth of a model, and most tables' fit in half the bytes.
        narrow = array.dtype == np.int32 and np.array_equal(array, array.astype(np.uint16))
        arrays[key] = array.astype(np.uint16) if narrow else array


def restore(kind: Any, key: str, arrays: Mapping[str, Any]) -> Any:
    """Build a record, or one of its fields, of the declared `kind` from the arrays under `key`."""
    if kind in KEYS:
        fields = zip(KEYS[kind], kind.__annotations__.values(), strict=True)
        return kind(*(restore(declared, f"{key}/{name}", arrays) for name, declared in fields))
    array = arrays[key]
    if kind in (int, float, str):
        return kind(array.item())
    if array.dtype == np.uint16:
        array = array.astype(np.int32)
    scalar = typing.get_args(kind)[-1]
    if array.dtype != (typing.get_args(scalar) or (scalar,))[0] or not array.ndim:
        raise ValueError(f"{key} has the wrong type")
    return np.ascontiguousarray(array)
