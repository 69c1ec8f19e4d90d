"""A fit in the least room that keeps its answers.

The model follows from the summary, and the pooled scatter often follows from the sketches. Whether
they do, and whether float32 is fine enough, is found by reading back what would be written.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array, Floats, in_float32_precision
from ..fitting import Fit, Settings
from ..model import probe_rows
from ..summaries import Summary
from ._fit_records import restored_fit, written_fit
from ._parts import Arrays, Damaged, Tree

# Saving may move a row's log-odds, and the logarithm of its distance from its class, by so much.
_TOLERANCE = 1e-4


def stored_fit(fit: Fit, arrays: Arrays, given: Settings) -> Tree:
    """`given` is what `restored_fit` will be given."""
    for smaller in _smaller_forms(fit):
        trial = Arrays({})
        try:
            restored = restored_fit(written_fit(smaller, trial), trial, given)
        except Damaged:
            # The arguments may have been changed since the fit, so that they give no model.
            continue
        if _answers_alike(fit, restored):
            return written_fit(smaller, arrays)
    return written_fit(fit, arrays)


def _smaller_forms(fit: Fit) -> Iterator[Fit]:
    """The smallest first. None stands for a part that is left out."""
    left_out: Any = None
    summary = fit.summary
    if summary.sketches_hold_pooled:
        summary = replace(summary, pooled=None)
    for form in (_in_float32(summary), summary):
        yield replace(fit, model=left_out, summary=form)


def _in_float32(summary: Summary) -> Summary:
    """The energy outside the sketches stays what it was, since the noise may be no larger."""
    sketches = tuple(map(in_float32_precision, summary.sketches))
    energies = summary.unsketched + [np.vdot(rows, rows) for rows in sketches]
    pooled = summary.pooled
    if pooled is not None:
        pooled = replace(pooled, factor=in_float32_precision(pooled.factor))
    return replace(summary, sketches=sketches, energies=energies, pooled=pooled)


def _answers_alike(fit: Fit, restored: Fit) -> bool:
    if not np.array_equal(fit.model.ranks, restored.model.ranks):
        return False
    if not np.allclose(fit.model.priors, restored.model.priors, rtol=1e-9, atol=0):
        return False
    probes = probe_rows(fit.model, fit.summary)
    n_possible = np.count_nonzero(fit.model.priors)
    best = np.argsort(-fit.scorer.leads(probes), axis=1)[:, : min(2, n_possible)]
    pairs = zip(_answers(fit, probes, best), _answers(restored, probes, best), strict=True)
    return all(np.allclose(one, other, rtol=1e-6, atol=_TOLERANCE) for one, other in pairs)


def _answers(fit: Fit, probes: Floats, best: Array) -> list[Floats]:
    found = fit.model._meter.from_chosen(probes, best[:, 0])
    off = np.log(found.off + fit.model.noise_variance)
    return [np.take_along_axis(fit.scorer.leads(probes), best, axis=1), off, np.log1p(found.within)]
