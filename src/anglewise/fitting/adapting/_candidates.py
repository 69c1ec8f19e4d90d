"""The short list of ways to adapt, and how held-out labels and the other rows choose among them.

A few labels cannot pick one of a dozen candidates, but they can weigh them. The weighted mean of
the candidates then labels the other rows, from which further candidates learn. The winner is the
candidate that agrees best with the mean of all, so that the result is one linear model.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.metrics import pairwise_distances

from ...arrays import Array, Floats, Integers
from ...labels import effective_size
from ...model import Scorer
from ...summaries import Summary
from ...text import with_progress
from .._estimate import estimate, summarise
from .._fit import Fit
from .._search import Search
from .._self_training import most_confident
from .._settings import Settings, Whitening
from .._trials import weights_of_losses
from ._alignment import ALIGNMENT_KINDS, Alignment, AlignmentKind
from ._old_rows import LeadingDirections, codes_in, for_settings, usual_size, weighed
from ._pool import Pool, field_map

# With the field weighed up, the training rows of a class count for so many field rows. That is
# enough to keep the settings that were chosen for them.
OLD_ROWS_AS_CHOSEN = 6.0
# Under settings that suit most data, they count for only so many.
_OLD_ROWS_WHEN_MILD = 1.0
# Those settings have a subspace through the origin, of at most this rank.
_MILD_RANK = 16
# They whiten, but only mildly, since the field has few rows.
_MILD_SHRINKAGE = 0.3
# Each round of self-training takes in this share of each predicted class, the surest first.
_SELF_TRAINING_SHARES = (0.6, 0.9)
# Candidates are tried in so many leading directions, where a fit is cheap.
_WIDTH = 256
# Without a shift the plain update is the best guess, so its weight is multiplied by this.
_TRUST_IN_UPDATE = 10.0
# Score scales over the median lead, from which each candidate's temperature is taken.
_SCALES = np.exp(np.arange(-2, 2.1, 0.5))
# A candidate with less weight than this changes no vote.
_LEAST_WEIGHT = 0.005
# A class gets one stand-in for each fold, from this share of its rows, the surest.
_SUREST_SHARE = 0.25
# A row is unlike the labelled ones if its nearest is further than that of this share of them. More
# leaves classes without stand-ins, and less finds them for classes that the field does not hold.
_USUAL_SHARE = 0.9


class Candidate(NamedTuple):
    """`old_rows` is how many field rows the training rows of a class count for."""

    alignment: AlignmentKind
    settings: Settings
    old_rows: float


class Choice(NamedTuple):
    """`codes` are the classes to learn the rows as, or -1: in each fold, and then for the model.

    `by_labels` says whether the alignment comes from the labelled rows alone.
    """

    candidate: Candidate
    codes: list[Integers]
    by_labels: bool

    def alignment(self, old: Summary, pool: Pool, hidden: Integers) -> Alignment:
        codes = pool.codes_without(hidden) if self.by_labels else None
        return Alignment.of(self.candidate.alignment, old, pool.rows.X, codes)

    def known(self, old: Summary, alignment: Alignment) -> Summary:
        """What the training rows then count for."""
        aligned = alignment.applied(for_settings(old, self.candidate.settings))
        return weighed(aligned, self.candidate.old_rows)


class _Trial(NamedTuple):
    """A candidate's scorer in each run, its score scale, and its losses on the held-out labels."""

    choice: Choice
    scorers: list[Scorer]
    scale: float
    losses: Floats


