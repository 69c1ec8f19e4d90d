"""Exported graphs, run in onnxruntime, against the estimators in Python."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import real_data
from onnx import TensorProto, numpy_helper
from onnx.reference import ReferenceEvaluator
from planted import random_model
from sklearn.datasets import make_moons
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

import anglewise as aw

X, y = random_model(0, (2, 3, 1), n_features=24, noise=0.6, means=0.5).sample(500)
X = (X + 9).astype(np.float32)
TRAIN, TEST = slice(0, 200), slice(200, None)


def in_floats_only(model):
    """As a runtime without float64 would take it."""
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.DOUBLE:
            values = numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    for node in model.graph.node:
        if node.op_type == "Cast" and node.attribute[0].i == TensorProto.DOUBLE:
            node.attribute[0].i = TensorProto.FLOAT
    return model


RUNTIMES = {
    "onnxruntime": lambda model: onnxruntime.InferenceSession(model.SerializeToString()),
    "floats only": lambda model: RUNTIMES["onnxruntime"](in_floats_only(model)),
    "reference": ReferenceEvaluator,
}


@pytest.fixture
def exported(tmp_path):
    def export(estimator, runtime="onnxruntime", **options):
        aw.export_onnx(estimator, path := tmp_path / "model.onnx", **options)
        onnx.checker.check_model(path, full_check=True)
        model = onnx.load(path)
        names = [output.name for output in model.graph.output]
        session = RUNTIMES[runtime](model)

        def run(rows):
            with np.errstate(all="ignore"):
                return dict(zip(names, session.run(None, {"X": rows}), strict=True))

        return run

    return export


def assert_same(run, estimator, rows):
    found = run(rows := np.asarray(rows, dtype=np.float32))
    rows = rows.astype(float)
    assert np.mean(found["label"] == estimator.predict(rows)) >= 0.999
    if hasattr(estimator, "predict_proba"):
        np.testing.assert_allclose(found["probabilities"], estimator.predict_proba(rows), atol=1e-3)
    if "p_value" in found:
        expected = estimator.novelty_p_value(rows)
        # Rounding may take a score past that of one held-out row.
        assert np.isclose(found["p_value"], expected, rtol=1e-3, atol=1e-9).mean() > 0.99
        np.testing.assert_allclose(found["p_value"], expected, atol=0.02)


@pytest.mark.parametrize("offset", [0, 1e4])
@pytest.mark.parametrize(
    "estimator",
    [
        aw.SubspaceClassifier(),
        aw.SubspaceClassifier(0, center=True),
        aw.SubspaceClassifier(3, center=False, whiten=True, shrinkage=0.01),
        aw.SubspaceClassifier(24, center=True),
        aw.NearestSubspaceClassifier(),
        aw.SubspaceNoveltyDetector(standardize=True),
    ],
    ids=repr,
)
def test_models_agree_on_ordinary_strange_and_blank_rows(exported, estimator, offset):
    estimator.fit(X[TRAIN] + offset, y[TRAIN])
    rows = np.vstack([X[TEST], X[:30, ::-1], 2 * X[:5], np.full((1, 24), 9)]) + offset
    assert_same(exported(estimator, novelty=True), estimator, rows)


@pytest.mark.parametrize(
    "step",
    [
        aw.StandardNormalVariate(),
        aw.MultiplicativeScatterCorrection(),
        aw.LogTransform(1),
        aw.SavitzkyGolay(),
        aw.SavitzkyGolay(7, 3, 2),
        aw.SavitzkyGolay(1, 0),
        *map(Normalizer, ["l1", "l2", "max"]),
        StandardScaler(),
        StandardScaler(with_mean=False),
        StandardScaler(with_std=False),
        PCA(3),
        PCA(20, whiten=True),
        aw.TRAIT(12),
        aw.LRT(12),
        make_pipeline(aw.StandardNormalVariate(), StandardScaler(), PCA(12)),
    ],
    ids=repr,
)
def test_steps_agree_before_and_inside_the_estimator(exported, step):
    rows = np.vstack([X[TEST], np.zeros((1, 24))])
    for estimator in (
        make_pipeline(step, aw.SubspaceClassifier(2, whiten=False)),
        aw.SubspaceClassifier(2, whiten=False, transformer=step, calibrate=True),
    ):
        estimator.fit(X[TRAIN], y[TRAIN])
        novelty = isinstance(estimator, aw.SubspaceClassifier)
        assert_same(exported(estimator, novelty=novelty), estimator, rows)


def test_linear_steps_are_folded_into_the_stack(tmp_path):
    steps = StandardScaler(), PCA(20), aw.TRAIT(12)
    aw.export_onnx(make_pipeline(*steps, aw.SubspaceClassifier(2)).fit(X, y), tmp_path / "m.onnx")
    assert [node.op_type for node in onnx.load(tmp_path / "m.onnx").graph.node].count("MatMul") == 1


def test_a_gap_passes_through_a_scaler_to_its_imputer(exported):
    rows = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    estimator = make_pipeline(StandardScaler(), SimpleImputer(), aw.SubspaceClassifier(2))
    assert_same(exported(estimator.fit(rows, y)), estimator, rows)


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize(
    "estimator",
    [
        aw.SubspaceClassifier(),
        aw.SubspaceClassifier(3, center=False, whiten=False, calibrate=True),
        aw.SubspaceClassifier(2, center=True, whiten=True, shrinkage=0.01, calibrate=True),
        aw.SubspaceClassifier(transformer=make_pipeline(StandardScaler(), PCA(20))),
        aw.SubspaceClassifier(transformer=aw.SavitzkyGolay(5, 2, 1)),
        aw.SubspaceNoveltyDetector(),
    ],
    ids=repr,
)
def test_a_large_offset_changes_no_label_in_any_runtime(exported, estimator, runtime):
    rows = (X + 100_000).astype(float)
    estimator.fit(rows[TRAIN], y[TRAIN])
    found = exported(estimator, runtime, novelty=True)(rows[TEST].astype(np.float32))
    assert (found["label"] == estimator.predict(rows[TEST])).all()
    np.testing.assert_allclose(found["p_value"], estimator.novelty_p_value(rows[TEST]), atol=0.02)


def test_many_whitened_classes_agree(exported):
    rows, labels = random_model(0, (2,) * 20, n_features=30, noise=0.3, means=1).sample(900)
    estimator = aw.SubspaceClassifier(2, whiten=True, calibrate=True).fit(rows[:600], labels[:600])
    assert_same(exported(estimator, novelty=True), estimator, np.vstack([rows, rows[:50, ::-1]]))


def test_whitened_rounding_error_is_refused(tmp_path):
    steps = aw.StandardNormalVariate(), PCA(whiten=True), aw.SubspaceClassifier(1)
    with pytest.raises(ValueError, match="lower n_components"):
        aw.export_onnx(make_pipeline(*steps).fit(X.astype(float), y), tmp_path / "model.onnx")


def test_a_graph_that_protobuf_cannot_hold_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("anglewise.serving._graph._MOST_CONSTANT_BYTES", 500)
    with pytest.raises(ValueError, match="2 GB"):
        aw.export_onnx(aw.SubspaceClassifier(2).fit(X, y), tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:Skipping features")
def test_gaps_are_filled_and_an_empty_column_is_left_out(exported):
    rows = np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X)
    rows[TRAIN, 3] = np.nan
    estimator = aw.SubspaceClassifier(transformer=SimpleImputer()).fit(rows[TRAIN], y[TRAIN])
    assert_same(exported(estimator, novelty=True), estimator, rows[TEST])


def test_an_ensemble_with_kernels_agrees(exported):
    rows, labels = make_moons(500, noise=0.2, random_state=0)
    ensemble = aw.SubspaceEnsembleClassifier().fit(rows[TRAIN] + 1e4, labels[TRAIN])
    assert any("kernel" in member.view for member in ensemble.members_)
    rows = (rows[TEST] + 1e4).astype(np.float32)
    assert_same(run := exported(ensemble, novelty=True), ensemble, rows)
    assert (exported(ensemble, "floats only")(rows)["label"] == run(rows)["label"]).all()
    assert run(np.float32([[np.inf, 0]]))["label"] == -1


@pytest.mark.parametrize("name", ["meats", "gas"])
def test_real_data_agree(exported, name):
    rows, labels = real_data.load(name)
    train, test = real_data.split(labels, real_data.TRAINING_ROWS[name], 0)
    for kind in (aw.SubspaceClassifier, aw.SubspaceEnsembleClassifier):
        estimator = kind(preprocessing="spectra").fit(rows[train], labels[train])
        assert_same(exported(estimator, novelty=True), estimator, rows[test])


def test_a_detector_also_names_the_nearest_class(exported):
    detector = aw.SubspaceNoveltyDetector().fit(X[TRAIN], y[TRAIN])
    assert (exported(detector)(X)["nearest_class"] == aw.explain(detector, X).predicted).all()


@pytest.mark.parametrize("classes", [["é", "b", "a,c"], [-1, 0, 2**40], [True, False, False]])
def test_labels_keep_their_type_and_the_metadata_name_all(exported, tmp_path, classes):
    table, labels = pd.DataFrame(X).add_prefix("x"), np.array(classes)[y]
    estimator = aw.SubspaceClassifier(1).fit(table, labels)
    run = exported(estimator)
    assert run(X)["label"].tolist() == estimator.predict(table).tolist()
    assert run(X[:0])["probabilities"].shape == (0, len(set(classes)))
    about = {one.key: one.value for one in onnx.load(tmp_path / "model.onnx").metadata_props}
    assert json.loads(about["classes"]) == sorted(set(classes))
    assert json.loads(about["columns"]) == table.columns.tolist()


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("value", [np.nan, np.inf, -20])
def test_a_row_that_python_refuses_gets_no_class(exported, value, runtime):
    rows = X[:3].copy()
    rows[1, 5] = value
    for classes, no_class in [([7, 8, 9], -1), ([-1, 0, 1], -2), (["a", "b", "c"], "")]:
        estimator = aw.SubspaceClassifier(1, transformer=aw.LogTransform(), calibrate=True)
        first, last = estimator.fit(X, np.array(classes)[y]).predict(X[:3:2])
        found = exported(estimator, runtime, novelty=True)(rows)
        assert found["label"].tolist() == [first, no_class, last]
        assert np.isnan(found["probabilities"]).sum(axis=1).tolist() == [0, 3, 0]
        assert found["p_value"][1] == 0
    # Even a detector of too few rows to reject anything must not accept it.
    with pytest.warns(UserWarning, match="cannot yet reject"):
        detector = aw.SubspaceNoveltyDetector(transformer=aw.LogTransform()).fit(X[:12])
    assert exported(detector, runtime)(rows)["label"].tolist() == [1, -1, 1]


@pytest.mark.parametrize("step", [aw.BaselineCorrection(), MinMaxScaler()], ids=repr)
def test_another_step_is_refused_by_name_and_no_file_is_written(tmp_path, step):
    estimator = make_pipeline(step, aw.SubspaceClassifier(1)).fit(X[TRAIN], y[TRAIN])
    with pytest.raises(ValueError, match=type(step).__name__):
        aw.export_onnx(estimator, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_the_file_is_little_more_than_its_weights(tmp_path):
    rows, labels = random_model(0, (4,) * 20, n_features=200, noise=0.1, means=1).sample(1000)
    aw.export_onnx(aw.SubspaceClassifier(4, center=True).fit(rows, labels), tmp_path / "m.onnx")
    assert (tmp_path / "m.onnx").stat().st_size < 1.1 * 4 * 20 * 5 * 200


def test_the_command_exports_what_predict_gives(cli):
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv("rows.csv", index=False)
    cli("fit", "rows.csv", "--preprocess", "log,savgol:5,snv", "--impute", "-o", "m.npz")
    cli("export", "m.npz", "-o", "m.onnx", "--novelty")
    expected = cli("predict", "m.npz", "rows.csv", "--reject", 0.05).table.drop(columns="rejected")
    label, probabilities, p_value = onnxruntime.InferenceSession("m.onnx").run(None, {"X": X})
    found = np.column_stack([label, probabilities.max(axis=1), p_value])
    np.testing.assert_allclose(found, expected.astype(float), atol=1e-3)
    before = Path("m.npz").read_bytes()
    cli("export", "m.npz", "-o", "m.npz", status=2)
    assert Path("m.npz").read_bytes() == before


def test_idle_steps_change_nothing_and_hide_nothing(exported):
    steps = "passthrough", Normalizer(), aw.LogTransform(1e-3), SimpleImputer()
    estimator = make_pipeline(*steps, aw.SubspaceClassifier(2)).fit(X.astype(float), y)
    assert_same(run := exported(estimator), estimator, np.vstack([X, 1e-20 * X[:9]]))
    assert (run(-X)["label"] == -1).all()


def test_a_p_value_after_a_supervised_step_is_refused_with_the_remedy(tmp_path):
    pipeline = make_pipeline(aw.TRAIT(), aw.SubspaceClassifier()).fit(X[TRAIN], y[TRAIN])
    with pytest.raises(ValueError, match="as transformer="):
        aw.export_onnx(pipeline, tmp_path / "model.onnx", novelty=True)
