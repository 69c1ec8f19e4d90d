"""The false alarms of `monitor`, how soon it finds a change, and what it costs.

Usage: python -m benchmarks.monitor [quiet | queries | creep | cost ...]

The part `queries` takes frouros, which asks for an older NumPy than it needs:
pip install --no-deps frouros
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import anglewise as aw
from anglewise.estimators import FittedModel
from anglewise.novelty import History, Judged, SequentialTest, shift_p_value
from tests import real_data

from . import rate_cells as cells
from .measure import planted, run_alone

N_BATCHES = 100
BATCH_SIZES = (1, 20, 200)
QUIET_DRAWS = 10
# In the runs with a change, so many quiet batches come first.
ONSET = 10


def alarms_without_a_change(estimator, draw, rng, copies=1):
    """For each size of batch that the fresh rows allow. A tenth of the rows have a label."""
    first_rows = copies * rng.permutation(len(draw.y) // copies)
    order = (first_rows[:, None] + np.arange(copies)).ravel()
    alarms = []
    for size in BATCH_SIZES:
        rows = order[: N_BATCHES * size]
        labels = np.where(rng.random(len(rows)) < 0.1, draw.y[rows], None)
        alarms.append(
            aw.monitor(estimator, draw.X[rows], np.arange(len(rows)) // size, labels).alarm
        )
    return alarms


def quiet():
    print(f"Of {QUIET_DRAWS} runs, those with an alarm, in batches of {BATCH_SIZES}:")
    for name, cell in {**cells.PLANTED, **cells.ONE_CLASS}.items():
        if name.startswith("150") and name != "150 of 20, one 2× noisy":
            continue
        shares = np.bincount(cell(0).y) / len(cell(0).y)
        copies = 3 if "replicates" in name else 1
        fresh = np.ceil(shares * N_BATCHES * max(BATCH_SIZES) / copies).astype(int)
        kind = aw.SubspaceNoveltyDetector if name in cells.ONE_CLASS else aw.SubspaceClassifier
        alarms = []
        for seed in range(QUIET_DRAWS):
            draw, rng = cell(seed, fresh=fresh), np.random.default_rng(seed)
            alarms.append(alarms_without_a_change(cells.fitted(kind(), draw), draw, rng, copies))
        print(f"{name}: {np.sum(alarms, axis=0)}", flush=True)
    # A run on a real set ends early where its rows do.
    for name in real_data.at_hand("meats", "purées", "collagen", "digits"):
        alarms = []
        for seed in range(QUIET_DRAWS):
            draw, rng = cells.halved(seed, *real_data.load(name)), np.random.default_rng(seed)
            alarms.append(
                alarms_without_a_change(cells.fitted(aw.SubspaceClassifier(), draw), draw, rng)
            )
        print(f"{name}, halved: {np.sum(alarms, axis=0)}", flush=True)


def evidence_of_each(novelty, judged):
    """For batches of 200 judged rows: each method's evidence after each batch."""
    from frouros.detectors.concept_drift import CUSUM, CUSUMConfig

    n_rows = len(judged.scores)
    batches = np.arange(n_rows) // 200
    history = History.without_labels(batches, judged)
    cusum = CUSUM(CUSUMConfig(lambda_=1e9))
    sums, daily = [], []
    for scores, codes in zip(*(part.reshape(-1, 200) for part in judged), strict=True):
        daily.append(1 / shift_p_value(novelty, Judged(scores, codes), np.arange(200)))
        for is_rejected in (novelty.p_values(Judged(scores, codes)) <= 0.05).tolist():
            cusum.update(float(is_rejected))
        sums.append(cusum.sum_)
    return SequentialTest(novelty, None, history, batches[-1] + 1).evidence, daily, sums


