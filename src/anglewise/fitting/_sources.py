"""Where a fit's rows are: in memory, in blocks that can be read twice, or on Dask's workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from sklearn.utils.validation import check_X_y

from ..arrays import Floats, aligned_blocks, as_delayed, checked_table, row_blocks, to_host
from ..labels import filled_labels, is_labelled
from ..samples import Rows, in_sample, transformed, transformed_rows, with_random_keys
from ..summaries import Sketching, Summary
from ._estimate import merged, pooled_scatter, sketching_for, summarise
from ._folds import ready_for_folds
from ._search import Search
from ._settings import Settings

_Result = TypeVar("_Result")
# Gives the same blocks of rows each time that it is called.
Reader = Callable[[], Iterable[Rows]]
# Blocks are joined until they have this many cells; a merge costs more than a small block does.
_BLOCK_CELLS = 2**24
# Merging this many results at once keeps the tree shallow and a worker's memory small.
_MERGE_BRANCHES = 4


@dataclass
class Source:
    """A sample that is at hand, and the summary of any other rows. In memory there are none."""

    sample: Any
    rest: Summary | None = None

    def draw_sample(self, search: Search) -> Any:
        return self.sample

    def ready_sample(self, search: Search) -> Any:
        """The sample, with its near copies found once for all the folds."""
        return ready_for_folds(search, self.draw_sample(search))

    def summarise_rest(self, sample: Any, settings: Settings, known: Summary | None) -> Any:
        return self.rest

    def run(self, stage: Callable[..., _Result], *arguments: Any) -> _Result:
        """Run a stage where the sample is."""
        return stage(*arguments)


class BlockSource(Source):
    """The rows of some readers, one after another, in two passes.

    The first draws the sample, from which come the settings and a whitener for the sketches. The
    second summarises the other rows. So the order of the rows does not matter.
    """

    def __init__(self, readers: Sequence[Any], grouped: bool) -> None:
        self._readers = readers
        self._grouped = grouped

    def draw_sample(self, search: Search) -> Any:
        self._seed = search.seed
        if not (search.needs_sample or search.given.whitening or self._grouped):
            return Rows.empty(search.n_features)
        return self._over_readers(_draw, _merge_samples, Rows.empty(search.n_features))

    def ready_sample(self, search: Search) -> Any:
        return self._keep(self._later(ready_for_folds, search, self.draw_sample(search)))

    def summarise_rest(self, sample: Any, settings: Settings, known: Summary | None) -> Any:
        prepared = self.run(_prepare, sample, settings, known)
        if prepared is None:
            return None
        shared = (self._keep(value) for value in (*prepared, settings))
        return self._over_readers(_summarise_others, _merge_summaries, *shared)

    def _later(self, step: Callable[..., Any], *arguments: Any) -> Any:
        """The step's result. Dask gives a promise of it."""
        return step(*arguments)

    def _keep(self, value: Any) -> Any:
        """The value, in a form that later steps share."""
        return value

    def _over_readers(
        self, step: Callable[..., Any], merge: Callable[..., Any], *shared: Any
    ) -> Any:
        readers = enumerate(self._readers)
        width = _MERGE_BRANCHES
        level = [self._later(step, reader, (self._seed, k), *shared) for k, reader in readers]
        while len(level) > 1:
            starts = range(0, len(level), width)
            level = [self._later(merge, shared[0], *level[k : k + width]) for k in starts]
        return level[0]


def _batches(reader: Reader, seed: tuple[int, int]) -> Iterator[Rows]:
    """The reader's rows with their random keys, in blocks large enough to be worth a merge."""
    waiting: list[Rows] = []
    for number, rows in enumerate(reader()):
        waiting.append(with_random_keys(rows, [*seed, number + 2]))
        if sum(map(len, waiting)) * rows.X.shape[1] >= _BLOCK_CELLS:
            batch = Rows.joined(waiting)
            waiting = []
            yield batch
    if waiting:
        yield Rows.joined(waiting)


