"""Whether a classifier's own out-of-fold figures can be trusted after the steps of a Pipeline."""

import dis
import inspect
from typing import Any

from sklearn.utils import get_tags

from ..fitting import HeldOut, steps_of
from ._pipelines import fit_of


def honest_held_out(estimator: Any) -> HeldOut | None:
    """The final step's out-of-fold results, unless an earlier step had seen their labels."""
    return fit_of(estimator).held_out if has_honest_baseline(estimator) else None


def has_honest_baseline(estimator: Any) -> bool:
    """The same for the distances of held-out rows, which need not come with an error figure."""
    leaky = any(map(learns_from_labels, steps_of(estimator)[:-1]))
    return fit_of(estimator).has_baseline and not leaky


def learns_from_labels(step: Any) -> bool:
    """Few steps say so in their tags, so their parts and their code are looked at too."""
    if isinstance(step, type) or not hasattr(step, "fit"):
        return False
    parts = step.get_params() if hasattr(step, "get_params") else {}
    if "score_func" in parts or any(map(learns_from_labels, parts.values())):
        return True
    if hasattr(step, "__sklearn_tags__") and get_tags(step).target_tags.required:
        return True
    return any(_reads_labels(getattr(type(step), name, None)) for name in ("fit", "fit_transform"))


def _reads_labels(method: Any) -> bool:
    """Whether a method of another library ever reads its argument after X."""
    function = inspect.unwrap(method)
    if not inspect.isfunction(function) or function.__module__.startswith("sklearn."):
        return False
    code = function.__code__
    if code.co_argcount < 3:
        return False
    labels, reads = code.co_varnames[2], ("LOAD_FAST", "LOAD_DEREF", "LOAD_CLOSURE")
    # From Python 3.13 on, one instruction may read two variables.
    read = (one.argval for one in dis.get_instructions(code) if one.opname.startswith(reads))
    return any(labels in (names if isinstance(names, tuple) else [names]) for names in read)
