"""What the user wants of a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..axes import Columns


@dataclass(frozen=True)
class Request:
    """See `read`. With `like`, the features are a model's.

    `numeric_names` are those of a model that was fitted in Python to columns named by numbers.
    With `impute`, gaps are let through, for the model to fill. `identify` asks for the ids of the
    rows, from the column that it names or else from an evident one. Without `needs_label`, a table
    in which nothing looks like a label is read without one. Errors name --impute only for a
    command that `offers_impute`.
    """

    label: str | bool = True
    groups: Sequence[str] = ()
    ignore: Sequence[str] = ()
    columns: Sequence[str] = ()
    keep: Sequence[str] = ()
    like: Columns | None = None
    numeric_names: Sequence[str] = ()
    weight: str | None = None
    impute: bool = False
    identify: str | bool = False
    needs_label: bool = True
    offers_impute: bool = True

    @property
    def names(self) -> list[str]:
        """The columns that are looked for, other than a model's named features."""
        sought = [self.label, *self.groups, self.weight, self.identify, *self.ignore, *self.keep]
        like = self.like
        if like is not None and like.named:
            sought += [like.label, *like.groups, like.weight]
        elif like is not None:
            # The number of the training file's first column says if svmlight counted from 0.
            first = like.features[0]
            if like.offsets is not None and first.isdecimal():
                first = str(int(first) - like.offsets[0])
            sought += [like.label, first]
        return [name for name in sought if isinstance(name, str)]
