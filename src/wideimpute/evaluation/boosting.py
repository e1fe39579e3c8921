"""The models that judge imputations: gradient boosting in the variant of R's gbm."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from wideimpute.arrays import Floats, Singles
from wideimpute.checks import check_count, check_number
from wideimpute.errors import InputError
from wideimpute.kernels.boosting import COX, LOGISTIC, SQUARED, Response, add_scores, boost
from wideimpute.kernels.cox import risk_sets
from wideimpute.kernels.lanes import pad_columns
from wideimpute.kernels.tree import Limits, PackedTrees, blank_forest, blank_nodes, trimmed
from wideimpute.kernels.tree_ranks import rank_table
from wideimpute.kernels.tree_splits import new_search

# Compiled code does not see Ctrl-C, so it returns after about this many cells.
_CELLS_PER_CALL = 200_000_000
_TABLE: dict[str, Any] = {"dtype": (np.float64, np.float32), "ensure_all_finite": False}
_NO_RISK_SETS = risk_sets(np.empty(0))


def check_boosting(n_trees: int, depth: int, shrinkage: float, bag_fraction: float | None) -> dict[str, Any]:
    """Return the parameters by name, as plain numbers."""
    return {
        "n_trees": check_count("n_trees", n_trees, 1),
        "depth": check_count("depth", depth, 1),
        "shrinkage": check_number("shrinkage", shrinkage, 1e-6, 1),
        "bag_fraction": None if bag_fraction is None else check_number("bag_fraction", bag_fraction, 0, 1),
    }


class Boosting(BaseEstimator):  # type: ignore[misc]
    """What the three losses share. `GradientBoosting` describes the parameters."""

    def __init__(
        self,
        n_trees: int = 100,
        depth: int = 1,
        shrinkage: float = 0.1,
        bag_fraction: float | None = None,
        min_leaf: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_trees = n_trees
        self.depth = depth
        self.shrinkage = shrinkage
        self.bag_fraction = bag_fraction
        self.min_leaf = min_leaf
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_parameters(self) -> None:
        check_boosting(self.n_trees, self.depth, self.shrinkage, self.bag_fraction)
        if self.min_leaf is not None:
            check_count("min_leaf", self.min_leaf, 1)
        if self.random_state is not None:
            check_count("random_state", self.random_state, 0)

    def _sizes(self, rows: int) -> tuple[int, int]:
        if self.bag_fraction is None:
            bag = max(rows // 2, min(int(0.8 * rows), 20), 2)
        else:
            bag = int(self.bag_fraction * rows)
        leaf = int(self.min_leaf or max(min(bag // 5, 10), 1))
        if bag < 2 * leaf:
            raise InputError(
                f"boosting cannot split a bag of {bag} of the {rows} rows into leaves of {leaf}: "
                "lower min_leaf or raise bag_fraction"
            )
        return bag, leaf

    def _is_plain_table(self, X: ArrayLike) -> bool:
        return _is_plain(X, 2, "f") and not hasattr(self, "feature_names_in_")

    def _scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        is_plain = self._is_plain_table(X) and np.shape(X)[1] == self.n_features_in_
        values = _finite_singles(np.asarray(X) if is_plain else validate_data(self, X, reset=False, **_TABLE))
        scores = np.repeat(self._start[:, None], len(values), axis=1)
        for forest in self._forests:
            add_scores(forest, values, np.arange(len(values), dtype=np.uint32), scores)
        return scores

    def _boost(self, table: NDArray[Any], response: Response, start: Floats) -> Self:
        self._check_parameters()
        values = _finite_singles(table)
        self._start = start
        self.bag_size_, self.min_leaf_ = bag, leaf = self._sizes(len(values))
        splits = int(min(self.depth, bag // leaf))
        limits = Limits(2 * leaf, leaf, max_depth=splits, max_splits=splits, complexity=0.0, branches=3)
        search, nodes = new_search(values, rank_table(values, 0.0)), blank_nodes(limits)
        scores = np.repeat(self._start[:, None], len(values), axis=1)
        seeds = np.random.default_rng(self.random_state).integers(2**63, size=self.n_trees)
        rounds = max(_CELLS_PER_CALL // (values.size * len(scores) * splits), 1)
        self._forests: list[PackedTrees] = []
        for first in range(0, len(seeds), rounds):
            batch = seeds[first : first + rounds]
            forest = blank_forest(len(batch) * len(scores), len(nodes))
            boost(search, response, scores, batch, bag, float(self.shrinkage), limits, nodes, forest)
            self._forests.append(trimmed(forest))
        return self


class GradientBoosting(ClassifierMixin, Boosting):  # type: ignore[misc]
    """Boosted trees for two or more classes, on tables that may have gaps.

    Each round draws a bag of rows, fits a least-squares tree to the residuals (one for each class,
    if there are more than two) and takes a Newton step in each leaf. Every split sends NaN to a third
    child. From 100 rows on, the defaults are those of R's ``gbm()``.

    Parameters
    ----------
    n_trees : int, default=100
        The number of rounds.
    depth : int, default=1
        The number of splits in a tree, made best first.
    shrinkage : float, default=0.1
        The share of each Newton step that is taken.
    bag_fraction : float or None, default=None
        The share of rows in a bag. None is 0.5, raised towards 0.8 where the bag would hold under 20 rows.
    min_leaf : int or None, default=None
        The fewest rows on each side of a cut. None is 10, or a fifth of the bag if that is less.
    random_state : int or None, default=0
        Seeds the bags, and the choice among columns that split a bag equally well.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, in the order of the columns of `predict_proba`.
    bag_size_, min_leaf_ : int
        The sizes that were used.

    Examples
    --------
    >>> X = np.arange(40.0).reshape(-1, 1)
    >>> GradientBoosting().fit(X, X[:, 0] >= 20).predict([[3.0], [35.0]])
    array([False,  True])
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on X of shape (n_samples, n_features) and labels y of shape (n_samples,)."""
        if self._is_plain_table(X) and _is_plain(y, 1, "biu") and np.shape(X)[:1] == np.shape(y):
            values, outcome = np.asarray(X), np.asarray(y)
            self.n_features_in_ = values.shape[1]
        else:
            values, outcome = validate_data(self, X, y, **_TABLE)
            check_classification_targets(outcome)
        self.classes_, labels = np.unique(outcome, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"boosting needs two classes or more, but y has one class: {self.classes_[0]}")
        logs = np.log(np.bincount(labels))
        response = Response(LOGISTIC, labels.astype(np.float64), _NO_RISK_SETS)
        return self._boost(values, response, logs[1:] - logs[0] if len(logs) == 2 else logs)

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each class's probability, of shape (n_samples, n_classes)."""
        scores = self._scores(X)
        return np.asarray(expit(scores.T * [-1, 1]) if len(scores) == 1 else softmax(scores.T, axis=1))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return each row's likeliest class."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class BoostedRegressor(RegressorMixin, Boosting):  # type: ignore[misc]
    """Boosted trees for a number, under squared loss. The parameters are those of `GradientBoosting`."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit on X of shape (n_samples, n_features) and numbers y of shape (n_samples,)."""
        values, outcome = validate_data(self, X, y, y_numeric=True, **_TABLE)
        numbers = np.array(outcome, np.float64)
        return self._boost(values, Response(SQUARED, numbers, _NO_RISK_SETS), numbers.mean(keepdims=True))

    def predict(self, X: ArrayLike) -> Floats:
        """Return each row's expected value."""
        return np.asarray(self._scores(X)[0])


