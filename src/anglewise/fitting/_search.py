"""What an estimator's arguments fix, what they leave open, and what is then chosen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.model_selection import PredefinedSplit

from ._settings import Settings, Whitening

# Small shrinkages are spaced by ratio, as the whitener's largest gain is.
SHRINKAGES = (1.0, 0.6, 0.3, 0.1, 0.01, 1e-4)
# One more direction matters less as the rank grows.
RANKS = (*range(17), 18, 20, 24, 28, 32)


@dataclass(frozen=True, eq=False)
class Search:
    """An estimator's arguments at the time of a fit.

    Attributes
    ----------
    given : Settings
        With the plainest value for whatever is open, and the priors as the user gave them.
    ranks, centers, whitenings : sequence
        What is allowed, plainest first.
    validates : bool
        Whether the fit ends with held-out rows.
    transformer : transformer or None
        One that has yet to be fitted.
    robust : bool
        Whether training rows that lie far from their class are set aside.
    partial : bool
        Whether more rows may come. One class will then do, and fixed splits mean nothing.
    resumes : bool
        Whether `given` has an earlier fit's choices.
    preprocessing : sequence
        Transformers that may follow `transformer`, to be tried beside none.
    """

    n_features: int
    given: Settings
    ranks: Sequence[int]
    centers: Sequence[bool]
    whitenings: Sequence[Whitening | None]
    validates: bool
    transformer: Any
    cv: Any
    n_jobs: int | None
    seed: int
    robust: bool
    partial: bool = False
    resumes: bool = False
    preprocessing: Sequence[Any] = ()

    @classmethod
    def of(cls, n_features: int, **arguments: Any) -> Self:
        """From the arguments of `SubspaceClassifier`, and `nearest`, `detects` or `may_borrow`."""
        rank, noise, cv, seed = map(arguments.get, ("rank", "noise_variance", "cv", "random_state"))
        ranks = RANKS if rank == "auto" else [int(arguments["rank"])]
        centers = _open_choices(arguments["center"])
        whitenings = _whitenings(arguments)
        noise = None if noise in (None, "auto") else float(noise)
        nearest = arguments.get("nearest", False)
        detects = arguments.get("detects", False)
        # Given settings mean the papers' estimates. A detector describes each class on its own.
        borrows = rank == "auto" and noise is None and not (nearest or detects)
        borrows &= arguments.get("may_borrow", True)
        priors = arguments.get("priors")
        preprocessing = arguments.get("preprocessing") or ()
        chooses = len(ranks) * len(centers) * len(whitenings) > 1 or bool(preprocessing)
        if not isinstance(seed, Integral):
            seed = np.random.default_rng(seed).integers(2**63)
        if isinstance(cv, PredefinedSplit):
            cv = cv.split()
        return cls(
            n_features,
            Settings(
                ranks[0],
                centers[0],
                whitenings[0],
                nearest,
                noise,
                priors,
                detects=detects,
                borrows=borrows,
            ),
            ranks,
            centers,
            whitenings,
            chooses if arguments["calibrate"] == "auto" else bool(arguments["calibrate"]),
            arguments.get("transformer"),
            list(cv) if isinstance(cv, Iterable) and not isinstance(cv, str) else cv,
            arguments["n_jobs"],
            int(seed),
            bool(arguments.get("robust", False)),
            preprocessing=preprocessing,
        )

    @property
    def detects(self) -> bool:
        """Whether this is for a detector, which takes one class and has its own rule for rank."""
        return self.given.detects

    @property
    def chooses(self) -> bool:
        n_candidates = len(self.ranks) * len(self.centers) * len(self.whitenings)
        return n_candidates > 1 or bool(self.preprocessing)

    @property
    def needs_sample(self) -> bool:
        """Whether anything is learnt from rows at hand, and not from summaries alone."""
        return self.chooses or self.validates or self.transformer is not None

    def candidates(self) -> list[Settings]:
        return [
            replace(self.given, rank=rank, center=center, whitening=whitening)
            for whitening in self.whitenings
            for center in self.centers
            for rank in self.ranks
        ]

    def with_steps_of(self, chosen: Settings) -> Self:
        """With the preprocessing no longer open, so that each fold refits the one chosen."""
        if not self.preprocessing:
            return self
        return replace(self, transformer=chosen.transformer, preprocessing=())

    def resumed(self, earlier: Settings) -> Self:
        """With nothing open: the settings chosen earlier, as far as the arguments allow them."""
        rank = earlier.rank if len(self.ranks) > 1 else self.given.rank
        center = earlier.center if earlier.center in self.centers else self.given.center
        allowed = earlier.whitening in self.whitenings
        whitening = earlier.whitening if allowed else self.given.whitening
        given = replace(self.given, rank=rank, center=center, whitening=whitening)
        return replace(
            self,
            given=replace(
                given,
                transformer=earlier.transformer,
                novelty_rank=earlier.novelty_rank,
                evidence=earlier.evidence,
                borrows=given.borrows and earlier.borrows,
            ),
            ranks=[rank],
            centers=[center],
            whitenings=[whitening],
            transformer=None,
            partial=True,
            resumes=True,
            preprocessing=(),
        )


def _whitenings(arguments: Mapping[str, Any]) -> list[Whitening | None]:
    whiten = arguments["whiten"]
    shrinkage = arguments.get("shrinkage", 1.0)
    # A given noise variance describes the raw features.
    if not whiten or (whiten == "auto" and arguments.get("noise_variance", "auto") != "auto"):
        return [None]
    options = [
        Whitening(amount, standardize)
        for standardize in _open_choices(arguments.get("standardize", False))
        for amount in (SHRINKAGES if shrinkage == "auto" else [float(shrinkage)])
    ]
    # Full shrinkage of unscaled features is no whitening.
    real = [option for option in options if option != Whitening(1.0, False)]
    return [None, *real] if whiten == "auto" else [*(real or options)]


def _open_choices(value: bool | str) -> list[bool]:
    return [False, True] if value == "auto" else [bool(value)]
