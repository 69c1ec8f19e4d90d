"""Fig. 5 of Sokolić et al.: how many labelled tracks does Hopkins 1RT2RCR need?

The authors' runs differ from their text, so both ways are shown. Their classifier keeps the whole
sample covariance, and their test of Theorem 2 has tolerances.
"""

from itertools import combinations

import numpy as np
from _checks import check
from _figures import QUICK, panels, save
from joblib import Parallel, delayed
from public_data import data_file
from pymatreader import read_mat

import anglewise as aw
from anglewise import theory

SIZES, THIRD_SIZES = [4, 10, 20, 30, 40, 50, 70, 90], [70, 4]
RUNS, RANK, NOISE = 4 if QUICK else 400, 4, 1e-5
# Three standard errors of the difference between our share and that of the authors' 1,000 runs.
TOLERANCE = 3 * np.sqrt(0.25 / RUNS + 0.25 / 1000)
data = aw.read(data_file("motion/Hopkins1RT2RCR.mat"))
motions = [data.X[data.y == label] for label in (1, 2, 3)]


def model_of(*parts, rank=None):
    """Maximum-likelihood covariances about the origin, cut to `rank`."""
    full = aw.SubspaceModel.from_factors([rows.T / np.sqrt(len(rows)) for rows in parts], NOISE)
    return full.replace(
        bases=[basis[:, :rank] for basis in full.bases],
        variances=[variances[:rank] for variances in full.variances],
    )


def holds(true, assumed):
    """Whether Theorem 2 holds for two classes: with the authors' tolerances, and strictly."""
    # They take a cosine above 1 − 1e-6 for a shared direction, and let (17) fall a little short.
    loose = theory.floor_conditions(true, assumed, tol=np.sqrt(2e-6)).pairs.values()
    leads = [pair.leads for pair in loose if pair.leads.size]
    by_authors = all(pair.unseen_is_clear for pair in loose)
    by_authors &= all(values[0] > -1e-3 * abs(values).max() for values in leads)
    return by_authors, theory.floor_conditions(true, assumed).conditions_hold


def one_run(seed):
    """Four outcomes at each n₁, n₂, n₃: no error and conditions hold, each in both ways."""
    rng = np.random.default_rng(seed)
    shuffled = [rng.permutation(rows) for rows in motions]
    test = np.vstack([rows[90:] for rows in shuffled])
    truth = np.repeat([0, 1, 2], [len(rows) - 90 for rows in shuffled])
    drawn = [
        [rows[:n] for n in sizes]
        for rows, sizes in zip(shuffled, [SIZES, SIZES, THIRD_SIZES], strict=True)
    ]
    outcomes = np.ones((4, *map(len, drawn)), dtype=bool)
    for way, rank in enumerate([None, RANK]):
        scores = [model_of(*parts, rank=rank).log_density(test) for parts in drawn]
        for cell in np.ndindex(outcomes.shape[1:]):
            predicted = np.argmax([s[:, k] for s, k in zip(scores, cell, strict=True)], axis=0)
            outcomes[way, *cell] = (predicted == truth).all()
    for i, j in combinations(range(3), 2):
        true = model_of(motions[i], motions[j], rank=RANK)
        found = [[holds(true, model_of(a, b, rank=RANK)) for b in drawn[j]] for a in drawn[i]]
        outcomes[2:] &= np.expand_dims(np.moveaxis(found, 2, 0), 4 - i - j)
    return outcomes


shares = np.mean(Parallel(-1)(delayed(one_run)(seed) for seed in range(RUNS)), axis=0)
published = read_mat(data_file("motion/published_results.mat"))["results"]
places = [(n - 4) // 2 for n in SIZES]
print(f"Share of {RUNS} runs at n₃ = 70, for n₁ = n₂ = {SIZES}")
for name, ours, theirs in [
    ("No error", shares[:2], np.mean([run == 0 for run in published["errMismatch"]], axis=0)),
    ("Conditions hold", shares[2:], np.mean(published["boundPT"], axis=0)),
]:
    expected, by_authors, by_text = theirs[places, places, 2], *ours[..., 0].diagonal(0, 1, 2)
    print(f"{name}: published    ", expected.round(2))
    print(f"{name}: authors' way ", by_authors.round(2))
    print(f"{name}: as the text  ", by_text.round(2))
    check(f"the shares of “{name}”", by_authors, expected, TOLERANCE)
print(f"At n₃ = 4 the paper finds no transition. Here no share exceeds {shares[..., 1].max():.2f}.")

figure, axes = panels(2, 3, sharex=True, sharey=True)
for way, (row, name) in enumerate(zip(axes, ["authors' way", "as the text says"], strict=True)):
    for ax, (probability, third) in zip(row, [(0.8, 0), (0.9, 0), (0.8, 1)], strict=True):
        clean, certified = shares[way, :, :, third], shares[2 + way, :, :, third]
        ax.pcolormesh(SIZES, SIZES, probability <= clean.T, cmap="gray", vmin=-0.3, vmax=1)
        if certified.min() < probability < certified.max():
            ax.contour(SIZES, SIZES, certified.T, [probability], colors="#D55E00", linewidths=2)
        ax.set_title(f"{name}: p = {probability}, n₃ = {THIRD_SIZES[third]}", fontsize="medium")
        ax.set(xlabel="n₁", ylabel="n₂", xlim=(4, 90), ylim=(4, 90))
figure.suptitle("White: no error with probability p. Orange: Theorem 2's boundary.")
save(figure, "mismatch_fig_5")
