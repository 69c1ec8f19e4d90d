"""The estimator that the options describe."""

from contextlib import suppress
from itertools import takewhile
from typing import Any

import numpy as np
from sklearn.preprocessing import Normalizer

from ..axes import Columns, holes_in
from ..estimators import (
    LRT,
    TRAIT,
    BaselineCorrection,
    FeatureSelector,
    LogTransform,
    MultiplicativeScatterCorrection,
    NearestSubspaceClassifier,
    SavitzkyGolay,
    StandardNormalVariate,
    SubspaceClassifier,
    SubspaceEnsembleClassifier,
    SubspaceImputer,
    SubspaceNoveltyDetector,
    with_holes,
)
from ..options import Learning
from ..samples import chained, steps_of

_PLAIN_STEPS = {
    "snv": StandardNormalVariate,
    "norm": Normalizer,
    "msc": MultiplicativeScatterCorrection,
}
_STEPS_WITH_A_NUMBER = {"baseline": BaselineCorrection, "log": LogTransform}
_LEARNING_STEPS = (SubspaceImputer, FeatureSelector, MultiplicativeScatterCorrection, TRAIT, LRT)
_TRANSFORMS = {"trait": TRAIT, "lrt": LRT}


def estimator_for(learning: Learning, kind: Any = None, **arguments: Any) -> Any:
    """An estimator of this kind, by default a classifier, after any preprocessing steps.

    The first step that learns from rows and all later ones make up its `transformer`, which is
    refitted inside each fold. The steps before those precede it in a Pipeline.
    """
    if kind is not None and learning.nearest:
        raise ValueError("--nearest takes two or more classes, and a label for every row.")
    named, chooses = _named_steps(learning)
    _check_choices(learning, kind, chooses)
    if learning.ensemble:
        kind = SubspaceEnsembleClassifier
        arguments.pop("calibrate", None)
    kind = kind or (NearestSubspaceClassifier if learning.nearest else SubspaceClassifier)
    arguments |= {"preprocessing": "spectra"} if chooses else {}
    given = {"rank": learning.rank, "center": learning.center, "whiten": learning.whiten}
    arguments |= {name: value for name, value in given.items() if value is not None}
    if "whiten" in arguments and "whiten" not in kind().get_params():
        arguments["standardize"] = arguments.pop("whiten")
    # The nearest subspace and the detector have no priors, so they are balanced as they are.
    if learning.balanced and "priors" in kind().get_params():
        arguments["priors"] = "uniform"
    # The imputer is first, since no other step takes gaps.
    imputer = SubspaceImputer() if learning.impute else None
    wanted = [imputer, *named, _selector(learning, kind), _transform(learning)]
    steps = [step for step in wanted if step is not None]
    fixed = list(takewhile(lambda step: not isinstance(step, _LEARNING_STEPS), steps))
    return chained([*fixed, kind(transformer=chained(steps[len(fixed) :]), **arguments)])


def for_columns(estimator: Any, columns: Columns, learning: Learning) -> Any:
    """The estimator, whose steps stop at each hole in the axis and between ranges of --columns."""
    holes = set(holes_in(columns.features) if columns.named else ())
    if columns.offsets is not None and len(columns.offsets) > 1 < len(learning.columns or ()):
        steps = np.diff(columns.offsets)
        holes.update((np.flatnonzero(steps > steps.min()) + 1).tolist())
    return with_holes(estimator, tuple(sorted(holes)), len(columns.features))


def chosen_steps(estimator: Any) -> str:
    """What `--preprocess auto` chose for a single model, as that option spells it; or nothing."""
    last = steps_of(estimator)[-1]
    given, fitted = (list(filter(None, steps_of(t))) for t in (last.transformer, last.transformer_))
    plain = {kind: name for name, kind in _PLAIN_STEPS.items()}
    return ",".join(
        plain.get(type(step)) or f"savgol:{step.window}:{step.order}:{step.derivative}"
        for step in fitted[len(given) :]
    )


