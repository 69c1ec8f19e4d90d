"""What `plan_labels` finds."""

from dataclasses import dataclass, field
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np

from .._arrays import Floats, Integers
from ._criterion import Criterion
from ._display import Displayed
from ._forecast import Curves
from ._method import Method

Status = Literal["reached", "forecast", "too far to forecast", "not reachable"]


class Forecast(NamedTuple):
    """An error and its 90% interval."""

    estimate: float
    low: float
    high: float


class ClassGain(NamedTuple):
    """A class's error with the pilot's labels, and how far twice as many should lower it."""

    label: Any
    error: float
    gain: float


class ClassNeed(NamedTuple):
    """A class's samples in the pilot, and how many more it needs, with the 90% interval.

    A number is None if it is too far to forecast, or if the target is not reachable.
    """

    label: Any
    has: int
    more: int | None
    low: int | None
    high: int | None


@dataclass(frozen=True, eq=False)
class Plan(Displayed):
    """The result of `plan_labels`. With groups, every count is of groups.

    Attributes
    ----------
    target_error : float
    status : {"reached", "forecast", "too far to forecast", "not reachable"}
        "reached" means that the pilot's own size is enough, over the whole interval.
    labels_per_class : int or None
        Where the forecast meets the target; None if that is too far or never.
    labels_low, labels_high : int or None
        Where the ends of its 90% interval do; None if that is too far to forecast.
    pilot_size : int
        The labels of the pilot's smallest class.
    sizes, errors : ndarray
        The measured learning curve.
    gains : tuple of (label, error, gain)
        The classes, those that gain most from further labels first.
    criterion : record
        The mismatch paper's own: `labels_to_certify` beside `labels_for_no_error`.
    grouped : bool
    needs : tuple of (label, has, more, low, high)
        What each class lacks of `labels_per_class`, `labels_low` and `labels_high`, the smallest
        class first. 0 if it has enough, and None where that number is None.
    """

    target_error: float
    status: Status
    labels_per_class: int | None
    labels_low: int | None
    labels_high: int | None
    pilot_size: int
    sizes: Integers
    errors: Floats
    gains: tuple[ClassGain, ...] = field(repr=False)
    criterion: Criterion = field(repr=False)
    grouped: bool
    _curves: Curves = field(repr=False)
    needs: tuple[ClassNeed, ...] = field(default=(), repr=False)
    _method: Method | None = field(default=None, repr=False)

    @property
    def _more_in_all(self) -> list[int | None]:
        """The sums of `more`, `low` and `high` over the classes."""
        columns = zip(*((need.more, need.low, need.high) for need in self.needs), strict=True)
        return [None if None in column else sum(column) for column in columns]

    def forecast(self, n: float) -> Forecast:
        """The error with `n` labels a class: estimate, low, high."""
        if not (isinstance(n, Real) and 1 <= n < np.inf):
            raise ValueError(f"n must be a number of labels a class, from 1 up, not {n!r}.")
        return Forecast(*self._curves.quantiles(np.array([n]))[:, 0].tolist())
