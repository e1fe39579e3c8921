"""Scores of predictions. scikit-learn's AUC and F1 are the same, but take longer than the fit they judge."""

import numpy as np

from wideimpute.arrays import Bools, Floats, Ints
from wideimpute.stats.counting import share_higher


def auc(truth: Bools, chances: Floats) -> float:
    """Return the area under the ROC curve. A tie counts half."""
    return share_higher(chances[truth], chances[~truth])


def f1(truth: Bools, called: Bools) -> float:
    """Return the harmonic mean of precision and recall."""
    return float(2 * np.count_nonzero(truth & called) / (np.count_nonzero(truth) + np.count_nonzero(called)))


def f1_youden(truth: Bools, chances: Floats) -> float:
    """Return F1 at the highest cut-off that maximises sensitivity + specificity on these same rows."""
    cuts = np.sort(chances)[::-1]
    positives, negatives = np.sort(chances[truth]), np.sort(chances[~truth])
    # Whole numbers, so that rounding breaks no tie.
    youden = negatives.searchsorted(cuts) * len(positives) - positives.searchsorted(cuts) * len(negatives)
    return f1(truth, chances >= cuts[youden.argmax()])


def held_out_r2(truth: Floats, predictions: Floats, training_mean: float) -> float:
    """Return the share of squared error saved over guessing the training mean, so that 0 is no skill."""
    baseline = np.sum((truth - training_mean) ** 2)
    return float(1 - np.sum((truth - predictions) ** 2) / baseline) if baseline else np.nan


def comparable_pairs(times: Floats, events: Bools) -> Bools:
    """Mark, for each event, the samples known to outlast it. One censored at that very time does."""
    ends = times[events, None]
    return np.asarray((times > ends) | ((times == ends) & ~events))


def concordance(times: Floats, events: Bools, risks: Floats) -> float:
    """Return Harrell's C: the share of comparable pairs whose earlier event had the greater risk.

    A tie in risk counts half.
    """
    signs = np.sign(risks[events, None] - risks)[comparable_pairs(times, events)]
    return float(signs.mean() + 1) / 2 if len(signs) else np.nan


def classification_scores(labels: Ints, chances: Floats) -> dict[str, float]:
    """Score class probabilities. Of two classes, 1 is the positive. More are macro-averaged."""
    if chances.shape[1] == 2:
        truth, chance = labels == 1, chances[:, 1]
        return {
            "auc": auc(truth, chance),
            "f1": f1(truth, chance > 0.5),
            "f1_youden": f1_youden(truth, chance),
        }
    called, classes = chances.argmax(axis=1), range(chances.shape[1])
    return {
        "auc": float(np.mean([auc(labels == label, chances[:, label]) for label in classes])),
        "f1": float(np.mean([f1(labels == label, called == label) for label in classes])),
    }
