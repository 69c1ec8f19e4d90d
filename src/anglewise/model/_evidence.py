"""All that a fit keeps of its rows. It can take in more rows, merge, and give up a class."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from .._arrays import Array, Integers
from ._labels import class_codes, union_of
from ._pooled import PooledScatter
from ._summaries import Part, Sketching, Summaries, gaps_between


@dataclass(frozen=True, eq=False)
class Evidence:
    """Sorted labels, their summaries, and for whitening the pooled scatter; in the raw space."""

    classes: Array
    summaries: Summaries
    pooled: PooledScatter | None

    def over(self, classes: Array) -> "Evidence":
        """The same for these classes, which include all that have rows."""
        empty = Part.empty(self.summaries.means.shape[1])
        codes = class_codes(classes, self.classes, len(classes))
        parts = [empty if code < 0 else self.summaries.part(code) for code in codes]
        return Evidence(classes, Summaries.of(parts), self.pooled)

    def without(self, dropped: Array) -> "Evidence | None":
        """Without the classes that have these labels; None if that is all of them."""
        gone = class_codes(self.classes, dropped, len(self.classes)) >= 0
        if gone.all():
            return None
        pooled = self.pooled
        if pooled is not None and self.summaries.counts[gone].any():
            pooled = pooled.without(self.summaries, gone)
        return Evidence(self.classes[~gone], self.over(self.classes[~gone]).summaries, pooled)


def merged(pieces: Sequence[Evidence], sketching: Sketching) -> Evidence:
    """The evidence of all the pieces' rows."""
    if len(pieces) == 1:
        return pieces[0]
    classes = union_of(piece.classes for piece in pieces)
    aligned = [piece.over(classes).summaries for piece in pieces]
    parts = [[summaries.part(code) for summaries in aligned] for code in range(len(classes))]

    def summary(shares: list[Part]) -> Part:
        filled = [part for part in shares if part.n_rows] or shares[:1]
        return filled[0] if len(filled) == 1 else sketching.reduced(filled)

    summaries = Summaries.of(map(summary, parts))
    scatters = [piece.pooled for piece in pieces if piece.pooled is not None]
    if len(scatters) < len(pieces):
        return Evidence(classes, summaries, None)
    gaps = (gaps_between(shares)[1] for shares in parts)
    return Evidence(classes, summaries, PooledScatter.of(gaps, summaries.counts, scatters))


def pooled_scatter(
    X: Array, members: Sequence[Integers], known: Evidence | None = None
) -> PooledScatter:
    """That of the rows of each class, together with those that are `known` already."""
    counts = np.array([len(rows) for rows in members])
    parts = (Part.of(X, rows) for rows in members)
    if known is None:
        return PooledScatter.of((part.spread for part in parts), counts)
    assert known.pooled is not None
    spreads = chain.from_iterable(
        (part.spread, gaps_between([known.summaries.part(code), part])[1])
        for code, part in enumerate(parts)
    )
    return PooledScatter.of(spreads, counts + known.summaries.counts, [known.pooled])
