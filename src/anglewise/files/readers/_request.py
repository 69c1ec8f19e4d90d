"""What the user wants of a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...fitting import Columns


@dataclass(frozen=True)
class Request:
    """See `read`. With `like`, the features are a model's.

    `numeric_names` are those of a model that was fitted in Python to columns named by numbers.
    With `impute`, gaps are let through, for the model to fill.
    """

    label: str | bool = True
    group: str | None = None
    ignore: Sequence[str] = ()
    columns: Sequence[str] = ()
    keep: Sequence[str] = ()
    like: Columns | None = None
    numeric_names: Sequence[str] = ()
    weight: str | None = None
    impute: bool = False

    @property
    def names(self) -> list[str]:
        """The columns that are looked for, other than a model's named features."""
        sought = [self.label, self.group, self.weight, *self.ignore, *self.keep]
        if (like := self.like) is not None:
            sought += [
                like.label,
                *([like.group, like.weight] if like.named else like.features[:1]),
            ]
        return [name for name in sought if isinstance(name, str)]
