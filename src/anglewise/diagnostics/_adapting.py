"""A model for the field, from the old one and a few labels."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Array, in_memory, one_for_each_row
from ..estimators import FittedModel
from ..labels import is_labelled, matched_codes, warn_of_letter_case
from ..pages import method_of
from ..samples import Rows, steps_of, takes_gaps
from ..text import counted
from ._adaptation import Adaptation
from ._suggest import were_suggested


def adapt(
    classifier: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    unlabelled: Any = -1,
) -> Any:
    """Give a new model for the field, from a fitted one and rows of that field.

    The training rows are not needed, and the old model is not changed. Held-out labels choose how
    far the field's rows outweigh the old ones, what shift or gains all classes share, and whether
    to learn from the rows without a label. Without any label the result is unchecked.

    Only a label vouches for a row. Until there are 19 labelled samples, at a false-alarm rate of
    5%, the new model rejects what the old one did.

    Parameters
    ----------
    classifier : estimator
        A fitted classifier or detector of anglewise, alone or as the last step of a Pipeline. The
        steps before the model stay as they are.
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        A label that the classifier does not know becomes a new class. A detector learns only from
        rows that are labelled as its own, which is 1 or True if it was fitted without labels.
        Rows with another label are left out.
    groups : array-like of shape (n_samples,), optional
        Rows of one group, such as replicates, are held out together.
    unlabelled : default=-1
        The value in `y` that marks a row without a label. So do None, NaN and "".

    Returns
    -------
    estimator
        Of the same kind. The `adaptation_` of its last step says what was changed, and gives the
        errors before and after.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from anglewise import SubspaceClassifier, suggest
    >>> X, y = load_digits(return_X_y=True)
    >>> old, field = SubspaceClassifier().fit(X[:500], y[:500]), np.roll(X, 1, axis=1)
    >>> few, picked = np.full(500, -1), suggest(old, field[500:1000], 30)
    >>> few[picked] = y[500:1000][picked]
    >>> new = adapt(old, field[500:1000], few)
    >>> old.score(field[1000:], y[1000:]) < 0.7 < 0.85 < new.score(field[1000:], y[1000:])
    True
    """
    return adapt_model(FittedModel(classifier), X, y, groups, unlabelled, from_clusters=False)


def adapt_model(
    old: FittedModel,
    X: ArrayLike,
    y: ArrayLike | None,
    groups: ArrayLike | None,
    unlabelled: Any,
    from_clusters: bool,
) -> Any:
    """`adapt`, which may be told that the labels are the names of clusters."""
    X, y, groups = in_memory(X, y, groups)
    given = old.input_rows(X)
    if old.detects:
        labels, labelled, counted_rows = _own_labels(old, y, len(given), unlabelled)
        given = given[counted_rows]
        if groups is not None:
            groups = one_for_each_row(groups, len(counted_rows), "groups")[counted_rows]
    else:
        labels, labelled = _labels(y, len(given), old.classes, unlabelled)
    if labels.dtype == object and not isinstance(old.classes.tolist()[0], str):
        old = old.with_text_labels()
    allow_nan = takes_gaps(old.linear.settings.transformer)
    rows = Rows.of(given, labels, groups, labelled=labelled, allow_nan=allow_nan)
    warn_of_letter_case(old.classes, rows.classes)

    suggested = not old.detects and were_suggested(old.linear, given, labelled, groups)
    new, found = old.adapted_to(rows, suggested, from_clusters)
    method = method_of(new.estimator, labels=bool(labelled.any()), groups=groups is not None)
    record = Adaptation.of(old, new, found, method)
    steps_of(new.estimator)[-1].adaptation_ = record
    if record.new_classes:
        warnings.warn(
            f"The labels add {counted(len(record.new_classes), 'class')} to the model, such as "
            f"{record.new_classes[0]!r}.",
            stacklevel=2,
        )
    return new.estimator


def _own_labels(
    detector: FittedModel, y: ArrayLike | None, n_rows: int, marker: Any
) -> tuple[Array, Array, Array]:
    """The labels that are the detector's own, which rows have them, and which rows count.

    Rows with any other label are known to be foreign, so they do not count.
    """
    codes = np.full(n_rows, -1)
    labelled = np.zeros(n_rows, dtype=bool)
    if y is not None:
        labels = one_for_each_row(y, n_rows, "y")
        labelled = is_labelled(y) & ~_are_marked(labels, marker)
    if labelled.any():
        codes[labelled] = detector.codes_of(labels[labelled])
    own = codes >= 0
    counted_rows = own | ~labelled
    if not counted_rows.any():
        raise ValueError("There are no rows to adapt to: every row is labelled as foreign.")
    return detector.classes[codes[own]], own[counted_rows], counted_rows


def _are_marked(labels: Array, marker: Any) -> Array:
    codes, distinct = pd.factorize(labels)
    markers = np.array(["" if pd.isna(marker) else marker], dtype=object)
    return np.isin(codes, np.flatnonzero(matched_codes(distinct.astype(object), markers) == 0))


def _labels(y: ArrayLike | None, n_rows: int, classes: Array, marker: Any) -> tuple[Array, Array]:
    """The labels that there are, as the classes spell them; and which rows have them."""
    if y is None:
        return classes[:0], np.zeros(n_rows, dtype=bool)
    if _are_marked(classes, marker).any():
        raise ValueError(
            f"{marker!r} marks the rows without a label, but is also one of the model's classes. "
            "Give another marker, such as unlabelled=None, with y of dtype=object."
        )
    given = one_for_each_row(y, n_rows, "y")
    labelled = is_labelled(y) & ~_are_marked(given, marker)
    codes, distinct = pd.factorize(given)
    distinct = distinct.astype(object)
    known = classes.tolist()
    matches = zip(distinct.tolist(), matched_codes(distinct, classes), strict=True)
    spelt = [_new_label(label, known[0]) if code < 0 else known[code] for label, code in matches]
    labels = [spelt[code] for code in codes[labelled]]
    if any(isinstance(label, str) for label in labels):
        return np.array(list(map(str, labels)), dtype=object), labelled
    return np.array(labels) if labels else classes[:0], labelled


def _new_label(label: Any, example: Any) -> Any:
    """Text beside classes that are text. Beside numbers, a whole number if it is written as one."""
    text = str(int(label)) if isinstance(label, float) and label.is_integer() else str(label)
    if isinstance(example, str):
        return text
    if text.removeprefix("-").isdecimal() and str(int(text)) == text:
        return int(text)
    return label
