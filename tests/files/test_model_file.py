import json
from pathlib import Path

import numpy as np
import pytest
from planted import random_model
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

import anglewise as aw
from anglewise.samples import row_hashes

IRIS = load_iris(as_frame=True)
X, Y = IRIS.data, IRIS.target_names[IRIS.target]
METHODS = ("predict", "predict_proba", "p_values", "transform")


@pytest.fixture
def path(tmp_path):
    aw.save(aw.SubspaceClassifier().fit(X, Y), tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize(
    "estimator",
    [
        aw.SubspaceClassifier(whiten=True, priors=[0.2, 0.3, 0.5]),
        aw.SubspaceClassifier(0, center=True, whiten=False),
        aw.NearestSubspaceClassifier(transformer=aw.TRAIT(3)),
        aw.SemiSupervisedSubspaceClassifier(unlabelled="virginica"),
        aw.SemiSupervisedSubspaceClassifier(unlabelled=np.nan),
        aw.SubspaceNoveltyDetector(standardize=True),
        aw.TRAIT(ridge=np.inf),
        make_pipeline(
            aw.SavitzkyGolay(3, 2), Normalizer(), None, aw.LRT(), aw.SubspaceClassifier()
        ),
        make_pipeline(aw.StandardNormalVariate(), aw.SubspaceClassifier()),
        make_pipeline(StandardScaler(), PCA(0.99, whiten=True), aw.SubspaceClassifier()),
        make_pipeline(StandardScaler(with_mean=False, with_std=False), aw.SubspaceClassifier()),
        aw.SubspaceClassifier(transformer=make_pipeline(StandardScaler(with_std=False), PCA(3))),
    ],
    ids=repr,
)
def test_every_estimator_comes_back_whole(path, estimator):
    aw.save(estimator.fit(X, Y), path)
    loaded = aw.load(path)
    assert loaded.feature_names_in_.tolist() == list(X)
    refitted = clone(loaded).fit(X, Y)
    for method in (name for name in METHODS if hasattr(estimator, name)):
        expected = getattr(estimator, method)(X)
        for copy in (loaded, refitted):
            found = getattr(copy, method)(X)
            assert found.dtype == expected.dtype
            assert (
                found == pytest.approx(expected, abs=1e-4)
                if found.ndim > 1
                else all(found == expected)
            )
    if hasattr(estimator, "cross_validation_") and estimator.cross_validation_:
        assert str(aw.audit(loaded, X)) == str(aw.audit(estimator, X))


@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize(
    ("scale", "offset", "noise"),
    [(1, 0, 0.3), (1e-45, 0, 0.3), (1e45, 0, 0.3), (1, 1e6, 0.3), (1, 0, 1e-12)],
)
def test_rounding_changes_no_answer_at_any_scale_offset_or_noise(
    path, whiten, scale, offset, noise
):
    rows, labels = random_model(0, (2, 3, 1), n_features=40, noise=noise, means=0.2).sample(2090)
    rows = scale * rows + offset
    classifier = aw.SubspaceClassifier(whiten=whiten).fit(rows[:90], labels[:90])
    aw.save(classifier, path)
    loaded = aw.load(path)
    assert (loaded.predict(rows) == classifier.predict(rows)).all()
    np.testing.assert_allclose(
        loaded.predict_proba(rows), classifier.predict_proba(rows), atol=1e-4
    )
    gaps = loaded.novelty_p_value(rows) - classifier.novelty_p_value(rows)
    assert np.mean(np.abs(gaps) < 1e-3) > 0.99


def test_a_file_of_small_classes_is_little_more_than_their_rows_in_float32(path):
    rows, labels = random_model(0, (3,) * 5, n_features=2000, noise=0.1).sample(100)
    aw.save(aw.SubspaceClassifier(5, whiten=True).fit(rows, labels), path)
    assert path.stat().st_size < 1.1 * 4 * rows.size


def test_arguments_that_were_changed_after_the_fit_do_not_change_the_saved_model(path):
    classifier = aw.SubspaceClassifier(2).fit(X, Y).set_params(noise_variance=50.0)
    aw.save(classifier, path)
    np.testing.assert_allclose(aw.load(path).predict_proba(X), classifier.predict_proba(X))


def test_a_dropped_class_takes_its_fingerprints_with_it(path):
    aw.save(aw.load(path).drop_classes(["setosa"]), path)
    held = np.isin(row_hashes(X.to_numpy()), np.load(path)["fingerprints.hashes"])
    assert (held == (Y != "setosa")).all()
    old = aw.load(Path(__file__).parent / "format_2/classifier.npz").set_params(priors=None)
    with pytest.warns(UserWarning, match="so those stay"):
        old.drop_classes(["b"])


@pytest.mark.parametrize("labels", [[3, 7, 11], [0.0, 1.0, 2.0], ["01", "1", "é\0"]])
def test_labels_keep_their_type(path, labels):
    y = np.array(labels, dtype=object if isinstance(labels[0], str) else None)[IRIS.target]
    aw.save(aw.SubspaceClassifier().fit(X, y), path)
    assert repr(aw.load(path).classes_.tolist()) == repr(labels)


def test_another_step_is_refused_by_name_and_the_file_stays(path):
    before = path.read_bytes()
    with pytest.raises(TypeError, match="cannot hold a MinMaxScaler"):
        aw.save(make_pipeline(MinMaxScaler(), aw.SubspaceClassifier()).fit(X, Y), path)
    assert path.read_bytes() == before


def test_an_interrupted_save_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    before, model = path.read_bytes(), aw.load(path)
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        aw.save(model, path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


def test_a_splitter_is_dropped_with_a_warning(path):
    with pytest.warns(UserWarning, match="will use cv=5"):
        aw.save(aw.SubspaceClassifier(cv=KFold(3, shuffle=True, random_state=0)).fit(X, Y), path)


def test_a_newer_file_says_so(path):
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes()) | {"version": 99}
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ValueError, match="version 99, from a newer anglewise"):
        aw.load(path)


