"""Clustering the rows of a file, and the sheet in which the clusters get their names."""

from pathlib import Path

import numpy as np

from ..diagnostics import Clusters, clusters_of, clusters_of_strangers
from ..options import Reading
from ..readers import CLUSTER_HEADINGS, SHEET_LABEL, Contents
from ..writing import csv_lines
from ._adapting import sheet_columns
from ._reading import (
    blocks_for_model,
    naming_of,
    open_model,
    read_data,
    read_for_model,
    with_replicates,
)


def cluster_file(
    path: Path, reading: Reading, count: int | None, model: Path | None, id_column: str | None
) -> tuple[Clusters, Contents]:
    """All rows, or those that fit no class of the `model`; and what the file holds."""
    if model is None:
        found = read_data(
            path, reading, identify=id_column or True, needs_label=False, offers_impute=False
        )
        found = with_replicates(found, reading)
        result = clusters_of(np.asarray(found.X), count, found.groups, found.y, naming_of(found))
        return result, found
    fitted = open_model(model, reading.max_gb)
    found = with_replicates(read_for_model(fitted, path, reading, id_column), reading, fitted)
    result = clusters_of_strangers(
        fitted, blocks_for_model(found), found.rows, count, found.groups, found.y, naming_of(found)
    )
    return result, found


def cluster_sheet(result: Clusters, found: Contents) -> bytes:
    """A CSV file with a line for each clustered row, and an empty column for names."""
    columns = sheet_columns(found, result.positions, found.rows(result.positions))
    cluster, probability, sure, kind = CLUSTER_HEADINGS
    columns[cluster] = result.labels.tolist()
    columns[probability] = result.probabilities.round(4).tolist()
    columns[sure] = np.where(result.sure, "yes", "no").tolist()
    if result.strangers is not None:
        kinds = np.array([*(one.name for one in result.kinds), "outlier"])
        columns[kind] = kinds[result.labels].tolist()
    columns[SHEET_LABEL] = [""] * len(result.labels)
    return csv_lines([list(columns), *zip(*columns.values(), strict=True)])
