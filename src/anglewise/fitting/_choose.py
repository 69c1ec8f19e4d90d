"""The second stage: choosing rank, centring and whitening on the sample, by cross-validation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..arrays import Array, to_host
from ..samples import (
    Rows,
    chained,
    fit_transformer,
    keys_by_values,
    steps_of,
    transformed,
    transformed_rows,
)
from ..text import on_one_line
from ._borrowing import small_classes
from ._candidates import held_weights, try_candidates
from ._estimate import estimate, summarise
from ._folds import LEAST_CHOOSING_ROWS, MOST_CHOOSING_ROWS, Fold, Folds
from ._outliers import remote_rows
from ._search import Search
from ._settings import Evidence, Settings, class_priors, priors_by_label
from ._trials import Trials, as_shares

# These are costly, and are tried only if the highest of the usual ranks wins.
_HIGH_RANKS = (32, 40, 48, 64, 80, 96)
# With nothing to judge by, a direction takes so many rows.
ROWS_PER_DIRECTION = 3
# Nor does the rank then go beyond this, which suits most of the public sets.
USUAL_RANK = 16
# By borrowing, a class of one sample gets about this share more of its rows on the public sets.
_GAIN_OF_ONE_SAMPLE = 0.25
# Likelihood alone gives a small class too few directions to tell strangers from it, so a class
# model takes this rank, if its directions are more than noise.
_DETECTOR_RANK = 12
# But it takes no more than this share of its samples, so that some are left to show the noise.
_DETECTOR_RANK_SHARE = 0.6
# So many of the largest classes show whether its last directions would be noise.
_EXAMINED_CLASSES = 10
# So many samples of each are enough for that.
_EXAMINED_ROWS = 300
# With fewer features for each row than this, a direction of noise is much the same to fresh rows
# as to training rows. It then steadies the distance within the subspace, and drift shows sooner.
_WIDE_FEATURES_PER_ROW = 2
# White noise exceeds this in one class of a hundred.
_TRACY_WIDOM_QUANTILE = 2.02
# A higher rank takes so many samples for each direction, or strangers would fit too.
_DETECTOR_SAMPLES_PER_DIRECTION = 4


def choose_settings(search: Search, sample: Rows) -> Settings:
    """The given settings, with the transformer fitted and whatever is open chosen."""
    if search.preprocessing:
        return _with_preprocessing(search, sample)
    given = search.given
    if search.transformer is not None and len(sample):
        given = replace(given, transformer=fit_transformer(search.transformer, sample))
    if not len(sample):
        return given
    n_features = transformed(given.transformer, sample.X[:1, :]).shape[1]
    if search.validates and not (search.detects or search.resumes):
        given = replace(given, novelty_rank=class_model_rank(sample, given.transformer))
    if not search.chooses:
        return given
    tried = replace(
        search, given=replace(given, priors=priors_by_label(given.priors, sample.classes))
    )
    choose = _for_detector if search.detects else _for_classifier
    chosen = choose(tried, sample, n_features)
    if chosen.borrows:
        chosen = replace(chosen, borrows=_is_worth_borrowing(tried, sample, chosen))
    return replace(chosen, priors=given.priors)


def _is_worth_borrowing(search: Search, sample: Rows, settings: Settings) -> bool:
    """A small class that borrows may take rows from a wide one, which held-out rows then show.

    They cannot show what a class of one sample gains, so that is taken on trust.
    """
    sizes = np.array(list(map(len, sample.members)))
    if not (small_classes(sizes).size and (folds := Folds(sample, search))):
        return True

    def evaluate(fold: Fold) -> Array:
        summary = summarise(fold.training, settings)
        models = (estimate(summary, replace(settings, borrows=flag)) for flag in (True, False))
        wrong = [model._scorer.winners(fold.held.X) != fold.held.codes for model in models]
        return np.array([*wrong, held_weights(fold, search)])

    with_it, without, weights = np.hstack(folds.run(evaluate, MOST_CHOOSING_ROWS))
    priors = class_priors(
        settings.priors,
        sample.classes,
        np.array([sample.masses[rows].sum() for rows in sample.members]),
    )
    unseen = priors[sample.group_counts == 1].sum()
    cost = (1 - unseen) * (with_it - without) @ as_shares(weights)
    return bool(cost <= _GAIN_OF_ONE_SAMPLE * unseen)


def _with_preprocessing(search: Search, sample: Rows) -> Settings:
    """All candidates are tried after each preprocessing, on the same folds."""
    steps = [None, *search.preprocessing]
    folds = Folds(sample, search) if len(sample.classes) > 1 else None
    search = replace(search, preprocessing=())
    if not folds:
        return choose_settings(search, sample)
    priors = priors_by_label(search.given.priors, sample.classes)
    tried = replace(search, given=replace(search.given, priors=priors))
    if len(search.ranks) > 1:
        highest = min(search.n_features - search.given.nearest, max(map(len, sample.members)))
        tried = replace(tried, ranks=ranks_up_to(highest, search.ranks, search.n_features))
    trials = _tried(tried, folds, LEAST_CHOOSING_ROWS, steps)
    step, candidate = divmod(trials.best(trials.weights), len(tried.candidates()))
    transformer = chained([search.transformer, steps[step]])
    best = tried.candidates()[candidate]
    # If the highest rank wins, higher ones have yet to be tried.
    rest = search if best.rank == search.ranks[-1] else replace(search.resumed(best), resumes=False)
    rest = replace(rest, transformer=transformer)
    settings = choose_settings(rest, sample)
    if settings.borrows and not rest.chooses:
        with_priors = replace(settings, priors=priors)
        judge = replace(rest, given=with_priors)
        settings = replace(settings, borrows=_is_worth_borrowing(judge, sample, with_priors))
    optimism = trials.optimism(sample.guessing_error) if search.validates else 0.0
    evidence = trials.evidence([_name_of(step) for step in steps])
    if settings.evidence is not None:
        evidence = _with_ranks(evidence, settings.evidence)
    return replace(settings, optimism=max(optimism, settings.optimism), evidence=evidence)


def _name_of(step: Any) -> str:
    return "none" if step is None else ", then ".join(map(on_one_line, steps_of(step)))


def _with_ranks(earlier: Evidence, later: Evidence) -> Evidence:
    """With the ranks of the later trials, and those of the earlier ones that are lower."""
    lower = earlier.ranks < later.ranks[0]
    return earlier._replace(
        ranks=np.append(earlier.ranks[lower], later.ranks),
        rank_errors=np.append(earlier.rank_errors[lower], later.rank_errors),
        rank_losses=np.append(earlier.rank_losses[lower], later.rank_losses),
    )


def class_model_rank(sample: Rows, transformer: Any = None) -> int:
    """The rank that describes a class well enough to tell strangers from it.

    In a wide table, a direction of pure noise passes through the training rows and past all others.
    It raises the false alarms, and has most training rows rejected. So a class must need the last.
    """
    sizes = sample.group_counts
    highest = min(_DETECTOR_RANK, int(_DETECTOR_RANK_SHARE * int(np.median(sizes))))
    needed = 0
    for code in np.argsort(-sizes, kind="stable")[:_EXAMINED_CLASSES]:
        if sizes[code]:
            rows = _ordinary_rows(sample[sample.members[code]], transformer)
            highest = min(highest, rows.shape[1] // 2)
            needed = max(needed, _directions_above_noise(rows, highest))
    return min(needed, highest)


def _ordinary_rows(members: Rows, transformer: Any) -> Array:
    """One row of some samples of a class, after the steps. Each outlier would add a direction."""
    members = replace(members, X=to_host(members.X))
    members = members[keys_by_values(members.X).argsort()]
    one_of_each = np.sort(np.unique(members.units, return_index=True)[1])
    members = transformed_rows(transformer, members[one_of_each[:_EXAMINED_ROWS]])
    return members.X[~remote_rows(members)]


def _directions_above_noise(rows: Array, highest: int) -> int:
    """The last of the leading directions that is stronger than any in white noise would be.

    The strongest of those follows the law of Tracy and Widom; Johnstone (2001).
    """
    n_rows = len(rows) - 1
    n_features = rows.shape[1]
    if n_rows <= highest or n_features < _WIDE_FEATURES_PER_ROW * n_rows:
        return highest
    deviations = rows - rows.mean(axis=0, dtype=np.float64)
    energies = np.linalg.svd(deviations, compute_uv=False) ** 2
    for rank in range(highest, 0, -1):
        noise = energies[rank:].sum() / ((n_rows - rank) * (n_features - rank))
        roots = np.sqrt([n_rows - rank + 1, n_features - rank + 1])
        spread = roots.sum() * np.cbrt((1 / roots).sum())
        if energies[rank - 1] > noise * (roots.sum() ** 2 + _TRACY_WIDOM_QUANTILE * spread):
            return rank
    return 0


def _for_classifier(search: Search, sample: Rows, n_features: int) -> Settings:
    folds = Folds(sample, search)
    most_rows = max(map(len, sample.members))
    if not folds or len(sample.classes) < 2:
        center = search.centers[-1]
        rank = min(most_rows // ROWS_PER_DIRECTION, USUAL_RANK, n_features // 2)
        plain = replace(search.given, rank=max(rank, int(not center)), center=center)
        return search.resumed(plain).given
    if len(search.ranks) == 1:
        return _best(search, folds, sample)
    # A class may fill the space, unless only the distance from its subspace counts.
    highest = min(n_features - search.given.nearest, most_rows)
    usual = replace(search, ranks=ranks_up_to(highest, search.ranks, n_features))
    best = _best(usual, folds, sample)
    higher = ranks_up_to(highest, _HIGH_RANKS, n_features)
    # Rows that came in one pass were sketched for the usual ranks only.
    sketched = search.partial and len(sample) < sample.n_given
    if best.rank < search.ranks[-1] or len(higher) < 2 or sketched:
        return best
    narrow = replace(search, ranks=higher, centers=[best.center], whitenings=[best.whitening])
    higher_best = _best(narrow, folds, sample)
    assert best.evidence is not None
    assert higher_best.evidence is not None
    optimism = max(best.optimism, higher_best.optimism)
    evidence = _with_ranks(best.evidence, higher_best.evidence)
    return replace(higher_best, optimism=optimism, evidence=evidence)


def _for_detector(search: Search, sample: Rows, n_features: int) -> Settings:
    """The rank that describes held-out rows best, among those that suit the classes' size."""
    size = int(np.median(sample.group_counts))
    lowest = class_model_rank(sample, search.given.transformer)
    highest = min(max(lowest, size // _DETECTOR_SAMPLES_PER_DIRECTION), n_features - 1)
    ranks = [rank for rank in search.ranks if lowest <= rank <= max(highest, 1)]
    search, folds = replace(search, ranks=ranks), Folds(sample, search)
    if len(ranks) == 1 or not folds:
        return search.candidates()[0]
    tried = _tried(search, folds, 0)
    return search.candidates()[(tried.misfits @ tried.weights).argmin()]


def ranks_up_to(highest: int, ranks: Sequence[int], n_features: int) -> list[int]:
    possible = {min(rank, n_features) for rank in ranks}
    return sorted(rank for rank in possible if rank <= max(highest, 1))


def _tried(search: Search, folds: Folds, least_rows: int, steps: Sequence[Any] = (None,)) -> Trials:
    def evaluate(fold: Fold) -> tuple[Array, ...]:
        results = [try_candidates(fold.after(step), search) for step in steps]
        margins, misfits, weights, groups = zip(*results, strict=True)
        return np.vstack(margins), np.vstack(misfits), weights[0], groups[0]

    results = folds.run(evaluate, MOST_CHOOSING_ROWS, least_rows)
    margins, misfits, weights, groups = map(np.hstack, zip(*results, strict=True))
    return Trials(search, margins, misfits, weights, groups, folds.n_rows)


def _best(search: Search, folds: Folds, sample: Rows) -> Settings:
    tried = _tried(search, folds, LEAST_CHOOSING_ROWS)
    optimism = tried.optimism(sample.guessing_error) if search.validates else 0.0
    best = search.candidates()[tried.best(tried.weights)]
    return replace(best, optimism=optimism, evidence=tried.evidence())
