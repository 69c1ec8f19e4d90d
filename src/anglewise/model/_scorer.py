"""The one scorer: the scores of rows under each class.

For a whitened row z, class c scores

    offset_c − (‖z − m_c‖² − Σ_k w_ck (u_ck · (z − m_c))²) / 2σ²,

where w = λ/(λ + σ²). The ‖z‖² in that is the same for all classes and is left out. What remains is
linear or squared-linear in the raw row, so the whitener folds into one stack of vectors, and all
scores come from one matrix product.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import (
    Array,
    Constant,
    Floats,
    Integers,
    as_float64,
    column_squares,
    full_precision,
    has_float64,
    namespace,
    require_finite_rows,
    row_blocks,
    to_device_of,
    to_host,
)
from ._threads import for_each_block, is_worth_threads

if TYPE_CHECKING:
    from ._model import SubspaceModel

# The rounding error of a long dot product, in units of eps·‖a‖·‖b‖, with room to spare.
ROUNDING = 16
# Probabilities come from float32 where rounding could at worst move one by about this much. It
# usually moves them a hundred times less.
_MOST_DOUBT = 1e-3
# Rivals count as holding at least this share, which keeps small probabilities of the right size.
_LEAST_RIVAL = 0.002
# So few rows gain nothing from float32.
_FEW_ROWS = 100
# A block must be this large to keep a GPU busy.
_DEVICE_CELLS = 2**26
# Under the nearest-subspace rule, a row that lies in two subspaces goes to the one of lower rank.
_COST_OF_A_DIMENSION = 2e-11


def is_worth_float32(rows: Array) -> bool:
    return isinstance(rows, np.ndarray) and rows.dtype == np.float32 and len(rows) > _FEW_ROWS


class Decider(ABC):
    """Gives rows their classes and calibrated probabilities."""

    _classes: Array

    @abstractmethod
    def winners(self, rows: Array) -> Integers:
        """The index of each row's best class."""

    @abstractmethod
    def leads(self, rows: Array) -> Floats:
        """The log-probability of each class, less that of the row's best."""

    def scaled(self, shares: Floats | None) -> "Decider":
        """One for just the rows that have these `shares`, which multiply their log-odds."""
        return self if shares is None else _ScaledDecider(self, shares)

    def labels(self, rows: Array) -> Array:
        """The best class of each row; beside the rows if the labels are numbers."""
        labels = self._classes[to_host(self.winners(rows))]
        if labels.dtype.kind in "biuf":
            return to_device_of(rows, labels)
        return labels

    def log_probabilities(self, rows: Array) -> Floats:
        xp = namespace(rows)
        scores = self.leads(rows)
        scores -= xp.log(xp.sum(xp.exp(scores), axis=1, keepdims=True))
        return scores

    def probabilities(self, rows: Array) -> Floats:
        return namespace(rows).exp(self.log_probabilities(rows))

    def log_odds(self, rows: Array) -> Floats:
        scores = self.log_probabilities(rows)
        if len(self._classes) == 2:
            return scores[:, 1] - scores[:, 0]
        return scores


class _ScaledDecider(Decider):
    def __init__(self, whole: Decider, shares: Floats) -> None:
        self._whole = whole
        self._shares = shares
        self._classes = whole._classes

    def winners(self, rows: Array) -> Integers:
        return self._whole.winners(rows)

    def leads(self, rows: Array) -> Floats:
        return self._whole.leads(rows) * to_device_of(rows, self._shares[:, None])


class Folded(NamedTuple):
    """All that calibrated scores take.

    The products of `stack` with a row less the `reference` come as `rank` for each class, which are
    squared, and then one for each class or none.
    """

    reference: Floats
    stack: Floats
    rank: int
    constants: Floats


