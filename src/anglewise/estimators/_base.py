"""What the classifiers and the detector share: the rows they take, and their fitted state."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import Array, as_device_rows
from .._devices import on_device, to_host
from ..model import SubspaceModel
from ..model._labels import class_codes
from ._arguments import check_arguments
from .learning._learner import Learner
from .learning._sample import Sample, sample_of
from .learning._state import Fit
from .learning._steps import transformed
from .streams._dask import DaskRunner, columns_of, is_dask, parts_of
from .streams._passes import Runner, learn_in_passes
from .streams._past import Past
from .streams._stream import Stream


@contextmanager
def all_or_nothing(estimator: BaseEstimator) -> Iterator[None]:
    """If the block fails, the estimator is left as it was."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


class BaseSubspaceEstimator(BaseEstimator, ABC):
    """A subclass stores the arguments, and turns them into a `Learner`."""

    # With metadata routing on, groups given to a Pipeline or a search reach `fit` unasked.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    _state: Fit | Stream

    @abstractmethod
    def _learner(self) -> Learner: ...

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_state")

    # After `partial_fit` the model is built on first use, so these are properties.

    @property
    def model_(self) -> SubspaceModel:
        return self._fit.model

    @property
    def rank_(self) -> int:
        return self._fit.settings.rank

    @property
    def transformer_(self) -> Any:
        return self._fit.transformer

    @property
    def _fit(self) -> Fit:
        check_is_fitted(self)
        return self._state.fit if isinstance(self._state, Stream) else self._state

    def _adopt(self, state: Fit | Stream) -> None:
        """Take on a fitted state, from a fit or from a file."""
        self._state = state
        self.classes_ = state.classes if isinstance(state, Stream) else state.model.classes

    def _fit_anew(self, X: Any, y: Any, groups: Any) -> None:
        with all_or_nothing(self):
            if is_dask(X):
                check_arguments(self.get_params(deep=False))
                validate_data(self, columns_of(X), y, skip_check_array=True)
                self._fit_parts(parts_of(X, y, groups), groups is not None, DaskRunner())
                return
            sample = self._training_sample(X, y, groups)
            learner = self._learner()
            if on_device(X) and (learner.needs_rows_to_start or learner.validates):
                self._fit_parts([[(sample, groups)]], groups is not None, Runner())
            else:
                self._adopt(learner.learn(sample))

    def _fit_parts(
        self, parts: Sequence[Any], grouped: bool, runner: Runner, past: Past | None = None
    ) -> None:
        self._adopt(learn_in_passes(self._learner(), parts, grouped, past, runner))

    def _stream(self) -> Stream:
        """The stream that further rows go into."""
        learner, state = self._learner(), getattr(self, "_state", None)
        if isinstance(state, Stream):
            return state
        if state is None:
            return Stream(learner, learner.seed(), np.empty(0))
        past = Past.of(state)
        return Stream(learner, learner.seed(), past.classes, past, n_rows=past.n_rows)

    def _drop(self, labels: ArrayLike) -> None:
        dropped = self._to_drop(labels)
        self._adopt(self._stream().without(self._learner(), dropped))

    def _to_drop(self, labels: ArrayLike) -> Array:
        check_is_fitted(self)
        dropped = np.ravel(np.array(to_host(labels), dtype=object))
        if (unknown := class_codes(dropped, self.classes_, len(dropped)) < 0).any():
            raise ValueError(
                f"There is no class {dropped[unknown][0]!r} to drop. The classes begin "
                f"{self.classes_[:5].tolist()}."
            )
        return dropped

    def _training_sample(self, X: Any, y: Any, groups: Any, reset: bool = True) -> Sample:
        check_arguments(self.get_params(deep=False))
        checked = validate_data(
            self, _stand_in(X), to_host(y), reset=reset, ensure_all_finite=False
        )
        rows, labels = (checked, np.zeros(len(checked), dtype=int)) if y is None else checked
        return sample_of(as_device_rows(X) if on_device(X) else rows, labels, groups)

    def _rows(self, X: Any) -> Array:
        """Checked rows, in their own library."""
        check_is_fitted(self)
        # The kernel finds rows that are not finite without a pass of its own.
        rows = validate_data(self, _stand_in(X), reset=False, ensure_all_finite=False)
        return as_device_rows(X) if on_device(X) else rows

    def _model_rows(self, X: Any) -> Array:
        """Rows in NumPy, as `model_` takes them."""
        rows = to_host(self._rows(X))
        return transformed(self.transformer_, rows)


def _stand_in(X: Any) -> Any:
    """For an array on a device: its shape without its memory, for scikit-learn to check."""
    return np.broadcast_to(0.0, tuple(X.shape)) if on_device(X) else X
