"""The steps that all streams share: choose from the sample, summarise the rest, and finish."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._arrays import Array
from ...model._evidence import Evidence, merged, pooled_scatter
from ...model._labels import class_members, union_of
from ...model._summaries import Sketching, summarise
from ..learning._fitting import Settings, Whitening, fit_model
from ..learning._learner import Learner
from ..learning._out_of_fold import CrossValidation, assess, combined
from ..learning._sample import Sample
from ..learning._state import Fit, labelled
from ..learning._steps import transformed
from ._batch import Batch, lowest, sample_size
from ._past import Past


@dataclass(frozen=True, eq=False)
class Keeping:
    """How to summarise rows. With `following`, the sketches' whitener follows the rows so far."""

    sketching: Sketching
    pools: bool
    transformer: Any = None
    following: Whitening | None = None

    def absorb(self, known: Evidence | None, batch: Batch) -> Evidence:
        rows = transformed(self.transformer, batch.rows)
        classes = union_of([batch.classes, *([] if known is None else [known.classes])])
        known = known and known.over(classes)
        members = class_members(batch.codes_in(classes), len(classes))
        pooled = pooled_scatter(rows, members, known) if self.pools else None
        sketching = self.sketching
        if pooled is not None and self.following is not None:
            sketching = replace(sketching, whitener=self.following.whitener(pooled))
        summaries = summarise(rows, members, sketching, known.summaries if known else None)
        return Evidence(classes, summaries, pooled)


def choose(learner: Learner, batch: Batch, highest_rank: int | None = None) -> tuple[Settings, Any]:
    """The settings and the fitted transformer, from the sample."""
    sample = batch.sample(batch.classes)
    transformer = learner.fit_transformer(sample)
    n_features = transformed(transformer, sample.rows[:1]).shape[1]
    # Priors are given for classes that may not all have come yet.
    rule = learner.rule(None)
    validator = learner.validator(sample, any_rows=True) if learner.chooses else None
    return learner.choose(sample, n_features, rule, validator, highest_rank), transformer


def finish(
    learner: Learner,
    choice: tuple[Settings, Any],
    classes: Array,
    batch: Batch,
    rest: Evidence | None,
    past: Past | None,
) -> Fit:
    """The fit to the sample in `batch`, the `rest` of the new rows, and the `past`."""
    (settings, transformer), rule = choice, learner.rule(len(classes))
    raw = batch.sample(classes)
    older = None if past is None else past.evidence
    known = _together([older, rest], classes, settings)
    rows = (
        transformed(transformer, raw.rows) if known is None or batch else known.summaries.means[:0]
    )
    sample = replace(raw, rows=rows)
    members = class_members(sample.codes, len(classes))
    fitted = fit_model(sample.rows, np.arange(len(classes)), members, settings, rule, known)
    model, evidence = labelled(*fitted, classes)

    validation = spread = reference = None
    if learner.validates and len(batch):
        # Folds learn from the summaries too, unless a held-out row's replicates may be in those.
        refits = past is None and transformer is not None
        unseen = None if refits else known
        if batch.groups is not None and rest is not None:
            unseen = _together([older], classes, settings)
        uniform = lowest(batch.tickets, sample_size(batch.rows.shape[1]))
        validator = learner.validator(
            raw if refits else sample, any_rows=True, refits=refits, known=unseen, scored=uniform
        )
        if validator:
            validation, spread = assess(settings, rule, validator.redealt())
    group_counts = _group_counts(sample, rest)
    if past is not None:
        codes = past.codes_in(classes)
        group_counts[codes[codes >= 0]] += past.group_counts[codes >= 0]
        sizes = past.n_rows, int(evidence.summaries.counts.sum()) - past.n_rows

        def with_past(old: CrossValidation | None) -> CrossValidation | None:
            # Figures for the new rows alone would pass for those of all.
            return old and combined([old._recoded(codes, len(classes)), validation], sizes)

        reference, validation = with_past(past.reference), with_past(past.validation)
        spread = (
            past.spread
            if spread is None
            else np.exp(np.average(np.log([past.spread, spread]), weights=sizes))
        )
    temperature = 1.0 if validation is None or spread is None else spread / model.noise_variance
    return Fit(
        model,
        evidence,
        settings,
        rule,
        group_counts,
        validation,
        temperature,
        transformer,
        reference,
    )


def _together(pieces: list[Evidence | None], classes: Array, settings: Settings) -> Evidence | None:
    found = [piece for piece in pieces if piece is not None]
    if not found:
        return None
    # The sketches are only stacked here. The fit cuts them down, once it knows the whitener.
    size = sum(max(map(len, piece.summaries.sketches)) + 1 for piece in found)
    return merged(found, Sketching(size, settings.center)).over(classes)


def _group_counts(sample: Sample, rest: Evidence | None) -> Array:
    """With groups, those in the sample: a count of all would need memory for each."""
    if sample.groups is not None or rest is None:
        return sample.group_counts
    return sample.group_counts + rest.over(sample.classes).summaries.counts
