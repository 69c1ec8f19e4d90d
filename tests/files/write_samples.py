"""Writes a small model file of each kind, with its outputs, for a new version of the format.

Usage: python tests/files/write_samples.py NEW_FOLDER. The rows are drawn from a planted model.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler

import anglewise as aw


def outputs(name, rows):
    estimator = aw.load(f"{name}.npz")
    methods = ["predict", "predict_proba", "p_values", "transform"]
    if name != "papers":
        methods.append("novelty_p_value")
    return {
        one: getattr(estimator, one)(rows).tolist() for one in methods if hasattr(estimator, one)
    }


def write(folder):
    folder.mkdir()
    os.chdir(folder)
    factors = np.random.default_rng(0).normal(size=(3, 8, 2))
    truth = aw.SubspaceModel.from_factors(factors, 0.3, classes=["NA", "b", "ç"])
    names = [str(900 + 10 * k) for k in range(8)]
    rows, y = truth.sample(90)
    X, (new, labels) = pd.DataFrame(rows, columns=names), truth.sample(20, random_state=1)
    new = pd.DataFrame(new.round(3), columns=names)
    new.assign(label=labels).to_csv("rows.csv", index=False)

    few = np.where(np.arange(90) < 30, y, "")
    steps = aw.SavitzkyGolay(3, 2), aw.StandardNormalVariate(), Normalizer()
    estimators = {
        "classifier": aw.SubspaceClassifier(whiten=True, priors=[0.2, 0.3, 0.5]).fit(X, y),
        "papers": aw.SubspaceClassifier(2, noise_variance=0.3, center=False).fit(X, y),
        "nearest": aw.NearestSubspaceClassifier(transformer=aw.TRAIT()).fit(X, y),
        "streamed": aw.SubspaceClassifier().partial_fit(X[:50], y[:50]).partial_fit(X[50:], y[50:]),
        "semi_supervised": aw.SemiSupervisedSubspaceClassifier(unlabelled="").fit(X, few),
        "detector": aw.SubspaceNoveltyDetector(2).fit(X, y, groups=np.arange(90)),
        "pipeline": make_pipeline(*steps, aw.SubspaceClassifier()).fit(X, y),
        "trait": aw.TRAIT(3).fit(X, y),
        "lrt": aw.LRT(3).fit(X, y),
    }
    positive = SimpleImputer(), aw.LogTransform(20), aw.BaselineCorrection(10.0)
    learning = make_pipeline(*positive, aw.MultiplicativeScatterCorrection())
    weights = 1 + np.arange(90) % 3
    estimators |= {
        "steps": aw.SubspaceClassifier(transformer=learning).fit(X, y),
        "chosen_step": aw.SubspaceClassifier(preprocessing=list(steps)).fit(X, y),
        "weighted": aw.SubspaceClassifier(priors={"NA": 1, "b": 2, "ç": 1}).fit(
            X, y, None, weights
        ),
        "adapted": aw.adapt(estimators["classifier"], 1.01 * X[:30], y[:30]),
        "ensemble": aw.SubspaceEnsembleClassifier(preprocessing="spectra").fit(X[:45], y[:45]),
    }
    # One class then lies inside another, which takes a kernel.
    is_outer = np.linalg.norm(rows, axis=1) > np.median(np.linalg.norm(rows, axis=1))
    curved = np.where(y == "b", "b", np.where(is_outer, "NA", "ç"))
    gappy = X.mask(np.random.default_rng(0).random(X.shape) < 0.05)
    selecting = make_pipeline(aw.SubspaceImputer(), aw.FeatureSelector(5))
    estimators |= {
        "selected": aw.SubspaceClassifier(transformer=selecting).fit(gappy, y),
        "scaled": make_pipeline(StandardScaler(), PCA(6), aw.SubspaceClassifier()).fit(X, y),
        "rare_class": aw.SubspaceClassifier().fit(X, np.where(np.arange(90) < 2, "rare", y)),
        # Its arguments no longer give its model, so the file holds that too.
        "stored_model": aw.SubspaceClassifier(whiten=True).fit(X, y).set_params(noise_variance=9.0),
        "moved_limits": aw.adapt(estimators["classifier"], X[:60] + 3, y[:60]),
        "ensemble_of_kernels": aw.SubspaceEnsembleClassifier().fit(X, curved),
        "clustering": aw.SubspaceClustering(3).fit(X),
    }
    assert any("kernel" in member.view for member in estimators["ensemble_of_kernels"].members_)
    for name, estimator in estimators.items():
        aw.save(estimator, f"{name}.npz")
    subprocess.run(
        [sys.executable, "-m", "anglewise", "fit", "-", "-o", "command_line.npz"],
        input=X.assign(label=y).to_csv(index=False).encode(),
        check=True,
    )
    lines = [
        f'"{name}": {json.dumps(outputs(name, new))}' for name in [*estimators, "command_line"]
    ]
    Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
