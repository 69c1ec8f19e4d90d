"""What a model sees: scores, loadings, the importance of each column, and the classes' means."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ..arrays import Array, Floats, in_memory, one_for_each_row, require_finite_rows
from ..estimators import (
    FittedModel,
    held_out_scores,
    importances,
    principal_loadings,
    score_loadings,
    scores_of,
)
from ..labels import is_labelled
from ..naming import Features, Naming
from ..samples import Rows, transformed
from ._features import broken, draw_curve, draw_tiles
from ._style import COLOURS, axes_for, legend, look, tick_names, wrapped

# Longer lines of a name would leave no room for its bar on a phone.
_BAR_NAME_WIDTH = 22
# A class's principal components beyond these are seldom more than noise to the eye.
_COMPONENTS = 3


def scores(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Rows in the two directions of the model's space that part the class means most.

    With one or two classes, the directions of most spread within them make up the number. Training
    rows look apart even in pure noise. So if the model has learnt from any of these rows, each is
    placed by a model that was fitted to the others alone.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier or detector, alone or as the last step of a Pipeline.
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        Marks the points. The training rows of several classes need it.
    groups : array-like of shape (n_samples,), optional
        Rows of one group are held out together.
    ax : Axes, optional

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from anglewise import SubspaceClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> len(scores(SubspaceClassifier().fit(X, y), X, y).collections)
    3
    """
    fitted = FittedModel(estimator)
    X, y, groups = in_memory(X, y, groups)
    rows = fitted.input_rows(X)
    labels = None if y is None else one_for_each_row(y, len(rows), "y")
    known = fitted.linear.fingerprints
    if known is None or known.by_chance(int(known.matches(rows).sum()), len(rows)):
        rows = transformed(fitted.linear.settings.transformer, rows)
        require_finite_rows(rows)
        return draw_scores(axes_for(ax), scores_of(fitted, rows), labels)

    if fitted.held_out is None and fitted.has_limits:
        raise ValueError(
            "These are training rows, and an earlier step of the Pipeline may have learnt from "
            "their labels. Give other rows, or give that step as transformer=."
        )
    if labels is None and len(fitted.classes) > 1:
        raise ValueError("These are training rows. To be held out in turn, they need y.")
    codes = np.zeros(len(rows), dtype=np.intp) if labels is None else fitted.codes_of(labels)
    own = codes >= 0
    found = None
    if own.any():
        training = Rows.of(rows, fitted.classes[codes[own]], groups, None, own, allow_nan=True)
        found = held_out_scores(fitted, training.only_labelled())
    if found is None:
        raise ValueError("These are training rows, and too few to be held out. Give other rows.")
    # The model has not learnt from a row of another class, which therefore needs no fold.
    values = scores_of(fitted, transformed(fitted.linear.settings.transformer, rows))
    values[own] = np.nan
    values[found.rows] = found.values
    shown = np.isfinite(values[:, 0])
    return draw_scores(axes_for(ax), values[shown], None if labels is None else labels[shown])


