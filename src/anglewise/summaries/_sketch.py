"""Low-rank sketches: a few rows that carry the leading directions of many."""

import numpy as np

from ..arrays import Floats, column_squares, namespace, to_device_of, to_host
from ._whitener import Whitener

# Products of rows resolve energies down to about this share of the largest.
RESOLUTION = 1e-14
# With sketches of twice the rank, a trial was 4.9 points off the exact fit; with four times, 0.3.
SKETCH_ROWS_PER_RANK = 4
# Up to this many rows or features, a full eigendecomposition is as cheap as Lanczos.
_EXACT_SKETCH_WIDTH = 320
# So many steps settle the leading directions.
_LANCZOS_STEPS = 6
# So many are enough to compare candidates.
_ROUGH_LANCZOS_STEPS = 4
# The last of the wanted directions converge sooner with so many more in each block.
_LANCZOS_SPARE_VECTORS = 8


def leading_eigenpairs(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that stand above rounding, largest first, and their vectors."""
    xp = namespace(gram)
    energies, vectors = xp.linalg.eigh(gram)
    found = to_host(energies)
    order = to_device_of(gram, np.flatnonzero(found > RESOLUTION * found.max(initial=0.0))[::-1])
    return xp.take(energies, order, axis=0), xp.take(vectors, order, axis=1)


def _factor_of_scatter(scatter: Floats) -> Floats:
    """Rows F, as few as possible, with FᵀF equal to the scatter matrix."""
    xp = namespace(scatter)
    # Working on correlations keeps the features whose units are small.
    scales = _divisors(xp.linalg.diagonal(scatter))
    energies, vectors = leading_eigenpairs(scatter / scales / scales[:, None])
    return (vectors * xp.sqrt(energies)).T * xp.sqrt(xp.linalg.diagonal(scatter))


def sketch(
    deviations: Floats,
    size: int,
    mean_row: Floats | None = None,
    whitener: Whitener | None = None,
    rough: bool = False,
) -> Floats:
    """At most `size` rows whose scatter is the leading part of that of `deviations`.

    The first quarter of the directions is accurate, or nearly so if `rough`; the others are there
    for later merges. With `mean_row`, √n times the mean, they are those of the uncentred rows. With
    a `whitener` they are those that lead after whitening, though the sketch is of the raw rows.
    """
    xp = namespace(deviations)
    n_rows, n_features = deviations.shape
    small = max(_EXACT_SKETCH_WIDTH, 2 * size)
    if n_features < n_rows and n_features <= small:
        deviations = _factor_of_scatter(deviations.T @ deviations)
    if deviations.shape[0] <= size and rough:
        return deviations
    if deviations.shape[0] <= size:
        # Nothing is lost, but a model file must not hold the rows themselves.
        even = deviations / _divisors(column_squares(deviations))
        return leading_eigenpairs(even @ even.T)[1].T @ deviations
    rows = deviations if mean_row is None else xp.concat([mean_row[None, :], deviations])
    if whitener is not None:
        rows = whitener.transform(rows)
    if deviations.shape[0] <= small:
        mixtures = _first_columns(leading_eigenpairs(rows @ rows.T)[1], size)
    else:
        steps = _ROUGH_LANCZOS_STEPS if rough else _LANCZOS_STEPS
        mixtures = _krylov_mixtures(rows, size, steps)
    if mean_row is not None:
        mixtures = _orthonormal(_orthonormal(mixtures[1:, :]))
    return mixtures.T @ deviations


def _krylov_mixtures(rows: Floats, size: int, steps: int) -> Floats:
    """The leading left singular vectors, by block Lanczos from a seeded random start."""
    xp = namespace(rows)
    width = size // SKETCH_ROWS_PER_RANK + _LANCZOS_SPARE_VECTORS
    probes = to_device_of(rows, np.random.default_rng(0).standard_normal((width, rows.shape[1])))
    space = rows[:, :0]
    mixed = []
    for _ in range(steps):
        block = (probes @ rows.T).T
        for _ in range(2):
            lengths = xp.linalg.vector_norm(block, axis=0)
            block = block - space @ (space.T @ block)
            # A column that shrinks to rounding error shows that the rows hold nothing more.
            real = xp.linalg.vector_norm(block, axis=0) > RESOLUTION * lengths
            block = _orthonormal(block.T[real].T)
        space = xp.concat([space, block], axis=1)
        probes = block.T @ rows
        mixed.append(probes)
    reached = xp.concat(mixed)
    return space @ _first_columns(leading_eigenpairs(reached @ reached.T)[1], size)


def _orthonormal(columns: Floats) -> Floats:
    """Several times faster than QR; a second application removes the first one's rounding."""
    xp = namespace(columns)
    gram = columns.T @ columns
    lengths = _divisors(xp.linalg.diagonal(gram))
    energies, turn = leading_eigenpairs(gram / lengths / lengths[:, None])
    return columns @ (turn / xp.sqrt(energies) / lengths[:, None])


def _divisors(squares: Floats) -> Floats:
    """Square roots, with 1 in place of 0."""
    xp = namespace(squares)
    return xp.sqrt(xp.where(squares > 0, squares, xp.ones_like(squares)))


def _first_columns(matrix: Floats, count: int) -> Floats:
    # The array API leaves a slice past the end undefined.
    return matrix[:, : min(count, matrix.shape[1])]
