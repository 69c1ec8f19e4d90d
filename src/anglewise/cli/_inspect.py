from ._options import MaxGb, Model


def inspect(model: Model, max_gb: MaxGb = 4.0) -> None:
    """Show what a model file holds."""
    from ..diagnostics import describe
    from ..report import model_document, show
    from ._inputs import open_model

    show(model_document(describe(open_model(model, max_gb)), every_class=True))
