"""How much of the error in the field is mismatch: what a model that knew the field would cure.

A model that is fitted to the field's rows flatters itself on them, so it is judged out of fold.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Floats
from ...estimators import FittedModel
from ...fitting import USUAL_FOLDS, Fold, Folds, estimate, summarise
from ...labels import CONFIDENCE, effective_size
from ...model import Scorer
from ...samples import Rows, fixed_random_keys, sample_size, stratified_sample
from .._rates import Rate
from ._field import Field

# So many held-out rows settle the share as far as advice needs.
_MOST_HELD_OUT_ROWS = 2000
# Each fold's model counts its errors on so many rows that are drawn from itself.
_SIMULATED_ROWS = 1000
# The interval comes from so many random draws.
_DRAWS = 4000


class Mismatch(NamedTuple):
    """The share of the error that is mismatch, and its 95% interval."""

    share: float
    low: float
    high: float


def mismatch_of(fitted: FittedModel, data: Field, usable: Array) -> Mismatch:
    """From those of the field's sample of rows that are marked: new ones of the model's classes.

    Two models are tried at the classifier's settings and priors. One adds the field's rows to the
    training rows, which is best if little has changed. The other has them in their place.
    """
    linear = fitted.linear
    classes = fitted.classes
    numbers = np.flatnonzero(usable)
    codes = data.codes[data.kept[numbers]]
    numbers = numbers[
        stratified_sample(fixed_random_keys(len(codes)), codes, sample_size(data.rows.shape[1]))
    ]
    positions = data.kept[numbers]
    if not positions.size:
        return Mismatch(0.0, 0.0, 1.0)
    codes = data.codes[positions]
    groups = data.groups[positions]
    rows = Rows(data.rows[numbers], classes, codes, positions, len(data.codes), groups)
    priors = dict(zip(classes.tolist(), linear.model.priors.tolist(), strict=True))
    settings = replace(linear.settings, priors=priors)
    of_absent_classes = linear.summary.without(classes[np.unique(codes)])

    def evaluate(fold: Fold) -> tuple[Array, Array, Floats]:
        """The held-out rows' positions; and for both models, their mistakes and their own error."""
        mistakes = []
        own_errors = []
        for known in (fold.known, of_absent_classes if of_absent_classes.counts.any() else None):
            model = estimate(summarise(fold.training, settings, known), settings)
            scorer = Scorer(model, settings.nearest)
            mistakes.append(scorer.labels(fold.held.X) != fold.held.labels)
            drawn, labels = model.sample(_SIMULATED_ROWS)
            own_errors.append(np.mean(scorer.labels(drawn) != labels))
        return fold.held.positions, np.array(mistakes), np.array(own_errors)

    search = replace(fitted.search, transformer=None, cv=USUAL_FOLDS)
    results = Folds(rows, search, known=linear.summary).run(evaluate, _MOST_HELD_OUT_ROWS)
    if not results:
        return Mismatch(0.0, 0.0, 1.0)
    held, mistakes, own_errors = zip(*results, strict=True)
    tested = np.concatenate(held)
    after = np.hstack(mistakes)
    best = after.sum(axis=1).argmin()
    before = data.nearest[tested] != data.codes[tested]
    found = _cured_share(before, after[best], data.groups[tested])

    # Few rows make a poor field model, so more may be curable than it cures. But no model is better
    # than it takes itself to be, and with ample rows that is close to the least possible error.
    observed = Rate.of(before, data.groups[tested])
    assert observed is not None
    most = 1 - float(np.mean(own_errors, axis=0)[best]) / observed.high
    return found._replace(high=max(found.high, most))


def _cured_share(before: Array, after: Array, groups: Array) -> Mismatch:
    """From the mistakes of the old and the new model. The interval is a Bayesian bootstrap."""
    counts = np.array([before & ~after, before & after, ~before & after]).sum(axis=1)
    independent = counts * effective_size(groups) / len(groups)
    cured, kept, caused = np.random.default_rng(0).dirichlet(independent + 1, _DRAWS).T
    tail = (1 - CONFIDENCE) / 2
    low, high = np.quantile((cured - caused) / (cured + kept), [tail, 1 - tail]).clip(0, 1)
    share = max(counts[0] - counts[2], 0) / max(before.sum(), 1)
    return Mismatch(float(share), float(min(low, share)), float(max(high, share)))
