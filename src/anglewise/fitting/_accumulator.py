"""The state behind `partial_fit`: one pass over rows that come in any order."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..arrays import Array, to_host
from ..labels import class_codes, in_spelling_of, union_of, warn_of_letter_case
from ..samples import Rows, in_sample, sample_size, transformed_rows, with_random_keys
from ..summaries import EXACT_POOLED_WIDTH, Summary
from ._estimate import require_pooled, sketching_for, summarise
from ._fit import Fit
from ._route import fit_model
from ._search import Search
from ._settings import Settings, priors_by_label
from ._sources import Source
from ._updates import without_classes

# While the whitening is open, one-pass sketches follow this one, which lies between the others.
_STREAM_SHRINKAGE = 0.1


@dataclass(frozen=True, eq=False)
class Accumulator:
    """The sample and the summary so far. It is immutable, so a refused block leaves no trace.

    Small blocks wait until there are about as many rows as the sketches hold, and the model is
    built only when it is asked for. A call with a few rows therefore costs next to nothing.
    `chosen` has the settings that were last chosen, and the classes and number of rows back then.
    """

    search: Search
    classes: Array
    earlier: Fit | None
    sample: Rows
    rest: Summary | None = None
    waiting: tuple[Rows, ...] = ()
    n_given: int = 0
    chosen: tuple[Settings, list[Any], int] | None = None

    @classmethod
    def after(cls, search: Search, earlier: Fit | None) -> Self:
        if earlier is not None:
            search = replace(search, given=earlier.settings)
        classes = np.empty(0) if earlier is None else earlier.model.classes
        return cls(search, classes, earlier, Rows.empty(search.n_features))

    def added(self, search: Search, rows: Rows, listed: Array) -> "Accumulator":
        """With these rows, and with the `listed` classes even if they have none yet."""
        latest = self._latest
        last = latest.waiting[-1] if latest.waiting else latest.sample
        if self.n_given and (last.groups is None) != (rows.groups is None):
            raise ValueError("Give groups with every block of rows, or with none.")
        # The rows may wait, but a value that the transformer cannot take must be refused now.
        transformed_rows(self.search.given.transformer, rows)
        # Indexing makes a copy, since the caller may fill the same array again.
        rows = with_random_keys(rows[np.arange(len(rows))], [search.seed, 2, self.n_given])
        rows = replace(rows, classes=in_spelling_of(rows.classes, self.classes))
        classes = union_of([self.classes, rows.classes])
        classes = union_of([classes, in_spelling_of(listed, classes)])
        warn_of_letter_case(self.classes, classes)
        waiting = (*latest.waiting, rows)
        n_given = self.n_given + rows.n_given
        grown = replace(latest, waiting=waiting, n_given=n_given)._for(search, classes)

        sketched = len(classes) * sketching_for(grown._settings, None, merging=True).size
        room = max(sketched, min(search.n_features, EXACT_POOLED_WIDTH))
        room = max(room, sample_size(search.n_features) // 2 if grown._samples(rows) else 0)
        if n_given - latest.sample.n_given >= room:
            return grown._flushed
        return grown

    def without(self, search: Search, dropped: Array) -> "Accumulator":
        flushed = self._latest._flushed
        classes = self.classes[class_codes(self.classes, dropped) < 0]
        sample = flushed.sample.over(classes)
        rest = flushed.rest and flushed.rest.without(dropped)
        sample = sample[sample.codes >= 0]
        earlier = self.earlier
        earlier = earlier and without_classes(earlier, dropped)
        summaries = [rest, earlier.summary if earlier else None]
        if not (len(sample) or any(one.counts.any() for one in summaries if one)):
            raise ValueError("That would drop every class. To start again, call fit.")
        return replace(flushed, sample=sample, rest=rest, earlier=earlier)._for(search, classes)

    @cached_property
    def fit(self) -> Fit:
        search = self.search
        flushed = self._flushed
        if self.chosen and self._stands:
            search = search.resumed(self.chosen[0])
        source = Source(flushed.sample.over(self.classes), flushed.rest)
        return fit_model(search, source, self.earlier)

    def _for(self, search: Search, classes: Array) -> Self:
        """With the present arguments. This raises now what building the model would raise later."""
        priors = priors_by_label(search.given.priors, classes, self.search.given.priors)
        search = replace(search, given=replace(search.given, priors=priors), partial=True)
        if self.earlier is not None:
            search = search.resumed(self.earlier.settings)
        if any(search.whitenings):
            require_pooled(self.rest)
            require_pooled(self.earlier.summary if self.earlier else None)
        return replace(self, search=search, classes=classes)

    @property
    def _stands(self) -> bool:
        """A choice on a full sample stands until the classes change or the rows double."""
        flushed = self._flushed
        _, classes, n_given = self.chosen or (None, [], 0)
        same = classes == flushed.sample.classes.tolist()
        return flushed.rest is not None and same and self.n_given < 2 * n_given

    @property
    def _latest(self) -> "Accumulator":
        """This accumulator, with the work that has been done on it since it was made."""
        latest = vars(self).get("_flushed", self)
        if "fit" not in vars(self) or self._stands:
            return replace(latest)
        chosen = self.fit.settings, latest.sample.classes.tolist(), self.n_given
        return replace(latest, chosen=chosen)

    @cached_property
    def _flushed(self) -> "Accumulator":
        """The same, with no rows waiting."""
        if not self.waiting:
            return replace(self)
        rows = Rows.joined([self.sample, *self.waiting])
        settings = self._settings
        rest = self.rest
        kept = in_sample(rows) if self._samples(rows) else np.zeros(len(rows), dtype=bool)
        sample = rows[kept]
        if kept.any():
            rows = rows[~kept]
        if len(rows):
            rows = transformed_rows(settings.transformer, rows)
            rest = summarise(rows, settings, rest, partial=True)
        return replace(self, sample=replace(sample, X=to_host(sample.X)), rest=rest, waiting=())

    @property
    def _settings(self) -> Settings:
        """Those to summarise for, so that the summary serves whatever is chosen later."""
        search = self.search
        mild = _STREAM_SHRINKAGE
        of_limits = self.earlier.judge.settings.whitening if self.earlier else None
        options = filter(None, search.whitenings)
        whitening = min(options, key=lambda one: abs(one.shrinkage - mild), default=of_limits)
        rank = search.ranks[-1]
        center = search.centers[-1]
        return replace(search.given, rank=rank, center=center, whitening=whitening)

    def _samples(self, rows: Rows) -> bool:
        return self.search.needs_sample or rows.groups is not None

    def __getstate__(self) -> dict[str, Any]:
        return vars(replace(self._latest._flushed))
