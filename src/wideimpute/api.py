"""The public studies, and results that can show and save themselves."""

import os
from collections.abc import Iterable
from typing import Any, Literal

import pandas as pd

from wideimpute.checks import check_count
from wideimpute.inference.analysis import Analysis, Settings, analyse
from wideimpute.inference.design import Question
from wideimpute.inference.samples import with_design
from wideimpute.report import differential_page, differential_text, studies
from wideimpute.runtime.progress import Progress
from wideimpute.study.cohort import Target, gather
from wideimpute.study.comparison import Comparison
from wideimpute.study.contestants import PAPER_METHODS, Methods, rng_for
from wideimpute.study.models import is_regressing
from wideimpute.study.results import ComparisonFindings, Findings
from wideimpute.study.runner import run
from wideimpute.study.simulation import PAPER_RATES, Simulation
from wideimpute.study.store import format_1_settings, open_store
from wideimpute.study.synthetic import Design


class SimulationResult(Findings):
    """What `simulate` found. It prints as the paper's Table 1.

    Attributes
    ----------
    scores : DataFrame
        replicate, rate, method, auc, f1, f1_youden and nrmse. The complete table is the method
        ``reference`` at rate 0.
    summary : DataFrame
        metric, method, rate, median, q25, q75, and the mean paired `difference` from the reference
        with its 95% interval.
    settings : dict
    failures : list of str
        A sentence for each method that raised an exception. Its scores in those trials are NaN.
    """

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables, the figures and report.html."""
        studies.save_simulation(self, folder)

    def __repr__(self) -> str:
        return studies.simulation_text(self)

    def _repr_html_(self) -> str:
        return studies.simulation_cell(self)


class ComparisonResult(ComparisonFindings):
    """What `compare` found. It prints as the answer in plain sentences.

    Attributes
    ----------
    scores, summary, settings, failures
        As in `SimulationResult`, without `f1_youden`. A replicate is a split. For a continuous target
        `r2` takes the place of `auc` and `f1`, and for survival `concordance` does.
    errors : DataFrame
        The mean imputation error by rate and method, for random ("mcar") and low-value ("mnar") gaps.
    seconds : Series
        Each method's median time to fill the table once.
    near_duplicates : list of (int, int)
        Rows of the input, counted from 0, that look like repeats and are not in one group.
    low_share : float
        The share of the table's own gaps that are low values. Hidden cells were all detected, so the
        ranking says nothing of those gaps.
    """

    @property
    def recommended(self) -> str | None:
        """Of the methods whose score cannot be told from the best, the one with the least error."""
        return self.verdict.recommended

    @property
    def method_to_run(self) -> str | None:
        """The imputer that the answer says to run. If many gaps are low values, the best on the lowest."""
        return self.verdict.method_to_run

    @property
    def ranking(self) -> pd.DataFrame:
        """Each method's mean score and error, and its paired differences from the recommended one."""
        return self.verdict.ranking

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables, the figures and report.html."""
        studies.save_comparison(self, folder)

    def __repr__(self) -> str:
        return studies.comparison_text(self)

    def _repr_html_(self) -> str:
        return studies.comparison_cell(self)


class DifferentialResult(Analysis):
    """What `differential` found. It prints as the counts and the top hits.

    Attributes
    ----------
    table : DataFrame
        A row for each feature and term, the strongest evidence first: feature, its annotations, term,
        estimate, std_error, lower, upper, p_value, q_value, the observed count in each group, on_off, and
        a hit's `verdict` by q_observed, q_random and q_low.
    notes, cautions : list of str
        The choices that were made, and reasons for doubt.
    settings : dict
    values : DataFrame
        The normalised values that were tested, with their gaps.
    """

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write results.csv and report.html."""
        differential_page.save(self, folder)

    def __repr__(self) -> str:
        return "\n".join(differential_text.lines(self))


