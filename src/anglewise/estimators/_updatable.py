"""What a classifier of one model can do besides: take in more rows, and forget classes."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .._devices import to_host
from .._encoding import encode_labels
from ..fitting import takes_gaps
from ._base import REQUESTED
from ._base_classifier import BaseSubspaceClassifier
from ._inputs import all_or_nothing, training_rows


class UpdatableClassifier(BaseSubspaceClassifier):
    __metadata_request__partial_fit: ClassVar[dict[str, bool]] = REQUESTED

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from more rows, in any order, of known classes or of new ones.

        Open settings are chosen on a bounded sample of the rows so far, when the model is next
        used. After `fit` or `load` they stay as they were. A block that is refused changes nothing.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        classes : array-like, optional
            Labels to list in `classes_` from now on. One without rows has probability 0.
        groups : array-like of shape (n_samples,), optional
            A group may span blocks.
        sample_weight : array-like of shape (n_samples,), optional
            On one scale for all blocks. A row that came without a weight has 1.

        Examples
        --------
        >>> from anglewise import NearestSubspaceClassifier
        >>> classifier = NearestSubspaceClassifier(1).partial_fit([[1, 0], [2, 0]], ["x", "x"])
        >>> classifier.partial_fit([[0, 1]], ["y"]).predict([[0.1, -3]]).tolist()
        ['y']
        """
        first = not self.__sklearn_is_fitted__()
        if first and (self.transformer is not None or getattr(self, "preprocessing", None)):
            raise ValueError(
                "A transformer cannot be learnt block by block. Call fit on rows of all kinds "
                "first; partial_fit then keeps the transformer as it is."
            )
        with all_or_nothing(self):
            allow_nan = takes_gaps(self._current_transformer)
            rows = training_rows(self, X, y, groups, sample_weight, first, allow_nan=allow_nan)
            if not len(rows):
                raise ValueError("The weight of every row is zero, so there is nothing to learn.")
            listed = rows.classes if classes is None else np.asarray(to_host(classes))
            self._adopt(self._accumulator().added(self._search(), rows, encode_labels(listed)[0]))
        return self

    def drop_classes(self, labels: ArrayLike) -> Self:
        """Forget some classes, without the rows of the others.

        Parameters
        ----------
        labels : label or array-like of labels

        Examples
        --------
        >>> from anglewise import NearestSubspaceClassifier
        >>> classifier = NearestSubspaceClassifier(1).fit([[1, 0], [0, 1], [1, 1]], ["x", "y", "z"])
        >>> classifier.drop_classes(["y"]).classes_.tolist()
        ['x', 'z']
        """
        self._drop(labels)
        return self
