"""How much each column helps to tell the classes apart, and the way back to the user's columns.

The symmetric Kullback-Leibler divergence of two classes is a sum of squares, with some terms for
each whitened column. Whitening is symmetric, so that stays as near to its own column as it can.
Where the classes differ only in their means, the terms are the squared correlation-adjusted
t-scores of Zuber and Strimmer (2009).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.base import OneToOneFeatureMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer

from ..arrays import Floats, row_blocks
from ..model import SubspaceModel

# Each class is compared with so many others, the nearest, since anything parts it from far ones.
_RIVALS = 4


class UntraceableStep(AttributeError, ValueError):
    """It is an AttributeError too, so that `hasattr` says that there are no importances."""


def importances(model: SubspaceModel, steps: Sequence[Any]) -> Floats:
    """The share of each column that the `steps` take. Every pair of classes counts alike."""
    way_back = _way_back(steps, model.n_features, keeps_lengths=True)
    total = np.zeros(model.n_features if way_back is None else way_back.shape[1])
    for first, second in _close_pairs(model):
        terms = _divergence_terms(model, first, second)
        shares = np.square(terms if way_back is None else terms @ way_back).sum(axis=0)
        total += shares / (shares.sum() or 1.0)
    return total / (total.sum() or 1.0)


def in_user_columns(vectors: Floats, steps: Sequence[Any]) -> Floats:
    """Rows of the model's features, on the columns that the `steps` take.

    A step that keeps the columns is not undone, so a derivative is shown as a derivative.
    """
    way_back = _way_back(steps, vectors.shape[1], keeps_lengths=False)
    return vectors if way_back is None else vectors @ way_back


def _close_pairs(model: SubspaceModel) -> list[tuple[int, int]]:
    present = np.flatnonzero(model.priors)
    places = model.means[present]
    if not model.centered:
        # The leading direction of a class that has no mean stands in for one, in either sense.
        places = np.array([np.abs(model.bases[code][:, :1]).sum(axis=1) for code in present])
    pairs = set()
    for block in row_blocks(len(present), len(present)):
        nearest = cdist(places[block], places).argsort(axis=1, kind="stable")[:, : _RIVALS + 1]
        for code, rivals in zip(present[block].tolist(), present[nearest].tolist(), strict=True):
            pairs |= {(min(code, rival), max(code, rival)) for rival in rivals if rival != code}
    return sorted(pairs)


def _divergence_terms(model: SubspaceModel, first: int, second: int) -> Floats:
    """Rows whose squares sum to twice the divergence. All lie in the span of the two classes."""
    gap = (model.means[first] - model.means[second]) / np.sqrt(model.noise_variance)
    span = np.linalg.qr(np.column_stack([model.bases[first], model.bases[second], gap]))[0]

    def covariance_to(power: float, code: int) -> Floats:
        basis = span.T @ model.bases[code]
        gains = (1 + model.variances[code] / model.noise_variance) ** power - 1
        return np.eye(span.shape[1]) + (basis * gains) @ basis.T

    terms = []
    for ours, theirs in [(first, second), (second, first)]:
        whitener = covariance_to(-0.5, theirs)
        of_spread = covariance_to(0.5, ours) @ whitener
        of_spread -= covariance_to(-0.5, ours) @ covariance_to(0.5, theirs)
        terms += [gap @ span @ whitener, of_spread / np.sqrt(2)]
    return np.vstack(terms) @ span.T


def _way_back(steps: Sequence[Any], width: int, keeps_lengths: bool) -> Floats | None:
    """The matrix from the steps' output to their input; None if they all keep the columns."""
    found = None
    for step in reversed([step for step in steps if step is not None]):
        matrix = _undoing(step, width, keeps_lengths)
        if matrix is not None:
            found = matrix if found is None else found @ matrix
            width = matrix.shape[1]
    return found


def _undoing(step: Any, width: int, keeps_lengths: bool) -> Floats | None:
    is_named_so = getattr(step, "feature_names_out", None) == "one-to-one"
    keeps_columns = is_named_so or isinstance(step, OneToOneFeatureMixin | SimpleImputer)
    if keeps_columns and getattr(step, "n_features_in_", width) == width:
        return None
    if isinstance(step, SelectorMixin):
        return (step.get_support(indices=True)[:, None] == np.arange(step.n_features_in_)) * 1.0
    components = getattr(step, "components_", None)
    if not (
        isinstance(components, np.ndarray) and components.shape == (width, step.n_features_in_)
    ):
        raise UntraceableStep(
            f"Nothing can be traced back through {type(step).__name__}: it neither keeps the "
            "columns, nor selects some, nor has components_. Fit the model to its output instead."
        )
    if not keeps_lengths:
        return np.linalg.pinv(components).T
    # The nearest rotation to the step gives each column its share, and leaves their sum alone.
    left, lengths, right = np.linalg.svd(components, full_matrices=False)
    return (left * (lengths > 1e-12 * lengths.max())) @ right
