"""Fitting to rows that can be read twice, part by part, here or on many machines.

The first pass draws the sample, from which come the settings and a whitener for the sketches. The
second summarises the other rows. So the order of the rows does not matter.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..._arrays import Floats
from ..._devices import to_host
from ...model._evidence import Evidence, merged, pooled_scatter
from ...model._labels import class_members, union_of
from ...model._summaries import Sketching, sketch_size
from ..learning._fitting import Settings
from ..learning._learner import Learner
from ..learning._sample import Sample
from ..learning._state import Fit
from ..learning._steps import transformed
from ._batch import Batch
from ._past import Past
from ._stages import Keeping, choose, finish

# Blocks of rows with their groups as given. It can be gone through more than once.
Part = Iterable[tuple[Sample, Any]]

_BLOCK_CELLS = 2**24
_BRANCHES = 4


class Runner:
    """Does each step at once, in this process. Dask's runner defers them to its workers."""

    def later(self, step: Callable[..., Any]) -> Callable[..., Any]:
        return step

    def keep(self, value: Any) -> Any:
        """The value, in a form that later steps share."""
        return value

    def fetch(self, value: Any) -> Any:
        return value


@dataclass(frozen=True, eq=False)
class _Plan:
    settings: Settings
    keeping: Keeping
    sampled: Floats


def learn_in_passes(
    learner: Learner, parts: Sequence[Any], grouped: bool, past: Past | None, runner: Runner
) -> Fit:
    """Fit to the rows of all parts, each a `Part` or the runner's promise of one."""
    later, seed = runner.later, learner.seed()

    def over_parts(step: Callable[..., Any], merge: Callable[..., Any], *shared: Any) -> Any:
        level = [later(step)(part, (seed, k), *shared) for k, part in enumerate(parts)]
        while len(level) > 1:
            branches = [level[k : k + _BRANCHES] for k in range(0, len(level), _BRANCHES)]
            level = [later(merge)(branch, *shared) for branch in branches]
        return level[0]

    undecided = past is None and (learner.needs_rows_to_start or any(learner.whitenings))
    drawn: Any = (None, 0)
    if undecided or learner.validates or grouped:
        drawn = runner.keep(over_parts(_draw, _merge_samples))
    plan = runner.fetch(later(partial(_plan, learner, past))(drawn))
    if isinstance(plan, Fit):
        return plan
    shared = runner.keep(plan)
    rest = over_parts(_summarise, _merge_evidence, shared)
    return runner.fetch(later(partial(_finish, learner, past))(shared, drawn, rest))


def _batches(part: Part, seed: tuple[int, int]) -> Iterator[Batch]:
    """The part's rows, in batches large enough to be worth a merge."""
    waiting: list[Batch] = []
    for number, (sample, groups) in enumerate(part):
        if len(sample.codes):
            waiting.append(Batch.of(sample, groups, [*seed, number]))
        if sum(map(len, waiting)) * sample.rows.shape[1] >= _BLOCK_CELLS:
            batch, waiting = Batch.joined(waiting), []
            yield batch
    if waiting:
        yield Batch.joined(waiting)


def _draw(part: Part, seed: tuple[int, int]) -> tuple[Batch | None, int]:
    """The sample of some rows, and their number."""
    drawn: tuple[Batch | None, int] = None, 0
    for batch in _batches(part, seed):
        sample = batch[batch.in_sample()]
        drawn = _merge_samples([drawn, (replace(sample, rows=to_host(sample.rows)), len(batch))])
    return drawn


def _merge_samples(drawn: Sequence[tuple[Batch | None, int]]) -> tuple[Batch | None, int]:
    samples = [sample for sample, _ in drawn if sample is not None]
    if not samples:
        return None, 0
    joined = Batch.joined(samples)
    return joined[joined.in_sample()], sum(n_rows for _, n_rows in drawn)


def _plan(learner: Learner, past: Past | None, drawn: tuple[Batch | None, int]) -> _Plan | Fit:
    """How to go on; or the fit itself, if the sample holds every row."""
    sample, n_rows = drawn
    tickets = np.empty(0) if sample is None else sample.tickets
    whitener = None
    if past is not None:
        settings, transformer = learner.resumed(past.settings), past.transformer
        whitener = past.whitener
    elif sample is None:
        settings, transformer = learner.given, None
    elif len(sample) == n_rows:
        return learner.learn(sample.sample(sample.classes), any_rows=True)
    else:
        learner.require_classes(sample.classes)
        settings, transformer = choose(learner, sample)
        if (whitening := settings.whitening) is not None:
            members = class_members(sample.codes, len(sample.classes))
            pooled = pooled_scatter(transformed(transformer, sample.rows), members)
            whitener = whitening.whitener(pooled)
    sketching = Sketching(sketch_size(settings.rank, merging=True), settings.center, whitener)
    return _Plan(settings, Keeping(sketching, settings.whitening is not None, transformer), tickets)


def _summarise(part: Part, seed: tuple[int, int], plan: _Plan) -> Evidence | None:
    evidence = None
    for batch in _batches(part, seed):
        others = ~np.isin(batch.tickets, plan.sampled)
        if others.any():
            evidence = plan.keeping.absorb(evidence, batch if others.all() else batch[others])
    return evidence


def _merge_evidence(pieces: Sequence[Evidence | None], plan: _Plan) -> Evidence | None:
    found = [piece for piece in pieces if piece is not None]
    return merged(found, plan.keeping.sketching) if found else None


def _finish(
    learner: Learner,
    past: Past | None,
    plan: _Plan,
    drawn: tuple[Batch | None, int],
    rest: Evidence | None,
) -> Fit:
    sample = drawn[0] or Batch.empty(learner.n_features)
    if not sample and rest is None:
        raise ValueError("There are no rows to fit.")
    known = [one.classes for one in (rest, past and past.evidence) if one]
    classes = union_of([sample.classes, *known])
    if past is None:
        learner.require_classes(classes)
    return finish(learner, (plan.settings, plan.keeping.transformer), classes, sample, rest, past)
