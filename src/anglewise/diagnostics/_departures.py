"""Which values of a table's row are out of line with its other values.

A subspace of a few columns follows one wrong value, and so spreads it over all residuals. Here each
column is predicted from the others, by the class's covariance.
"""

from collections.abc import Callable

import numpy as np

from .._arrays import Floats
from ..fitting import Summary

# A value is called unusual beyond so many deviations, which few of a thousand columns reach.
UNUSUAL_DEVIATIONS = 4
# A covariance of more columns than this is poorly known, and the residuals are sharp enough.
MOST_COLUMNS = 100
# The covariance of the largest classes, up to the first number, counts for so many rows of each.
_POOLED_CLASSES, _POOLED_ROWS = 50, 20
# Each column keeps at least this share of its variance for itself, and more if rows are few.
_LEAST_OWN_SHARE = 0.002


def departures(
    summary: Summary, code: int, row: Floats, mapped: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Each value less what the other values predict, and the standard deviation of that.

    The clearest departure is mended first, so that it does not make the others look wrong.
    `mapped` takes changes of the model's features into the user's columns.
    """
    covariance, gap = _covariance(summary, code, mapped), mapped(row - summary.means[[code]])[0]
    found, deviations, trusted = np.zeros(len(gap)), np.zeros(len(gap)), np.arange(len(gap))
    while trusted.size:
        precision = np.linalg.inv(covariance[np.ix_(trusted, trusted)])
        found[trusted] = precision @ gap[trusted] / precision.diagonal()
        deviations[trusted] = precision.diagonal() ** -0.5
        unusual = abs(found / deviations)[trusted]
        if unusual.max() <= UNUSUAL_DEVIATIONS:
            break
        trusted = np.delete(trusted, unusual.argmax())
    return found, deviations


def _covariance(summary: Summary, code: int, mapped: Callable[[Floats], Floats]) -> Floats:
    width, freedoms = summary.means.shape[1], summary.freedoms(1)

    def scatter(code: int) -> Floats:
        even = np.sqrt(summary.unsketched[code] / width) * np.eye(width)
        rows = mapped(np.vstack([summary.sketches[code], even]))
        return rows.T @ rows

    largest = np.argsort(-summary.counts, kind="stable")[:_POOLED_CLASSES]
    pooled = np.sum(list(map(scatter, largest)), axis=0) / (freedoms[largest].sum() or 1.0)
    unit = summary.masses[code] / summary.counts[code]
    covariance = (scatter(code) + _POOLED_ROWS * unit * pooled) / (
        freedoms[code] + _POOLED_ROWS * unit
    )
    variances = covariance.diagonal()
    variances = np.where(variances > 0, variances, np.median(variances) or variances.max() or 1.0)
    share = _LEAST_OWN_SHARE + (width / summary.counts[largest].sum()) ** 2
    return covariance + np.diag(min(share, 1) * variances)
