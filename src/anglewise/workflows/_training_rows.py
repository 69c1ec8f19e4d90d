"""A file's rows as the source of a fit, read here or by the workers of a cluster.

Both kinds have the distinct `labels`, or None if the file has none. Their `blocks` takes the class
for each of those, or the one class of all rows; "" leaves the rows out. It also takes the
estimator, whose earlier steps must be fitted. Rows may have gaps only if it fills them.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..axes import Columns
from ..estimators import fills_gaps
from ..fitting import BlockSource, DaskSource
from ..readers import Contents, DataFile, gap_notes, tidy_labels
from ..samples import Rows, steps_of
from ..text import say
from ._reading import classes_found, only_labelled, say_read, table_for


class LocalRows:
    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.source = contents.source
        self.codes = np.zeros(len(contents), dtype=np.intp)
        self.labels = None
        if contents.y is not None:
            self.codes, self.labels = pd.factorize(contents.y)

    def blocks(self, classes: Array, estimator: Any) -> BlockSource:
        steps = steps_of(estimator)[:-1]
        allow_nan = fills_gaps(estimator)
        found = self.contents
        codes = self.codes
        if found.y is not None:
            codes = codes[found.labelled]
            found = only_labelled(found)
        columns = self.source.roles.columns
        classes = _plain(classes)

        def reader() -> Iterator[Rows]:
            for X, at in found.blocks():
                others = (None if v is None else v[at] for v in (found.groups, found.weights))
                rows = _after(steps, columns, X)
                yield Rows.of(rows, classes[codes[at]], *others, allow_nan=allow_nan)

        return BlockSource([reader], found.groups is not None)


class ClusterRows:
    def __init__(self, source: DataFile, drop_incomplete: bool, client: Any) -> None:
        self.source = source
        self._shards = source.shards()
        surveys = client.map(_survey, self._shards, drop_incomplete=drop_incomplete, pure=False)
        by_shard, gaps_by_shard = zip(*client.gather(surveys), strict=True)
        counts: Counter[str | None] = sum(by_shard, Counter())
        n_incomplete = counts.pop(None, 0)
        if not counts:
            raise ValueError(f"{source.path}: there are no complete rows of data.")
        self._typed = list(counts)
        self.labels = None
        if source.roles.label is not None:
            tidy = tidy_labels(np.array(self._typed, dtype=object))
            self._codes, self.labels = pd.factorize(tidy)
        found = classes_found(source, self.labels)
        gaps = [f"Left out {n_incomplete:,} incomplete row(s)."] if n_incomplete else []
        say_read(
            source, counts.total(), found, [*source.notes, *gaps, *gap_notes(sum(gaps_by_shard))]
        )

    def blocks(self, classes: Array, estimator: Any) -> BlockSource:
        steps = steps_of(estimator)[:-1]
        allow_nan = fills_gaps(estimator)
        chosen = classes if self.labels is None else classes[self._codes]
        used = chosen.astype(str) != ""
        if not used.all():
            say("Left out the rows without a label.")
        typed = pd.Index(self._typed, dtype=object)[used]
        kept = _plain(chosen)[used]
        readers = [partial(_read, shard, typed, kept, steps, allow_nan) for shard in self._shards]
        return DaskSource(readers, bool(self.source.roles.groups))


def _after(steps: Sequence[Any], columns: Columns, X: Array) -> Array:
    table = table_for(columns, X)
    for step in steps:
        table = step.transform(table)
    return np.asarray(table)


def _plain(classes: Array) -> Array:
    """Labels in an array of their own type. The place of "" takes any of them."""
    labels = classes.tolist()
    known = [label for label in labels if label != ""]
    if not known:
        raise ValueError("Every label is empty.")
    filled = [known[0] if label == "" else label for label in labels]
    return np.array(filled, dtype=object if isinstance(known[0], str) else None)


def _survey(shard: DataFile, drop_incomplete: bool) -> tuple[Counter[str | None], int]:
    """How many rows have each label as typed, or None if incomplete; and the cells to fill."""
    counts: Counter[str | None] = Counter()
    n_gaps = 0
    for block, complete in shard.blocks(drop_incomplete):
        counts.update(_typed_labels(shard, block.texts, len(complete))[complete])
        counts.update([None] * int((~complete).sum()))
        n_gaps += shard.n_gaps(block, complete)
    return counts, n_gaps


def _read(
    shard: DataFile, typed: pd.Index, classes: Array, steps: Sequence[Any], allow_nan: bool
) -> Iterator[Rows]:
    for block, complete in shard.blocks(allow_incomplete=True):
        codes = typed.get_indexer(_typed_labels(shard, block.texts, len(complete)))
        used = complete & (codes >= 0)
        if not used.any():
            continue
        rows = slice(None) if used.all() else used
        groups = None
        weights = None
        if shard.roles.groups:
            groups = shard.groups_of(block.texts[-1][rows], block.places[rows])
        if block.weights is not None:
            weights = shard.weights_of(block.weights[rows], block.places[rows])
        X = _after(steps, shard.roles.columns, block.numbers[rows])
        yield Rows.of(X, classes[codes[rows]], groups, weights, allow_nan=allow_nan)


def _typed_labels(shard: DataFile, texts: list[Array], n_rows: int) -> Array:
    if shard.roles.label is None:
        return np.full(n_rows, "", dtype=object)
    return texts[0]
