"""One `Fit` for an ensemble, from its members and from what they said of held-out rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._arrays import Floats
from .. import _tuning as tuning
from .._ensemble import Ensemble, Member
from .._fit import Fit
from .._fold_model import FoldResult
from .._validate import held_out_of


def decided_by(log_probabilities: Floats, first: FoldResult) -> FoldResult:
    """The first member's results, with the ensemble's decisions in the place of its own."""
    gaps = log_probabilities - log_probabilities.max(axis=1, keepdims=True)
    decided = first.measured._replace(
        predicted=gaps.argmax(axis=1),
        gaps=np.sort(gaps, axis=1)[:, ::-1][:, : tuning.SCORED_CLASSES],
        true_gaps=gaps[np.arange(len(gaps)), first.truth],
    )
    return first._replace(measured=decided)


def assembled(
    members: Sequence[Member], results: Sequence[FoldResult], transformer: Any, optimism: float
) -> Fit:
    first = members[0]._fit
    settings = replace(first.settings, transformer=transformer, optimism=optimism)
    held_out, temperature = held_out_of(
        results, settings, len(first.model.classes), least_scale=tuning.LEAST_ENSEMBLE_TEMPERATURE
    )
    return replace(
        first,
        settings=settings,
        held_out=held_out,
        reference=first.baseline if first.has_baseline else None,
        ensemble=Ensemble(members, temperature),
    )