def loadings(
    estimator: Any,
    *,
    label: Any = None,
    image_size: tuple[int, int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """How the columns change along the two directions of `scores`, after the model's steps.

    They are curves for spectra, images for images, and named bars for a table.

    Parameters
    ----------
    estimator : estimator
    label : optional
        Shows the first three principal components of this class instead.
    image_size : (width, height), optional
        Needed for images, unless the model was fitted to image files.
    ax : Axes, optional

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from anglewise import SubspaceClassifier
    >>> classifier = SubspaceClassifier(5).fit(*load_digits(return_X_y=True))
    >>> len(loadings(classifier, label=3, image_size=(8, 8)).images)
    1
    """
    fitted = FittedModel(estimator)
    features = _features_of(fitted, image_size)
    if label is None:
        return draw_loadings(axes_for(ax), score_loadings(fitted), features)
    (code,) = fitted.codes_of(np.array([label], dtype=object))
    if code < 0:
        first = fitted.classes[:5].tolist()
        raise ValueError(f"There is no class {label!r}. The classes begin {first}.")
    vectors = principal_loadings(fitted, code, _COMPONENTS)
    if not len(vectors):
        raise ValueError(f"The rows of class {label!r} do not vary, so it has no components.")
    return draw_loadings(axes_for(ax), vectors, features, "component")


def importance(
    estimator: Any, *, image_size: tuple[int, int] | None = None, ax: Axes | None = None
) -> Axes:
    """Each column's share of what tells the classes apart: `feature_importances_`, in per cent.

    It is a curve for spectra, an image for images, and named bars for a table. The shares of a
    Pipeline are traced back through its earlier steps too.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier, alone or as the last step of a Pipeline.
    image_size : (width, height), optional
        Needed for images, unless the model was fitted to image files.
    ax : Axes, optional

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from anglewise import SubspaceClassifier
    >>> classifier = SubspaceClassifier().fit(*load_iris(return_X_y=True, as_frame=True))
    >>> importance(classifier).get_yticklabels()[0].get_text()[:5]
    'petal'
    """
    fitted = FittedModel(estimator)
    if len(fitted.classes) < 2:
        raise ValueError("One class has none to be told from. Plot its loadings instead.")
    shares = importances(fitted.linear.model, fitted.steps)
    return draw_importance(axes_for(ax), shares, _features_of(fitted, image_size))


def draw_scores(ax: Axes, values: Floats, labels: Array | None) -> Axes:
    """The largest classes get a colour and a name each, and the others are grey."""
    if labels is None:
        ax.scatter(values[:, 0], values[:, 1], s=14, alpha=0.8, **look(0))
    else:
        kinds = pd.Series(np.where(is_labelled(labels), labels, "no label")).astype(str)
        names = sorted(kinds.value_counts(sort=False).nlargest(len(COLOURS)).index)
        handles = [
            ax.scatter(
                values[kinds == name, 0],
                values[kinds == name, 1],
                s=14,
                alpha=0.8,
                zorder=2,
                **look(position),
            )
            for position, name in enumerate(names)
        ]
        others = ~kinds.isin(names)
        if others.any():
            handles.append(
                ax.scatter(values[others, 0], values[others, 1], s=6, color="0.75", zorder=1)
            )
            names.append(f"{kinds[others].nunique():,} others")
        legend(ax, handles, names, below=True)
    ax.set_xlabel("score 1, in deviations of the noise", fontsize="small")
    ax.set_ylabel("score 2", fontsize="small")
    ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.yaxis.set_major_locator(MaxNLocator(5))
    ax.tick_params(labelsize="small")
    return ax


def draw_loadings(ax: Axes, vectors: Floats, features: Features, word: str = "score") -> Axes:
    titles = [f"{word} {number}" for number in range(1, len(vectors) + 1)]
    return _draw_vectors(ax, vectors, features, titles, "loading")


def draw_importance(
    ax: Axes, shares: Floats, features: Features, meaning: str = "importance"
) -> Axes:
    return _draw_vectors(ax, 100 * shares[None], features, [], f"{meaning}, in per cent")


def draw_class_means(
    ax: Axes, means: Floats, deviations: Floats, labels: Sequence[object], features: Features
) -> Axes:
    """With one standard deviation either way. The columns of a table are standardised."""
    if features.kind == "image":
        draw_tiles(ax, np.vstack([means, deviations]), features.image_size, len(means), False)
        ax.set_xticks(_tile_middles(len(means), features), tick_names(labels), parse_math=False)
        ax.tick_params(axis="x", labelrotation=90, labelsize="small", length=0)
        ax.set_ylabel("deviation; mean", fontsize="small")
        return ax
    if features.kind == "curve":
        for mean, deviation, colour in zip(means, deviations, COLOURS, strict=False):
            places, low = broken(features.axis, mean - deviation)
            _, high = broken(features.axis, mean + deviation)
            ax.fill_between(places, low, high, color=colour, alpha=0.2, linewidth=0)
        return _draw_vectors(ax, means, features, labels, features.quantity)
    means, deviations = _standardised(means, deviations)
    return _draw_vectors(ax, means, features, labels, "mean, standardised", deviations)


def _standardised(means: Floats, deviations: Floats) -> tuple[Floats, Floats]:
    """Both in units of each column's spread over all the classes, and the means about their own."""
    gaps = means - means.mean(axis=0)
    spreads = np.sqrt(np.mean(gaps**2 + deviations**2, axis=0))
    spreads = np.where(spreads > 0, spreads, 1.0)
    return gaps / spreads, deviations / spreads


def _draw_vectors(
    ax: Axes,
    vectors: Floats,
    features: Features,
    titles: Sequence[object],
    meaning: str,
    deviations: Floats | None = None,
) -> Axes:
    """Each has a value for every column. Without `titles` there is one, which needs no legend."""
    if features.kind == "image":
        draw_tiles(ax, vectors, features.image_size, len(vectors), True, meaning)
        ax.set_xticks(
            _tile_middles(len(titles), features), list(map(str, titles)), fontsize="small"
        )
        ax.tick_params(length=0)
        return ax
    handles: list[Any] = []
    if features.kind == "curve":
        for vector, colour in zip(vectors, COLOURS, strict=False):
            draw_curve(ax, features.axis, vector, colour)
            handles.append(ax.lines[-1])
        ax.set_xlabel(features.axis_name, parse_math=False, fontsize="small")
        ax.set_ylabel(meaning, parse_math=False, fontsize="small")
    else:
        sizes = np.abs(np.nan_to_num(vectors)).max(axis=0)
        shown = np.argsort(-sizes, kind="stable")[: features.n_bars]
        height = 0.8 / len(vectors)
        for k, (vector, colour) in enumerate(zip(vectors, COLOURS, strict=False)):
            places = np.arange(len(shown)) + (k + 0.5) * height - 0.4
            reach = None if deviations is None else deviations[k, shown]
            lines = {"ecolor": "0.4", "elinewidth": 0.5}
            handles.append(
                ax.barh(places, vector[shown], height, xerr=reach, color=colour, error_kw=lines)
            )
        names = [features.names[column] for column in shown]
        ax.set_yticks(
            range(len(shown)), [wrapped(name, _BAR_NAME_WIDTH) for name in names], parse_math=False
        )
        ax.axvline(0, color="black", linewidth=0.5)
        ax.set_ylim(len(shown) - 0.4, -0.6)
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.set_xlabel(meaning, fontsize="small")
        ax.tick_params(labelsize="small")
    if titles:
        legend(ax, handles, titles, below=True)
    return ax


def _tile_middles(count: int, features: Features) -> Array:
    width = features.image_size[0]
    return np.arange(count) * (width + 1) + (width - 1) / 2


def _features_of(fitted: FittedModel, image_size: tuple[int, int] | None) -> Features:
    naming = Naming.for_model(fitted, None)
    n_features = fitted.estimator.n_features_in_
    if image_size is not None:
        naming = naming.of_images(image_size, n_features)
    return Features.of(naming, n_features)