class Scorer(Decider):
    """Scores raw rows under a model's classes, in blocks of bounded size.

    With `nearest`, only the distance to a subspace counts towards a score. Scores are divided by
    `temperature` before they become probabilities.
    """

    def __init__(self, model: "SubspaceModel", nearest: bool = False, temperature: float = 1.0):
        self._classes = model.classes
        self._bases = model.bases
        self._means = model.means
        self._noise = model.noise_variance
        self._whitener = model.whitener
        self._nearest = nearest
        self._temperature = temperature
        self._rank = int(model.ranks.max())
        self._offsets = model._offsets
        weights = model._padded_variances / (model._padded_variances + self._noise)
        if nearest:
            self._offsets = np.where(model.priors > 0, -_COST_OF_A_DIMENSION * model.ranks, -np.inf)
            weights = np.ones_like(weights)
        self._build_stack(weights)
        self._tally = Constant(
            np.vstack([np.ones(len(self._classes)), np.arange(len(self._classes))])
        )

    def winners(self, rows: Array) -> Integers:
        """The index of each row's best class; the first of them in a tie.

        The product runs on the rows as they are, in their own precision. A row whose lead could be
        due to rounding is scored again with care, so the answer is that of `scores`.
        """
        xp = namespace(rows)
        winners = to_device_of(rows, np.empty(rows.shape[0], dtype=np.intp))

        def work(block: slice) -> None:
            part = rows[block, :]
            with np.errstate(all="ignore"), full_precision(part):
                found, clear = self._clear_winners(*self._quick_leads(part))
            if not xp.all(clear):
                # A row that is not finite never has a clear lead, so it is caught here.
                require_finite_rows(part, block.start)
                found[~clear] = xp.argmax(self.scores(part[~clear], leads=True), axis=1)
            winners[block] = found

        for_each_block(work, rows.shape[0], self._block_size(rows), self._is_worth_threads(rows))
        return winners

    def probabilities(self, rows: Array) -> Floats:
        """Many rows in NumPy's float32 are scored in that, except where rounding could matter."""
        if not is_worth_float32(rows):
            return super().probabilities(rows)
        found = np.empty((len(rows), len(self._classes)))

        def work(block: slice) -> None:
            with np.errstate(all="ignore"):
                part = rows[block]
                scores, best, doubt = self._quick_leads(part)
                clear = self._clear_winners(scores, best, doubt)[1]
                scores -= best
                scores *= 1 / self._temperature
                top = 1 / np.exp(scores, out=scores).sum(axis=0, dtype=float)
                np.multiply(scores.T, top[:, None], out=found[block])
                clear &= (
                    np.maximum(1 - top, _LEAST_RIVAL) * doubt <= _MOST_DOUBT * self._temperature
                )
            if not clear.all():
                require_finite_rows(part, block.start)
                found[block][~clear] = np.exp(self.log_probabilities(part[~clear]))

        for_each_block(work, len(rows), self._block_size(rows), self._is_worth_threads(rows))
        return found

    def scores(self, rows: Array, offsets: Floats | None = None, leads: bool = False) -> Floats:
        """The log-posterior of each class, up to a term that depends on the row alone.

        `offsets` take the place of the classes' own. With `leads`, each row's best score is 0.
        """
        if not has_float64(rows):
            return to_device_of(rows, self.scores(to_host(rows), offsets, leads))
        if offsets is None:
            offsets = self._offsets
        xp = namespace(rows)
        constants = to_device_of(rows, (self._constants + offsets)[:, None])
        scores = xp.empty((rows.shape[0], len(offsets)), dtype=xp.float64, device=rows.device)
        for block in self._blocks(rows):
            require_finite_rows(rows[block, :], block.start)
            moved = self._moved(rows[block, :])
            with np.errstate(over="ignore", invalid="ignore"):
                found, energies = self._combine(self._stack.like(moved) @ moved.T, constants)
            if not xp.all(xp.isfinite(energies)):
                raise ValueError("X is too large to score: check that it has the model's units.")
            if leads:
                found -= xp.max(found, axis=0)
            scores[block, :] = found.T
        return scores

    def common_term(self, rows: Array) -> Floats:
        """The term that `scores` leaves out of each row."""
        xp = namespace(rows)
        term = xp.empty(rows.shape[0], dtype=xp.float64, device=rows.device)
        for block in self._blocks(rows):
            white = self.whitened(self._moved(rows[block, :]))
            term[block] = -xp.sum(white**2, axis=1) / (2 * self._noise)
        return term

    def leads(self, rows: Array) -> Floats:
        scores = self.scores(rows, leads=True)
        scores /= self._temperature
        return scores

    @property
    def folded(self) -> Folded:
        squared, linear = np.split(self._stack.values, [self._n_squared])
        stack = np.vstack([squared / np.sqrt(self._temperature), linear / self._temperature])
        constants = (self._constants + self._offsets) / self._temperature
        return Folded(self._reference.values, stack, self._rank, constants - constants.max())

    def whitened(self, rows: Array) -> Floats:
        """Raw rows in the model's space."""
        if self._whitener is None:
            return as_float64(rows)
        return self._whitener.transform(rows)

    def _build_stack(self, weights: Floats) -> None:
        n_classes, n_features = self._means.shape
        whitener = self._whitener
        unit = np.sqrt(2 * self._noise)
        # Measuring from the middle of the classes keeps a large common offset out of the squares.
        # A small one is not worth the time that this takes.
        middle = self._means.mean(axis=0)
        middle *= middle @ middle > n_features * self._noise
        reference = middle if whitener is None else whitener.inverse_transform(middle)
        gaps = (self._means - middle) / unit

        self._n_squared = n_classes * self._rank
        stack = np.zeros((self._n_squared + (n_classes if gaps.any() else 0), n_features))
        squared = stack[: self._n_squared].reshape(n_classes, self._rank, n_features)
        for vectors, basis, weight in zip(squared, self._bases, np.sqrt(weights), strict=True):
            vectors[: basis.shape[1]] = (basis * weight[: basis.shape[1]]).T
        pulls = gaps - np.einsum("cr,crd->cd", np.einsum("crd,cd->cr", squared, gaps), squared)
        if gaps.any():
            stack[self._n_squared :] = 2 * pulls
        self._constants = -np.einsum("cd,cd->c", gaps, pulls)
        stack /= unit
        if whitener is not None:
            stack = whitener.pull_back(stack)

        self._stack = Constant(stack)
        self._reference = Constant(reference)
        self._shift = Constant((stack @ reference)[:, None]) if reference.any() else None
        own = (self._constants + self._offsets)[:, None]
        self._own_constants = Constant(own)
        lengths = np.sqrt(np.einsum("kd,kd->k", stack, stack))
        self._squared_gain = float(2 * lengths[: self._n_squared].max(initial=0.0))
        self._linear_gain = float(lengths[self._n_squared :].max(initial=0.0))
        self._largest_constant = float(np.abs(own[np.isfinite(own)]).max())
        self._reach = float(np.linalg.norm(reference))
        self._width = max(n_features, n_classes * (self._rank + 1))

    def _blocks(self, rows: Array) -> Iterator[slice]:
        return row_blocks(rows.shape[0], 1, self._block_size(rows))

    def _block_size(self, rows: Array) -> int:
        # With few rows in a block, reading a tall stack takes longer than multiplying by it.
        cells = int(np.clip(512 * self._width, 2**21, 2**23))
        on_cpu = str(rows.device) == "cpu"
        return max((cells if on_cpu else _DEVICE_CELLS) // self._width, 1)

    def _is_worth_threads(self, rows: Array) -> bool:
        return is_worth_threads(rows, self._stack.values.size)

    def _moved(self, rows: Array) -> Floats:
        rows = as_float64(rows)
        return rows - self._reference.like(rows)

    def _quick_leads(self, rows: Array) -> tuple[Array, Array, Array]:
        """Scores as classes × rows; each row's best; and how far rounding could move a lead."""
        xp = namespace(rows)
        single = xp.isdtype(rows.dtype, "real floating") and xp.finfo(rows.dtype).bits <= 32
        dtype = xp.float32 if single or not has_float64(rows) else xp.float64
        rows = xp.astype(rows, dtype, copy=False)
        products = self._stack.like(rows) @ rows.T
        if self._shift is not None:
            products -= self._shift.like(rows)
        scores, most_energy = self._combine(products, self._own_constants.like(rows))
        lengths = xp.sqrt(xp.vecdot(rows, rows)) + self._reach
        gain = self._squared_gain * xp.sqrt(most_energy) + self._linear_gain
        doubt = float(xp.finfo(dtype).eps) * (ROUNDING * lengths * gain + self._largest_constant)
        return scores, xp.max(scores, axis=0), doubt

    def _clear_winners(self, scores: Array, best: Array, doubt: Array) -> tuple[Integers, Array]:
        """Each row's best class, which is right only where the second array marks a clear lead."""
        xp = namespace(scores)
        # One small product counts the contenders and adds up their codes, which is far quicker than
        # NumPy's argmax. A GPU may round products too much for that.
        counts, codes = xp.unstack(
            self._tally.like(scores) @ xp.astype(scores >= best - doubt, scores.dtype)
        )
        winners = codes.astype(np.intp) if xp is np else xp.argmax(scores, axis=0)
        return winners, (counts == 1) & xp.isfinite(doubt)

    def _combine(self, products: Array, constants: Floats) -> tuple[Floats, Array]:
        """From the stack's products: scores as classes × rows, and each row's most energy."""
        xp = namespace(products)
        shape = (constants.shape[0], self._rank, products.shape[1])
        scores = column_squares(xp.reshape(products[: self._n_squared, :], shape))
        most_energy = xp.max(scores, axis=0)
        scores += constants
        if products.shape[0] > self._n_squared:
            scores += products[self._n_squared :, :]
        return scores, most_energy
