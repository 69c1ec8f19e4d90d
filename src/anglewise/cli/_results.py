"""Giving out an audit or a plan."""

from pathlib import Path

from ..diagnostics import Audit, Plan
from ..report import as_json, document_of, show, write_report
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
