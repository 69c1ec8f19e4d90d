"""A folder of images with one subfolder a class, or a single image."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..._arrays import Array
from ._table import Options, Table
from ._variables import matrix_table

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".bmp", ".gif", ".tif", ".tiff", ".webp")


def images_table(path: Path, options: Options) -> Table:
    """Grey levels, row by row. The columns beside them are "folder" and "file"."""
    folder, found = (path, path.rglob("*")) if path.is_dir() else (path.parent, iter([path]))
    files = [file.relative_to(folder) for file in found if file.is_file()]
    sizes = {}
    for file in sorted(files, key=_natural_order):
        if not any(part.startswith(".") for part in file.parts):
            try:
                with Image.open(folder / file) as image:
                    sizes[file] = image.size
            except UnidentifiedImageError:
                if file.suffix.lower() in IMAGE_SUFFIXES:
                    raise ValueError(f"the image {file} is damaged.") from None
    if not sizes:
        raise ValueError("the folder holds no images.")
    width, height = options.resize or next(iter(sizes.values()))
    options.require_size(8 * len(sizes) * width * height, "the images")
    stack = np.empty((len(sizes), height, width), dtype=np.float32)
    for pixels, file in zip(stack, sizes, strict=True):
        grey = _grey_levels(folder, file, options.resize)
        if grey.shape != pixels.shape:
            raise ValueError(
                f"{file} is {grey.shape[1]} × {grey.shape[0]} pixels, but {next(iter(sizes))} is "
                f"{width} × {height}. Give all one size with --resize WIDTHxHEIGHT."
            )
        pixels[:] = grey
    sides = {
        "folder": np.array([file.parts[0] if len(file.parts) > 1 else "" for file in sizes]),
        "file": np.array([file.as_posix() for file in sizes]),
    }
    skipped = len(files) - len(sizes)
    notes = [f"Skipped {skipped} file(s) that are hidden or no images."] if skipped else []
    return replace(matrix_table(stack, sides, "folder"), notes=notes)


def _grey_levels(folder: Path, file: Path, size: tuple[int, int] | None) -> Array:
    try:
        with Image.open(folder / file) as image:
            upright = ImageOps.exif_transpose(image)
            deep = upright.mode.startswith(("I", "F"))
            grey = (upright if deep else upright.convert("RGB")).convert("F")
    except (OSError, ValueError) as error:
        raise ValueError(f"the image {file} is damaged: {error}") from None
    return np.asarray(grey.resize(size, Image.Resampling.LANCZOS) if size else grey)


def _natural_order(file: Path) -> list[str | int]:
    """So that 2.png comes before 10.png."""
    parts = re.split(r"([0-9]+)", file.as_posix())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)]
