"""An open data file, read block by block."""

import copy
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arrays import Array, Floats
from ..axes import axis_in, can_convert_values, conversion_words, converted_values, differ
from ..text import number
from ._errors import blamed_on
from ._formats import open_table
from ._joining import Join
from ._label_file import LabelFile, label_file, read_label_cells
from ._labels import joined_groups, nearly_all_differ
from ._matching import is_index
from ._names import ID_NAME, LABEL_NAMES, choose, key, positions
from ._numbers import MISSING
from ._request import Request
from ._roles import Roles, assign_roles
from ._row_sheet import SheetJoin
from ._table import Block, Options, Table

_FILE_OR_NAME = re.compile(r"(?i)(.*[\s_.-])?(file|filename|name|code)[.:]?")
# Ids stand at one end of a table, so only so many spare columns from each are looked at.
_LOOKED_AT = 10


class DataFile:
    """An open data file whose columns have their roles."""

    def __init__(
        self, path: Path, options: Options, request: Request, weighs: bool = False
    ) -> None:
        """A model's column of weights is read again only if the file `weighs` in a fit."""
        options = replace(_for_model(options, request), expected=request.names)
        self.for_training = request.like is None
        self.offers_impute = self.for_training and request.offers_impute
        self.imputes = request.impute
        self._label_is_named = isinstance(request.label, str)
        label_cells = None
        if options.labels is not None:
            with blamed_on(options.labels):
                label_cells = read_label_cells(options.labels, request.label, options)
            options = replace(options, sample_ids=label_cells.ids)
        with blamed_on(path):
            self.table: Table = _with_conversion(open_table(path, options), options)
        self.path = path
        self.options = replace(options, sample_ids=frozenset())
        self.label_file: LabelFile | None = None
        if options.labels is not None and label_cells is not None:
            with blamed_on(options.labels):
                self.label_file = label_file(label_cells, self.table, request)
        with blamed_on(path, self.table.conversions):
            self.roles: Roles = self._roles(request)
            if request.identify:
                self.roles = self._with_id(request.identify)
        if not (weighs or self.for_training):
            self.roles = replace(self.roles, weight=None)

    @property
    def label_name(self) -> str:
        return str(self.options.labels or self.table.names[self.roles.label or 0])

    @property
    def labels_name_clusters(self) -> bool:
        return self.label_file is not None and self.label_file.names_clusters

    @property
    def label_is_guessed(self) -> bool:
        """Whether nothing marks the label's column as that, but that its words repeat."""
        if self._label_is_named or self.roles.label in (None, self.table.label):
            return False
        return key(self.label_name) not in {*LABEL_NAMES, "y", key(self.roles.columns.label or "")}

    @property
    def notes(self) -> list[str]:
        """What was skipped, converted or left out."""
        return [*self.table.conversions, *self.table.notes, *self.roles.notes]

    @property
    def joins_by_column(self) -> bool:
        """Whether labels are joined by the ids in the last kept column."""
        join = None if self.label_file is None else self.label_file.join
        return join is not None and join.ours is not None

    @property
    def joins_by_check(self) -> bool:
        join = None if self.label_file is None else self.label_file.join
        return isinstance(join, SheetJoin) and join.check is not None

    @property
    def layout(self) -> str:
        """What was taken for what, in a sentence."""
        names = [self.table.names[k] for k in self.roles.features]
        took = [*self.table.took, f'the features from "{names[0]}" to "{names[-1]}"']
        if not self.table.named:
            took[-1] = f"the features from column {names[0]} to {names[-1]}"
        sheet = self.label_file
        if sheet is not None and len(sheet.names) > 1 and not isinstance(sheet.join, SheetJoin):
            by = "in the order of the rows"
            if isinstance(sheet.join, Join):
                ours = self.table.names[sheet.join.ours]
                theirs = sheet.names[sheet.join.theirs]
                by = f'where "{theirs}" matches "{ours}"'
            took.append(f'the labels from "{sheet.names[sheet.label]}", {by}')
        return f"Took {'; '.join(took)}."

    def blocks(
        self, allow_incomplete: bool, at_once: bool = False
    ) -> Iterator[tuple[Block, Array]]:
        """The rows with label, group and kept columns as texts; and which rows are complete.

        A row whose gaps the model will fill counts as complete.
        """
        roles = self.roles
        label = [] if roles.label is None else [roles.label]
        texts = label + roles.groups + roles.kept
        of_groups = slice(len(label), len(label + roles.groups))
        # A weight is read with the features if it can be, so that its decimal mark is theirs.
        weight = [] if roles.weight is None else [roles.weight]
        as_number = weight and self.table.kinds[weight[0]] == "number"
        wanted = (roles.features + weight, texts) if as_number else (roles.features, texts + weight)
        with blamed_on(self.path, self.table.conversions):
            whole = self.table.whole(*wanted) if at_once and self.table.whole else None
            for block in [whole] if whole else self.table.blocks(*wanted):
                if as_number:
                    block = replace(
                        block,
                        numbers=block.numbers[:, :-1],
                        weights=block.numbers[:, -1].astype(float),
                    )
                elif weight:
                    weights = np.array([number(cell) for cell in block.texts[-1]])
                    block = replace(block, texts=block.texts[:-1], weights=weights)
                if len(roles.groups) > 1:
                    cells = list(block.texts)
                    cells[of_groups] = [joined_groups(cells[of_groups])]
                    block = replace(block, texts=cells)
                block = replace(block, numbers=self._as_the_models(block.numbers))
                complete = self._complete_rows(block, allow_incomplete)
                if roles.resampling is not None:
                    block = replace(block, numbers=roles.resampling(block.numbers))
                yield block, complete

    def n_gaps(self, block: Block, complete: Array) -> int:
        """How many cells of the block the model will fill."""
        if self.imputes:
            return int(np.isnan(block.numbers[complete]).sum())
        return 0

    def shards(self) -> list["DataFile"]:
        """The file in pieces that can be read apart, on any machine that sees the same path."""
        if not self.table.shards:
            raise ValueError(f"{self.path}: a cluster reads only Parquet, a file or a folder.")
        pieces = [copy.copy(self) for _ in self.table.shards]
        for piece, blocks in zip(pieces, self.table.shards, strict=True):
            piece.table = replace(self.table, blocks=blocks, shards=())
        return pieces

    def groups_of(self, typed: Array, places: Array) -> Array:
        groups = np.array([cell.strip() for cell in typed], dtype=object)
        empty = groups == ""
        if empty.any():
            with blamed_on(self.path):
                place = self._place(places[empty][0], next(iter(self.roles.groups), None))
                raise ValueError(f"{place}: the group is empty.")
        return groups

    def weights_of(self, weights: Floats, places: Array) -> Floats:
        bad = np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))
        if bad.size:
            what = "negative" if weights[bad[0]] < 0 else "missing, or not a number"
            with blamed_on(self.path):
                place = self._place(places[bad[0]], self.roles.weight)
                raise ValueError(f"{place}: the weight is {what}.\nA weight of 0 leaves a row out.")
        return weights

    def _with_id(self, name: str | bool) -> Roles:
        table = self.table
        roles = self.roles
        if isinstance(name, str):
            column: int | None = choose(name, table.names)
        else:
            column = None if table.row_names else evident_id(table, roles)
        if column is None:
            return roles
        return replace(roles, id=column, kept=[column, *roles.kept])

    def _roles(self, request: Request) -> Roles:
        """The ids by which labels are joined are the last kept column, and no feature."""
        if isinstance(request.identify, str):
            request = replace(request, ignore=[*request.ignore, request.identify])
        sheet = self.label_file
        if sheet is None:
            return assign_roles(self.table, request)
        ours = None if sheet.join is None else sheet.join.ours
        ids = [] if ours is None else [self.table.names[ours]]
        if isinstance(sheet.join, SheetJoin):
            keep = [*request.keep, *ids]
            return assign_roles(self.table, replace(request, label=False, keep=keep))
        of_sheet = [sheet.names[k] for k in sheet.groups]
        groups = [name for name in request.groups if positions([name], of_sheet) == [None]]
        ignore = [*request.ignore, *ids]
        keep = [*request.keep, *ids]
        roles = assign_roles(
            self.table, replace(request, label=False, groups=groups, ignore=ignore, keep=keep)
        )
        if of_sheet and not groups:
            roles = replace(roles, groups=[])
        if self.for_training and np.isnan(number(label := sheet.names[sheet.label])):
            columns = replace(roles.columns, label=label, groups=roles.columns.groups + of_sheet)
            roles = replace(roles, columns=columns)
        return roles

    def _as_the_models(self, values: Floats) -> Floats:
        """The values in the model's quantity. Instruments write infinity where no light came."""
        if differ(self.table.quantity, self.options.quantity):
            values = converted_values(values, self.table.quantity, self.options.quantity)
        if self.imputes and (infinite := np.isinf(values)).any():
            values = np.where(infinite, np.nan, values)
        return values

    def _complete_rows(self, block: Block, allow_incomplete: bool) -> Array:
        usable = np.isfinite(block.numbers)
        if usable.all():
            return np.ones(len(usable), dtype=bool)
        mostly_empty = np.zeros(len(usable), dtype=bool)
        if self.imputes:
            mostly_empty = 2 * usable.sum(axis=1) < usable.shape[1]
            # Text such as "<0.1" or "12%" says something that a guess would not.
            for row, position in np.argwhere(np.isnan(block.numbers)).tolist():
                usable[row, position] = _is_gap(block.typed(row, position))
        if not (allow_incomplete or usable.all()):
            raise ValueError(self._describe_bad_cell(block, *np.argwhere(~usable)[0]))
        if not allow_incomplete and mostly_empty.any():
            row = np.flatnonzero(mostly_empty)[0]
            raise ValueError(
                f"{self._place(block.places[row], None)}: {np.isnan(block.numbers[row]).sum():,} "
                f"of its {usable.shape[1]:,} values are missing, which is too many to fill.\n"
                "Leave such rows out with --drop-incomplete."
            )
        return np.asarray(usable.all(axis=1) & ~mostly_empty)

    def _describe_bad_cell(self, block: Block, row: int, position: int) -> str:
        typed = block.typed(row, position).strip()
        what = f'"{typed[:40]}" is not a number' if typed else "the cell is empty"
        if not np.isnan(number(typed)) and self.table.conversions:
            what = f"{typed} cannot be converted"
        remedies = ""
        if self.for_training:
            remedies = ", fill gaps with --impute" if self.offers_impute and _is_gap(typed) else ""
            remedies += ", leave the column out with --ignore,"
        return (
            f"{self._place(block.places[row], self.roles.features[position])}: {what}.\n"
            f"Fix the cell{remedies} or leave such rows out with --drop-incomplete."
        )

    def _place(self, row: int, column: int | None) -> str:
        table = self.table
        across, down = ("column", "row") if table.samples_in_columns else ("row", "column")
        where = table.row_names[row - 1] if table.row_names else f"{across} {row}"
        if column is None:
            return where
        return f'{where}, {down} "{table.names[column]}"'


