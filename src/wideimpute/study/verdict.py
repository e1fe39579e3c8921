"""Which method to use, from the scores of a comparison."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from wideimpute.evaluation.outcomes import Kind
from wideimpute.study.contestants import NONE, REFERENCE
from wideimpute.study.summary import ANY, Interval, Uncertainty

_MANY_LOW = 0.25


@dataclass(frozen=True)
class Verdict:
    """Each figure is a mean over splits of the mean over rates."""

    kind: Kind
    recommended: str | None
    """Of the methods whose score cannot be told from the best, the one with the least error."""
    ranking: pd.DataFrame
    """A row per method, best first: the kind's metric and `nrmse`, and for each the paired difference from
    the recommended method (`_difference`) with its 95% interval (`_low`, `_high`)."""
    score: Interval | None = None
    """The recommended method's, if there is a target."""
    own_gain: Interval | None = None
    hidden_gain: Interval | None = None
    """The score of the best-ranked imputer less that of leaving the gaps to the model: on the
    table as it is, and with cells hidden."""
    low_errors: "pd.Series[float]" = field(default_factory=pd.Series)
    """Each ranked method's error when the lowest values are hidden, the least first."""
    withheld: bool = False
    """So many of the table's gaps are low values that the ranking does not speak for them."""

    @property
    def by_lowest_values(self) -> bool:
        return self.withheld and len(self.low_errors) > 0

    @property
    def method_to_run(self) -> str | None:
        """The imputer to run: the best ranked, or if that is `withheld`, the best on the lowest values."""
        imputers = self.low_errors.index if self.by_lowest_values else self.ranking.index
        return next((str(name) for name in imputers if name != NONE), None)


def judge(scores: pd.DataFrame, uncertainty: Uncertainty, kind: Kind) -> Verdict:
    """Rank the methods in `scores`, which must have finished every trial."""
    scores = scores[scores["method"] != REFERENCE]
    if scores.empty:
        return Verdict(kind, None, pd.DataFrame())
    metric = kind.metric
    means = scores.groupby(["replicate", "method"])[[metric, "nrmse"]].mean()
    names = list(scores["method"].unique())
    skill, error = (pd.DataFrame(means[column].unstack()[names]) for column in (metric, "nrmse"))
    ranking = pd.DataFrame({metric: skill.mean(), "nrmse": error.mean()}).rename_axis("method")
    predicted = bool(ranking[metric].notna().any())
    beaten = np.zeros(len(names), bool)
    if predicted:
        top = str(ranking[metric].idxmax())
        beaten = (_against(skill, top, uncertainty, _differences(kind))["high"] < 0).to_numpy()
    ranking = ranking.assign(beaten=beaten).sort_values(
        ["beaten", "nrmse", metric], ascending=[True, True, False]
    )
    best = str(ranking.index[0])
    ranking = ranking.join(_against(skill, best, uncertainty, _differences(kind)).add_prefix(f"{metric}_"))
    ranking = ranking.join(
        _against(error, best, uncertainty._replace(resolution=0.0), ANY).add_prefix("nrmse_")
    )
    imputers = ranking.index.drop(NONE, errors="ignore")
    own = scores["rate"] == 0
    return Verdict(
        kind,
        best,
        ranking.drop(columns="beaten"),
        uncertainty.interval(skill[best], (kind.least, 1.0)) if predicted else None,
        _gain(scores[own], imputers, uncertainty, kind),
        _gain(scores[~own], imputers, uncertainty, kind),
    )


def allow_for_low_values(verdict: Verdict, errors: pd.DataFrame, unjudged_share: float) -> Verdict:
    """`unjudged_share` of the table's gaps are low values, which the ranking cannot speak for."""
    errors = errors[(errors["mechanism"] == "mnar") & errors["method"].isin(verdict.ranking.index)]
    low_errors = errors.groupby("method")["nrmse"].mean().sort_values(kind="stable")
    return replace(verdict, low_errors=low_errors, withheld=unjudged_share >= _MANY_LOW)


def _differences(kind: Kind) -> tuple[float, float]:
    return kind.least - 1, 1 - kind.least


def _gain(
    scores: pd.DataFrame, imputers: "pd.Index[str]", uncertainty: Uncertainty, kind: Kind
) -> Interval | None:
    if not len(imputers) or scores.loc[scores["method"] == NONE, kind.metric].isna().all():
        return None
    skill = scores.pivot_table(kind.metric, "replicate", "method")
    return uncertainty.interval(skill[imputers[0]] - skill[NONE], _differences(kind))


def _against(
    values: pd.DataFrame, best: str, uncertainty: Uncertainty, possible: tuple[float, float]
) -> pd.DataFrame:
    others = values.columns.drop(best)
    intervals = [uncertainty.interval(values[name] - values[best], possible) for name in others]
    return pd.DataFrame(intervals, others, ["difference", "low", "high"], float).reindex(values.columns)
