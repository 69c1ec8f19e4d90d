"""Reading a data file into rows, labels and groups."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from ..._arrays import Array
from .._errors import blamed_on
from ._formats import open_labels, open_table
from ._roles import Columns, Request, Roles, assign_roles, nearly_all_differ
from ._table import Block, Options, Table, listed

_SUMMARY = re.compile(r"(grand )?totals?|sum|mean|average|median|sd|std(ev)?|min|max", re.I)
_ID_NAME = re.compile(r"(?i)(.*[\s_.-])?(#|id|index|idx|row|no|nr|number|sample|replicate)[.:]?")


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
        What was skipped or left out.
    """

    X: Array = field(repr=False)
    y: Array | None = field(repr=False)
    groups: Array | None = field(repr=False)
    notes: list[str]
    _columns: Columns = field(repr=False)
    _label_name: str | None = field(repr=False)
    _places: Array = field(repr=False)

    @property
    def feature_names(self) -> list[str] | None:
        return self._columns.features if self._columns.named else None

    def to_frame(self) -> pd.DataFrame:
        """`X` with the names of its columns, which an estimator then remembers and checks."""
        return pd.DataFrame(self.X, columns=self.feature_names, copy=False)


def read(
    path: str | os.PathLike[str],
    *,
    label: str | bool = True,
    labels: str | os.PathLike[str] | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    columns: str | None = None,
    drop_incomplete: bool = False,
    sheet: str | None = None,
    variable: str | None = None,
    samples_in: Literal["rows", "columns"] | None = None,
    header: bool | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
    resize: tuple[int, int] | None = None,
    max_gb: float = 4.0,
) -> Dataset:
    """Read a data file as the command line does. Each argument is also one of its options.

    What is not given is taken from the file where it is evident; otherwise a ValueError lists the
    candidates. Columns and labels that look like mistakes get a warning.

    Parameters
    ----------
    path : path-like
        Delimited text, a workbook, a MATLAB, NumPy, Parquet or svmlight file, or a folder of
        images with one subfolder a class.
    label : str or bool, default=True
        The column or variable that holds the labels. True finds it; False reads none. Without a
        header, columns go by their numbers from "1".
    labels : path-like, optional
        A file that holds the labels.
    group : str, optional
        The column whose value replicates share.
    ignore : sequence of str
        Columns that are no features.
    columns : str, optional
        "FROM:TO": a range of column names, numbers or wavelengths, with both ends.
    drop_incomplete : bool, default=False
        Leave out rows that have an empty or non-numeric feature, in place of an error.
    sheet, variable : str, optional
        The workbook's sheet; the matrix among several.
    samples_in : {"rows", "columns"}, optional
    header : bool, optional
    decimal : {".", ","}, optional
    encoding : str, optional
    resize : (width, height), optional
    max_gb : float, default=4
        Data that would take more memory are refused.

    Returns
    -------
    record with `X`, `y`, `groups`, `feature_names`, `notes` and `to_frame()`

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "oils.csv")
    >>> _ = path.write_text("origin;900;910\\nNA;0,5;0,25\\nSA;0,75;1\\n")
    >>> data = read(path, label="origin")
    >>> data.X.tolist(), data.y.tolist(), data.feature_names
    ([[0.5, 0.25], [0.75, 1.0]], ['NA', 'SA'], ['900', '910'])
    """
    options = Options(sheet, variable, samples_in, header, decimal, encoding, resize, max_gb)
    request = Request(label, group, [ignore] if isinstance(ignore, str) else ignore, columns)
    source = Source(Path(path), options, request, None if labels is None else Path(labels))
    return source.read(drop_incomplete)


