"""Every labelled file of the public data goes through fit and predict."""

import pytest

from examples.public_data import data_file

FILES = [
    ("faces/ORL.mat", [], [], 400),
    ("faces/Yale.mat", [], [], 165),
    ("faces/YaleB_32x32.mat", [], [], 2414),
    ("faces/umist.mat", [], [], 575),
    ("faces/orl_faces", ["--resize", "23x28"], [], 400),
    ("faces/yaleb_48x42.npz", ["--label", "subject"], [], 2414),
    ("faces/pie_5poses_32x32.npz", ["--label", "subject"], [], 7035),
    ("objects/COIL20.mat", [], [], 1440),
    ("motion/Hopkins1RT2RCR.mat", [], [], 492),
    ("motion/hopkins_three_motions.npz", [], ["--variable", "1RT2RCR_X"], 492),
    ("shift/USPS_vs_MNIST.mat", [], ["--variable", "Xs"], 1800),
    ("shift/gas_drift.npz", ["--label", "gas"], [], 6697),
    ("spectra/FTIR_Spectra_olive_oils.csv", ["--group", "Sample Number"], [], 120),
    ("spectra/Fresh_meats.csv", ["--label", "meat", "--group", "sample"], [], 120),
    ("spectra/MIR_Fruit_purees.csv", [], [], 983),
    ("tables/olive_training.csv", [], [], 219),
    ("tables/wine27_semicolon.csv", [], [], 178),
    ("tables/milk.xls", ["--label", "origin", "--ignore", "#"], ["--sheet", "train"], 150),
    ("tables/heart_scale", [], [], 270),
    ("tables/gas_batch4_noheader.csv", ["--ignore", "2"], [], 161),
]


@pytest.mark.parametrize(("name", "fitting", "reading", "n_rows"), FILES)
def test_fit_and_predict(cli, name, fitting, reading, n_rows):
    quick = "--rank", 3, "--center", "--no-whiten"
    fitted = cli("fit", data_file(name), "-o", "model.npz", *quick, *fitting, *reading)
    assert ("occur only once" in fitted.err) == ("wine" in name)
    assert "sample id, which" not in fitted.err
    table = cli("predict", "model.npz", data_file(name), *reading).table
    assert len(table) == n_rows
    assert table["predicted"].nunique() > 1


def test_olive_oils_from_file_to_audit(cli):
    cli("fit", data_file("tables/olive_training.csv"), "-o", "olive.npz")
    lines = (data_file("tables/olive_test.csv")).read_text().splitlines()[1:]
    predicted = cli("predict", "olive.npz", data_file("tables/olive_test.csv")).table["predicted"]
    assert (predicted == [line.split(";")[0] for line in lines]).mean() > 0.95
    assert (
        "Pairs at risk"
        in cli("audit", "olive.npz", data_file("tables/olive_test.csv"), "--details").out
    )
