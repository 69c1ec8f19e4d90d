"""The flags, CSV columns and JSON keys that scripts rely on. More may come; none may go."""

import json

import pandas as pd
import pytest
import typer
from planted import random_model

from anglewise.cli import app

READING = """--label --labels --no-label --group --ignore --drop-incomplete --sheet --variable
    --samples-in --header --no-header --decimal --encoding --resize --max-gb"""
LEARNING = """--columns --preprocess --transform --components --nearest --rank --center --no-center
    --whiten --no-whiten"""
FLAGS = {
    "fit": f"--output -o --unlabelled --update --drop --scheduler {READING} {LEARNING}",
    "predict": f"--output -o --top --keep --reject --scheduler {READING}",
    "audit": f"--report --json --max-error {READING}",
    "plan": f"--target-error --probability --report --json {READING} {LEARNING}",
    "inspect": "--max-gb",
    "demo": "--report",
}

RATE = "value low high n_rows n_groups"
AUDIT_KEYS = {
    "": """verdict n_rows n_groups n_modelled observed_error observed cross_validated outcome
        drift_p_value drift""",
    "cross_validated": RATE,
    "drift": """p_value proportions_p_value strangers classes rows_to_label alarm
        proportions_changed file_rows_to_label""",
    "drift.strangers": RATE,
    "drift.classes": "label n_rows share training_share rank p_value",
}
LABELLED_AUDIT_KEYS = {
    "": "classes confusions unknown_labels pairs model relabel",
    "observed": RATE,
    "classes": "label observed cross_validated change principal_angles",
    "classes.observed": RATE,
    "classes.change": "shift moved angle expected_angle turned",
    "confusions": "true predicted rows",
    "unknown_labels": "label rows",
    "pairs": "true rival modelled_error bound floor observed angles certified margin",
    "model": "modelled matched floor n_pairs mismatch_share cleaner_helps noise",
    "model.modelled": "lower upper",
    "model.matched": "lower upper",
    "model.floor": "lower upper",
    "model.noise": "factors lower upper",
}
PLAN_KEYS = {
    "": """verdict target_error status labels_per_class labels_low labels_high pilot_size grouped
        measured forecast gains criterion""",
    "measured": "size error",
    "forecast": "size estimate low high",
    "gains": "label error gain",
    "criterion": """rank probability sizes certified error_free labels_to_certify
        labels_for_no_error""",
}


@pytest.fixture
def fitted(cli):
    truth = random_model(0, (2, 2, 2), means=1).replace(priors=None, classes=list("abc"))
    for seed, name in enumerate(["train.csv", "field.csv"]):
        X, y = truth.sample(90, seed)
        y[:seed] = "z"
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(name, index=False)
    return cli("fit", "train.csv", "-o", "model.npz")


def missing_keys(tree, expected):
    missing = []
    for path, keys in expected.items():
        node = tree
        for step in filter(None, path.split(".")):
            node = node[step][0] if isinstance(node[step], list) else node[step]
        missing += [f"{path}.{key}" for key in keys.split() if key not in node]
    return missing


@pytest.mark.parametrize("command", FLAGS)
def test_flags(command):
    parameters = typer.main.get_command(app).commands[command].params
    flags = {flag for one in parameters for flag in [*one.opts, *one.secondary_opts]}
    assert set(FLAGS[command].split()) <= flags


def test_the_line_that_says_what_was_read(fitted):
    assert fitted.err.startswith("Read train.csv: 90 rows, 8 features, 3 classes")


def test_csv_columns(cli, fitted):
    def header(model, *options):
        return cli("predict", model, "field.csv", *options).out.partition("\n")[0]

    assert header("model.npz") == "predicted,probability"
    assert (
        header("model.npz", "--top", 2, "--reject", 0.05, "--keep", "label")
        == "label,predicted,probability,predicted_2,probability_2,rejected,p_value"
    )
    cli("fit", "train.csv", "--no-label", "-o", "detector.npz")
    assert header("detector.npz") == "predicted,p_value,rejected"


def test_json_keys_of_an_audit(cli, fitted):
    labelled, bare = (
        json.loads(cli("audit", "model.npz", "field.csv", "--json", *options).out)
        for options in [(), ("--no-label",)]
    )
    assert missing_keys(bare, AUDIT_KEYS) == missing_keys(labelled, AUDIT_KEYS) == []
    assert missing_keys(labelled, LABELLED_AUDIT_KEYS) == []
    assert labelled["outcome"] in ("holds", "worse", "unclear", "no baseline")
    assert bare["outcome"] is None


def test_json_keys_of_a_plan(cli, fitted):
    plan = json.loads(
        cli("plan", "train.csv", "--rank", 2, "--center", "--no-whiten", "--json").out
    )
    assert missing_keys(plan, PLAN_KEYS) == []
    assert plan["status"] in ("reached", "forecast", "too far to forecast", "not reachable")
