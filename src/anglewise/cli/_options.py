"""The arguments that several commands take."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from ..options import Learning, Reading

DATA_HELP = (
    "A table, workbook, MATLAB, NumPy, Parquet or svmlight file, an instrument's file, "
    "a folder of spectra or images, or - for standard input."
)
Data = Annotated[Path, Argument(metavar="DATA", help=DATA_HELP)]
Model = Annotated[Path, Argument(metavar="MODEL", help="A file that `anglewise fit` wrote.")]
Report = Annotated[Path | None, Option(metavar="OUT.html", help="Also write a page with plots.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of text.")]
Details = Annotated[bool, Option("--details", help="Print all of the report.")]
Id = Annotated[
    str | None,
    Option("--id", metavar="COLUMN", help="The column that names the rows, if not evident."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster. DATA is then Parquet.")
]
MaxGb = Annotated[float, Option(metavar="GB", help="Refuse input that takes more memory.")]


def with_option_sets(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each parameter whose type is a set of options into those options, for typer."""
    own = inspect.signature(command).parameters
    sets = {name: p.annotation for name, p in own.items() if p.annotation in (Reading, Learning)}
    keyword = inspect.Parameter.KEYWORD_ONLY
    spread = [p.replace(kind=keyword) for name, p in own.items() if name not in sets] + [
        inspect.Parameter(field.name, keyword, default=field.default, annotation=_for_typer(field))
        for options in sets.values()
        for field in fields(options)
    ]

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        for name, options in sets.items():
            values[name] = options(
                **{field.name: values.pop(field.name) for field in fields(options)}
            )
        command(**values)

    gathered.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return gathered


def _for_typer(field: dataclasses.Field[Any]) -> Any:
    kind, about = get_args(field.type)
    # A switch that is off by default needs no second flag to turn it off.
    flags = [f"--{field.name.replace('_', '-')}"] if field.default is False else []
    return Annotated[kind, Option(*flags, metavar=about.metavar, help=about.text, min=about.least)]
