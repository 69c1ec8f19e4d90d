"""The nearest-subspace rule as a limit of the MAP rule, which is how the theory takes it."""

from ..model import SubspaceModel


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
