"""What the theory says of a field: the pairs at risk, and where their error comes from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_ndtr

from ...arrays import Array, Floats, Integers, frozen, row_blocks
from ...fitting import Subspaces
from ...geometry import angles_between_bases
from ...labels import class_members
from ...model import Scorer, SubspaceModel
from ...theory import (
    TOLERANCE,
    PairwiseError,
    floors,
    log_bounds,
    log_errors,
    nearest_subspace_limit,
    pair_conditions,
)
from ._mismatch import Mismatch

# The field model has at least this rank, since what the classifier leaves out causes its errors.
_FIELD_RANK = 12
# The exact error takes milliseconds a pair, so it is computed for only so many of the riskiest.
_EXACT_PAIRS = 4000
# The curve over the noise takes it several times more, and so has fewer.
_EXPLAINED_PAIRS = 400
# So many pairs are given in detail.
_LISTED_PAIRS = 10
# Labels are not worth their cost if they could cure at most this share of the error.
_WORTHWHILE_SHARE = 0.4
# The curve runs from a noisier instrument to one that is all but free of noise.
_NOISE_FACTORS = (3.0, 1.0, 0.3, 0.1, 0.01)
# A modelled error under this is too small to explain.
_NEGLIGIBLE_ERROR = 0.001


@dataclass(frozen=True, eq=False)
class PairFinding:
    """One true class and one rival. All but `observed` is the model's, not a measurement.

    Attributes
    ----------
    true, rival : label
    modelled_error, bound, floor : float
        The probability that the rival beats the true class; Theorem 1's best bound on it; its
        limit without noise.
    observed : int
        How many field rows of the true class were given the rival's label.
    angles : ndarray
        The principal angles between the classifier's two subspaces.
    certified : bool or None
        Theorem 2's certificate, for a field model of the classifier's rank. None for a classifier
        with means. False means "not certified", not "will fail".
    margin : float or None
        The smallest eigenvalue in condition (17).
    """

    true: Any
    rival: Any
    modelled_error: float
    bound: float
    floor: float
    observed: int
    angles: Floats
    certified: bool | None
    margin: float | None


@dataclass(frozen=True, eq=False)
class Explanation:
    """Where the error comes from. All but the mismatch is the model's, not a measurement.

    Attributes
    ----------
    modelled, matched, floor : record with `lower` and `upper`
        The error of this classifier over the `n_pairs` riskiest pairs; what is left of that without
        the mismatch; and the error without noise.
    noise_factors, lower, upper : ndarray
        The bounds on the modelled error as the noise variance is multiplied by each factor.
    mismatch_low, mismatch_high : float
        The 95% interval of `mismatch_share`.
    """

    modelled: PairwiseError
    matched: PairwiseError
    floor: PairwiseError
    noise_factors: Floats
    lower: Floats
    upper: Floats
    n_pairs: int
    _mismatch: Mismatch

    @property
    def mismatch_share(self) -> float:
        """The share of the error that a model fitted to the field's rows cures, out of fold."""
        return self._mismatch.share

    @property
    def mismatch_low(self) -> float:
        return self._mismatch.low

    @property
    def mismatch_high(self) -> float:
        return self._mismatch.high

    @property
    def is_negligible(self) -> bool:
        return self.modelled.upper < _NEGLIGIBLE_ERROR

    @property
    def labels_help(self) -> bool | None:
        """Whether labels from the field would lower the error. None if the rows cannot tell."""
        if self.mismatch_low > 0:
            return True
        return False if self.mismatch_high < _WORTHWHILE_SHARE else None

    @property
    def cleaner_helps(self) -> bool:
        """Whether a tenth of the noise variance would at least halve the modelled error."""
        return bool(self.upper[_NOISE_FACTORS.index(0.1)] <= self.modelled.upper / 2)


