"""Which features have a mean in the field that chance does not explain.

Features vary together, so a few directions of the training rows explain most of a chance difference
between two means. A small change of a few features shows in what those directions leave over. They
are fitted robustly, so that the changed features do not draw them away.
"""

from typing import NamedTuple

import numpy as np
from scipy import stats

from .._arrays import Floats
from ..fitting import Summary, leading_eigenpairs, tuning

# So many directions hold the common variation of spectra and images. They come from up to so many
# rows of the training sketches.
_DIRECTIONS, _MOST_ROWS = 20, 500
# The robust fit takes so many rounds, and halves the weight of a feature so many deviations out.
_ROUNDS, _HALF_WEIGHT = 12, 2.5
# A variance from few rows is drawn towards that of the training rows, as if by so many of them.
_PRIOR_ROWS = 5


class Variation(NamedTuple):
    """How training rows vary within their classes.

    Attributes
    ----------
    deviations : ndarray of shape (n_features,)
        Of each feature, as far as the sketches hold it.
    scales : ndarray of shape (n_features,)
        The same, but never 0. The rest is in these units.
    directions : ndarray of shape (k, n_features)
    variances, rest : ndarray
        Along each direction, and of each feature beyond them.
    """

    deviations: Floats
    scales: Floats
    directions: Floats
    variances: Floats
    rest: Floats

    @classmethod
    def of(cls, summary: Summary) -> "Variation":
        freedom = float(summary.freedoms(1).sum()) or 1.0
        squares = sum(np.einsum("nd,nd->d", rows, rows) for rows in summary.sketches) / freedom
        if summary.pooled is not None:
            squares = summary.pooled.diagonal / freedom
        usual = np.median(squares[squares > 0]) if squares.any() else 1.0
        scales = np.sqrt(np.where(squares > 0, squares, tuning.VARIANCE_FLOOR * usual))
        depth = max(_MOST_ROWS // len(summary.sketches), 1)
        rows = np.vstack([sketch[:depth] for sketch in summary.sketches[:_MOST_ROWS]]) / scales
        return cls(np.sqrt(squares), scales, *_principal(rows))
