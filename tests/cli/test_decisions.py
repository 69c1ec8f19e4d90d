"""What a quality-control lab asks of the commands: PASS or FAIL, one alarm, and pages to file."""

import hashlib
import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import real_data
from browser import DESKTOP, check_pages, n_sheets, on_screen
from sklearn.datasets import load_digits, load_wine

import anglewise as aw
from anglewise.cli import main
from anglewise.readers import _gathering

LAB = Path(__file__).parents[1] / "faults/lab"
CHALLENGE = pd.read_csv(LAB / "challenge.csv")
GENUINE = CHALLENGE[CHALLENGE["label"] != "other"]


def words(run):
    return " ".join(run.out.split())


def page(name):
    return unescape(Path(name).read_text(encoding="utf-8"))


def write_scan(path, row):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name},{value}\n" for name, value in row.iloc[2:].items()))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("lab") / "m.npz"
    with pytest.raises(SystemExit):
        main(["fit", str(LAB / "train.csv"), "--preprocess", "snv", "-o", str(path)])
    return path


def test_predict_marks_a_lookalike_by_default(cli, model):
    run = cli("predict", model, LAB / "lookalike.csv")
    assert run.table[["predicted", "rejected"]].to_numpy().tolist() == [["alpha", "True"]]
    assert "1 of 1 row fits no class" in run.err
    bare = cli("predict", model, LAB / "lookalike.csv", "--no-reject")
    assert list(bare.table) == ["predicted", "probability"]


def test_the_new_columns_follow_all_others(cli, model):
    CHALLENGE.rename(columns={"label": "lot"}).to_csv("lots.csv", index=False)
    options = "lots.csv", "--set-error", 0.1, "--per-group", "--group", "lot"
    bare = cli("predict", model, *options, "--no-reject").table
    run = cli("predict", model, *options)
    assert list(run.table) == [*bare, "rejected", "p_value"]
    pd.testing.assert_frame_equal(run.table[list(bare)], bare)
    assert "1 of 4 groups fits no class" in run.err


def test_a_swapped_container_fails(cli, model):
    run = cli("verify", model, LAB / "swapped.csv", "-o", "out.csv", status=3)
    assert words(run).startswith("FAIL: swa-0 does not match class beta. It looks like alpha")
    assert len(run.out.splitlines()) <= 22
    (line,) = pd.read_csv("out.csv").to_dict("records")
    assert (line["row"], line["passed"], line["reason"]) == (2, False, "looks like another class")
    run = cli("verify", model, LAB / "swapped.csv", "--expect", "Alpha")
    assert words(run).startswith("PASS")
    assert 'the file labels some "beta"' in run.err


def test_one_file_from_the_instrument_is_enough(cli, model):
    write_scan("scan.txt", pd.read_csv(LAB / "lookalike.csv").iloc[0])
    tree = json.loads(cli("verify", model, "scan.txt", "--expect", "alpha", "--json", status=3).out)
    (sample,) = tree["samples"]
    assert (tree["passed"], sample["reason"]) == (False, "fits no class")
    low, high = map(int, sample["bands"].partition(";")[0].split(" to "))
    assert 1280 <= low < 1330 < high <= 1380
    assert "--expect" in cli("verify", model, "scan.txt", status=2).err
    assert '"beta", "gamma"' in cli("verify", model, "scan.txt", "--expect", "PET", status=2).err
    cli("fit", LAB / "one-clean.csv", "--no-label", "-o", "one.npz")
    cli("verify", "one.npz", "scan.txt", status=3)
    cli("fit", LAB / "one-clean.csv", "-o", "alpha.npz")
    assert "labels some" in cli("verify", "alpha.npz", LAB / "swapped.csv").err


def test_claims_come_from_subfolders_or_a_table(cli, model):
    for name, row in [("alpha/a.txt", 0), ("beta/b.txt", 1), ("beta/c.txt", 15)]:
        write_scan(f"scans/{name}", GENUINE.iloc[row])
    cli("verify", model, "scans", "-o", "scans/out.csv", status=3)
    assert pd.read_csv("scans/out.csv")["passed"].tolist() == [True, False, True]
    Path("claims.csv").write_text("file,label\nc.txt,beta\na.txt,alpha\nb.txt,alpha\n")
    cli("verify", model, "scans", "--labels", "claims.csv", "-o", "scans/out.csv")


def test_a_row_that_is_left_out_is_not_passed_in_silence(cli, model):
    GENUINE[:3].assign(**{"1100": [0.34, None, 0.3]}).drop(index=2).to_csv("gap.csv", index=False)
    cli("verify", model, "gap.csv", status=2)
    run = cli("verify", model, "gap.csv", "--drop-incomplete", "-o", "out.csv", status=3)
    assert "not verified: row 3" in words(run)
    assert pd.read_csv("out.csv")["reason"].tolist()[-1] == "incomplete"


