"""The public view of a fit's held-out rows."""

from functools import cached_property

from sklearn.exceptions import NotFittedError

from .._arrays import Array, Floats, Integers
from .._labels import count_confusions
from ..fitting import HeldOut


class CrossValidation:
    """The out-of-fold results of a fit, on a bounded sample of its rows. Weights play no part."""

    def __init__(self, held_out: HeldOut, classes: Array) -> None:
        self._held_out, self._classes = held_out, classes

    @property
    def n_rows(self) -> int:
        """How many rows were held out."""
        return len(self._held_out)

    @property
    def accuracy(self) -> float:
        """The share of these rows that were right, less the luck of the choice of settings."""
        return 1 - self._held_out.error

    @property
    def majority_accuracy(self) -> float:
        """The accuracy of always guessing the largest class."""
        return self._held_out.majority_share

    @cached_property
    def confusions(self) -> Integers:
        """Counts of held-out rows: row = true class, column = predicted class."""
        return count_confusions(self._held_out.truth, self._held_out.predicted, len(self._classes))

    @property
    def rows(self) -> Integers:
        """The position of each held-out row in `X`. Those of `partial_fit` count on from there."""
        return _copy_of(self._held_out.positions)

    @property
    def predicted(self) -> Array:
        """The label that each held-out row was given."""
        return self._classes[self._held_out.predicted]

    @property
    def probability(self) -> Floats:
        """The calibrated probability of that label."""
        return _copy_of(self._held_out.probability)

    def __repr__(self) -> str:
        return f"<CrossValidation: accuracy {self.accuracy:.1%} on {self.n_rows} held-out rows>"


def _copy_of(column: Array | None) -> Array:
    if column is None:
        raise NotFittedError(
            "The model's file does not say which rows were held out, nor with what probability. "
            "Fit the model again to get them."
        )
    return column.copy()
