"""A folder of images with one subfolder a class, or a single image."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

from ..arrays import Array
from ..text import listed
from ._folders import file_columns
from ._matrix import matrix_table, require_matrix_size
from ._table import Options, Table

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".pgm", ".ppm", ".bmp", ".gif", ".tif", ".tiff", ".webp")

# White is 65,535 in 16 bits and 255 in 8.
_16_TO_8_BITS = 257
# TIFF's tag NewSubfileType.
_SUBFILE_TYPE = 254
# Its bits that mark a page as a thumbnail or as a mask.
_THUMBNAIL_OR_MASK = 0b101
# The decoded image, a copy in colour, one as floats and that one's array take 4 bytes each.
BYTES_A_PIXEL = 16
# A drawing that is lighter than this, of 255, would all but vanish on white.
_WHITE_INK = 240


class _Page(NamedTuple):
    """One sample: an image, or a page of a TIFF, counting from 0."""

    file: Path
    number: int
    n_pixels: int
    depth: int


def images_table(folder: Path, files: list[Path], options: Options) -> Table:
    """Grey levels, row by row. The columns beside them are "folder" and "file"."""
    pages, notes = _survey(folder, files)
    largest = max(pages, key=lambda page: page.n_pixels)
    options.require_size(BYTES_A_PIXEL * largest.n_pixels, f"decoding the image {largest.file}")
    width = options.resize[0] * options.resize[1] if options.resize else pages[0].n_pixels
    require_matrix_size((len(pages), width), options, in_memory=True, what="the images")
    stack, n_transparent = _stack(folder, pages, options.resize)
    if n_transparent:
        notes.append(
            f"Laid {n_transparent:,} transparent image(s) on white, or on black if drawn in white."
        )
    scale, said = _match_depths(stack, pages, options.image_depth)
    table = matrix_table(stack, file_columns([page.file for page in pages]), "folder")
    return replace(table, notes=notes + said, image_depth=scale)


@contextmanager
def _opened(folder: Path, file: Path) -> Iterator[Image.Image]:
    """The image, with errors that name it. The limit on size replaces Pillow's warning."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning),
            # Given a path, Pillow maps the file, and then scrambles a TIFF that is rotated.
            open(folder / file, "rb") as stream,
            Image.open(stream) as image,
        ):
            yield image
    except UnidentifiedImageError:
        if file.suffix.lower() in IMAGE_SUFFIXES:
            raise ValueError(f"the image {file} is damaged.") from None
        raise
    except Image.DecompressionBombError:
        raise ValueError(f"the image {file} has too many pixels to decode. Shrink it.") from None
    except PermissionError:
        raise
    except (OSError, ValueError) as error:
        raise ValueError(f"the image {file} is damaged: {error}") from None


def _survey(folder: Path, files: list[Path]) -> tuple[list[_Page], list[str]]:
    """The samples and notes on what is left out, from the headers alone."""
    pages: list[_Page] = []
    skipped = []
    paged = []
    cut = []
    for file in files:
        try:
            with _opened(folder, file) as image:
                found = _pages(file, image)
                # The further frames of a camera's JPEG are previews.
                if image.format != "MPO" and getattr(image, "n_frames", 1) > len(found):
                    cut.append(file)
        except UnidentifiedImageError:
            skipped.append(file)
            continue
        pages += found
        if len(found) > 1:
            paged.append(file)
    if not pages:
        raise ValueError("the folder holds no images, spectra or Parquet files.")
    notes = {
        f"Skipped {len(skipped):,} file(s) that are no images: {{}}.": skipped,
        "Read one sample from each page of {}. If they are replicates, add --group file.": paged,
        "Left out the later frames, or the thumbnails and pages of another size, of {}.": cut,
    }
    return pages, [note.format(listed(named, 3)) for note, named in notes.items() if named]


