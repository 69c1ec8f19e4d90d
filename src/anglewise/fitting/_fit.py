"""The result of a fit: all that an estimator learns, and so all that a model file holds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

import numpy as np

from ..arrays import Array, Floats, Integers, require_finite_rows, row_blocks, to_device_of, to_host
from ..axes import Columns
from ..model import Decider, Scorer, SubspaceModel
from ..novelty import CLASS_MODEL_WEIGHT, HeldOut, Novelty, NoveltyView, held_out_view
from ..samples import Fingerprints, Steps
from ..summaries import Summary
from ._estimate import estimate
from ._outliers import held_out_outliers
from ._settings import Settings, class_model_settings

# Sums of probabilities are exact to well within this.
_ROUNDING = 1e-9
Baseline = Literal["training", "field", "suggested", "clusters", "none"]


@dataclass(frozen=True, eq=False)
class Subspaces:
    """One linear model, and what is known of the rows that it was estimated from.

    Attributes
    ----------
    sample_counts : ndarray
        The independent samples of each class.
    held_out : HeldOut or None
        This model's own out-of-fold results.
    """

    model: SubspaceModel
    settings: Settings
    summary: Summary
    sample_counts: Integers
    held_out: HeldOut | None
    fingerprints: Fingerprints | None
    temperature: float

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.model, self.settings.nearest, float(self.temperature))

    @cached_property
    def class_model(self) -> SubspaceModel:
        """The model that describes the classes best, which need not tell them apart best."""
        second = class_model_settings(self.settings)
        return self.model if second is None else estimate(self.summary, second)


@dataclass(frozen=True, eq=False)
class Member:
    """One model of an ensemble.

    Attributes
    ----------
    view : str
        In words, what is done to the columns for it.
    weight : float
    transformer : Steps
        Its `transform` does that. Members of one view share it.
    model : SubspaceModel
        It takes that output.
    """

    view: str
    weight: float
    transformer: Steps = field(repr=False)
    _fit: "Fit" = field(repr=False)

    @property
    def model(self) -> SubspaceModel:
        return self._fit.model

    @property
    def _subspaces(self) -> Subspaces:
        return self._fit.subspaces


class Ensemble(Decider):
    """The weighted mean of its members' probabilities, sharpened or softened by a temperature.

    The first member takes the rows as they are, and is there even if its weight is 0. Members of
    one view stand together.
    """

    def __init__(self, members: Sequence[Member], temperature: float) -> None:
        self.members = tuple(members)
        self.temperature = temperature
        self._classes = members[0].model.classes
        voters = groupby((one for one in members if one.weight), lambda one: one.transformer)
        self.views = [(steps, list(own)) for steps, own in voters]
        self.views.sort(key=lambda view: -sum(member.weight for member in view[1]))
        self._width = max(len(self._classes), *(one.model.n_features for one in members))

    def winners(self, rows: Array) -> Integers:
        host = to_host(rows)
        winners = np.empty(rows.shape[0], dtype=np.intp)
        for block in row_blocks(len(host), self._width):
            require_finite_rows(host[block], block.start)
            winners[block] = self._votes_until_decided(host[block]).argmax(axis=1)
        return to_device_of(rows, winners)

    def leads(self, rows: Array) -> Floats:
        host = to_host(rows)
        leads = np.empty((rows.shape[0], len(self._classes)))
        for block in row_blocks(len(host), self._width):
            require_finite_rows(host[block], block.start)
            leads[block] = log_mean(
                (member.weight, member._fit.scorer.log_probabilities(features))
                for steps, members in self.views
                for features in [steps.transform(host[block])]
                for member in members
            )
        leads -= leads.max(axis=1, keepdims=True)
        leads /= self.temperature
        return to_device_of(rows, leads)

    def _votes_until_decided(self, rows: Array) -> Floats:
        """Weighted sums of probabilities, without the members that could not change the winner."""
        votes = np.zeros((len(rows), len(self._classes)))
        left = 1.0
        undecided = np.arange(len(rows))
        for steps, members in self.views:
            features = steps.transform(rows[undecided])
            for member in members:
                votes[undecided] += member.weight * member._fit.scorer.probabilities(features)
                left -= member.weight
                second, first = np.partition(votes[undecided], -2, axis=1)[:, -2:].T
                close = first - second <= left + _ROUNDING
                if not close.any():
                    return votes
                if not close.all():
                    undecided = undecided[close]
                    features = features[close]
        return votes


def log_mean(votes: Iterable[tuple[float, Floats]]) -> Floats:
    """From weights and log-probabilities, the logarithm of the weighted sum of probabilities."""
    total: Any = -np.inf
    for weight, log_probabilities in votes:
        if weight:
            total = np.logaddexp(total, np.log(weight) + log_probabilities)
    return total


@dataclass(frozen=True)
class Origin:
    """What the latest adaptation learnt from, which later reports say.

    `limits` names the held-out rows that the limits of rejection come from, and `baseline` those
    of the model's error figure. Audits compare with that figure only if it is fair. It is not if
    the rows were "suggested", or labelled by their "clusters". `updated` says that the model has
    learnt from further rows since.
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
    model, settings, summary, temperature
        Those of the one linear model that takes the columns as they are.
    group_counts : ndarray
        The independent samples of each class.
    groups : ndarray or None
        The hashes of all the groups in the summary; None if they were too many to remember.
    n_given : int
        How many rows have been given so far. The positions of later ones count on from there.
    held_out : HeldOut or None
        The out-of-fold decisions on labelled rows, from which come the accuracy and the sets.
    reference : HeldOut or None
        The linear model's out-of-fold results on all rows that it has learnt from, if those are not
        `held_out`. They differ in an ensemble, and after self-training.
    outliers : ndarray
        The positions of the rows that a robust fit has set aside.
    ensemble : Ensemble or None
        If there is one, it decides. Its first member is the linear model.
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

    @property
    def classes(self) -> Array:
        return self.summary.classes

    @cached_property
    def subspaces(self) -> Subspaces:
        return Subspaces(
            self.model,
            self.settings,
            self.summary,
            self.group_counts,
            self.reference or self.held_out,
            self.fingerprints,
            self.temperature,
        )

    @property
    def scorer(self) -> Scorer:
        return self.subspaces.scorer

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
        return self.judge.subspaces.held_out is not None

    @property
    def baseline(self) -> HeldOut:
        """The held-out rows that limits and tests compare with."""
        found = self.judge.subspaces.held_out
        assert found is not None
        return found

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
        held = self.baseline
        views = []
        members = self.ensemble.members if self.ensemble else ()
        for member in sorted(members, key=lambda one: -one.weight):
            own = member._fit.baseline
            # After `adapt`, a member may have been measured on other rows than the first.
            if member.weight and own.has_rows_of(held):
                # The members together weigh as much as the class model, which knows no curves.
                weight = member.weight * CLASS_MODEL_WEIGHT
                found = held_out_view(member.model, own, 0, counted)
                summary = member._fit.summary
                views.append(NoveltyView(member.transformer, member.model, summary, weight, *found))
        class_model = self.subspaces.class_model
        summary = self.summary
        has_class_model = class_model is not self.model
        if has_class_model or not views:
            # Where members have the votes, this view only finds the class model's shortlist.
            weight = 0.0 if views else 1.0
            found = held_out_view(self.model, held, 0, counted)
            views.append(NoveltyView(None, self.model, summary, weight, *found))
        if has_class_model:
            found = held_out_view(class_model, held, 1, counted)
            views.append(
                NoveltyView(None, class_model, summary, CLASS_MODEL_WEIGHT, *found, follows=True)
            )
        return Novelty(views, held, counted, self.model.n_features)

    def __getstate__(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self)}
