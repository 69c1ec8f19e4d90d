"""The scoring kernel: every class's score from one matrix product.

For a whitened row z, class c scores

    offset_c − (‖z − m_c‖² − Σ_k w_ck (u_ck · (z − m_c))²) / 2σ²,

where w = λ/(λ + σ²). The ‖z‖² in that is the same for all classes and is left out. What remains is
linear or squared-linear in the raw row, so the whitener folds into the stacked vectors.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .._arrays import Array, Floats, Integers, require_finite_rows, row_blocks
from ._whitener import Whitener

# The rounding error of a long dot product, in units of eps·‖a‖·‖b‖, with room to spare.
_ROUNDING = 16


class Kernel:
    """Scores raw rows against all classes, in blocks of bounded size."""

    def __init__(
        self,
        bases: Sequence[Floats],
        weights: Sequence[Floats],
        means: Floats,
        noise_variance: float,
        whitener: Whitener | None,
    ) -> None:
        n_classes, n_features = means.shape
        self._rank = max(basis.shape[1] for basis in bases)
        self._whitener = whitener
        self._unit = np.sqrt(2 * noise_variance)
        # Measuring from the middle of the classes keeps a large common offset out of the squares.
        middle = means.mean(axis=0)
        self._reference = middle if whitener is None else whitener.inverse_transform(middle)
        gaps = (means - middle) / self._unit

        self._n_squared = n_classes * self._rank
        stack = np.zeros((self._n_squared + (n_classes if gaps.any() else 0), n_features))
        squared = stack[: self._n_squared].reshape(n_classes, self._rank, n_features)
        for vectors, basis, weight in zip(squared, bases, weights, strict=True):
            vectors[: len(weight)] = (basis * np.sqrt(weight)).T
        pulls = gaps - np.einsum("cr,crd->cd", np.einsum("crd,cd->cr", squared, gaps), squared)
        if gaps.any():
            stack[self._n_squared :] = 2 * pulls
        self._constants = -np.einsum("cd,cd->c", gaps, pulls)
        stack /= self._unit
        self._stack = stack if whitener is None else whitener.pull_back(stack)

        self._shift = self._stack @ self._reference
        lengths = np.sqrt(np.einsum("kd,kd->k", self._stack, self._stack))
        self._squared_gain = 2 * lengths[: self._n_squared].max(initial=0.0)
        self._linear_gain = lengths[self._n_squared :].max(initial=0.0)
        self._width = max(n_features, len(stack), n_classes)

    def scores(self, rows: Array, offsets: Floats) -> Floats:
        """Scores of shape (rows, classes), up to a term that depends on the row alone."""
        scores = np.empty((len(rows), len(self._constants)))
        for block in row_blocks(len(rows), self._width):
            require_finite_rows(rows[block], block.start)
            scores[block] = self._careful_scores(rows[block], offsets).T
        return scores

    def common_term(self, rows: Array) -> Floats:
        """The term that `scores` leaves out of each row."""
        term = np.empty(len(rows))
        for block in row_blocks(len(rows), self._width):
            moved = rows[block] - self._reference
            white = moved if self._whitener is None else self._whitener.transform(moved)
            term[block] = -np.square(white / self._unit).sum(axis=1)
        return term

    def winners(self, rows: Array, offsets: Floats) -> Integers:
        """The index of each row's best class; the first of them in a tie.

        The product runs on the rows as they are, in their own precision. A row whose lead could be
        due to rounding is scored again with care, so the answer is that of `scores`.
        """
        winners = np.empty(len(rows), dtype=np.intp)
        for block in row_blocks(len(rows), self._width):
            with np.errstate(all="ignore"):
                winners[block], clear = self._quick_winners(rows[block], offsets)
            if not clear.all():
                # A row that is not finite never has a clear lead, so it is caught here.
                require_finite_rows(rows[block], block.start)
                scores = self._careful_scores(rows[block][~clear], offsets)
                winners[block][~clear] = scores.argmax(axis=0)
        return winners

    def _careful_scores(self, rows: Array, offsets: Floats) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            scores, energies = self._combine(self._stack @ (rows - self._reference).T, offsets)
        if not np.isfinite(energies).all():
            raise ValueError("X is too large to score: check that it has the model's units.")
        return scores

    def _quick_winners(self, rows: Array, offsets: Floats) -> tuple[Integers, Array]:
        stack = self._single_stack if rows.dtype == np.float32 else self._stack
        rows = rows.astype(stack.dtype, copy=False)
        products = stack @ rows.T
        if self._reference.any():
            products -= self._shift.astype(stack.dtype)[:, None]
        scores, energies = self._combine(products, offsets)
        lengths = np.sqrt(np.vecdot(rows, rows)) + np.linalg.norm(self._reference)
        gain = self._squared_gain * np.sqrt(energies.max(axis=0)) + self._linear_gain
        doubt = _ROUNDING * np.finfo(stack.dtype).eps * lengths * gain
        contenders = (scores >= scores.max(axis=0) - doubt).sum(axis=0)
        return scores.argmax(axis=0), (contenders == 1) & np.isfinite(doubt)

    def _combine(self, products: Array, offsets: Floats) -> tuple[Floats, Array]:
        """Scores and projected energies, each classes × rows, from the stack's products."""
        shape = (len(self._constants), self._rank, products.shape[1])
        along = products[: self._n_squared].reshape(shape)
        energies = np.einsum("crn,crn->cn", along, along)
        scores = energies + (self._constants + offsets)[:, None]
        if len(products) > self._n_squared:
            scores += products[self._n_squared :]
        return scores, energies

    @cached_property
    def _single_stack(self) -> Array:
        return self._stack.astype(np.float32)
