"""What a model remembers of the columns of its training file."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Columns:
    """The columns of the file that a model was fitted to, which later commands look for again.

    Attributes
    ----------
    features : list of str
    named : bool
        Whether `features` are names from a header, or else column numbers.
    width : int
        How many columns of numbers the file had, apart from label, group and weight.
    offsets : list of int or None
        Without a header: where the features stand among those.
    unit, quantity : str
        Those of a spectrum's axis and of its values. They are empty if the file did not say.
    image_depth : int or None
        The bits of the scale that the images were on: 8, 16, or 32 for one without a fixed white.
    unmarked_per_cent : bool
        Whether the files had values in per cent without saying so. Later ones are then taken to.
    selected_from : str
        "axis" or "table" if the model takes only the columns that it has selected from one.
    """

    features: list[str]
    named: bool
    width: int
    label: str | None = None
    groups: list[str] = field(default_factory=list)
    image_size: tuple[int, int] | None = None
    offsets: list[int] | None = None
    weight: str | None = None
    unit: str = ""
    quantity: str = ""
    image_depth: int | None = None
    unmarked_per_cent: bool = False
    selected_from: str = ""
