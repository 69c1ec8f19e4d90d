"""The sheet that `anglewise cluster` writes, once its user has named the clusters."""

import numpy as np
import pandas as pd

from ..arrays import Array
from ..text import listed, number
from ._names import positions
from ._own_files import CLUSTER_HEADINGS, SHEET_CLUSTER, SHEET_LABEL, SHEET_SURE

# A spreadsheet may rewrite the words that we wrote.
_YES = ("yes", "y", "true", "1")
_NO = ("no", "n", "false", "0")


def is_cluster_sheet(names: list[str]) -> bool:
    """One such heading may be that of a user's own remarks, in a sheet from `suggest`."""
    return sum(place is not None for place in positions(CLUSTER_HEADINGS, names)) > 1


def with_labels_of_clusters(names: list[str], body: Array, label: int) -> tuple[list[str], Array]:
    """A plain sheet, whose last column gives each sure row the name of its cluster."""
    cluster, sure = positions([SHEET_CLUSTER, SHEET_SURE], names)
    if cluster is None or sure is None:
        lost = SHEET_CLUSTER if cluster is None else SHEET_SURE
        raise ValueError(f'it has lost its column "{lost}". Put that back, or write it again.')
    clusters = np.array([number(cell) for cell in body[:, cluster]])
    words = np.array([cell.strip().lower() for cell in body[:, sure]])
    typed = np.array([cell.strip() for cell in body[:, label]], dtype=object)
    if np.isnan(clusters).any():
        cell = body[np.isnan(clusters), cluster][0]
        raise ValueError(
            f'its column "{SHEET_CLUSTER}" holds "{cell}", which is no number. Names go under '
            f'"{SHEET_LABEL}".'
        )
    if not np.isin(words, _YES + _NO).all():
        cell = words[~np.isin(words, _YES + _NO)][0]
        raise ValueError(f'its column "{SHEET_SURE}" takes yes or no, not "{cell}".')

    named = pd.Series(typed[typed != ""]).groupby(clusters[typed != ""]).unique()
    if named.empty:
        raise ValueError(
            f'no cluster has a name. Type one under "{SHEET_LABEL}", in any one row of each.'
        )
    for code, spellings in named.items():
        if code < 0:
            raise ValueError(
                f'it gives the name "{spellings[0]}" to an outlier, which is in no cluster. To '
                f'label that row, give it the number of a cluster, and yes under "{SHEET_SURE}".'
            )
        if len(spellings) > 1:
            raise ValueError(
                f"it gives cluster {code:g} several names: {listed(list(spellings))}. Keep one. To "
                f'move a row, change its number under "{SHEET_CLUSTER}".'
            )
    labels = named.str[0].reindex(clusters, fill_value="").to_numpy(dtype=object)
    labels = np.where(np.isin(words, _YES), labels, "")
    if not labels.any():
        raise ValueError(f'no row of the named clusters has yes under "{SHEET_SURE}".')
    dropped = {label, *positions(CLUSTER_HEADINGS, names)}
    kept = [k for k in range(len(names)) if k not in dropped]
    return [*(names[k] for k in kept), names[label]], np.column_stack([body[:, kept], labels])
