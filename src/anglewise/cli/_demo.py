from pathlib import Path
from typing import Annotated

from typer import Option

from ._messages import say


def demo(
    report: Annotated[Path, Option(metavar="OUT.html", help="The page to write.")] = Path(
        "anglewise-demo.html"
    ),
) -> None:
    """Fit to scikit-learn's digits, then audit on digits that lie off centre."""
    from scipy.ndimage import shift
    from sklearn.datasets import load_digits

    from ..diagnostics import audit, describe
    from ..estimators import SubspaceClassifier
    from ..report import model_document, show
    from ._inputs import check_output
    from ._results import give

    check_output(report)
    X, y = load_digits(return_X_y=True)
    say("Fitting to half of scikit-learn's handwritten digits, of 8 × 8 pixels.\n")
    classifier = SubspaceClassifier().fit(X[::2], y[::2])
    show(model_document(describe(classifier), every_class=False))
    say("\nAuditing on the other half, moved 0.6 pixels to the right.\n")
    field = shift(X[1::2].reshape(-1, 8, 8), (0, 0, 0.6), order=1, mode="grid-constant")
    give(audit(classifier, field.reshape(-1, 64), y[1::2]), report, json=False)
