"""One table with some cells hidden and one split, on which any number of methods can be scored."""

import time
import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context

from wideimpute.arrays import Bools, Floats
from wideimpute.data.table import Table
from wideimpute.errors import NewRowsWarning
from wideimpute.evaluation.outcomes import Outcome
from wideimpute.evaluation.splits import Split
from wideimpute.evaluation.subtables import for_imputers
from wideimpute.evaluation.yardstick import AnswerKey
from wideimpute.imputation.imputer import WideImputer

_MOST_PAIRS = 2000


class Score(NamedTuple):
    """How one method did. What was not measured is NaN."""

    auc: float = np.nan
    f1: float = np.nan
    f1_youden: float = np.nan
    nrmse: float = np.nan
    seconds: float = np.nan
    """The processor time of the imputation."""
    failure: str | None = None
    pairs: bytes | None = None
    """A sample of true and filled values, as two rows of float32."""
    r2: float = np.nan
    concordance: float = np.nan


class Trial:
    """Impute, predict the outcome and score.

    Parameters
    ----------
    table : Table
        The truth. Of its annotations, imputers see the subject and the batch, and classifiers none.
    hidden : ndarray of bool
        The observed cells to hide.
    split : Split
    outcome : Outcome, optional
        Needed only to score a model of it.
    impute_first : bool, default=False
        Fit imputers on all rows, as the published study does, and not on the training rows alone.
    """

    def __init__(
        self, table: Table, hidden: Bools, split: Split, outcome: Outcome | None, impute_first: bool = False
    ) -> None:
        self.split, self.outcome, self.impute_first = split, outcome, impute_first
        seen = ~(table.gaps | hidden)
        # No method can model a feature from one value, and scikit-learn's imputers drop empty ones.
        usable = np.flatnonzero((seen if impute_first else seen[split.train]).sum(axis=0) >= 2)
        truth, hidden = for_imputers(table, usable), hidden[:, usable]
        self.given = replace(truth, values=np.where(hidden, np.nan, truth.values))
        self.key = AnswerKey(truth, hidden)

    def run(self, imputer: Any, classifier: Any, keep_pairs: bool = False) -> Score:
        """Fit and score these two objects, either of which may be None. An exception becomes a `failure`."""
        try:
            # The caller's choice of output would reach some workers and not others.
            with config_context(transform_output="default"):
                return self._score(imputer, classifier, keep_pairs)
        except Exception as error:
            return Score(failure=f"{type(error).__name__}: {error}".splitlines()[0][:200])

    def _score(self, imputer: Any, classifier: Any, keep_pairs: bool) -> Score:
        start = time.process_time()
        filled = self.given.values if imputer is None else self._fill(imputer)
        score = Score(seconds=np.nan if imputer is None else time.process_time() - start)
        if imputer is not None and (isinstance(imputer, WideImputer) or self._keeps_cells(filled)):
            score = score._replace(
                nrmse=self.key.nrmse(filled), pairs=self._pairs(filled) if keep_pairs else None
            )
        if classifier is None or self.outcome is None:
            return score
        skill: dict[str, Any] = self.outcome.score(classifier, filled, self.split)
        return score._replace(**skill)

    def _fill(self, imputer: Any) -> Floats:
        if self.impute_first:
            return _apply(imputer, "fit_transform", self.given)
        train = _apply(imputer, "fit_transform", self.given.take(self.split.train))
        filled = np.empty((self.given.shape[0], train.shape[1]))
        filled[self.split.train] = train
        # Test rows come from the same table, so there is no slip of units to warn of.
        with warnings.catch_warnings(action="ignore", category=NewRowsWarning):
            filled[self.split.test] = _apply(imputer, "transform", self.given.take(self.split.test))
        return filled

    def _keeps_cells(self, filled: Floats) -> bool:
        """Tell whether fills can be marked, which they cannot after a pipeline that scales or selects."""
        observed, width = ~self.given.gaps, self.given.shape[1]
        return filled.shape[1] >= width and np.allclose(
            filled[:, :width][observed], self.given.values[observed]
        )

    def _pairs(self, filled: Floats) -> bytes:
        pairs = np.random.default_rng(0).permutation(self.key.pairs(filled), axis=1)
        return np.asarray(pairs[:, :_MOST_PAIRS].clip(-1e6, 1e6), np.float32).tobytes()


def _apply(imputer: Any, step: str, table: Table) -> Floats:
    if isinstance(imputer, WideImputer):
        return np.asarray(getattr(imputer, step)(table).values)
    filled = np.asarray(getattr(imputer, step)(table.values.copy()), np.float64)
    if not np.isfinite(filled).all():
        raise ValueError("the imputer left gaps or infinite values")
    return filled