def queries():
    """The rows are scored once, and then drawn with replacement for each run."""
    X, y, published = real_data.queries("clinc150")
    rng = np.random.default_rng(0)
    training = rng.permutation(published)
    for name, known, new in [
        ("the out-of-scope queries", y >= 0, y < 0),
        ("15 classes that were left out", (y >= 0) & (y < 135), y >= 135),
    ]:
        classifier = aw.SubspaceClassifier().fit(X[known & training], y[known & training])
        novelty = FittedModel(classifier).novelty
        scores, codes = novelty.judge(X)

        def run(n_batches, onset, known=known, new=new):
            rows = rng.choice(np.flatnonzero(known & ~training), (n_batches, 200))
            rows[onset:, :10] = rng.choice(np.flatnonzero(new), (n_batches - onset, 10))
            return rows.ravel()

        quiet_runs = [run(N_BATCHES, N_BATCHES) for _ in range(40)]
        changed_runs = [run(ONSET + 30, ONSET) for _ in range(60)]
        before, after = (
            np.array([evidence_of_each(novelty, Judged(scores[one], codes[one])) for one in runs])
            for runs in (quiet_runs, changed_runs)
        )
        tuned = np.quantile(before.max(axis=2), 0.95, axis=0, method="higher")
        print(f"New classes: {name}")
        for method, k, limit in [
            ("monitor as it is", 0, 1),
            ("monitor, tuned to 5%", 0, tuned[0]),
            ("a daily audit, tuned to 5%", 1, tuned[1]),
            ("frouros' CUSUM of the rejections, tuned to 5%", 2, tuned[2]),
        ]:
            alarms = after[:, k, ONSET:] > limit
            delays = np.where(alarms.any(axis=1), alarms.argmax(axis=1) + 1, np.inf)
            false = np.mean(before[:, k].max(axis=1) > limit)
            print(f"  {method}: false alarms {false:.0%}; median at batch {np.median(delays):g}")


def in_time(classifier, draw, shape, rng):
    """Whether the alarm comes before the error has doubled; None if that never happens.

    After the quiet batches, the gain grows over 20 batches of 20 to where it doubles the error.
    """
    error = max(1 - classifier.score(draw.X, draw.y), 1 / len(draw.y))
    sizes = np.geomspace(0.001, 1, 60)
    errors = np.array([1 - classifier.score((1 + size * shape) * draw.X, draw.y) for size in sizes])
    harmful = sizes[errors >= 2 * error - 1e-9]
    if not harmful.size:
        return None
    path = np.append(np.zeros(ONSET), np.linspace(0, harmful[0], 21)[1:-1]).repeat(20)
    rows = draw.X[rng.integers(len(draw.y), size=len(path))] * (1 + np.outer(path, shape))
    found = aw.monitor(classifier, rows, np.arange(len(path)) // 20)
    return found.alarm and found.first_alarm >= ONSET


def creep():
    for name in real_data.at_hand("meats", "purées", "collagen"):
        X, y = real_data.load(name)
        axis = np.linspace(-1, 1, X.shape[1])
        shapes = {"even": 1 + 0 * axis, "tilted": axis, "in a band": np.exp(-25 * axis**2)}
        found = {kind: [] for kind in shapes}
        for seed in range(10):
            draw, rng = cells.halved(seed, X, y), np.random.default_rng(seed)
            classifier = aw.SubspaceClassifier().fit(*draw.batches[0])
            for kind, shape in shapes.items():
                found[kind].append(in_time(classifier, draw, shape, rng))
        for kind, runs in found.items():
            n_harmful = len(runs) - runs.count(None)
            print(f"{name}, {kind}: in time in {runs.count(True)} of {n_harmful} harmful runs")


def cost():
    truth = planted(50, 128, 8, noise=0.1)
    with tempfile.TemporaryDirectory() as folder:
        model, rows = Path(folder, "model.npz"), Path(folder, "rows")
        aw.save(aw.SubspaceClassifier(8).fit(*truth.sample(10_000)), model)
        rows.mkdir()
        for n_files in (5, 20):
            for k in range(len(list(rows.iterdir())), n_files):
                X = truth.sample(50_000, k + 1)[0].astype(np.float32)
                vectors = pa.FixedSizeListArray.from_arrays(X.ravel(), 128)
                days = 10 * k + np.arange(50_000) % 10
                pq.write_table(
                    pa.table({"embedding": vectors, "day": days}), rows / f"{k:02}.parquet"
                )
            for command, options in [
                ("predict", ["--ignore", "day", "-o", Path(folder, "out.csv")]),
                ("monitor", ["--batch", "day"]),
            ]:
                elapsed, peak = run_alone("-m", "anglewise", command, model, rows, *options)
                print(f"{command}, {50_000 * n_files:,} rows: {elapsed:.1f} s, {peak:.0f} MB")


if __name__ == "__main__":
    for part in (quiet, queries, creep, cost):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
