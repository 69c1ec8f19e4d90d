"""Finding columns, sheets and variables by the names that users type."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from ..axes import axis_in
from ..text import listed, number
from ._table import Options

LABEL_NAMES = ("label", "labels", "class", "classes", "category", "target", "gnd")
# What an index that pandas or R wrote under no name is called, by us and by pandas.
UNNAMED = ("column 1", "Unnamed: 0")
ID_NAME = re.compile(
    r"(?i)(.*[\s_.-])?(#|id|index|idx|row|no|nr|number|sample|replicate|sampleid)[.:]?"
)


def key(name: str) -> str | float:
    """What is left of a name without letter case, spacing, and the way a number is written."""
    value = number(name)
    if not np.isnan(value):
        return value
    words = " ".join(name.casefold().split()).rstrip(":")
    # A model may know the first column with the "# " that NumPy writes before a header.
    return key(words.lstrip("# ")) if words.startswith("# ") else words


def wanted_keys(options: Options) -> set[str | float]:
    """The keys of the names that the user or a model looks for."""
    return {key(name) for name in (*options.expected, *options.features)}


def positions(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each wanted name stands among `names`: as typed, or else by its key."""
    index: dict[object, list[int]] = defaultdict(list)
    for position, name in enumerate(names):
        index["typed", name].append(position)
        index[key(name)].append(position)
    found = [index["typed", name] or index[key(name)] for name in wanted]
    for name, places in zip(wanted, found, strict=True):
        if len(places) > 1:
            numbers = " and ".join(str(place + 1) for place in places[:2])
            raise ValueError(f'columns {numbers} are both named "{name}". Rename one of them.')
    return [places[0] if places else None for places in found]


def numbered(names: Sequence[str]) -> list[str]:
    """The names, with "(2)" after the second of two that are the same, and so on."""
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return unique


def choose(name: str, names: Sequence[str], what: str = "column") -> int:
    """The position of a name that the user gave. The first word of a long one will do."""
    (position,) = positions([name], names)
    if position is not None:
        return position
    start = re.compile(rf"{re.escape(name.strip())}\s", re.IGNORECASE)
    longer = [position for position, full in enumerate(names) if start.match(full)]
    if len(longer) == 1:
        return longer[0]
    words_first = sorted(names, key=lambda other: isinstance(key(other), float))
    raise ValueError(f'there is no {what} "{name}". There are {listed(words_first)}.')


def columns_between(text: str, names: Sequence[str], among: Sequence[int]) -> list[int]:
    """The columns of `among` that FROM:TO takes in: by value if both are numbers, else by place."""
    splits = [(text[:k], text[k + 1 :]) for k, mark in enumerate(text) if mark == ":"]
    if not splits:
        raise ValueError(f'--columns takes FROM:TO, such as 900:1800, not "{text}".')
    # Names may hold colons themselves, as those of fatty acids do.
    named = [ends for ends in splits if None not in positions([e for e in ends if e], names)]
    first, last = (named or splits)[0]
    values = [number(first) if first else -np.inf, number(last) if last else np.inf]
    if not np.isnan(values).any() and (first or last):
        along = np.array([number(name) for name in names])
        axis = axis_in(names)
        if axis is not None:
            along[axis.positions] = axis.values
        chosen = [k for k in among if min(values) <= along[k] <= max(values)]
    else:
        ends = choose(first, names) if first else 0, choose(last, names) if last else len(names)
        chosen = [k for k in among if min(ends) <= k <= max(ends)]
    if not chosen:
        raise ValueError(
            f'no column lies in {text}. They run from "{names[among[0]]}" to "{names[among[-1]]}".'
        )
    return chosen
