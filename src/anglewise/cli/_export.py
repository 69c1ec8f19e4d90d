from pathlib import Path
from typing import Annotated

from typer import Option

from ._messages import say
from ._options import MaxGb, Model


def export(
    model: Model,
    output: Annotated[
        Path, Option("--output", "-o", metavar="MODEL.onnx", help="The file to write.")
    ],
    novelty: Annotated[bool, Option("--novelty", help="Also give the novelty p-value.")] = False,
    max_gb: MaxGb = 4.0,
) -> None:
    """Write a model as an ONNX graph, which runs without Python."""
    from ..files import export_onnx
    from ._inputs import open_model

    export_onnx(open_model(model, max_gb), output, novelty=novelty)
    say(f"Wrote {output}.")
