"""The closing part of a page: inputs with their digests, the model, the options, the version."""

import gzip
import hashlib
import io
import os
import re
import threading
from html import unescape
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from browser import check_pages
from PIL import Image
from planted import random_model
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import anglewise as aw
from anglewise import pages
from anglewise.readers import Digests

FIXED = "--rank", 2, "--center", "--no-whiten"
TRUTH = random_model(0, (2, 2, 2), means=1).replace(priors=None, classes=list("abc"))


def closing(path="page.html"):
    footer = Path(path).read_text(encoding="utf-8").partition("<footer>")[2]
    return " ".join(unescape(re.sub("<.*?>", " ", footer)).split())


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@pytest.fixture
def audit(cli):
    for seed, name in enumerate(["train.csv", "field.csv"]):
        X, y = TRUTH.sample(60, seed)
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(name, index=False)
    cli("fit", "train.csv", "-o", "model.npz", "--preprocess", "snv,msc", *FIXED)
    return lambda *arguments: cli("audit", "model.npz", *arguments, "--report", "page.html")


def test_an_audit_names_its_files_model_options_and_version(audit):
    table, name = pd.read_csv("field.csv"), "<b>field & co.csv.gz"
    Path(name).write_bytes(gzip.compress(table.iloc[:, :-1].to_csv(index=False).encode()))
    table["label"].to_csv("labels.txt", index=False, header=False)
    out = audit(name, "--labels", "labels.txt", "--header", "--max-gb", 2).out
    for expected in [
        f"anglewise audit model.npz '{name}' --labels labels.txt --header --max-gb 2.0 Input",
        f"MODEL model.npz SHA-256 {sha256('model.npz')}",
        f"DATA {name} SHA-256 {sha256(name)}",
        f"--labels labels.txt SHA-256 {sha256('labels.txt')}",
        "SubspaceClassifier(calibrate=True, center=True, rank=2, whiten=False)",
        "60 rows of 8 features, in 3 classes. Rank 2, through each class mean.",
        "StandardNormalVariate() MultiplicativeScatterCorrection()",
        f"anglewise {version('anglewise')}",
    ]:
        assert expected in closing()
    assert "SHA-256" not in out
    check_pages(["page.html"])


def test_the_same_input_gives_the_same_page(cli, audit):
    audit("field.csv")
    cli("audit", "model.npz", "field.csv", "--json", "--report", "other.html")
    assert sha256("page.html") == sha256("other.html")


def test_a_plan_names_its_options(cli, audit):
    options = "--target-error", 0.1, "--columns", "x0:x2", "--columns", "x4:x7", "--nearest"
    cli("plan", "train.csv", *FIXED, *options, "--report", "page.html")
    assert "--target-error 0.1 --columns x0:x2 --columns x4:x7 --nearest --rank 2" in closing()
    assert "--center --no-whiten" in closing()
    assert f"train.csv SHA-256 {sha256('train.csv')}" in closing()
    assert "target_error=0.1, probability=0.9" in closing()
    assert "<svg" in Path("page.html").read_text(encoding="utf-8")


def test_standard_input_has_the_digest_of_its_bytes(audit, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("field.csv").read_bytes())))
    audit("-")
    assert f"DATA - SHA-256 {sha256('field.csv')} Standard input." in closing()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_pipe_is_read_once(audit):
    os.mkfifo("pipe")
    content = Path("field.csv").read_bytes()
    threading.Thread(target=Path("pipe").write_bytes, args=[content], daemon=True).start()
    audit("pipe")
    assert f"pipe SHA-256 {sha256('field.csv')}" in closing()
    assert Digests([Path("pipe")], []).of(Path("pipe")).sha256 is None


def test_a_folder_has_one_digest_that_leaves_out_the_page(cli):
    rng, names = np.random.default_rng(0), [f"{c}/{k}.png" for c in "ab" for k in range(12)]
    for name in names:
        Path("faces", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(256, size=(4, 4), dtype=np.uint8)).save(Path("faces", name))
    Path("faces/.hidden").write_text("no sample")
    listing = "".join(f"{sha256(Path('faces', name))}  {name}\0" for name in sorted(names))
    cli("fit", "faces", "-o", "model.npz", *FIXED)
    for _ in range(2):
        cli("audit", "model.npz", "faces", "--report", "faces/page.html")
        assert hashlib.sha256(listing.encode()).hexdigest() in closing("faces/page.html")
        assert "24 files" in closing("faces/page.html")


def test_a_file_that_changed_meanwhile_has_no_digest(audit, monkeypatch):
    document_of = pages.document_of

    def overwrite_first(*arguments):
        Path("field.csv").write_text("something else")
        return document_of(*arguments)

    monkeypatch.setattr(pages, "document_of", overwrite_first)
    audit("field.csv")
    assert "field.csv It has no SHA-256 here, because it changed" in closing()


def test_nothing_is_hashed_without_a_page(cli, audit, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("field.csv").read_bytes())))
    monkeypatch.delattr(hashlib, "file_digest")
    cli("audit", "model.npz", "-")


def test_from_python_the_rows_were_in_memory(tmp_path):
    estimator = make_pipeline(FunctionTransformer(lambda X: X), NearestCentroid())
    plan = aw.plan_labels(*TRUTH.sample(30), estimator=estimator, n_jobs=1)
    aw.write_report(plan, tmp_path / "page.html")
    text = closing(tmp_path / "page.html")
    assert "given in memory" in text
    assert "given in memory" in plan._repr_html_()
    assert "Model NearestCentroid() Applied first FunctionTransformer(" in text
    assert "0x" not in text
