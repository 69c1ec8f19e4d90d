"""What is kept of each held-out row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Integers
from ..labels import effective_size
from ..samples import spread_over_groups

# This many held-out rows measure an accuracy to within 1.6 points.
MOST_HELD_OUT_ROWS = 4000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A bounded sample of out-of-fold results, with an entry for each held-out row.

    Distances are squared, and come from the model and, in a classifier, also from its class model.
    What is None is not known, because the model file does not hold it.

    Attributes
    ----------
    optimism : float
        How far the choice of settings has flattered the share of right predictions.
    groups, truth, predicted : ndarray
        A number for its independent sample, and the codes of its class and of the predicted one.
    row_std : ndarray
        The standard deviation of its values.
    own : ndarray of shape (n_rows, n_models, 3)
        Its `Distances` from its own class.
    judged : ndarray of shape (n_rows, n_models)
    nearest : ndarray of shape (n_rows, n_models, 2)
        The code of the class under which it is likeliest, and its distances off and within that.
    positions : ndarray or None
        Where the row stood among those that were given.
    probability, surprise : ndarray or None
        The calibrated probability of the predicted class, and minus the logarithm of its own's.
    """

    n_classes: int
    optimism: float
    groups: Integers
    truth: Integers
    predicted: Integers
    row_std: Floats
    own: Floats
    judged: Integers
    nearest: Floats
    positions: Integers | None
    probability: Floats | None
    surprise: Floats | None

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, chosen: Array) -> "HeldOut":
        return replace(self, **{name: column[chosen] for name, column in self.columns.items()})

    @property
    def columns(self) -> dict[str, Any]:
        """The arrays, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def has_rows_of(self, other: "HeldOut") -> bool:
        return np.array_equal(self.columns.get("positions", []), other.columns.get("positions", []))

    @property
    def wrong(self) -> Array:
        return self.truth != self.predicted

    @property
    def error(self) -> float:
        """The share of wrong predictions, corrected in whole rows for the choice of settings."""
        return min((int(self.wrong.sum()) + round(self.optimism * len(self))) / len(self), 1.0)

    @property
    def effective_size(self) -> float:
        return effective_size(self.groups)

    @property
    def majority_share(self) -> float:
        """The accuracy of always guessing the largest class."""
        return float(np.bincount(self.truth).max() / len(self))

    @property
    def chance_accuracy(self) -> float:
        """The accuracy of guessing each class as often as the model gives it."""
        sizes = np.bincount(self.truth, minlength=self.n_classes)
        return float(sizes[self.predicted].mean() / len(self))

    def recoded(self, codes: Integers, n_classes: int) -> "HeldOut":
        """With new codes for the classes. Rows of a class whose code is -1, or given to one, go."""
        truth = codes[self.truth]
        predicted = codes[self.predicted]
        # A row that was judged against a class that has gone falls back on its own.
        gone = codes[self.judged] < 0
        found = replace(
            self,
            n_classes=n_classes,
            truth=truth,
            predicted=predicted,
            judged=np.where(gone, truth[:, None], codes[self.judged]),
            nearest=np.where(gone[:, :, None], self.own[:, :, ::2], self.nearest),
        )
        return found[(truth >= 0) & (predicted >= 0)]


def combined(results: Sequence[HeldOut | None], sizes: Sequence[int]) -> HeldOut | None:
    """One record for sets of rows of these sizes, each thinned to its share of the whole."""
    found = [(one, size) for one, size in zip(results, sizes, strict=True) if one]
    if not found:
        return None
    rate = min(MOST_HELD_OUT_ROWS / sum(sizes), *(len(one) / size for one, size in found))
    rng = np.random.default_rng(0)
    parts = []
    n_groups = 0
    for one, size in found:
        kept = one[spread_over_groups(rng.random(len(one)), one.groups, int(np.ceil(rate * size)))]
        groups = n_groups + np.unique(kept.groups, return_inverse=True)[1]
        n_groups = groups.max() + 1
        parts.append(replace(kept, groups=groups).columns)
    optimism = np.average([one.optimism for one, _ in found], weights=[size for _, size in found])
    columns: dict[str, Any] = {
        name: np.concatenate([part[name] for part in parts])
        if all(name in part for part in parts)
        else None
        for name in parts[0]
    }
    return replace(found[0][0], optimism=float(optimism), **columns)
