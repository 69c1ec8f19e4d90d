"""The plots of class modelling."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..estimators import FittedModel
from ..labels import class_codes
from ..novelty import Judged
from ..samples import steps_of
from ._style import axes_for, legend, look, wrapped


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
    >>> from anglewise import SubspaceNoveltyDetector
    >>> acceptance(SubspaceNoveltyDetector(1).fit(X[:40]), X[40:]).get_ylabel()
    'distance to the subspace, ln(1 + q/q₀)'
    """
    fitted, (code,) = _detector_and_codes(detector, None if label is None else [label], 1)
    rows = fitted.model_rows(X)
    found = fitted.linear.model._meter.from_chosen(rows, np.full(len(rows), code))
    off, within = fitted.novelty.views[0].scaler.weights[:, None] * [found.off, found.within]
    if (observed := fitted.observed_shares(X)) is not None:
        off = off / np.where(observed > 0, observed, 1)
    limit = fitted.novelty.distance_limits(fitted.false_alarm)[code]
    return draw_acceptance(axes_for(ax), within, off, limit, y)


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
    >>> from anglewise import SubspaceNoveltyDetector
    >>> coomans(SubspaceNoveltyDetector(1).fit(X, y), X, y).get_xlabel()
    'distance from a, over its limit'
    """
    fitted, codes = _detector_and_codes(detector, labels, 2)
    scores = fitted.novelty.class_scores(fitted.model_rows(X), fitted.observed_shares(X))[:, codes]
    ratios = fitted.novelty.ratios(Judged(scores, np.array([codes])), fitted.false_alarm)
    ax = _scatter(axes_for(ax), ratios[:, 0], ratios[:, 1], y)
    ax.set(xscale="log", yscale="log")
    first, second = (wrapped(name, 24) for name in fitted.classes[codes])
    ax.set_xlabel(f"distance from {first}, over its limit", parse_math=False)
    ax.set_ylabel(f"distance from {second}, over its limit", parse_math=False)
    for line in (ax.axvline, ax.axhline):
        line(1, color="black", linestyle="--", linewidth=1)
    return ax


def _detector_and_codes(
    detector: Any, labels: ArrayLike | None, count: int
) -> tuple[FittedModel, list[int]]:
    fitted = FittedModel(detector)
    if not fitted.detects:
        kind = type(steps_of(fitted.estimator)[-1]).__name__
        raise TypeError(f"This plot takes a SubspaceNoveltyDetector, not {kind}.")
    chosen = np.array(fitted.classes if labels is None else labels, dtype=object)
    codes = class_codes(chosen, fitted.classes)
    if len(codes) != count or codes.min() < 0:
        raise ValueError(f"This plot takes {count} of the classes {fitted.classes.tolist()}.")
    caveat = fitted.novelty.caveat(fitted.false_alarm)
    if caveat:
        raise ValueError(f"There is no limit to draw. {caveat}")
    return fitted, codes.tolist()


def _scatter(ax: Axes, across: Floats, up: Floats, y: ArrayLike | None) -> Axes:
    names, kinds = np.unique(np.zeros(len(up)) if y is None else y, return_inverse=True)
    handles = [
        ax.scatter(across[kinds == k], up[kinds == k], s=14, alpha=0.7, linewidths=0, **look(k))
        for k in range(len(names))
    ]
    if y is not None:
        legend(ax, handles, names.tolist())
    return ax
