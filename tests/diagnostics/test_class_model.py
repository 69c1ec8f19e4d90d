"""The labelled audit of a detector."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import random_model
from scipy.stats import binomtest

import anglewise as aw

X, codes = random_model(0, (3, 3, 3), n_features=30, means=1).replace(priors=None).sample(900)
LABELS = np.array(["pure", "far", "near"])[codes]
OWN = LABELS == "pure"
# The third class is the first with a little more noise, so that some of its rows pass.
NEAR = X[OWN][:100] + np.random.default_rng(0).normal(size=(100, 30)) / 8
TRAIN = X[OWN][100:200]
FIELD = np.vstack([X[OWN][200:], X[LABELS == "far"][:100], NEAR])
TRUTH = np.repeat(["pure", "far", "near"], [OWN.sum() - 200, 100, 100])


def test_both_rates_are_counts_with_exact_intervals():
    detector = aw.SubspaceNoveltyDetector().fit(TRAIN, ["pure"] * 100)
    found, accepted = aw.audit(detector, FIELD, TRUTH), detector.predict(FIELD) == 1
    pairs = [(found.sensitivity, accepted[TRUTH == "pure"])]
    pairs += [(found.specificity, ~accepted[TRUTH != "pure"])]
    pairs += [
        (one.correct, ~accepted[one.label == TRUTH]) for one in found.per_label if one.foreign
    ]
    assert len(pairs) == 4
    for rate, right in pairs:
        expected = right.mean(), *binomtest(int(right.sum()), len(right)).proportion_ci()
        assert (rate.value, rate.low, rate.high) == pytest.approx(expected)
    assert found.per_label[0].label == "near"


@pytest.mark.parametrize("marks", [(1, -1), (True, False)])
def test_a_detector_without_labels_takes_marks(marks):
    detector = aw.SubspaceNoveltyDetector().fit(TRAIN)
    found = aw.audit(detector, FIELD, np.where(TRUTH == "pure", *marks))
    assert found.sensitivity.value == (detector.predict(FIELD[TRUTH == "pure"]) == 1).mean()
    for ambiguous in (TRUTH, np.where(TRUTH == "pure", 1, 0)):
        with pytest.raises(ValueError, match="cannot tell which of these is its class"):
            aw.audit(detector, FIELD, ambiguous)


def test_the_gate_judges_both_rates(cli):
    def audit(kinds, *options, status=0):
        table = pd.DataFrame(FIELD).add_prefix("x").assign(label=TRUTH)
        table[np.isin(TRUTH, kinds)].to_csv("field.csv", index=False)
        return cli("audit", "m", "field.csv", "--max-error", 0.25, *options, status=status)

    pd.DataFrame(TRAIN).add_prefix("x").assign(label="pure").to_csv("train.csv", index=False)
    cli("fit", "train.csv", "-o", "m")
    found = json.loads(audit(["pure", "far"], "--json").out)
    assert found["sensitivity"]["low"] > 0.75
    assert found["specificity"]["value"] == 1
    assert "no foreign rows were tested" in audit(["pure"], status=3).err
    assert "no new rows of its own were tested" in audit(["far"], status=3).err
    text = audit(["pure", "far", "near"], "--report", "page.html", status=3).out
    for shown in (text, Path("page.html").read_text()):
        assert all(word in shown for word in ("Sensitivity", "Specificity", "near"))
