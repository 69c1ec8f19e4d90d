"""From a record to its document, and on to a page."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..diagnostics import Adaptation, Audit, Plan, RowExplanations, Screening
from ..files import replacing
from ._adaptation import adaptation_document
from ._audit import audit_document
from ._detector import detector_document
from ._document import Document
from ._drift import drift_document
from ._explanations import explanations_document
from ._json import Result
from ._members import first_member_note
from ._plan import plan_document
from ._provenance import Invocation
from ._screening import screening_document
from ._terminal import rendered


def write_report(result: Result | Adaptation, path: str | os.PathLike[str]) -> None:
    """Write the result of `screen`, `explain`, `audit` or `plan_labels` as one offline page.

    Parameters
    ----------
    result : record
    path : path-like

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn.datasets import load_iris
    >>> from anglewise import SubspaceClassifier, audit
    >>> X, y = load_iris(return_X_y=True)
    >>> path = pathlib.Path(tempfile.mkdtemp(), "audit.html")
    >>> write_report(audit(SubspaceClassifier().fit(X[::2], y[::2]), X[1::2], y[1::2]), path)
    >>> "Pairs at risk" in path.read_text(encoding="utf-8")
    True
    """
    write_page(document_of(result), Path(path))


def write_page(document: Document, path: Path, invocation: Invocation | None = None) -> None:
    """Without an `invocation`, the page says that the rows were given in memory."""
    from ._html import render  # Importing matplotlib would slow every command down.

    page = render(document, invocation, whole_page=True)
    with replacing(path) as file:
        file.write(page.encode())


def as_text(result: Any) -> str:
    return rendered(document_of(result))


def as_html(result: Any, *, whole_page: bool) -> str:
    from ._html import render

    return render(document_of(result), None, whole_page=whole_page)


def document_of(result: Any) -> Document:
    document, method = _findings(result), result._method
    if isinstance(result, Audit) and method is not None and method.members:
        figures = (
            "Errors are the ensemble's. Drift, strangers, changes, angles and modelled figures"
        )
        note = first_member_note(method.members, figures)
        document = replace(document, summary=f"{document.summary} {note}")
    return replace(document, method=method)


def _findings(result: Any) -> Document:
    if isinstance(result, Plan):
        return plan_document(result)
    if isinstance(result, Adaptation):
        return adaptation_document(result)
    if isinstance(result, Screening):
        return screening_document(result)
    if isinstance(result, RowExplanations):
        return explanations_document(result)
    if not isinstance(result, Audit):
        raise TypeError(
            "A report shows an audit or a plan, or the result of screen or explain; not a "
            f"{type(result).__name__}."
        )
    if result._validates_detector:
        return detector_document(result)
    if result.observed is not None and result.explanation is not None:
        return audit_document(result, result.observed, result.explanation)
    assert result.drift is not None
    return drift_document(result, result.drift)
