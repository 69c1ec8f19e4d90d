"""Pages and plots. The pages are laid out by a real browser where there is one."""

import hashlib
import io
import re
from dataclasses import replace

import numpy as np
import pytest
import real_data
from browser import DESKTOP, PHONE, check_pages, in_print, on_screen
from matplotlib.figure import Figure
from planted import random_model
from rich.console import Console
from sklearn.neighbors import NearestCentroid

import anglewise as aw
from anglewise.pages import Chart, Document, Listing, Section, document_of, show, write_page

ODD = ["<script>", "$x_1$", "[red]", "_é$^$"]
# Names of 100 characters that differ only at the end, with and without places to break.
LONG = [f"{start[:99]}{k}" for start in ("W" * 99, "oil, cold pressed " * 6) for k in (1, 2)]
NAMES = {
    "2": ODD[:2],
    "3": ["Chicken, minced", "Turkey, minced", "Pork"],
    "odd": ODD,
    "long": LONG,
    "40": [f"subject number {k}" for k in range(40)],
    "150": [*ODD, *LONG, *(f"class {k}" for k in range(142))],
}
FIXED = {"center": False, "whiten": False, "calibrate": True}


def audits(names, rank=2, n_features=16):
    """With labels and without, on rows of which each class is noisier than the one before."""
    true = random_model(0, [rank] * len(names), n_features, noise=1.0).replace(priors=None)
    (X, codes), (field, field_codes) = (true.sample(30 * len(names), seed) for seed in (0, 1))
    field += np.random.default_rng(0).normal(size=field.shape) * field_codes[:, None] / len(names)
    classifier = aw.SubspaceClassifier(rank, **FIXED).fit(X, np.array(names)[codes])
    return aw.audit(classifier, field, np.array(names)[field_codes]), aw.audit(classifier, field)


def written(records, folder):
    paths = [folder / f"{position}.html" for position in range(len(records))]
    for record, path in zip(records, paths, strict=True):
        aw.write_report(record, path)
    return paths


def captions(record):
    document = document_of(record)
    parts = (part for section in [*document.sections, *document.details] for part in section.parts)
    return " ".join(part.caption for part in parts if isinstance(part, Chart))


@pytest.fixture(scope="module")
def results():
    """For each set of names, its records."""
    found = {kind: list(audits(names)) for kind, names in NAMES.items()}
    for kind in ("odd", "long"):
        true = random_model(0, [2] * 4, 16, noise=1.0).replace(priors=None, classes=NAMES[kind])
        X, y = true.sample(100)
        found[kind].append(aw.plan_labels(X, y, estimator=NearestCentroid(), n_jobs=1))
        own = np.isin(y, NAMES[kind][:2])
        detector = aw.SubspaceNoveltyDetector(2).fit(X[own], y[own])
        found[kind].append(aw.audit(detector, *true.sample(100, 1)))
    return found


def test_names_appear_as_typed_in_text_and_notebooks(results):
    for record in results["odd"]:
        assert "<script>" not in record._repr_html_()
        assert "&lt;script&gt;" in record._repr_html_()
        assert all(name in record.details for name in ODD)


@pytest.mark.parametrize("kinds", [("2", "3", "odd", "long"), ("40", "150")])
def test_pages_fit_a_phone_a_desktop_and_paper(results, tmp_path, kinds):
    cases = [(NAMES[kind], record) for kind in kinds for record in results[kind]]
    paths = written([record for _, record in cases], tmp_path)
    for (names, record), path, shown in zip(cases, paths, check_pages(paths), strict=True):
        assert path.stat().st_size < 1e6
        assert shown.verdict == document_of(record).decision
        assert set(names) <= shown.cells
        assert "…" not in "".join([*shown.prose, *map("".join, shown.figures)])


def test_figures_name_classes_in_full_and_only_a_phone_gets_cards(results, tmp_path):
    paths = written([results["odd"][0], results["long"][0]], tmp_path)
    shown, wide = on_screen([path.read_text(encoding="utf-8") for path in paths], [PHONE, DESKTOP])
    assert all(page.n_stacked for page in shown)
    assert not any(page.n_stacked for page in wide)
    for page, names in zip(shown, (ODD, LONG), strict=True):
        confusions, angles, *_ = page.figures
        assert set(names) <= set(confusions) & set(angles)


def test_pages_of_real_data(tmp_path):
    records = []
    for name in ("purées", "meats", "ORL"):
        X, y = real_data.load(name)
        train, test = real_data.split(y, 5, 0)
        classifier = aw.SubspaceClassifier(2, **FIXED).fit(X[train], y[train])
        records += [aw.audit(classifier, X[test], y[test]), aw.audit(classifier, X[test])]
    check_pages(written(records, tmp_path))


def test_hashes_file_names_and_several_axes_fit(tmp_path):
    def draw(ax):
        figure = ax.figure
        figure.clear()
        for panel in figure.subplots(3, sharex=True):
            panel.plot([400, 4000], [0, 1])

    digest = hashlib.sha256().hexdigest()
    header = ["Row", "File", "Label", "Looks like", "Probability", "p-value", "SHA-256"]
    rows = [
        [k, f"batch/{'x' * 90}{k}.spc", *LONG[:2], "99.1%", "<0.0001", digest] for k in range(30)
    ]
    section = Section("Rows", [Listing(header, rows, 4), Chart(draw, "Three panels.", 5)])
    write_page(Document("Title", digest, digest, sections=[section]), tmp_path / "page.html")
    assert len(check_pages([tmp_path / "page.html"])[0].rows) == 30


