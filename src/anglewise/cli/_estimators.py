"""The estimator that the options describe."""

from typing import Any

from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

from ..estimators import (
    LRT,
    TRAIT,
    NearestSubspaceClassifier,
    SavitzkyGolay,
    StandardNormalVariate,
    SubspaceClassifier,
)
from ._options import Learning

_PLAIN_STEPS = {"snv": StandardNormalVariate, "norm": Normalizer}
_TRANSFORMS = {"trait": TRAIT, "lrt": LRT}


def build(learning: Learning, kind: Any = None, **arguments: Any) -> Any:
    """An estimator of this kind, by default a classifier, after any preprocessing steps."""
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
    last = kind(transformer=_transformer(learning), **arguments)
    steps = [_step(text) for given in learning.preprocess or [] for text in given.split(",")]
    return make_pipeline(*steps, last) if steps else last


def _transformer(learning: Learning) -> Any:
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
    raise ValueError(
        f'--preprocess has no step "{text}". The steps are snv, norm and '
        "savgol[:WINDOW[:ORDER[:DERIVATIVE]]], such as savgol:11:2:1."
    )