def _is_gap(typed: str) -> bool:
    return MISSING.fullmatch(typed.strip()) is not None


def _for_model(options: Options, request: Request) -> Options:
    like = request.like
    if like is None:
        return options
    axis = request.numeric_names if axis_in(request.numeric_names) else ()
    features = like.features if like.named else axis
    in_names = axis_in(features)
    return replace(
        options,
        resize=options.resize or like.image_size,
        features=features,
        width=like.width,
        unit=like.unit or ("" if in_names is None else in_names.unit),
        quantity=like.quantity,
        image_depth=like.image_depth,
        unmarked_per_cent=like.unmarked_per_cent,
    )


def _with_conversion(table: Table, options: Options) -> Table:
    """The table, with a note if its values will be converted to the model's quantity."""
    if not differ(table.quantity, options.quantity):
        return table
    if not can_convert_values(table.quantity, options.quantity):
        raise ValueError(
            f"it holds {table.quantity}, and the model holds {options.quantity}. There is no exact "
            "conversion. Export it as the model's training spectra were."
        )
    note = f"Converted the values {conversion_words(table.quantity, options.quantity)}"
    return replace(table, conversions=[note])


def evident_id(table: Table, roles: Roles) -> int | None:
    """The spare column that tells the rows apart best; among equals, the one named as ids are."""
    taken = {*roles.features, roles.label, roles.weight}
    spare = [k for k, kind in enumerate(table.kinds) if k not in taken and kind != "empty"]
    spare = list(dict.fromkeys([*spare[:_LOOKED_AT], *spare[-_LOOKED_AT:]]))
    merits = {}
    for column, cells in zip(spare, table.preview(spare), strict=True):
        name = table.names[column]
        named = bool(ID_NAME.fullmatch(name) or _FILE_OR_NAME.fullmatch(name))
        distinct = table.kinds[column] != "number" and nearly_all_differ(cells)
        if named or distinct or column in roles.groups or is_index(table, column):
            merits[column] = len(set(cells.tolist())), named
    return max(merits, key=lambda column: merits[column], default=None)
