"""Subspaces as points: the distances within and between lists of them, and their mean."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats, Integers, as_columns, row_blocks
from ._angles import angles_between_bases
from ._bases import basis_of
from ._distances import METRICS

# Cosines give a distance to 1e-15 over its size. Under this it is taken from the sines as well.
_NEAR = 0.01
# A quick basis spans the columns to 1e-16 times their condition number, which is at most this.
_QUICK_CONDITION = 100


def pairwise_distances(
    bases: Iterable[ArrayLike], others: Iterable[ArrayLike] | None = None, metric: str = "chordal"
) -> Floats:
    """The distance of each subspace in one list from each in another.

    The result suits scikit-learn's `metric="precomputed"`. Tiny distances are as exact as those of
    `chordal_distance` and its like. A subspace is at distance 0 from any that contains it.

    Parameters
    ----------
    bases : list of array-like of shape (n_features, rank)
        The columns of each span a subspace. The ranks may differ.
    others : list of array-like of shape (n_features, rank), optional
        By default `bases` again. The result is then symmetric, with 0 on its diagonal.
    metric : {"chordal", "geodesic", "max_correlation", "min_correlation"}, default="chordal"

    Returns
    -------
    ndarray of shape (len(bases), len(others))

    Examples
    --------
    >>> plane, line = [[1, 0], [0, 1], [0, 0]], [[3], [0], [4]]
    >>> pairwise_distances([plane, line]).round(4)
    array([[0. , 0.8],
           [0.8, 0. ]])
    """
    if metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(map(repr, METRICS))}, not {metric!r}.")
    first = _spanning_sets(bases, "bases")
    second = first if others is None else _spanning_sets(others, "others", len(first[0]))
    quick = _quick_bases(first, "bases")
    quick_others = None if others is None else _quick_bases(second, "others")
    of_overlaps = _chordal if metric == "chordal" else _from_cosines(METRICS[metric])
    distances = _over_pairs(quick, quick_others, of_overlaps)

    rows, columns = _near_pairs(distances, others is None)
    exact = {row: basis_of(first[row], "bases") for row in set(rows)}
    exact_others = {column: basis_of(second[column], "others") for column in set(columns)}
    for row, column in zip(rows, columns, strict=True):
        angles = angles_between_bases(exact[row], exact_others[column])
        distances[row, column] = METRICS[metric](angles)
    return distances if others is not None else _mirrored(distances)


def mean_subspace(bases: Iterable[ArrayLike], rank: int | None = None) -> Floats:
    """The subspace that lies nearest to all of these: the flag mean of Draper et al. (2014).

    At a given rank it has the most of their summed squared cosines. Among subspaces of one rank, it
    therefore has the least sum of squared chordal distances.

    Parameters
    ----------
    bases : list of array-like of shape (n_features, rank)
    rank : int, optional
        By default the median of their ranks, rounded down.

    Returns
    -------
    ndarray of shape (n_features, rank)
        Orthonormal columns. The direction that they share most comes first.

    Examples
    --------
    >>> abs(mean_subspace([[[1], [0.1]], [[-1], [0.1]]])).round(4)
    array([[1.],
           [0.]])
    """
    sets = _spanning_sets(bases, "bases")
    exact = [_nonempty_basis(columns, f"bases[{k}]") for k, columns in enumerate(sets)]
    if rank is None:
        rank = int(np.median([basis.shape[1] for basis in exact]))
    joined = np.hstack(exact)
    directions, weights, _ = np.linalg.svd(joined, full_matrices=False)
    span = np.count_nonzero(weights > max(joined.shape) * np.spacing(weights[0]))
    if not isinstance(rank, Integral) or isinstance(rank, bool) or not 1 <= rank <= span:
        raise ValueError(
            f"rank must be a whole number from 1 to {span}, the dimensions that the subspaces span "
            f"together; not {rank!r}."
        )
    return directions[:, :rank]


def smallest_angles(bases: Sequence[Floats]) -> Floats:
    """The smallest principal angle of every two orthonormal bases; π/2 where one is empty."""
    smallest = _from_cosines(lambda angles: angles.min(axis=-1, initial=np.pi / 2))
    angles = _over_pairs(bases, None, smallest)
    for row, column in zip(*_near_pairs(angles, True), strict=True):
        angles[row, column] = angles_between_bases(bases[row], bases[column])[0]
    return _mirrored(angles)


def _spanning_sets(
    bases: Iterable[ArrayLike], name: str, length: int | None = None
) -> list[Floats]:
    if getattr(bases, "ndim", 3) == 2:
        raise ValueError(f"{name} must be a list of matrices, and is one matrix. Give [{name}].")
    sets = [as_columns(basis, f"{name}[{k}]") for k, basis in enumerate(bases)]
    if not sets:
        raise ValueError(f"{name} holds no subspace.")
    length = length or len(sets[0])
    for k, columns in enumerate(sets):
        if len(columns) != length:
            raise ValueError(
                f"The subspaces lie in different spaces: the vectors of bases[0] have {length} "
                f"entries, and those of {name}[{k}] have {len(columns)}. Give one vector a column."
            )
    return sets


def _nonempty_basis(columns: Floats, name: str) -> Floats:
    basis = basis_of(columns, name)
    if not basis.shape[1]:
        raise ValueError(f"{name} has dimension 0, so it makes no angles.")
    return basis


def _quick_bases(sets: Sequence[Floats], name: str) -> list[Floats]:
    """Columns that are far from dependent become orthonormal by their Gram matrix, taken twice."""
    found: dict[int, Floats] = {}
    for places, stack in _stacks(sets):
        if not 0 < stack.shape[1] <= stack.shape[2]:
            continue
        stack /= np.maximum(np.abs(stack).max(axis=2, keepdims=True), np.finfo(float).tiny)
        for _ in range(2):
            values, vectors = np.linalg.eigh(stack @ stack.mT)
            is_tame = values[:, 0] * _QUICK_CONDITION**2 > values[:, -1]
            places = places[is_tame]
            stack = (vectors[is_tame] / np.sqrt(values[is_tame, None])).mT @ stack[is_tame]
        found.update(zip(places.tolist(), stack.mT, strict=True))
    return [
        found[k] if k in found else _nonempty_basis(columns, f"{name}[{k}]")
        for k, columns in enumerate(sets)
    ]


def _stacks(matrices: Sequence[Floats]) -> Iterator[tuple[Integers, Floats]]:
    """The places of some matrices of one width, and their transposes as one array."""
    widths = np.array([matrix.shape[1] for matrix in matrices])
    for width in np.unique(widths):
        places = np.flatnonzero(widths == width)
        # The products of two such stacks take at most 32 MB.
        for block in row_blocks(len(places), width, cells=2**11):
            yield places[block], np.array([matrices[k].T for k in places[block]])


def _over_pairs(
    bases: Sequence[Floats], others: Sequence[Floats] | None, measure: Callable[[Floats], Floats]
) -> Floats:
    """`measure` takes the products of orthonormal bases. Without `others`, each pair comes once."""
    found = np.zeros((len(bases), len(others or bases)))
    stacks = list(_stacks(bases))
    other_stacks = stacks if others is None else list(_stacks(others))
    for number, (rows, first) in enumerate(stacks):
        vectors = first.reshape(-1, first.shape[2])
        for columns, second in other_stacks[number if others is None else 0 :]:
            products = vectors @ second.reshape(-1, second.shape[2]).T
            values = measure(products.reshape(*first.shape[:2], *second.shape[:2]).swapaxes(1, 2))
            found[np.ix_(rows, columns)] = values
            if others is None:
                found[np.ix_(columns, rows)] = values.T
    return found


def _chordal(products: Floats) -> Floats:
    """The squared cosines sum to the squared entries, so this needs no decomposition."""
    squared_cosines = np.einsum("...ij,...ij->...", products, products)
    return np.sqrt(np.maximum(min(products.shape[-2:]) - squared_cosines, 0))


def _from_cosines(of_angles: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    def measure(products: Floats) -> Floats:
        return of_angles(np.arccos(np.minimum(np.linalg.svd(products, compute_uv=False), 1)))

    return measure


def _near_pairs(distances: Floats, is_symmetric: bool) -> tuple[Array, ...]:
    near = distances < _NEAR
    return np.nonzero(np.triu(near, 1) if is_symmetric else near)


def _mirrored(distances: Floats) -> Floats:
    upper = np.triu(distances, 1)
    return upper + upper.T
