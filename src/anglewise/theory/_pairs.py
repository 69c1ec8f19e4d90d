"""Pairs of classes in the few dimensions that they span.

Whether class j beats the true class i depends on the true basis of i, the assumed bases of both,
and the gaps between the means. Outside their span the two scores agree.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, Floats, Integers, row_blocks
from ..model import SubspaceModel


@dataclass(frozen=True, eq=False)
class Pairs:
    """One true class against several rivals, in coordinates of their joint span.

    The first coordinates are along the true basis, in its order.

    Attributes
    ----------
    code : int
    rivals : ndarray of shape (n_pairs,)
    own_basis : ndarray of shape (dimension, rank)
        The assumed basis of the true class.
    rival_bases : ndarray of shape (n_pairs, dimension, rank)
        Padded with zero columns to a common rank.
    own_gap, rival_gaps : ndarray of shape (dimension,) and (n_pairs, dimension)
        The true mean less the assumed ones.
    """

    code: int
    rivals: Integers
    own_basis: Floats
    rival_bases: Floats
    own_gap: Floats
    rival_gaps: Floats


def require_comparable(true: SubspaceModel, assumed: SubspaceModel) -> None:
    """Raise an error unless the two models describe the same classes in the same space."""
    for model in (true, assumed):
        if not isinstance(model, SubspaceModel):
            raise TypeError(
                f"The theory takes SubspaceModels, not {type(model).__name__}. "
                "A fitted classifier has one in model_."
            )
    if len(true.classes) != len(assumed.classes):
        raise ValueError(
            f"The true model has {len(true.classes)} classes, but the assumed one has "
            f"{len(assumed.classes)}."
        )
    if len(true.classes) < 2:
        raise ValueError("The model has one class, and an error takes at least two.")
    if true.n_features != assumed.n_features:
        raise ValueError(
            f"The models differ in dimension: the true one has {true.n_features} features, the "
            f"assumed one {assumed.n_features}."
        )
    for ours, theirs in zip(true.classes.tolist(), assumed.classes.tolist(), strict=True):
        if ours != theirs:
            raise ValueError(
                f"The models' classes differ: the true one has {ours!r} where the assumed one "
                f"has {theirs!r}."
            )
    if true.whitener != assumed.whitener:
        raise ValueError(
            "The models have different whiteners, so they live in different spaces. "
            "Make the true one with assumed.refit(X, y)."
        )
    if not assumed.priors.all():
        label = assumed.classes.tolist()[assumed.priors.argmin()]
        raise ValueError(f"The assumed prior of class {label!r} is 0; the theory needs it above 0.")


def require_zero_means(what: str, *models: SubspaceModel) -> None:
    if any(model.centered for model in models):
        raise ValueError(
            f"{what} holds only for zero means. For models with means, use exact_error, "
            "error_floor or mismatch_bound."
        )


def pairs_of(
    true: SubspaceModel, assumed: SubspaceModel, wanted: Array | None = None
) -> Iterator[Pairs]:
    """All ordered pairs, or those marked in a classes × classes array, in batches."""
    n_classes = len(true.classes)
    rank = int(assumed.ranks.max())
    if wanted is None:
        wanted = ~np.eye(n_classes, dtype=bool)
    for code in np.flatnonzero(wanted.any(axis=1)):
        gap = true.means[code] - assumed.means[code]
        axes, anchor = np.linalg.qr(np.column_stack([true.bases[code], assumed.bases[code], gap]))
        rivals = np.flatnonzero(wanted[code])
        size = max((rank + 1) * true.n_features, (len(anchor) + rank) ** 2)
        for block in row_blocks(len(rivals), size, 2**19):
            vectors = np.zeros((len(rivals[block]), rank + 1, true.n_features))
            for rows, rival in zip(vectors, rivals[block], strict=True):
                rows[: assumed.bases[rival].shape[1]] = assumed.bases[rival].T
            vectors[:, -1] = true.means[code] - assumed.means[rivals[block]]
            theirs = _coordinates(vectors, axes)
            ours = np.zeros((theirs.shape[1], anchor.shape[1]))
            ours[: len(anchor)] = anchor
            yield Pairs(
                int(code),
                rivals[block],
                ours[:, true.bases[code].shape[1] : -1],
                theirs[:, :, :-1],
                ours[:, -1],
                theirs[:, :, -1],
            )


def _coordinates(vectors: Floats, axes: Floats) -> Floats:
    """Each stack of rows as columns of coordinates: along `axes`, then along axes of its own."""
    flat = vectors.reshape(-1, len(axes))
    along = flat @ axes
    inside = along.reshape(*vectors.shape[:2], -1).mT
    if axes.shape[0] == axes.shape[1]:
        return inside
    flat -= along @ axes.T
    return np.concatenate([inside, np.linalg.qr(vectors.mT, mode="r")], axis=1)


def nearest_subspace_limit(model: SubspaceModel) -> SubspaceModel:
    """The model whose most probable class is the one with the nearest subspace in `model`.

    With next to no noise and boundless signal, only the distance to a subspace counts.
    """
    possible = model.priors > 0
    return model.replace(
        variances=[1e6 * model.noise_variance] * len(model.classes),
        noise_variance=model.noise_variance / 1e12,
        priors=possible / possible.sum(),
    )
