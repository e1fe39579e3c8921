"""The scikit-learn transformer."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from wideimpute.arrays import Floats
from wideimpute.data.frames.base import merge_fills
from wideimpute.data.table import Table
from wideimpute.errors import InputError
from wideimpute.imputation.empties import fill_empty_columns, leave_samples_empty
from wideimpute.imputation.matching import Matched, match
from wideimpute.imputation.methods import resolve
from wideimpute.imputation.partitions import transform_partitions
from wideimpute.imputation.record import TrainingRecord
from wideimpute.imputation.saving.archive import SETTINGS, Saved, check_savable, load_model, save_model
from wideimpute.imputation.schema import describe
from wideimpute.imputation.scikit_learn import keeping_tables
from wideimpute.imputation.settings import check_parameters, prepare
from wideimpute.imputation.training import train
from wideimpute.imputation.uncertainty import describe_gaps
from wideimpute.preprocessing.bounds import StatedBounds
from wideimpute.runtime.progress import Progress
from wideimpute.runtime.threads import thread_count


@keeping_tables
class WideImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fill the gaps in a table by predicting each column from the others.

    Takes a NumPy array, a pandas or polars frame, AnnData or a `Table`, and returns the same kind.
    Text, categorical and boolean columns are categories. Dates pass through.

    Parameters
    ----------
    method : str, method object or scikit-learn regressor, default="auto"
        A name in `wideimpute.methods.METHODS`, or an object from `wideimpute.methods` with
        parameters of your choice.
    sweeps : int, optional
        The most passes over the gappy columns. By default the method's own number.
    random_state : int, RandomState or None, default=0
        The same seed gives the same fills, for any `n_jobs`.
    n_jobs : int, optional
        Threads. By default all the cores that this process is allowed.
    mechanism : {"auto", "random", "censored"}, default="auto"
        Why plain gaps are missing. With "auto", the method `auto` learns whether a detection limit
        is at work, and other methods take gaps as random. "censored" takes them all as low values.
        Correcting for a limit adds two or three sweeps.
    tolerance : float, default=0.01
        Sweeps end once one moves the fills by less than this many standard deviations, as a
        root mean square.
    categorical : sequence, optional
        Columns whose numbers are labels: names for a frame, positions for an array.
    empty_value : float, optional
        The fill for numeric columns without any value in training. By default they stay empty.
    scale : {"auto", "log", "linear"}, default="auto"
        The scale on which positive columns are modelled. With "auto", a vendor's intensities are logged,
        and the method `auto` judges other tables by their numbers.
    subject, batch : column or annotation, optional
        Which samples come from one person or animal, and which were run together. By default they are
        recognised by name. "none" denies that. A column of subjects passes through.
    bounds : mapping, optional
        From columns or patterns to the (low, high) that fills and draws keep to. Either end may be None.
        Proportions, percentages and scores are recognised without it.
    unmeasured : sequence of str, optional
        Blocks of gaps that were never measured, and so are not low values: "COLUMNS" for the samples that
        lack all of them, or "COLUMNS@BATCH=A,B". "none" denies those that would be found.
    fill_empty_samples : bool, default=False
        Whether a sample without any value gets average fills. By default it stays empty, with a warning,
        unless the table has under five features or the sample's subject has others.
    layer : str, optional
        The layer of an AnnData to learn from and fill. By default, X. Its `obs` are the annotations.

    Attributes
    ----------
    diagnostics_ : DataFrame
        What `diagnose` returns, computed on first use.
    mechanism_ : Mechanism
        The detection limit that was found: its `kind`, `low_share` and `limit`, and more.
    scale_ : str
        The scale on which numeric columns were modelled, in words.
    categories_ : dict
        The labels of each categorical column, by its name.
    na_values_ : tuple of str
        The extra marks for gaps that the training file was read with.
    empty_columns_ : list
        The columns that had no value in training.
    n_sweeps_ : int
        The sweeps that were run. `auto` needs none for few samples of one assay.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Present if all columns are named by strings.

    Examples
    --------
    >>> import numpy as np
    >>> from wideimpute import WideImputer
    >>> WideImputer("mean").fit_transform(np.array([[1.0, 2.0], [3.0, np.nan], [5.0, 4.0]]))
    array([[1., 2.],
           [3., 3.],
           [5., 4.]])
    """

    _record: TrainingRecord | None

    def __init__(
        self,
        method: Any = "auto",
        *,
        sweeps: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        mechanism: str = "auto",
        tolerance: float = 0.01,
        categorical: Sequence[Hashable] | None = None,
        empty_value: float | None = None,
        scale: str = "auto",
        subject: Hashable | None = None,
        batch: Hashable | None = None,
        bounds: StatedBounds | None = None,
        unmeasured: Sequence[str] | None = None,
        fill_empty_samples: bool = False,
        layer: str | None = None,
    ) -> None:
        self.method = method
        self.sweeps = sweeps
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.mechanism = mechanism
        self.tolerance = tolerance
        self.categorical = categorical
        self.empty_value = empty_value
        self.scale = scale
        self.subject = subject
        self.batch = batch
        self.bounds = bounds
        self.unmeasured = unmeasured
        self.fill_empty_samples = fill_empty_samples
        self.layer = layer

    def fit(self, X: Any, y: Any = None, *, progress: Progress | None = None) -> Self:
        """Learn from a table.

        Parameters
        ----------
        X : array, frame, AnnData or Table of shape (n_samples, n_features)
        y : ignored
        progress : callable, optional
            Called as ``progress(done, total)`` as the work goes on.

        Returns
        -------
        WideImputer
        """
        self._fit(X, progress)
        return self

    def fit_transform(self, X: Any, y: Any = None, *, progress: Progress | None = None) -> Any:
        """Learn from a table and fill it, exactly as `fit` and then `transform` would.

        Parameters
        ----------
        X, y, progress
            As in `fit`.

        Returns
        -------
        array, frame, AnnData or Table
            A copy of `X` with its gaps filled.
        """
        return self._restore(*self._fit(X, progress))

    def transform(self, X: Any) -> Any:
        """Fill new rows with the models learnt in training. A row depends on no other subject's rows.

        Parameters
        ----------
        X : array, frame, AnnData or Table
            Named columns are matched by name. A Dask frame is filled lazily, partition by partition.

        Returns
        -------
        array, frame, AnnData or Table
            A copy of `X` with its gaps filled, and with the training columns that it lacked.

        Warns
        -----
        NewRowsWarning
            Of absent or extra columns, unseen labels, and rows far outside the training range.
        """
        check_is_fitted(self)
        if nw.dependencies.is_dask_dataframe(X):
            return transform_partitions(self, X)
        new = match(X, self._saved.schema, self._saved.model, self.layer)
        return self._restore(new, self._saved.model.fill(new.table, new.positions < 0))

    def uncertainty(self, X: Any, level: float = 0.95) -> pd.DataFrame:
        """Tell how sure each fill is. The first call costs about one more fit.

        Parameters
        ----------
        X : array, frame, AnnData or Table
            The training table, or new rows.
        level : float, default=0.95
            The share of values that the intervals should hold.

        Returns
        -------
        DataFrame
            A row for each gap that `transform` fills: `sample`, `feature`, `fill`, `lower`, `upper`, and
            the likeliest `reason` for it: "at random", "low", "high" or "unmeasured".

        Examples
        --------
        >>> import numpy as np
        >>> from wideimpute import WideImputer
        >>> X = np.random.default_rng(0).normal(size=(50, 4))
        >>> X[7, 2] = np.nan
        >>> WideImputer().fit(X).uncertainty(X)[["sample", "feature", "reason"]]
           sample  feature     reason
        0       7        2  at random
        """
        check_is_fitted(self)
        new = match(X, self._saved.schema, self._saved.model, self.layer)
        prediction = self._saved.model.predict(new.table, new.positions < 0)
        quantiles = self._quantiles()
        if quantiles is None:
            raise InputError("this model was saved by wideimpute 0.1, without intervals: fit it again")
        table = (
            replace(new.table, samples=tuple(X.index))
            if nw.dependencies.is_pandas_dataframe(X)
            else new.table
        )
        return describe_gaps(
            table, new.wanted, prediction, self._with_empties(table, prediction.fills()), quantiles, level
        )

    def diagnose(self, groups: Any = None, *, progress: Progress | None = None) -> pd.DataFrame:
        """Tell how far each column's fills can be trusted. This costs about one more fit.

        Parameters
        ----------
        groups : array-like of shape (n_samples,), optional
            Each training row's group, in their order, for the column `absent_from`. Nothing is fitted on it.

        Returns
        -------
        DataFrame
            One row per column: `gaps`, `below_limit`, `observed`, `outliers` (left out of the models),
            `r2` (held out, against the mean; NaN without gaps or with under three values),
            `top_predictors` and `fallback`.
        """
        check_is_fitted(self)
        if self._record is None:
            raise InputError("a loaded model has no diagnostics, as it does not hold its training table")
        return self._record.diagnose(groups, progress)

    @property
    def diagnostics_(self) -> pd.DataFrame:
        if getattr(self, "_record", None) is None:
            raise AttributeError("diagnostics_ needs an imputer that was fitted, not loaded")
        return self.diagnose()

    def save(self, path: str | os.PathLike[str], *, include_training_rows: bool = False) -> None:
        """Write a model file, after fitting models for the columns that had no gaps, and its intervals.

        Parameters
        ----------
        path : path
        include_training_rows : bool, default=False
            Consent that `svm` and `knn` need, since their models are the training rows.
        """
        check_is_fitted(self)
        check_savable(self._saved.method, include_training_rows)
        settings = {name: getattr(self, name) for name in SETTINGS}
        settings["random_state"] = self.random_state if isinstance(self.random_state, Integral) else None
        save_model(self._saved._replace(settings=settings, quantiles=self._quantiles()), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, n_jobs: int | None = None) -> Self:
        """Read a model file of this or any earlier release. It holds no code, and is checked before use.

        Parameters
        ----------
        path : path
        n_jobs : int, optional

        Returns
        -------
        WideImputer
        """
        saved = load_model(path, thread_count(n_jobs))
        try:
            imputer = cls(saved.method, n_jobs=n_jobs, **saved.settings)
            check_parameters(imputer)
        except (TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged: {error}") from error
        imputer._adopt(saved, None)
        return imputer

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A method given by name takes those of its class, as in ``method__l1_ratio``."""
        method = params.get("method", self.method)
        if isinstance(method, str) and any(name.startswith("method__") for name in params):
            params["method"] = resolve(method)
        super().set_params(**params)
        return self

    def _fit(self, X: Any, progress: Progress | None) -> tuple[Matched, Floats]:
        source, table, settings = prepare(self, X)
        # The prediction holds several copies of the table.
        trained = train(table, settings, progress)._replace(prediction=None)
        schema = describe(table, source.named, source.inert)
        saved = Saved(settings.method, {}, schema, trained.mechanism, trained.model, None)
        self._adopt(saved, TrainingRecord(table, settings, trained, schema))
        return Matched(source, table, np.arange(table.shape[1]), table.gaps), trained.fills

    def _adopt(self, saved: Saved, record: TrainingRecord | None) -> None:
        schema = saved.schema
        self._saved = saved
        self._record = record
        self.mechanism_ = saved.mechanism
        self.n_sweeps_ = saved.model.sweep_count
        self.scale_ = saved.model.transform().describe()
        self.categories_ = {schema.columns[column]: labels for column, labels in schema.levels.items()}
        self.empty_columns_ = [schema.columns[column] for column in np.flatnonzero(schema.empty)]
        self.na_values_ = schema.na_values
        self.n_features_in_ = len(schema.columns)
        if all(isinstance(name, str) for name in schema.columns):
            self.feature_names_in_ = np.array(schema.columns, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_

    def _quantiles(self) -> Floats | None:
        return self._saved.quantiles if self._record is None else self._record.quantiles()

    def _with_empties(self, table: Table, fills: Floats) -> Floats:
        if self.empty_value is not None:
            fill_empty_columns(fills, table, self._saved.schema, self.empty_value)
        if not self.fill_empty_samples:
            leave_samples_empty(fills, table, self._saved.schema, self._saved.model)
        return fills

    def _restore(self, rows: Matched, fills: Floats) -> Any:
        table = rows.table
        fills = self._with_empties(table, fills)
        if not self._saved.schema.named:
            table = replace(table, columns=rows.source.table.columns)
        return rows.source.restore(merge_fills(table, fills, rows.gaps, rows.positions, in_place=True))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
