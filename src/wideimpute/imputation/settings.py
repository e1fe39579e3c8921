"""An imputer's parameters, checked and made ready for training."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from wideimpute.checks import check_choice, check_count, check_number
from wideimpute.data.frames import is_annotated, open_source, with_categories
from wideimpute.data.frames.base import Source
from wideimpute.data.rules import check_rules
from wideimpute.data.table import Table, with_stated_limits
from wideimpute.errors import InputError
from wideimpute.imputation.design_roles import with_design
from wideimpute.imputation.methods import resolve
from wideimpute.imputation.training import Settings
from wideimpute.preprocessing.scaling import SCALES
from wideimpute.runtime.threads import thread_count


def check_parameters(imputer: Any) -> None:
    check_choice("mechanism", imputer.mechanism, ("auto", "random", "censored"))
    check_choice("scale", imputer.scale, SCALES)
    check_number("tolerance", imputer.tolerance, 0)
    if imputer.sweeps is not None:
        check_count("sweeps", imputer.sweeps, 1)
    if imputer.n_jobs is not None and (not isinstance(imputer.n_jobs, Integral) or imputer.n_jobs == 0):
        raise InputError(f"n_jobs must be a whole number other than 0, not {imputer.n_jobs!r}")
    if imputer.random_state is not None and not isinstance(imputer.random_state, np.random.RandomState):
        check_count("random_state", imputer.random_state, 0, 2**32 - 1)
    if imputer.categorical is not None and not pd.api.types.is_list_like(imputer.categorical):
        raise InputError(f"categorical must be a list of columns, not {imputer.categorical!r}")
    if imputer.bounds is not None and not isinstance(imputer.bounds, Mapping):
        raise InputError(f"bounds must map columns to (low, high), not {imputer.bounds!r}")
    if imputer.empty_value is not None:
        check_number("empty_value", imputer.empty_value, -np.inf)


def prepare(imputer: Any, X: Any) -> tuple[Source, Table, Settings]:
    """Return the input, the table to train on, and how."""
    check_parameters(imputer)
    method = resolve(imputer.method)
    seed = imputer.random_state
    if not isinstance(seed, Integral):
        seed = check_random_state(seed).randint(2**31 - 1)
    categorical = () if imputer.categorical is None else tuple(imputer.categorical)
    source = open_source(X, categorical, keep_float32=True, layer=imputer.layer)
    # A Table has its roles already, and its user may have denied them.
    table = with_design(
        with_categories(source.table, categorical), imputer.subject, imputer.batch, not is_annotated(X)
    )
    if imputer.unmeasured is not None:
        rules = [imputer.unmeasured] if isinstance(imputer.unmeasured, str) else imputer.unmeasured
        table = replace(table, unmeasured=tuple(map(str, rules)))
    check_rules(table.unmeasured, table.columns, table.annotations)
    threads = thread_count(imputer.n_jobs)
    settings = Settings(
        method,
        imputer.sweeps,
        imputer.tolerance,
        imputer.mechanism,
        int(seed),
        threads,
        imputer.scale,
        imputer.bounds,
    )
    return source, with_stated_limits(table), settings
