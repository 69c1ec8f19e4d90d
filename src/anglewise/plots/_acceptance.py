"""The plots of class modelling."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._arrays import Floats
from .._labels import class_codes
from ..diagnostics import final_step, model_rows
from ..estimators import SubspaceNoveltyDetector
from ..fitting import Judged
from ._names import wrapped
from ._style import axes_for, legend, look


def acceptance(
    detector: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Each row's two distances from one class, and the limit. Rows under the curve match it.

    Both axes show ln(1 + distance/its held-out spread), much as in data-driven SIMCA.

    Parameters
    ----------
    detector : SubspaceNoveltyDetector, or a Pipeline that ends in one
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        Only marks the points.
    label : optional
        The class, if the detector has several.
    ax : Axes, optional

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(60, 5)) * [9, 1, 1, 1, 1]
    >>> acceptance(SubspaceNoveltyDetector(1).fit(X[:40]), X[40:]).get_ylabel()
    'distance to the subspace, ln(1 + q/q₀)'
    """
    last, (code,) = _detector_and_codes(detector, None if label is None else [label], 1)
    rows, novelty = model_rows(detector, X), last._novelty
    found = last._fit.scorer.distances(rows, np.full(len(rows), code))
    off, within = novelty.views[0].yardstick.weights[:, None] * [found.off, found.within]
    return draw_acceptance(axes_for(ax), within, off, novelty.distance_limits(last._rate)[code], y)


def draw_acceptance(
    ax: Axes, within: Floats, off: Floats, limit: float, y: ArrayLike | None
) -> Axes:
    ax = _scatter(ax, np.log1p(within), np.log1p(off), y)
    border = np.linspace(0, limit, 200)
    ax.plot(np.log1p(border), np.log1p(border[::-1]), "k--", linewidth=1)
    ax.set(
        xlabel="distance within the subspace, ln(1 + h/h₀)",
        ylabel="distance to the subspace, ln(1 + q/q₀)",
        xlim=(0, None),
        ylim=(0, None),
    )
    return ax


def coomans(
    detector: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    labels: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each row's distance from two classes. The limits part: both, either, neither.

    Parameters
    ----------
    detector : SubspaceNoveltyDetector, or a Pipeline that ends in one
    X : array-like of shape (n_samples, n_features)
    y : array-like of shape (n_samples,), optional
        Only marks the points.
    labels : two labels, optional
        The classes, if the detector has more than two.
    ax : Axes, optional

    Examples
    --------
    >>> X, y = np.random.default_rng(0).normal(size=(60, 5)), np.repeat(["a", "b"], 30)
    >>> coomans(SubspaceNoveltyDetector(1).fit(X, y), X, y).get_xlabel()
    'distance from a, over its limit'
    """
    last, codes = _detector_and_codes(detector, labels, 2)
    scores = last._novelty.class_scores(model_rows(detector, X))[:, codes]
    ratios = last._novelty.ratios(Judged(scores, np.array([codes])), last._rate)
    ax = _scatter(axes_for(ax), ratios[:, 0], ratios[:, 1], y)
    ax.set(xscale="log", yscale="log")
    first, second = (wrapped(name, 24) for name in last.classes_[codes])
    ax.set_xlabel(f"distance from {first}, over its limit", parse_math=False)
    ax.set_ylabel(f"distance from {second}, over its limit", parse_math=False)
    for line in (ax.axvline, ax.axhline):
        line(1, color="black", linestyle="--", linewidth=1)
    return ax


def _detector_and_codes(
    detector: Any, labels: ArrayLike | None, count: int
) -> tuple[SubspaceNoveltyDetector, list[int]]:
    last = final_step(detector)
    if not isinstance(last, SubspaceNoveltyDetector):
        raise TypeError(f"This plot takes a SubspaceNoveltyDetector, not {type(last).__name__}.")
    chosen = np.array(last.classes_ if labels is None else labels, dtype=object)
    codes = class_codes(chosen, last.classes_)
    if len(codes) != count or codes.min() < 0:
        raise ValueError(f"This plot takes {count} of the classes {last.classes_.tolist()}.")
    if caveat := last._novelty.caveat(last._rate):
        raise ValueError(f"There is no limit to draw. {caveat}")
    return last, codes.tolist()


def _scatter(ax: Axes, across: Floats, up: Floats, y: ArrayLike | None) -> Axes:
    names, kinds = np.unique(np.zeros(len(up)) if y is None else y, return_inverse=True)
    handles = [
        ax.scatter(across[kinds == k], up[kinds == k], s=14, alpha=0.7, linewidths=0, **look(k))
        for k in range(len(names))
    ]
    if y is not None:
        legend(ax, handles, names.tolist())
    return ax
