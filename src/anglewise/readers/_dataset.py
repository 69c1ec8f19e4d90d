"""Reading a data file into rows, labels and groups."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from ..arrays import Array
from ._gathering import gather
from ._request import Request
from ._source import DataFile
from ._table import Options


@dataclass(frozen=True, eq=False)
class Dataset:
    """The contents of a data file.

    Attributes
    ----------
    X : ndarray of shape (n_samples, n_features)
    y : ndarray of shape (n_samples,) or None
        Strings as typed, where "" marks a row without a label; or integers, if every label is
        written as one.
    groups : ndarray of shape (n_samples,) or None
    feature_names : list of str or None
        None for a file without a header.
    notes : list of str
        What was skipped, converted or left out.
    layout : str
        What was taken for the samples, the header and the features.
    unit, quantity : str
        Those of a spectrum's axis and of its values, such as "nm" and "absorbance". They are empty
        if the file does not say.
    """

    X: Array = field(repr=False)
    y: Array | None = field(repr=False)
    groups: Array | None = field(repr=False)
    feature_names: list[str] | None = field(repr=False)
    notes: list[str]
    layout: str = ""
    unit: str = ""
    quantity: str = ""

    def to_frame(self) -> pd.DataFrame:
        """`X` with the names of its columns, which an estimator then remembers and checks."""
        return pd.DataFrame(self.X, columns=self.feature_names, copy=False)


def read(
    path: str | os.PathLike[str],
    *,
    label: str | bool = True,
    labels: str | os.PathLike[str] | None = None,
    group: str | Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    columns: str | Sequence[str] | None = None,
    drop_incomplete: bool = False,
    sheet: str | None = None,
    variable: str | None = None,
    samples_in: Literal["rows", "columns"] | None = None,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    resize: tuple[int, int] | None = None,
    max_gb: float = 4.0,
    separator: str | None = None,
    impute: bool = False,
) -> Dataset:
    """Read a data file as the command line does. Each argument is also one of its options.

    What is not given is taken from the file where it is evident; otherwise a ValueError lists the
    candidates. Columns and labels that look like mistakes get a warning.

    Parameters
    ----------
    path : path-like
        Delimited text, a workbook, a MATLAB, NumPy, Parquet or svmlight file, or an instrument's
        file; or a folder of spectra or images with one subfolder a class.
    label : str or bool, default=True
        The column or variable that holds the labels. True finds it; False reads none. Without a
        header, columns go by their numbers from "1".
    labels : path-like, optional
        A file with a label a line; or a table keyed by sample id or file name, whose columns
        `label` and `group` then name.
    group : str or sequence of str, optional
        The column whose value replicates share; or several, whose values they all share.
    ignore : sequence of str
        Columns that are no features.
    columns : str or sequence of str, optional
        "FROM:TO": a range of column names, numbers or wavelengths, with both ends; or several.
    drop_incomplete : bool, default=False
        Leave out rows that have an empty or non-numeric feature, in place of an error.
    sheet, variable : str, optional
        The workbook's sheet; the matrix, or the quantity in a spectrum's file, among several.
    samples_in : {"rows", "columns"}, optional
    header : bool, optional
    decimal : {".", ","}, optional
    encoding : str, optional
    resize : (width, height), optional
    max_gb : float, default=4
        Data that would take more memory are refused.
    separator : str, optional
        The mark between cells, or "tab".
    impute : bool, default=False
        Give gaps as NaN, for an imputer in the estimator's `transformer` to fill inside each fold.

    Returns
    -------
    record with `X`, `y`, `groups`, `feature_names`, `notes`, `layout`, `unit`, `quantity`
    and `to_frame()`

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "oils.csv")
    >>> _ = path.write_text("origin;900;910\\nNA;0,5;0,25\\nSA;0,75;1\\n")
    >>> data = read(path, label="origin")
    >>> data.X.tolist(), data.y.tolist(), data.feature_names
    ([[0.5, 0.25], [0.75, 1.0]], ['NA', 'SA'], ['900', '910'])
    """
    labels = None if labels is None else Path(labels)
    options = Options(
        sheet, variable, samples_in, header, decimal, encoding, resize, max_gb, separator, labels
    )
    request = Request(label, _as_list(group), _as_list(ignore), _as_list(columns), impute=impute)
    source = DataFile(Path(path), options, request)
    found = gather(source, drop_incomplete)
    names = source.roles.columns
    assert found.X is not None
    features = names.features if names.named else None
    return Dataset(
        found.X,
        found.y,
        found.groups,
        features,
        found.notes,
        source.layout,
        names.unit,
        names.quantity,
    )


def _as_list(names: str | Sequence[str] | None) -> list[str]:
    if isinstance(names, str):
        return [names]
    return [] if names is None else list(names)
