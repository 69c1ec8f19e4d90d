"""Which estimators may be given rows with gaps, that is with NaN."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from ._steps import steps_of


def takes_gaps(estimator: Any) -> bool:
    """Whether the first step that rows pass through says in its tags that it accepts NaN."""
    steps = steps_of(estimator)[:1]
    return any(isinstance(s, BaseEstimator) and get_tags(s).input_tags.allow_nan for s in steps)


@contextmanager
def empty_columns_allowed() -> Iterator[None]:
    """A fold may hold out the few values of a column. Its imputer then drops that, and warns."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Skipping features without any observed values")
        yield