def best_choice(
    search: Search, chosen: Settings, old: Summary, pool: Pool, hidden: list[Integers]
) -> Choice:
    """`hidden` has the rows that each fold holds out."""
    # Labels of a few classes can judge neither new settings for all, nor guesses at other rows.
    speak_for_all = not pool.has_few_classes(old)
    uses_others = speak_for_all and not pool.labelled.all()
    bench = _Bench(old, pool, hidden, chosen.standardizes, by_labels=not uses_others)
    update = Candidate("none", chosen, np.inf)
    recipes = [update]
    if speak_for_all:
        recipes.append(Candidate("none", chosen, OLD_ROWS_AS_CHOSEN))
        recipes.append(
            Candidate("none", mild_settings(search, chosen, old, pool), _OLD_ROWS_WHEN_MILD)
        )
    candidates = [recipe._replace(alignment=kind) for kind in ALIGNMENT_KINDS for recipe in recipes]
    trials = [
        bench.tried(candidate, bench.labels)
        for candidate in with_progress(candidates, "Trying candidates", len(candidates))
    ]
    # The old model learns nothing but any new classes.
    trials.append(bench.tried(update, [np.where(old.counts[c] > 0, -1, c) for c in bench.labels]))
    for share in _SELF_TRAINING_SHARES if uses_others else ():
        weights = bench.weights(trials)
        kinds = np.array([trial.choice.candidate.alignment for trial in trials])
        kind = max(ALIGNMENT_KINDS, key=lambda kind: weights[kinds == kind].sum())
        codes = [bench.guessed(trials, weights, run, share) for run in range(len(bench.labels))]
        trials += [bench.tried(recipe._replace(alignment=kind), codes) for recipe in recipes[1:]]
    return bench.most_typical(trials).choice


