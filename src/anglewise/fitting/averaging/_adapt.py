"""Adapting an ensemble: member by member, and then with weights from the held-out field labels."""

from dataclasses import replace
from functools import reduce

import numpy as np
from scipy.special import log_softmax

from ..._arrays import Floats, Integers
from ..._intervals import effective_size
from ..._progress import tracked
from .. import _tuning as tuning
from .._ensemble import Member, Steps, log_mean
from .._fit import Fit
from .._fold_model import FoldResult
from .._rows import Rows
from .._sample import fixed_random_keys, lowest
from .._search import Search
from .._steps import transformed
from ..adapting import Adapted, adapt_fit
from ._assembly import assembled, decided_by
from ._features import BOUND_TO_TRAINING, Scaling
from ._weights import weights_of_losses


def adapt_ensemble(search: Search, earlier: Fit, given: Rows, progress: bool) -> Adapted:
    """Beside the new fit, the record says how the first member was adapted."""
    assert earlier.ensemble is not None
    transformer, members = earlier.settings.transformer, list(earlier.ensemble.members)

    def adapted(member: Member) -> Adapted:
        settings = replace(member._fit.settings, transformer=member.transformer.after(transformer))
        return adapt_fit(search, replace(member._fit, settings=settings), given)

    first = adapted(members[0])
    members = _realigned(members, first)
    members = [members[0], *(member for member in members[1:] if member.weight)]
    results = [first, *map(adapted, tracked(members[1:], "Adapting", len(members) - 1, progress))]
    weights = np.array([member.weight for member in members])

    together: list[FoldResult] = []
    if first.folds:
        weights, together = _reweighed(results, weights)
    elif first.shifted and first.n_learnt:
        weights[_failed(members, results, given)] = 0
    weights[0] += not weights.any()
    renewed = [
        replace(member, weight=float(weight / weights.sum()), _fit=_without_steps(result.fit))
        for member, weight, result in zip(members, weights, results, strict=True)
        if weight or result is first
    ]
    fit = assembled(renewed, together, transformer, 0.0)
    return first._replace(fit=replace(fit, columns=earlier.columns))


def _reweighed(results: list[Adapted], old: Floats) -> tuple[Floats, list[FoldResult]]:
    """New weights, and the results under them on the rows that all the members have held out.

    A member that could hold out none goes, since nothing vouches for it.
    """
    checked = [k for k, result in enumerate(results) if result.folds]
    common = reduce(np.intersect1d, (_held_out(results[k]).positions for k in checked))
    if not common.size:
        checked, common = [0], _held_out(results[0]).positions
    first = _held_out(results[0]).taken(_places(results[0], common))
    truth = first.truth
    votes = np.array([_log_probabilities(results[k])[_places(results[k], common)] for k in checked])
    errors = np.exp(votes)
    errors[:, np.arange(len(truth)), truth] -= 1
    even = np.full(len(truth), 1 / len(truth))
    n_samples = effective_size(first.groups)
    # The first member is the plainest, so it may be the one that survives, whatever it weighed.
    shares = weights_of_losses(np.square(errors).sum(axis=2), even, n_samples)
    shares *= np.maximum(old[checked], 1 / tuning.MEMBER_DRAWS)
    shares[shares < shares.max() / tuning.MEMBER_DRAWS] = 0
    weights = np.zeros(len(results))
    weights[checked] = shares / shares.sum()
    return weights, [decided_by(log_mean(zip(weights[checked], votes, strict=True)), first)]


def _realigned(members: list[Member], first: Adapted) -> list[Member]:
    """Undo a change that all classes share before the steps that are bound to the training rows."""
    if first.alignment.kind == "none":
        return members
    undoing = Scaling(first.alignment.shift, 1 / first.alignment.gains)
    bound = (member.transformer for member in members if _is_bound_to_training(member))
    steps = {old: Steps((undoing, *old.steps)) for old in bound}
    return [
        replace(one, transformer=steps.get(one.transformer, one.transformer)) for one in members
    ]


def _failed(members: list[Member], results: list[Adapted], given: Rows) -> list[bool]:
    """Marks bound members that differ from the first far more often than their errors allow."""
    some = given.X[lowest(fixed_random_keys(len(given)), tuning.ADAPTING_ROWS)]
    fits = [result.fit for result in results]
    winners = [fit.scorer.winners(transformed(fit.settings.transformer, some)) for fit in fits]
    errors = [member._fit.held_out.error if member._fit.held_out else 0 for member in members]
    return [
        _is_bound_to_training(member)
        and np.mean(own != winners[0]) > error + errors[0] + tuning.FAILED_DISAGREEMENT
        for member, own, error in zip(members, winners, errors, strict=True)
    ]


def _is_bound_to_training(member: Member) -> bool:
    return any(isinstance(step, BOUND_TO_TRAINING) for step in member.transformer.steps)


def _held_out(result: Adapted) -> FoldResult:
    return FoldResult.joined([held for held, _ in result.folds])


def _places(result: Adapted, positions: Integers) -> Integers:
    return np.intersect1d(_held_out(result).positions, positions, return_indices=True)[1]


def _log_probabilities(result: Adapted) -> Floats:
    score_scale = result.fit.temperature * result.fit.model.noise_variance
    return log_softmax(np.vstack([gaps for _, gaps in result.folds]) / score_scale, axis=1)


def _without_steps(fit: Fit) -> Fit:
    return replace(fit, settings=replace(fit.settings, transformer=None))
