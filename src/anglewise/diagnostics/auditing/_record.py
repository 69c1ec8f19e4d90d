"""What an audit finds. A subclass for each kind of audit has its report."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from ...arrays import Array, Floats, Integers
from ...fitting import Origin
from ...model import SubspaceModel
from ...naming import Naming
from ...pages import Method, Result
from ...text import names, percent
from .._rates import Outcome, Rate
from ._changed_columns import ChangedColumns
from ._class_changes import Change
from ._drift import Drift
from ._field import ListedRows
from ._new_rows import LabelFinding, RejectionCurve, Seen
from ._risk import Explanation, PairFinding


@dataclass(frozen=True, eq=False)
class ClassFinding:
    """One class in the field.

    Attributes
    ----------
    label
    observed, cross_validated : Rate or None
        Its error in the field, and out of fold in training. None without rows.
    change : record with `moved`, `turned`, `shift`, `angle` and `expected_angle`
    principal_angles : ndarray
        Between its training subspace and its field one. Few rows make these large by chance.
    """

    label: Any
    observed: Rate | None
    cross_validated: Rate | None
    change: Change
    principal_angles: Floats


@dataclass(frozen=True, eq=False)
class Audit(Result):
    """The result of `audit`. Print it, or pass it to `write_report`.

    Attributes
    ----------
    classes : ndarray of shape (n_classes,)
    n_rows, n_groups : int
    n_modelled : int
        The rows behind the drift test and the field model: all, or a sample of a large file.
    observed : Rate or None
        The error on the labelled rows: `value`, `low`, `high`. None without labels. A row with a
        foreign label is right if it is rejected.
    cross_validated : Rate or None
        The out-of-fold error in training, if it is known. For an adapted model, that on the field's
        labels, unless those were suggested.
    seen : record or None
        The rows that equal training rows, if there are any.
    on_new_rows : Rate or None
        `observed` without those. None if no row is new.
    outcome : {"holds", "worse", "unclear", "no baseline"} or None
        How the error on the new rows of the model's classes compares with the cross-validated one.
    sensitivity, specificity : Rate or None
        The share of the new rows of the model's classes that it accepts, and of the foreign rows
        that it rejects. None without such rows, or if it cannot reject.
    rejection_curve : record or None
        Both at other false-alarm rates: `rates`, `sensitivity`, `specificity`. None without
        foreign rows.
    lost_classes : tuple
        The labels whose rows are clearly mostly misclassified or rejected. A gate fails on any.
    per_label : tuple of records
        Sensitivity or specificity for each label, worst first.
    drift : record or None
        The test that needs no labels: `p_value`, `strangers`, `classes`, `rows_to_label`.
    per_class : tuple of records
    confusions : ndarray of shape (n_classes, n_classes) or None
    unknown_labels : dict
        The number of rows of each label that the classifier has never seen.
    pair_risk : ndarray of shape (n_classes, n_classes) or None
        The model's probability that the column's class beats the row's. Trust its order more than
        its values. Beyond the 4,000 riskiest pairs it is a normal approximation.
    pairs : tuple of records
        The ten riskiest in detail.
    explanation : record or None
        How much of the modelled error is mismatch, and what less noise would do.
    field_model : SubspaceModel or None
    relabel : tuple
        The labels of the classes that new training labels would help most.
    mistakes, strangers : record or None
        The misclassified rows, and those that fit no class, worst first: `positions`, `labels`,
        `predicted`, `probabilities`, `p_values`. None without labels, or without a limit.
    columns : record
        The columns that have changed, `overall` and `by_class`: `features`, `kinds`, `changes`.
    """

    classes: Array = field(repr=False)
    n_rows: int
    n_groups: int
    n_modelled: int
    cross_validated: Rate | None
    drift: Drift | None = field(repr=False)
    _false_alarm: float = field(repr=False)
    observed: Rate | None = None
    outcome: Outcome | None = None
    per_class: tuple[ClassFinding, ...] = field(default=(), repr=False)
    confusions: Integers | None = field(default=None, repr=False)
    unknown_labels: dict[Any, int] = field(default_factory=dict)
    pair_risk: Floats | None = field(default=None, repr=False)
    pairs: tuple[PairFinding, ...] = field(default=(), repr=False)
    explanation: Explanation | None = field(default=None, repr=False)
    field_model: SubspaceModel | None = field(default=None, repr=False)
    relabel: tuple[Any, ...] = ()
    seen: Seen | None = None
    on_new_rows: Rate | None = field(default=None, repr=False)
    sensitivity: Rate | None = None
    specificity: Rate | None = None
    rejection_curve: RejectionCurve | None = field(default=None, repr=False)
    lost_classes: tuple[Any, ...] = ()
    per_label: tuple[LabelFinding, ...] = field(default=(), repr=False)
    mistakes: ListedRows | None = field(default=None, repr=False)
    strangers: ListedRows | None = field(default=None, repr=False)
    columns: ChangedColumns = field(default=ChangedColumns(None), repr=False)
    # The error on the new rows of the model's own classes, which foreign rows cannot dilute.
    _on_own_rows: Rate | None = field(default=None, repr=False)
    # For a classifier's classes with most errors: their positions, ranks, and smallest angles.
    _mapped: tuple[Array, ...] = field(default=(), repr=False)
    _naming: Naming = field(default_factory=Naming, repr=False)
    _detects: bool = field(default=False, repr=False)
    _origin: Origin | None = field(default=None, repr=False)
    _method: Method | None = field(default=None, repr=False)

    @property
    def observed_error(self) -> float | None:
        """The share of the labelled rows that was misclassified."""
        return None if self.observed is None else self.observed.value

    @property
    def drift_p_value(self) -> float | None:
        """Small if the classes have changed since training."""
        return None if self.drift is None else self.drift.p_value

    @property
    def misclassified(self) -> Integers | None:
        """The positions of the rows that were misclassified, in order. None without labels."""
        if self.mistakes is None:
            return None
        return np.sort(self.mistakes.positions)

    @property
    def changed_features(self) -> Integers:
        """The positions of the columns that have changed beyond chance, most changed first."""
        return self.columns.features

    @property
    def _places_to_label(self) -> Integers | None:
        """Where the rows to label stand in the file that they came from."""
        if self._naming.places is None or self.drift is None or self.mistakes is not None:
            return None
        return self._naming.places[self.drift.rows_to_label]

    @property
    def _n_set_aside(self) -> int:
        return self.seen.n_rows if self.seen else 0

    @property
    def _nothing_is_new(self) -> bool:
        return self.seen is not None and self.seen.n_rows + self.seen.n_hidden == self.n_rows

    @property
    def _highest_error(self) -> float:
        """The highest error that the rows leave possible, which is what a gate must judge."""
        rates = self.observed, self.on_new_rows, self._on_own_rows
        return max(rate.high if rate else 1.0 for rate in rates)

    @property
    def _highest_error_in_words(self) -> str:
        if self._on_own_rows is None:
            return "no new row of the model's own classes was tested"
        return f"the error may be as high as {percent(self._highest_error)}"


class Gate(NamedTuple):
    """Whether an audit shows that the error is under a limit and no class is lost, and why."""

    is_met: bool
    reason: str

    @classmethod
    def of(cls, audit: Audit, max_error: float) -> Self:
        found = audit._highest_error_in_words
        if audit._nothing_is_new:
            found = "the model has seen these rows in training"
        reason = f"{found}, and the limit is {percent(max_error)}"
        if audit.lost_classes:
            return cls(False, f"most rows of {names(audit.lost_classes)} are lost; {reason}")
        # Many rows of the model's own classes would otherwise hide the foreign ones that pass.
        foreign = audit.specificity
        if foreign is not None and 1 - foreign.high >= max_error:
            accepted = percent(1 - foreign.value)
            return cls(False, f"it accepts {accepted} of the foreign rows; {reason}")
        return cls(audit._highest_error < max_error, reason)
