"""The estimator that the options describe."""

from contextlib import suppress
from itertools import takewhile
from typing import Any

from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from ..estimators import (
    LRT,
    TRAIT,
    BaselineCorrection,
    LogTransform,
    MultiplicativeScatterCorrection,
    NearestSubspaceClassifier,
    SavitzkyGolay,
    StandardNormalVariate,
    SubspaceClassifier,
)
from ._options import Learning

_PLAIN_STEPS = {
    "snv": StandardNormalVariate,
    "norm": Normalizer,
    "msc": MultiplicativeScatterCorrection,
}
_STEPS_WITH_A_NUMBER = {"baseline": BaselineCorrection, "log": LogTransform}
_LEARNING_STEPS = (SimpleImputer, MultiplicativeScatterCorrection, TRAIT, LRT)
_TRANSFORMS = {"trait": TRAIT, "lrt": LRT}


def build(learning: Learning, kind: Any = None, **arguments: Any) -> Any:
    """An estimator of this kind, by default a classifier, after any preprocessing steps.

    The first step that learns from rows and all later ones make up its `transformer`, which is
    refitted inside each fold. The steps before those precede it in a Pipeline.
    """
    if kind is not None and learning.nearest:
        raise ValueError("--nearest takes two or more classes, and a label for every row.")
    kind = kind or (NearestSubspaceClassifier if learning.nearest else SubspaceClassifier)
    given = {"rank": learning.rank, "center": learning.center, "whiten": learning.whiten}
    arguments |= {name: value for name, value in given.items() if value is not None}
    if "whiten" in arguments and "whiten" not in kind().get_params():
        arguments["standardize"] = arguments.pop("whiten")
    # The nearest subspace and the detector have no priors, so they are balanced as they are.
    if learning.balanced and "priors" in kind().get_params():
        arguments["priors"] = "uniform"
    steps = _steps(learning)
    fixed = list(takewhile(lambda step: not isinstance(step, _LEARNING_STEPS), steps))
    return _chained([*fixed, kind(transformer=_chained(steps[len(fixed) :]), **arguments)])


def _chained(steps: list[Any]) -> Any:
    """Make a Pipeline of several steps. One step stays as it is, and none gives None."""
    return make_pipeline(*steps) if len(steps) > 1 else next(iter(steps), None)


def _steps(learning: Learning) -> list[Any]:
    """List every step before the estimator. The imputer is first, since no other takes gaps."""
    imputer = SimpleImputer(strategy="median") if learning.impute else None
    named = [_step(text) for given in learning.preprocess or [] for text in given.split(",")]
    return [step for step in (imputer, *named, _transform(learning)) if step is not None]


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
        "baseline[:SMOOTHNESS] and savgol[:WINDOW[:ORDER[:DERIVATIVE]]], such as savgol:11:2:1."
    )
