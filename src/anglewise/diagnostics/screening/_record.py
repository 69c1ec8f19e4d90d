"""What `screen` finds."""

from dataclasses import dataclass, field

from ..._arrays import Array, Floats, Integers
from .._display import Displayed
from .._method import Method
from .._naming import Naming
from .._observed import Rate
from ._copies import Copies


@dataclass(frozen=True, eq=False)
class Screening(Displayed):
    """The result of `screen`. Print it, or pass it to `write_report`. Positions count from 0.

    Attributes
    ----------
    n_rows : int
    outliers, outlier_deviations : ndarray
        The rows that lie far from every class, worst first; and how far, in standard
        deviations of the class. A blank row counts as infinitely far.
    suspect_labels, better_labels, suspect_probabilities : ndarray
        The rows whose label is more likely wrong than right, worst first; the label that fits
        each better; and the model's probability that the given one is wrong.
    duplicates : tuple of records with `rows`, `exact` and `labels_differ`
        Sets of equal or nearly equal rows that no group holds together, worst first.
    replicate_run : int or None
        If the rows come in runs of so many like ones, which no groups hold together.
    dead_features, giveaway_features : ndarray
        The columns that never vary, and those that alone separate the classes.
    lone_classes : tuple
        The labels that have only one sample, and so cannot be learnt and tested.
    accuracy : Rate or None
    chance_accuracy : float or None
        The share of the labels, outliers aside, that the out-of-fold predictions agree with, and
        that guessing would. None unless two classes can be learnt.
    """

    n_rows: int
    outliers: Integers
    outlier_deviations: Floats = field(repr=False)
    suspect_labels: Integers
    better_labels: Array = field(repr=False)
    suspect_probabilities: Floats = field(repr=False)
    duplicates: tuple[Copies, ...] = field(repr=False)
    replicate_run: int | None
    dead_features: Integers
    giveaway_features: Integers
    lone_classes: tuple[object, ...]
    accuracy: Rate | None
    chance_accuracy: float | None
    # The code of each row's label, or -1; the classes; how far out each row lies; and the number of
    # rows that the folds were dealt from.
    _codes: Integers = field(repr=False)
    _classes: Array = field(repr=False)
    _deviations: Floats = field(repr=False)
    _n_sampled: int = field(repr=False)
    _n_features: int = field(repr=False)
    _method: Method = field(repr=False)
    _naming: Naming = field(default_factory=Naming, repr=False)
