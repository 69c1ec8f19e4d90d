"""TRAIT: the transform that makes classes orthogonal and keeps their inner structure."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats, Integers, as_finite, evenly_spaced
from ..fitting import (
    LEAST_CHOOSING_ROWS,
    MOST_CHOOSING_ROWS,
    PLAIN_RANK,
    Fold,
    Folds,
    Search,
    Settings,
    estimate,
    margins_of,
    soft_errors,
    summarise,
)
from ..model import Scorer, Seed
from ..samples import Rows
from ._classifiers import Auto
from ._linear import BaseLinearTransformer, padded, project, span_of

# The target Gram matrix of some rows of one class, from their row numbers.
Target = Callable[[Integers], Floats] | None
# The ridges run from leaving the data alone to nearly the poster's objective.
_TRAIT_RIDGES = (float("inf"), 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4)
# They are judged by subspaces of the plain rank, which a few hundred rows of a class settle.
_TRAIT_JUDGING_ROWS = 300


class TRAIT(BaseLinearTransformer):
    """Tunable Recognition Adapted to Intra-class Target, of Huang et al.

    The map A minimises ‖(XAᵀ)(XAᵀ)ᵀ − T‖, where T is block diagonal with one Gram matrix a class.
    So classes become orthogonal, while inner products within a class stay as they were. The
    global optimum is computed in closed form.

    Parameters
    ----------
    n_components : int, optional
        At most, and by default, the smaller of the numbers of rows and of features.
    ridge : float or "auto", default="auto"
        Draws the map towards leaving the data as they are, by adding rows that span all
        directions and keep their inner products. Its unit is the mean energy of the data's
        principal directions. 0 is the poster's objective, which overfits when rows are few;
        infinity gives the uncentred principal projection. "auto" cross-validates values from
        1e-4 to infinity with a nearest-subspace rule of rank up to 9.
    target : sequence or mapping of array-like, or callable, optional
        A Gram matrix for each class, in sorted order or by label, with the rows in their order in
        `X`; or a function from a class's rows to one. By default each class's own.
    cv, n_jobs, random_state
        As for `SubspaceClassifier`.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    ridge_ : float

    Examples
    --------
    >>> from anglewise.geometry import principal_angles
    >>> X, y = [[1, 0], [2, 0], [1, 0.1], [2, 0.2]], [0, 0, 1, 1]
    >>> Z = TRAIT(ridge=0).fit_transform(X, y)
    >>> np.degrees(principal_angles(Z[0], Z[2])).round()
    array([90.])
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        ridge: float | Auto = "auto",
        target: Any = None,
        cv: Any = 5,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.n_components = n_components
        self.ridge = ridge
        self.target = target
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _learn(self, sample: Rows, n_components: int) -> None:
        ridge = self.ridge
        if ridge != "auto" and not (isinstance(ridge, Real) and ridge >= 0):
            raise ValueError(f'ridge must be a number from 0 up or "auto", not {ridge!r}.')
        target = _checked_target(self.target, sample)
        if ridge == "auto":
            fixed = {"rank": 0, "center": False, "whiten": False, "calibrate": False}
            folds = Folds(sample, Search.of(self.n_features_in_, **self.get_params() | fixed))
            evaluate = partial(_margins, target=target, n_components=n_components)
            results = folds.run(evaluate, MOST_CHOOSING_ROWS, LEAST_CHOOSING_ROWS)
            ridge = _TRAIT_RIDGES[0]
            if results:
                margins, weights = map(np.hstack, zip(*results, strict=True))
                ridge = _TRAIT_RIDGES[(soft_errors(margins) @ weights).argmin()]
        problem = _Problem(sample.X, sample.members, target)
        components = problem.solve(float(ridge), n_components) @ problem.directions
        self.components_ = padded(components, n_components)
        self.ridge_ = float(ridge)


