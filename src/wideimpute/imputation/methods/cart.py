"""A regression tree for each column, with the defaults of R's rpart."""

from typing import Any, NamedTuple

import numpy as np

from wideimpute.arrays import Bools, Floats, Indices, Singles
from wideimpute.checks import check_count, check_number
from wideimpute.imputation.methods.base import Design, Fit, Learner, Method, Predictor, Targets, leading
from wideimpute.kernels.lanes import LANES
from wideimpute.kernels.tree import Limits, PackedTrees, blank_forest, blank_nodes, trimmed
from wideimpute.kernels.tree_cart import fit_trees, predict_trees
from wideimpute.kernels.tree_ranks import rank_table, rerank
from wideimpute.kernels.tree_splits import Search, new_search

# A fill can equal an observed value but for rounding, and no cut may fall between the two.
_RESOLUTION = 5e-7


class Trees(NamedTuple):
    """A binary tree for each target, laid out as a `PackedTrees`."""

    sizes: Indices
    columns: Indices
    children: Indices
    numbers: Floats

    def check(self, shared: tuple[Any, ...], width: int) -> None:
        """Raise ValueError unless every path through every tree ends in a leaf, inside the arrays."""
        if [(part.dtype, part.ndim) for part in self] != [(part.dtype, 1) for part in blank_forest(0, 0)]:
            raise ValueError("a tree array has the wrong type or shape")
        nodes = self.sizes.sum(dtype=np.int64)
        if (self.sizes < 1).any() or any(len(part) != nodes for part in self[1:]):
            raise ValueError("the trees' sizes do not match their nodes")
        if ((self.columns < 0) | (self.columns >= width)).any():
            raise ValueError("a tree tests a column outside the table")
        if not np.isfinite(self.numbers).all():
            raise ValueError("a tree holds a number that is not finite")
        places = np.arange(nodes) - np.repeat(np.cumsum(self.sizes) - self.sizes, self.sizes)
        lead_on = (self.children > places) & (self.children < np.repeat(self.sizes - 1, self.sizes))
        if not (lead_on | (self.children == 0)).all():
            raise ValueError("a split's children do not follow it within its tree")

    def top_predictors(self, count: int) -> Indices:
        """Return the columns of each tree's first splits, and -1 where there are fewer."""
        earliness = np.where(self.children > 0, 1 / (1 + np.arange(len(self.children))), 0.0)
        return leading(self.sizes, self.columns, earliness, count)


class _CartPredictor(Predictor[Trees]):
    def predict(self, models: Trees, wanted: Bools) -> Floats:
        predictions = np.zeros(wanted.shape)
        predict_trees(PackedTrees(*models), self.values, np.ascontiguousarray(wanted), predictions)
        return predictions


class Cart(Method):
    """Predict each column with a least-squares tree, pruned by cost and complexity.

    Cuts lie midway between distinct values. Of equally good splits, the lowest cut of the first
    column wins.

    Parameters
    ----------
    min_split : int, default=20
        The fewest rows in a node that is split.
    min_leaf : int, default=7
        The fewest rows in a leaf.
    complexity : float, default=0.01
        A subtree stays if its splits remove, on average, more than this share of the column's squared
        error. So a weak split survives where it leads to strong ones.
    max_depth : int, default=30
        The most splits between the root and a leaf.
    cv : int or None, default=None
        If given, also predict each observed cell by cross-validation with this many folds. That
        measures the error, and leaves the tree as it is.

    References
    ----------
    Breiman, Friedman, Olshen and Stone (1984). Classification and Regression Trees.
    """

    predictor = _CartPredictor
    stored = (Trees,)

    def __init__(
        self,
        min_split: int = 20,
        min_leaf: int = 7,
        complexity: float = 0.01,
        max_depth: int = 30,
        cv: int | None = None,
    ) -> None:
        self.min_split = min_split
        self.min_leaf = min_leaf
        self.complexity = complexity
        self.max_depth = max_depth
        self.cv = cv

    def check_parameters(self) -> None:
        check_count("min_split", self.min_split, 2)
        check_count("min_leaf", self.min_leaf, 1)
        check_number("complexity", self.complexity, 0, 1)
        check_count("max_depth", self.max_depth, 1)
        if self.cv is not None:
            check_count("cv", self.cv, 2)

    def learner(self, design: Design) -> Learner[Trees]:
        """Sort the columns, once for all targets."""
        return _CartLearner(self, design.values)

    def for_draws(self) -> Method:
        return Cart(**self.get_params() | {"cv": self.cv or 5})


class _CartLearner(Learner[Trees]):
    def __init__(self, method: Cart, values: Singles) -> None:
        self.method = method
        self.values = values
        self.ranks = rank_table(values, _RESOLUTION)

    def refresh(self, columns: Indices) -> None:
        rerank(self.values, np.unique(columns // LANES).astype(np.int32), self.ranks)

    def fit(self, targets: Targets) -> Fit[Trees]:
        search = new_search(self.values, self.ranks)
        trees = self._grow(search, targets, targets.weights > 0)
        return Fit(trees, self._held_out(search, targets, self.method.cv) if self.method.cv else None)

    def _grow(self, search: Search, targets: Targets, used: Bools) -> Trees:
        method, leaf = self.method, int(self.method.min_leaf)
        limits = Limits(
            min_split=max(int(method.min_split), 2 * leaf),
            min_leaf=leaf,
            max_depth=int(method.max_depth),
            max_splits=int(used.sum(axis=1).max(initial=0)) // leaf,
            complexity=float(method.complexity),
            branches=2,
        )
        nodes = blank_nodes(limits)
        forest = blank_forest(len(used), len(nodes))
        fit_trees(search, targets.columns, targets.own_starts, targets.own_stops, used, limits, nodes, forest)
        return Trees(*trimmed(forest))

    def _held_out(self, search: Search, targets: Targets, count: int) -> Singles:
        folds = np.full(targets.weights.shape, -1)
        for row_folds, weights, seed in zip(
            folds, targets.weights, targets.seeds.view(np.uint64), strict=True
        ):
            row_folds[weights > 0] = (
                np.random.default_rng(seed).permutation(np.count_nonzero(weights)) % count
            )
        predictor = _CartPredictor((), self.values)
        held_out = np.zeros(folds.shape, np.float32)
        for fold in range(folds.max(initial=-1) + 1):
            trees = self._grow(search, targets, (folds >= 0) & (folds != fold))
            held_out += predictor.predict(trees, folds == fold)
        return held_out
