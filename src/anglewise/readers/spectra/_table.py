"""Spectra from one file or many as a table, on one axis."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...axes import Axis, axis_in, is_monotonic, resampling
from ...text import listed
from .._folders import file_columns
from .._matrix import matrix_table
from .._table import Block, BlockReader, Options, Table
from ._measures import made_alike
from ._spectrum import Spectrum, without_repeated_points


@dataclass(eq=False)
class _SharedAxis:
    """The rows that have one axis. `missing` marks the table's columns that it does not cover."""

    values: Array
    first_name: str
    rows: list[int] = field(default_factory=list)
    missing: Array | None = None

    @property
    def names(self) -> list[str]:
        return [f"{value:.10g}" for value in self.values.tolist()]

    def __str__(self) -> str:
        return f"{self.first_name} has {Axis(self.values, np.empty(0))}"


# Damaged bytes can make a NaN that NumPy warns of. The row is refused later.
@np.errstate(invalid="ignore")
def spectra_table(by_file: Mapping[Path, list[Spectrum]], options: Options) -> Table:
    """A row for each spectrum, with the columns "folder", "file" and "spectrum" beside it."""
    spectra = [spectrum for found in by_file.values() for spectrum in found]
    sizes = np.array([len(found) for found in by_file.values()])
    sides = {name: np.repeat(column, sizes) for name, column in file_columns(list(by_file)).items()}
    row_names = sides["file"].tolist()
    several = int((sizes > 1).sum())
    if several:
        sides["spectrum"] = np.concatenate([np.arange(size) + 1 for size in sizes])
        numbered = zip(row_names, sides["spectrum"], strict=True)
        row_names = [f"spectrum {k} of {file}" for file, k in numbered]
    alike = made_alike(spectra, row_names, options)
    spectra = alike.spectra
    axes = _shared_axes(spectra, row_names)
    main = max(axes, key=lambda axis: len(axis.rows))
    # Spectra on several grids go straight to a model's, so that none is interpolated twice.
    models = axis_in(options.features) if len(axes) > 1 else None
    names = main.names if models is None else [options.features[k] for k in models.positions]
    options.require_size(8 * len(spectra) * len(names), "the spectra")
    matrix = np.empty((len(spectra), len(names)))
    interpolated = []
    wanted = axis_in(names) if len(axes) > 1 else None
    for axis in axes:
        if axis is main and models is None:
            for row in axis.rows:
                matrix[row] = spectra[row].values
        elif _resample(axis, spectra, names, wanted, matrix):
            interpolated += [row_names[row] for row in axis.rows]
    table = matrix_table(matrix, sides, "folder")
    notes = []
    if interpolated:
        notes.append(
            f"Interpolated {len(interpolated):,} of the spectra to the grid of "
            f"{'the model' if models else main.first_name}: {listed(interpolated, 5)}."
        )
    if several and len(by_file) > 1:
        notes.append(f"{several:,} file(s) hold several spectra. For replicates, add --group file.")
    took = "one spectrum" if len(spectra) == 1 else f"{len(spectra):,} spectra"
    took += f" of {alike.quantity}" if alike.quantity else ""
    took += f" against {alike.unit}" if alike.unit else ""
    return replace(
        table,
        names=[*names, *sides],
        named=True,
        blocks=partial(_covered_blocks, table.blocks, axes, names, models is not None),
        row_names=row_names,
        unit=alike.unit,
        quantity=alike.quantity,
        unmarked_per_cent=alike.unmarked_per_cent,
        conversions=alike.notes,
        notes=notes,
        took=[f"{took} from {len(by_file):,} files" if len(by_file) > 1 else took],
    )


def _shared_axes(spectra: list[Spectrum], row_names: list[str]) -> list[_SharedAxis]:
    """The spectra by their axes. Any that repeats a point is replaced in the list."""
    axes: dict[bytes, _SharedAxis] = {}
    last = None
    for row, spectrum in enumerate(spectra):
        values = np.asarray(spectrum.axis, float)
        if last is None or not (last.values is values or np.array_equal(last.values, values)):
            spectra[row] = without_repeated_points(spectrum)
            values = np.asarray(spectra[row].axis, float)
            if not is_monotonic(values):
                raise ValueError(f"the axis of {row_names[row]} does not rise or fall throughout.")
            last = axes.setdefault(values.tobytes(), _SharedAxis(values, row_names[row]))
        last.rows.append(row)
    return list(axes.values())


def _resample(
    axis: _SharedAxis, spectra: list[Spectrum], names: list[str], wanted: Axis | None, matrix: Array
) -> bool:
    """Fill the rows that have this axis, and say whether it is another grid."""
    given = axis_in(axis.names)
    if given is None or wanted is None:
        raise ValueError(
            f"{axis}, and other spectra have {len(names):,} from {names[0]} to {names[-1]}. Lists "
            "of peaks and points that are merely numbered cannot be interpolated; put them on one "
            "grid first, and save them as a table."
        )
    move = resampling(given, wanted)
    matrix[axis.rows] = move(np.array([spectra[row].values for row in axis.rows]))
    axis.missing = move.missing
    return move.interpolates or len(axis.values) != len(names)


def _covered_blocks(
    blocks: BlockReader,
    axes: list[_SharedAxis],
    names: list[str],
    for_model: bool,
    features: list[int],
    texts: list[int],
) -> Iterator[Block]:
    """The rows, if every spectrum covers the features."""
    points = [k for k in features if k < len(names)]
    gaps = {axis: axis.missing for axis in axes if axis.missing is not None}
    for axis, missing in gaps.items():
        if missing[points].any():
            needed = f"{len(points):,} points from {names[points[0]]} to {names[points[-1]]}"
            whose = "the model's" if for_model else "the others'"
            covered = np.flatnonzero(~np.any(list(gaps.values()), axis=0))
            advice = ""
            if not for_model and len(covered) > 1 and (np.diff(covered) == 1).all():
                advice = f" All cover --columns {names[covered[0]]}:{names[covered[-1]]}."
            raise ValueError(f"{axis}, which do not cover {whose} {needed}.{advice}")
    return blocks(features, texts)
