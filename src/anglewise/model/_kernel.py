"""The scoring kernel: every class's score from one matrix product.

For a whitened row z, class c scores

    offset_c − (‖z − m_c‖² − Σ_k w_ck (u_ck · (z − m_c))²) / 2σ²,

where w = λ/(λ + σ²). The ‖z‖² in that is the same for all classes and is left out. What remains is
linear or squared-linear in the raw row, so the whitener folds into the stacked vectors.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from .._arrays import Array, Floats, Integers, require_finite_rows, row_blocks
from .._devices import Constant, as_float64, beside, column_squares, namespace
from ._whitener import Whitener

# The rounding error of a long dot product, in units of eps·‖a‖·‖b‖, with room to spare.
_ROUNDING = 16
# A block must be this large to keep a GPU busy.
_DEVICE_CELLS = 2**26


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
        self._unit = float(np.sqrt(2 * noise_variance))
        # Measuring from the middle of the classes keeps a large common offset out of the squares.
        middle = means.mean(axis=0)
        reference = middle if whitener is None else whitener.inverse_transform(middle)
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
        stack = stack if whitener is None else whitener.pull_back(stack)

        self._stack, self._reference = Constant(stack), Constant(reference)
        self._shift = Constant((stack @ reference)[:, None]) if reference.any() else None
        lengths = np.sqrt(np.einsum("kd,kd->k", stack, stack))
        self._squared_gain = float(2 * lengths[: self._n_squared].max(initial=0.0))
        self._linear_gain = float(lengths[self._n_squared :].max(initial=0.0))
        self._reach = float(np.linalg.norm(reference))
        self._width = max(n_features, len(stack), n_classes)

    def scores(self, rows: Array, offsets: Floats) -> Floats:
        """Scores of shape (rows, classes), up to a term that depends on the row alone."""
        xp, constants = namespace(rows), beside(rows, (self._constants + offsets)[:, None])
        scores = _empty(rows, xp.float64, len(offsets))
        for block in self._blocks(rows):
            require_finite_rows(rows[block, :], block.start)
            scores[block, :] = self._careful_scores(rows[block, :], constants).T
        return scores

    def common_term(self, rows: Array) -> Floats:
        """The term that `scores` leaves out of each row."""
        xp = namespace(rows)
        term = _empty(rows, xp.float64)
        for block in self._blocks(rows):
            moved = self._moved(rows[block, :])
            white = moved if self._whitener is None else self._whitener.transform(moved)
            term[block] = -xp.sum((white / self._unit) ** 2, axis=1)
        return term

    def winners(self, rows: Array, offsets: Floats) -> Integers:
        """The index of each row's best class; the first of them in a tie.

        The product runs on the rows as they are, in their own precision. A row whose lead could be
        due to rounding is scored again with care, so the answer is that of `scores`.
        """
        xp, constants = namespace(rows), beside(rows, (self._constants + offsets)[:, None])
        winners = _empty(rows, xp.int64)
        for block in self._blocks(rows):
            part = rows[block, :]
            with np.errstate(all="ignore"):
                found, clear = self._quick_winners(part, constants)
            if not xp.all(clear):
                # A row that is not finite never has a clear lead, so it is caught here.
                require_finite_rows(part, block.start)
                found[~clear] = xp.argmax(self._careful_scores(part[~clear], constants), axis=0)
            winners[block] = found
        return winners

    def _blocks(self, rows: Array) -> Iterator[slice]:
        # With few rows in a block, reading a tall stack takes longer than multiplying by it.
        cells = int(np.clip(512 * self._width, 2**21, 2**23))
        on_cpu = str(rows.device) == "cpu"
        return row_blocks(rows.shape[0], self._width, cells if on_cpu else _DEVICE_CELLS)

    def _moved(self, rows: Array) -> Floats:
        rows = as_float64(rows)
        return rows - self._reference.like(rows)

    def _careful_scores(self, rows: Array, constants: Floats) -> Floats:
        xp, moved = namespace(rows), self._moved(rows)
        with np.errstate(over="ignore", invalid="ignore"):
            scores, energies = self._combine(self._stack.like(moved) @ moved.T, constants)
        if not xp.all(xp.isfinite(energies)):
            raise ValueError("X is too large to score: check that it has the model's units.")
        return scores

    def _quick_winners(self, rows: Array, constants: Floats) -> tuple[Integers, Array]:
        xp = namespace(rows)
        single = xp.isdtype(rows.dtype, "real floating") and xp.finfo(rows.dtype).bits <= 32
        rows = xp.astype(rows, xp.float32 if single else xp.float64, copy=False)
        products = self._stack.like(rows) @ rows.T
        if self._shift is not None:
            products -= self._shift.like(rows)
        scores, energies = self._combine(products, constants)
        lengths = xp.sqrt(xp.vecdot(rows, rows)) + self._reach
        gain = self._squared_gain * xp.sqrt(xp.max(energies, axis=0)) + self._linear_gain
        doubt = _ROUNDING * float(xp.finfo(rows.dtype).eps) * lengths * gain
        contenders = xp.count_nonzero(scores >= xp.max(scores, axis=0) - doubt, axis=0)
        return xp.argmax(scores, axis=0), (contenders == 1) & xp.isfinite(doubt)

    def _combine(self, products: Array, constants: Floats) -> tuple[Floats, Array]:
        """Scores and projected energies, each classes × rows, from the stack's products."""
        xp, shape = namespace(products), (constants.shape[0], self._rank, products.shape[1])
        along = xp.reshape(products[: self._n_squared, :], shape)
        energies = column_squares(along)
        scores = energies + constants
        if products.shape[0] > self._n_squared:
            scores += products[self._n_squared :, :]
        return scores, energies


def _empty(rows: Array, dtype: object, *columns: int) -> Array:
    """An array with an entry for each row, where the rows are."""
    return namespace(rows).empty((rows.shape[0], *columns), dtype=dtype, device=rows.device)