def differential(
    X: Any,
    design: Any = None,
    formula: str | None = None,
    *,
    reference: Any = None,
    contrast: str | Iterable[str] | None = None,
    subject: str | None = None,
    batch: str | None = None,
    normalize: Literal["median", "none"] = "median",
    scale: str = "auto",
    min_change: float | None = None,
    layer: str | None = None,
) -> DifferentialResult:
    """Find the features that differ, by a moderated linear model in which gaps count as evidence.

    Parameters
    ----------
    X : array, pandas or polars frame, Table or AnnData
        Samples in rows, with the gaps unfilled.
    design : DataFrame, optional
        A row for each sample, matched by name if both sides have names. A Table or AnnData brings its own.
    formula : str, optional
        Such as "group + age" or "group * sex". The first variable and its interactions are tested.
        By default the Table's target, or the recognised group.
    reference : optional
        The level that the others are compared with. By default one named like a control, or the first.
    contrast : str or sequence of str, optional
        What to test instead: "A-B" for two levels, or another variable of the formula.
    subject, batch : str, optional
        Columns of the design. By default they are recognised by name, which "none" denies.
    normalize : {"median", "none"}, default="median"
    scale : {"auto", "log", "linear"}, default="auto"
        Whether to take logarithms, which makes estimates log2 fold changes.
    min_change : float, optional
        Smaller changes count as none in the q-values. By default 0.25 for log2 values.
    layer : str, optional
        The layer of an AnnData to test. By default, X.

    Returns
    -------
    DifferentialResult

    Raises
    ------
    InputError
        For an unknown column, a group of one, or a confounded design.

    Examples
    --------
    >>> import numpy as np
    >>> from wideimpute import differential
    >>> logs = np.random.default_rng(0).normal(np.linspace(20, 30, 200), 0.3, (8, 200))
    >>> logs[4:, 7] += 3
    >>> result = differential(2**logs, {"group": ["control"] * 4 + ["treated"] * 4}, "group")
    >>> result.table.loc[0, "term"], round(result.table.loc[0, "estimate"])
    ('treated vs control', 3)
    """
    if isinstance(design, str) and formula is None:
        design, formula = None, design
    contrasts = (contrast,) if isinstance(contrast, str) else tuple(contrast or ())
    question = Question(formula, None if reference is None else str(reference), contrasts)
    table = with_design(X, design, subject, batch, layer)
    found = analyse(table, question, Settings(normalize, scale, min_change))
    return DifferentialResult(**vars(found))


def simulate(
    replicates: int = 1000,
    *,
    rates: Iterable[float | str] = PAPER_RATES,
    methods: Methods = PAPER_METHODS,
    mechanism: str = "mar",
    n_trees: int = 100,
    depth: int = 1,
    shrinkage: float = 0.1,
    bag_fraction: float | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    output: str | os.PathLike[str] | None = None,
    cluster: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **design: Any,
) -> SimulationResult:
    """Run the published study of imputation before classification, or a variant of it.

    Parameters
    ----------
    replicates : int, default=1000
    rates : sequence of float, default=(0.1, 0.2, 0.3, 0.4, 0.5)
        The shares of each gappy column to hide.
    methods : sequence or mapping, default=("lasso", "elastic-net", "svm", "cart")
        Names, method objects, scikit-learn regressors or scikit-learn imputers. A mapping names them.
        "none" leaves the gaps to the classifier.
    mechanism : {"mar", "mcar", "mnar"}, default="mar"
        See `ampute`.
    n_trees, depth, shrinkage, bag_fraction
        Of the gradient boosting.
    random_state : int, default=0
        The same seed gives the same scores, however the work is divided or interrupted.
    n_jobs : int, optional
        Processes. By default one per core.
    output : path, optional
        A folder for the tables, figures and report. Replicates are stored there as they finish, and
        the same call resumes or extends the run.
    cluster : str or path, optional
        A Dask scheduler to run on: its address, or its scheduler file.
    progress : callable, optional
        Called as ``progress(done, total)``.
    **design
        n_samples, n_features, n_gappy, n_informative, max_correlation, feature_noise and
        outcome_noise. See `wideimpute.study.synthetic.Design`.

    Returns
    -------
    SimulationResult
    """
    simulation = Simulation(
        Design(**design),
        replicates,
        rates,
        methods,
        mechanism,
        random_state,
        n_trees,
        depth,
        shrinkage,
        bag_fraction,
    )
    with open_store(output, simulation.settings) as store:
        run(simulation, store, n_jobs, cluster, progress)
        result = SimulationResult.of_simulation(simulation, store)
        if output is not None:
            result.save(output)
    return result


