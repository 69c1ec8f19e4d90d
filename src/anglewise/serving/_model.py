"""The whole graph of an estimator, and its metadata."""

import json
from importlib.metadata import version
from itertools import count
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
from ._steps import applied, exported_steps

# These versions are those of ONNX 1.13, which onnxruntime reads from 1.14 on.
_OPSET = 18
_IR_VERSION = 8


def onnx_model(fitted: FittedModel, novelty: bool) -> ModelProto:
    n_classes = len(fitted.classes)
    graph = Graph(steps_of(fitted.estimator)[0].n_features_in_)
    given = graph.input.cast(float)
    steps = exported_steps(fitted.steps)
    if isinstance(fitted.decider, Ensemble):
        scores, size = ensemble_scores(fitted.decider, steps, given)
    else:
        scores, size = model_scores(fitted.linear, steps, given)
    # A graph cannot raise an error, so a row that Python would refuse gets no class.
    is_usable = size < np.inf
    codes = scores.op("ArgMax", axis=1)
    has_gaps = any(isinstance(step, SubspaceImputer) for step in fitted.steps[:1])
    if has_gaps and not fitted.earlier_steps:
        scores = scores.cast(float) * measured_evidence(fitted.steps[0], given)
    probabilities = is_usable.where(scores.op("Softmax").cast(np.float32), np.float32(np.nan))
    choices = _with_no_class(fitted.classes)
    outputs: dict[str, tuple[Value, Any]] = {}
    if novelty:
        observed = observed_shares(graph.input) if has_gaps else None
        rows = applied(steps, given)
        p_values, likeliest = p_values_and_codes(fitted.novelty, rows, observed)
        p_values = is_usable.where(p_values, np.float32(0)).shaped()
        outputs["p_value"] = p_values, np.float32
        if fitted.detects:
            codes = likeliest
            outputs["label"] = (p_values > np.float32(fitted.false_alarm)).where(1, -1), np.int64
    labels = is_usable.where(codes, n_classes).shaped().look_up(choices)
    outputs["nearest_class" if "label" in outputs else "label"] = labels, choices.dtype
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
    *classes, no_class = choices.tolist()
    about = {"classes": classes, "no_class": no_class, "columns": _column_names(fitted)}
    texts = {name: json.dumps(value, ensure_ascii=False) for name, value in about.items()}
    helper.set_model_props(model, texts | {"version": version("anglewise")})
    return model


def _with_no_class(classes: Array) -> Array:
    """The labels in a type that every runtime has, and last a value that is none of them."""
    found = np.array(classes.tolist())
    if found.dtype.kind in "UOMm":
        texts = list(map(str, classes.tolist()))
        blanks = (" " * length for length in count())
        return np.array([*texts, next(text for text in blanks if text not in texts)], dtype=object)
    numbers = found if found.dtype.kind == "f" else found.astype(np.int64)
    return np.append(numbers, next(number for number in count(-1, -1) if number not in numbers))


def _column_names(fitted: FittedModel) -> list[str] | None:
    if fitted.columns is not None:
        return fitted.columns.features
    return Naming.for_model(fitted, None).features
