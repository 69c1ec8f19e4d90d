"""How large the residuals of a class usually are, and which values of a row are out of line."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from ..arrays import Array, Floats, Integers, column_squares
from ..fitting import Subspaces
from ..naming import Features
from ..pages import in_a_sentence
from ..summaries import Summary
from ._user_columns import UserColumns

# A small class shows the shape of its residuals poorly, so it borrows from so many of the largest.
_POOLED_CLASSES = 20
# They count for so many of its rows.
_POOLED_ROWS = 20
# At least this share is spread evenly, or a feature that never varied would make any change look
# vast.
_EVEN_SHARE = 0.05
# So many rows of random signs stand for that share.
_EVEN_ROWS = 32
# A held-out distance counts for no more than so many times the median one.
_MOST_MEDIANS = 4
# A value is called unusual beyond so many deviations, which few of a thousand columns reach.
UNUSUAL_DEVIATIONS = 4
# More bands than this make a sentence hard to read.
_BANDS_IN_A_SENTENCE = 3
# A covariance of more columns than this is poorly known, and the residuals are sharp enough.
_MOST_COLUMNS = 100
# A class's covariance borrows from so many of the largest classes.
_COVARIANCE_CLASSES = 50
# They count for so many of its rows.
_COVARIANCE_ROWS = 20
# Each column keeps at least this share of its variance for itself, and more if rows are few.
_LEAST_OWN_SHARE = 0.002


class ClassReferences:
    """What is usual in each class, in the user's columns.

    The steps may scale each row, so the methods take one row's `stages` from `UserColumns`.
    """

    def __init__(self, reference: Subspaces, columns: UserColumns) -> None:
        self._reference = reference
        self._columns = columns
        self._usual_residuals = cache(partial(_usual_residuals, reference))

    def usual_deviations(self, stages: list[Array], code: int) -> Floats:
        """The standard deviation of each residual among fresh rows of the class."""
        changes = self._columns.changes(stages, [0], self._usual_residuals(code))
        return np.linalg.norm(changes, axis=0)

    def usual_band(self, stages: list[Array], code: int) -> tuple[Floats, Floats]:
        """The class's mean and standard deviation, at any offset and gain that the steps remove."""
        summary = self._reference.summary
        mapped = partial(self._columns.changes, stages, [0])
        mean = stages[0][0] - mapped(stages[-1] - summary.means[[code]])[0]
        sketched = column_squares(mapped(summary.sketches[code])) / (summary.freedoms(1)[code] or 1)
        return mean, np.sqrt(np.maximum(sketched, self.usual_deviations(stages, code) ** 2))

    def departures(
        self, stages: list[Array], code: int, features: Features
    ) -> tuple[Floats, Floats] | tuple[None, None]:
        """For a table of a few columns, these and their deviations say more than residuals do."""
        if features.kind != "table" or len(features.names) > _MOST_COLUMNS:
            return None, None
        mapped = partial(self._columns.changes, stages, [0])
        return _departures(self._reference.summary, code, stages[-1], mapped)


def in_deviations(values: Floats, deviations: Floats) -> Floats:
    return values / np.where(deviations > 0, deviations, np.inf)


def unusual_bands(unusual: Floats, features: Features) -> list[Integers]:
    """From residuals in deviations: the columns of each unusual band, the clearest first."""
    sizes = abs(unusual)
    odd = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > UNUSUAL_DEVIATIONS)]
    return [odd[band] for band in features.bands(odd, np.sign(unusual[odd]))]


def oddity_in_words(unusual: Floats, features: Features, whose: str) -> str:
    """A sentence on where a row differs from what `whose` has."""
    bands = unusual_bands(unusual, features)[:_BANDS_IN_A_SENTENCE]
    if not bands:
        place = features.band_name(np.array([abs(unusual).argmax()]))
        return f"It differs from {whose} a little in many places, and most at {place}."
    clauses = []
    for direction, sign in [("higher", 1), ("lower", -1)]:
        places = [features.band_name(band) for band in bands if sign * unusual[band[0]] > 0]
        if places:
            clauses.append(f"{direction} at {in_a_sentence(places)}")
    if unusual[bands[0][0]] < 0:
        clauses.reverse()
    return f"Compared with {whose}, it is {', and '.join(clauses)}."


