"""The kernels under other array libraries. Those on a GPU skip where there is none."""

import array_api_strict
import numpy as np
import pytest
from planted import dense_log_density, random_model
from sklearn.base import clone

import anglewise as aw
from anglewise.arrays import to_host


@pytest.fixture(params=["strict", "torch", "torch on a GPU", "cupy"])
def move(request):
    """Takes a NumPy array to a device."""
    if request.param == "strict":
        # Arrays on this device refuse to turn into NumPy's, as a GPU's do.
        return lambda a: array_api_strict.asarray(a, device=array_api_strict.Device("device1"))
    if request.param == "cupy":
        cupy = pytest.importorskip("cupy")
        if not cupy.cuda.is_available():
            pytest.skip("There is no GPU.")
        return cupy.asarray
    torch = pytest.importorskip("torch")
    if request.param != "torch" and not torch.cuda.is_available():
        pytest.skip("There is no GPU.")
    return lambda a: torch.asarray(a, device="cpu" if request.param == "torch" else "cuda")


def assert_beside(result, rows):
    assert (type(result), result.device) == (type(rows), rows.device)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n_rows", "n_features"), [(60, 40), (600, 20), (1500, 400)])
@pytest.mark.parametrize(
    "estimator",
    [
        aw.SubspaceClassifier(2, center=False, whiten=False),
        aw.SubspaceClassifier(2, center=True, whiten=True, shrinkage=0.3, standardize=True),
        aw.NearestSubspaceClassifier(2),
    ],
)
def test_fit_and_predict_agree_with_numpy(move, estimator, n_rows, n_features, dtype):
    X, y = random_model(0, (2, 2, 2), n_features, noise=2.0, means=0.2).sample(n_rows)
    X = X.astype(dtype)
    rows, expected = move(X), clone(estimator).fit(X, y)
    fitted = clone(estimator).fit(rows, move(y))
    for method in ("predict", "predict_proba", "decision_function"):
        found = getattr(fitted, method)(rows)
        assert_beside(found, rows)
        np.testing.assert_allclose(to_host(found), getattr(expected, method)(X), 1e-5, 1e-6)
    assert fitted.score(rows, move(y)) == expected.score(X, y)


def test_densities_equal_the_dense_formula(move):
    model = random_model(1, means=1.0).replace(whitener=np.diag(np.arange(1.0, 9)))
    X = model.sample(50)[0]
    np.testing.assert_allclose(to_host(model.log_density(move(X))), dense_log_density(model, X))


def test_streams_and_open_settings_and_text_labels(move):
    X, codes = random_model(2, n_features=20).sample(400)
    y, estimator = np.array(list("abc"))[codes], aw.SubspaceClassifier(2, center=True, whiten=False)
    for block in np.array_split(np.argsort(y), 4):
        estimator.partial_fit(move(X[block]), y[block])
    assert (estimator.predict(move(X)) == clone(estimator).fit(X, y).predict(X)).all()
    assert aw.SubspaceClassifier().fit(move(X), y).score(move(X), y) > 0.95


def test_a_large_offset_in_single_precision(move):
    X, y = random_model(3, means=1.0).sample(500)
    X = (X + 10_000).astype(np.float32)
    fitted = aw.SubspaceClassifier(2, center=True, whiten=False).fit(move(X), y)
    best = dense_log_density(fitted.model_, X.astype(float)) + np.log(fitted.model_.priors)
    assert (to_host(fitted.predict(move(X))) == best.argmax(axis=1)).all()


def test_a_nan_is_named(move):
    X, y = random_model(4).sample(50)
    fitted = aw.NearestSubspaceClassifier(1).fit(X, y)
    X[7, 2] = np.nan
    for call in (fitted.predict, lambda rows: fitted.partial_fit(rows, y)):
        with pytest.raises(ValueError, match="NaN at row 7, column 2"):
            call(move(X))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
def test_the_output_of_a_network(dtype):
    torch = pytest.importorskip("torch")
    X, y = random_model(5).sample(300)
    rows = torch.tensor(X, dtype=getattr(torch, dtype), requires_grad=True)
    fitted = aw.SubspaceClassifier(2, center=False, whiten=False).fit(rows, torch.tensor(y))
    assert (fitted.predict(rows).numpy() == fitted.predict(rows.detach().double().numpy())).all()
    assert aw.audit(fitted, rows, torch.tensor(y)).observed_error < 0.2


def test_autocast_changes_no_prediction():
    torch = pytest.importorskip("torch")
    X, y = random_model(6, noise=1.0, means=0.3).sample(3000)
    fitted = aw.SubspaceClassifier(2, center=True, whiten=False).fit(X + 1000, y)
    rows = torch.tensor(X + 1000, dtype=torch.float32)
    with torch.autocast("cpu"):
        assert (fitted.predict(rows).numpy() == fitted.predict(rows.double().numpy())).all()


@pytest.mark.parametrize("dtype", [np.uint16, np.uint64, np.int8, np.float32])
def test_labels_of_any_number_type(move, dtype):
    X, y = random_model(7).sample(100)
    fitted = aw.NearestSubspaceClassifier(2).fit(X, y.astype(dtype))
    found = to_host(fitted.predict(move(X)))
    assert (found.dtype, found.tolist()) == (dtype, fitted.predict(X).tolist())


@pytest.mark.parametrize("offset", [0, 10_000])
def test_a_device_without_double_precision(offset):
    try:
        device = array_api_strict.Device("no_float64")
    except ValueError:
        pytest.skip("This array-api-strict has no such device.")
    X, y = random_model(8, means=1.0).sample(300)
    X = (X + offset).astype(np.float32)
    rows, estimator = array_api_strict.asarray(X, device=device), aw.SubspaceClassifier(2)
    fitted, expected = clone(estimator).fit(rows, y), clone(estimator).fit(X, y)
    assert_beside(fitted.predict(rows), rows)
    assert (to_host(fitted.predict(rows)) == expected.predict(X)).all()
    found = to_host(fitted.predict_proba(rows))
    np.testing.assert_allclose(found, expected.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize(
    "step", [aw.StandardNormalVariate(), aw.SavitzkyGolay(3, 1), aw.TRAIT(3), aw.LRT(3)], ids=repr
)
def test_a_transformer_alone(move, step):
    X, y = random_model(9).sample(60)
    found = clone(step).fit_transform(rows := move(X), move(y))
    assert_beside(found, rows)
    np.testing.assert_allclose(to_host(found), clone(step).fit_transform(X, y))


def test_weights(move):
    X, y = random_model(10).sample(200)
    weights, estimator = np.arange(200) % 3, aw.SubspaceClassifier(2, center=True, whiten=False)
    fitted = clone(estimator).fit(move(X), y, sample_weight=move(weights))
    expected = clone(estimator).fit(X.repeat(weights, axis=0), y.repeat(weights))
    np.testing.assert_allclose(fitted.predict_proba(X), expected.predict_proba(X), atol=1e-9)
