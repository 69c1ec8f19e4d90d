"""The whole graph of an estimator, and its metadata."""

import json
from importlib.metadata import version
from typing import Any

import numpy as np
from onnx import ModelProto, helper

from ..arrays import Array
from ..estimators import FittedModel, SubspaceImputer
from ..fitting import Ensemble
from ..naming import Naming
from ..samples import steps_of
from ._gaps import measured_evidence, observed_shares
from ._graph import Graph, Value
from ._novelty import p_values_and_codes
from ._scores import ensemble_scores, model_scores
from ._steps import after_steps

# These versions are those of ONNX 1.13, which onnxruntime reads from 1.14 on.
_OPSET = 18
_IR_VERSION = 8
# A graph cannot raise an error. But a runtime names the node that looks up a class out of range.
_NOT_FINITE = "X has NaN, infinity, a value that is too large, or one that log cannot take"


def onnx_model(fitted: FittedModel, novelty: bool) -> ModelProto:
    n_classes = len(fitted.classes)
    graph = Graph(steps_of(fitted.estimator)[0].n_features_in_)
    rows = after_steps(fitted.steps, graph.input.cast(float))
    if isinstance(fitted.decider, Ensemble):
        scores = ensemble_scores(fitted.decider, rows)
    else:
        scores = model_scores(fitted.linear, rows)
    codes = scores.op("ArgMax", axis=1)
    has_gaps = any(isinstance(step, SubspaceImputer) for step in fitted.steps[:1])
    if has_gaps and not fitted.earlier_steps:
        scores = scores.cast(float) * measured_evidence(fitted.steps[0], graph.input.cast(float))
    probabilities = scores.op("Softmax").cast(np.float32)
    checked = probabilities.columns(0, 1).op("IsNaN").where(n_classes, codes).shaped()
    classes = _plain(fitted.classes)
    outputs: dict[str, tuple[Value, Any]] = {}
    if novelty:
        observed = observed_shares(graph.input) if has_gaps else None
        judged = p_values_and_codes(fitted.novelty, rows, observed)
        p_value, likeliest = (one.shaped() for one in judged)
        outputs["p_value"] = p_value.cast(np.float32), np.float32
        if fitted.detects:
            checked = (checked < n_classes).where(likeliest, checked)
            outputs["label"] = (p_value > float(fitted.false_alarm)).where(1, -1), np.int64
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
    about = {"classes": classes.tolist(), "columns": _column_names(fitted)}
    texts = {name: json.dumps(value, ensure_ascii=False) for name, value in about.items()}
    helper.set_model_props(model, texts | {"version": version("anglewise")})
    return model


def _plain(classes: Array) -> Array:
    """Labels in a type that every runtime has."""
    found = np.array(classes.tolist())
    return found.astype(object) if found.dtype.kind in "UOMm" else found


def _column_names(fitted: FittedModel) -> list[str] | None:
    if fitted.columns is not None:
        return fitted.columns.features
    return Naming.for_model(fitted, None).features
