"""Multiplicative scatter correction, the one step for spectra that learns from rows."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._arrays import EPS, Array, Floats, checked_weights
from ._inputs import all_or_nothing
from ._preprocessing import BaseRowTransformer, centred


class MultiplicativeScatterCorrection(BaseRowTransformer):
    """Removes from each row the offset and the gain by which it differs from the mean training row.

    Each row x is fitted by least squares as a + b · `reference_`, and becomes (x − a) / b. A row
    without any share of the reference, such as a flat one, has only its offset corrected. Give it
    to an estimator as `transformer=`, so that the reference is learnt again inside every fold.

    Attributes
    ----------
    reference_ : ndarray of shape (n_features,)
        The mean of the training rows.

    Examples
    --------
    >>> correction = MultiplicativeScatterCorrection().fit([[0, 1, 3], [2, 3, 5]])
    >>> correction.transform([[15, 25, 45]]).round(6)
    array([[1., 2., 4.]])
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_weight": True}

    reference_: Floats

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the reference.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : ignored
        sample_weight : array-like of shape (n_samples,), optional
            How much each row counts in the mean.
        """
        with all_or_nothing(self):
            rows = self._checked(X, reset=True)
            weights = None if sample_weight is None else checked_weights(sample_weight, len(rows))
            if weights is not None and not weights.any():
                raise ValueError("The weight of every row is zero, so there is nothing to learn.")
            self.reference_ = np.average(rows, axis=0, weights=weights)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = True
        return tags

    def _apply(self, rows: Array) -> Array:
        check_is_fitted(self, "reference_")
        deviations = centred(rows)
        return deviations / self._gains(deviations) + self.reference_.mean()

    def _undone(self, rows: Array, changes: Array) -> Array:
        return changes * self._gains(centred(rows.astype(float)))

    def _gains(self, deviations: Array) -> Floats:
        shape = centred(self.reference_[None])[0]
        products, energy = deviations @ shape, shape @ shape
        # A product that is no more than its own rounding gives no gain to divide by.
        rounding = len(shape) * EPS * np.linalg.norm(deviations, axis=1) * np.sqrt(energy)
        has_gain = np.abs(products) > rounding
        return np.divide(products, energy, out=np.ones(len(products)), where=has_gain)[:, None]