def test_a_table_that_is_cut_says_so(tmp_path):
    table = Listing(["Row"], [[f"row {k}."] for k in range(2345)])
    write_page(Document("", "", "", sections=[Section("Rows", [table])]), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "cut after 2,000 of its 2,345 rows" in page
    assert re.findall(r"row(\d+)\.", in_print([page])[0]) == list(map(str, range(2000)))


@pytest.mark.parametrize(
    ("rule", "fault"),
    [
        ("@media print { .more section { display: none } }", "does not print"),
        ("table { min-width: 30rem }", "on a phone"),
        ("@media print { tr.folded { display: none !important } }", "does not print"),
    ],
)
def test_the_browser_checks_find_a_planted_fault(results, tmp_path, rule, fault):
    (path,) = written(results["40"][1:], tmp_path)
    page = path.read_text(encoding="utf-8").replace("</style>", f"{rule}</style>", 1)
    path.write_text(page, encoding="utf-8")
    with pytest.raises(AssertionError, match=fault):
        check_pages([path])


@pytest.mark.parametrize("width", [40, 100])
def test_the_terminal_keeps_the_ends_of_long_names(width):
    table = Listing(["Class", "Rows"], [[LONG[0], 7], [LONG[1], 8]])
    console = Console(file=io.StringIO(), width=width)
    show(Document("", "", "", sections=[Section("", [table])]), True, console=console)
    text = "".join(console.file.getvalue().split())
    assert text.replace("7", "").replace("8", "").endswith(LONG[0] + LONG[1])


def test_maps_are_drawn_only_where_they_say_something(results):
    assert "Each cell" not in captions(results["2"][0])
    assert "Bars" not in captions(results["2"][1])
    assert "smallest angle" in captions(results["odd"][0])
    # Any two subspaces of rank 3 in five dimensions share a line, so every smallest angle is zero.
    assert "smallest angle" not in captions(audits(list("abcd"), rank=3, n_features=5)[0])
    two_cells = replace(results["3"][0], confusions=np.array([[9, 1, 0], [0, 9, 4], [0, 0, 9]]))
    assert "another's label" not in captions(two_cells)


def test_mistakes_of_many_classes_are_mapped_if_few_hold_them_and_else_listed(results):
    spread = 2 * np.eye(40, k=1, dtype=int)
    spread[30, 7] = 5
    listed = replace(results["40"][0], confusions=spread)
    assert "another's label" not in captions(listed)
    (confusions,) = (one for one in document_of(listed).details if one.heading == "Confusions")
    assert confusions.parts[-1].rows[0] == [*listed.classes[[30, 7]], "5"]
    gathered = np.zeros((40, 40), int)
    gathered[[30, 7, 12], [7, 12, 39]] = 4
    assert "4 classes, with all" in captions(replace(listed, confusions=gathered))


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_angle_map_shows_the_principal_angles(ax):
    model = random_model(0, (2, 3, 0))
    angles = np.degrees(aw.geometry.principal_angles(*model.bases[:2]))
    for which, expected in [("smallest", angles[0]), ("largest", angles[-1])]:
        shown = aw.plots.angle_map(model, which=which, ax=ax).images[-1].get_array()
        assert shown[0, 1] == shown[1, 0] == pytest.approx(expected)
        assert shown.mask[2].all()


def test_the_angle_map_has_a_key_to_long_names(ax):
    aw.plots.angle_map(random_model(0, (2, 2)).replace(classes=LONG[:2]), ax=ax)
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["A", "B"]
    assert ax.get_xlabel().replace("\n", "") == f"A: {LONG[0]}B: {LONG[1]}"


def test_the_noise_plot_shows_the_error_under_its_bound(ax):
    model = aw.SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.1)
    error, bound = aw.plots.error_against_noise(model, model, [1, 1e-4], ax=ax).lines
    expected = 2 / np.pi * np.arctan(np.sqrt([1 / 2, 1e-4 / 1.0001]))
    np.testing.assert_allclose(error.get_ydata(), expected)
    assert (bound.get_ydata() > expected).all()


def test_decision_regions_follow_the_lines(ax):
    model = aw.SubspaceModel.from_factors([[[1], [0]], [[0], [1]]], 0.01)
    regions = aw.plots.decision_regions(model, ax=ax).images[0].get_array()
    assert (regions[200, 0], regions[0, 200]) == (0, 1)


def test_class_modelling_plots_put_rejected_rows_beyond_the_limits(ax):
    true = random_model(0, (2, 2), means=1).replace(classes=ODD[2:])
    detector = aw.SubspaceNoveltyDetector().fit(*true.sample(120))
    X = true.replace(noise_variance=0.25).sample(100, 1)[0]
    matches = aw.plots.coomans(detector, X, ax=ax).collections[0].get_offsets().data <= 1
    accepted = detector.predict(X) == 1
    assert 0.2 < accepted.mean() < 0.8
    assert (matches.any(axis=1) == accepted).all()
    ax.figure.draw_without_rendering()
    drawn = aw.plots.acceptance(detector, X, label=detector.classes_[1], ax=Figure().subplots())
    (across, up), (border, height) = drawn.collections[0].get_offsets().T, drawn.lines[0].get_data()
    assert ((up < np.interp(across, border, height)) == matches[:, 1]).all()


def test_a_result_opens_with_its_decision_and_keeps_the_theory_for_the_details(results):
    for record in (record for records in results.values() for record in records):
        document, brief = document_of(record), str(record)
        assert " ".join(brief.split()).startswith(" ".join(document.decision.split()))
        assert document.next_steps
        assert "Theorem" not in brief
        assert all(section.source != "modelled" for section in document.sections)
    assert max(len(str(record).splitlines()) for record in results["40"]) <= 30


def test_no_modelled_figure_is_called_a_bound(results):
    page = results["3"][0]._repr_html_()
    assert "Modelled risk" in page
    assert not re.search("[Bb]ound|at most|floor|certified", page.partition("<article")[2])
