"""`export_onnx`."""

import os
from pathlib import Path
from typing import Any

from ..estimators import FittedModel
from ..text import require
from ..writing import replacing


def export_onnx(estimator: Any, path: str | os.PathLike[str], *, novelty: bool = False) -> None:
    """Write a fitted estimator as one ONNX graph of standard operators. It needs the extra `onnx`.

    The input "X" takes raw rows in float32, and the outputs "label" and "probabilities" are those
    of `predict` and `predict_proba`. The metadata have the `classes`, `columns` and `version`, and
    in `no_class` the label of a row that has NaN or infinity.

    Parameters
    ----------
    estimator : estimator
        A classifier or detector of anglewise, alone or as the last step of a Pipeline. Its steps
        may be an imputer, a `FeatureSelector`, `TRAIT`, `LRT`, those for spectra but
        `BaselineCorrection`, and scikit-learn's `Normalizer`, `StandardScaler` and `PCA`.
    path : path-like
    novelty : bool, default=False
        Whether to add the output "p_value", that of `novelty_p_value`. A detector always has it,
        and "nearest_class" besides.

    Examples
    --------
    >>> import os, tempfile, onnxruntime
    >>> from anglewise import NearestSubspaceClassifier
    >>> classifier = NearestSubspaceClassifier(1).fit([[1, 0], [0, 1]], ["x", "y"])
    >>> path = os.path.join(tempfile.mkdtemp(), "model.onnx")
    >>> export_onnx(classifier, path)
    >>> onnxruntime.InferenceSession(path).run(["label"], {"X": [[0.1, -3]]})[0].tolist()
    ['y']
    """
    fitted = FittedModel(estimator)
    if novelty and not (fitted.detects or fitted.has_honest_limits):
        raise ValueError(f"The graph can have no p-value. {fitted.why_it_cannot_reject}")
    require("onnx", "onnx")
    from ._model import onnx_model

    content = onnx_model(fitted, novelty or fitted.detects).SerializeToString()
    with replacing(Path(path)) as file:
        file.write(content)
