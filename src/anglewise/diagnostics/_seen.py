"""Field rows that the model was trained on. They cannot show how it does on new ones."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from .._arrays import Array, Integers
from ..fitting import Fingerprints
from ._observed import Rate


@dataclass(frozen=True)
class Seen:
    """The rows of an audit that equal training rows.

    Attributes
    ----------
    n_recognised : int
    by_chance : bool
        Whether coarse values explain that many. All rows then count as new.
    n_rows : int
        Those that are set aside: the recognised rows and their replicates.
    n_hidden : int
        How many more may be training rows, if the model file has fingerprints of only a sample.
    """

    n_recognised: int
    by_chance: bool
    n_rows: int
    n_hidden: int


def find_seen(
    fingerprints: Fingerprints | None, recognised: Array, groups: Integers
) -> tuple[Seen | None, Array]:
    """The record, or None if no row is recognised; and which rows count as new."""
    everything, count = np.ones(len(groups), dtype=bool), int(recognised.sum())
    if fingerprints is None or not count:
        return None, everything
    if fingerprints.by_chance(count, len(groups)):
        return Seen(count, True, 0, 0), everything
    # Labs reuse sample numbers, so a group counts as seen only through one of its rows.
    fresh = ~np.isin(groups, groups[recognised])
    # For each row that is recognised, the sample of fingerprints misses a number of others.
    hidden = stats.nbinom.ppf(0.975, count + 1, max(fingerprints.coverage, 1e-9))
    n_hidden = int(np.clip(count + hidden - (~fresh).sum(), 0, fresh.sum()))
    return Seen(count, False, int((~fresh).sum()), n_hidden), fresh


def rate_of_new_rows(
    failed: Array, groups: Integers, seen: Seen | None, fresh: Array
) -> Rate | None:
    """The share of failures among new rows. Hidden training rows are taken to have passed."""
    failed, groups = failed[fresh], groups[fresh]
    share = seen.n_hidden / max(len(fresh) - seen.n_rows, 1) if seen else 0.0
    n_hidden = round(share * len(failed))
    passed = np.random.default_rng(0).permutation(np.flatnonzero(~failed))
    if n_hidden and n_hidden >= len(passed):
        return None
    return Rate.of(np.delete(failed, passed[:n_hidden]), np.delete(groups, passed[:n_hidden]))
