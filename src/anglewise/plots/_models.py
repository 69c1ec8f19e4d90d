"""Plots of a true and an assumed model."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from ..arrays import as_finite
from ..model import Scorer, SubspaceModel
from ..theory import exact_error, mismatch_bound, require_comparable
from ._style import COLOURS, axes_for, legend, look


def error_against_noise(
    true: SubspaceModel,
    assumed: SubspaceModel,
    noise_variances: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The exact error and Theorem 1's best bound, as the noise falls in both models alike.

    For more than two classes the error is a band between its lower and its upper bound.

    Parameters
    ----------
    true, assumed : SubspaceModel
    noise_variances : array-like, optional
        Of the true model. By default from ten times the strongest signal variance to 1e-6 of it.
    ax : Axes, optional

    Examples
    --------
    >>> model = SubspaceModel.from_factors([[[1], [0]], [[1], [1]]], 0.1)
    >>> [line.get_label() for line in error_against_noise(model, model).lines]
    ['exact error', 'Theorem 1, best α']
    """
    require_comparable(true, assumed)
    if noise_variances is None:
        signal = max(variances.max(initial=0.0) for variances in true.variances)
        noise_variances = (signal or true.noise_variance) * np.logspace(1, -6, 29)
    noises = as_finite(noise_variances, "noise_variances").ravel()
    ratio = assumed.noise_variance / true.noise_variance
    models = [
        (true.replace(noise_variance=noise), assumed.replace(noise_variance=ratio * noise))
        for noise in noises
    ]
    errors = [exact_error(*both) for both in models]
    upper = [error.upper for error in errors]
    ax = axes_for(ax)
    name = "exact error" if len(true.classes) == 2 else "error, from the exact pairwise ones"
    ax.loglog(noises, upper, color=COLOURS[0], label=name)
    ax.fill_between(noises, [error.lower for error in errors], upper, color=COLOURS[0], alpha=0.25)
    bounds = [min(mismatch_bound(*both).total, 1) for both in models]
    ax.loglog(noises, bounds, "--", color=COLOURS[1], label="Theorem 1, best α")
    ax.set(xlabel="noise variance", ylabel="error probability", xlim=(noises.max(), noises.min()))
    ax.set_ylim(max(min(upper) / 3, 1e-16), 1.5)
    ax.legend(fontsize="small")
    return ax


def decision_regions(
    model: SubspaceModel, true: SubspaceModel | None = None, *, ax: Axes | None = None
) -> Axes:
    """Which class a model of two features gives each point of the plane, under sampled rows.

    Parameters
    ----------
    model : SubspaceModel
    true : SubspaceModel, optional
        The model that the rows are drawn from; by default `model` itself.
    ax : Axes, optional

    Examples
    --------
    >>> model = SubspaceModel.from_factors([[[1], [0]], [[1], [1]]], 0.01, classes=["a", "b"])
    >>> [text.get_text() for text in decision_regions(model).get_legend().get_texts()]
    ['a', 'b']
    """
    if model.n_features != 2:
        raise ValueError(f"Decision regions take two features; the model has {model.n_features}.")
    if true is None:
        true = model
    require_comparable(true, model)
    X, y = true.sample(150 * len(model.classes))
    centre = (X.max(axis=0) + X.min(axis=0)) / 2
    reach = 0.55 * np.ptp(X, axis=0).max()
    steps = np.linspace(-reach, reach, 400)
    points = centre + np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    colours = [look(code)["color"] for code in range(len(model.classes))]
    ax = axes_for(ax)
    ax.imshow(
        Scorer(model).winners(points).reshape(len(steps), -1),
        cmap=ListedColormap(colours),
        vmin=-0.5,
        vmax=len(colours) - 0.5,
        alpha=0.25,
        origin="lower",
        interpolation="nearest",
        extent=(centre[0] - reach, centre[0] + reach, centre[1] - reach, centre[1] + reach),
    )
    for code, label in enumerate(model.classes):
        ax.scatter(X[y == label, 0], X[y == label, 1], s=6, **look(code))
    legend(ax, [Patch(color=colour) for colour in colours], model.classes.tolist())
    return ax
