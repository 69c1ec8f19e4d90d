"""The steps that spectra go through first. They treat each row alone, and learn nothing."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from .._arrays import Array, require_finite_rows
from .._devices import beside, to_host
from ._inputs import checked_rows


class BaseRowTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator, ABC):
    """A step that keeps the features. A subclass says in `_apply` what becomes of the rows."""

    @abstractmethod
    def _apply(self, rows: Array) -> Array: ...

    def _check_arguments(self, n_features: int) -> None:
        """Raise an error if the arguments do not suit rows of this width."""

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the number and the names of the features."""
        self._checked(X, reset=True)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """The transformed rows, of the same shape."""
        return beside(X, self._apply(self._checked(X, reset=False)))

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

    Examples
    --------
    >>> StandardNormalVariate().fit_transform([[1, 3], [50, 10]])
    array([[-1.,  1.],
           [ 1., -1.]])
    """

    def _apply(self, rows: Array) -> Array:
        deviations = rows - rows[:, :1]
        deviations -= deviations.mean(axis=1, keepdims=True)
        spreads = deviations.std(axis=1, keepdims=True)
        return deviations / np.where(spreads > 0, spreads, 1.0)
