"""From labels as users give them to class codes, and from those to the rows of each class."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import type_of_target

from ..arrays import Array, Integers

_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]{1,3})?")


def class_codes(y: ArrayLike, classes: Array) -> Integers:
    """The position of each label in `classes`, or -1 for a label that is not among them."""
    position = {label: code for code, label in enumerate(classes.tolist())}
    return np.array([position.get(label, -1) for label in np.ravel(y).tolist()], dtype=np.intp)


def matched_codes(y: Array, classes: Array) -> Integers:
    """`class_codes`, where a label with no exact match takes the one class of equal value.

    So "1.0" is the class 1. But labels that stand side by side in `y`, such as "1.1" and "1.10",
    are meant to differ, and never share a class.
    """
    labels = y.tolist()
    known = classes.tolist()
    exact = {key: code for code, label in enumerate(known) for key in (label, str(label))}
    by_value = {_value(label): code for code, label in enumerate(known)}
    in_model = Counter(map(_value, known))
    in_y = Counter(map(_value, set(map(_text, set(labels)))))
    codes = {}
    for label in set(labels):
        value = _value(label)
        alike = by_value[value] if in_model[value] == in_y[value] == 1 else -1
        codes[label] = exact.get(label, exact.get(_text(label), alike))
    return np.array([codes[label] for label in labels], dtype=np.intp)


def union_of(label_sets: Iterable[Array]) -> Array:
    """The sorted labels that are in any of the sets."""
    sets = [labels for labels in label_sets if len(labels)]
    texts = [isinstance(labels[:1].tolist()[0], str) for labels in sets]
    if any(texts) and not all(texts):
        text, number = (sets[texts.index(kind)][:1].tolist()[0] for kind in (True, False))
        raise ValueError(f"The labels mix text, such as {text!r}, and numbers, such as {number!r}.")
    return np.unique(np.concatenate(sets)) if sets else np.empty(0)


def in_spelling_of(labels: Array, classes: Array) -> Array:
    """The labels, each in the spelling of the class that is the same text in Unicode, if any."""
    spelling = {
        unicode_normalized(name): name for name in classes.tolist() if isinstance(name, str)
    }
    if all(name.isascii() for name in spelling):
        return labels
    names = [spelling.get(unicode_normalized(name), name) for name in labels.ravel().tolist()]
    return np.array(names, dtype=object if labels.dtype == object else None)


def require_two_classes(classes: Array, what: str) -> None:
    if len(classes) < 2:
        raise ValueError(
            f"y has only one class, {classes.tolist()[0]!r}, and {what} needs at least two. To "
            "tell one class from everything else, use the novelty detector, "
            "SubspaceNoveltyDetector."
        )


def warn_of_letter_case(old: Array, classes: Array) -> None:
    """Warn if one of `classes` is new, and differs from an old one only by letter case."""
    known = {str(label).casefold(): label for label in old.tolist()}
    for label in classes[class_codes(classes, old) < 0].tolist():
        twin = known.get(str(label).casefold(), label)
        if twin != label and isinstance(twin, str):
            warnings.warn(
                f"The new class {label!r} differs from the class {twin!r} only by letter case. "
                "They count as different classes.",
                stacklevel=4,
            )
            return


def count_confusions(truth: Integers, predicted: Integers, n_classes: int) -> Integers:
    """Counts of rows: row = true class, column = predicted class."""
    return np.bincount(truth * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, -1)


def class_members(codes: Integers, n_classes: int) -> list[Integers]:
    """The row numbers of each class. Rows with a negative code belong to none."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.searchsorted(codes[order], np.arange(n_classes)))[1:]


def rows_by_code(codes: Integers) -> Iterator[tuple[int, Integers]]:
    """Each code that occurs, and the numbers of its rows."""
    present, places = np.unique(codes, return_inverse=True)
    return zip(present.tolist(), class_members(places, len(present)), strict=True)


def unicode_normalized(label: object) -> str:
    """A label as text, in the one form that Unicode gives to all its equal spellings."""
    return unicodedata.normalize("NFC", str(label))


def _text(label: object) -> str:
    return unicode_normalized(label).strip()


def _value(label: object) -> Decimal | str:
    text = _text(label)
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    return text


def is_labelled(y: Any) -> Array:
    """Marks the rows that have a label. None, NaN and "" mean that there is none."""
    labels = np.asarray(y, dtype=None if hasattr(y, "dtype") else object).ravel()
    labelled = ~pd.isna(labels)
    if labels.dtype.kind in "OUT":
        labelled[labelled] = labels[labelled] != ""
    return labelled


def filled_labels(y: Any, labelled: Array) -> Any:
    """The labels with a real one in the place of each missing one, for checks that take no gaps."""
    if labelled.all():
        return y
    if not labelled.any():
        raise ValueError(
            'No row has a label: y holds only NaN, None, "" or another mark of a missing one.'
        )
    labels = np.ravel(np.asarray(y, dtype=object))
    filled = pd.Series(np.where(labelled, labels, labels[labelled][0]), dtype=object)
    return filled.infer_objects().to_numpy()


def encode_labels(labels: Array) -> tuple[Array, Integers]:
    """The sorted classes, and each label's position among them. Equal Unicode is one class."""
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise ValueError(
            "y mixes labels of different types, such as text and numbers. Here -1 is a label like "
            'any other: mark a row that has none with None or "".'
        ) from None
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise ValueError("Input y contains NaN or infinity, which is no class.")
    kind = "binary" if not len(classes) else type_of_target(np.array(classes[:20].tolist()))
    if kind not in ("binary", "multiclass"):
        raise ValueError(f"Unknown label type: {kind}. y must hold class labels.")
    kept, recoding = np.unique(in_spelling_of(classes, classes), return_inverse=True)
    return kept, recoding[codes]
