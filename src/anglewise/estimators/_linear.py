"""What TRAIT and LRT share: a linear map, learnt in the span of the training rows."""

from abc import ABC, abstractmethod
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array, Floats, Integers, require_finite_rows, row_blocks, to_device_of, to_host
from ..labels import require_two_classes
from ..samples import Rows
from ..summaries import leading_eigenpairs
from ._base import REQUESTED
from ._inputs import checked_rows, training_rows


class BaseLinearTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator, ABC):
    __metadata_request__fit: ClassVar[dict[str, bool]] = REQUESTED
    # A fold has fewer rows than the data that `n_components` was checked against.
    _in_fold = False

    components_: Floats

    def transform(self, X: ArrayLike) -> Floats:
        """The rows after the map, of shape (n_samples, n_components)."""
        check_is_fitted(self, "components_")
        rows = to_host(checked_rows(self, X))
        require_finite_rows(rows)
        return to_device_of(X, project(rows, self.components_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    @abstractmethod
    def _learn(self, sample: Rows, n_components: int) -> None: ...

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn the map.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        groups, sample_weight : array-like of shape (n_samples,), optional
            As for `SubspaceClassifier`. Groups matter only where something is cross-validated.
        """
        sample = training_rows(self, to_host(X), y, groups, sample_weight)
        if not len(sample):
            raise ValueError("The weight of every row is zero, so there is nothing to learn.")
        require_two_classes(sample.classes, type(self).__name__)
        if sample.weights is not None:
            # In both objectives, a row of weight w is as good as one that is √w times as long.
            weights = sample.weights / sample.weights.mean()
            sample = replace(sample, X=sample.X * np.sqrt(weights)[:, None], weights=weights)
        rows = sample.X
        most = min(sample.X.shape)
        wanted = most if self.n_components is None else self.n_components
        if not isinstance(wanted, Integral) or wanted < 1:
            raise ValueError(f"n_components must be a whole number from 1 up, not {wanted!r}.")
        if wanted > most and not self._in_fold:
            raise ValueError(
                f"{wanted} components are more than the data allow: {len(rows)} rows of "
                f"{rows.shape[1]} feature(s) span at most {most}."
            )
        if not rows.any():
            raise ValueError("X is all zeros, so there is nothing to transform.")
        self._learn(sample, int(wanted))
        return self


def span_of(X: Array, chosen: Integers) -> tuple[Floats, Floats]:
    """The energies of the chosen rows along their principal directions, and those as rows."""
    if len(chosen) < X.shape[1]:
        rows = X[chosen].astype(np.float64)
        energies, mixtures = leading_eigenpairs(rows @ rows.T)
        directions = (mixtures / np.sqrt(energies)).T @ rows
    else:
        scatter = np.zeros((X.shape[1],) * 2)
        for block in row_blocks(len(chosen), X.shape[1]):
            rows = X[chosen[block]].astype(np.float64, copy=False)
            scatter += rows.T @ rows
        energies, vectors = leading_eigenpairs(scatter)
        directions = vectors.T
    # Weaker directions are mostly rounding, which a transform would blow up.
    real = energies > 1e-12 * energies.max(initial=0.0)
    return energies[real], directions[real]


def project(rows: Array, components: Floats) -> Floats:
    projected = np.empty((len(rows), len(components)))
    for block in row_blocks(*rows.shape):
        projected[block] = rows[block] @ components.T
    return projected


def padded(components: Floats, n_components: int) -> Floats:
    """With zero rows where the data span less than was asked for."""
    return np.pad(components, ((0, n_components - len(components)), (0, 0)))