def _pages(file: Path, image: Image.Image) -> list[_Page]:
    """The first frame, and those further pages of a TIFF that are of its size."""
    size = image.size
    frames = ImageSequence.Iterator(image) if image.format == "TIFF" else [image]
    return [
        _Page(file, number, size[0] * size[1], depth(frame))
        for number, frame in enumerate(frames)
        if number == 0
        or (frame.size == size and not frame.getexif().get(_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK)
    ]


def _decoded(
    folder: Path, pages: list[_Page], size: tuple[int, int] | None
) -> Iterator[tuple[Array, bool]]:
    for file, of_file in groupby(pages, lambda page: page.file):
        with _opened(folder, file) as image:
            for page in of_file:
                if page.number:
                    image.seek(page.number)
                yield grey_levels(image, size)


def _stack(folder: Path, pages: list[_Page], size: tuple[int, int] | None) -> tuple[Array, int]:
    """The grey levels of all samples, and how many of those had transparent parts."""
    stack: Array = np.empty(0)
    n_transparent = 0
    for row, (grey, transparent) in enumerate(_decoded(folder, pages, size)):
        if row == 0:
            # The size in the header is the one before the image is turned upright.
            stack = np.empty((len(pages), *grey.shape), dtype=np.float32)
        if grey.shape != stack.shape[1:]:
            raise ValueError(
                f"{pages[row].file} is {grey.shape[1]} × {grey.shape[0]} pixels, but "
                f"{pages[0].file} is {stack.shape[2]} × {stack.shape[1]}. "
                "Give all one size with --resize WIDTHxHEIGHT."
            )
        stack[row] = grey
        n_transparent += transparent
    return stack, n_transparent


def _match_depths(stack: Array, pages: list[_Page], of_model: int | None) -> tuple[int, list[str]]:
    """Bring the images to a model's scale, or else to the coarsest among them. Give that scale."""
    depths = np.array([page.depth for page in pages])
    wanted = of_model or int(depths.min())
    others = np.flatnonzero(depths != wanted)
    if not others.size:
        deep = "Read 16-bit grey levels, which run to 65,535 and not to 255."
        return wanted, [deep] if wanted == 16 else []
    if wanted == 32 or 32 in depths:
        page = pages[others[depths[others].argmax()]]
        whose = "the model's images have" if of_model else f"{pages[depths.argmin()].file} has"
        raise ValueError(
            f"{page.file} has {page.depth} bits a pixel, and {whose} {wanted}. Images of 32 bits "
            "have no fixed white, so there is no exact conversion. Save them all alike."
        )
    for row in others:
        stack[row] = stack[row] / _16_TO_8_BITS if wanted == 8 else stack[row] * _16_TO_8_BITS
    return wanted, [
        f"Scaled {len(others):,} image(s) of {depths[others[0]]} bits to the range of {wanted} "
        f"bits, 0 to {2**wanted - 1:,}."
    ]


def depth(image: Image.Image) -> int:
    """The bits of the grey levels: 8, 16, or 32 for those that have no fixed level of white."""
    # Pillow gives a PGM of more than 8 bits as 32-bit integers, scaled to 65,535.
    if image.mode.startswith("I;16") or (image.mode == "I" and image.format in ("PPM", "PNG")):
        return 16
    return 32 if image.mode.startswith(("I", "F")) else 8


def grey_levels(image: Image.Image, size: tuple[int, int] | None) -> tuple[Array, bool]:
    """The upright image at the size asked for, and whether any of it was transparent."""
    deep = depth(image) > 8
    image = ImageOps.exif_transpose(image) or image
    transparent = False
    if not deep and image.has_transparency_data:
        image = image.convert("RGBA")
        transparent = image.getchannel("A").getextrema()[0] != 255
        if transparent:
            image = _on_backdrop(image)
    if not deep and image.mode not in ("L", "RGB"):
        image = image.convert("RGB")
    image = image.convert("F")
    return np.asarray(image.resize(size, Image.Resampling.LANCZOS) if size else image), transparent


def _on_backdrop(image: Image.Image) -> Image.Image:
    """The image on white, or on black if what is drawn is itself white."""
    alpha = image.getchannel("A")
    ink = np.array(image.convert("L").histogram(alpha))
    is_white = ink @ np.arange(256) > _WHITE_INK * ink.sum()
    backdrop = Image.new("RGB", image.size, "black" if is_white else "white")
    backdrop.paste(image, mask=alpha)
    return backdrop