class BoostedCox(Boosting):
    """Boosted trees for a time to an event, under Cox's loss. The parameters are as in `GradientBoosting`."""

    def fit(self, X: ArrayLike, y: NDArray[Any]) -> Self:
        """Fit on X of shape (n_samples, n_features) and y, a record array of `event` and `time`."""
        values, times = validate_data(self, X, y["time"], y_numeric=True, **_TABLE)
        response = Response(COX, y["event"].astype(np.float64), risk_sets(times.astype(np.float64)))
        return self._boost(values, response, np.zeros(1))

    def predict(self, X: ArrayLike) -> Floats:
        """Return each row's log hazard, up to a constant. The greater it is, the sooner the event."""
        return np.asarray(self._scores(X)[0])


def _is_plain(array: Any, dimensions: int, kinds: str) -> bool:
    """Whether scikit-learn's checks, a tenth of a small fit's time, have nothing to do."""
    return (
        type(array) is np.ndarray
        and array.ndim == dimensions
        and array.dtype.kind in kinds
        and array.size > 0
    )


def _finite_singles(values: NDArray[Any]) -> Singles:
    with np.errstate(over="ignore"):
        singles = pad_columns(values)
    if np.isinf(singles).any():
        row, column = np.argwhere(np.isinf(singles))[0]
        raise InputError(f"X[{row}, {column}] is infinite or too large for boosting: {values[row, column]}")
    return singles
