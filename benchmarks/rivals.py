"""Other imputers, each given standardised columns."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.linear_model import ElasticNetCV, LassoCV
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from benchmarks.tables import nrmse
from benchmarks.timing import rscript

REGRESSORS = {
    # These paths end where glmnet's do, which is quicker than their own default.
    "lasso": LassoCV(cv=10, eps=0.01),
    "elastic-net": ElasticNetCV(cv=10, eps=0.01),
    "svm": SVR(gamma="auto"),
    "cart": DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7, ccp_alpha=0.01),
}
"""scikit-learn's twin of each of the paper's methods."""


def miss_forest(gappy, categorical=()):
    """Return R's seconds and fills. Forests need no standardising, but its stopping rule depends on it."""
    centre, spread = _moments(gappy)
    centre[list(categorical)], spread[list(categorical)] = 0, 1
    names = [f"{'level' if column in categorical else 'x'}{column}" for column in range(gappy.shape[1])]
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "gappy.csv"), Path(folder, "filled.csv")
        pd.DataFrame((gappy - centre) / spread, columns=names).to_csv(source, index=False, na_rep="NA")
        seconds = float(rscript("missforest.R", source, result))
        return seconds, pd.read_csv(result).to_numpy(float) * spread + centre


def impute_knn(gappy):
    """Return R's seconds and fills. It splits the features into clusters, and so copes with any number."""
    centre, spread = _moments(gappy)
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "gappy"), Path(folder, "filled")
        ((gappy - centre) / spread).astype(np.float64).tofile(source)
        seconds = float(rscript("impute_knn.R", source, result, len(gappy)))
        return seconds, np.fromfile(result).reshape(gappy.shape) * spread + centre


def iterative(gappy):
    centre, spread = _moments(gappy)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return IterativeImputer(random_state=0).fit_transform((gappy - centre) / spread) * spread + centre


def nearest_rows(gappy):
    centre, spread = _moments(gappy)
    return KNNImputer().fit_transform((gappy - centre) / spread) * spread + centre


def nearest_columns(gappy):
    """Ten neighbours among the features, as in Bioconductor's impute.knn."""
    centre, spread = _moments(gappy)
    scaled = ((gappy - centre) / spread).T
    return KNNImputer(n_neighbors=10, keep_empty_features=True).fit_transform(scaled).T * spread + centre


def soft_impute(gappy, truth):
    """Mazumder, Hastie and Tibshirani (2010), at the best of ten penalties as judged on the hidden cells."""
    centre, spread = _moments(gappy)
    scaled, hidden = (gappy - centre) / spread, np.isnan(gappy)
    filled, best = np.nan_to_num(scaled), None
    for penalty in np.linalg.norm(filled, 2) * np.geomspace(0.5, 0.001, 10):
        for _ in range(100):
            before, filled = filled, np.where(hidden, _soft_threshold(filled, penalty), scaled)
            if np.linalg.norm(filled - before) < 3e-4 * np.linalg.norm(before):
                break
        result = filled * spread + centre
        if best is None or nrmse(result, truth, hidden) < nrmse(best, truth, hidden):
            best = result
    return best


def _soft_threshold(values, penalty):
    """Shrink the singular values, by way of the shorter side's Gram matrix."""
    if len(values) > values.shape[1]:
        return _soft_threshold(values.T, penalty).T
    energies, left = np.linalg.eigh(values @ values.T)
    kept = 1 - penalty / np.sqrt(np.maximum(energies, penalty**2))
    return (left * kept) @ left.T @ values


def _moments(gappy):
    spread = np.nanstd(gappy, axis=0)
    return np.nanmean(gappy, axis=0), np.where(spread > 0, spread, 1.0)
