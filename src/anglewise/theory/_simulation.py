"""The multi-class error by simulation."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from ..arrays import Integers, frozen, row_blocks
from ..labels import count_confusions, proportion_interval
from ..model import Seed, SubspaceModel
from ._pairs import nearest_subspace_limit, require_comparable


@dataclass(frozen=True, eq=False)
class SimulatedError:
    """The outcome of a simulation.

    Attributes
    ----------
    error : float
    low, high : float
        Its 95% Clopper-Pearson interval.
    confusions : ndarray of shape (n_classes, n_classes)
        Counts: row = true class, column = predicted class.
    """

    error: float
    low: float
    high: float
    confusions: Integers


def simulate_error(
    true: SubspaceModel,
    assumed: SubspaceModel,
    n_samples: int = 100_000,
    *,
    nearest: bool = False,
    random_state: Seed = 0,
) -> SimulatedError:
    """Draw rows from one model, and count the errors of the classifier that assumes another.

    Rows are drawn in blocks, and only in the span of the assumed bases and means, outside of
    which all classes score alike.

    Parameters
    ----------
    true, assumed : SubspaceModel
    n_samples : int, default=100_000
    nearest : bool, default=False
        Decide by the nearest subspace of `assumed`, not by its MAP rule.
    random_state : int, Generator, RandomState or None, default=0

    Returns
    -------
    record with `error`, `low`, `high` and `confusions`

    Examples
    --------
    >>> model = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.01)
    >>> found = simulate_error(model, model)
    >>> found.low < 0.0631 < found.high  # (2/π)·atan(σ/√(1 + σ²))
    True
    """
    require_comparable(true, assumed)
    if not isinstance(n_samples, Integral) or n_samples < 1:
        raise ValueError(f"n_samples must be a whole number from 1 up, not {n_samples!r}.")
    source, decider = _in_span(true, assumed)
    if nearest:
        decider = nearest_subspace_limit(decider)
    rng = np.random.default_rng(random_state)
    confusions = np.zeros((len(true.classes),) * 2, dtype=np.intp)
    for block in row_blocks(n_samples, source.n_features + 2):
        X, y = source.sample(block.stop - block.start, rng)
        confusions += count_confusions(y, decider.predict(X), len(confusions))
    errors = n_samples - int(np.trace(confusions))
    low, high = proportion_interval(errors, n_samples)
    return SimulatedError(errors / n_samples, low, high, frozen(confusions))


def _in_span(true: SubspaceModel, assumed: SubspaceModel) -> tuple[SubspaceModel, SubspaceModel]:
    """Both models in coordinates of the span, without whitener, and with positions for labels."""
    origin = assumed.means[0]
    gaps = (assumed.means - origin)[: len(assumed.means) if assumed.centered else 1]
    axes = np.linalg.qr(np.hstack([*assumed.bases, gaps.T]))[0]
    source, decider = (
        SubspaceModel.from_factors(
            [axes.T @ b * np.sqrt(v) for b, v in zip(model.bases, model.variances, strict=True)],
            model.noise_variance,
            means=(model.means - origin) @ axes,
            priors=model.priors,
        )
        for model in (true, assumed)
    )
    return source, decider
