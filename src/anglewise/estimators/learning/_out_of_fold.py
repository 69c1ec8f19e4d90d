"""What the chosen settings do on held-out rows: confusions, distances, and the temperature."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from ..._arrays import Array, Floats, Integers
from ...model._distances import Distances, distances
from ...model._labels import count_confusions
from ._fitting import Rule, Settings, fit_model
from ._folds import CrossValidator, Fold

_MAX_HELD_ROWS = 4000
# Classes beyond a row's best few hold next to no probability.
_RIVALS = 20


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation:
    """The out-of-fold results of a fit, on a bounded sample of its rows."""

    _n_classes: int
    # For each held-out row: the codes of its class and of the predicted one, its group, and its
    # distances from those two classes.
    _truth: Integers
    _predicted: Integers
    _groups: Integers
    _own: Distances
    _chosen: Distances

    @cached_property
    def confusions(self) -> Integers:
        """Counts of held-out rows: row = true class, column = predicted class."""
        return count_confusions(self._truth, self._predicted, self._n_classes)

    @property
    def n_rows(self) -> int:
        """How many rows were held out."""
        return len(self._truth)

    @property
    def accuracy(self) -> float:
        """The share of them that was classified rightly."""
        return float(np.mean(self._truth == self._predicted))

    def _recoded(self, codes: Integers, n_classes: int) -> "CrossValidation | None":
        """With new codes for the classes. Rows of a class whose code is -1, or given to one, go."""
        truth, predicted = codes[self._truth], codes[self._predicted]
        found = CrossValidation(n_classes, truth, predicted, self._groups, self._own, self._chosen)
        kept = np.flatnonzero((truth >= 0) & (predicted >= 0))
        return CrossValidation._of(n_classes, found._table[:, kept]) if kept.size else None

    @property
    def _table(self) -> Floats:
        return np.array([self._truth, self._predicted, self._groups, *self._own, *self._chosen])

    @classmethod
    def _of(cls, n_classes: int, table: Floats) -> "CrossValidation":
        truth, predicted, groups = table[:3].astype(np.intp)
        own, chosen = Distances(*table[3:6]), Distances(*table[6:])
        return cls(n_classes, truth, predicted, groups, own, chosen)

    def __repr__(self) -> str:
        return f"<CrossValidation: accuracy {self.accuracy:.1%} on {self.n_rows} held-out rows>"


def combined(
    results: Sequence[CrossValidation | None], sizes: Sequence[int]
) -> CrossValidation | None:
    """One record for sets of rows of these sizes, each thinned to its share of the whole."""
    found = [(one, size) for one, size in zip(results, sizes, strict=True) if one is not None]
    if not found:
        return None
    rate = min(_MAX_HELD_ROWS / sum(sizes), *(one.n_rows / size for one, size in found))
    rng, tables, first_group = np.random.default_rng(0), [], 0
    for one, size in found:
        table = one._table[:, np.sort(rng.permutation(one.n_rows)[: int(np.ceil(rate * size))])]
        table[2] = first_group + np.unique(table[2], return_inverse=True)[1]
        first_group += table.shape[1]
        tables.append(table)
    return CrossValidation._of(found[0][0]._n_classes, np.hstack(tables))


def assess(
    settings: Settings, rule: Rule, validator: CrossValidator, given: Array | None = None
) -> tuple[CrossValidation, float]:
    """The out-of-fold results, and the calibrating temperature times the noise variance.

    With few rows the noise estimate, and so the scale of the scores, differs between a fold and
    the full fit. Squared distances carry over better, so the temperature is fitted to those. If
    some labels were predicted, `given` marks the others, and only they set the temperature.
    """
    sample = validator.sample
    n_classes = len(sample.classes)
    score = partial(_held_out, settings=settings, rule=rule, n_classes=n_classes)
    results = validator.run(score, _MAX_HELD_ROWS)
    held, scores, own, chosen = (np.concatenate(parts) for parts in zip(*results, strict=True))
    truth, predicted = sample.codes[held], scores.argmax(axis=1)
    found = CrossValidation(
        n_classes, truth, predicted, sample.units[held], Distances(*own.T), Distances(*chosen.T)
    )
    trusted = given[held] if given is not None and given[held].any() else slice(None)
    right = (predicted == truth)[trusted]
    return found, fit_temperature(scores[trusted], right) if n_classes > 1 else 1.0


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


def _held_out(fold: Fold, settings: Settings, rule: Rule, n_classes: int) -> tuple[Array, ...]:
    model, _ = fit_model(fold.X, fold.present, fold.members, settings, rule, fold.known)
    rows = fold.X[fold.held]
    found = rule.scores(rule.decider(model), rows)
    scores = np.full((len(rows), n_classes), -np.inf)
    scores[:, fold.present] = found * model.noise_variance
    predicted = found.argmax(axis=1)
    own = np.column_stack(distances(model, rows, fold.truth))
    chosen, wrong = own.copy(), predicted != fold.truth
    chosen[wrong] = np.column_stack(distances(model, rows[wrong], predicted[wrong]))
    return fold.held, scores, own, chosen