def _named_steps(learning: Learning) -> tuple[list[Any], bool]:
    """The steps of --preprocess, and whether a further one is to be chosen."""
    words = [text for given in learning.preprocess or [] for text in given.split(",")]
    automatic = [text.strip().lower() == "auto" for text in words]
    if any(automatic[:-1]):
        raise ValueError("--preprocess takes auto once, as its last step, such as log,auto.")
    chooses = any(automatic)
    return list(map(_step, words[: len(words) - chooses])), chooses


def _check_choices(learning: Learning, kind: Any, chooses: bool) -> None:
    """Refuse what does not go with --ensemble or with --preprocess auto."""
    if not (learning.ensemble or chooses):
        return
    option = "--ensemble" if learning.ensemble else "--preprocess auto"
    if kind is SubspaceNoveltyDetector and chooses:
        raise ValueError(
            "--preprocess auto picks the steps that tell classes apart best. With one class, every "
            "step accepts as many of its rows.\nIt would need some foreign samples, labelled as a "
            "second class. Fit to both to see the steps that it picks, and name those here."
        )
    if kind is not None:
        raise ValueError(f"{option} takes two or more classes, and a label for every row.")
    given: dict[str, object] = {"--nearest": learning.nearest or None}
    if learning.ensemble:
        given |= {"--rank": learning.rank, "--center": learning.center, "--whiten": learning.whiten}
    clashes = [name for name, value in given.items() if value is not None]
    if clashes:
        raise ValueError(f"{option} makes its own choices, and does not go with {clashes[0]}.")
    if chooses and (learning.transform or learning.select):
        later = "--transform" if learning.transform else "--select"
        raise ValueError(
            f"--preprocess auto does not go with {later}. Fit without {later} to see the steps "
            "that it picks, and name those."
        )


def _selector(learning: Learning, kind: Any) -> FeatureSelector | None:
    if learning.select is None:
        if learning.select_width is not None:
            raise ValueError("--select-width needs --select N or --select auto.")
        return None
    if kind is SubspaceNoveltyDetector:
        raise ValueError(
            "--select picks the columns that tell classes apart, so it takes two or more classes. "
            "For one class, name the ranges with --columns."
        )
    width = learning.select_width or 1
    count = learning.select.strip().lower()
    if count == "auto":
        return FeatureSelector("auto", width)
    if not (count.isdecimal() and int(count) > 0):
        raise ValueError(f'--select takes a number from 1 up, or auto; not "{learning.select}".')
    return FeatureSelector(int(count), width)


def _transform(learning: Learning) -> Any:
    if learning.transform is None:
        if learning.components is not None:
            raise ValueError("--components needs --transform trait or --transform lrt.")
        return None
    if learning.transform.lower() not in _TRANSFORMS:
        raise ValueError(f'--transform takes trait or lrt, not "{learning.transform}".')
    return _TRANSFORMS[learning.transform.lower()](learning.components)


def _step(text: str) -> Any:
    name, *numbers = text.strip().lower().split(":")
    if name in _PLAIN_STEPS and not numbers:
        return _PLAIN_STEPS[name]()
    if name == "savgol" and len(numbers) <= 3 and all(map(str.isdecimal, numbers)):
        return SavitzkyGolay(*map(int, numbers))
    if name in _STEPS_WITH_A_NUMBER and len(numbers) <= 1:
        with suppress(ValueError):
            return _STEPS_WITH_A_NUMBER[name](*map(float, numbers))
    raise ValueError(
        f'--preprocess has no step "{text}". The steps are snv, msc, norm, log[:OFFSET], '
        "baseline[:SMOOTHNESS] and savgol[:WINDOW[:ORDER[:DERIVATIVE]]], such as savgol:11:2:1. "
        "auto chooses among the usual ones."
    )
