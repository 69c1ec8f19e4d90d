"""Made-up rows that are like fresh ones, on which saving and export measure their rounding."""

import numpy as np

from ..arrays import Floats
from ..labels import rows_by_code
from ..summaries import Summary
from ._model import SubspaceModel

# The largest rounding error among so many rows is near that among all ordinary ones.
_LEAST_PROBES = 200


def probe_rows(model: SubspaceModel, summary: Summary, n_rows: int = 0) -> Floats:
    """At least so many rows. A rare class is drawn as often as a common one.

    They follow the summary, since a model through the origin does not know where its rows lie.
    The model's noise takes them out of the span of the training rows.
    """
    rng = np.random.default_rng(0)
    codes = rng.choice(np.flatnonzero(summary.counts), max(n_rows, _LEAST_PROBES))
    rows = rng.normal(scale=np.sqrt(model.noise_variance), size=(len(codes), model.n_features))
    if model.whitener is not None:
        rows = model.whitener.inverse_transform(rows)
    for code, own in rows_by_code(codes):
        factor = summary.sketches[code] / np.sqrt(summary.masses[code])
        rows[own] += summary.means[code] + rng.normal(size=(len(own), len(factor))) @ factor
    return rows