class Source:
    """An open data file whose columns have their roles."""

    def __init__(
        self, path: Path, options: Options, request: Request, labels: Path | None = None
    ) -> None:
        like = request.like
        sought = [request.label, request.group, *request.ignore, *request.keep]
        if like is not None:
            sought += [like.label, None if like.named else like.features[0]]
            resize = options.resize or like.image_size
            features = like.features if like.named else ()
            options = replace(options, resize=resize, features=features, width=like.width)
        options = replace(options, expected=[name for name in sought if isinstance(name, str)])
        self.path, self._options, self._labels = path, options, labels
        with blamed_on(path):
            self.table: Table = open_table(path, options)
            request = request if labels is None else replace(request, label=False)
            self.roles: Roles = assign_roles(self.table, request)
        self._for_training = like is None

    def blocks(
        self, allow_incomplete: bool, at_once: bool = False
    ) -> Iterator[tuple[Block, Array]]:
        """The rows with label, group and kept columns as texts; and which rows are complete."""
        roles = self.roles
        texts = [k for k in (roles.label, roles.group) if k is not None] + roles.kept
        with blamed_on(self.path):
            whole = (
                self.table.whole(roles.features, texts) if at_once and self.table.whole else None
            )
            for block in [whole] if whole else self.table.blocks(roles.features, texts):
                finite = np.isfinite(block.numbers)
                if not (allow_incomplete or finite.all()):
                    raise ValueError(self.describe_bad_cell(block) + self._remedy())
                yield block, np.asarray(finite.all(axis=1))

    def read(self, drop_incomplete: bool = False) -> Dataset:
        roles, names = self.roles, self.table.names
        parts, cells = [], 0
        with blamed_on(self.path):
            self._options.require_size(8 * self.table.least_rows * len(roles.features), "the data")
        for block, complete in self.blocks(drop_incomplete, at_once=True):
            cells += block.numbers.size
            with blamed_on(self.path):
                self._options.require_size(8 * cells, "the data")
            parts.append((block.numbers, complete, block.places, *block.texts))
        with blamed_on(self.path):
            if not parts:
                raise ValueError("there are no rows of data.")
        X, complete, places, *texts = (
            parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        )
        del parts
        y = None if roles.label is None else texts.pop(0)
        groups = None if roles.group is None else np.array([cell.strip() for cell in texts.pop(0)])
        if self._labels is not None:
            with blamed_on(self._labels):
                y = open_labels(self._labels, len(X), replace(self._options, sheet=None))
        notes = [*self.table.notes, *roles.notes]
        end = len(X) - _summary_rows(X, y)
        if end < len(X):
            notes.append(f"Left out the last {len(X) - end} row(s), which sum up the others.")
        rows = slice(end) if complete.all() else np.flatnonzero(complete[:end])
        with blamed_on(self.path):
            if not complete.all():
                notes.append(f"Left out {(~complete).sum():,} incomplete row(s).")
                if not complete.any():
                    raise ValueError("every row has an empty or non-numeric feature.")
            if groups is not None and not all(groups[rows]):
                row = places[rows][groups[rows] == ""][0]
                raise ValueError(f"{self._place(row, roles.group or 0)}: the group is empty.")
        data = Dataset(
            np.require(X[rows], requirements="W"),
            None if y is None else _tidy_labels(y[rows]),
            None if groups is None else groups[rows],
            notes,
            roles.columns,
            str(self._labels) if self._labels else None if y is None else names[roles.label or 0],
            places[rows],
        )
        if self._for_training:
            _warn_of_identifiers(data)
        return data

    def describe_bad_cell(self, block: Block) -> str:
        row, position = np.argwhere(~np.isfinite(block.numbers))[0]
        typed = block.typed(row, position).strip()
        what = f'"{typed[:40]}" is not a number' if typed else "the cell is empty"
        return f"{self._place(block.places[row], self.roles.features[position])}: {what}."

    def _place(self, row: int, column: int) -> str:
        across, down = ("column", "row") if self.table.samples_in_columns else ("row", "column")
        return f'{across} {row}, {down} "{self.table.names[column]}"'

    def _remedy(self) -> str:
        column = ", leave the column out with --ignore," if self._for_training else ""
        return f"\nFix the cell{column} or leave such rows out with --drop-incomplete."


def _summary_rows(X: Array, y: Array | None) -> int:
    """How many rows at the end are a spreadsheet's totals or averages."""
    count = 0
    while y is not None and count < len(y) - 3 and _SUMMARY.fullmatch(y[-1 - count].strip()):
        if (y == y[-1 - count]).sum() > 1:
            break
        count += 1
    if count or len(X) < 6 or X.shape[1] < 2 or not X[-1, :20].any():
        return count
    columns = X.T[:20]
    return int(
        all(np.isclose(column[:-1].sum(), column[-1], rtol=1e-4, atol=0) for column in columns)
    )


def _tidy_labels(typed: Array) -> Array:
    """Labels as typed. Outer spaces go, unless they alone tell two labels apart."""
    codes, distinct = pd.factorize(typed)
    labels = [label if label.strip() else "" for label in distinct]
    if len({label.strip() for label in labels}) == len(set(labels)):
        labels = [label.strip() for label in labels]
    alike = defaultdict(set)
    for label in labels:
        alike[label.strip().casefold()].add(label)
    for twins in [sorted(found) for found in alike.values() if len(found) > 1][:5]:
        warnings.warn(
            f"The labels {listed(twins)} differ only by letter case or outer spaces. "
            "They count as different classes.",
            stacklevel=4,
        )
    return typed_labels(np.array(labels, dtype=object))[codes]


def typed_labels(labels: Array) -> Array:
    """Integers, if that loses nothing of how they were typed; else strings."""
    whole = pd.Series(labels, dtype=object).str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all()
    return labels.astype(np.int64 if whole else object)


def _warn_of_identifiers(data: Dataset) -> None:
    labels = np.empty(0) if data.y is None else data.y[:50_000].astype(object)
    if nearly_all_differ(labels[labels != ""]):
        warnings.warn(
            f'Most labels in "{data._label_name}" occur only once. If they are sample ids, choose '
            "another column with --label.",
            stacklevel=4,
        )
    names = data._columns.features
    whole = np.flatnonzero((data.X[:50] % 1 == 0).all(axis=0) & (len(data.X) > 5))
    for column in whole:
        steps = np.diff(data.X[:2000, column].astype(float))
        rising = (steps >= 0).all() and np.count_nonzero(steps) > max(len(steps) / 4, 8)
        if _ID_NAME.fullmatch(names[column]) or rising or np.mean(abs(steps) == 1) > 0.9:
            warnings.warn(
                f'The column "{names[column]}" looks like a row number or a sample id, which can '
                "give the label away. Leave it out with --ignore, or name it as --group.",
                stacklevel=4,
            )
