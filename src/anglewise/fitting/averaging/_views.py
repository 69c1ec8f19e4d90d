"""The views of the data in which an ensemble seeks its members."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...samples import Rows, Steps, fit_transformer, steps_of, transformed_rows
from ...text import on_one_line
from .._choose import ranks_up_to
from .._folds import Fold
from .._search import Search
from . import _features as features

Fitter = Callable[[Rows], Any]
# Neighbouring ranks predict alike, so members have only these.
_MEMBER_RANKS = (0, 1, 2, 3, 5, 8, 12, 18, 32)
# So do neighbouring shrinkages. Trying these as well takes a quarter longer on small sets, and
# gains 0.2 points on the suite and none on the ten sets.
_SKIPPED_SHRINKAGES = (0.6, 0.1)
# Kernel features of large classes fill more directions than columns do.
_HIGH_MEMBER_RANK = 64
# That rank is tried if the classes have so many rows for each direction.
_ROWS_PER_HIGH_DIRECTION = 4
# Gamma is over the mean squared distance between rows. This kernel is nearly linear.
_WIDE_KERNEL = (0.3,)
# This one is local.
_NARROW_KERNEL = (2.0,)
# A mix of scales saves choosing one.
_MIXED_KERNEL = (0.5, 2.0, 8.0)
# Linear members weigh each column by this power of its relevance.
_LINEAR_RELEVANCE_POWER = 0.75
# Kernels take a lower power, since they can use columns that say nothing on their own.
_KERNEL_RELEVANCE_POWER = 0.25


class View(NamedTuple):
    """Each of the `fitters` gives a fitted step, from the training rows after the steps before."""

    name: str
    fitters: tuple[Fitter, ...] = ()
    has_kernel: bool = False

    def fitted(self, rows: Rows) -> Steps:
        steps: list[Any] = []
        for fitter in self.fitters:
            if steps:
                rows = transformed_rows(steps[-1], rows)
            steps.append(fitter(rows))
        return Steps(tuple(steps))

    def of_fold(self, fold: Fold) -> Fold:
        return fold.through(self.fitted(fold.learnt) if self.fitters else None)

    def then(self, name: str, *fitters: Fitter) -> "View":
        return View(f"{self.name}, {name}", (*self.fitters, *fitters))

    def with_kernel(self, name: str, gammas: tuple[float, ...]) -> "View":
        kernel = partial(features.gaussian_features, gammas=gammas)
        return self.then(f"{name} Gaussian kernel", kernel)._replace(has_kernel=True)

    def narrowed(self, search: Search, sample: Rows) -> Search:
        """The search, with the candidates that are worth trying in this view."""
        sizes = list(map(len, sample.members))
        ranks = list(_MEMBER_RANKS)
        whitenings = search.whitenings
        whitenings = [w for w in whitenings if w is None or w.shrinkage not in _SKIPPED_SHRINKAGES]
        search = replace(search, whitenings=whitenings)
        # Subspaces through the origin double the cost, and in other views they added little.
        if self.fitters:
            search = replace(search, centers=[True])
        if not self.has_kernel:
            return replace(search, ranks=ranks_up_to(max(sizes), ranks, sample.X.shape[1]))
        if np.median(sizes) >= _ROWS_PER_HIGH_DIRECTION * _HIGH_MEMBER_RANK:
            ranks.append(_HIGH_MEMBER_RANK)
        # Kernel features have no units to standardise.
        return replace(
            search,
            ranks=ranks_up_to(max(sizes), ranks, len(sample)),
            whitenings=[one for one in search.whitenings if not (one and one.standardize)],
        )


PLAIN = View("the columns as they are")


def usual_views(sample: Rows) -> list[View]:
    """The first leaves the rows as they are. Its candidates include standardised columns."""
    standardised = View("standardised", (features.standardising,))
    clipped = View("softly clipped", (features.soft_clipping,))
    linear, for_kernel = (
        partial(features.by_relevance, power=power)
        for power in (_LINEAR_RELEVANCE_POWER, _KERNEL_RELEVANCE_POWER)
    )
    views = [
        PLAIN,
        clipped,
        View("weighted by relevance", (linear,)),
        View("unscaled").with_kernel("narrow", _NARROW_KERNEL),
        standardised.with_kernel("wide", _WIDE_KERNEL),
        clipped.with_kernel("mixed", _MIXED_KERNEL),
        clipped.then("weighted by relevance", for_kernel).with_kernel("mixed", _MIXED_KERNEL),
        View("whitened", (features.standardising, features.whitening)).with_kernel(
            "mixed", _MIXED_KERNEL
        ),
    ]
    if sample.X.min() >= 0:
        roots = View("square roots", (features.square_roots,))
        views += [roots, roots.then("rows of unit length", features.by_rarity)]
    return views


def preprocessed_views(search: Search) -> list[View]:
    return [
        View(
            ", ".join(map(on_one_line, steps_of(one))),
            (partial(fit_transformer, one, in_fold=True),),
        )
        for one in search.preprocessing
    ]


def curved(view: View) -> View:
    standardised = view.then("standardised", features.standardising)
    return standardised.with_kernel("mixed", _MIXED_KERNEL)
