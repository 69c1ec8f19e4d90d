"""Whether a cluster of rejected rows is a new kind, an old class that has moved, or chance."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from ...arrays import Array, Floats, Integers, evenly_spaced
from ...estimators import FittedModel
from ...labels import group_numbers
from ...novelty import ALARM_LEVEL, Judged, rejections_chance, votes_of

# A cluster is more than false alarms if those would make it up less often than this. It is under
# the usual level, since the rows were put together for being alike.
_BY_CHANCE = 0.001
# A class that has moved comes in at most so many times its usual numbers.
_MOST_GROWTH = 2
# Scattered rows lie at least so many times as far from their subspace as genuine ones, squared.
_LEAST_LOOSENESS = 2
# So many rows show whether a cluster has the shape of a class.
_COMPARED_ROWS = 500


class Kind(NamedTuple):
    """`nearest` is the class that may have moved, or else the one that most rows are likest."""

    name: Literal["new", "moved", "new or moved", "scattered", "false alarms"]
    nearest: Any

    @property
    def can_be_named(self) -> bool:
        """Rows that are unlike each other must not all take one name."""
        return self.name not in ("scattered", "false alarms")


class Rejections(NamedTuple):
    """How many rows were judged, and the share of genuine ones that the model may reject.

    `are_too_many` says whether false alarms cannot explain the rows that it did.
    """

    n_rows: int
    false_alarm: float
    are_too_many: bool


@dataclass(frozen=True, eq=False)
class Judgement:
    """For every row: its score, class and p-value, and its share of its sample's one vote."""

    judged: Judged
    p_values: Floats
    votes: Floats
    false_alarm: float

    @classmethod
    def of(
        cls, fitted: FittedModel, blocks: Iterable[tuple[Any, slice]], groups: Array | None
    ) -> Self:
        novelty = fitted.novelty
        parts = [novelty.judge(fitted.model_rows(X), fitted.observed_shares(X)) for X, _ in blocks]
        judged = Judged.joined(parts)
        votes = votes_of(group_numbers(groups, len(judged.codes)))
        return cls(judged, novelty.p_values(judged), votes, fitted.false_alarm)

    @property
    def rejected(self) -> Array:
        return self.p_values <= self.false_alarm

    @property
    def summary(self) -> Rejections:
        n_rejected = self.votes[self.rejected].sum()
        chance = rejections_chance(n_rejected, self.votes.sum(), self.false_alarm)
        are_too_many = bool(chance < ALARM_LEVEL)
        return Rejections(len(self.p_values), self.false_alarm, are_too_many)


def in_class_models_units(fitted: FittedModel, rows: Array) -> Array:
    """Rows of `model_rows`, scaled as the model that describes the classes scales them."""
    whitener = fitted.reference.class_model.whitener
    return rows if whitener is None else whitener.transform(rows)


def kind_of(
    fitted: FittedModel, judgement: Judgement, positions: Integers, rows: Array, own_distance: float
) -> Kind:
    """For the cluster whose `rows` stand at these `positions`.

    `own_distance` is that of its held-out rows from its own subspace. A class that has moved is
    missing from the rows that pass. So a cluster is new only if its nearest class is all there.
    """
    labels = fitted.classes.tolist()
    nearest = int(np.bincount(judgement.judged.codes[positions], minlength=1).argmax())
    if _could_be_false_alarms(fitted, judgement, positions):
        return Kind("false alarms", labels[nearest])
    lacks_rows, is_filled = _numbers_of_classes(fitted, judgement, positions)
    some = evenly_spaced(rows, _COMPARED_ROWS)
    deviations = some - some.mean(axis=0)
    # A class that has moved far may have come to lie nearer to another.
    for code in (nearest, _class_that_varies_alike(fitted, deviations)):
        if lacks_rows[code] and _has_shape_of(fitted, code, deviations):
            return Kind("moved" if is_filled[code] else "new or moved", labels[code])
    if _is_scattered(fitted, some, own_distance):
        return Kind("scattered", labels[nearest])
    return Kind("new or moved" if lacks_rows[nearest] else "new", labels[nearest])


def _numbers_of_classes(
    fitted: FittedModel, judgement: Judgement, positions: Integers
) -> tuple[Array, Array]:
    """For each class: whether too few of its rows pass, and whether the cluster makes up no more.

    Its usual number follows from the other classes' rows, and the shares that all had in training.
    """
    codes = judgement.judged.codes
    votes = judgement.votes
    sizes = fitted.reference.sample_counts
    n_outside = np.bincount(np.delete(codes, positions), np.delete(votes, positions), len(sizes))
    n_others = n_outside.sum() - n_outside
    usual = n_others * sizes / np.maximum(sizes.sum() - sizes, 1)
    n_passed = np.bincount(codes, votes * ~judgement.rejected, len(sizes))
    with_cluster = n_passed + votes[positions].sum()
    # On a scale of ratios, its numbers then lie nearer to the usual ones with the cluster.
    lacks_rows = (n_others == 0) | (n_passed * with_cluster <= usual**2)
    return lacks_rows, with_cluster <= _MOST_GROWTH * usual


def _is_scattered(fitted: FittedModel, rows: Array, own_distance: float) -> bool:
    """Whether their own subspace takes them less than halfway to fitting as genuine rows do."""
    usual = np.median(fitted.novelty.held.own[:, -1, 0])
    blocks = fitted.reference.class_model._meter.from_all(rows)
    from_old = np.median(np.concatenate([found.off.min(axis=1) for _, found in blocks]))
    return bool(own_distance > max((from_old + usual) / 2, _LEAST_LOOSENESS * usual))


def _could_be_false_alarms(fitted: FittedModel, judgement: Judgement, positions: Integers) -> bool:
    """Of the genuine samples of its classes, a share p have a p-value of at most p."""
    if not len(positions):
        return True
    scores, codes = judgement.judged
    if fitted.novelty.are_outliers(scores[positions]).mean() > 0.5:
        return False
    middle = np.median(judgement.p_values[positions])
    n_beyond = judgement.votes[positions][judgement.p_values[positions] <= middle].sum()
    n_samples = judgement.votes[np.isin(codes, codes[positions])].sum()
    return bool(rejections_chance(n_beyond, n_samples, float(middle)) > _BY_CHANCE)


def _class_that_varies_alike(fitted: FittedModel, deviations: Array) -> int:
    """The code of the class whose subspace holds the most of them."""
    scaled = in_class_models_units(fitted, deviations)
    bases = fitted.reference.class_model.bases
    return int(np.argmax([np.linalg.norm(scaled @ basis) for basis in bases]))


def _has_shape_of(fitted: FittedModel, code: int, deviations: Array) -> bool:
    """Whether most of them pass as the class, once its mean is added."""
    moved = deviations + fitted.reference.summary.means[code]
    judged = fitted.novelty.judge(moved, claimed=np.full(len(moved), code))
    return bool(np.median(fitted.novelty.p_values(judged)) > fitted.false_alarm)
