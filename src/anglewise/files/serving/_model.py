"""The whole graph of an estimator, and its metadata."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
from onnx import ModelProto, helper

from ..._arrays import Array
from ...diagnostics import Naming
from ...estimators import BaseSubspaceEstimator, SubspaceNoveltyDetector
from ...fitting import steps_of
from .._columns import columns_of
from ._graph import Graph, Value
from ._novelty import p_values_and_codes
from ._scores import ensemble_scores, model_scores
from ._steps import after_steps

# Those of ONNX 1.13, which onnxruntime reads from 1.14 on.
_OPSET, _IR_VERSION = 18, 8
# A graph cannot raise an error. But a runtime names the node that looks up a class out of range.
_NOT_FINITE = "X has NaN, infinity, a value that is too large, or one that log cannot take"


def onnx_model(estimator: Any, last: BaseSubspaceEstimator, novelty: bool) -> ModelProto:
    *steps, _ = steps_of(estimator)
    fit, n_classes = last._fit, len(last.classes_)
    graph = Graph(steps_of(estimator)[0].n_features_in_)
    rows = after_steps([*steps, last.transformer_], graph.input.cast(float))
    scores = ensemble_scores(fit.ensemble, rows) if fit.ensemble else model_scores(fit, rows)
    probabilities = scores.op("Softmax").cast(np.float32)
    codes = scores.op("ArgMax", axis=1)
    checked = probabilities.columns(0, 1).op("IsNaN").where(n_classes, codes).shaped()
    classes = _plain(last.classes_)
    outputs: dict[str, tuple[Value, Any]] = {}
    if novelty:
        p_value, likeliest = (one.shaped() for one in p_values_and_codes(fit.novelty, rows))
        outputs["p_value"] = p_value.cast(np.float32), np.float32
        if isinstance(last, SubspaceNoveltyDetector):
            checked = (checked < n_classes).where(likeliest, checked)
            outputs["label"] = (p_value > float(last._rate)).where(1, -1), np.int64
    labels = checked.look_up(classes, name=_NOT_FINITE)
    outputs["nearest_class" if "label" in outputs else "label"] = labels, classes.dtype
    graph.output("label", *outputs.pop("label"))
    graph.output("probabilities", probabilities, np.float32, n_classes)
    for name, output in outputs.items():
        graph.output(name, *output)

    model = helper.make_model(
        graph.finished(),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="anglewise",
        producer_version=version("anglewise"),
    )
    about = {"classes": classes.tolist(), "columns": _column_names(estimator)}
    texts = {name: json.dumps(value, ensure_ascii=False) for name, value in about.items()}
    helper.set_model_props(model, texts | {"version": version("anglewise")})
    return model


def _plain(classes: Array) -> Array:
    """Labels in a type that every runtime has."""
    found = np.array(classes.tolist())
    return found.astype(object) if found.dtype.kind in "UOMm" else found


def _column_names(estimator: Any) -> list[str] | None:
    if (columns := columns_of(estimator)) is not None:
        return columns.features
    return Naming.for_estimator(estimator, None).features
