"""Reads a photograph as a viewer would show it."""

import warnings
from pathlib import Path
from typing import IO

import cv2
import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps, UnidentifiedImageError

from paddock_core.errors import InputError, naming
from paddock_core.vision import Image

MAX_MEGAPIXELS = 120
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM")
_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff", ".gif", ".ppm", ".pgm"}
_UNREAD_SUFFIXES = {".heic", ".heif", ".avif"}
# Both black and white ink show on it.
_BEHIND_TRANSPARENT = (128, 128, 128, 255)


def read_image(path: Path) -> Image:
    with naming(path):
        return decode_image(path)


def decode_image(
    source: Path | IO[bytes], most_megapixels: int = MAX_MEGAPIXELS, enough_px: int | None = None
) -> Image:
    """Upright by its EXIF orientation, in 8-bit colour, and with nothing transparent.

    A JPEG is halved, which is much quicker to decode, while each side keeps `enough_px`.
    """
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Pillow.open(source, formats=_FORMATS) as file,
        ):
            if file.width * file.height > most_megapixels * 1e6:
                raise Pillow.DecompressionBombError
            if enough_px:
                file.draft(None, (enough_px, enough_px))
            ImageOps.exif_transpose(file, in_place=True)
            pixels = np.asarray(_opaque(file))
    except UnidentifiedImageError as error:
        raise InputError(f"not an image; expected {', '.join(_FORMATS)}") from error
    except Pillow.DecompressionBombError as error:
        raise InputError(f"the picture is over {most_megapixels} megapixels") from error
    except (OSError, ValueError, SyntaxError) as error:
        cause = getattr(error, "strerror", None) or f"the image is damaged: {error}"
        raise InputError(f"cannot be read: {cause}") from error
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), np.uint8)


def images_in(folder: Path) -> list[Path]:
    """With those that cannot be read, so that they are refused and not overlooked."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in _SUFFIXES | _UNREAD_SUFFIXES and not path.name.startswith(".")
    )


def _opaque(picture: Pillow.Image) -> Pillow.Image:
    if picture.mode.startswith("I"):
        # Pillow's own conversion clips 16-bit grey to white.
        picture = Pillow.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        behind = Pillow.new("RGBA", picture.size, _BEHIND_TRANSPARENT)
        picture = Pillow.alpha_composite(behind, picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")
