"""Explaining the rows of a file that the user names, or else those most in doubt."""

import difflib
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arrays import Integers
from ..diagnostics import RowExplanations, explain, rows_in_doubt
from ..labels import matched_codes, unicode_normalized
from ..naming import Naming
from ..options import Reading
from ._reading import as_classes, naming_of, open_model, read_for_model, table_for

# A page with a figure for each of more rows than this is slow to write, and nobody reads it.
_MOST_ROWS = 100
# Like ids are suggested from among so many.
_COMPARED_IDS = 10_000


def explain_file(
    model: Path,
    path: Path,
    reading: Reading,
    rows: list[str],
    samples: list[str],
    id_column: str | None,
) -> RowExplanations:
    """`rows` are numbers in the file or ids, and `samples` are ids."""
    fitted = open_model(model, reading.max_gb)
    found = read_for_model(fitted, path, reading, id_column)
    columns = found.source.roles.columns
    naming = naming_of(found)
    picked = _picked(naming, rows, samples)
    picked_from = None
    if not picked.size:
        picked = rows_in_doubt(fitted, (table_for(columns, X) for X, _ in found.blocks()))
        picked_from = len(found)
    labels = None if found.y is None else as_classes(found.y, fitted.classes)[picked]
    # Repeated words in a column without the name of a label may be those of batches.
    if labels is not None and found.source.label_is_guessed:
        labels = labels if (matched_codes(np.asarray(found.y), fitted.classes) >= 0).any() else None
    result = explain(fitted.estimator, table_for(columns, found.rows(picked)), labels)
    return replace(result, _naming=naming, _picked=picked, _picked_from=picked_from)


def _picked(naming: Naming, rows: list[str], samples: list[str]) -> Integers:
    """The positions of the rows that were asked for, in that order."""
    found = [
        *(_by_number(naming, text) or _by_id(naming, text) for text in rows),
        *(_by_id(naming, text) for text in samples),
    ]
    picked = list(dict.fromkeys(position for some in found for position in some))
    if len(picked) > _MOST_ROWS:
        raise ValueError(
            f"That makes {len(picked):,} rows, and the command explains up to {_MOST_ROWS}. "
            "In Python, anglewise.explain takes any number."
        )
    return np.array(picked, dtype=np.intp)


def _by_number(naming: Naming, text: str) -> list[int]:
    """The position of the row with this number in the file; none if the text is no number."""
    if not re.fullmatch(r"\s*[-+]?[0-9]{1,18}\s*", text):
        return []
    places = naming.places
    number = int(text)
    assert places is not None
    found = np.flatnonzero(places == number).tolist()
    if found:
        return found
    line = naming.line
    where = f"The samples are in the {line}s from {places[0]} to {places[-1]}, counting from 1"
    where += "." if line == "file" else " as a spreadsheet does, with any header."
    if places[0] < number < places[-1]:
        where = "It is empty, or was left out."
    ids = "" if naming.ids is None else f" If {number} is an id, give it as --sample."
    raise ValueError(f"There is no sample in {line} {number}. {where}{ids}")


def _by_id(naming: Naming, text: str) -> list[int]:
    """The positions of the rows with this id; failing that, with it but for case or folder."""
    if naming.ids is None:
        raise ValueError(
            f'No column of ids is evident, so "{text}" cannot be looked up. Name the column with '
            "--id, or give the row's number as --row."
        )
    ids = [unicode_normalized(name).strip() for name in naming.ids]
    wanted = unicode_normalized(text).strip()
    folded = [name.casefold() for name in ids]
    bare = [name.rpartition("/")[2] for name in folded]
    for spelt, sought in [(ids, wanted), (folded, wanted.casefold()), (bare, wanted.casefold())]:
        found = [k for k, name in enumerate(spelt) if name == sought]
        if found:
            return found
    distinct = list(dict.fromkeys(ids[:_COMPARED_IDS]))
    like = difflib.get_close_matches(wanted, distinct)
    examples = ", ".join(f'"{name}"' for name in like or distinct[:3])
    raise ValueError(
        f'No row has the id "{text}". {"The closest are" if like else "The ids begin"} {examples}. '
        "For ids in another column, add --id COLUMN."
    )
