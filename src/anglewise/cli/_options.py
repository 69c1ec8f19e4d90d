"""The arguments that several commands take."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

DATA_HELP = (
    "A table, workbook, MATLAB, NumPy, Parquet or svmlight file, an instrument's file, "
    "a folder of spectra or images, or - for standard input."
)
Data = Annotated[Path, Argument(metavar="DATA", help=DATA_HELP)]
Model = Annotated[Path, Argument(metavar="MODEL", help="A file that `anglewise fit` wrote.")]
Report = Annotated[Path | None, Option(metavar="OUT.html", help="Also write a page with plots.")]
Json = Annotated[bool, Option("--json", help="Print JSON in place of text.")]
Id = Annotated[
    str | None,
    Option("--id", metavar="COLUMN", help="The column that names the rows, if not evident."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Work on this Dask cluster. DATA is then Parquet.")
]
MaxGb = Annotated[float, Option(metavar="GB", help="Refuse input that takes more memory.")]


class Orientation(StrEnum):
    rows = "rows"
    columns = "columns"


@dataclass(frozen=True)
class Reading:
    """The options of `anglewise.read`."""

    label: Annotated[
        str | None, Option(metavar="COLUMN", help="The label column or variable, if not evident.")
    ] = None
    labels: Annotated[
        Path | None,
        Option(metavar="FILE", help="A label a line, or a table keyed by sample id or file name."),
    ] = None
    no_label: Annotated[bool, Option("--no-label", help="Read no labels.")] = False
    group: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Rows that share its value are replicates. Repeatable."),
    ] = None
    no_group: Annotated[
        bool, Option("--no-group", help="Take neither near copies nor ids for replicates.")
    ] = False
    ignore: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="A column that is no feature. Repeatable.")
    ] = None
    drop_incomplete: Annotated[
        bool, Option("--drop-incomplete", help="Pass over rows with a missing value.")
    ] = False
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None
    variable: Annotated[
        str | None, Option(metavar="NAME", help="The matrix, column of vectors or quantity.")
    ] = None
    samples_in: Annotated[Orientation | None, Option(help="Where samples are.")] = None
    header: Annotated[bool | None, Option(help="Whether the table has a header.")] = None
    separator: Annotated[str | None, Option(metavar="MARK", help='Such as ";" or tab.')] = None
    decimal: Annotated[str | None, Option(metavar="MARK", help='"." or ",".')] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as cp1251.")] = None
    resize: Annotated[str | None, Option(metavar="WxH", help="Resize images, as in 32x32.")] = None
    max_gb: MaxGb = 4.0

    def words(self) -> list[str]:
        """What one would type to give these options."""
        found = []
        for field in fields(self):
            value, flag = getattr(self, field.name), field.name.replace("_", "-")
            if isinstance(value, bool) and value != field.default:
                found.append(f"--{flag}" if value else f"--no-{flag}")
            elif value != field.default:
                values = value if isinstance(value, list) else [value]
                found += [word for one in values for word in (f"--{flag}", str(one))]
        return found


@dataclass(frozen=True)
class Learning:
    """What to fit."""

    columns: Annotated[
        list[str] | None,
        Option(metavar="FROM:TO", help="Use this range of columns or wavelengths. Repeatable."),
    ] = None
    preprocess: Annotated[
        list[str] | None,
        Option(
            metavar="STEPS",
            help="In order, with commas: snv, msc, norm, log[:OFFSET], baseline[:SMOOTHNESS], "
            "savgol[:WINDOW[:ORDER[:DERIVATIVE]]]. Or auto, last, to choose among the usual ones.",
        ),
    ] = None
    transform: Annotated[
        str | None, Option(metavar="trait|lrt", help="Learn features that open the angles.")
    ] = None
    components: Annotated[
        int | None, Option(min=1, metavar="M", help="How many features the transform gives.")
    ] = None
    nearest: Annotated[
        bool, Option("--nearest", help="Decide by the nearest subspace, not by probability.")
    ] = False
    rank: Annotated[int | None, Option(min=0, metavar="R", help="By default, chosen.")] = None
    center: Annotated[bool | None, Option(help="Give each class a mean, or not.")] = None
    whiten: Annotated[bool | None, Option(help="Whiten the features, or not.")] = None
    balanced: Annotated[
        bool, Option("--balanced", help="Give all classes the same prior, whatever their sizes.")
    ] = False
    impute: Annotated[
        bool, Option("--impute", help="Fill each gap with its column's median in training.")
    ] = False
    ensemble: Annotated[
        bool, Option("--ensemble", help="Average several models: slower, and often more accurate.")
    ] = False


def with_option_sets(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each parameter whose type is a set of options into those options, for typer."""
    own = inspect.signature(command).parameters
    sets = {name: p.annotation for name, p in own.items() if p.annotation in (Reading, Learning)}
    keyword = inspect.Parameter.KEYWORD_ONLY
    spread = [p.replace(kind=keyword) for name, p in own.items() if name not in sets] + [
        inspect.Parameter(field.name, keyword, default=field.default, annotation=field.type)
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
