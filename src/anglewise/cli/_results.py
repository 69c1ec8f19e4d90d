"""Giving out a result, as text, JSON or a page."""

from pathlib import Path

from ..report import Document, Invocation, Result, as_json, document_of, show, write_page
from ._invocation import current_invocation
from ._messages import say


def give(result: Result, report: Path | None, json: bool) -> None:
    document = document_of(result)
    if report is not None:
        give_page(document, report)
    if json:
        print(as_json(result, document.verdict))
    else:
        show(document)


def give_page(document: Document, report: Path, invocation: Invocation | None = None) -> None:
    """A command that replaces an input takes `current_invocation()` first, and passes it here."""
    write_page(document, report, invocation or current_invocation())
    say(f"Wrote {report}.")
