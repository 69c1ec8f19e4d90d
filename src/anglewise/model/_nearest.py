"""The nearest-subspace rule, as a limit of the MAP rule."""

from ._model import SubspaceModel

# The limit's scores are this many times the squared distances over twice the noise variance.
SHARPNESS = 1e12


def nearest_subspace_limit(model: SubspaceModel) -> SubspaceModel:
    """The model whose most probable class is the one with the nearest subspace in `model`.

    With next to no noise and boundless signal, only the distance to a subspace counts. The kernel
    and the theory thereby serve both classifiers.
    """
    possible = model.priors > 0
    return model.replace(
        variances=[1e6 * model.noise_variance] * len(model.classes),
        noise_variance=model.noise_variance / SHARPNESS,
        priors=possible / possible.sum(),
    )
