"""The third and fourth stages: from rows to a summary, and from that to a model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Integers, take_rows
from ..labels import union_of
from ..model import SubspaceModel
from ..samples import Rows
from ..summaries import ClassSummary, Components, PooledScatter, Sketching, Summary, gaps_between
from ._borrowing import borrowed_subspaces, small_classes
from ._settings import Settings, class_priors


def summarise(
    rows: Rows,
    settings: Settings,
    known: Summary | None = None,
    *,
    partial: bool = False,
    sketching: Sketching | None = None,
) -> Summary:
    """Summarise the rows of each class, together with those that are `known` already.

    Sketches should keep the directions that lead after whitening. Unless `sketching` is given,
    the whitener therefore comes first, from a pass of its own. `partial` says that more may come.
    """
    pooled = None if settings.whitening is None else pooled_scatter(rows, known)
    rows, earlier = _aligned(rows, known)
    if sketching is None:
        sketching = sketching_for(settings, pooled, merging=partial)
        if partial and pooled is not None:
            # A whitener from few classes hides their own directions, which later classes bring out
            # again. So those few get sketches that together are as large as the pooled scatter.
            share = len(pooled.factor) // np.count_nonzero(_counts(rows, earlier))
            sketching = replace(sketching, size=max(sketching.size, int(share)))

    def summary(old: ClassSummary, new: ClassSummary) -> ClassSummary:
        if not new.n_rows and len(old.sketch) <= sketching.size:
            return old
        return sketching.reduced(ClassSummary.merged([old, new]))

    return Summary.of(rows.classes, map(summary, earlier, _whole_summaries(rows)), pooled)


def merged(pieces: Sequence[Summary | None], sketching: Sketching | None = None) -> Summary | None:
    """The summary of all the pieces' rows. Without `sketching`, their sketches are only stacked."""
    found = [piece for piece in pieces if piece is not None and len(piece.classes)]
    if len(found) < 2:
        return found[0] if found else None
    classes = union_of(piece.classes for piece in found)
    by_class = list(zip(*(piece.over(classes).parts for piece in found), strict=True))

    def summary(parts: Sequence[ClassSummary]) -> ClassSummary:
        part = ClassSummary.merged(parts)
        grown = sum(one.n_rows > 0 for one in parts) > 1
        return sketching.reduced(part) if sketching and grown else part

    whole = Summary.of(classes, map(summary, by_class))
    scatters = [piece.pooled for piece in found if piece.pooled is not None]
    if len(scatters) < len(found):
        return whole
    gaps = (gaps_between(parts)[1] for parts in by_class)
    return replace(whole, pooled=PooledScatter.of(gaps, whole.counts, scatters))


def pooled_scatter(rows: Rows, known: Summary | None = None) -> PooledScatter:
    """That of the rows of each class, together with those that are `known` already."""
    require_pooled(known)
    rows, earlier = _aligned(rows, known)
    pairs = zip(earlier, _whole_summaries(rows), strict=True)
    deviations = (part for old, new in pairs for part in (gaps_between([old, new])[1], new.sketch))
    scatters = [known.pooled] if known and known.pooled else []
    return PooledScatter.of(deviations, _counts(rows, earlier), scatters)


def require_pooled(known: Summary | None) -> None:
    if known is not None and known.pooled is None and known.counts.any():
        raise ValueError("Whitening cannot be turned on for rows already seen. Call fit.")


def _aligned(rows: Rows, known: Summary | None) -> tuple[Rows, list[ClassSummary]]:
    """The rows, coded for the classes of both; and what is known of each class."""
    if known is None:
        nothing = ClassSummary.of(np.empty((0, rows.X.shape[1])))
        return rows, [nothing] * len(rows.classes)
    classes = union_of([rows.classes, known.classes])
    return rows.over(classes), known.over(classes).parts


def _counts(rows: Rows, earlier: Sequence[ClassSummary]) -> Integers:
    return np.array([len(new) + old.n_rows for new, old in zip(rows.members, earlier, strict=True)])


def _whole_summaries(rows: Rows) -> Iterator[ClassSummary]:
    for members in rows.members:
        weights = None if rows.weights is None else rows.weights[members]
        yield ClassSummary.of(take_rows(rows.X, members), weights)


def estimate(summary: Summary, settings: Settings) -> SubspaceModel:
    white = summary
    whitener = None
    whitening = settings.whitening
    if whitening is not None:
        spectrum = summary.pooled_spectrum(whitening.standardize)
        whitener = spectrum.whitener(whitening.shrinkage)
        white = summary.mapped(
            whitener.transform(summary.means),
            [whitener.transform(rows) for rows in summary.sketches],
            spectrum.whitened_energy(whitening.shrinkage),
            most_gain=(whitener.gains.max(initial=1.0) / whitener.scales.min()) ** 2,
        )
    rank = min(settings.rank, summary.means.shape[1])
    components = Components.of(white, rank, settings.center)
    bases, variances, noise_variance = components.subspaces(rank, settings.noise_variance)
    means = components.means.copy()
    if settings.borrows and (small := small_classes(white.sizes[0])).size:
        borrowed = borrowed_subspaces(white, small, rank, settings.center, noise_variance)
        for code, subspace in zip(small, borrowed, strict=True):
            means[code], bases[code], variances[code] = subspace
    return SubspaceModel(
        bases,
        variances,
        noise_variance,
        means=means,
        priors=class_priors(settings.priors, summary.classes, summary.masses),
        classes=summary.classes,
        whitener=whitener,
    )


def sketching_for(settings: Settings, pooled: PooledScatter | None, merging: bool) -> Sketching:
    """With a `pooled` scatter, sketches keep the directions that lead after whitening."""
    plain = Sketching.for_rank(settings.rank, settings.center, merging)
    whitening = settings.whitening
    if pooled is None or whitening is None:
        return plain
    spectrum = pooled.spectrum(whitening.standardize)
    return replace(plain, whitener=spectrum.whitener(whitening.shrinkage))
