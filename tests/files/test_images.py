import struct
import zlib

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import anglewise as aw

PIXELS = np.random.default_rng(0).integers(256, size=(3, 4, 6), dtype=np.uint8)
ROWS = PIXELS.reshape(3, -1)
IMAGES = [Image.fromarray(pixels) for pixels in PIXELS]
ORIENTATION = 274


def save(image, path, **options):
    path.parent.mkdir(exist_ok=True)
    image.copy().save(path, **options)
    return path


def blank_png(path, side):
    """A PNG that declares its size, and has too few pixels to be decoded."""
    content = bytearray(save(Image.new("L", (1, 1)), path).read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
@pytest.mark.parametrize(("ink", "expected"), [(0, 255 - ROWS[0]), (255, ROWS[0])])
def test_a_drawing_on_a_transparent_ground_can_be_seen(tmp_path, mode, ink, expected):
    drawing = Image.merge("LA", [Image.new("L", (6, 4), ink), IMAGES[0]]).convert(mode)
    data = aw.read(save(drawing, tmp_path / "a.png"), label=False)
    assert data.X[0].tolist() == expected.tolist()
    assert "1 transparent" in data.notes[0]


def test_a_transparent_colour_of_a_palette(tmp_path):
    drawing = Image.frombytes("P", (2, 1), bytes([0, 1]))
    drawing.putpalette([0] * 6)
    path = save(drawing, tmp_path / "a.png", transparency=0)
    assert aw.read(path, label=False).X.tolist() == [[255, 0]]


def test_an_alpha_channel_that_hides_nothing_changes_nothing(tmp_path):
    data = aw.read(save(IMAGES[0].convert("RGBA"), tmp_path / "a.png"), label=False)
    assert data.X[0].tolist() == ROWS[0].tolist()
    assert "transparent" not in " ".join(data.notes)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_16_bits_are_scaled_only_beside_8(tmp_path, suffix):
    deep = PIXELS[0].astype(np.uint16) * 257
    save(
        Image.fromarray(deep.astype("i4") if suffix == "pgm" else deep), tmp_path / f"a/0.{suffix}"
    )
    assert aw.read(tmp_path).X[0].tolist() == deep.ravel().tolist()
    save(IMAGES[1], tmp_path / "b/0.png")
    data = aw.read(tmp_path)
    assert data.X.tolist() == ROWS[:2].tolist()
    assert "Scaled 1 image" in data.notes[0]


def test_floats_beside_8_bits_are_refused(tmp_path):
    save(IMAGES[0].convert("F"), tmp_path / "a/0.tif")
    save(IMAGES[1], tmp_path / "b/0.png")
    with pytest.raises(ValueError, match=r"a/0\.tif has 32 bits a pixel, and b/0\.png has 8"):
        aw.read(tmp_path)


def test_files_of_several_kinds_beside_each_image(tmp_path):
    for k, image in enumerate(IMAGES):
        for suffix in (".xmp", ".dng", ".txt"):
            save(image, tmp_path / f"a/{k}.png").with_suffix(suffix).write_text("1 2 3")
    assert aw.read(tmp_path).X.tolist() == ROWS.tolist()


def test_each_page_of_a_tiff_is_a_sample_but_no_thumbnail_is(tmp_path):
    later = [IMAGES[1].resize((3, 2)), IMAGES[1]]
    save(IMAGES[0], tmp_path / "a/0.tif", save_all=True, append_images=later)
    save(IMAGES[2], tmp_path / "b/0.gif", save_all=True, append_images=IMAGES[:1])
    data = aw.read(tmp_path, group="file")
    assert (data.X.tolist(), data.y.tolist()) == (ROWS.tolist(), list("aab"))
    assert data.groups.tolist() == ["a/0.tif", "a/0.tif", "b/0.gif"]
    assert 'each page of "a/0.tif"' in data.notes[0]
    assert data.notes[1].endswith('"a/0.tif", "b/0.gif".')


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_photos_are_turned_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    lying = Image.fromarray(np.rot90(PIXELS[0]))
    save(
        lying, tmp_path / f"a/0.{suffix}", exif=exif, **{"quality": 100} if suffix == "jpg" else {}
    )
    save(IMAGES[1], tmp_path / "b/0.png")
    np.testing.assert_allclose(aw.read(tmp_path).X, ROWS[:2], atol=2)


def test_a_linked_class_folder_and_a_file_of_metadata(tmp_path):
    save(IMAGES[1], tmp_path / "elsewhere/0.png")
    (folder := tmp_path / "images").mkdir()
    save(IMAGES[0], folder / "a/0.png")
    (folder / "b").symlink_to(tmp_path / "elsewhere")
    pd.DataFrame({"file_name": ["a/0.png"], "size": [1]}).to_parquet(folder / "metadata.parquet")
    data = aw.read(folder)
    assert (data.X.tolist(), data.y.tolist()) == (ROWS[:2].tolist(), ["a", "b"])
    assert '"metadata.parquet"' in data.notes[0]


def test_a_huge_image_is_refused_before_it_is_decoded_for_resizing(tmp_path):
    with pytest.raises(ValueError, match=r"a\.png would take .* over the limit of 0\.1 GB"):
        aw.read(blank_png(tmp_path / "a.png", 13_000), resize=(8, 8), max_gb=0.1)
    with pytest.raises(ValueError, match=r"a\.png has too many pixels"):
        aw.read(blank_png(tmp_path / "a.png", 20_000), resize=(8, 8))
