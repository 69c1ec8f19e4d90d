"""An open data file, read block by block."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..._arrays import Array, Floats
from ._errors import blamed_on
from ._formats import open_table
from ._layout import number
from ._roles import Request, Roles, assign_roles
from ._table import Block, Options, Table


class DataFile:
    """An open data file whose columns have their roles."""

    def __init__(
        self,
        path: Path,
        options: Options,
        request: Request,
        labels: Path | None = None,
        weighs: bool = False,
    ) -> None:
        """A model's column of weights is read again only if the file `weighs` in a fit."""
        like = request.like
        sought = [request.label, request.group, request.weight, *request.ignore, *request.keep]
        if like is not None:
            sought += [like.label, None if like.named else like.features[0]]
            resize = options.resize or like.image_size
            features = like.features if like.named else ()
            options = replace(options, resize=resize, features=features, width=like.width)
        options = replace(options, expected=[name for name in sought if isinstance(name, str)])
        self.path, self.options, self.labels = path, options, labels
        with blamed_on(path):
            self.table: Table = open_table(path, options)
            request = request if labels is None else replace(request, label=False)
            self.roles: Roles = assign_roles(self.table, request)
        self.for_training = like is None
        if not (weighs or self.for_training):
            self.roles = replace(self.roles, weight=None)

    @property
    def label_name(self) -> str:
        return str(self.labels or self.table.names[self.roles.label or 0])

    def blocks(
        self, allow_incomplete: bool, at_once: bool = False
    ) -> Iterator[tuple[Block, Array]]:
        """The rows with label, group and kept columns as texts; and which rows are complete."""
        roles = self.roles
        texts = [k for k in (roles.label, roles.group) if k is not None] + roles.kept
        # A weight is read with the features if it can be, so that its decimal mark is theirs.
        weight = [] if roles.weight is None else [roles.weight]
        as_number = weight and self.table.kinds[weight[0]] == "number"
        wanted = (roles.features + weight, texts) if as_number else (roles.features, texts + weight)
        with blamed_on(self.path):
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
                finite = np.isfinite(block.numbers)
                if not (allow_incomplete or finite.all()):
                    raise ValueError(self._describe_bad_cell(block) + self._remedy())
                yield block, np.asarray(finite.all(axis=1))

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
        if (empty := groups == "").any():
            with blamed_on(self.path):
                place = self._place(places[empty][0], self.roles.group or 0)
                raise ValueError(f"{place}: the group is empty.")
        return groups

    def weights_of(self, weights: Floats, places: Array) -> Floats:
        if (bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))).size:
            what = "negative" if weights[bad[0]] < 0 else "missing, or not a number"
            with blamed_on(self.path):
                place = self._place(places[bad[0]], self.roles.weight or 0)
                raise ValueError(f"{place}: the weight is {what}.\nA weight of 0 leaves a row out.")
        return weights

    def _describe_bad_cell(self, block: Block) -> str:
        row, position = np.argwhere(~np.isfinite(block.numbers))[0]
        typed = block.typed(row, position).strip()
        what = f'"{typed[:40]}" is not a number' if typed else "the cell is empty"
        return f"{self._place(block.places[row], self.roles.features[position])}: {what}."

    def _place(self, row: int, column: int) -> str:
        across, down = ("column", "row") if self.table.samples_in_columns else ("row", "column")
        return f'{across} {row}, {down} "{self.table.names[column]}"'

    def _remedy(self) -> str:
        column = ", leave the column out with --ignore," if self.for_training else ""
        return f"\nFix the cell{column} or leave such rows out with --drop-incomplete."
