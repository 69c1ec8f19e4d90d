"""A class of a few rows borrows from the others what its own rows cannot show.

The method is that of probabilistic linear discriminant analysis (Ioffe 2006). The class's mean is
drawn towards the middle of all classes, and it is taken to spread as the others do. Its subspace
has the leading directions of that spread, so the model keeps its rank and its one noise variance.
"""

import numpy as np

from ..arrays import Floats, Integers
from ..summaries import Summary, sketch

# From so many rows on, a class gains next to nothing by borrowing.
_ENOUGH_ROWS = 10
# A class is only swallowed by larger ones, so it borrows if it has under this share of their rows.
_SMALL_SHARE = 0.5
# The others' spread counts for so many rows of the class.
_BORROWED_ROWS = 3

Subspace = tuple[Floats, Floats, Floats]


def small_classes(sizes: Integers) -> Integers:
    """The codes of those that borrow, among classes with so many rows."""
    usual_size = np.average(sizes, weights=sizes)
    return np.flatnonzero((sizes > 0) & (sizes < min(_ENOUGH_ROWS, _SMALL_SHARE * usual_size)))


def borrowed_subspaces(
    summary: Summary, codes: Integers, rank: int, center: bool, noise_variance: float
) -> list[Subspace]:
    """The mean, the basis and the signal variances of each class with one of these codes."""
    sizes = summary.sizes[0]
    freedom = summary.freedoms(1).sum()
    pooled = sketch(np.vstack(summary.sketches), 2 * rank + 1) / np.sqrt(freedom)
    leading = np.linalg.svd(pooled, full_matrices=False)[2]
    middle = summary.means[sizes > 0].mean(axis=0)
    gaps = summary.means - middle
    # A baseline may vary far more within classes than between them, and a narrow peak far less. So
    # the leading directions of the spread and all others each get their own measure of trust.
    along = gaps @ leading.T @ leading
    parts = np.array([along, gaps - along])
    inside = np.vdot(pooled, pooled)
    within = np.array([inside, max(summary.energies.sum() / freedom - inside, 0)])
    between = np.square(parts[:, sizes > 0]).sum(axis=(1, 2)) / (np.count_nonzero(sizes) - 1)
    between -= within * np.mean(1 / sizes[sizes > 0])
    # However close the classes lie, the small one must stay apart from their middle.
    between = np.maximum(between, within / _ENOUGH_ROWS + np.finfo(float).tiny)

    found = []
    for code in codes:
        size = sizes[code]
        trust = between / (between + within / size)
        # The full trust would draw it nearer to the middle than classes lie (Louis 1984), where it
        # would take in the odd rows of all others.
        mean = middle + np.sqrt(trust) @ parts[:, code]
        own = summary.sketches[code] * np.sqrt(size / summary.masses[code])
        factor = np.vstack([own, np.sqrt(_BORROWED_ROWS) * pooled])
        factor /= np.sqrt(size - 1 + _BORROWED_ROWS)
        if not center:
            factor = np.vstack([mean, factor])
            mean = np.zeros(len(mean))
        _, lengths, directions = np.linalg.svd(factor, full_matrices=False)
        variances = lengths[:rank] ** 2 - noise_variance
        kept = np.flatnonzero(variances > 0)
        found.append((mean, directions[kept].T, variances[kept]))
    return found
