from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from ._messages import say
from ._options import Data, Learning, Reading, with_option_sets


@with_option_sets
def fit(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The file to write.")],
    reading: Reading,
    learning: Learning,
    unlabelled: Annotated[
        Path | None, Option(metavar="FILE", help="More rows to learn from, without labels.")
    ] = None,
) -> None:
    """Fit a classifier, or for one class a novelty detector."""
    import numpy as np

    from .._text import counted
    from ..diagnostics._description import describe
    from ..estimators import SemiSupervisedSubspaceClassifier, SubspaceNoveltyDetector
    from ..estimators._steps import fit_steps
    from ..files import save
    from ..files.readers._dataset import typed_labels
    from ..report._model import model_document
    from ..report._terminal import show
    from ._estimators import build
    from ._inputs import check_output, read_data, table_for

    check_output(output, data, reading.labels, unlabelled)
    estimator = build(learning, calibrate=True)
    found = read_data(data, reading, columns=learning.columns)
    X, groups = found.X, found.groups
    y = np.full(len(X), "member") if found.y is None else found.y
    known = y.astype(str) != ""
    if not known.any():
        raise ValueError(f"{data}: every label is empty. For one class, add --no-label.")
    if len(set(y[known].tolist())) == 1:
        if unlabelled is not None or not known.all():
            raise ValueError("Unlabelled rows can be used only with two or more classes.")
        say("There is one class, so the model is a novelty detector.")
        estimator = build(learning, SubspaceNoveltyDetector)
    elif unlabelled is not None or not known.all():
        y = y.astype(object)
        y[known] = typed_labels(y[known].astype(str))
        if unlabelled is not None:
            bare = replace(reading, label=None, labels=None, no_label=True, group=None, ignore=None)
            more = read_data(unlabelled, bare, like=found._columns)
            X, y = np.vstack([X, more.X]), np.append(y, [""] * len(more.X))
            if groups is not None:
                own = np.arange(len(more.X)).astype(str) if more.groups is None else more.groups
                groups = np.append(groups, np.char.add("\n", own))
        say(f"Learning also from {counted(int((y == '').sum()), 'row')} without a label.")
        estimator = build(learning, SemiSupervisedSubspaceClassifier, calibrate=True, unlabelled="")

    fit_steps(estimator, table_for(found._columns, X), y, groups)
    estimator._columns = found._columns
    save(estimator, output)
    say(f"Wrote {output}.")
    show(model_document(describe(estimator), every_class=False))