class Risk:
    """The theory, applied to a classifier and labelled rows of its own classes."""

    def __init__(self, linear: Subspaces, rows: Array, codes: Integers) -> None:
        model = linear.model
        self._rows = rows
        self._codes = codes
        self._assumed = nearest_subspace_limit(model) if linear.settings.nearest else model
        if not self._assumed.priors.all():
            priors = np.maximum(self._assumed.priors, 1e-300)
            self._assumed = self._assumed.replace(priors=priors)
        self._model = model
        self._labels = model.classes[codes]
        rank = max(int(model.ranks.max()), min(_FIELD_RANK, model.n_features // 2))
        self.field_model = model.refit(rows, self._labels, rank=rank, center=True)

        n_classes = len(model.classes)
        candidates = ~np.eye(n_classes, dtype=bool) & (self.field_model.priors > 0)[:, None]
        logs = np.full(candidates.shape, -np.inf)
        exact = candidates
        if candidates.sum() > _EXACT_PAIRS:
            logs = np.where(candidates, self._screen(), -np.inf)
            exact = self._riskiest(logs, candidates, _EXACT_PAIRS)
        logs[exact] = log_errors(self.field_model, self._assumed, exact)[exact]
        self._logs = logs
        self._exact = exact
        self.pairwise = frozen(np.exp(logs))

    def findings(self, confusions: Integers) -> tuple[PairFinding, ...]:
        """The pairs that add most to the modelled error, worst first."""
        true = self.field_model
        assumed = self._assumed
        listed = self._riskiest(self._logs, self._exact, _LISTED_PAIRS)
        bounds = np.exp(log_bounds(true, assumed, None, listed)[0])
        heights = floors(true, assumed, TOLERANCE, listed)
        conditions = {}
        if not assumed.centered:
            involved = np.isin(self._codes, np.flatnonzero(listed.any(axis=1)))
            linear = self._model.refit(self._rows[involved], self._labels[involved])
            conditions = dict(pair_conditions(linear, assumed, wanted=listed))
        labels = assumed.classes.tolist()
        weighted = self._weighted(self._logs)
        cells = sorted(map(tuple, np.argwhere(listed).tolist()), key=lambda cell: -weighted[cell])
        return tuple(
            PairFinding(
                labels[i],
                labels[j],
                float(self.pairwise[i, j]),
                float(bounds[i, j]),
                float(heights[i, j]),
                int(confusions[i, j]),
                angles_between_bases(assumed.bases[i], assumed.bases[j]),
                conditions[i, j].certified if conditions else None,
                conditions[i, j].margin if conditions else None,
            )
            for i, j in cells
        )

    def explanation(self, mismatch: Mismatch) -> Explanation:
        true = self.field_model
        assumed = self._assumed
        wanted = self._riskiest(self._logs, self._exact, _EXPLAINED_PAIRS)

        def error(pairwise: Floats) -> PairwiseError:
            return PairwiseError.of(pairwise * wanted, true.priors)

        modelled = error(self.pairwise)
        curve = [
            modelled
            if factor == 1
            else error(
                np.exp(log_errors(_noisier(true, factor), _noisier(assumed, factor), wanted))
            )
            for factor in _NOISE_FACTORS
        ]
        return Explanation(
            modelled,
            error(self.pairwise * (1 - mismatch.share)),
            error(floors(true, assumed, TOLERANCE, wanted)),
            np.array(_NOISE_FACTORS),
            np.array([point.lower for point in curve]),
            np.array([point.upper for point in curve]),
            int(wanted.sum()),
            mismatch,
        )

    def _screen(self) -> Floats:
        """Rough logs of all pairwise errors: each lead in score, taken to be normal over rows."""
        n_classes = len(self._model.classes)
        sums, squares = np.zeros((2, n_classes, n_classes))
        order = np.concatenate(class_members(self._codes, n_classes))
        scorer = Scorer(self._assumed)
        for block in row_blocks(len(order), n_classes):
            codes = self._codes[order[block]]
            scores = scorer.scores(self._rows[order[block]])
            leads = scores - scores[np.arange(len(codes)), codes][:, None]
            present, starts = np.unique(codes, return_index=True)
            sums[present] += np.add.reduceat(leads, starts)
            squares[present] += np.add.reduceat(leads**2, starts)
        counts = np.bincount(self._codes, minlength=n_classes)[:, None]
        means = sums / np.maximum(counts, 1)
        scatter = np.maximum(squares - sums * means, 0)
        # A class with few rows borrows the usual spread; with one row each, the leads' own.
        usual = scatter.sum() / np.maximum(counts - 1, 0.0).sum().clip(1) / n_classes
        spreads = np.sqrt((scatter + 2 * (usual or means.var() or 1.0)) / (counts + 1))
        return log_ndtr(means / spreads)

    def _weighted(self, logs: Floats) -> Floats:
        return logs + np.log(np.maximum(self.field_model.priors, 1e-300))[:, None]

    def _riskiest(self, logs: Floats, among: Array, count: int) -> Array:
        cells = np.flatnonzero(among)
        order = np.argsort(-self._weighted(logs).ravel()[cells], kind="stable")
        chosen = np.zeros(logs.shape, dtype=bool)
        chosen.ravel()[cells[order[:count]]] = True
        return chosen


def _noisier(model: SubspaceModel, factor: float) -> SubspaceModel:
    return model.replace(noise_variance=model.noise_variance * factor)
