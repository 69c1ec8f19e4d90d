"""The result of a fit: all that an estimator learns, and so all that a model file holds."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal

import numpy as np

from .._arrays import Array, Integers
from ..model import Decider, Scorer, SubspaceModel
from ._ensemble import Ensemble
from ._estimate import estimate
from ._fingerprints import Fingerprints
from ._held_out import HeldOut
from ._novelty import CLASS_MODEL_WEIGHT, Novelty, View, class_model_settings, held_out_view
from ._outliers import held_out_outliers
from ._search import Settings
from ._summary import Summary

Baseline = Literal["training", "field", "suggested", "none"]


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
    unit, quantity : str
        Those of a spectrum's axis and of its values. They are empty if the file did not say.
    image_depth : int or None
        The bits of the scale that the images were on: 8, 16, or 32 for one without a fixed white.
    unmarked_per_cent : bool
        Whether the files had values in per cent without saying so. Later ones are then taken to.
    """

    features: list[str]
    named: bool
    width: int
    label: str | None = None
    groups: list[str] = field(default_factory=list)
    image_size: tuple[int, int] | None = None
    offsets: list[int] | None = None
    weight: str | None = None
    unit: str = ""
    quantity: str = ""
    image_depth: int | None = None
    unmarked_per_cent: bool = False


@dataclass(frozen=True)
class Origin:
    """What the latest adaptation learnt from, which later reports say.

    `limits` names the held-out rows that the limits of rejection come from, and `baseline` those
    of the model's error figure. Audits compare with that figure only if it is fair. It is not if
    the rows were "suggested". `updated` says that the model has learnt from further rows since.
    """

    n_rows: int
    n_labelled: int
    limits: Literal["training", "field"]
    baseline: Baseline
    updated: bool = False

    @property
    def has_fair_baseline(self) -> bool:
        return self.baseline in ("training", "field")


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
    outliers : ndarray
        The positions of the rows that a robust fit has set aside.
    ensemble : Ensemble or None
        If there is one, it decides and judges. The model is then that of its first member, and
        `reference` has that member's held-out results.
    limits : Fit or None
        After an adaptation, the fit that rejects and tests for drift in the place of this one. It
        has learnt from no row without a label.
    origin : Origin or None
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
    limits: "Fit | None" = None
    origin: Origin | None = None

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.model, self.settings.nearest, float(self.temperature))

    @property
    def decider(self) -> Decider:
        """What gives classes and probabilities. It takes the same rows as `scorer`."""
        return self.ensemble or self.scorer

    @property
    def judge(self) -> "Fit":
        """The fit that says how unusual a row is."""
        return self.limits or self

    @property
    def has_baseline(self) -> bool:
        return self.judge.reference is not None or self.judge.held_out is not None

    @property
    def baseline(self) -> HeldOut:
        """The held-out rows that limits and tests compare with."""
        found = self.judge.reference or self.judge.held_out
        assert found is not None
        return found

    @cached_property
    def class_model(self) -> SubspaceModel:
        """The model that describes the classes best, which need not tell them apart best."""
        second = class_model_settings(self.settings)
        return self.model if second is None else estimate(self.summary, second)

    @cached_property
    def novelty(self) -> Novelty:
        """A detector has set its outliers aside. A classifier keeps its own out of the limits."""
        if self.limits is not None:
            return self.limits.novelty
        held = self.baseline
        if not self.settings.detects:
            is_outlier = held_out_outliers(
                lambda counted: self._novelty_of(counted).held_judged.scores, held.truth
            )
        elif held.positions is not None:
            is_outlier = np.isin(held.positions, self.outliers)
        else:
            is_outlier = np.zeros(len(held), dtype=bool)
        return self._novelty_of(~is_outlier)

    def _novelty_of(self, counted: Array) -> Novelty:
        """It has a view for each model that decides, and one for the class model."""
        held, views = self.baseline, []
        members = self.ensemble.members if self.ensemble else ()
        for member in sorted(members, key=lambda one: -one.weight):
            own = member._fit.baseline
            # After `adapt`, a member may have been measured on other rows than the first.
            if member.weight and own.has_rows_of(held):
                # The members together weigh as much as the class model, which knows no curves.
                weight = member.weight * CLASS_MODEL_WEIGHT
                found = held_out_view(own, 0, counted)
                views.append(View(member.transformer, member.model, weight, *found))
        if not views:
            views.append(View(None, self.model, 1.0, *held_out_view(held, 0, counted)))
        if self.class_model is not self.model:
            found = held_out_view(held, 1, counted)
            views.append(View(None, self.class_model, CLASS_MODEL_WEIGHT, *found))
        return Novelty(views, held, counted, self.model.n_features)

    def __getstate__(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self)}
