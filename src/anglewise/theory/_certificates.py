"""Sufficient conditions for the error to vanish with the noise, over all pairs of classes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats, frozen
from ..geometry import angles_between_bases, padded_stack, smallest_angles
from ..model import SubspaceModel
from ._chernoff import checked_alphas
from ._conditions import PairConditions
from ._floor import TOLERANCE, floors, require_tolerance
from ._pairs import pairs_of, require_comparable, require_zero_means

# A lead in energy of this size is far beyond the tolerance on angles, and beyond rounding.
_CLEAR_LEAD = 1e-6


@dataclass(frozen=True, eq=False)
class FloorConditions:
    """Theorem 2 and its corollaries. A class whose true prior is 0 counts only as a rival.

    Attributes
    ----------
    certified : bool
        Corollary 1: the error vanishes with the noise. False means "not certified", not "fails".
    conditions_hold : bool
        Whether (16) and (17) hold for every pair.
    certified_by_angles : bool or None
        Corollary 2, repaired; None if a rank is 0.
    certified_by_orthogonality : bool
        The test (28) of the diagonal case.
    bound_exponent, constant : float or None
        d and A of (19): the bound tends to A·(σ²)^d. None unless the conditions hold.
    true_exponent : float or None
        The exponent of the error itself; 0 if it has a floor; None if it vanishes uncertified.
        For unequal assumed ranks it rests on an asymptotic argument, not on a full proof.
    pairs : mapping
        `pairs[i, j]` has the detail for the true class at position i and the rival at j.
    """

    certified: bool
    conditions_hold: bool
    certified_by_angles: bool | None
    certified_by_orthogonality: bool
    bound_exponent: float | None
    constant: float | None
    true_exponent: float | None
    pairs: Mapping[tuple[int, int], PairConditions] = field(repr=False)


@dataclass(frozen=True, eq=False)
class RotationTest:
    """Example 1.

    Attributes
    ----------
    tolerated : ndarray of shape (n_classes, n_classes)
        1 − δ: one less the cosine of the smallest angle between two true subspaces.
    rotations : ndarray of shape (n_classes,)
        ε: the least ‖I − Q‖₂ of a rotation Q from a true subspace to its assumed one. Infinite
        if their ranks differ.
    certified : bool
        (33): for every pair, the two rotations sum to less than is tolerated.
    """

    tolerated: Floats
    rotations: Floats
    certified: bool


def floor_conditions(
    true: SubspaceModel,
    assumed: SubspaceModel,
    *,
    alpha: ArrayLike | None = None,
    tol: float = TOLERANCE,
) -> FloorConditions:
    """Whether, and how fast, the error vanishes with the noise; Theorem 2 of Sokolić et al.

    For zero means only. Unequal noise variances go to zero in proportion, and σ² is the true one.

    Parameters
    ----------
    true, assumed : SubspaceModel
    alpha : float or array-like of shape (n_classes, n_classes), optional
        Affects only `bound_exponent` and `constant`. By default, one for each pair at which the
        expansion is proved and, if any does, has a positive exponent.
    tol : float, default=1e-8
        Sines and cosines of at most this count as zero.

    Returns
    -------
    record with `certified`, `bound_exponent`, `true_exponent`, `pairs` and more

    Examples
    --------
    >>> true = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.01)
    >>> assumed = SubspaceModel.from_factors([[[1, 0], [0, 1]], [[0], [1]]], 0.01)
    >>> found = floor_conditions(true, assumed, alpha=0.125)
    >>> found.certified, found.bound_exponent, round(found.true_exponent, 9)
    (True, 0.0625, 0.5)
    """
    require_comparable(true, assumed)
    require_zero_means("Theorem 2", true, assumed)
    require_tolerance(tol)
    details = dict(pair_conditions(true, assumed, checked_alphas(alpha, len(true.classes)), tol))
    counted = {codes: pair for codes, pair in details.items() if true.priors[codes[0]] > 0}
    pairs = counted.values()

    exponent = _least([pair.bound_exponent for pair in pairs])
    constant = None
    if exponent is not None:
        constant = sum(
            float(true.priors[i]) * (pair.constant or 0.0)
            for (i, _), pair in counted.items()
            if (pair.bound_exponent or 0.0) <= exponent + 1e-12
        )
    true_exponent = _least([pair.true_exponent for pair in pairs])
    if true_exponent is None and (true.priors @ floors(true, assumed, tol)).any():
        true_exponent = 0.0
    by_angles = all(pair.certified_by_angles for pair in pairs)
    return FloorConditions(
        certified=all(pair.certified for pair in pairs),
        conditions_hold=all(pair.conditions_hold for pair in pairs),
        certified_by_angles=by_angles if true.ranks.all() and assumed.ranks.all() else None,
        certified_by_orthogonality=all(pair.certified_by_orthogonality for pair in pairs),
        bound_exponent=exponent,
        constant=constant,
        true_exponent=true_exponent,
        pairs=MappingProxyType(details),
    )


def rotation_test(true: SubspaceModel, assumed: SubspaceModel) -> RotationTest:
    """How far the subspaces may turn without an error floor; Example 1 of Sokolić et al.

    For zero means only. Equation (32) needs the smallest angle, d_max, where it prints d_min.

    Parameters
    ----------
    true, assumed : SubspaceModel

    Returns
    -------
    record with `tolerated`, `rotations` and `certified`

    Examples
    --------
    >>> true = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.01)
    >>> assumed = SubspaceModel.from_factors([[[1], [0.3]], [[0], [1]]], 0.01)
    >>> found = rotation_test(true, assumed)
    >>> found.rotations.round(2), found.certified
    (array([0.29, 0.  ]), True)
    """
    require_comparable(true, assumed)
    require_zero_means("Example 1", true, assumed)
    turns = np.array(
        [
            angles_between_bases(ours, theirs).max(initial=0.0)
            for ours, theirs in zip(true.bases, assumed.bases, strict=True)
        ]
    )
    rotations = np.where(true.ranks == assumed.ranks, 2 * np.sin(turns / 2), np.inf)
    tolerated = 2 * np.sin(smallest_angles(true.bases) / 2) ** 2
    safe = (tolerated > rotations[:, None] + rotations + 1e-14) | np.eye(len(turns), dtype=bool)
    return RotationTest(frozen(tolerated), frozen(rotations), bool(safe.all() and true.ranks.all()))


def pair_conditions(
    true: SubspaceModel,
    assumed: SubspaceModel,
    alphas: Floats | None = None,
    tol: float = TOLERANCE,
    wanted: Array | None = None,
) -> Iterator[tuple[tuple[int, int], PairConditions]]:
    """The positions of each pair's classes, and its conditions."""
    for pairs in pairs_of(true, assumed, wanted):
        for rival, padded in zip(pairs.rivals.tolist(), pairs.rival_bases, strict=True):
            codes = (pairs.code, rival)
            basis = padded[:, : assumed.bases[rival].shape[1]]
            alpha = None if alphas is None else float(alphas[codes])
            yield codes, PairConditions(true, assumed, codes, pairs.own_basis, basis, alpha, tol)


