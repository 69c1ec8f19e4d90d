"""The fitted state of a classifier or detector."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..._arrays import Array, Floats, Integers
from ..._devices import namespace
from ...model import SubspaceModel
from ...model._evidence import Evidence
from ._fitting import Rule, Settings
from ._limits import Limits
from ._out_of_fold import CrossValidation
from ._steps import transformed


@dataclass(frozen=True, eq=False)
class Decision:
    """The part of a fit that classifies rows: all that a Dask worker needs to predict."""

    model: SubspaceModel
    rule: Rule
    temperature: float
    transformer: Any

    def labels(self, rows: Array) -> Array:
        return self.model.predict(transformed(self.transformer, rows))

    def log_probabilities(self, rows: Array) -> Floats:
        xp = namespace(rows)
        scores = self.rule.scores(self.model, transformed(self.transformer, rows))
        scores -= xp.max(scores, axis=1, keepdims=True)
        scores /= self.temperature
        scores -= xp.log(xp.sum(xp.exp(scores), axis=1, keepdims=True))
        return scores

    def probabilities(self, rows: Array) -> Floats:
        return namespace(rows).exp(self.log_probabilities(rows))

    def log_odds(self, rows: Array) -> Floats:
        scores = self.log_probabilities(rows)
        return scores[:, 1] - scores[:, 0] if len(self.model.classes) == 2 else scores


@dataclass(frozen=True, eq=False)
class Fit:
    """All that an estimator learns, and so all that a model file holds of it.

    `group_counts` has the number of independent samples of each class. `reference` is there if
    the model has learnt from more rows than `validation` knows; it has those rows' distances.
    """

    model: SubspaceModel
    evidence: Evidence
    settings: Settings
    rule: Rule
    group_counts: Integers
    validation: CrossValidation | None = None
    temperature: float = 1.0
    transformer: Any = None
    reference: CrossValidation | None = None
    _limits: dict[float, Limits] = field(default_factory=dict, init=False)

    @property
    def held_out(self) -> CrossValidation:
        """The out-of-fold distances that limits and tests compare with."""
        found = self.reference or self.validation
        assert found is not None
        return found

    def limits(self, false_alarm: float) -> Limits:
        if false_alarm not in self._limits:
            self._limits[false_alarm] = Limits(self.model, self.held_out, false_alarm)
        return self._limits[false_alarm]

    @cached_property
    def decision(self) -> Decision:
        decider = self.rule.decider(self.model)
        return Decision(decider, self.rule, float(self.temperature), self.transformer)


def labelled(
    model: SubspaceModel, evidence: Evidence, classes: Array
) -> tuple[SubspaceModel, Evidence]:
    """What `fit_model` gives, with labels in place of codes."""
    return model.replace(classes=classes), replace(evidence, classes=classes)
