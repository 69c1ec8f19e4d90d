from ._options import MaxGb, Model


def inspect(model: Model, max_gb: MaxGb = 4.0) -> None:
    """Show what a model file holds."""
    from ..diagnostics._description import describe
    from ..report._model import model_document
    from ..report._terminal import show
    from ._inputs import open_model

    show(model_document(describe(open_model(model, max_gb)[0]), every_class=True))
