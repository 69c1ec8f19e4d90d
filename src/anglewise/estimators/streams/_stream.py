"""The state behind `partial_fit`: one pass over rows that come in any order."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._arrays import Array
from ..._devices import to_host
from ...model._evidence import Evidence
from ...model._labels import class_codes, union_of
from ...model._summaries import Sketching, sketch_size
from ..learning._fitting import Settings
from ..learning._learner import Learner
from ..learning._sample import Sample
from ..learning._state import Fit
from ._batch import Batch, sample_size
from ._past import Past
from ._stages import Keeping, choose, finish

# While the rank is open, sketches are kept for one up to this.
_HIGHEST_RANK = 32


@dataclass(frozen=True, eq=False)
class _Choice:
    settings: Settings
    classes: list[Any]
    n_rows: int


@dataclass(frozen=True, eq=False)
class Stream:
    """An immutable value, so a block that is refused leaves no trace.

    Small blocks wait until there are about as many rows as the sketches hold, and the model is
    built only when it is asked for. A call with a few rows therefore costs next to nothing.
    """

    learner: Learner
    seed: int
    classes: Array
    past: Past | None = None
    sample: Batch | None = None
    rest: Evidence | None = None
    waiting: tuple[Batch, ...] = ()
    n_waiting: int = 0
    n_rows: int = 0
    choice: _Choice | None = None

    def added(self, learner: Learner, rows: Sample, groups: Any, classes: Array) -> "Stream":
        """With these rows, and with `classes` even if they have none yet."""
        stream, batch = self._latest, Batch.of(rows, groups, [self.seed, self.n_rows])
        if (last := stream.waiting[-1] if stream.waiting else stream.sample) is not None and (
            (last.groups is None) != (groups is None)
        ):
            raise ValueError("Give groups with every block of rows, or with none.")
        stream = replace(
            stream,
            learner=learner,
            classes=union_of([stream.classes, batch.classes, classes]),
            # The caller may fill the same array again.
            waiting=(*stream.waiting, batch[np.ones(len(batch), dtype=bool)]),
            n_waiting=stream.n_waiting + len(batch),
            n_rows=stream.n_rows + len(batch),
        )
        stream._check()
        n_features = batch.rows.shape[1]
        room = max(len(stream.classes) * stream._keeping.sketching.size, min(n_features, 2048))
        room = max(room, sample_size(n_features) // 2 if stream._samples(batch) else 0)
        return stream._settled if stream.n_waiting >= room else stream

    def without(self, learner: Learner, dropped: Array) -> "Stream":
        stream = self._latest._settled
        stream = replace(
            stream,
            learner=learner,
            classes=stream.classes[class_codes(stream.classes, dropped, len(stream.classes)) < 0],
            past=stream.past and stream.past.without(dropped),
            sample=None if stream.sample is None else stream.sample.without(dropped),
            rest=stream.rest and stream.rest.without(dropped),
        )
        summarised = stream.rest is not None and stream.rest.summaries.counts.any()
        if not (stream.sample or summarised or (stream.past and stream.past.n_rows)):
            raise ValueError("That would drop every class. To start again, call fit.")
        stream._check()
        return stream

    @cached_property
    def fit(self) -> Fit:
        stream, learner, past = self._settled, self.learner, self.past
        sample = stream.sample
        if sample is None:
            assert past is not None
            sample = Batch.empty(learner.n_features)
        if past is not None:
            choice = learner.resumed(past.settings), past.transformer
        elif stream.rest is None and 1 < len(sample.classes) == len(self.classes):
            return learner.learn(sample.sample(self.classes), any_rows=True, quiet=True)
        else:
            choice = self._choice.settings, None
        return finish(learner, choice, self.classes, sample, stream.rest, past)

    @cached_property
    def _choice(self) -> _Choice:
        """Made again when the classes have changed, or the rows have doubled."""
        stream, last = self._settled, self.choice
        assert stream.sample is not None
        classes = stream.sample.classes.tolist()
        if last and stream.rest and last.classes == classes and self.n_rows < 2 * last.n_rows:
            return replace(last, settings=self.learner.resumed(last.settings))
        settings = choose(self.learner, stream.sample, _HIGHEST_RANK)[0]
        return _Choice(settings, classes, self.n_rows)

    @cached_property
    def _settled(self) -> "Stream":
        """The same stream, with no rows waiting."""
        if not self.waiting:
            return replace(self)
        left = Batch.joined(self.waiting)
        if self.sample is not None and len(self.sample):
            left = Batch.joined([self.sample, left])
        chosen = left.in_sample() if self._samples(left) else np.zeros(len(left), dtype=bool)
        sample, left = left[chosen], left[~chosen] if chosen.any() else left
        sample = replace(sample, rows=to_host(sample.rows))
        rest = self._keeping.absorb(self.rest, left) if len(left) else self.rest
        return replace(self, sample=sample, rest=rest, waiting=(), n_waiting=0)

    @property
    def _latest(self) -> Self:
        """This stream, with the work that has been done on it since it was made."""
        done = vars(self)
        return replace(done.get("_settled", self), choice=done.get("_choice", self.choice))

    @property
    def _keeping(self) -> Keeping:
        learner, past = self.learner, self.past
        if past is not None:
            settings = learner.resumed(past.settings)
            rank, center, whitening = settings.rank, settings.center, settings.whitening
        else:
            rank = _HIGHEST_RANK if learner.rank is None else learner.rank
            center, whitenings = learner.centers[-1], learner.whitenings
            whitening = whitenings[len(whitenings) // 4]
        sketching = Sketching(sketch_size(rank, merging=True), center)
        pools = whitening is not None or (past is None and any(learner.whitenings))
        return Keeping(sketching, pools, past and past.transformer, whitening)

    def _samples(self, batch: Batch) -> bool:
        chooses = self.past is None and self.learner.chooses
        return chooses or self.learner.validates or batch.groups is not None

    def _check(self) -> None:
        """Raise now what building the model would raise later."""
        self.learner.rule(len(self.classes))
        known = [self.rest, self.past and self.past.evidence]
        if self._keeping.pools and any(one and one.pooled is None for one in known):
            raise ValueError("Whitening cannot be turned on for rows already seen. Call fit.")

    def __getstate__(self) -> dict[str, Any]:
        return vars(self._latest._settled)
