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
        self._width = max(len(self._classes), *(one.model.n_features for one in members))

    def winners(self, rows: Array) -> Integers:
        host, winners = to_host(rows), np.empty(rows.shape[0], dtype=np.intp)
        for block in row_blocks(len(host), self._width):
            winners[block] = self._log_mean(host[block], block.start).argmax(axis=1)
        return beside(rows, winners)

    def leads(self, rows: Array) -> Floats:
        host, leads = to_host(rows), np.empty((rows.shape[0], len(self._classes)))
        for block in row_blocks(len(host), self._width):
            leads[block] = self._log_mean(host[block], block.start)
        leads -= leads.max(axis=1, keepdims=True)
        leads /= self.temperature
        return beside(rows, leads)

    def _log_mean(self, rows: Array, first_row: int) -> Floats:
        require_finite_rows(rows, first_row)
        voters = (member for member in self.members if member.weight)
        return log_mean(
            (member.weight, member._fit.scorer.log_probabilities(features))
            for steps, members in groupby(voters, key=lambda member: member.transformer)
            for features in [steps.transform(rows)]
            for member in members
        )


def log_mean(votes: Iterable[tuple[float, Floats]]) -> Floats:
    """From weights and log-probabilities, the logarithm of the weighted sum of probabilities."""
    total: Any = -np.inf
    for weight, log_probabilities in votes:
        if weight:
            total = np.logaddexp(total, np.log(weight) + log_probabilities)
    return total
