"""The model file: an .npz archive with a JSON header. docs/model-file.md describes it."""

import json
import os
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..estimators import columns_of, remember_columns
from ..readers import FileError, blamed_on, read_arrays
from ..writing import replacing
from ._estimator_records import COLUMNS
from ._estimators import restore, store
from ._migrations import FORMAT_VERSION, migrate
from ._parts import Arrays, Branch, Damaged, IfAny, Place, entry

_COLUMNS = IfAny(Branch(COLUMNS))


def save(estimator: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator to a file. An existing file is replaced whole or not at all.

    The file holds no training row as such, but the summary of a small class reveals much about its
    rows. Saving rounds the summaries where that moves no log-odds by more than about 0.0001.

    Parameters
    ----------
    estimator : estimator
        One of anglewise's, or a Pipeline of those and scikit-learn's `Normalizer`,
        `SimpleImputer`, `StandardScaler` and `PCA`.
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
    header = {
        "format": "anglewise",
        "version": FORMAT_VERSION,
        "written_by": version("anglewise"),
        "estimator": store(estimator, Arrays(arrays)),
        "columns": None,
    }
    _COLUMNS.write("columns", columns_of(estimator), Place(header, Arrays(arrays)))
    # The members of an ensemble share summaries, which may be most of the file.
    header["copies"] = Arrays(arrays).remove_copies()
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
    if not isinstance(header, dict) or header.get("format") != "anglewise":
        raise FileError(f"{path}: it is not a model file of anglewise.")
    try:
        found = entry(header, "version", int)
        if found > FORMAT_VERSION:
            raise FileError(
                f"{path}: it has format version {found}, from a newer anglewise; this one "
                f"reads up to version {FORMAT_VERSION}. Upgrade anglewise to open it."
            )
        migrate(header, Arrays(arrays))
        Arrays(arrays).copy_all(entry(header, "copies", dict))
        estimator = restore(entry(header, "estimator", dict), Arrays(arrays))
        if entry(header, "columns", dict | None) is not None:
            remember_columns(estimator, _COLUMNS.read("columns", Place(header, Arrays(arrays))))
    except Damaged as error:
        raise FileError(f"{path}: it is damaged: {error}.") from None
    return estimator
