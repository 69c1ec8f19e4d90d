"""Finding the rows that a user names."""

import difflib
import re

import numpy as np

from .._labels import composed
from ..diagnostics import Naming

# Like ids are suggested from among so many.
_COMPARED_IDS = 10_000


def by_number(naming: Naming, text: str) -> list[int]:
    """The position of the row with this number in the file; none if the text is no number."""
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,18}\s*", text):
        return []
    places, number = naming.places, int(text)
    assert places is not None
    if found := np.flatnonzero(places == number).tolist():
        return found
    line = naming.line
    where = f"The samples are in the {line}s from {places[0]} to {places[-1]}, counting from 1"
    where += "." if line == "file" else " as a spreadsheet does, with any header."
    if places[0] < number < places[-1]:
        where = "It is empty, or was left out."
    ids = "" if naming.ids is None else f" If {number} is an id, give it as --sample."
    raise ValueError(f"There is no sample in {line} {number}. {where}{ids}")


def by_id(naming: Naming, text: str) -> list[int]:
    """The positions of the rows with this id; failing that, with it but for case or folder."""
    if naming.ids is None:
        raise ValueError(
            f'No column of ids is evident, so "{text}" cannot be looked up. Name the column with '
            "--id, or give the row's number as --row."
        )
    ids, wanted = [composed(name).strip() for name in naming.ids], composed(text).strip()
    folded = [name.casefold() for name in ids]
    bare = [name.rpartition("/")[2] for name in folded]
    for spelt, sought in [(ids, wanted), (folded, wanted.casefold()), (bare, wanted.casefold())]:
        if found := [k for k, name in enumerate(spelt) if name == sought]:
            return found
    distinct = list(dict.fromkeys(ids[:_COMPARED_IDS]))
    like = difflib.get_close_matches(wanted, distinct)
    examples = ", ".join(f'"{name}"' for name in like or distinct[:3])
    raise ValueError(
        f'No row has the id "{text}". {"The closest are" if like else "The ids begin"} {examples}. '
        "For ids in another column, add --id COLUMN."
    )
