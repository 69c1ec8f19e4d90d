"""The one step that is taken when no label can check it: undoing a common shift or gains.

It is safe for two reasons together. The rows lay far from every class, and afterwards lie about as
near as training rows did, so the change was that and little else. And they vary in the ways that
the classes differ, so they are not the rows of one class, which would fit any class once moved.
"""

import numpy as np

from .._fit import Fit
from .._self_training import excess_distance, is_shifted
from .._summary import Summary
from ._alignment import KINDS, Alignment
from ._field_shape import class_spread
from ._old_rows import codes_in
from ._pool import Pool

# Fewer samples give too rough a mean.
_LEAST_SAMPLES = 10
# Rows of a single class have under this share of the spread that the classes had in training.
_LEAST_CLASS_SPREAD = 0.3
# An alignment explains a change if it leaves under this share of the excess distance.
_UNEXPLAINED_SHARE = 0.05
# Shares of the classes are estimated from the aligned rows, and the rows aligned again, so often.
_ROUNDS = 3


def safe_alignment(fit: Fit, old: Summary, pool: Pool) -> Alignment:
    """The kind is "none" unless the change can be undone safely."""
    rows, nothing = pool.rows, Alignment.nothing(fit.model.n_features)
    if len(np.unique(rows.units)) < _LEAST_SAMPLES or not is_shifted(fit, rows.X, rows.units):
        return nothing
    if class_spread(fit, rows.X) < _LEAST_CLASS_SPREAD:
        return nothing
    before, explaining = excess_distance(fit, rows.X) - 1, []
    for kind in KINDS[1:]:
        alignment = Alignment.of(kind, old, rows.X, None)
        for _ in range(_ROUNDS):
            predicted = codes_in(old, fit)[fit.scorer.winners(alignment.undone(rows.X))]
            alignment = Alignment.of(kind, old, rows.X, predicted)
        undone = alignment.undone(rows.X)
        # Gains can bring rows nearer just by shrinking them, so too near counts as left over too.
        left = abs(excess_distance(fit, undone) - 1)
        is_ordinary = kind == "shift" and not is_shifted(fit, undone, rows.units)
        if left < _UNEXPLAINED_SHARE * before or is_ordinary:
            explaining.append((left, alignment))
    return min(explaining, key=lambda pair: pair[0], default=(0, nothing))[1]
