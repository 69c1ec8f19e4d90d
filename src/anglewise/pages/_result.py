"""What every result can do: print itself, show in a notebook, and become JSON or a page."""

import json
import os
from abc import ABC, abstractmethod
from dataclasses import asdict, is_dataclass, replace
from pathlib import Path
from typing import Any

from ..writing import replacing
from ._document import CommandCall, Commands, Content, Document, Section
from ._method import Method
from ._naming import Json
from ._provenance import Invocation
from ._terminal import rendered


class Result(ABC):
    """A record that prints as its terminal report, and shows as its page in a notebook."""

    _method: Method | None

    @abstractmethod
    def _document(self) -> Document: ...

    def _json(self) -> Json:
        """The keys beside the verdict. They are a promise to scripts; see docs/commands.md."""
        return {}

    def __str__(self) -> str:
        return rendered(document_of(self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return _html_of(document_of(self), None, whole_page=False)


def write_report(result: Result, path: str | os.PathLike[str]) -> None:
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
    page = _html_of(document, invocation, whole_page=True)
    with replacing(path) as file:
        file.write(page.encode())


def document_of(result: Result, call: CommandCall | None = None) -> Document:
    """The result's document, with its method, and with any commands written out for this call."""
    if not isinstance(result, Result):
        raise TypeError(
            "A report shows an audit or a plan, or the result of screen or explain; not a "
            f"{type(result).__name__}."
        )
    document = result._document()
    sections = [_with_commands_written_out(section, call) for section in document.sections]
    return replace(document, sections=sections, method=result._method)


def as_json(result: Result, verdict: str, call: CommandCall | None = None) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Commands):
            return value.lines(call)
        is_record = is_dataclass(value) and not isinstance(value, type)
        return asdict(value) if is_record else value.tolist()

    tree = {"verdict": verdict} | result._json()
    return json.dumps(tree, default=plain, allow_nan=False, indent=2)


def _with_commands_written_out(section: Section, call: CommandCall | None) -> Section:
    parts: list[Content] = []
    for part in section.parts:
        parts += part.lines(call) if isinstance(part, Commands) else [part]
    return replace(section, parts=parts)


def _html_of(document: Document, invocation: Invocation | None, *, whole_page: bool) -> str:
    from ._html import render  # Importing matplotlib would slow every command down.

    return render(document, invocation, whole_page=whole_page)
