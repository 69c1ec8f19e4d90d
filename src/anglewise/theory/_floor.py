"""The error that remains as the noise goes to zero."""

from numbers import Real

import numpy as np

from ..arrays import Array, Floats
from ..model import SubspaceModel
from ._exact import PairwiseError, with_ties_broken
from ._forms import column_lengths, difference_forms, with_gaps
from ._pairs import Pairs, pairs_of, require_comparable
from ._tails import log_probabilities

# Relative sizes under this count as zero. It is the square root of float64's rounding.
TOLERANCE = 1e-8


def error_floor(
    true: SubspaceModel, assumed: SubspaceModel, *, tol: float = TOLERANCE
) -> PairwiseError:
    """The limit of `exact_error` as both noise variances go to zero, in proportion.

    In general it is the probability that a noise-free signal lies nearer to the competing assumed
    subspace, affine if there are means, than to its own. Where the two distances are always equal,
    terms of lower order decide: the noise, then the ranks, then the variances and priors.

    Parameters
    ----------
    true, assumed : SubspaceModel
    tol : float, default=1e-8
        Angles of at most this count as zero, as in `floor_conditions`.

    Returns
    -------
    record with `pairwise`, `lower` and `upper`

    Examples
    --------
    >>> true = SubspaceModel.from_factors([[[1, 0], [0, 1]], [[0], [1]]], 0.1)
    >>> assumed = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.1)
    >>> round(error_floor(true, assumed).upper, 9)
    0.25
    """
    require_comparable(true, assumed)
    require_tolerance(tol)
    return PairwiseError.of(floors(true, assumed, tol), true.priors)


def require_tolerance(tol: float) -> None:
    if not (isinstance(tol, Real) and 0 <= tol < 1):
        raise ValueError(f"tol must be a small angle, at least 0 and under 1, not {tol!r}.")


def floors(
    true: SubspaceModel, assumed: SubspaceModel, tol: float, wanted: Array | None = None
) -> Floats:
    """The pairwise floors; 0 for the pairs that are not wanted."""
    heights = np.zeros((len(true.classes),) * 2)
    ranks = assumed.ranks
    variances = assumed._padded_variances
    for pairs in pairs_of(true, assumed, wanted):
        spread = true.variances[pairs.code]
        factor = np.eye(len(pairs.own_gap), len(spread)) * np.sqrt(spread)
        own, theirs = with_gaps(factor, pairs)
        doubt = max(tol, 1e-14) * column_lengths(own, theirs)
        own_off = _off(own, pairs.own_basis)
        their_off = _off(theirs, pairs.rival_bases)
        # The floor has no unit, and fourth powers of the data's own could overflow.
        unit = np.sqrt(true.noise_variance)
        forms = difference_forms(
            own_off / unit, their_off / unit, np.zeros(len(theirs)), doubt / unit
        )
        found = np.exp(log_probabilities(forms))
        level = forms.is_constant & (forms.thresholds == 0)
        if level.any():
            noise_decides = (np.linalg.norm(own_off - their_off, axis=1) > 2 * doubt).any(axis=1)
            extra_rank = ranks[pairs.rivals] - ranks[pairs.code]
            residual = _residual_floors(true, assumed, variances, pairs, (own, theirs), tol)
            lower_order = [noise_decides, extra_rank > 0, extra_rank < 0]
            found[level] = np.select(lower_order, [0.5, 0.0, 1.0], residual)[level]
        heights[pairs.code, pairs.rivals] = found
    return heights


def _off(columns: Floats, basis: Floats) -> Floats:
    return columns - basis @ (basis.mT @ columns)


def _residual_floors(
    true: SubspaceModel,
    assumed: SubspaceModel,
    variances: Floats,
    pairs: Pairs,
    signals: tuple[Floats, Floats],
    tol: float,
) -> Floats:
    """The floors when only the terms are left that neither grow nor fade with the noise."""
    noise = np.eye(len(pairs.own_gap)) * np.sqrt(true.noise_variance / assumed.noise_variance)

    def side(signal: Floats, basis: Floats, spread: Floats) -> Floats:
        along = basis.mT @ signal / np.sqrt(np.where(spread > 0, spread, 1.0))[..., None]
        off = _off(noise, basis)
        upper = np.concatenate([off, np.zeros((*off.shape[:-1], along.shape[-1]))], axis=-1)
        lower = np.concatenate([np.zeros((*along.shape[:-1], len(noise))), along], axis=-1)
        return np.concatenate([upper, lower], axis=-2)

    own = side(signals[0], pairs.own_basis, assumed.variances[pairs.code])
    theirs = side(signals[1], pairs.rival_bases, variances[pairs.rivals])
    offsets = 2 * np.log(assumed.priors) - np.log(np.where(variances > 0, variances, 1)).sum(axis=1)
    doubt = max(tol, 1e-14) * column_lengths(own, theirs)
    doubt[:, : len(noise)] = max(tol, 1e-14) * noise[0, 0]
    forms = difference_forms(own, theirs, offsets[pairs.code] - offsets[pairs.rivals], doubt)
    return np.exp(log_probabilities(with_ties_broken(forms, pairs.rivals < pairs.code)))