def test_damage_anywhere_is_an_error_or_harmless(path):
    content, expected = path.read_bytes(), aw.load(path).predict_proba(X)
    for place in range(0, len(content), 97):
        for damaged in (content[:place], content[:place] + b"\xff" + content[place + 1 :]):
            path.write_bytes(damaged)
            try:
                found = aw.load(path).predict_proba(X)
            except ValueError as error:
                found = str(error)
            assert (
                found.startswith(str(path)) if isinstance(found, str) else (found == expected).all()
            )


def rewritten(path, arrays, header):
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


def spoilt_headers(tree):
    """Copies of a JSON tree, each with one entry gone or of the wrong type."""
    for key, value in tree.items():
        yield {other: tree[other] for other in tree if other != key}
        yield tree | {key: [[]]}
        if isinstance(value, dict):
            yield from (tree | {key: spoilt} for spoilt in spoilt_headers(value))


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_missing_or_misshapen_part_is_damage(path, cli, version):
    aw.save(aw.SubspaceClassifier(whiten=True).fit(X, Y), path)
    with np.load(
        path if version == 3 else Path(__file__).parent / f"format_{version}/classifier.npz"
    ) as file:
        arrays = dict(file)
    header = json.loads(arrays.pop("header").tobytes())
    # The groups may be absent, and the freedom of version 1 follows from the counts.
    for name in set(arrays) - {"groups", "pooled.freedom"}:
        others = {other: arrays[other] for other in arrays if other != name}
        free_length = not (arrays[name].ndim and arrays[name].size) or name in (
            "outliers",
            "fingerprints.hashes",
        )
        misshapen = arrays[name][None] if free_length else arrays[name][..., :-1]
        for spoilt in (others, others | {name: misshapen}):
            assert "damaged" in cli("inspect", rewritten(path, spoilt, header), status=2).err
    outcomes = set()
    for spoilt in spoilt_headers(header):
        try:
            outcomes.add(type(aw.load(rewritten(path, arrays, spoilt)).model_).__name__)
        except ValueError as error:
            outcomes.add(str(error).partition(":")[0])
    assert outcomes == {"SubspaceModel", str(path)}


@pytest.mark.parametrize("error", [ValueError, KeyError])
def test_a_bug_of_ours_is_not_called_damage(path, monkeypatch, error):
    def broken(*arguments):
        raise error("a bug")

    monkeypatch.setattr("anglewise.storage._parts.Numbers.read", broken)
    with pytest.raises(error, match=r"^'?a bug"):
        aw.load(path)
