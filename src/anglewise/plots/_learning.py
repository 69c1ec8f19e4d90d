"""The learning curve."""

from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, StrMethodFormatter

from ..arrays import Floats, Integers
from ._style import COLOURS, axes_for


class LabelPlan(Protocol):
    """What the curve needs of the result of `plan_labels`."""

    @property
    def sizes(self) -> Integers: ...
    @property
    def errors(self) -> Floats: ...
    @property
    def target_error(self) -> float: ...
    @property
    def grouped(self) -> bool: ...
    @property
    def _horizon(self) -> int: ...
    def forecast(self, n: float) -> tuple[float, float, float]: ...


def learning_curve(plan: LabelPlan, *, ax: Axes | None = None) -> Axes:
    """The measured errors of a label plan, its forecast with the 90% interval, and its target.

    Parameters
    ----------
    plan : the result of `plan_labels`
    ax : Axes, optional

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from anglewise import SubspaceClassifier, plan_labels
    >>> estimator = SubspaceClassifier(1, center=True, whiten=False)
    >>> plan = plan_labels(*load_iris(return_X_y=True), estimator=estimator, n_jobs=1)
    >>> learning_curve(plan).get_xlabel()
    'labels a class'
    """
    sizes = np.geomspace(plan.sizes[-1], plan._horizon, 60)
    estimate, low, high = 100 * np.array([plan.forecast(size) for size in sizes]).T
    ax = axes_for(ax)
    ax.semilogx(plan.sizes, 100 * plan.errors, "o-", color=COLOURS[1], label="measured")
    ax.plot(sizes, estimate, "--", color=COLOURS[0], label="forecast")
    ax.fill_between(sizes, low, high, color=COLOURS[0], alpha=0.2, lw=0, label="90% interval")
    ax.axhline(100 * plan.target_error, color="black", linestyle=":", label="target")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    ax.minorticks_off()
    unit = "groups" if plan.grouped else "labels"
    ax.set(xlabel=f"{unit} a class", ylabel="error, in per cent", ylim=(0, None))
    ax.legend(fontsize="small")
    return ax
