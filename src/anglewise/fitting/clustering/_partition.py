"""The best of the graphs' partitions, and the number of clusters that the points bear out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Integers
from ._graphs import VIEWS, Decomposition, Graph, principal_axes
from ._mixture import Mixture, whitened_score

# Partitions are compared in so many principal components for each cluster. In the weaker ones,
# some rows are merely noisier than others, and a partition would gain by sorting them so.
_DIMENSIONS_PER_CLUSTER = 4
# More components than this take long, and change few choices.
_MOST_DIMENSIONS = 128
# Partitions are compared after so many steps of refinement, which mend their edges. After more,
# those that a graph did not support begin to win.
_REFINING_STEPS = 2
# A number of clusters is considered only if they would average so many points.
_LEAST_MEAN_SIZE = 5
# Few views suit any one table, so a gap in the spectrum is the mean over the widest so many.
_AGREEING_GRAPHS = 6
# So many numbers of clusters are weighed in full.
_SHORTLIST = 6
# The evidence for more than one cluster must exceed this. Normal and uniform clouds stay under a
# third of it, and the development sets with labels lie above it.
_EVIDENCE_FOR_ONE = 0.5


class Partition(NamedTuple):
    """The code of each point, and the view that gave them. `evidence` is by number of clusters."""

    codes: Integers
    view: str
    evidence: dict[int, float]

    @property
    def strength(self) -> float:
        """The evidence for its own number of clusters."""
        return self.evidence.get(self.codes.max() + 1, 0.0)


class _Winner(NamedTuple):
    """The best mixture, the view of the graph that gave it, and the evidence for its count."""

    mixture: Mixture
    view: str
    evidence: float


def best_partition(points: Floats, count: int | None) -> Partition:
    """Into so many clusters, or else into as many as have the most evidence."""
    one = Partition(np.zeros(len(points), dtype=np.intp), VIEWS[0], {})
    if count == 1 or (count is None and len(points) < 2 * _LEAST_MEAN_SIZE):
        return one
    if count == len(points):
        return one._replace(codes=np.arange(count))
    decomposition = Decomposition(points)
    left, energies = principal_axes(decomposition.centred, _MOST_DIMENSIONS)
    components = left * np.sqrt(energies)
    graphs: Iterable[Graph] = decomposition.graphs()
    evidence = {1: _EVIDENCE_FOR_ONE}
    if count is None:
        graphs = list(graphs)
        evidence |= _evidence_by_count(graphs, components)
        count = max(evidence, key=evidence.__getitem__)
    if count == 1:
        return one._replace(evidence=evidence)
    winner = _winner(graphs, _leading(components, count), count)
    evidence.setdefault(count, winner.evidence)
    return Partition(winner.mixture.codes, winner.view, evidence)


def _evidence_by_count(graphs: list[Graph], components: Floats) -> dict[int, float]:
    """For the most promising numbers of clusters, each from the graphs with its widest gaps."""
    counts = np.arange(2, len(components) // _LEAST_MEAN_SIZE + 1)
    gaps = np.array([graph.gaps()[counts - 1] for graph in graphs])
    widest = np.argsort(-gaps, axis=0, kind="stable")[:_AGREEING_GRAPHS]
    # The evidence, if the gain in likelihood were in proportion to the number of clusters.
    promise = np.take_along_axis(gaps, widest, axis=0).mean(axis=0) * np.sqrt(counts)
    evidence = {}
    for place in np.sort(np.argsort(-promise, kind="stable")[:_SHORTLIST]):
        count = int(counts[place])
        chosen = [graphs[k] for k in widest[:, place]]
        evidence[count] = _winner(chosen, _leading(components, count), count).evidence
    return evidence


def _winner(graphs: Iterable[Graph], points: Floats, count: int) -> _Winner:
    """A partition's merit is its graph's gap, plus its mean score under two models.

    The gap alone misleads where a graph falls apart, and the scores alone where one cluster is far
    from normal. Both also make the evidence for the count: the widest gaps, times the root of the
    gain in score over one cluster. Gaps alone would find clusters in any long cloud, and the gain
    alone grows with every further cluster.
    """
    scored: dict[bytes, tuple[Mixture, float]] = {}
    tried = []
    gaps = []
    for graph in graphs:
        codes, gap = graph.partition(count)
        if codes.tobytes() not in scored:
            mixture = Mixture.of(points, codes).refined(points, _REFINING_STEPS)
            score = (mixture.score + whitened_score(points, mixture.codes)) / 2
            scored[codes.tobytes()] = mixture, score
        mixture, score = scored[codes.tobytes()]
        # A partition that has all the clusters comes before any that has fewer.
        tried.append(((len(mixture.means), score + gap), mixture, graph.view))
        gaps.append(gap)
    _, mixture, view = max(tried, key=lambda one: one[0])
    gain = mixture.score - Mixture.of(points, np.zeros_like(mixture.codes)).score
    evidence = np.sort(gaps)[-_AGREEING_GRAPHS:].mean() * np.sqrt(max(gain, 0))
    return _Winner(mixture, view, float(evidence))


def _leading(components: Floats, count: int) -> Floats:
    leading = components[:, : min(_DIMENSIONS_PER_CLUSTER * count, len(components) // 2)]
    return leading / (np.linalg.norm(leading) / np.sqrt(len(leading)) or 1.0)
