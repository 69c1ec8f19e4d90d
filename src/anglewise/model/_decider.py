"""What follows from the scores of the classes, be they one model's or an ensemble's."""

from abc import ABC, abstractmethod

from .._arrays import Array, Floats, Integers
from .._devices import beside, namespace, to_host


class Decider(ABC):
    """Gives rows their classes and calibrated probabilities."""

    _classes: Array

    @abstractmethod
    def winners(self, rows: Array) -> Integers:
        """The index of each row's best class."""

    @abstractmethod
    def leads(self, rows: Array) -> Floats:
        """The log-probability of each class, less that of the row's best."""

    def labels(self, rows: Array) -> Array:
        """The best class of each row; beside the rows if the labels are numbers."""
        labels = self._classes[to_host(self.winners(rows))]
        return beside(rows, labels) if labels.dtype.kind in "biuf" else labels

    def log_probabilities(self, rows: Array) -> Floats:
        xp, scores = namespace(rows), self.leads(rows)
        scores -= xp.log(xp.sum(xp.exp(scores), axis=1, keepdims=True))
        return scores

    def probabilities(self, rows: Array) -> Floats:
        return namespace(rows).exp(self.log_probabilities(rows))

    def log_odds(self, rows: Array) -> Floats:
        scores = self.log_probabilities(rows)
        return scores[:, 1] - scores[:, 0] if len(self._classes) == 2 else scores
