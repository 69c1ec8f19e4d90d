"""What `adapt` has changed, and what held-out labels say of that."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy import stats

from .._arrays import Floats, thinned
from .._labels import class_codes
from ..fitting import Adapted, Fit, Rows, Settings, transformed
from ._display import Displayed
from ._method import Method
from ._observed import Rate

# The old and the new predictions are compared on about so many rows.
_COMPARED_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Adaptation(Displayed):
    """The `adaptation_` of an adapted classifier. Print it, or pass it to `write_report`.

    Attributes
    ----------
    n_rows, n_labelled, n_self_trained : int
        The field's rows; those with a label; and those that were learnt under a predicted one.
    shifted : bool
        Whether they would raise the drift alarm of an audit.
    alignment : {"none", "shift", "gains", "gains and shift"}
    gains, shift : ndarray
        The training rows were multiplied by the first and moved by the second, in the features
        that `model_` takes.
    old_rows : float
        How many field rows the training rows of a class count for; infinite if they count in full.
    before, after : Rate or None
        The errors of the old and the new classifier on held-out field labels.
    p_value : float or None
        Of McNemar's test that the two are equally good. Replicates count once.
    changed_share : float
        Of the field's rows, those that now get another class.
    new_classes, unlabelled_classes : tuple
    """

    n_rows: int
    n_labelled: int
    n_self_trained: int
    shifted: bool
    alignment: str
    gains: Floats = field(repr=False)
    shift: Floats = field(repr=False)
    old_rows: float
    before: Rate | None
    after: Rate | None
    p_value: float | None
    changed_share: float
    new_classes: tuple[Any, ...]
    unlabelled_classes: tuple[Any, ...] = field(repr=False)
    # The old and the new settings; whether the classes were taken to keep their shares; whether
    # the labels are of few classes; how many of the rows the old classifier was trained on; and how
    # many were passed over.
    _settings: tuple[Settings, Settings] = field(repr=False)
    _balanced: bool = field(repr=False)
    _narrow: bool = field(repr=False)
    _n_seen: int = field(repr=False)
    _n_wild: int = field(repr=False)
    _n_classes: int = field(repr=False)
    _n_old_members: int = field(repr=False)
    _method: Method = field(repr=False)

    @classmethod
    def of(cls, old: Fit, found: Adapted, rows: Rows, method: Method) -> Self:
        classes, labelled = found.fit.model.classes, rows.over(found.fit.model.classes).codes
        before = after = p_value = None
        if (held := found.fit.held_out) is not None:
            X = transformed(old.settings.transformer, rows.X[held.positions])
            was_wrong = class_codes(old.decider.labels(X), classes) != held.truth
            before, after = Rate.of(was_wrong, held.groups), Rate.of(held.wrong, held.groups)
            gains = np.bincount(held.groups, was_wrong.astype(float) - held.wrong)
            changed = np.count_nonzero(gains)
            p_value = float(stats.binomtest((gains > 0).sum(), changed).pvalue) if changed else 1.0
        some = transformed(old.settings.transformer, thinned(rows.X, _COMPARED_ROWS))
        changed_share = np.mean(
            class_codes(old.decider.labels(some), classes) != found.fit.decider.winners(some)
        )
        return cls(
            len(rows),
            int(np.count_nonzero(labelled >= 0)),
            found.n_learnt,
            found.shifted,
            *found.alignment,
            found.old_rows,
            before,
            after,
            p_value,
            float(changed_share),
            tuple(classes[class_codes(classes, old.model.classes) < 0].tolist()),
            tuple(np.delete(classes, labelled[labelled >= 0]).tolist()),
            (old.settings, found.fit.settings),
            found.balanced,
            found.narrow,
            found.n_seen,
            found.n_wild,
            len(classes),
            len(old.ensemble.members) if old.ensemble else 0,
            method,
        )
