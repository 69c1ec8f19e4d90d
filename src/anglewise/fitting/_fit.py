"""The result of a fit: all that an estimator learns, and so all that a model file holds."""

import warnings
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np

from .._arrays import Array, Integers
from ..model import Decider, Scorer, SubspaceModel
from . import _tuning as tuning
from ._ensemble import Ensemble
from ._estimate import estimate
from ._fingerprints import Fingerprints
from ._held_out import HeldOut
from ._limits import ClassTests, samples_needed
from ._novelty import Novelty, class_model_settings
from ._search import Settings
from ._summary import Summary


@dataclass(frozen=True)
class Columns:
    """The columns of the file that a model was fitted to, which later commands look for again.

    Attributes
    ----------
    features : list of str
    named : bool
        Whether `features` are names from a header, or else column numbers.
    width : int
        How many columns of numbers the file had, apart from label, group and weight.
    offsets : list of int or None
        Without a header: where the features stand among those.
    """

    features: list[str]
    named: bool
    width: int
    label: str | None = None
    group: str | None = None
    image_size: tuple[int, int] | None = None
    offsets: list[int] | None = None
    weight: str | None = None


@dataclass(frozen=True, eq=False)
class Fit:
    """An immutable fitted state.

    Attributes
    ----------
    group_counts : ndarray
        The independent samples of each class.
    groups : ndarray or None
        The hashes of all the groups in the summary; None if they were too many to remember.
    n_given : int
        How many rows have been given so far. The positions of later ones count on from there.
    reference : HeldOut or None
        After self-training, the held-out results of all rows; `held_out` has the labelled ones'.
        After an adaptation without labels there is only this, and so no error figure.
    outliers : ndarray
        The positions of the rows that a robust fit has set aside.
    ensemble : Ensemble or None
        If there is one, it decides. The model is then that of its first member, and `reference`
        has that member's held-out results, so that all distances and limits are of one model.
    """

    model: SubspaceModel
    settings: Settings
    summary: Summary
    group_counts: Integers
    groups: Array | None
    n_given: int
    held_out: HeldOut | None = None
    temperature: float = 1.0
    reference: HeldOut | None = None
    columns: Columns | None = None
    fingerprints: Fingerprints | None = None
    outliers: Integers = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    ensemble: Ensemble | None = None
    _tests: dict[float, ClassTests] = field(default_factory=dict, init=False)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.model, self.settings.nearest, float(self.temperature))

    @property
    def decider(self) -> Decider:
        """What gives classes and probabilities. It takes the same rows as `scorer`."""
        return self.ensemble or self.scorer

    @property
    def has_baseline(self) -> bool:
        return self.reference is not None or self.held_out is not None

    @property
    def baseline(self) -> HeldOut:
        """The held-out rows that limits and tests compare with."""
        found = self.reference or self.held_out
        assert found is not None
        return found

    @cached_property
    def class_model(self) -> SubspaceModel:
        """The model that describes the classes best, which need not tell them apart best."""
        second = class_model_settings(self.settings)
        return self.model if second is None else estimate(self.summary, second)

    @cached_property
    def novelty(self) -> Novelty:
        second = [] if self.class_model is self.model else [self.class_model._scorer]
        return Novelty([self.scorer, *second], self.baseline, self.model.n_features)

    def warn_of_small_classes(self, rate: float, failure: str) -> None:
        """A rate holds on average over the training rows, of which such a class has hardly any."""
        counts = self.group_counts
        few = min(samples_needed(rate), tuning.SMALL_CLASS_SHARE * counts.mean())
        if small := self.model.classes[(counts > 0) & (counts < few)].tolist():
            warnings.warn(
                f"{len(small)} class(es), such as {small[0]!r}, have far fewer samples than the "
                f"others, so more than {rate:g} of their own rows may be {failure}.",
                stacklevel=3,
            )

    def class_tests(self, false_alarm: float) -> ClassTests:
        if false_alarm not in self._tests:
            noise = self.model.noise_variance
            self._tests[false_alarm] = ClassTests(self.scorer, self.baseline, noise, false_alarm)
        return self._tests[false_alarm]

    def __getstate__(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self)} | {"_tests": {}}
