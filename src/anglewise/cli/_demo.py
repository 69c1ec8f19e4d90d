from pathlib import Path
from typing import Annotated

from typer import Option

from ._messages import say

# Three for each of the ten digits.
_N_LABELS = 30


def demo(
    report: Annotated[Path, Option(metavar="OUT.html", help="The page to write.")] = Path(
        "anglewise-demo.html"
    ),
) -> None:
    """Fit to scikit-learn's digits, audit on digits that lie off centre, and mend the mismatch."""
    from dataclasses import replace

    import numpy as np
    from scipy.ndimage import shift
    from sklearn.datasets import load_digits

    from ..diagnostics import Naming, adapt, audit, describe, suggest
    from ..estimators import SubspaceClassifier
    from ..report import document_of, model_document, show
    from ._results import give

    X, y = load_digits(return_X_y=True)
    moved = shift(X.reshape(-1, 8, 8), (0, 0, 0.6), order=1, mode="grid-constant").reshape(-1, 64)
    (field, labels), fresh = (moved[1::4], y[1::4]), (moved[3::4], y[3::4])

    say("1. Fitting to half of scikit-learn's handwritten digits, of 8 × 8 pixels.\n")
    classifier = SubspaceClassifier().fit(X[::2], y[::2])
    show(model_document(describe(classifier), every_class=False))

    say("\n2. Auditing on a quarter, moved 0.6 pixels to the right.\n")
    found = audit(classifier, field, labels)
    give(replace(found, _naming=Naming(image_size=(8, 8))), report, json=False)

    say(f"\n3. Suggesting {_N_LABELS} of those rows to label, as if none had a label.")
    picked, few = suggest(classifier, field, _N_LABELS), np.full(len(field), -1)
    few[picked] = labels[picked]

    say("\n4. Adapting with those labels alone.\n")
    adapted = adapt(classifier, field, few)
    show(document_of(adapted.adaptation_))

    say("\n5. Auditing the old and the new model on the last quarter, which neither has seen.\n")
    for model in (classifier, adapted):
        show(replace(document_of(audit(model, *fresh)), sections=[]))
        print()
