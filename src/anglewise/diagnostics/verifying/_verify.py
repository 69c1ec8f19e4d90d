"""PASS or FAIL for samples that are claimed to be of some class."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import _safe_indexing

from ...arrays import (
    Array,
    Floats,
    Integers,
    in_memory,
    one_for_each_row,
    require_finite_rows,
    row_blocks,
    to_host,
)
from ...estimators import FittedModel
from ...labels import distinct_groups, is_labelled, matched_codes
from ...naming import Naming
from ...novelty import SCORED_CELLS, Judged
from ...pages import method_of, row_names
from ...samples import transformed
from ...text import listed
from .._rates import CLOSE_ODDS
from ._looks import looks_of
from ._model import ModelFigures
from ._record import Verification

# A row of which less was measured is not verified. The reader of files refuses such rows too.
_LEAST_OBSERVED = 0.5


def verify(
    estimator: Any, X: ArrayLike, claimed: Any = None, *, groups: ArrayLike | None = None
) -> Verification:
    """Check that samples are of the classes that they are claimed to be.

    A sample passes if the claimed class accepts it at the model's `false_alarm` rate, and no other
    class is over three times as likely. A model that cannot yet reject passes nothing, and
    nor does a class with fewer than five training samples. A sample with gaps must pass however
    they may plausibly be filled.

    Parameters
    ----------
    estimator : estimator
        A fitted classifier or detector of anglewise, alone or as the last step of a Pipeline.
    X : array-like of shape (n_samples, n_features)
    claimed : a label, or array-like of shape (n_samples,)
        A model of one class needs none.
    groups : array-like of shape (n_samples,), optional
        The rows of a group are replicates, and get one answer.

    Returns
    -------
    record with `passed`, `p_value`, `predicted` and more: one for each row, or for each of the
    sorted `groups`

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from anglewise import SubspaceClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> classifier = SubspaceClassifier().fit(X[::2], y[::2])
    >>> verify(classifier, X[[11, 11]], [1, 7]).passed
    array([ True, False])
    """
    fitted = FittedModel(estimator)
    X, claimed, groups = in_memory(X, claimed, groups)
    n_rows = X.shape[0] if getattr(X, "shape", ()) else len(X)
    naming = Naming.for_model(fitted, X)
    codes = claimed_codes(fitted, claimed, n_rows, naming)

    def rows_at(positions: Integers) -> Array:
        return fitted.given_rows(_safe_indexing(to_host(X), positions))

    return verify_blocks(fitted, [(X, slice(None))], rows_at, codes, groups, naming)


def claimed_codes(fitted: FittedModel, claimed: Any, n_rows: int, naming: Naming) -> Integers:
    """A claim that is no class as it stands may differ from one by letter case or outer spaces."""
    classes = fitted.classes.tolist()
    if claimed is None:
        if len(classes) > 1:
            raise ValueError(f"Say which class is claimed. The model has {listed(classes, 30)}.")
        return np.zeros(n_rows, dtype=np.intp)
    if np.ndim(to_host(claimed)) == 0:
        claimed = np.full(n_rows, claimed, dtype=object)
    has_claim = one_for_each_row(is_labelled(to_host(claimed)), n_rows, "claimed")
    if not has_claim.all():
        raise ValueError(
            f"No class is claimed for {row_names(naming, np.flatnonzero(~has_claim))}."
        )
    kinds, claims = pd.factorize(one_for_each_row(claimed, n_rows, "claimed"))
    codes = matched_codes(claims, fitted.classes)
    folded = [str(label).strip().casefold() for label in classes]
    for place in np.flatnonzero(codes < 0):
        claim = str(claims[place]).strip().casefold()
        if folded.count(claim) == 1:
            codes[place] = folded.index(claim)
    if (codes < 0).any():
        raise ValueError(
            f"The model has no class {listed(claims[codes < 0].tolist())}. "
            f"Its classes are {listed(classes, 200)}."
        )
    return codes[kinds]


class _Evidence(NamedTuple):
    """For each row: its score against the claimed class, and the logarithm of its novelty p-value.

    `leads` says how far the best other class, the `rival`, leads the claimed in log-probability.
    With its gaps filled in other plausible ways, that runs from `least_leads` to `most_leads`.
    """

    scores: Floats
    log_p_values: Floats
    rivals: Integers
    leads: Floats
    least_leads: Floats
    most_leads: Floats

    @property
    def hangs_on_gaps(self) -> Array:
        return (self.least_leads <= np.log(CLOSE_ODDS)) & (self.most_leads > np.log(CLOSE_ODDS))


def verify_blocks(
    fitted: FittedModel,
    blocks: Iterable[tuple[Any, slice]],
    rows_at: Callable[[Integers], Array],
    codes: Integers,
    groups: ArrayLike | None,
    naming: Naming,
) -> Verification:
    """From blocks of the estimator's input. `rows_at` gives rows again, in the user's columns."""
    distinct = None
    samples = np.arange(len(codes))
    if groups is not None:
        distinct, samples = distinct_groups(groups, len(codes))
    first_rows = np.unique(samples, return_index=True)[1]
    _require_one_claim(codes, first_rows[samples], naming)
    fingerprints = fitted.reference.fingerprints
    n_learnt = 0
    parts = []
    for table, place in blocks:
        given = fitted.input_rows(table)
        rows = transformed(fitted.linear.settings.transformer, given)
        observed = fitted.observed_shares(table)
        versions = fitted.plausible_rows(table)
        if fingerprints is not None:
            n_learnt += int(fingerprints.matches(given).sum())
        for block in row_blocks(len(rows), len(fitted.classes), SCORED_CELLS):
            require_finite_rows(rows[block], block.start)
            shares = None if observed is None else observed[block]
            others = [version[block] for version in versions]
            parts.append(_evidence_of(fitted, rows[block], shares, others, codes[place][block]))
    if fingerprints is not None and fingerprints.by_chance(n_learnt, len(codes)):
        n_learnt = 0
    of_rows = _Evidence(*map(np.concatenate, zip(*parts, strict=True)))
    of_samples = _pooled(fitted, of_rows, samples)
    claims = codes[first_rows]
    model = ModelFigures.of(fitted, claims)
    can_verify = np.isin(claims, [one.code for one in model.claimed if not one.obstacle])
    p_values, passed = _decided(fitted, of_samples, claims)
    passed &= can_verify
    rows_pass = _decided(fitted, of_rows, codes)[1] & can_verify[samples]
    predicted = np.where(of_samples.leads > 0, of_samples.rivals, claims)
    found = Verification(
        passed=passed,
        p_value=p_values,
        claimed=fitted.classes[claims],
        predicted=fitted.classes[predicted],
        rejected=of_samples.log_p_values <= np.log(fitted.false_alarm),
        groups=distinct,
        n_rows=np.bincount(samples),
        n_passing=np.bincount(samples, rows_pass).astype(np.intp),
        _leads=of_samples.leads,
        _hangs_on_gaps=of_samples.hangs_on_gaps,
        _n_learnt=n_learnt,
        _first_rows=first_rows,
        _model=model,
        _codes=claims,
        _naming=naming,
        _method=method_of(fitted.estimator, false_alarm=fitted.false_alarm),
    )
    if not fitted.can_reject:
        return found
    looks = looks_of(fitted, rows_at, samples, claims, passed, naming)
    is_far_out = found.rejected & fitted.novelty.are_outliers(of_samples.scores)
    return replace(found, _looks=looks, _n_far_out=int(is_far_out.sum()))


def _require_one_claim(codes: Integers, leaders: Integers, naming: Naming) -> None:
    """`leaders` has, for each row, the position of the first row of its group."""
    differing = np.flatnonzero(codes != codes[leaders])
    if differing.size:
        pair = row_names(naming, np.array([leaders[differing[0]], differing[0]]))
        raise ValueError(
            f"These are replicates of one sample, but are claimed to be of two classes: {pair}.\n"
            "If samples are numbered afresh for each class, group by the class as well."
        )


def _evidence_of(
    fitted: FittedModel,
    rows: Array,
    observed: Floats | None,
    versions: list[Array],
    codes: Integers,
) -> _Evidence:
    """`versions` are the rows with their gaps filled in other plausible ways."""
    rivals, leads = _leads_of_rivals(fitted, rows, codes)
    scores = log_p_values = np.full(len(rows), np.nan)
    if fitted.can_reject:
        judged = fitted.novelty.judge(rows, observed)
        log_p_values = np.log(fitted.novelty.p_values(judged))
        scores = fitted.novelty.judge(rows, observed, codes).scores
        if fitted.detects:
            # A detector names the class that it has judged the row against, whatever the odds.
            leads = np.where(judged.codes == codes, np.minimum(leads, 0), leads)
    least, most = np.array([leads, leads])
    if observed is not None and versions:
        all_leads = np.array(
            [leads, *(_leads_of_rivals(fitted, one, codes)[1] for one in versions)]
        )
        has_gaps = observed < 1
        least[has_gaps] = all_leads.min(axis=0)[has_gaps]
        most[has_gaps] = all_leads.max(axis=0)[has_gaps]
        least[observed < _LEAST_OBSERVED] = -np.inf
        most[observed < _LEAST_OBSERVED] = np.inf
    return _Evidence(scores, log_p_values, rivals, leads, least, most)


def _leads_of_rivals(fitted: FittedModel, rows: Array, codes: Integers) -> tuple[Integers, Floats]:
    everyone = np.arange(len(rows))
    logs = fitted.decider.log_probabilities(rows)
    of_claims = logs[everyone, codes]
    logs[everyone, codes] = -np.inf
    rivals = logs.argmax(axis=1)
    return rivals, logs[everyone, rivals] - of_claims


def _pooled(fitted: FittedModel, of_rows: _Evidence, samples: Integers) -> _Evidence:
    """Replicates share their errors, so their evidence is averaged and not added up.

    But a row that is an outlier for the claimed class is no replicate, and speaks for the sample.
    """
    sizes = np.bincount(samples)

    def highest(values: Floats) -> Integers:
        """The position of each sample's row with the highest value."""
        return np.lexsort((values, samples))[np.cumsum(sizes) - 1]

    means = _Evidence(
        np.bincount(samples, of_rows.scores) / sizes,
        np.bincount(samples, of_rows.log_p_values) / sizes,
        of_rows.rivals[highest(of_rows.leads)],
        np.bincount(samples, of_rows.leads) / sizes,
        np.bincount(samples, of_rows.least_leads) / sizes,
        # One class has no rival, whose lead of minus infinity must not cancel that of an empty row.
        np.bincount(samples, np.maximum(of_rows.most_leads, -1e300)) / sizes,
    )
    if not fitted.can_reject:
        return means
    farthest = highest(of_rows.scores)
    has_outlier = fitted.novelty.are_outliers(of_rows.scores[farthest])
    pairs = zip(of_rows, means, strict=True)
    return _Evidence._make(np.where(has_outlier, own[farthest], mean) for own, mean in pairs)


def _decided(fitted: FittedModel, evidence: _Evidence, codes: Integers) -> tuple[Floats, Array]:
    """The p-values of the claims, and which of them pass."""
    if not fitted.can_reject:
        return np.full(len(codes), np.nan), np.zeros(len(codes), dtype=bool)
    of_claims = fitted.novelty.p_values(Judged(evidence.scores, codes))
    # What fits no class does not pass as any.
    logs = np.minimum(np.log(of_claims), evidence.log_p_values)
    passed = (logs > np.log(fitted.false_alarm)) & (evidence.most_leads <= np.log(CLOSE_ODDS))
    return np.exp(logs), passed
