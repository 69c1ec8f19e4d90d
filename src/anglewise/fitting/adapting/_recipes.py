"""A way to learn from the old summary and the field's rows, and how held-out labels judge it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._arrays import Array, Floats, Integers
from ...model import Scorer, SubspaceModel
from .. import _tuning as tuning
from .._estimate import estimate
from .._rows import Rows
from .._search import Search, Settings, Whitening
from .._self_training import pseudo_labelled
from .._summarise import summarise
from .._summary import Summary
from .._trials import margins_of, soft_errors
from ._alignment import Alignment
from ._old_rows import Projection, usual_size, weighed


class Recipe(NamedTuple):
    """`old_rows` is how many field rows the training rows of a class count for."""

    settings: Settings
    old_rows: float
    self_trains: bool = False


class Choice(NamedTuple):
    """`codes` are the classes to learn the rows as, or -1; `fold_codes` the same for each split.

    `by_labels` says whether the alignment comes from the labelled rows alone, and `balanced`
    whether the choice has taken the classes to be as frequent as in training.
    """

    alignment: Alignment
    by_labels: bool
    recipe: Recipe
    codes: Integers
    fold_codes: list[Integers]
    balanced: bool


@dataclass(frozen=True, eq=False)
class Workbench:
    """The field's rows and the old summary, in few enough dimensions to try recipes on."""

    rows: Rows
    old: Summary
    projected: bool

    @classmethod
    def of(cls, rows: Rows, old: Summary, standardize: bool) -> "Workbench":
        if rows.X.shape[1] <= tuning.ADAPTING_WIDTH:
            return cls(rows, old, False)
        projection = Projection.of(old, rows.X, standardize, tuning.ADAPTING_WIDTH)
        return cls(replace(rows, X=rows.X @ projection.matrix), projection.summary(old), True)

    def codes(
        self, recipe: Recipe, hidden: Integers, start: Recipe | None = None, balance: bool = False
    ) -> Integers:
        """The class that the recipe learns each row as, or -1.

        It sees neither the `hidden` rows nor their replicates. Without labels to go by, it takes
        its first model from a `start`, and more rounds. `balance` keeps the classes near their
        shares in training.
        """
        rows, used = self.rows, ~np.isin(self.rows.units, self.rows.units[hidden])
        codes = np.where(used, rows.codes, -1)
        if recipe.self_trains:
            known, settings = weighed(self.old, recipe.old_rows), self._here(recipe.settings)
            first = self._model(start or recipe, codes)
            codes[used] = pseudo_labelled(
                rows if used.all() else rows[used],
                first,
                lambda _: settings,
                tuning.ADAPTING_SHARES if start is None else tuning.SELF_TRAINING_SHARES,
                first.priors if balance else None,
                known,
            ).codes
        return codes

    def margins(self, recipe: Recipe, codes: Integers, held: Integers) -> Floats:
        scorer = Scorer(self._model(recipe, codes), recipe.settings.nearest)
        return margins_of(scorer.scores(self.rows.X[held]), self.rows.codes[held])

    def _model(self, recipe: Recipe, codes: Integers) -> SubspaceModel:
        settings, known = self._here(recipe.settings), weighed(self.old, recipe.old_rows)
        return estimate(summarise(replace(self.rows, codes=codes), settings, known), settings)

    def _here(self, settings: Settings) -> Settings:
        """The projection has standardised the columns already."""
        if not (self.projected and settings.whitening):
            return settings
        return replace(settings, whitening=settings.whitening._replace(standardize=False))


def mild_settings(search: Search, chosen: Settings, old: Summary, rows: Rows) -> Settings:
    """Settings that suit most data, as far as the estimator's arguments allow them."""
    size = usual_size(old) + len(rows) // len(old.classes)
    rank = max(min(tuning.ADAPTING_RANK, size // 2, rows.X.shape[1] // 2), 1)
    whitening = Whitening(tuning.SELF_TRAINING_SHRINKAGE, chosen.standardizes)
    allowed = search.resumed(Settings(rank, False, whitening)).given
    return replace(chosen, rank=allowed.rank, center=allowed.center, whitening=allowed.whitening)


def best_of(margins: Sequence[Array], groups: Integers, patience: float) -> int:
    """The first candidate, unless the best has a lower loss by so many standard errors."""
    sizes = np.bincount(groups)
    losses = np.array(
        [np.bincount(groups, one)[sizes > 0] for one in soft_errors(np.array(margins))]
    )
    best = int(losses.sum(axis=1).argmin())
    gains = losses[0] - losses[best]
    error = np.sqrt(len(gains) * gains.var() + tuning.LEAST_LOSS_ERROR**2)
    return best if gains.sum() > patience * error else 0
