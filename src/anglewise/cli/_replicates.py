"""The replicates of a file that has no column of groups."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._text import counted, printable
from ..diagnostics import fit_of, model_rows
from ..files import Contents
from ..fitting import are_alike, id_stems
from ._inputs import table_for
from ._messages import say
from ._options import Reading

# The rows of about so many samples show whether replicates are alike.
_COMPARED_SAMPLES = 1000


def with_replicates(
    data: Contents, reading: Reading, estimator: Any = None, n_earlier: int = 0
) -> Contents:
    """With the groups that the ids show, if they show any. Near copies are the library's to find.

    Under --no-group each row is a group of its own, named apart from `n_earlier` rows of a model.
    Rows without labels are compared within the classes that the `estimator` gives them.
    """
    if reading.no_group:
        return replace(data, groups=-1 - n_earlier - np.arange(len(data)))
    if data.groups is not None or data.ids is None:
        return data
    codes = np.full(len(data), -1)
    if data.y is not None:
        codes[data.labelled] = pd.factorize(data.y[data.labelled])[0]
    if (stems := id_stems(data.ids, codes)) is None:
        return data
    numbers = pd.factorize(stems)[0]
    some = np.flatnonzero(numbers % -(-(numbers.max() + 1) // _COMPARED_SAMPLES) == 0)
    X, codes = data.rows(some), codes[some]
    if estimator is not None and not data.labelled.all():
        rows = model_rows(estimator, table_for(data.source.roles.columns, X))
        codes = fit_of(estimator).decider.winners(rows)
    if not are_alike(X, numbers[some], codes):
        return data
    first, second = map(printable, data.ids[numbers == np.bincount(numbers).argmax()][:2])
    say(
        f'Took ids such as "{first}" and "{second}" for replicates, since their rows are alike: '
        f"{len(data):,} rows are {counted(numbers.max() + 1, 'sample')}. --no-group turns this off."
    )
    return replace(data, groups=stems)
