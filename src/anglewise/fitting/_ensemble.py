"""A weighted list of subspace models, and how it decides."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from .._arrays import Array, Floats, Integers, require_finite_rows, row_blocks
from .._devices import beside, to_host
from ..model import Decider, SubspaceModel
from ._steps import transformed

if TYPE_CHECKING:
    from ._fit import Fit

# Sums of probabilities are exact to well within this.
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class Steps:
    """Fitted steps, one after another. Unlike a Pipeline's, they need only a `transform`."""

    steps: tuple[Any, ...] = ()

    def transform(self, rows: Array) -> Array:
        for step in self.steps:
            rows = transformed(step, rows)
        return rows

    def after(self, transformer: Any) -> Any:
        """One transformer for that fitted one, which may be None, and then these steps."""
        return Steps((transformer, *self.steps)) if self.steps else transformer


@dataclass(frozen=True, eq=False)
class Member:
    """One model of an ensemble.

    Attributes
    ----------
    view : str
        In words, what is done to the columns for it.
    weight : float
    transformer : Steps
        Its `transform` does that. Members of one view share it.
    model : SubspaceModel
        It takes that output.
    """

    view: str
    weight: float
    transformer: Steps = field(repr=False)
    _fit: "Fit" = field(repr=False)

    @property
    def model(self) -> SubspaceModel:
        return self._fit.model


class Ensemble(Decider):
    """The weighted mean of its members' probabilities, sharpened or softened by a temperature.

    The first member takes the rows as they are, and is there even if its weight is 0. Members of
    one view stand together.
    """

    def __init__(self, members: Sequence[Member], temperature: float) -> None:
        self.members, self.temperature = tuple(members), temperature
        self._classes = members[0].model.classes
        voters = groupby((one for one in members if one.weight), lambda one: one.transformer)
        self.views = [(steps, list(own)) for steps, own in voters]
        self.views.sort(key=lambda view: -sum(member.weight for member in view[1]))
        self._width = max(len(self._classes), *(one.model.n_features for one in members))

    def winners(self, rows: Array) -> Integers:
        host, winners = to_host(rows), np.empty(rows.shape[0], dtype=np.intp)
        for block in row_blocks(len(host), self._width):
            require_finite_rows(host[block], block.start)
            winners[block] = self._votes_until_decided(host[block]).argmax(axis=1)
        return beside(rows, winners)

    def leads(self, rows: Array) -> Floats:
        host, leads = to_host(rows), np.empty((rows.shape[0], len(self._classes)))
        for block in row_blocks(len(host), self._width):
            require_finite_rows(host[block], block.start)
            leads[block] = log_mean(
                (member.weight, member._fit.scorer.log_probabilities(features))
                for steps, members in self.views
                for features in [steps.transform(host[block])]
                for member in members
            )
        leads -= leads.max(axis=1, keepdims=True)
        leads /= self.temperature
        return beside(rows, leads)

    def _votes_until_decided(self, rows: Array) -> Floats:
        """Weighted sums of probabilities, without the members that could not change the winner."""
        votes, left = np.zeros((len(rows), len(self._classes))), 1.0
        undecided = np.arange(len(rows))
        for steps, members in self.views:
            features = steps.transform(rows[undecided])
            for member in members:
                votes[undecided] += member.weight * member._fit.scorer.probabilities(features)
                left -= member.weight
                second, first = np.partition(votes[undecided], -2, axis=1)[:, -2:].T
                if not (close := first - second <= left + _ROUNDING).any():
                    return votes
                if not close.all():
                    undecided, features = undecided[close], features[close]
        return votes


def log_mean(votes: Iterable[tuple[float, Floats]]) -> Floats:
    """From weights and log-probabilities, the logarithm of the weighted sum of probabilities."""
    total: Any = -np.inf
    for weight, log_probabilities in votes:
        if weight:
            total = np.logaddexp(total, np.log(weight) + log_probabilities)
    return total
