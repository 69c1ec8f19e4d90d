"""What the chosen settings do on held-out rows: confusions, and the temperature."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from .._arrays import Floats, Integers
from ..model._labels import count_confusions
from ._fitting import Rule, Settings, fit_model
from ._folds import CrossValidator, Fold

_MAX_HELD_ROWS = 4000
# Classes beyond a row's best few hold next to no probability.
_RIVALS = 20


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The out-of-fold results of a fit.

    Attributes
    ----------
    confusions : ndarray of shape (n_classes, n_classes)
        Counts of held-out rows: row = true class, column = predicted class.
    """

    confusions: Integers

    @property
    def n_rows(self) -> int:
        """How many rows were held out."""
        return int(self.confusions.sum())

    @property
    def accuracy(self) -> float:
        """The share of them that was classified rightly."""
        return float(np.trace(self.confusions) / self.n_rows)


def assess(
    settings: Settings, rule: Rule, validator: CrossValidator, n_classes: int
) -> tuple[CrossValidation, float]:
    """The out-of-fold results, and the calibrating temperature times the noise variance.

    With few rows the noise estimate, and so the scale of the scores, differs between a fold and
    the full fit. Squared distances carry over better, so the temperature is fitted to those.
    """
    score = partial(_held_out_scores, settings=settings, rule=rule, n_classes=n_classes)
    results = validator.run(score, _MAX_HELD_ROWS)
    truth, scores = (np.concatenate(parts) for parts in zip(*results, strict=True))
    predicted = scores.argmax(axis=1)
    confusions = count_confusions(truth, predicted, n_classes)
    return CrossValidation(confusions), fit_temperature(scores, predicted == truth)


def fit_temperature(scores: Floats, right: Integers) -> float:
    """The divisor of the scores that makes the top probability match how often it is right."""
    ranked = -np.sort(-scores, axis=1)[:, :_RIVALS]
    gaps = ranked - ranked[:, :1]
    leads = -gaps[:, 1][np.isfinite(gaps[:, 1]) & (gaps[:, 1] < 0)]
    if not leads.size:
        return 1.0
    # As in Platt scaling, n right answers show a rate of (n + 1)/(n + 2), not certainty.
    target = right * (right.sum() + 1) / (right.sum() + 2)

    def loss(log_temperature: float) -> float:
        top = softmax(gaps / np.exp(log_temperature), axis=1)[:, 0]
        return float(np.mean((top - target) ** 2))

    grid = np.log(np.median(leads)) + np.arange(-8, 4.1, 0.5)
    start = min(grid, key=loss)
    return float(np.exp(minimize_scalar(loss, bounds=(start - 0.5, start + 0.5)).x))


def _held_out_scores(
    fold: Fold, settings: Settings, rule: Rule, n_classes: int
) -> tuple[Integers, Floats]:
    model, _ = fit_model(fold.X, fold.present, fold.members, settings, rule)
    scores = np.full((len(fold.held), n_classes), -np.inf)
    scores[:, fold.present] = rule.scores(rule.decider(model), fold.X[fold.held])
    scores *= model.noise_variance
    return fold.present[fold.truth], scores
