"""No command replaces data or typed labels, and labels stay with their samples."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import anglewise as aw

AXIS = np.arange(1000, 1040, 2)
SHEET = "file_row,id,label\n2,s0,{}\n3,s1,\n"


def scan(path, kind, seed):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(seed).normal(0, 0.02, len(AXIS))
    np.savetxt(path, np.c_[AXIS, np.sin(AXIS / (5 + 2 * kind)) + noise], delimiter=",")


@pytest.fixture(autouse=True)
def model(cli):
    for k in range(16):
        scan(f"train/{['+ve', '-ve'][k % 2]}/{k}.csv", k % 2, k)
        scan(f"scans/b{k}.csv", k % 2, 100 + k)
    cli("fit", "train", "--rank", 1, "--center", "--no-whiten", "-o", "m.npz")


SUGGEST = "suggest", "m.npz", "scans", "-n", 6


@pytest.mark.parametrize(
    "content",
    [
        SHEET.format("oak").encode(),
        SHEET.format("oak").replace("\n", ",\n").encode(),
        ("Labels of May\n\n" + SHEET.format("oak")).encode(),
        SHEET.format("oak").encode("utf-16"),
        SHEET.format("oak").replace(",", ";").upper().encode(),
        SHEET.format(",oak").encode(),
        b"id,label\ns0,oak\n",
        b"file_row,check,origin,label\n2,c123456,oak,\n",
        b"predicted,probability,label\nash,0.9,oak\n",
    ],
    ids=range(9),
)
def test_a_sheet_that_may_be_filled_in_is_kept(cli, content):
    Path("s.csv").write_bytes(content)
    for command in (SUGGEST, ("predict", "m.npz", "scans"), ("fit", "train")):
        assert "filled in" in cli(*command, "-o", "s.csv", status=2).err
    assert Path("s.csv").read_bytes() == content


def test_a_workbook_with_labels_is_kept(cli):
    pd.DataFrame({"file_row": [2], "label": ["oak"]}).to_excel("s.xlsx")
    for command in (SUGGEST, ("predict", "m.npz", "scans")):
        assert "filled in" in cli(*command, "-o", "s.xlsx", status=2).err


def test_a_new_sheet_replaces_only_an_empty_one(cli):
    for content in ("", SHEET.format(""), SHEET.format(" ").replace(",", ";")):
        Path("s.csv").write_text(content)
        cli(*SUGGEST, "-o", "s.csv")
    cli(*SUGGEST, "-o", "s.csv")
    Path("s.csv").write_text("sample,kind\ns0,oak\n")
    cli(*SUGGEST, "-o", "s.csv", status=2)


@pytest.mark.parametrize(
    "command",
    [
        "predict m.npz scans -o scans/b3.csv",
        "predict m.npz scans -o link.csv",
        "fit train -o train/+ve/0.csv",
        "audit m.npz scans --no-label --report scans/b3.csv",
        "predict m.npz scans --labels kinds.txt -o kinds.txt",
        "fit train --update m.npz --report m.npz",
        "export m.npz -o m.npz",
    ],
)
def test_no_input_is_replaced(cli, command):
    Path("kinds.txt").write_text("a\n" * 16)
    Path("link.csv").symlink_to("scans/b3.csv")
    before = (target := Path(command.split()[-1])).read_bytes()
    cli(*command.split(), status=2)
    assert target.read_bytes() == before


def test_our_own_output_may_lie_in_the_folder(cli):
    for _ in range(2):
        cli("predict", "m.npz", "scans", "--keep", "1000", "-o", "scans/out.csv")
        cli(*SUGGEST, "-o", "scans/sheet.csv")
        cli("explain", "m.npz", "scans", "--row", 1, "--report", "scans/page.html")
        cli("fit", "train", "--rank", 1, "-o", "train/+ve/model")
        cli("export", "m.npz", "-o", "scans/graph")
    assert len(pd.read_csv("scans/out.csv")) == 16


def labels_by_file(sheet):
    sheet.to_csv("sheet.csv", index=False)
    files = aw.read("scans", label="file").y
    return {k: v for k, v in zip(files, aw.read("scans", labels="sheet.csv").y, strict=True) if v}


@pytest.mark.filterwarnings("ignore:Most labels")
@pytest.mark.parametrize("dropped", [[], ["check"]])
def test_a_sheet_follows_its_files_when_one_is_added(cli, dropped):
    sheet = cli(*SUGGEST).table.drop(columns=dropped)
    sheet["label"] = [["'+ve", "'-ve"][int(name[1:-4]) % 2] for name in sheet["from"]]
    scan("scans/a.csv", 0, 99)
    assert labels_by_file(sheet) == dict(zip(sheet["from"], sheet["label"].str[1:], strict=True))
    result = cli("adapt", "m.npz", "scans", "--labels", "sheet.csv", "-o", "new.npz")
    assert "6 with a label" in " ".join(result.out.split())
    assert aw.load("new.npz").classes_.tolist() == ["+ve", "-ve"]
    sheet.drop(columns=["from", "check"], errors="ignore").to_csv("sheet.csv", index=False)
    refusal = cli("adapt", "m.npz", "scans", "--labels", "sheet.csv", "-o", "new.npz", status=2)
    assert 'no column "from"' in refusal.err


def test_a_file_that_was_measured_again_is_asked_about(cli):
    sheet = cli(*SUGGEST).table.assign(label="+ve")
    sheet.to_csv("sheet.csv", index=False)
    scan(f"scans/{sheet['from'][0]}", 0, 99)
    adapt = "adapt", "m.npz", "scans", "--labels", "sheet.csv", "-o", "new.npz"
    assert 'empty its cell "check"' in cli(*adapt, status=2).err
    sheet.loc[0, "check"] = ""
    sheet.to_csv("sheet.csv", index=False)
    cli(*adapt)


def test_predictions_are_read_back_as_labels(cli):
    cli("predict", "m.npz", "scans", "--keep", "file", "-o", "p.csv")
    assert "'+ve" in Path("p.csv").read_text()
    assert set(aw.read("scans", labels="p.csv", label="predicted").y) == {"+ve", "-ve"}


def test_an_escape_code_in_an_id_is_spelt_out(cli):
    for name in ("x\x1b[2J.csv", "y.csv"):
        scan(f"odd/{name}", 0, 0)
    printed = cli("explain", "m.npz", "odd", "--row", 1, "--row", 2).out
    assert ("\x1b" in printed, "x\\x1b[2J.csv" in printed) == (False, True)


def test_everyone_may_take_the_lock_that_an_update_leaves(cli):
    before = os.umask(0o077)
    try:
        cli("fit", "train", "--update", "m.npz")
    finally:
        os.umask(before)
    assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob(".m.npz*")} <= {0o666}


STOPPED = """
import os, signal, sys
from anglewise.cli import main
os.fsync = lambda _: os.kill(os.getpid(), signal.SIGTERM)
main(sys.argv[1:])
"""


def test_a_command_that_is_stopped_leaves_no_draft():
    before = sorted(Path().iterdir())
    run = subprocess.run(
        [sys.executable, "-c", STOPPED, "predict", "m.npz", "scans", "-o", "p.csv"]
    )
    assert (run.returncode, sorted(Path().iterdir())) == (128 + signal.SIGTERM, before)


def test_a_full_disk_names_the_file(cli, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert "p.csv: No space left" in cli("predict", "m.npz", "scans", "-o", "p.csv", status=2).err
    assert not list(Path().glob(".*.part"))
