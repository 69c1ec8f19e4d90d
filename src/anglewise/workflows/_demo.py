"""The whole loop, on the digits that come with scikit-learn."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..diagnostics import adapt, audit, describe, model_document, suggest, verify_blocks
from ..estimators import FittedModel, SubspaceClassifier
from ..naming import Naming
from ..pages import Document, document_of

# Three for each of the ten digits.
_DEMO_LABELS = 30


class DemoStep(NamedTuple):
    heading: str
    document: Document
    has_page: bool = False


def demo_steps() -> Iterator[DemoStep]:
    from scipy.ndimage import shift  # Importing these would slow every command down.
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    pixels = Naming(image_size=(8, 8))
    classifier = SubspaceClassifier().fit(X[::2], y[::2])
    heading = "1. fit: learn half of scikit-learn's handwritten digits, of 8 × 8 pixels."
    yield DemoStep(heading, model_document(describe(classifier), every_class=False))

    three = X[1::2][y[1::2] == 3][:1]
    scan = replace(pixels, ids=np.array(["the scan"]))
    for number, claim in [(2, 3), (3, 8)]:
        verified = verify_blocks(
            FittedModel(classifier),
            [(three, slice(None))],
            three.__getitem__,
            np.array([claim]),
            None,
            scan,
        )
        heading = f"{number}. verify: a new scan of a 3, which is claimed to be of class {claim}."
        yield DemoStep(heading, document_of(verified))

    moved = shift(X.reshape(-1, 8, 8), (0, 0, 0.6), order=1, mode="grid-constant").reshape(-1, 64)
    field = moved[1::4]
    labels = y[1::4]
    found = replace(audit(classifier, field, labels), _naming=pixels)
    heading = "4. audit: a quarter of the digits, moved 0.6 pixels to the right."
    yield DemoStep(heading, document_of(found), has_page=True)

    picked = suggest(classifier, field, _DEMO_LABELS)
    few = np.full(len(field), -1)
    few[picked] = labels[picked]
    adapted = adapt(classifier, field, few)
    heading = f"5. suggest and adapt: label only {_DEMO_LABELS} of those, and learn from them."
    yield DemoStep(heading, document_of(adapted.adaptation_))

    found = replace(audit(adapted, moved[3::4], y[3::4]), _naming=pixels)
    yield DemoStep("6. audit: the new model on the last quarter, also moved.", document_of(found))
