"""The model file: an .npz archive with a JSON header. docs/model-file.md describes it."""

import json
import os
import zipfile
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import Array
from ._archive import read_arrays
from ._atomic import replacing
from ._errors import blamed_on
from ._states import Arrays, restore, store
from .readers._roles import Columns

FORMAT_VERSION = 1


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to a file. An existing file is replaced whole or not at all.

    The file holds no training rows, but the summary of a small class reveals much about them.

    Parameters
    ----------
    estimator : estimator
        One of anglewise's, or a Pipeline of those and scikit-learn's `Normalizer`.
    path : path-like

    Examples
    --------
    >>> import os, tempfile
    >>> from anglewise import NearestSubspaceClassifier
    >>> classifier = NearestSubspaceClassifier(1).fit([[1, 0], [0, 1]], ["x", "y"])
    >>> path = os.path.join(tempfile.mkdtemp(), "model.npz")
    >>> save(classifier, path)
    >>> load(path).predict([[0.1, -3]]).tolist()
    ['y']
    """
    arrays: dict[str, Array] = {}
    columns = getattr(estimator, "_columns", None)
    if columns is not None and len(columns.features) != estimator.n_features_in_:
        columns = None  # It has been fitted again since, to other data.
    header = {
        "format": "anglewise",
        "version": FORMAT_VERSION,
        "written_by": version("anglewise"),
        "estimator": store(estimator, Arrays(arrays)),
        "columns": None if columns is None else asdict(columns),
    }
    text = json.dumps(header, ensure_ascii=False, allow_nan=False)
    with replacing(Path(path)) as file:
        np.savez(file, header=np.frombuffer(text.encode(), np.uint8), allow_pickle=False, **arrays)


def load(path: str | os.PathLike[str], *, max_gb: float = 4.0) -> Any:
    """Read an estimator that `save` or `anglewise fit` wrote. No code in the file is run.

    Parameters
    ----------
    path : path-like
    max_gb : float, default=4
        A file whose arrays would take more memory is refused.

    Returns
    -------
    The fitted estimator or Pipeline.
    """
    path = Path(path)
    with blamed_on(path):
        with open(path, "rb") as file:
            if not zipfile.is_zipfile(file):
                raise ValueError("it is not a model file, or it is damaged or cut short.")
        arrays = dict(read_arrays(path, max_gb))
        header = json.loads(arrays.pop("header").tobytes()) if "header" in arrays else {}
        if header.get("format") != "anglewise":
            raise ValueError("it is not a model file of anglewise.")
        if header["version"] > FORMAT_VERSION:
            raise ValueError(
                f"it has format version {header['version']}, from a newer anglewise; this one "
                f"reads up to version {FORMAT_VERSION}. Upgrade anglewise to open it."
            )
        estimator = restore(header["estimator"], Arrays(arrays))
        if (columns := header["columns"]) is not None:
            size = columns["image_size"] and tuple(columns["image_size"])
            estimator._columns = Columns(**columns | {"image_size": size})
        return estimator