def _usual_residuals(linear: Subspaces, code: int) -> Floats:
    """Rows in the model's features, whose squares add up to the variance of each residual.

    The summaries give the shape. Rows that were learnt from lie too near, so held-out rows give
    the size.
    """
    model = linear.class_model
    counts = linear.summary.counts
    largest = np.argsort(-counts, kind="stable")[:_POOLED_CLASSES]
    own = _beyond_basis(linear, code)
    pooled = np.vstack([_beyond_basis(linear, k) for k in largest])
    even = np.random.default_rng(0).choice([-1.0, 1.0], (_EVEN_ROWS, model.n_features))
    parts = (own, pooled, even)
    n_own = max(counts[code] - model.ranks[code] - 1, 0)
    shares = np.array([n_own, _POOLED_ROWS, _EVEN_SHARE * (n_own + _POOLED_ROWS)])
    energies = np.array([np.vdot(part, part) for part in parts])
    shares = shares * (energies > 0) / (shares @ (energies > 0))
    factors = np.sqrt(shares * _usual_distance(linear, code) / np.where(energies > 0, energies, 1))
    rows = np.vstack([factor * part for factor, part in zip(factors, parts, strict=True)])
    if model.whitener is None:
        return rows
    return model.whitener.inverse_transform(rows)


def _beyond_basis(linear: Subspaces, code: int) -> Floats:
    model = linear.class_model
    rows = model._scorer.whitened(linear.summary.sketches[code])
    return rows - rows @ model.bases[code] @ model.bases[code].T


def _usual_distance(linear: Subspaces, code: int) -> float:
    """The mean squared distance of a fresh row from the class's subspace."""
    model = linear.class_model
    held = linear.held_out
    if held is None:
        return float(model.noise_variance * (model.n_features - model.ranks[code]))
    distances = held.nearest[:, -1, 0]
    own = distances[held.judged[:, -1] == code]
    own = np.append(own, np.median(distances))
    return float(np.minimum(own, _MOST_MEDIANS * np.median(own)).mean())


def _departures(
    summary: Summary, code: int, row: Floats, mapped: Callable[[Floats], Floats]
) -> tuple[Floats, Floats]:
    """Each value less what the other values predict, and the standard deviation of that.

    A subspace of a few columns follows one wrong value, and so spreads it over all residuals. Here
    each column is predicted from the others, by the class's covariance.

    The clearest departure is mended first, so that it does not make the others look wrong.
    `mapped` takes changes of the model's features into the user's columns.
    """
    covariance = _covariance(summary, code, mapped)
    gap = mapped(row - summary.means[[code]])[0]
    found = np.zeros(len(gap))
    deviations = np.zeros(len(gap))
    trusted = np.arange(len(gap))
    while trusted.size:
        precision = np.linalg.inv(covariance[np.ix_(trusted, trusted)])
        found[trusted] = precision @ gap[trusted] / precision.diagonal()
        deviations[trusted] = precision.diagonal() ** -0.5
        unusual = abs(found / deviations)[trusted]
        if unusual.max() <= UNUSUAL_DEVIATIONS:
            break
        trusted = np.delete(trusted, unusual.argmax())
    return found, deviations


def _covariance(summary: Summary, code: int, mapped: Callable[[Floats], Floats]) -> Floats:
    width = summary.means.shape[1]
    freedoms = summary.freedoms(1)

    def scatter(code: int) -> Floats:
        even = np.sqrt(summary.unsketched[code] / width) * np.eye(width)
        rows = mapped(np.vstack([summary.sketches[code], even]))
        return rows.T @ rows

    largest = np.argsort(-summary.counts, kind="stable")[:_COVARIANCE_CLASSES]
    pooled = np.sum(list(map(scatter, largest)), axis=0) / (freedoms[largest].sum() or 1.0)
    unit = summary.masses[code] / summary.counts[code]
    covariance = (scatter(code) + _COVARIANCE_ROWS * unit * pooled) / (
        freedoms[code] + _COVARIANCE_ROWS * unit
    )
    variances = covariance.diagonal()
    variances = np.where(variances > 0, variances, np.median(variances) or variances.max() or 1.0)
    share = _LEAST_OWN_SHARE + (width / summary.counts[largest].sum()) ** 2
    return covariance + np.diag(min(share, 1) * variances)
