"""From an estimator's arguments and a sample to a fit."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import clone

from ..._arrays import Array, Integers
from ...model._evidence import Evidence
from ...model._labels import class_members
from ...model._model import Seed
from ...model._parameters import checked_priors
from ._fitting import Rule, Settings, Whitening, fit_model
from ._folds import CrossValidator, for_fold
from ._out_of_fold import assess
from ._sample import Sample
from ._state import Fit, labelled
from ._steps import fit_steps, transformed


@dataclass(frozen=True, eq=False)
class Learner(ABC):
    """An estimator's arguments at the time of a fit. A subclass says how open ones are chosen.

    `rank` is None if it is open. `centers` and `whitenings` list what is allowed, plainest first.
    """

    n_features: int
    rank: int | None
    centers: Sequence[bool]
    whitenings: Sequence[Whitening | None]
    calibrate: bool | None
    transformer: Any
    cv: Any
    n_jobs: int | None
    random_state: Seed
    nearest: bool = False
    noise_variance: float | None = None
    priors: Any = None

    @abstractmethod
    def choose(
        self,
        sample: Sample,
        n_features: int,
        rule: Rule,
        validator: CrossValidator | None,
        highest_rank: int | None = None,
    ) -> Settings: ...

    @abstractmethod
    def require_classes(self, classes: Array) -> None: ...

    @abstractmethod
    def object_to_no_folds(self) -> None: ...

    @property
    def chooses(self) -> bool:
        return self.rank is None or len(self.centers) > 1 or len(self.whitenings) > 1

    @property
    def validates(self) -> bool:
        return self.chooses if self.calibrate is None else self.calibrate

    @property
    def needs_rows_to_start(self) -> bool:
        """Whether anything has to be learnt before the rows can be summarised."""
        return self.chooses or self.transformer is not None

    @property
    def given(self) -> Settings:
        return Settings(self.rank or 0, self.centers[0], self.whitenings[0])

    def resumed(self, earlier: Settings) -> Settings:
        """Settings that were chosen earlier, as far as the arguments still allow them."""
        return Settings(
            earlier.rank if self.rank is None else self.rank,
            earlier.center if earlier.center in self.centers else self.centers[0],
            earlier.whitening if earlier.whitening in self.whitenings else self.whitenings[0],
        )

    def rule(self, n_classes: int | None) -> Rule:
        """Without the number of classes, given priors are left out."""
        if self.priors is None or n_classes is None:
            return Rule(self.nearest, self.noise_variance)
        return Rule(self.nearest, self.noise_variance, checked_priors(self.priors, n_classes))

    def seed(self) -> int:
        return int(np.random.default_rng(self.random_state).integers(2**63))

    def validator(
        self,
        sample: Sample,
        *,
        any_rows: bool = False,
        refits: bool = True,
        known: Evidence | None = None,
        scored: Array | None = None,
    ) -> CrossValidator:
        """With `any_rows`, the sample is not what the user's fixed splits were made for."""
        fixed = not (isinstance(self.cv, Integral) or hasattr(self.cv, "split"))
        return CrossValidator(
            sample,
            5 if any_rows and fixed else self.cv,
            np.random.default_rng(self.random_state),
            self.n_jobs,
            self.transformer if refits else None,
            known=known,
            scored=scored,
        )

    def fit_transformer(self, sample: Sample) -> Any:
        if self.transformer is None:
            return None
        copy = for_fold if getattr(self.transformer, "_in_fold", False) else clone
        return fit_steps(copy(self.transformer), sample.rows, sample.labels, sample.groups)

    def learn(self, sample: Sample, *, any_rows: bool = False, quiet: bool = False) -> Fit:
        """Fit to rows that are all at hand."""
        self.require_classes(sample.classes)
        n_classes = len(sample.classes)
        rule, validator = self.rule(n_classes), None
        if self.chooses or self.validates:
            validator = self.validator(sample, any_rows=any_rows)
            if not (validator or quiet):
                self.object_to_no_folds()
        transformer = self.fit_transformer(sample)
        rows = transformed(transformer, sample.rows)
        settings = self.choose(sample, rows.shape[1], rule, validator)
        members = class_members(sample.codes, n_classes)
        fitted = fit_model(rows, np.arange(n_classes), members, settings, rule)
        model, evidence = labelled(*fitted, sample.classes)
        if self.rank is not None and not quiet:
            _warn_of_short_ranks(sample.classes, model.ranks, self.rank)
        fit = Fit(model, evidence, settings, rule, sample.group_counts, transformer=transformer)
        if not (validator and self.validates):
            return fit
        validation, spread = assess(settings, rule, validator)
        return replace(fit, validation=validation, temperature=spread / model.noise_variance)


def _warn_of_short_ranks(classes: Array, ranks: Integers, rank: int) -> None:
    short = [
        f"class {label!r} has rank {possible}"
        for label, possible in zip(classes.tolist(), ranks, strict=True)
        if possible < rank
    ]
    if short:
        more = f", and {len(short) - 5} more classes fall short" if len(short) > 5 else ""
        warnings.warn(
            f"rank={rank} is more than the rows span: {', '.join(short[:5])}{more}. "
            'Lower the rank, or use rank="auto".',
            stacklevel=5,
        )
