"""Adapting an ensemble: member by member, and then with weights from the held-out field labels."""

from dataclasses import replace
from functools import reduce

import numpy as np
from scipy.special import log_softmax

from ...arrays import Floats, Integers
from ...labels import class_codes, effective_size
from ...samples import Steps
from ...text import with_progress
from .._fit import Fit, Member, log_mean
from .._fold_model import FoldResult
from .._search import Search
from .._trials import weights_of_losses
from ..adapting import ALIGNMENT_KINDS, Alignment, Decision, Pool, adapted_single_model
from ._features import Scaling
from ._route import ensemble_fit, with_decisions_of
from ._weights import MEMBER_DRAWS


def adapted_ensemble(search: Search, earlier: Fit, pool: Pool, progress: bool) -> Decision:
    """Beside the new fit, the record says how the first member was adapted."""
    assert earlier.ensemble is not None
    members = list(earlier.ensemble.members)
    first = adapted_single_model(search, members[0]._fit, pool)
    if first.fit is members[0]._fit:
        return first._replace(fit=earlier)
    alignment = _best_alignment(earlier, pool) if first.folds else first.alignment
    others = [member for member in _realigned(members, alignment)[1:] if member.weight]
    results = [first]
    for member in with_progress(others, "Adapting", len(others), progress):
        results.append(adapted_single_model(search, member._fit, pool.through(member.transformer)))
    members = [members[0], *others]
    weights = np.array([member.weight for member in members])

    together: list[FoldResult] = []
    if first.folds:
        weights, together = _reweighed(results, weights)
    renewed = [
        replace(member, weight=float(weight / weights.sum()), _fit=result.fit)
        for member, weight, result in zip(members, weights, results, strict=True)
        if weight or result is first
    ]
    fit = ensemble_fit(renewed, together, earlier.settings.transformer, 0.0)
    folds = [(result, np.empty(0)) for result in together]
    return first._replace(fit=replace(fit, columns=earlier.columns), folds=folds)


def _reweighed(results: list[Decision], old: Floats) -> tuple[Floats, list[FoldResult]]:
    """New weights, and the results under them on the rows that all the members have held out.

    A member that could hold out none goes, since nothing vouches for it.
    """
    checked = [k for k, result in enumerate(results) if result.folds]
    common = reduce(np.intersect1d, (_held_out(results[k]).positions for k in checked))
    if not common.size:
        checked = [0]
        common = _held_out(results[0]).positions
    first = _held_out(results[0]).taken(_places(results[0], common))
    truth = first.truth
    votes = np.array([_log_probabilities(results[k])[_places(results[k], common)] for k in checked])
    errors = np.exp(votes)
    errors[:, np.arange(len(truth)), truth] -= 1
    even = np.full(len(truth), 1 / len(truth))
    n_samples = effective_size(first.groups)
    # The first member is the plainest, so it may be the one that survives, whatever it weighed.
    shares = weights_of_losses(np.square(errors).sum(axis=2), even, n_samples)
    shares *= np.maximum(old[checked], 1 / MEMBER_DRAWS)
    shares[shares < shares.max() / MEMBER_DRAWS] = 0
    weights = np.zeros(len(results))
    weights[checked] = shares / shares.sum()
    return weights, [with_decisions_of(log_mean(zip(weights[checked], votes, strict=True)), first)]


def _best_alignment(earlier: Fit, pool: Pool) -> Alignment:
    """The one after which the old ensemble gets most labels right. Its first member may be poor."""
    rows = pool.rows
    old = earlier.summary.over(pool.rows.classes)
    codes = rows.codes if pool.labelled.all() else None

    def n_right(alignment: Alignment) -> int:
        predicted = earlier.decider.labels(alignment.undone(rows.X[pool.labelled]))
        return int(np.sum(class_codes(predicted, rows.classes) == rows.codes[pool.labelled]))

    return max((Alignment.of(kind, old, rows.X, codes) for kind in ALIGNMENT_KINDS), key=n_right)


def _realigned(members: list[Member], alignment: Alignment) -> list[Member]:
    """Undo a change that all classes share before the steps, which were fitted to training rows."""
    if alignment.kind == "none":
        return members
    undoing = Scaling(alignment.shift, 1 / alignment.gains)
    bound = (member.transformer for member in members if member.transformer.steps)
    steps = {old: Steps((undoing, *old.steps)) for old in bound}
    return [
        replace(one, transformer=steps.get(one.transformer, one.transformer)) for one in members
    ]


def _held_out(result: Decision) -> FoldResult:
    assert result.held is not None
    return result.held


def _places(result: Decision, positions: Integers) -> Integers:
    return np.intersect1d(_held_out(result).positions, positions, return_indices=True)[1]


def _log_probabilities(result: Decision) -> Floats:
    score_scale = result.fit.temperature * result.fit.model.noise_variance
    return log_softmax(np.vstack([gaps for _, gaps in result.folds]) / score_scale, axis=1)
