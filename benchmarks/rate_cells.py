"""The kinds of data on which every stated rate must hold, and how one draw of each is measured."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import anglewise as aw
from tests import real_data

FALSE_ALARM, SET_ERROR = 0.05, 0.1
# The worst class is sought among those with so many training samples.
LEAST_SAMPLES = 20
REAL_SETS = [*real_data.TRAINING_ROWS, "collagen"]


class Draw(NamedTuple):
    """Training rows, as (X, y) for `fit` and for each update; and fresh rows of the same kind."""

    batches: list[tuple[np.ndarray, np.ndarray]]
    X: np.ndarray
    y: np.ndarray
    n_samples: np.ndarray


def planted(
    seed: int,
    counts: Sequence[int] = (40,) * 5,
    fresh: Sequence[int] | int = 100,
    last_noise: float = 1.0,
    freedom: float | None = None,
    copies: int = 1,
    update: str | None = None,
) -> Draw:
    """Overlapping classes of rank 3 in 30 features. With `freedom`, rows follow Student's t."""
    rng, n_classes = np.random.default_rng(seed), len(counts)
    bases = 0.5 * rng.normal(size=(n_classes, 3, 30))
    means = 0.3 * rng.normal(size=(n_classes, 30))
    noises = np.append(np.ones(n_classes - 1), last_noise)

    def draw(sizes: Sequence[int] | int) -> tuple[np.ndarray, np.ndarray]:
        y = np.repeat(np.arange(n_classes), sizes)
        rows = np.einsum("nr,nrd->nd", rng.normal(size=(len(y), 3)), bases[y])
        rows += noises[y, None] * rng.normal(size=rows.shape)
        if freedom is not None:
            rows /= np.sqrt(rng.chisquare(freedom, (len(y), 1)) / freedom)
        X, y = np.repeat(means[y] + rows, copies, axis=0), np.repeat(y, copies)
        return X + 0.05 * (copies > 1) * rng.normal(size=X.shape), y

    X, y = draw(counts)
    later = {None: y < 0, "rows": np.arange(len(y)) % 2 == 1, "classes": 2 * y >= n_classes}[update]
    batches = [(X[part], y[part]) for part in (~later, later) if part.any()]
    return Draw(batches, *draw(fresh), np.array(counts))


def halved(seed: int, X: np.ndarray, labels: np.ndarray) -> Draw:
    y = np.unique(labels, return_inverse=True)[1]
    rng = np.random.default_rng(seed)
    members = [rng.permutation(np.flatnonzero(y == code)) for code in range(y.max() + 1)]
    train = np.concatenate([rows[: len(rows) // 2] for rows in members])
    test = np.setdiff1d(np.arange(len(y)), train)
    return Draw([(X[train], y[train])], X[test], y[test], np.bincount(y[train]))


PLANTED: dict[str, Callable[[int], Draw]] = {
    "5 classes of 40": planted,
    "one with 2× the noise": partial(planted, last_noise=2),
    "one with 5× the noise": partial(planted, last_noise=5),
    "500, 50 and 10 rows": partial(planted, counts=(500, 50, 10), fresh=(1000, 100, 20)),
    "the same, other shares": partial(planted, counts=(500, 50, 10), fresh=130),
    "equal, other shares": partial(planted, fresh=(400, 60, 20, 20, 20), last_noise=2),
    "heavy tails": partial(planted, freedom=3),
    "unnamed replicates": partial(planted, counts=(20,) * 3, copies=3),
    "an update with rows": partial(planted, update="rows"),
    "an update with classes": partial(planted, counts=(40,) * 6, update="classes"),
    **{
        f"{n_classes} classes of {n_rows}": partial(
            planted, counts=(n_rows,) * n_classes, fresh=min(100, 6000 // n_classes)
        )
        for n_classes in (2, 5, 150)
        for n_rows in (3, 20, 200)
    },
    "20 classes of 2": partial(planted, counts=(2,) * 20),
    "150 of 20, one 2× noisy": partial(planted, counts=(20,) * 150, fresh=40, last_noise=2),
}
ONE_CLASS: dict[str, Callable[[int], Draw]] = {
    f"1 class of {n_rows}{tails}": partial(planted, counts=(n_rows,), fresh=400, freedom=freedom)
    for tails, freedom in [("", None), (", heavy tails", 3)]
    for n_rows in (20, 200)
}


def fitted(estimator, draw: Draw):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This model cannot yet reject")
        estimator.fit(*draw.batches[0])
    for batch in draw.batches[1:]:
        estimator.partial_fit(*batch)
    return estimator


def measured(estimator, draw: Draw) -> pd.DataFrame:
    """For each class, the rates on its fresh rows. What is of the whole draw is in every line."""
    X, y = draw.X, draw.y
    rows = pd.DataFrame({"rejected": estimator.novelty_p_value(X) <= FALSE_ALARM})
    whole = {"all rejected": rows["rejected"].mean(), "alarm": aw.audit(estimator, X).drift.alarm}
    if hasattr(estimator, "predict_set"):
        shares = draw.n_samples / draw.n_samples.sum()
        right = pd.Series(estimator.predict(X) == y).groupby(y).mean()
        whole["flattery"] = estimator.cross_validation_.accuracy - right @ shares
        if draw.n_samples.sum() >= 1 / SET_ERROR:
            rows["covered"] = estimator.predict_set(X, SET_ERROR)[np.arange(len(y)), y]
    else:
        own = estimator.p_values(X)[np.arange(len(y)), y]
        rows["own class rejects"] = own <= FALSE_ALARM
    return rows.groupby(y).mean().assign(n_samples=draw.n_samples, **whole).astype(float)


def summary(draws: Sequence[pd.DataFrame]) -> pd.Series:
    """In per cent. Each class is averaged over the draws, and then the worst is taken."""
    means = pd.concat(draws).groupby(level=0).mean()
    means = means.reindex(columns=["covered", "own class rejects", "flattery"]).combine_first(means)
    large = means[means["n_samples"] >= LEAST_SAMPLES]
    return 100 * pd.Series(
        {
            "worst class rejected": large["rejected"].max(),
            "all rows rejected": means["all rejected"].mean(),
            "worst by p_values": large["own class rejects"].max(),
            "worst class covered": large["covered"].min(),
            "drift alarms": means["alarm"].mean(),
            "printed less fresh": means["flattery"].mean(),
        }
    )


def rates(make_estimator: Callable, cell: Callable[[int], Draw], n_draws: int) -> pd.Series:
    draws = map(cell, range(n_draws))
    return summary([measured(fitted(make_estimator(), draw), draw) for draw in draws])
