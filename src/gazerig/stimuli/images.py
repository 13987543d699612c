"""Reading images. The presentation and the saliency models both see these very pixels."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from gazerig.core.arrays import Pixels
from gazerig.core.errors import GazerigError

MAX_IMAGE_MEGAPIXELS = 120
MID_GREY = (128, 128, 128)
_SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
_STRIP_ROWS = 64


def read_image(
    path: Path, background: tuple[int, int, int] = MID_GREY, enough_px: int | None = None
) -> Pixels:
    """An image as (height, width, 3) RGB: upright, 8 bits deep, and laid over `background`.

    For a preview, `enough_px` lets a JPEG come sooner and smaller, with no side under that.
    """
    with _opened(path) as image:
        if enough_px:
            image.draft(None, (enough_px, enough_px))
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "F":
            raise GazerigError(
                f"{path} holds floating-point values, which state no black and white. "
                "Save it with 8 or 16 bits a channel."
            )
        if image.mode.startswith("I"):
            # Pillow would clip 16-bit grey at 255 rather than scale it.
            image = Image.fromarray(
                np.rint(np.asarray(image).clip(0, 65535) / 257).astype(np.uint8)
            )
        if image.has_transparency_data:
            backdrop = Image.new("RGBA", image.size, background)
            image = Image.alpha_composite(backdrop, image.convert("RGBA"))
        return _as_array(image if image.mode == "RGB" else image.convert("RGB"))


def _as_array(image: Image.Image) -> Pixels:
    """In strips, since Pillow would copy a whole photograph three times."""
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, _STRIP_ROWS):
        bottom = min(top + _STRIP_ROWS, image.height)
        pixels[top:bottom] = np.asarray(image.crop((0, top, image.width, bottom)))
    return pixels


def image_size(path: Path) -> tuple[int, int]:
    """The width and height that `read_image` would give, from the file's header."""
    with _opened(path) as image:
        width, height = image.size
        # Pillow reports a TIFF's size upright already.
        orientation = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation)
        return (height, width) if orientation in _SIDEWAYS_ORIENTATIONS else (width, height)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = GazerigError(
        f"{path} has more than {MAX_IMAGE_MEGAPIXELS} megapixels. Reduce it to the screen's size."
    )
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_IMAGE_MEGAPIXELS * 1e6:
                raise too_large
            yield image
    except FileNotFoundError:
        raise GazerigError(f"{path} was not found. Check the path.") from None
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        raise GazerigError(f"{path} is not an image. Save it as PNG or JPEG.") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise GazerigError(f"{path} cannot be read ({error}). Copy or save it again.") from None
