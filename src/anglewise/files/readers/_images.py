"""A folder of images with one subfolder a class, or a single image."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from ..._arrays import Array
from ._folders import file_columns
from ._table import Options, Table
from ._variables import matrix_table

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".bmp", ".gif", ".tif", ".tiff", ".webp")


def images_table(folder: Path, files: list[Path], options: Options) -> Table:
    """Grey levels, row by row. The columns beside them are "folder" and "file"."""
    sizes = {}
    for file in files:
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
    skipped = len(files) - len(sizes)
    notes = [f"Skipped {skipped} file(s) that are no images."] if skipped else []
    return replace(matrix_table(stack, file_columns(list(sizes)), "folder"), notes=notes)


def _grey_levels(folder: Path, file: Path, size: tuple[int, int] | None) -> Array:
    try:
        with Image.open(folder / file) as image:
            upright = ImageOps.exif_transpose(image)
            deep = upright.mode.startswith(("I", "F"))
            grey = (upright if deep else upright.convert("RGB")).convert("F")
    except (OSError, ValueError) as error:
        raise ValueError(f"the image {file} is damaged: {error}") from None
    return np.asarray(grey.resize(size, Image.Resampling.LANCZOS) if size else grey)