def mild_settings(search: Search, chosen: Settings, old: Summary, pool: Pool) -> Settings:
    """Settings that suit most data, as far as the estimator's arguments allow them."""
    size = usual_size(old) + len(pool.rows) // len(old.classes)
    rank = max(min(_MILD_RANK, size // 2, pool.rows.X.shape[1] // 2), 1)
    whitening = Whitening(_MILD_SHRINKAGE, chosen.standardizes)
    allowed = search.resumed(Settings(rank, False, whitening)).given
    return replace(chosen, rank=allowed.rank, center=allowed.center, whitening=allowed.whitening)


class _Bench:
    """Tries candidates in several runs: one for each fold, and a last one that sees every label."""

    def __init__(
        self, old: Summary, pool: Pool, hidden: list[Integers], standardize: bool, by_labels: bool
    ) -> None:
        self._old = old
        self._pool = pool
        self._by_labels = by_labels
        self._hidden = [*hidden, np.empty(0, dtype=np.intp)]
        self.labels = list(map(pool.codes_without, self._hidden))
        self._rows = pool.rows
        self._projection = None
        if pool.rows.X.shape[1] > _WIDTH:
            self._projection = LeadingDirections.of(old, pool.rows.X, standardize, _WIDTH)
            self._rows = replace(pool.rows, X=pool.rows.X @ self._projection.matrix)
        self._aligned: dict[tuple[AlignmentKind, int], Summary] = {}

    def tried(self, candidate: Candidate, codes: list[Integers]) -> _Trial:
        choice = Choice(candidate, codes, self._by_labels)
        settings = candidate.settings
        if self._projection is not None:
            settings = self._projection.settings(settings)
        scorers = []
        for run, learnt in enumerate(codes):
            known = weighed(for_settings(self._old_for(choice, run), settings), candidate.old_rows)
            summary = summarise(replace(self._rows, codes=learnt), settings, known)
            scorers.append(Scorer(estimate(summary, settings), settings.nearest))
        return _Trial(choice, scorers, *self._calibrated(scorers))

    def weights(self, trials: list[_Trial]) -> Floats:
        """The first trial is the plain update."""
        units = self._rows.units[np.concatenate(self._hidden)]
        losses = np.array([trial.losses for trial in trials])
        even = np.full(len(units), 1 / len(units))
        weights = weights_of_losses(losses, even, effective_size(units))
        if not self._pool.shifted:
            weights[0] *= _TRUST_IN_UPDATE
        return weights / weights.sum()

    def guessed(self, trials: list[_Trial], weights: Floats, run: int, share: float) -> Integers:
        """The run's labels, and the candidates' mean vote for the surest of the rows without."""
        rows = self._rows
        codes = self.labels[run].copy()
        guessed = (rows.codes < 0) & ~np.isin(rows.units, rows.units[self._hidden[run]])
        if guessed.any():
            codes[guessed] = most_confident(
                self._votes(trials, weights, run, rows.X[guessed]), share
            )
        return codes

    def most_typical(self, trials: list[_Trial]) -> _Trial:
        """The one that the mean vote expects to be right most often; of equals, the weightiest.

        Where every row has a label, there are none to vote on.
        """
        weights = self.weights(trials)
        X = self._rows.X[self._rows.codes < 0]
        order = np.argsort(-weights, kind="stable")
        if not len(X):
            return trials[order[0]]
        votes = self._votes(trials, weights, -1, X)
        everyone = np.arange(len(X))
        expected = [votes[everyone, trials[k].scorers[-1].winners(X)].sum() for k in order]
        return trials[order[np.argmax(expected)]]

    def _old_for(self, choice: Choice, run: int) -> Summary:
        key = choice.candidate.alignment, run if self._by_labels else 0
        if key not in self._aligned:
            aligned = choice.alignment(self._old, self._pool, self._hidden[run]).applied(self._old)
            self._aligned[key] = self._projection.summary(aligned) if self._projection else aligned
        return self._aligned[key]

    def _calibrated(self, scorers: list[Scorer]) -> tuple[float, Floats]:
        """The score scale at which held-out labels have the least Brier loss, and its losses."""
        rows = self._rows
        held = np.concatenate(self._hidden)
        pairs = zip(scorers[:-1], self._hidden[:-1], strict=True)
        gaps = np.vstack([_gaps(scorer, rows.X[hidden]) for scorer, hidden in pairs])
        leads = -np.sort(gaps, axis=1)[:, -2]
        leads = leads[np.isfinite(leads) & (leads > 0)]
        scales = _SCALES * (np.median(leads) if leads.size else 1.0)
        truth = np.arange(gaps.shape[1]) == rows.codes[held, None]
        losses = np.square(softmax(gaps / scales[:, None, None], axis=2) - truth).sum(axis=2)
        best = losses.mean(axis=1).argmin()
        return float(scales[best]), losses[best]

    def _votes(self, trials: list[_Trial], weights: Floats, run: int, X: Array) -> Floats:
        votes = np.zeros((len(X), len(self._rows.classes)))
        for trial, weight in zip(trials, weights, strict=True):
            if weight >= _LEAST_WEIGHT:
                votes += weight * softmax(_gaps(trial.scorers[run], X) / trial.scale, axis=1)
        return votes


def _gaps(scorer: Scorer, X: Array) -> Floats:
    """How far each class lies behind the best, in squared distances, which carry over folds."""
    return scorer.scores(X, leads=True) * scorer._noise


def with_stand_ins(
    fit: Fit, old: Summary, pool: Pool, hidden: list[Integers]
) -> tuple[Pool, list[Integers]]:
    """The pool with stand-ins for the classes that have no label, and the rows of each fold.

    Labels of only some classes reward any model that gives all other rows to those classes. So each
    other class is spoken for by the rows that the old model is surest of. But the field may not
    hold such a class at all, so a row can stand in only if it is unlike the labelled ones.
    """
    rows = pool.rows
    codes = pool.rows.codes.copy()
    lacking = np.setdiff1d(np.flatnonzero(old.counts), codes)
    if not lacking.size or pool.labelled.all():
        return pool, hidden
    scores = fit.scorer.scores(rows.X)
    predicted = codes_in(old, fit)[scores.argmax(axis=1)]
    leads = scores.max(axis=1) - np.partition(scores, -2, axis=1)[:, -2]
    eligible = _unlike_the_labelled(fit, pool)
    hidden = list(hidden)
    for code in lacking:
        members = np.flatnonzero(eligible & (predicted == code))
        members = members[np.argsort(-leads[members], kind="stable")]
        for fold, row in enumerate(members[: min(len(hidden), int(_SUREST_SHARE * len(members)))]):
            codes[row] = code
            hidden[fold] = np.append(hidden[fold], row)
    return replace(pool, rows=replace(rows, codes=codes)), hidden


def _unlike_the_labelled(fit: Fit, pool: Pool) -> Array:
    """Marks the rows that lie further from all labelled samples than those do from each other."""
    points = field_map(fit.subspaces, pool.rows.X)
    units = pool.rows.units
    labelled = pool.labelled
    distances = pairwise_distances(points, points[labelled])
    nearest = np.where(units[:, None] == units[labelled], np.inf, distances).min(axis=1)
    usual = np.quantile(nearest[labelled], _USUAL_SHARE)
    return ~np.isin(units, units[labelled]) & (nearest > usual)
