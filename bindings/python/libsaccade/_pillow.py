"""Pillow's images, read as the library reads the files that they came from."""

from __future__ import annotations

import struct
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import OptionError

_ORIENTATION_TAG = 0x0112
_UPRIGHT = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}
_WITH_ALPHA = ("RGBA", "RGBa", "LA", "La", "PA")


def is_pillow_image(value: object) -> bool:
    """Never imports Pillow: whoever holds such an image has done so."""
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(value, pillow.Image)


def _upright(image: Any) -> Any:
    """Not ImageOps.exif_transpose, which also obeys XMP, as the library's decoders do not."""
    pillow = sys.modules["PIL.Image"]
    exif = pillow.Exif()
    try:
        exif.load(image.info.get("exif", b""))
        turn = _UPRIGHT.get(exif.get(_ORIENTATION_TAG))
    except (SyntaxError, struct.error):  # damaged EXIF gives no orientation
        return image
    return image.transpose(pillow.Transpose[turn]) if turn else image


def pillow_pixels(image: Any, value_range: Any) -> tuple[NDArray[Any], Any]:
    """An upright array of height x width x channels, and its range if it is not of bytes."""
    image.load()
    mode, transparent = image.mode, image.info.get("transparency")
    # Before version 10.3, Pillow opens a 16-bit grey PNG as "I".
    sixteen_bits = mode.startswith("I;16") or (mode == "I" and image.format in ("PNG", "PPM"))
    image = _upright(image)
    if mode[0] in "IF":
        if value_range is None and sixteen_bits:
            value_range = (0, 65535)
        grey = np.asarray(image)
        if transparent is not None and value_range is not None:
            grey = np.where(grey == transparent, value_range[1], grey)
        return grey[..., None], value_range
    if value_range is not None:
        raise OptionError(f"value_range does not apply to a Pillow image of mode {mode}")
    if mode == "La":
        image = image.convert("LA")
    palette_alpha = mode == "P" and image.palette and image.palette.mode == "RGBA"
    if mode in _WITH_ALPHA or palette_alpha or transparent is not None:
        wanted = "RGBA"
    else:
        wanted = "L" if mode in ("1", "L") else "RGB"
    return np.atleast_3d(np.asarray(image if mode == wanted else image.convert(wanted))), None
