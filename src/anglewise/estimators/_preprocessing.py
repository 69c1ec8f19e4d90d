"""The base of the steps that spectra go through first, and the steps that are one formula."""

from abc import ABC, abstractmethod
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..arrays import EPS, Array, Floats, checked_weights, require_finite_rows, to_device_of, to_host
from ..axes import axis_in
from ..text import as_text
from ._column_names import RowsWithHoles
from ._inputs import all_or_nothing, checked_rows


class BaseRowTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    """A step that keeps the features. A subclass says in `_apply` what becomes of the rows."""

    @abstractmethod
    def _apply(self, rows: Array) -> Array: ...

    def _check_arguments(self, n_features: int) -> None:
        """Raise an error if the arguments do not suit rows of this width."""

    def _undone(self, rows: Array, changes: Array) -> Array:
        """The small changes of these rows that would change the output by so much."""
        return changes

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the number and the names of the features."""
        self._checked(X, reset=True)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The transformed rows, of the shape of `X`: (n_samples, n_features)."""
        return to_device_of(X, self._apply(self._checked(X, reset=False)))

    def fit_transform(self, X: ArrayLike, y: object = None) -> Array:
        """Fit, and give the transformed rows. They tell the next step of any holes in the axis."""
        rows = self.fit(X).transform(X)
        holes = getattr(self, "_holes", ())
        if holes and isinstance(rows, np.ndarray):
            return RowsWithHoles.of(rows, holes)
        return rows

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """The names of the input. Those of an axis are kept even if they are numbers."""
        names = [as_text(name) for name in getattr(self, "_numeric_names", np.empty(0)).tolist()]
        if input_features is None and axis_in(names) is not None:
            return np.array(names, dtype=object)
        return super().get_feature_names_out(input_features)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _checked(self, X: ArrayLike, reset: bool) -> Array:
        rows = np.asarray(to_host(checked_rows(self, X, reset)), dtype=np.float64)
        require_finite_rows(rows)
        self._check_arguments(rows.shape[1])
        return rows


class StandardNormalVariate(BaseRowTransformer):
    """Gives each row mean 0 and standard deviation 1. A constant row becomes zero.

    A row x becomes (x − mean(x)) / std(x), where the deviation divides by the number of features.
    The method is that of Barnes, Dhanoa and Lister (1989).

    Examples
    --------
    >>> StandardNormalVariate().fit_transform([[1, 3], [50, 10]])
    array([[-1.,  1.],
           [ 1., -1.]])
    """

    def _apply(self, rows: Array) -> Array:
        deviations = centred(rows)
        spreads = deviations.std(axis=1, keepdims=True)
        return deviations / np.where(spreads > 0, spreads, 1.0)

    def _undone(self, rows: Array, changes: Array) -> Array:
        spreads = rows.std(axis=1, keepdims=True)
        return changes * np.where(spreads > 0, spreads, 1.0)


class LogTransform(BaseRowTransformer):
    """Takes log₁₀(x + offset) of every value, which turns gains into offsets.

    Of a transmittance or reflectance it gives the absorbance, with a minus sign. A value that the
    offset does not lift above 0 is an error.

    Parameters
    ----------
    offset : float, default=0
        What to add first. For counts, which may be 0, take 1.

    Examples
    --------
    >>> LogTransform(offset=1).fit_transform([[0, 9, 99]])
    array([[0., 1., 2.]])
    """

    def __init__(self, offset: float = 0.0) -> None:
        self.offset = offset

    def _check_arguments(self, n_features: int) -> None:
        if not (isinstance(self.offset, Real) and np.isfinite(float(self.offset))):
            raise ValueError(f"The offset of a logarithm must be a number, not {self.offset!r}.")

    def _apply(self, rows: Array) -> Array:
        lifted = rows + float(self.offset)
        if lifted.min() <= 0:
            # The rows may be a block or a fold, so the number of a row would mislead.
            lowest = rows.min()
            column = rows.min(axis=0).argmin()
            names = getattr(self, "feature_names_in_", None)
            name = f"{column} (counting from 0)" if names is None else f'"{names[column]}"'
            raise ValueError(
                f"The logarithm cannot take the value {lowest:g} in feature {name}: with the "
                f"offset of {self.offset:g} it is not above 0.\nLeave such rows out, or fit with "
                f"an offset above {0 - lowest:g}: --preprocess log:OFFSET, or LogTransform(offset)"
                ". Put log before any step that makes values negative, such as snv or baseline."
            )
        return np.log10(lifted, out=lifted)

    def _undone(self, rows: Array, changes: Array) -> Array:
        return changes * np.log(10) * (rows + float(self.offset))


def centred(rows: Array) -> Array:
    """Subtract each row's mean, in such a way that a flat row becomes exactly zero."""
    deviations = rows - rows[:, :1]
    deviations -= deviations.mean(axis=1, keepdims=True)
    return deviations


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
        products = deviations @ shape
        energy = shape @ shape
        # A product that is no more than its own rounding gives no gain to divide by.
        rounding = len(shape) * EPS * np.linalg.norm(deviations, axis=1) * np.sqrt(energy)
        has_gain = np.abs(products) > rounding
        return np.divide(products, energy, out=np.ones(len(products)), where=has_gain)[:, None]
