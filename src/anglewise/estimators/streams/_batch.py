"""Labelled rows that can be joined, and split into a bounded random sample and the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..._arrays import Array, Floats, Integers
from ..._devices import joined_rows, take_rows, to_host
from ...model._labels import class_codes, union_of
from ..learning._sample import Sample

_SAMPLE_ROWS, _SAMPLE_CELLS = 10_000, 2**24
_ROWS_OF_EACH_CLASS = 32


def sample_size(n_features: int) -> int:
    return int(np.clip(_SAMPLE_CELLS // n_features, 1000, _SAMPLE_ROWS))


def lowest(tickets: Floats, count: int) -> Array:
    """Which rows have the lowest tickets: a uniform sample, however the rows came."""
    if len(tickets) <= count:
        return np.ones(len(tickets), dtype=bool)
    return tickets < np.partition(tickets, count)[count]


def sampled(tickets: Floats, codes: Integers, count: int) -> Array:
    """The uniform sample, and more rows of each class that has few in it."""
    order, chosen = np.lexsort((tickets, codes)), lowest(tickets, count)
    places = np.arange(len(order)) - np.searchsorted(codes[order], codes[order])
    chosen[order[places < _ROWS_OF_EACH_CLASS]] = True
    return chosen


@dataclass(frozen=True, eq=False)
class Batch:
    """Each row has a random ticket. `groups` are hashes, which agree between batches."""

    rows: Array
    classes: Array
    codes: Integers
    groups: Array | None
    tickets: Floats

    @classmethod
    def of(cls, sample: Sample, groups: Array | None, seed: Sequence[int]) -> Self:
        """`groups` are those of the sample as the user gave them."""
        hashes = None
        if groups is not None:
            hashes = pd.util.hash_array(np.ravel(to_host(groups)).astype(str).astype(object))
        tickets = np.random.default_rng(seed).random(len(sample.codes))
        return cls(sample.rows, sample.classes, sample.codes, hashes, tickets)

    @classmethod
    def empty(cls, n_features: int) -> Self:
        codes = np.empty(0, dtype=np.intp)
        return cls(np.empty((0, n_features)), codes, codes, None, np.empty(0))

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        if len(batches) == 1:
            return batches[0]
        classes = union_of(batch.classes for batch in batches)
        groups = [batch.groups for batch in batches if batch.groups is not None]
        return cls(
            joined_rows([batch.rows for batch in batches]),
            classes,
            np.concatenate([batch.codes_in(classes) for batch in batches]),
            np.concatenate(groups) if groups else None,
            np.concatenate([batch.tickets for batch in batches]),
        )

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, chosen: Array) -> "Batch":
        """A copy of the rows that are marked."""
        rows = take_rows(self.rows, np.flatnonzero(chosen))
        groups = None if self.groups is None else self.groups[chosen]
        return Batch(rows, self.classes, self.codes[chosen], groups, self.tickets[chosen])

    def in_sample(self) -> Array:
        """Which rows belong to the sample. Any row left out would be left out of a larger batch."""
        return sampled(self.tickets, self.codes, sample_size(self.rows.shape[1]))

    def without(self, dropped: Array) -> "Batch":
        classes = self.classes[class_codes(self.classes, dropped, len(self.classes)) < 0]
        codes = self.codes_in(classes)
        return Batch(self.rows, classes, codes, self.groups, self.tickets)[codes >= 0]

    def codes_in(self, classes: Array) -> Integers:
        return class_codes(self.classes, classes, len(self.classes))[self.codes]

    def sample(self, classes: Array) -> Sample:
        """The rows in NumPy, coded for these classes."""
        groups = None if self.groups is None else pd.factorize(self.groups)[0]
        return Sample(to_host(self.rows), classes, self.codes_in(classes), groups)
