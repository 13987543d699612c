import numpy as np
import pytest
from PIL import Image

from gazerig.core.errors import GazerigError
from gazerig.stimuli.images import image_size, read_image

RGB = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
GREY = RGB[..., 0]
# How a viewer turns the stored pixels, by EXIF orientation.
UPRIGHT = {
    1: RGB,
    2: RGB[:, ::-1],
    3: RGB[::-1, ::-1],
    4: RGB[::-1],
    5: RGB.swapaxes(0, 1),
    6: np.rot90(RGB, -1),
    7: RGB[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(RGB),
}


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", UPRIGHT)
def test_exif_orientation(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(RGB).save(path, exif=exif, lossless=True)
    assert np.array_equal(read_image(path), UPRIGHT[orientation])
    assert image_size(path) == UPRIGHT[orientation].shape[1::-1]


@pytest.mark.parametrize("orientation", UPRIGHT)
def test_a_jpegs_preview_is_smaller_and_still_upright(tmp_path, orientation):
    path, exif = tmp_path / "a.jpg", Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(GREY.repeat(32, 0).repeat(32, 1)).save(path, exif=exif, quality=100)
    preview = read_image(path, enough_px=70)  # at half size, which is more than one strip
    assert np.array_equal(preview, UPRIGHT[orientation][..., [0] * 3].repeat(16, 0).repeat(16, 1))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".pgm"])
@pytest.mark.parametrize("stored", [GREY, GREY.astype(np.uint16) * 257], ids=["8", "16"])
def test_grey_of_either_depth(tmp_path, suffix, stored):
    Image.fromarray(stored).save(tmp_path / f"a{suffix}")
    assert np.array_equal(read_image(tmp_path / f"a{suffix}"), np.dstack([GREY] * 3))


def test_alpha_shows_the_background(tmp_path):
    rgba = np.array([[[200, 0, 0, 255], [200, 0, 0, 0], [200, 0, 0, 128]]], np.uint8)
    Image.fromarray(rgba).save(tmp_path / "a.png")
    shown = read_image(tmp_path / "a.png", (0, 100, 0))
    assert shown.tolist() == [[[200, 0, 0], [0, 100, 0], [100, 50, 0]]]


def test_palette_with_a_transparent_entry(tmp_path):
    image = Image.new("P", (2, 1))
    image.putpalette([255, 0, 0, 0, 0, 255])
    image.putdata([0, 1])
    image.save(tmp_path / "a.png", transparency=0)
    assert read_image(tmp_path / "a.png").tolist() == [[[128, 128, 128], [0, 0, 255]]]


def test_bad_files_are_named(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "whole.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "whole.png").read_bytes()[:80])
    (tmp_path / "text.png").write_bytes(b"no picture")
    (tmp_path / "vast.pgm").write_bytes(b"P5 12000 12000 255 ")
    causes = {
        "cut.png": "cannot",
        "text.png": "not an",
        "vast.pgm": "megapixels",
        "no.png": "found",
    }
    for name, cause in causes.items():
        with pytest.raises(GazerigError, match=f"{name}.*{cause}"):
            read_image(tmp_path / name)
