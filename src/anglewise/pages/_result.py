"""What every result can do: print itself, show in a notebook, and become JSON or a page."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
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
        return rendered(document_of(self), details=False)

    @property
    def details(self) -> str:
        """The whole report as text. The record itself prints only the decision and its reason."""
        return rendered(document_of(self), details=True)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return _html_of(document_of(self), None, whole_page=False)


def write_report(result: Result, path: str | os.PathLike[str]) -> None:
    """Write any result, such as that of `verify` or `audit`, as one offline page.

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
            "A report shows a result, such as that of an audit or a plan; not a "
            f"{type(result).__name__}."
        )
    document = result._document()

    def written_out(sections: Sequence[Section]) -> list[Section]:
        return [replace(one, parts=_with_commands(one.parts, call)) for one in sections]

    return replace(
        document,
        next_steps=_with_commands(document.next_steps, call),
        sections=written_out(document.sections),
        details=written_out(document.details),
        method=result._method,
    )


def as_json(result: Result, document: Document, call: CommandCall | None = None) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, Commands):
            return value.lines(call)
        is_record = is_dataclass(value) and not isinstance(value, type)
        return asdict(value) if is_record else value.tolist()

    steps = [part for part in document.next_steps if isinstance(part, str)]
    tree = {"verdict": document.verdict, "next_steps": steps} | result._json()
    return json.dumps(tree, default=plain, allow_nan=False, indent=2)


def _with_commands(parts: Sequence[Content], call: CommandCall | None) -> list[Content]:
    written: list[Content] = []
    for part in parts:
        written += part.lines(call) if isinstance(part, Commands) else [part]
    return written


def _html_of(document: Document, invocation: Invocation | None, *, whole_page: bool) -> str:
    from ._html import render  # Importing matplotlib would slow every command down.

    return render(document, invocation, whole_page=whole_page)