def test_an_audit_counts_a_rejected_stranger_as_right(cli, model):
    tree = json.loads(cli("audit", model, LAB / "challenge.csv", "--json", "--max-error", 0.1).out)
    assert (tree["observed_error"], tree["misclassified"], tree["next_commands"]) == (0, [], [])
    assert not tree["drift"]["alarm"]
    rejected = cli("predict", model, LAB / "challenge.csv").table["rejected"] == "True"
    assert tree["sensitivity"]["value"] == pytest.approx(1 - rejected[GENUINE.index].mean())
    assert tree["specificity"]["value"] == 1
    curve = pd.DataFrame(tree["rejection_curve"]).set_index("rates")
    assert curve.loc[0.05, "sensitivity"] == pytest.approx(tree["sensitivity"]["value"])
    assert curve["sensitivity"].is_monotonic_decreasing


def test_foreign_rows_alone_give_specificity_and_pass_no_gate(cli, model):
    run = cli("audit", model, LAB / "foreign-only.csv", "--json", "--max-error", 0.5, status=3)
    assert json.loads(run.out)["specificity"]["value"] == 1


def test_rejected_strangers_do_not_dilute_the_error(cli, model):
    few = GENUINE[:10].assign(label=["beta"] * 2 + ["alpha"] * 8)
    pd.concat([few, pd.read_csv(LAB / "foreign-only.csv")]).to_csv("mixed.csv", index=False)
    cli("audit", model, "mixed.csv", "--max-error", 0.3, status=3)


def test_the_gate_fails_if_the_genuine_rows_are_rejected(cli, model):
    run = cli("audit", model, LAB / "adulterated.csv", "--max-error", 0.3, status=3)
    assert "Most rows of alpha are rejected" in words(run)


def test_one_blank_scan_rejects_its_group(cli, model):
    scans = GENUINE[:5].rename(columns={"label": "lot"})
    scans.iloc[0, 2:] = 0.0
    scans.to_csv("scans.csv", index=False)
    table = cli("predict", model, "scans.csv", "--per-group", "--group", "lot").table
    assert table["rejected"].tolist() == ["True"]


def test_the_gate_fails_if_one_class_is_lost(cli):
    X, y = load_digits(return_X_y=True)
    aw.save(aw.SubspaceClassifier(8).fit(X[::2], y[::2]), "m.npz")
    X, y = X[1::2][y[1::2] != 9], y[1::2][y[1::2] != 9]
    y[np.flatnonzero(y == 0)[:5]] = 9
    np.savez("field.npz", X=X, y=y)
    run = cli("audit", "m.npz", "field.npz", "--max-error", 0.1, "--report", "p.html", status=3)
    assert "most rows of 9 are lost" in run.err
    assert run.out.splitlines()[1].startswith("Most rows of 9 are given another class.")


def test_the_audit_of_faces_names_the_lost_class_first():
    X, y = real_data.load("ORL")
    train, test = real_data.split(y, 5, 0)
    field = X[test].copy()
    field[y[test] == y[0]] = X[test][y[test] == y[-1]] + 1
    found = aw.audit(aw.SubspaceClassifier().fit(X[train], y[train]), field, y[test])
    assert found.lost_classes == (y[0],)


def test_a_page_has_every_misclassified_row(cli, model):
    GENUINE.assign(label=np.roll(GENUINE["label"], 15)).to_csv("wrong.csv", index=False)
    cli("audit", model, "wrong.csv", "--report", "page.html")
    assert all(f">{name}<" in page("page.html") for name in GENUINE["id"])


def test_explain_compares_with_the_label_and_states_the_rate(cli, model):
    swapped = pd.read_csv(LAB / "swapped.csv")
    for label in ("beta", "gamma"):
        swapped.assign(label=label).to_csv("row.csv", index=False)
        (row,) = json.loads(cli("explain", model, "row.csv", "--json").out)["rows"]
        odds = cli("predict", model, "row.csv", "--top", 3).table.iloc[0, :6].to_numpy()
        probabilities = dict(zip(odds[::2], odds[1::2].astype(float), strict=True))
        assert (row["label"], row["compared_with"]) == (label, label)
        lead = np.log(probabilities["alpha"] / probabilities[label])
        assert sum(row["contributions"]) == pytest.approx(lead, rel=1e-4)
    said = words(cli("explain", model, "row.csv"))
    assert "but it is labelled gamma" in said
    assert "false-alarm rate, 5%" in said


