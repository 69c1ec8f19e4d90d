"""Low-rank sketches: a few rows that carry the leading directions of many."""

import numpy as np

from .._arrays import Floats

# Products of rows resolve energies down to about this share of the largest.
RESOLUTION = 1e-14

# Up to this many rows or features, a full eigendecomposition is cheap enough.
_SMALL = 320


def leading_eigenpairs(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues that stand above rounding, largest first, and their vectors."""
    energies, vectors = np.linalg.eigh(gram)
    count = np.count_nonzero(energies > RESOLUTION * energies.max(initial=0.0))
    return energies[::-1][:count], np.ascontiguousarray(vectors[:, ::-1][:, :count])


def factor_of_scatter(scatter: Floats) -> Floats:
    """Rows F, as few as possible, with FᵀF equal to the scatter matrix."""
    # Working on correlations keeps the features whose units are small.
    scales = np.sqrt(np.diag(scatter))
    divisors = np.where(scales > 0, scales, 1.0)
    energies, vectors = leading_eigenpairs(scatter / divisors / divisors[:, None])
    return (vectors * np.sqrt(energies)).T * scales


def sketch(
    deviations: Floats, size: int, *, mean_row: Floats | None = None, rough: bool = False
) -> Floats:
    """At most `size` rows whose scatter is the leading part of that of `deviations`.

    The first quarter of the directions is accurate, or nearly so if `rough`; the others are there
    for later merges. With `mean_row`, √n times the mean, they are those of the uncentred rows.
    """
    n_rows, n_features = deviations.shape
    small = max(_SMALL, 2 * size)
    if n_features < n_rows and n_features <= small:
        deviations = factor_of_scatter(deviations.T @ deviations)
    whole = len(deviations) <= size
    rows = deviations if mean_row is None or whole else np.vstack([mean_row, deviations])
    if len(deviations) <= small:
        mixtures = leading_eigenpairs(rows @ rows.T)[1][:, :size]
    else:
        mixtures = _krylov_mixtures(rows, size, steps=4 if rough else 6)
    if rows is not deviations:
        mixtures = _orthonormal(_orthonormal(mixtures[1:]))
    return mixtures.T @ deviations


def _krylov_mixtures(rows: Floats, size: int, steps: int) -> Floats:
    """The leading left singular vectors, by block Lanczos from a seeded random start."""
    width = size // 4 + 8
    probes = np.random.default_rng(0).standard_normal((width, rows.shape[1]))
    space, mixed = np.empty((len(rows), 0)), []
    for _ in range(steps):
        block = (probes @ rows.T).T
        for _ in range(2):
            lengths = np.linalg.norm(block, axis=0)
            block = block - space @ (space.T @ block)
            # A column that shrinks to rounding error shows that the rows hold nothing more.
            block = _orthonormal(block[:, np.linalg.norm(block, axis=0) > RESOLUTION * lengths])
        space = np.hstack([space, block])
        probes = block.T @ rows
        mixed.append(probes)
    reached = np.vstack(mixed)
    return space @ leading_eigenpairs(reached @ reached.T)[1][:, :size]


def _orthonormal(columns: Floats) -> Floats:
    """Several times faster than QR; a second application removes the first one's rounding."""
    gram = columns.T @ columns
    lengths = np.sqrt(np.diag(gram))
    lengths = np.where(lengths > 0, lengths, 1.0)
    energies, turn = leading_eigenpairs(gram / lengths / lengths[:, None])
    return columns @ (turn / np.sqrt(energies) / lengths[:, None])