def compare(
    X: Any,
    y: Any = None,
    *,
    event: Any = None,
    groups: Any = None,
    positive: Any = None,
    methods: Methods | None = None,
    rates: Iterable[float | str] | None = None,
    mechanism: str = "imitate",
    scale: str = "auto",
    replicates: int | None = None,
    classifier: Any = None,
    max_features: int = 2500,
    layer: str | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    output: str | os.PathLike[str] | None = None,
    cluster: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    command: str | None = None,
) -> ComparisonResult:
    """Find which imputation method suits a table, by hiding known cells in repeated 70:30 splits.

    Imputers are fitted on the training rows alone and never see the outcome.

    Parameters
    ----------
    X : array, pandas or polars frame, AnnData or Table
    y : array-like or str, optional
        Each row's class, number or follow-up time, or the name of the column that holds it. Rows without
        one are set aside. Without `y`, methods are ranked by imputation error alone. A Series is
        matched to the samples by its index, here and in `event` and `groups`.
    event : array-like or str, optional
        Whether the follow-up time `y` ended in the event (1 or True) or was censored.
    groups : array-like or str, optional
        Subjects or sites, each of which stays on one side of a split. By default the subject's column,
        or else near-duplicate samples. "none" splits samples singly.
    positive : optional
        The positive one of two classes. By default the greater number, the name that is no control, or
        the rarer name. With `event`, the value that marks an event.
    methods : sequence or mapping, optional
        As in `simulate`. By default auto, lasso, elastic-net, svm, cart, knn, mean, half-minimum
        (unless a value is negative) and none (if the classifier takes gaps).
    rates : sequence of float, optional
        The shares of observed cells to hide. By default 0.1, 0.3 and 0.5, and 0 if the table has gaps.
    mechanism : {"imitate", "mcar", "mar", "mnar"}, default="imitate"
        "imitate" follows the table's own gaps, blocks included. See `ampute` for the others.
    scale : {"auto", "log", "linear"}, default="auto"
        The scale that all methods model, decided once for the table. scikit-learn's imputers get the
        values as they are.
    replicates : int, optional
        The number of splits. By default 20, or as few as 5 for a large table without `y`.
    classifier : scikit-learn estimator, optional
        By default the published study's gradient boosting, with the loss that suits the target. A
        regressor makes any numeric target continuous. A survival model is fitted on records of `event`
        and `time`, and predicts a risk.
    max_features : int, default=2500
        A wider table is judged on a random sample of this many features. 0 keeps all.
    layer : str, optional
        The layer of an AnnData to judge the methods on. By default, X.
    random_state, n_jobs, output, cluster, progress
        As in `simulate`.
    command : str, optional
        The ``wideimpute impute`` command that reads this table, for the answer to quote.

    Returns
    -------
    ComparisonResult
    """
    seed, most = check_count("the seed", random_state, 0), check_count("max_features", max_features, 0)
    format_1 = format_1_settings(output)
    target = Target(y, event, positive, is_regressing(classifier))
    cohort = gather(X, target, groups, most, rng_for(seed, 0, "features"), format_1, layer)
    comparison = Comparison(
        cohort, replicates, rates, methods, mechanism, classifier, seed, scale, bool(format_1), layer
    )
    with open_store(output, comparison.settings) as store:
        run(comparison, store, n_jobs, cluster, progress)
        result = ComparisonResult.of_comparison(comparison, store, command)
        if output is not None:
            result.save(output)
    return result
