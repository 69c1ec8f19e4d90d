"""What users pass as arguments, X and y, checked as scikit-learn does and made into rows."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import validate_data

from ..arrays import Array, as_device_rows, checked_table, in_memory, on_device, to_host
from ..labels import filled_labels, is_labelled
from ..samples import Rows
from ._column_names import in_fitted_columns, note_columns

# A sparse matrix is made dense up to this many cells, which take 4 GB.
_MOST_DENSE_CELLS = 500_000_000


@contextmanager
def all_or_nothing(estimator: BaseEstimator) -> Iterator[None]:
    """If the block fails, the estimator is left as it was."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise


def training_rows(
    estimator: BaseEstimator,
    X: Any,
    y: Any,
    groups: Any,
    sample_weight: Any,
    reset: bool = True,
    *,
    allow_nan: bool = False,
) -> Rows:
    """The checked rows that have a label, in their own library. Without `y`, all are one class."""
    X, y, groups, sample_weight = in_memory(X, y, groups, sample_weight)
    if y is None:
        rows = _validated(estimator, X, None, reset)
        labels = np.zeros(len(rows), dtype=int)
        labelled = np.ones(len(rows), dtype=bool)
    else:
        labelled = is_labelled(to_host(y))
        rows, labels = _validated(estimator, X, filled_labels(to_host(y), labelled), reset)
    if on_device(X):
        rows = as_device_rows(X)
    found = Rows.of(rows, labels[labelled], groups, sample_weight, labelled, allow_nan=allow_nan)
    return found.only_labelled()


def checked_rows(estimator: BaseEstimator, X: Any, reset: bool = False) -> Array:
    """Rows in their own library. The scorer finds a NaN without a pass of its own."""
    rows = _validated(estimator, X, "no_validation", reset)
    return as_device_rows(X) if on_device(X) else rows


def checked_dask(estimator: BaseEstimator, X: Any, y: Any, reset: bool) -> Any:
    """A Dask array or frame, of which only the columns are checked here."""
    if X.ndim != 2 or np.isnan(len(X.columns) if hasattr(X, "columns") else X.shape[1]):
        raise ValueError("X must be a matrix with one sample a row, and a known number of columns.")
    X = _in_fitted_order(estimator, X, reset)
    no_rows = X._meta if hasattr(X, "columns") else np.empty((0, X.shape[1]))
    validate_data(estimator, no_rows, y, reset=reset, skip_check_array=True)
    return X


def dense(X: Any) -> Array:
    if np.prod(X.shape, dtype=float) > _MOST_DENSE_CELLS:
        raise ValueError(
            f"X is sparse and of shape {X.shape}, but at most {_MOST_DENSE_CELLS:,} cells can be "
            "made dense. Keep fewer columns, as with CountVectorizer(max_features=10_000), or "
            "predict fewer rows at a time."
        )
    return X.toarray()


def _validated(estimator: BaseEstimator, X: Any, y: Any, reset: bool) -> Any:
    X = _in_fitted_order(estimator, X, reset)
    if issparse(X) and get_tags(estimator).input_tags.sparse:
        X = dense(X)
    # Of an array on a device, scikit-learn gets the shape without the memory.
    if on_device(X):
        X = np.broadcast_to(0.0, tuple(X.shape))
    return checked_table(partial(validate_data, estimator), X, y, reset=reset)


def _in_fitted_order(estimator: BaseEstimator, X: Any, reset: bool) -> Any:
    if not reset:
        return in_fitted_columns(estimator, X)
    note_columns(estimator, X)
    return X


def _is_flag(value: Any) -> bool:
    return isinstance(value, bool | np.bool_)


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not _is_flag(value) and int(value) >= 0


def _is_positive(value: Any) -> bool:
    return isinstance(value, Real) and not _is_flag(value) and 0 < float(value) < np.inf


_AUTOMATIC: dict[str, tuple[Callable[[Any], bool], str]] = {
    "rank": (_is_count, "a whole number from 0 up"),
    "noise_variance": (_is_positive, "a positive number"),
    "center": (_is_flag, "True, False"),
    "whiten": (_is_flag, "True, False"),
    "shrinkage": (lambda value: _is_positive(value) and value <= 1, "a number in (0, 1]"),
    "standardize": (_is_flag, "True, False"),
    "calibrate": (_is_flag, "True, False"),
}


def check_arguments(arguments: dict[str, Any]) -> None:
    for name, value in arguments.items():
        if name in _AUTOMATIC and not (isinstance(value, str) and value == "auto"):
            is_valid, expected = _AUTOMATIC[name]
            if not is_valid(value):
                raise ValueError(f'{name} must be {expected} or "auto", not {value!r}.')
    for name in ("false_alarm", "error"):
        rate = arguments.get(name, 0.5)
        if not (_is_positive(rate) and rate < 1):
            raise ValueError(f"{name} must be a share between 0 and 1, not {rate!r}.")
    robust = arguments.get("robust", True)
    if not _is_flag(robust):
        raise ValueError(f"robust must be True or False, not {robust!r}.")
    cv = arguments.get("cv")
    if isinstance(cv, Integral) and int(cv) < 2:
        raise ValueError(f"cv must be at least 2 folds, or a splitter, not {cv!r}.")
    priors = arguments.get("priors")
    if isinstance(priors, str) and priors != "uniform":
        raise ValueError(f'priors must be "uniform", a mapping or a list, not {priors!r}.')
    if isinstance(priors, Mapping):
        weights = [weight for weight in priors.values() if weight != 0]
        if not (weights and all(map(_is_positive, weights))):
            raise ValueError("The weights in priors must be numbers from 0 up, and not all 0.")
