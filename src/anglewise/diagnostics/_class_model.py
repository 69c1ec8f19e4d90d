"""The validation of a detector: how many of its own rows it accepts, and how many others not."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._arrays import Array, Integers
from .._labels import class_members, matched_codes
from ..estimators import SubspaceNoveltyDetector
from ._observed import Rate
from ._seen import Seen, rate_of_new_rows

# The class of a detector that `anglewise fit` was given no labels for.
UNNAMED_CLASS = "member"


@dataclass(frozen=True)
class LabelFinding:
    """The rows of one label in the audit of a detector.

    Attributes
    ----------
    label
    foreign : bool
        Whether the detector has no such class.
    correct : Rate
        The share accepted of a class of its own, or the share rejected of a foreign one.
    """

    label: Any
    foreign: bool
    correct: Rate


def own_codes(detector: SubspaceNoveltyDetector, labels: Array) -> Integers:
    """The code of each label, or -1 for a foreign one."""
    codes = matched_codes(labels, detector.classes_)
    if detector.classes_.tolist() == [UNNAMED_CLASS] and (codes >= 0).any():
        return codes
    if detector.classes_.tolist() != [UNNAMED_CLASS] and not getattr(detector, "_unnamed", False):
        return codes
    marks = matched_codes(labels, np.array([1, -1, "True", "False"], dtype=object))
    if labels.dtype == bool or (marks >= 0).all():
        return np.where(labels if labels.dtype == bool else marks % 2 == 0, 0, -1)
    # The detector calls its class 0, but a user's 0 beside other labels can mean anything.
    if (codes >= 0).all():
        return codes
    raise ValueError(
        "The detector was fitted without labels, so it cannot tell which of these is its class: "
        f"they begin {pd.unique(labels)[:5].tolist()}. Fit it with its label, or mark its rows "
        "with 1 and foreign ones with -1."
    )


def validated(
    rejected: Array,
    labels: Array,
    codes: Integers,
    groups: Integers,
    seen: Seen | None,
    fresh: Array,
) -> tuple[Rate | None, Rate | None, tuple[LabelFinding, ...]]:
    """Sensitivity, specificity, and the same for each label, worst first."""
    own = codes >= 0
    missed = rate_of_new_rows(rejected, groups, seen, fresh & own)
    kinds, distinct = pd.factorize(labels)
    findings = []
    for label, rows in zip(distinct.tolist(), class_members(kinds, len(distinct)), strict=True):
        rows = rows[fresh[rows]]
        if (correct := Rate.of(rejected[rows] != own[rows], groups[rows])) is not None:
            findings.append(LabelFinding(label, not own[rows[0]], correct))
    return (
        missed and missed.complement(),
        Rate.of(rejected[fresh & ~own], groups[fresh & ~own]),
        tuple(sorted(findings, key=lambda finding: finding.correct.value)),
    )
