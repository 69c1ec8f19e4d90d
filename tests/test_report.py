"""Pages and plots. The pages are laid out by a real browser where there is one."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pytest
from matplotlib.figure import Figure
from planted import random_model

import anglewise as aw

ODD = ["<script>", "$x_1$", "[red]", "_é$^$"]

# Run on a page in a frame as wide as a phone; the result comes back as the outer page's title.
PROBE = """<iframe id="page" width="375" height="800" srcdoc="{page}"></iframe><script>
page.onload = () => {{ const inner = page.contentDocument;
  document.title = JSON.stringify({{
    overflow: inner.documentElement.scrollWidth - inner.documentElement.clientWidth,
    scripts: inner.scripts.length,
    first: inner.querySelector("h1").textContent,
    cells: [...inner.querySelectorAll("td")].map(cell => cell.textContent),
    plotted: [...inner.querySelectorAll("svg text")].map(text => text.textContent),
    heights: [...inner.querySelectorAll("svg")].map(svg => svg.clientHeight) }}) }}
</script>"""


def records(n_classes):
    names = [*ODD, *(f"class {k}" for k in range(n_classes))][:n_classes]
    true = random_model(0, [2] * n_classes, n_features=16, noise=1.0).replace(priors=None)
    y = np.array(names)[true.sample(30 * n_classes)[1]]
    X, field = true.sample(30 * n_classes)[0], true.replace(noise_variance=2.0).sample(len(y))[0]
    classifier = aw.SubspaceClassifier(2, center=False, whiten=False, calibrate=True).fit(X, y)
    plan = aw.plan_labels(X, y, estimator=aw.NearestSubspaceClassifier(2), n_jobs=1)
    return [aw.audit(classifier, field, y), aw.audit(classifier, field), plan]


@pytest.fixture(scope="module", params=[2, 4, 100])
def results(request):
    return request.param, records(request.param)


def test_names_appear_as_typed_in_text_and_notebooks(results):
    n_classes, found = results
    for record in found:
        assert "<script>" not in record._repr_html_()
        assert "&lt;script&gt;" in record._repr_html_()
        assert n_classes > 4 or all(name in str(record) for name in ODD[:n_classes])


def test_pages_are_small_offline_and_fit_a_phone(results, tmp_path):
    browser = shutil.which("chromium")
    if browser is None:
        pytest.skip("Chromium is not installed")
    n_classes, found = results
    for position, record in enumerate(found):
        aw.write_report(record, tmp_path / "page.html")
        page = (tmp_path / "page.html").read_text(encoding="utf-8")
        assert len(page.encode()) < 1e6
        assert not re.search(r'(src|href)="(?!data:|#)', page)
        quoted = page.replace("&", "&amp;").replace('"', "&quot;")
        (tmp_path / "probe.html").write_text("\ufeff" + PROBE.format(page=quoted), encoding="utf-8")
        flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync "
        flags += "--disable-background-networking --disable-component-update --dump-dom"
        flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
        profile = f"--user-data-dir={tmp_path / str(position)}"
        command = [browser, *flags.split(), profile, (tmp_path / "probe.html").as_uri()]
        dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
        seen = json.loads(unescape(re.search("<title>(.*?)</title>", dom)[1]))
        assert (seen["overflow"], seen["scripts"]) == (0, 0)
        assert " ".join(str(record).split()).startswith(seen["first"])
        assert min(seen["heights"]) > 50
        assert set(ODD[:n_classes]) <= set(seen["cells"])
        assert n_classes > 4 or position == 2 or set(ODD[:n_classes]) <= set(seen["plotted"])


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
