"""The model that estimators produce and the theory compares."""

from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import (
    Array,
    Floats,
    Integers,
    as_rows,
    has_float64,
    one_for_each_row,
    require_finite_rows,
    take_rows,
    to_device_of,
    to_host,
)
from ..geometry import padded_stack
from ..labels import class_codes, class_members
from ..summaries import ClassSummary, Components, Sketching, Summary, Whitener
from . import _parameters
from ._distances import DistanceMeter
from ._scorer import Scorer

Seed = int | np.random.Generator | np.random.RandomState | None


class SubspaceModel:
    """Gaussian classes that lie near subspaces. An immutable value.

    A row of class c is its mean, plus a Gaussian signal in the span of its basis, plus isotropic
    noise: N(m_c, U_c Λ_c U_cᵀ + σ²I), equations (1) and (2) of Sokolić et al. With a whitener, that
    describes the whitened rows; the methods still take and give raw rows.

    Parameters
    ----------
    bases : sequence of array-like of shape (n_features, rank)
        One orthonormal basis a class. Ranks may differ, and may be 0.
    variances : sequence of array-like of shape (rank,)
        For each class, the signal's variance along each basis vector, noise excluded; or one
        number for them all. A vector of variance 0 is dropped.
    noise_variance : float
        The variance of the noise in each feature. Positive.
    means : array-like of shape (n_classes, n_features), optional
        Zero by default.
    priors : array-like of shape (n_classes,), optional
        Equal by default.
    classes : array-like of shape (n_classes,), optional
        The labels; 0, 1, ... by default.
    whitener : optional
        Another model's `whitener`, or a symmetric positive definite matrix that multiplies rows.

    Attributes
    ----------
    bases, variances : tuple of ndarray
    noise_variance : float
    means, priors, classes : ndarray
    whitener
        None, or an object whose `transform` takes raw rows into the model's space.

    Examples
    --------
    >>> model = SubspaceModel([[[1], [0]], [[0], [1]]], [[4], [4]], 0.01, classes=["x", "y"])
    >>> model.predict([[2.0, 0.1], [0.1, -3.0]]).tolist()
    ['x', 'y']
    """

    bases: tuple[Floats, ...]
    variances: tuple[Floats, ...]
    noise_variance: float
    means: Floats
    priors: Floats
    classes: Array
    whitener: Whitener | None

    def __init__(
        self,
        bases: Iterable[ArrayLike],
        variances: Iterable[ArrayLike],
        noise_variance: float,
        *,
        means: ArrayLike | None = None,
        priors: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        whitener: Whitener | ArrayLike | None = None,
    ) -> None:
        bases = list(bases)
        variances = list(variances)
        if not bases or len(bases) != len(variances):
            raise ValueError(
                "A model needs a basis and variances for each class, but there are "
                f"{len(bases)} bases and {len(variances)} sets of variances."
            )
        labels = _parameters.checked_classes(classes, len(bases))
        subspaces = [
            _parameters.checked_subspace(basis, spread, f"class {label!r}")
            for basis, spread, label in zip(bases, variances, labels.tolist(), strict=True)
        ]
        if whitener is not None and not isinstance(whitener, Whitener):
            whitener = Whitener.from_matrix(whitener)
        widths = {len(basis) for basis, _ in subspaces}
        widths |= set() if whitener is None else {len(whitener.scales)}
        if len(widths) > 1:
            raise ValueError(
                f"The parts of the model differ in their number of features: {sorted(widths)}. "
                "A basis has one row a feature and one column a vector."
            )
        self.__dict__.update(
            bases=tuple(basis for basis, _ in subspaces),
            variances=tuple(spread for _, spread in subspaces),
            noise_variance=_parameters.checked_noise_variance(noise_variance),
            means=_parameters.checked_means(means, (len(bases), widths.pop())),
            priors=_parameters.checked_priors(priors, len(bases)),
            classes=labels,
            whitener=whitener,
        )

    @classmethod
    def from_factors(
        cls, factors: Iterable[ArrayLike], noise_variance: float, **options: Any
    ) -> Self:
        """A model whose classes have the signal covariances F Fᵀ.

        Parameters
        ----------
        factors : sequence of array-like of shape (n_features, k)
            The columns need not be orthogonal or independent.
        noise_variance : float
        **options
            `means`, `priors`, `classes` and `whitener`, as for the constructor.

        Examples
        --------
        >>> SubspaceModel.from_factors([[[3], [4]], [[1, 0], [0, 2]]], 0.1).variances
        (array([25.]), array([4., 1.]))
        """
        parts = [_parameters.subspace_of_factor(f, f"Factor {k}") for k, f in enumerate(factors)]
        return cls([p[0] for p in parts], [p[1] for p in parts], noise_variance, **options)

    @classmethod
    def from_covariances(
        cls, covariances: Iterable[ArrayLike], noise_variance: float, **options: Any
    ) -> Self:
        """A model from the signal covariances, to which the noise is added.

        Parameters
        ----------
        covariances : sequence of array-like of shape (n_features, n_features)
            Positive semidefinite. Eigenvalues at the level of rounding count as zero.
        noise_variance : float
        **options
            `means`, `priors`, `classes` and `whitener`, as for the constructor.

        Examples
        --------
        >>> SubspaceModel.from_covariances([[[1, 1], [1, 1]], [[0, 0], [0, 0]]], 0.1).ranks
        array([1, 0])
        """
        parts = [
            _parameters.subspace_of_covariance(matrix, f"Covariance {k}")
            for k, matrix in enumerate(covariances)
        ]
        return cls([p[0] for p in parts], [p[1] for p in parts], noise_variance, **options)

    @property
    def n_features(self) -> int:
        """The length of a row."""
        return self.means.shape[1]

    @property
    def ranks(self) -> Integers:
        """The dimension of each class's subspace."""
        return np.array([basis.shape[1] for basis in self.bases])

    @property
    def centered(self) -> bool:
        """Whether any mean differs from zero. The papers' models have none that does."""
        return bool(self.means.any())

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some of the constructor's arguments.

        Examples
        --------
        >>> model = SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.1)
        >>> model.replace(noise_variance=1e-6).noise_variance
        1e-06
        """
        return type(self)(**(self.__getstate__() | changes))

    def log_density(self, X: ArrayLike) -> Floats:
        """The log-density of each raw row under each class; equation (4) of Sokolić et al.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Without the priors, and with the whitener's Jacobian.
        """
        rows = as_rows(X, self.n_features)
        if not has_float64(rows):
            return to_device_of(rows, self.log_density(to_host(rows)))
        constant = -0.5 * self.n_features * np.log(2 * np.pi * self.noise_variance)
        constant += 0 if self.whitener is None else self.whitener.log_jacobian
        densities = self._scorer.scores(rows, self._log_volumes)
        densities += self._scorer.common_term(rows)[:, None] + float(constant)
        return densities

    def predict(self, X: ArrayLike) -> Array:
        """The most probable class of each row.

        On rows from another model, this is the mismatched MAP classifier, equation (5) of
        Sokolić et al.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._scorer.labels(as_rows(X, self.n_features))

    def sample(self, n: int, random_state: Seed = 0) -> tuple[Floats, Array]:
        """Draw rows, with classes in proportion to the priors on average.

        Parameters
        ----------
        n : int
        random_state : int, Generator, RandomState or None, default=0

        Returns
        -------
        X : ndarray of shape (n, n_features)
        y : ndarray of shape (n,)
        """
        if not isinstance(n, Integral) or n < 0:
            raise ValueError(f"n must be a whole number of rows, not {n!r}.")
        rng = np.random.default_rng(random_state)
        codes = rng.choice(len(self.classes), size=n, p=self.priors / self.priors.sum())
        X = rng.normal(scale=np.sqrt(self.noise_variance), size=(n, self.n_features))
        for code, rows in enumerate(class_members(codes, len(self.classes))):
            factor = self.bases[code] * np.sqrt(self.variances[code])
            X[rows] += self.means[code] + rng.normal(size=(len(rows), factor.shape[1])) @ factor.T
        if self.whitener is not None:
            X = self.whitener.inverse_transform(X)
        return X, self.classes[codes]

    def refit(
        self, X: ArrayLike, y: ArrayLike, *, rank: int | None = None, center: bool | None = None
    ) -> Self:
        """Fit a second model to other rows, in this model's space, for the theory to compare.

        It has the same classes and whitener. A class with too few rows for its rank takes the
        highest rank that leaves one degree of freedom to measure the noise with. The priors are
        the class shares in `y`. A class without rows is carried over as it is, with a prior of 0.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
        rank : int, optional
            By default each class keeps its own.
        center : bool, optional
            Whether to fit means; by default only if this model has them.

        Examples
        --------
        >>> model = SubspaceModel.from_factors([[[1], [0], [0]], [[0], [1], [0]]], 0.01)
        >>> round(model.refit(*model.sample(2000)).noise_variance, 3)
        0.01
        """
        rows = as_rows(X, self.n_features)
        require_finite_rows(rows)
        codes = self._codes_of(y, rows.shape[0])
        if rank is not None and (not isinstance(rank, Integral) or rank < 0):
            raise ValueError(f"rank must be a whole number from 0 up, not {rank!r}.")
        if center is None:
            center = self.centered
        if not has_float64(rows):
            rows = to_host(rows)
        return self._refitted(rows, codes, self.ranks if rank is None else rank, center)

    def _codes_of(self, y: ArrayLike, n_rows: int) -> Integers:
        labels = one_for_each_row(y, n_rows, "y")
        codes = class_codes(labels, self.classes)
        if not len(labels):
            raise ValueError("X has no rows to fit.")
        if (codes < 0).any():
            stranger = labels[codes < 0].tolist()[0]
            raise ValueError(f"y holds the label {stranger!r}, which the model does not have.")
        return codes

    def _refitted(self, rows: Array, codes: Integers, wanted: int | Integers, center: bool) -> Self:
        counts = np.bincount(codes, minlength=len(self.classes))
        present = np.flatnonzero(counts)
        possible = np.clip(counts - center - 1, int(not center), self.n_features)
        ranks = np.minimum(wanted, possible)[present]

        members = class_members(codes, len(counts))
        white = (self._scorer.whitened(take_rows(rows, members[code])) for code in present)
        sketching = Sketching.for_rank(int(ranks.max()), center)
        summary = Summary.of(present, map(sketching.reduced, map(ClassSummary.of, white)))
        components = Components.of(summary, ranks.max(), center)
        shows_noise = summary.freedoms(center + ranks).any()
        *fitted, noise = components.subspaces(ranks, None if shows_noise else self.noise_variance)

        bases = list(self.bases)
        variances = list(self.variances)
        for code, basis, found in zip(present, *fitted, strict=True):
            bases[code] = basis
            variances[code] = found
        means = self.means.copy()
        means[present] = components.means
        priors = counts / counts.sum()
        return self.replace(
            bases=bases, variances=variances, noise_variance=noise, means=means, priors=priors
        )

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self)

    @cached_property
    def _meter(self) -> DistanceMeter:
        return DistanceMeter(self)

    @cached_property
    def _padded_variances(self) -> Floats:
        """The variances as one array of shape (n_classes, highest rank)."""
        return padded_stack([variances[None] for variances in self.variances])[:, :, 0]

    @cached_property
    def _log_volumes(self) -> Floats:
        """Each class's log-density at its mean, less that of pure noise."""
        return -0.5 * np.log1p(self._padded_variances / self.noise_variance).sum(axis=1)

    @cached_property
    def _offsets(self) -> Floats:
        with np.errstate(divide="ignore"):
            return self._log_volumes + np.log(self.priors)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A SubspaceModel cannot be changed; use model.replace({name}=...).")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        SubspaceModel.__init__(self, **state)

    def __repr__(self) -> str:
        low = self.ranks.min()
        high = self.ranks.max()
        parts = [
            f"{len(self.classes)} classes",
            f"{self.n_features} features",
            f"rank {low}" if low == high else f"rank {low} to {high}",
            f"noise variance {self.noise_variance:.3g}",
        ]
        if self.centered:
            parts.append("centred")
        if self.whitener is not None:
            parts.append("whitened")
        return f"<SubspaceModel: {', '.join(parts)}>"