def _draw(reader: Reader, seed: tuple[int, int], sample: Rows) -> Rows:
    for batch in _batches(reader, seed):
        drawn = batch[in_sample(batch)]
        sample = _merge_samples(sample, replace(drawn, X=to_host(drawn.X)))
    return sample


def _merge_samples(*samples: Rows) -> Rows:
    joined = Rows.joined(samples)
    return joined[in_sample(joined)] if len(joined) else joined


def _prepare(
    sample: Rows, settings: Settings, known: Summary | None
) -> tuple[Sketching, Floats] | None:
    """How to sketch, and the random keys of the sample; None if that holds every row."""
    if sample.random_keys is None or not len(sample):
        return sketching_for(settings, None, merging=True), np.empty(0)
    if len(sample) == sample.n_given:
        return None
    rows = transformed_rows(settings.transformer, sample)
    pooled = None if settings.whitening is None else pooled_scatter(rows, merged([known]))
    return sketching_for(settings, pooled, merging=True), sample.random_keys


def _summarise_others(
    reader: Reader, seed: tuple[int, int], sketching: Sketching, sampled: Floats, settings: Settings
) -> Summary | None:
    summary = None
    for batch in _batches(reader, seed):
        others = ~np.isin(np.asarray(batch.random_keys), sampled)
        if others.any():
            given = batch if others.all() else batch[others]
            for rows in _transformed(settings.transformer, given):
                summary = summarise(rows, settings, summary, sketching=sketching)
    return summary


def _transformed(transformer: Any, rows: Rows) -> Iterator[Rows]:
    """In parts of bounded size, since a transformer may give far more features than it takes."""
    if transformer is None:
        yield rows
        return
    width = max(rows.X.shape[1], transformed(transformer, rows.X[:1, :]).shape[1])
    for block in row_blocks(len(rows), width, 2 * _BLOCK_CELLS):
        yield transformed_rows(transformer, rows[np.arange(block.start, block.stop)])


def _merge_summaries(sketching: Sketching, *pieces: Summary | None) -> Summary | None:
    return merged(pieces, sketching)


class DaskSource(BlockSource):
    """Readers, or promises of them, that Dask runs. The sample stays on a worker."""

    def run(self, stage: Callable[..., _Result], *arguments: Any) -> _Result:
        return self._later(stage, *arguments).compute()

    def _later(self, step: Callable[..., Any], *arguments: Any) -> Any:
        return as_delayed(step)(*map(as_delayed, arguments))

    def _keep(self, value: Any) -> Any:
        return as_delayed(value).persist()


def dask_source(X: Any, y: Any, groups: Any, sample_weight: Any, allow_nan: bool) -> DaskSource:
    blocks = enumerate(aligned_blocks(X, y, groups, sample_weight))
    readers = [as_delayed(_reader)(k, *block, allow_nan) for k, block in blocks]
    return DaskSource(readers, groups is not None)


def _reader(number: int, X: Any, y: Any, groups: Any, weights: Any, allow_nan: bool) -> Reader:
    if y is None:
        y = np.zeros(len(X), int)
    labelled = is_labelled(y)
    if not labelled.any():
        return list
    try:
        matrix, labels = checked_table(check_X_y, X, filled_labels(y, labelled))
        rows = Rows.of(matrix, labels[labelled], groups, weights, labelled, allow_nan=allow_nan)
        rows = rows.only_labelled()
    except ValueError as error:
        raise ValueError(f"In block {number} of the rows: {error}") from None
    if hasattr(X, "columns"):
        # A shuffle orders a block anew in each pass, but the same rows must be in the sample.
        probe = np.random.default_rng(0).random(X.shape[1])
        values = np.nan_to_num(rows.X) if allow_nan else rows.X
        rows = rows[np.lexsort((rows.codes, np.einsum("nd,d->n", values, probe)))]
    return partial(list, [rows])
