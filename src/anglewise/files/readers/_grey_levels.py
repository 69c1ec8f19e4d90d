"""The grey levels of one image, as a viewer would show it."""

import numpy as np
from PIL import Image, ImageOps

from ..._arrays import Array

# The decoded image, a copy in colour, one as floats and that one's array take 4 bytes each.
BYTES_A_PIXEL = 16
# A drawing that is lighter than this, of 255, would all but vanish on white.
_WHITE_INK = 240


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
        if transparent := image.getchannel("A").getextrema()[0] != 255:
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