def all_certified(true: SubspaceModel, assumed: SubspaceModel) -> bool:
    """Whether Theorem 2 certifies every pair. Only pairs that a quick test leaves open are built.

    If every true direction of a class has clearly more energy in its own assumed subspace than in
    a rival's, W_ij is empty and the matrix in (17) is positive definite, which certifies the pair.
    """
    stack = padded_stack(assumed.bases)
    n_classes = len(assumed.classes)
    for code, basis in enumerate(true.bases):
        overlaps = (stack.reshape(-1, len(basis)) @ basis).reshape(*stack.shape[:2], basis.shape[1])
        doubtful = np.arange(n_classes) != code
        if basis.size:
            own = overlaps[code].T @ overlaps[code]
            # The sum of squares bounds a rival's largest energy, and costs no decomposition.
            least = np.linalg.eigvalsh(own)[0] - np.einsum("crk,crk->c", overlaps, overlaps)
            doubtful &= least <= _CLEAR_LEAD
            rivals = overlaps[doubtful]
            doubtful[doubtful] = np.linalg.eigvalsh(own - rivals.mT @ rivals)[:, 0] <= _CLEAR_LEAD
        if doubtful.any():
            wanted = np.outer(np.arange(n_classes) == code, doubtful)
            if not all(pair.certified for _, pair in pair_conditions(true, assumed, wanted=wanted)):
                return False
    return True


def _least(exponents: list[float | None]) -> float | None:
    known = [exponent for exponent in exponents if exponent is not None]
    return min(known) if len(known) == len(exponents) else None
