"""The page of `anglewise fit --report`."""

from pathlib import Path
from typing import Any

from sklearn.base import clone

from ..diagnostics import Screening, validation_of
from ..files import Contents
from ..report import Invocation, validation_document
from ._results import give_page
from ._screen import screened


def give_validation(
    estimator: Any, rows: Contents | None, report: Path, invocation: Invocation | None
) -> None:
    screening: Screening | str = "No rows were read on this machine, so none were screened."
    if rows is not None:
        try:
            screening = screened(clone(estimator), rows)
        except ValueError as error:
            screening = f"The rows were not screened. {error}"
    reading = [] if rows is None else [rows.source.layout, *rows.notes]
    give_page(validation_document(validation_of(estimator), reading, screening), report, invocation)
