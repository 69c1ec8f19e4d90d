"""Rows that are so plainly spoilt that no model may learn from them, found without a model.

A subspace that learns from many rows with one fault takes that fault for a direction of the class.
"""

import numpy as np

from ..._arrays import Array, Floats, row_blocks, thinned
from ...fitting import Rows

# A cell is gross beyond the first number of its column's robust deviations. A row is, if the
# logarithm of its length or of its distance from its class lies beyond the second.
_CELL_DEVIATIONS, _ROW_DEVIATIONS = 10, 4
# Real classes have long tails and odd forms, so gross rows must also be so many times as far out as
# the rows before them. Over this share of all can be a kind of sample, so they need a wide gap.
_GAP, _MANY, _WIDE_GAP = 2, 0.12, 10
# Medians and deviations are taken from about so many rows of a class, and so many of all.
_CLASS_ROWS, _POOLED_ROWS = 100, 1000
# The median absolute deviation of normal values is this share of their standard deviation.
_MEDIAN_DEVIATION = 0.6745
# Logarithms of lengths that vary less than this, as those of unit rows do, are all but equal.
_LEAST_DEVIATION = 0.02


def grossness(rows: Rows) -> Floats:
    """For each row, a figure that is above 1 if the row is gross."""
    centres = np.zeros((len(rows.classes) + 1, rows.X.shape[1]))
    centres[:] = _median(thinned(rows.X, _POOLED_ROWS))
    for code, members in enumerate(rows.members):
        if len(members) > 2:
            centres[code] = _median(rows.X[thinned(members, _CLASS_ROWS)])
    some = thinned(np.arange(len(rows)), _POOLED_ROWS)
    gaps = np.nan_to_num(abs(rows.X[some] - centres[rows.codes[some]]))
    deviations = _median(gaps) / _MEDIAN_DEVIATION
    # A column that mostly has one value is sparse, and any usual value may turn up in it.
    sparse = np.mean(gaps == 0, axis=0) > 0.25
    deviations[sparse] = np.maximum(deviations[sparse], np.median(gaps.max(axis=1)) or np.inf)
    cells, distances, lengths = np.empty((3, len(rows)))
    for block in row_blocks(*rows.X.shape):
        values = rows.X[block].astype(float)
        scaled = np.nan_to_num(abs(values - centres[rows.codes[block]]) / deviations)
        cells[block], distances[block] = scaled.max(axis=1), np.linalg.norm(scaled, axis=1)
        lengths[block] = np.linalg.norm(np.nan_to_num(values), axis=1)
    # Rows of many heavy-tailed columns all have some far cell.
    cells /= max(_CELL_DEVIATIONS, 3 * np.median(cells))
    distances, lengths = _standardised(distances, rows), abs(_standardised(lengths, rows))
    return np.max(
        list(map(_beyond_a_gap, [cells, distances / _ROW_DEVIATIONS, lengths / _ROW_DEVIATIONS])),
        axis=0,
    )


def _beyond_a_gap(figures: Floats) -> Floats:
    """The figures above 1 that stand well clear of all lower ones, and 0 for the others."""
    ascending = np.sort(figures)
    gaps = np.where(np.arange(1, len(figures))[::-1] > _MANY * len(figures), _WIDE_GAP, _GAP)
    clear = ascending[1:][(ascending[1:] > 1) & (ascending[1:] > gaps * ascending[:-1])]
    return np.where(figures >= clear.min(initial=np.inf), figures, 0.0)


def _median(X: Array) -> Floats:
    if not (gaps := np.isnan(X)).any():
        return np.median(X, axis=0).astype(float)
    return np.ma.median(np.ma.masked_array(X, gaps), axis=0).filled(0).astype(float)


def _standardised(values: Floats, rows: Rows) -> Floats:
    logs = np.log(values + 1e-6 * np.median(values) + 1e-300)
    centred = logs - np.median(logs)
    for members in rows.members:
        if len(members) > 2:
            centred[members] = logs[members] - np.median(logs[members])
    return centred / max(np.median(abs(centred)) / _MEDIAN_DEVIATION, _LEAST_DEVIATION)
