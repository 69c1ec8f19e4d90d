"""The distances of rows from the classes of a model.

As for scores, the whitener folds into one stack of vectors. A distance also takes the length of the
whitened row, which scores can leave out.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..arrays import Array, Constant, Floats, Integers, require_finite_rows, row_blocks
from ..geometry import padded_stack
from ..labels import rows_by_code
from ._scorer import ROUNDING, is_worth_float32

if TYPE_CHECKING:
    from ._model import SubspaceModel

# A distance comes from float32 where rounding could at worst change it by this share. It usually
# changes it a thousand times less.
_MOST_RELATIVE_ERROR = 1e-3
# A triangular matrix is multiplied in strips of so many rows. Narrower ones skip more of its zeros,
# but make slower products.
_STRIP_WIDTH = 64


class Distances(NamedTuple):
    """Squared distances in a model's space.

    `off` is the orthogonal distance, to the subspace. `along` is from the mean inside the
    subspace, and `within` is the same in standard deviations: the score distance of SIMCA.
    """

    off: Floats
    along: Floats
    within: Floats

    @property
    def angles(self) -> Floats:
        """The angle between the subspace and the row, seen from the mean."""
        return np.arctan2(np.sqrt(self.off), np.sqrt(self.along))

    def for_whole_rows(self, observed: Floats | None) -> "Distances":
        """From those of shape (rows, classes), if only a share of each row was observed."""
        if observed is None:
            return self
        return self._replace(off=self.off / np.where(observed > 0, observed, 1)[:, None])


class FoldedDistances(NamedTuple):
    """All that distances take, in units of the noise's deviation.

    A row is first moved by the `reference`, and multiplied by the `factors`. Its squared length in
    the model's space is then its own, plus its squared products with the `directions` times the
    `excess`. Each class has a row of `stack` for each basis vector, and last one for its mean.

    Attributes
    ----------
    reference, factors : ndarray of shape (n_features,)
    directions : ndarray of shape (k, n_features)
    excess : ndarray of shape (k,)
    stack : ndarray of shape (n_classes, rank + 1, n_features)
    offsets : ndarray of shape (n_classes, rank + 1)
        With these added, the products are the row's coordinates from the class's mean, and last
        its squared distance from that mean less its own squared length.
    precisions : ndarray of shape (n_classes, rank)
    has_residual : ndarray of shape (n_classes,)
        A subspace that fills the space leaves nothing but rounding outside it.
    """

    reference: Floats
    factors: Floats
    directions: Floats
    excess: Floats
    stack: Floats
    offsets: Floats
    precisions: Floats
    has_residual: Array


class DistanceMeter:
    """Measures raw rows in NumPy, in blocks of bounded size."""

    def __init__(self, model: "SubspaceModel") -> None:
        self._bases = model.bases
        self._means = model.means
        self._noise = model.noise_variance
        self._whitener = model.whitener
        self._precisions = 1 / (model._padded_variances + self._noise)
        self._has_residual = model.ranks < model.n_features
        self.width = max(model.n_features, len(model.classes) * (int(model.ranks.max()) + 1))

    def from_chosen(self, rows: Array, codes: Integers) -> Distances:
        """From the class with each row's code, or from several if it has a row of codes."""
        chosen = codes if codes.ndim == 2 else codes[:, None]
        n_chosen = chosen.shape[1]
        found = np.empty((3, chosen.size))
        for block in row_blocks(*rows.shape):
            white = rows[block] if self._whitener is None else self._whitener.transform(rows[block])
            in_block = found[:, block.start * n_chosen : block.stop * n_chosen]
            for code, pairs in rows_by_code(chosen[block].ravel()):
                gaps = white[pairs // n_chosen].astype(np.float64, copy=False)
                gaps -= self._means[code]
                squares = np.square(gaps @ self._bases[code])
                within = squares @ self._precisions[code, : squares.shape[1]]
                in_block[:, pairs] = np.vecdot(gaps, gaps), squares.sum(axis=1), within
        total, along, within = found.reshape(3, *codes.shape)
        return Distances(np.maximum(total - along, 0) * self._has_residual[codes], along, within)

    def from_all(
        self, rows: Array, observed: Floats | None = None
    ) -> Iterator[tuple[slice, Distances]]:
        """Blocks of rows, and their distances from every class, of shape (rows, classes).

        If only a share of each row was `observed`, they are those that the whole row would have.
        Many rows in float32 are measured in that, except where rounding could matter.
        """
        for block in row_blocks(len(rows), self.width):
            part = rows[block]
            dtype = np.float32 if is_worth_float32(part) else np.float64
            with np.errstate(all="ignore"):
                found, is_precise = self._measured(part, dtype)
                if not is_precise.all():
                    require_finite_rows(part, block.start)
                if dtype is np.float32 and not is_precise.all():
                    found[:, :, ~is_precise] = self._measured(part[~is_precise], np.float64)[0]
            distances = Distances(*found.mT)
            yield block, distances.for_whole_rows(None if observed is None else observed[block])

    def is_precise_in_float32(self, rows: Floats) -> bool:
        with np.errstate(all="ignore"):
            return bool(self._measured(rows, np.float32)[1].all())

    @property
    def has_dense_stretch(self) -> bool:
        """Whether the `triangle` gives the rows' lengths sooner than the directions do."""
        return 2 * len(self.folded.excess) > len(self.folded.reference)

    @cached_property
    def triangle(self) -> Constant:
        """A triangular matrix that gives the same lengths as the whitener's stretch."""
        assert self._whitener is not None
        stretch = self._whitener.stretch(np.eye(self._means.shape[1]))
        return Constant(np.linalg.qr(stretch, mode="r"))

    @cached_property
    def folded(self) -> FoldedDistances:
        # Measuring from the middle of the classes keeps a large common offset out of the squares.
        middle = self._means.mean(axis=0)
        whitener = self._whitener
        return self.folded_about(middle if whitener is None else whitener.inverse_transform(middle))

    def folded_about(self, reference: Floats) -> FoldedDistances:
        n_features = self._means.shape[1]
        whitener = self._whitener
        deviation = np.sqrt(self._noise)
        middle = reference if whitener is None else whitener.transform(reference)
        means = (self._means - middle) / deviation
        bases = padded_stack(self._bases)
        stack = np.concatenate([bases, -2 * means[:, None]], axis=1)
        offsets = np.column_stack([-np.vecdot(bases, means[:, None]), np.vecdot(means, means)])
        of_classes = offsets, self._precisions * self._noise, self._has_residual
        if whitener is None:
            factors = np.full(n_features, 1 / deviation)
            nothing = np.empty((0, n_features))
            return FoldedDistances(reference, factors, nothing, np.empty(0), stack, *of_classes)
        return FoldedDistances(
            reference,
            1 / (whitener.scales * deviation),
            whitener.directions.T,
            whitener.gains**2 - 1,
            whitener.stretch(stack.reshape(-1, n_features)).reshape(stack.shape),
            *of_classes,
        )

    def _measured(self, rows: Array, dtype: type) -> tuple[Floats, Array]:
        """The distances, of shape (3, classes, rows); and which rows rounding cannot have upset."""
        folded = self.folded
        moved = np.subtract(rows, folded.reference.astype(dtype), dtype=dtype)
        moved *= folded.factors.astype(dtype)
        stack, offsets, weights = (constant.like(moved) for constant in self._constants)
        products = (stack @ moved.T).reshape(*folded.offsets.shape, len(rows))
        products += offsets
        coordinates = products[:, :-1]
        along, within = (weights @ np.square(coordinates, out=coordinates)).swapaxes(0, 1)
        unstretched = np.vecdot(moved, moved)
        lengths, largest_term = self._squared_lengths(moved, unstretched)
        off = products[:, -1] + lengths
        off -= along

        # A product errs in proportion to the unstretched row. The reference is rounded only once.
        radius = np.sqrt(folded.offsets[:, -1].max())
        gain = np.sqrt(1 + folded.excess.max(initial=0.0))
        of_reference = np.linalg.norm(folded.reference * folded.factors) / ROUNDING
        reach = gain * (np.sqrt(unstretched) + of_reference) + radius
        error = ROUNDING * np.finfo(dtype).eps * reach * (np.sqrt(largest_term) + radius)
        is_precise = error < _MOST_RELATIVE_ERROR * off.min(axis=0)

        found = np.empty((3, *off.shape))
        noise = np.float64(self._noise)
        np.multiply(np.maximum(off, 0, out=off), noise * self._has_residual[:, None], out=found[0])
        np.multiply(along, noise, out=found[1])
        found[2] = within
        return found, is_precise

    def _squared_lengths(self, moved: Floats, unstretched: Floats) -> tuple[Floats, Floats]:
        """Those of the rows in the model's space, and the largest term in the sum for each."""
        n_rows, n_features = moved.shape
        excess = self.folded.excess
        # Few rows do not repay finding the triangle.
        if self.has_dense_stretch and n_rows > n_features:
            triangle = self.triangle.like(moved)
            lengths = np.zeros(n_rows, moved.dtype)
            for strip in row_blocks(n_features, 1, _STRIP_WIDTH):
                turned = moved[:, strip.start :] @ triangle[strip, strip.start :].T
                lengths += np.vecdot(turned, turned)
            return lengths, lengths
        turned = moved @ self._directions.like(moved).T
        lengths = unstretched + np.square(turned, out=turned) @ excess.astype(moved.dtype)
        return lengths, np.maximum(lengths, unstretched)

    @cached_property
    def _constants(self) -> tuple[Constant, ...]:
        """The stack, its offsets, and the weights of the squares in `along` and in `within`."""
        folded = self.folded
        stack = folded.stack.reshape(-1, len(folded.reference))
        weights = np.stack([np.ones_like(folded.precisions), folded.precisions], axis=1)
        return Constant(stack), Constant(folded.offsets[:, :, None]), Constant(weights)

    @cached_property
    def _directions(self) -> Constant:
        return Constant(self.folded.directions)