def test_pages_have_the_digest_of_the_model_written_and_the_warnings(cli, model):
    train = pd.read_csv(LAB / "train.csv").copy()
    train.assign(sample=np.arange(120) % 40).to_csv("t.csv", index=False)
    cli("fit", "t.csv", "--group", "sample", "-o", "new.npz", "--report", "fit.html")
    cli("adapt", model, LAB / "offset.csv", "-o", "adapted.npz", "--report", "adapt.html")
    for name, written in [("fit.html", "new.npz"), ("adapt.html", "adapted.npz")]:
        assert hashlib.sha256(Path(written).read_bytes()).hexdigest() in page(name)
    assert "Found several classes in 40 groups" in page("fit.html").partition("</header>")[0]
    ((shown,),) = on_screen([Path("fit.html").read_text(encoding="utf-8")], [DESKTOP])
    assert not shown.n_stacked
    (acceptance,) = (one for one in shown.figures if any("over the limit" in t for t in one))
    assert {"alpha", "beta", "gamma", "1"} <= set(acceptance)
    assert any(re.fullmatch(r"tra-\d+", text) for text in acceptance)


def write_history(name):
    """Five quiet days, and four with an adulterant. The rows are shuffled."""
    quiet = GENUINE.sample(25, random_state=0)
    rows = pd.concat([quiet, pd.read_csv(LAB / "adulterated.csv")], ignore_index=True)
    dates = pd.date_range("2026-03-28", periods=9).strftime("%d/%m/%Y").repeat(5)
    rows = pd.concat([pd.Series(dates, name="date"), rows], axis=1)
    rows["label"] = rows["label"].where(rows.index % 2 == 0)
    rows.sample(frac=1, random_state=0).to_csv(name, index=False)
    return rows


@pytest.mark.parametrize("in_blocks", [False, True])
def test_monitor_finds_the_day(cli, model, monkeypatch, in_blocks):
    if in_blocks:
        monkeypatch.setattr(_gathering, "LARGE_CELLS", 500)
    rows = write_history("history.csv")
    tree = json.loads(
        cli("monitor", model, "history.csv", "--batch", "Date", "--json", status=3).out
    )
    assert (tree["first_alarm"], tree["change_began"]) == ("02/04/2026", "02/04/2026")
    assert [batch["batch"] for batch in tree["batches"]] == rows["date"].unique().tolist()
    assert tree["changed_classes"] == ["alpha"]
    assert 1320 <= float(tree["changed_features"][0]["name"]) <= 1380
    rows[:25].to_csv("quiet.csv", index=False)
    assert words(cli("monitor", model, "quiet.csv", "--batch", "date")).startswith("No alarm")
    rows.assign(**{"1100": rows["1100"].where(rows.index < 25)}).to_csv("dead.csv", index=False)
    dead = cli("monitor", model, "dead.csv", "--batch", "date", "--drop-incomplete")
    assert "20 incomplete rows could not be judged" in words(dead)
    rows[20:].to_csv("april.csv", index=False)
    assert "--order dmy" in cli("monitor", model, "april.csv", "--batch", "date", status=2).err
    cli("monitor", model, "april.csv", "--batch", "date", "--order", "dmy", status=3)


def test_subfolders_are_batches_also_for_a_model_whose_classes_were_subfolders(cli):
    for _, row in pd.read_csv(LAB / "train.csv").iterrows():
        write_scan(f"train/{row['label']}/{row['id']}.txt", row)
    for k, row in write_history("history.csv").iterrows():
        write_scan(f"days/{row['date'].replace('/', '.')}/scan {k % 5}.txt", row.iloc[1:])
    cli("fit", "train", "--preprocess", "snv", "-o", "m.npz")
    tree = json.loads(cli("monitor", "m.npz", "days", "--json", status=3).out)
    assert tree["first_alarm"] == "02.04.2026"
    assert not any(batch["n_labelled"] for batch in tree["batches"])


def test_certificates_print_on_one_sheet_and_all_pages_fit(cli, model):
    cli("verify", model, LAB / "swapped.csv", "--report", "spectrum.html", status=3)
    X, y = load_wine(return_X_y=True)
    wine = aw.SubspaceClassifier().fit(X[::2], y[::2])
    aw.write_report(aw.verify(wine, X[1:2], 2), "table.html")
    for name in ("spectrum.html", "table.html"):
        assert n_sheets(name) == 1
    for digest in (model, LAB / "swapped.csv"):
        assert hashlib.sha256(digest.read_bytes()).hexdigest() in page("spectrum.html")
    cli(
        "verify", model, LAB / "challenge.csv", "--expect", "beta", "--report", "lot.html", status=3
    )
    cli("audit", model, LAB / "challenge.csv", "--report", "audit.html")
    write_history("history.csv")
    cli("monitor", model, "history.csv", "--batch", "date", "--report", "chart.html", status=3)
    aw.write_report(aw.monitor(wine, X[1::2].repeat(2, axis=0), np.arange(178)), "long.html")
    check_pages(sorted(Path().glob("*.html")))
