"""Theorem 2 of Sokolić et al. for one pair of classes: its conditions and its expansion."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import eigh

from ..arrays import EPS, Array, Floats
from ..geometry import angles_between_bases, split_orthogonal, split_shared
from ..model import SubspaceModel


@dataclass(frozen=True, eq=False)
class PairConditions:
    """Theorem 2 for one true class i and one rival j. Each figure is worked out when first read.

    Ũ'_ij is the part of class i's assumed subspace that it does not share with class j's.
    """

    _true: SubspaceModel = field(repr=False)
    _assumed: SubspaceModel = field(repr=False)
    _codes: tuple[int, int]
    # The assumed bases, in coordinates whose first are along the true basis.
    _own: Floats = field(repr=False)
    _rival: Floats = field(repr=False)
    _alpha: float | None = field(repr=False)
    _tol: float = field(repr=False)

    @property
    def shared_dimension(self) -> int:
        """The dimension of the intersection of the two assumed subspaces."""
        return self._own.shape[1] - self._exclusive[0].shape[1]

    @property
    def unseen(self) -> Floats:
        """W_ij: a basis of the true directions that are orthogonal to Ũ'_ij."""
        return self._true.bases[self._codes[0]] @ self._split[0][: self._rank]

    @property
    def seen(self) -> Floats:
        """V_ij: a basis of the other true directions."""
        return self._true.bases[self._codes[0]] @ self._split[1][: self._rank]

    @property
    def unseen_is_clear(self) -> bool:
        """Condition (16): W_ij is orthogonal to Ũ'_ji as well."""
        return self._orthogonal_to_rival(self._split[0])

    @cached_property
    def leads(self) -> Array:
        """The eigenvalues of the matrix in (17), ascending."""
        seen = self._split[1]
        return np.linalg.eigvalsh(seen.T @ self._preference @ seen)

    @property
    def margin(self) -> float | None:
        """c0: the smallest of `leads`. None if V_ij is empty."""
        return float(self.leads[0]) if self.leads.size else None

    @property
    def seen_is_nearer(self) -> bool:
        """Condition (17): every direction of V_ij is nearer to Ũ'_ij than to Ũ'_ji."""
        doubt = self._tol * np.linalg.norm(self._preference @ self._split[1])
        return bool((self.leads > max(doubt, 8 * EPS)).all())

    @cached_property
    def conditions_hold(self) -> bool:
        """Whether (16) and (17) both hold."""
        return self.unseen_is_clear and self.seen_is_nearer

    @property
    def certified(self) -> bool:
        """Corollary 1: this pair's error vanishes with the noise. False proves nothing."""
        return self.conditions_hold and (self.leads.size > 0 or self._extra_rank > 0)

    @property
    def angle_test(self) -> bool:
        """(24), which implies (17): V_ij's angles to Ũ'_ij are all under those to Ũ'_ji."""
        return _all_nearer(self._split[1], *self._exclusive, self._tol)

    @property
    def certified_by_angles(self) -> bool | None:
        """Corollary 2, with the condition r_i ≤ r̃_i that it needs. None if a rank is 0."""
        if not min(self._rank, self._own.shape[1], self._rival.shape[1]):
            return None
        nearer = _all_nearer(self._signal, self._own, self._rival, self._tol)
        return nearer and self.leads.size > 0 and self._rank <= self._own.shape[1]

    @property
    def certified_by_orthogonality(self) -> bool:
        """(28), stated for diagonal covariances and sufficient for any: U_i ⊥ Ũ'_ji."""
        return self._orthogonal_to_rival(self._signal) and self.certified

    @cached_property
    def alpha_zero(self) -> float | None:
        """α⁰: the expansion is proved for alphas under it. None unless the conditions hold."""
        if not self.conditions_hold:
            return None
        strongest = self._true.variances[self._codes[0]].max(initial=0.0)
        inverse = self._noise_ratio / self._assumed.variances[self._codes[0]].min(initial=np.inf)
        reach = 1 + inverse + (0.0 if self.margin is None else 1 / self.margin)
        return float(self._noise_ratio / max(inverse * (strongest + 1), reach))

    @property
    def alpha(self) -> float | None:
        """The given alpha; else half of α⁰, or of the alpha at which the exponent reaches 0."""
        if self._alpha is not None or self.alpha_zero is None:
            return self._alpha
        if self._extra_rank < 0 < self.leads.size:
            return min(self.alpha_zero, self.leads.size / -self._extra_rank) / 2
        return self.alpha_zero / 2

    @property
    def bound_exponent(self) -> float | None:
        """d_ij of (21). None if the conditions fail, or `alpha` is infeasible at low noise."""
        if self.alpha is None or not self.conditions_hold or self.alpha >= self._alpha_limit:
            return None
        return (self.leads.size + self.alpha * self._extra_rank) / 2

    @property
    def constant(self) -> float | None:
        """A_ij of (108): the bound tends to this times (σ²)^d_ij. None where d_ij is."""
        if self.alpha is None or self.bound_exponent is None:
            return None
        true = self._true
        assumed = self._assumed
        i, j = self._codes
        log_ratio = (
            2 * np.log(assumed.priors[j] / assumed.priors[i])
            + np.log(assumed.variances[i]).sum()
            - np.log(assumed.variances[j]).sum()
            + self._extra_rank * np.log(self._noise_ratio)
        )
        log_volume = (
            np.log(true.variances[i]).sum()
            + np.log(self.alpha * self.leads / self._noise_ratio).sum()
            + np.linalg.slogdet(self._unseen_precision(self._signal, true.variances[i]))[1]
            + np.log1p(-self.alpha * self._limit_weights).sum()
        )
        with np.errstate(over="ignore"):
            return float(np.exp((self.alpha * log_ratio - log_volume) / 2))

    @property
    def true_exponent(self) -> float | None:
        """The exponent of the error itself, up to powers of ln σ². None unless certified.

        For unequal assumed ranks it rests on an asymptotic argument, not on a full proof.
        """
        if not self.certified:
            return None
        gain = self._alpha_limit * self._extra_rank if self._extra_rank > 0 else 0.0
        return (self.leads.size + gain) / 2

    @property
    def _rank(self) -> int:
        return self._true.bases[self._codes[0]].shape[1]

    @property
    def _extra_rank(self) -> int:
        return self._rival.shape[1] - self._own.shape[1]

    @property
    def _noise_ratio(self) -> float:
        return self._assumed.noise_variance / self._true.noise_variance

    @property
    def _signal(self) -> Floats:
        return np.eye(len(self._own), self._rank)

    @cached_property
    def _exclusive(self) -> tuple[Floats, Floats]:
        """Ũ'_ij and Ũ'_ji."""
        shared, own = split_shared(self._own, self._rival, max(self._tol, 1e-14))
        return own, split_orthogonal(self._rival, shared, 0.5)[0]

    @cached_property
    def _split(self) -> tuple[Floats, Floats]:
        return split_orthogonal(self._signal, self._exclusive[0], max(self._tol, 1e-14))

    @cached_property
    def _preference(self) -> Floats:
        own, rival = self._exclusive
        return own @ own.T - rival @ rival.T

    @cached_property
    def _limit_weights(self) -> Floats:
        """The weights of the quadratic form that stay finite as the noise vanishes."""
        i, j = self._codes
        variances = self._assumed.variances
        seen = self._split[1]
        outside = self._preference[self._rank :]
        coupling = outside @ seen
        through_seen = coupling @ np.linalg.solve(seen.T @ self._preference @ seen, coupling.T)
        of_noise = np.linalg.eigvalsh(through_seen - outside[:, self._rank :]) / self._noise_ratio
        if self._rank == seen.shape[1]:
            return of_noise
        of_unseen = eigh(
            self._unseen_precision(self._own, variances[i])
            - self._unseen_precision(self._rival, variances[j]),
            self._unseen_precision(self._signal, self._true.variances[i]),
            eigvals_only=True,
        )
        return np.concatenate([of_noise, of_unseen])

    @property
    def _alpha_limit(self) -> float:
        top = self._limit_weights.max(initial=0.0)
        return float(1 / top) if top > 0 else np.inf

    def _unseen_precision(self, basis: Floats, variances: Floats) -> Floats:
        along = self._split[0].T @ basis
        return along / variances @ along.T

    def _orthogonal_to_rival(self, basis: Floats) -> bool:
        return not split_orthogonal(basis, self._exclusive[1], max(self._tol, 1e-14))[1].size


def _all_nearer(basis: Floats, near: Floats, far: Floats, tol: float) -> bool:
    largest = angles_between_bases(basis, near).max(initial=0.0)
    return bool(largest + tol < angles_between_bases(basis, far).min(initial=np.pi / 2))