class _Problem:
    """The objective in the principal coordinates P of the rows, where it needs only PᵀTP."""

    def __init__(self, X: Array, members: Sequence[Integers], target: Target) -> None:
        energies, self.directions = span_of(X, np.concatenate(members))
        # The objective has fourth powers of the rows, which overflow in large or small units.
        unit = energies.max(initial=0.0) or 1.0
        self._energies = energies / unit
        self._wanted = np.zeros((len(energies),) * 2)
        left = []
        right = []
        for rows in members:
            points = project(X[rows], self.directions) / np.sqrt(unit)
            if target is None and len(points) > points.shape[1]:
                scatter = points.T @ points
                self._wanted += scatter @ scatter
                continue
            left.append(points)
            right.append((points @ points.T if target is None else target(rows) / unit) @ points)
            if sum(map(len, left)) > 1000:
                self._wanted += np.vstack(left).T @ np.vstack(right)
                left = []
                right = []
        if left:
            self._wanted += np.vstack(left).T @ np.vstack(right)

    def solve(self, ridge: float, n_components: int, *, ordered: bool = True) -> Floats:
        """The map on principal coordinates. Unless `ordered`, it may come turned."""
        energies = self._energies
        if ridge == np.inf or not energies.size:
            return np.eye(min(n_components, len(energies)), len(energies))
        added = ridge * energies.mean()
        scales = np.sqrt(energies + added)
        matrix = (self._wanted + np.diag(added * (2 * energies + added))) / scales / scales[:, None]
        if not ordered and n_components >= len(energies):
            with suppress(np.linalg.LinAlgError):
                return np.linalg.cholesky(matrix).T / scales
        values, vectors = np.linalg.eigh(matrix)
        return (vectors * np.sqrt(np.maximum(values, 0))).T[::-1][:n_components] / scales


def _margins(fold: Fold, target: Target, n_components: int) -> tuple[Floats, Floats]:
    """For each ridge and held-out row, the lead of its own class; and those rows' weights."""
    training = fold.training
    held = fold.held
    problem = _Problem(training.X, training.members, target)
    some = [evenly_spaced(rows, _TRAIT_JUDGING_ROWS) for rows in training.members]
    judged = replace(training[np.concatenate(some)], weights=None)
    points, held_points = (project(rows.X, problem.directions) for rows in (judged, held))
    margins = np.zeros((len(_TRAIT_RIDGES), len(held)))
    for margin, ridge in zip(margins, _TRAIT_RIDGES if points.size else [], strict=False):
        mapping = problem.solve(ridge, n_components, ordered=False).T
        settings = Settings(min(PLAIN_RANK, max(mapping.shape[1] // 2, 1)), center=False)
        model = estimate(summarise(replace(judged, X=points @ mapping), settings), settings)
        scores = Scorer(model, nearest=True).scores(held_points @ mapping)
        margin[:] = margins_of(scores, held.codes) * model.noise_variance / held.masses
    return margins, held.masses


def _checked_target(target: Any, sample: Rows) -> Target:
    if target is None:
        return None
    members = sample.members
    lengths = np.sqrt(sample.masses)[:, None]
    labels = sample.classes.tolist()

    def checked(matrix: ArrayLike, rows: Integers) -> Floats:
        gram = as_finite(matrix, "target")
        size = len(rows)
        label = labels[sample.codes[rows[0]]]
        if gram.shape != (size, size):
            raise ValueError(
                f"The target of class {label!r} has shape {gram.shape}, but the class has "
                f"{size} rows, so it must be {size} × {size}. Inside folds, give a function."
            )
        return (gram + gram.T) / 2 * lengths[rows] * lengths[rows].T

    if callable(target):
        return lambda rows: checked(target(sample.X[rows] / lengths[rows]), rows)
    if isinstance(target, Mapping):
        target = [target[label] for label in labels if label in target]
    if not hasattr(target, "__len__") or len(target) != len(labels):
        raise ValueError(f"target must hold one Gram matrix for each of the {len(labels)} classes.")
    grams = list(map(checked, target, members))

    def part(rows: Integers) -> Floats:
        code = sample.codes[rows[0]]
        places = np.searchsorted(members[code], rows)
        return grams[code][np.ix_(places, places)]

    return part
