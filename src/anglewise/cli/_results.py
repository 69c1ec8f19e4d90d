"""Giving out an audit or a plan."""

from pathlib import Path

from ..diagnostics._audit import Audit
from ..diagnostics._plan import Plan
from ..report._json import as_json
from ..report._output import document_of, write_report
from ..report._terminal import show
from ._messages import say


def give(result: Audit | Plan, report: Path | None, json: bool) -> None:
    document = document_of(result)
    if report is not None:
        write_report(result, report)
        say(f"Wrote {report}.")
    if json:
        print(as_json(result, document.verdict))
    else:
        show(document)
