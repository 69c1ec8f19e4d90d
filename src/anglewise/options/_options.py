"""Sets of options that several commands take."""

from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NamedTuple


class Help(NamedTuple):
    """What an option is for, the word that stands for its value, and the least number it takes."""

    text: str
    metavar: str | None = None
    least: int | None = None


class Orientation(StrEnum):
    rows = "rows"
    columns = "columns"


class BatchOrder(StrEnum):
    """How dates are written, by the initials of day, month and year; or the file's own order."""

    dmy = "dmy"
    mdy = "mdy"
    ymd = "ymd"
    file = "file"


@dataclass(frozen=True)
class Reading:
    """The options of `anglewise.read`."""

    label: Annotated[
        str | None, Help(metavar="COLUMN", text="The label column or variable, if not evident.")
    ] = None
    labels: Annotated[
        Path | None,
        Help(metavar="FILE", text="A label a line, or a table keyed by sample id or file name."),
    ] = None
    no_label: Annotated[bool, Help(text="Read no labels.")] = False
    group: Annotated[
        list[str] | None,
        Help(metavar="COLUMN", text="Rows that share its value are replicates. Repeatable."),
    ] = None
    no_group: Annotated[bool, Help(text="Take neither near copies nor ids for replicates.")] = False
    ignore: Annotated[
        list[str] | None, Help(metavar="COLUMN", text="A column that is no feature. Repeatable.")
    ] = None
    drop_incomplete: Annotated[bool, Help(text="Pass over rows with a missing value.")] = False
    sheet: Annotated[str | None, Help(metavar="NAME", text="The sheet of a workbook.")] = None
    variable: Annotated[
        str | None, Help(metavar="NAME", text="The matrix, column of vectors or quantity.")
    ] = None
    samples_in: Annotated[Orientation | None, Help(text="Where samples are.")] = None
    header: Annotated[bool | None, Help(text="Whether the table has a header.")] = None
    separator: Annotated[str | None, Help(metavar="MARK", text='Such as ";" or tab.')] = None
    decimal: Annotated[str | None, Help(metavar="MARK", text='"." or ",".')] = None
    encoding: Annotated[str | None, Help(metavar="NAME", text="Such as cp1251.")] = None
    resize: Annotated[str | None, Help(metavar="WxH", text="Resize images, as in 32x32.")] = None
    max_gb: Annotated[float, Help(metavar="GB", text="Refuse input that takes more memory.")] = 4.0

    def words(self) -> list[str]:
        """What one would type to give these options."""
        found = []
        for field in fields(self):
            value = getattr(self, field.name)
            flag = field.name.replace("_", "-")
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
        Help(metavar="FROM:TO", text="Use this range of columns or wavelengths. Repeatable."),
    ] = None
    preprocess: Annotated[
        list[str] | None,
        Help(
            metavar="STEPS",
            text="In order, with commas: snv, msc, norm, log[:OFFSET], baseline[:SMOOTHNESS], "
            "savgol[:WINDOW[:ORDER[:DERIVATIVE]]]. Or auto, last, to choose among the usual ones.",
        ),
    ] = None
    select: Annotated[
        str | None,
        Help(metavar="N|auto", text="Keep only the N columns or bands that part the classes best."),
    ] = None
    select_width: Annotated[
        int | None, Help(least=1, metavar="W", text="Select bands of W neighbouring columns.")
    ] = None
    transform: Annotated[
        str | None, Help(metavar="trait|lrt", text="Learn features that open the angles.")
    ] = None
    components: Annotated[
        int | None, Help(least=1, metavar="M", text="How many features the transform gives.")
    ] = None
    nearest: Annotated[bool, Help(text="Decide by the nearest subspace, not by probability.")] = (
        False
    )
    rank: Annotated[int | None, Help(least=0, metavar="R", text="By default, chosen.")] = None
    center: Annotated[bool | None, Help(text="Give each class a mean, or not.")] = None
    whiten: Annotated[bool | None, Help(text="Whiten the features, or not.")] = None
    balanced: Annotated[
        bool, Help(text="Give all classes the same prior, whatever their sizes.")
    ] = False
    impute: Annotated[bool, Help(text="Fill each gap from the rest of its row.")] = False
    ensemble: Annotated[
        bool, Help(text="Average several models: slower, and often more accurate.")
    ] = False


@dataclass(frozen=True)
class Training:
    """The options of `anglewise fit` that a new model and an update share."""

    weight: str | None = None
    id_column: str | None = None
    false_alarm: float | None = None
    scheduler: str | None = None
