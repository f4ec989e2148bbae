"""What an array's axes and values mean, and the view that tells the library."""

from __future__ import annotations

import ctypes
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._cuda import DEVICE_CUDA, CudaArray
from ._errors import ArgumentError, LimitError, OptionError
from ._native import View

Pixels: TypeAlias = "NDArray[Any] | CudaArray"

ARRAY_KEYWORDS = ("layout", "channels", "value_range")

# The transposition that puts each layout's axes in the order N, H, W, C.
_LAYOUTS = {
    "HW": (0, 1),
    "HWC": (0, 1, 2),
    "CHW": (1, 2, 0),
    "NHW": (0, 1, 2),
    "NHWC": (0, 1, 2, 3),
    "NCHW": (0, 2, 3, 1),
}
# Name: SACCADE_FORMAT_*, and the number of channels.
_FORMATS = {
    "gray": (1, 1),
    "rgb": (2, 3),
    "bgr": (3, 3),
    "rgba": (4, 4),
    "bgra": (5, 4),
    "rgbx": (6, 4),
    "bgrx": (7, 4),
}
_USUAL_CHANNELS = {1: "gray", 3: "rgb", 4: "rgba"}
_UINT8 = np.dtype(np.uint8)
_TYPES: dict[np.dtype[Any], int] = {_UINT8: 1, np.dtype(np.uint16): 2, np.dtype(np.float32): 3}
_VIEW_SIZE = ctypes.sizeof(View)


def _only_layout(shape: tuple[int, ...], expect_grey: bool) -> str:
    if len(shape) == 2:
        return "HW"
    if len(shape) not in (3, 4):
        raise ArgumentError(
            f"an array of shape {shape} is not an image; pass 2 or 3 axes for one, 4 for a batch, "
            "or an encoded file as bytes"
        )
    batch = "N" * (len(shape) - 3)
    first, last = shape[-3] in _USUAL_CHANNELS, shape[-1] in _USUAL_CHANNELS
    if first and last:
        raise ArgumentError(
            f"an array of shape {shape} could have its channels first or last; pass "
            f'layout="{batch}CHW" or layout="{batch}HWC"'
        )
    if last:
        return batch + "HWC"
    if expect_grey and not batch:
        if shape[-1] == 2:
            raise ArgumentError(
                f"an array of shape {shape} could be grey with alpha, which must be passed as a "
                'Pillow image or as RGBA; for a batch of grey images, pass layout="NHW"'
            )
        if not first:
            return "NHW"
        raise ArgumentError(
            f"an array of shape {shape} could be one image or a batch of grey ones; pass "
            'layout="CHW" or layout="NHW"'
        )
    if not batch and shape[0] not in (1, 3):
        planar = ', or layout="CHW" for one RGBA image' if first else ""
        raise ArgumentError(
            f"an array of shape {shape} could be a batch of grey images; if so, pass "
            f'layout="NHW"{planar}. One image has 1, 3 or 4 channels'
        )
    if not first:
        raise ArgumentError(f"a batch of shape {shape} has no axis of 1, 3 or 4 channels")
    return batch + "CHW"


def arrange(array: Pixels, layout: str | None, expect_grey: bool = False) -> tuple[Pixels, bool]:
    """A view with its channels last, and whether it is a batch."""
    if layout is None:
        layout = _only_layout(array.shape, expect_grey)
    elif layout not in _LAYOUTS:
        raise ArgumentError(f"layout must be one of {', '.join(_LAYOUTS)}, not {layout!r}")
    elif len(layout) != len(array.shape):
        raise ArgumentError(f'layout="{layout}" does not fit an array of shape {array.shape}')
    if "CH" in layout:
        array = array.transpose(_LAYOUTS[layout])
    if "C" not in layout:
        array = array.with_one_channel() if isinstance(array, CudaArray) else array[..., None]
    return array, layout[0] == "N"


def item_of(batch: Pixels, index: int) -> Pixels:
    return batch.item(index) if isinstance(batch, CudaArray) else batch[index]


def _ends(value_range: Any) -> tuple[float, float]:
    try:
        black, white = value_range
        return float(black), float(white)
    except (TypeError, ValueError, OverflowError):
        raise OptionError(
            f"value_range must be (black, white), such as (0, 1), not {value_range!r}"
        ) from None


def in_library_type(array: Pixels, value_range: Any) -> tuple[Pixels, float, float]:
    """The samples as a type that the library reads, and the values of black and white."""
    dtype = array.dtype
    if value_range is None and dtype == _UINT8:
        return array, 0, 255
    if dtype.kind not in "biuf":
        raise OptionError(f"pixels must be real numbers, not {dtype}")
    if value_range is None and dtype.kind != "b":
        usual = "(0, 1)" if dtype.kind == "f" else "(0, 65535)"
        raise ArgumentError(
            f"{dtype} pixels have no fixed range; pass the values of black and white, such as "
            f"value_range={usual} or value_range=(0, 255), or pass uint8"
        )
    black, white = (0, 1) if value_range is None else _ends(value_range)
    if dtype not in _TYPES or (dtype == _UINT8 and (black, white) != (0, 255)):
        if isinstance(array, CudaArray):
            raise ArgumentError("a CUDA tensor of uint8 runs from 0 to 255; pass tensor.float()")
        array = array.astype(np.float32)
    return array, black, white


def view_of(array: Pixels, channels: str | None, black: float, white: float) -> View:
    """Describes an array of height x width x channels, which must outlive the view."""
    height, width, depth = array.shape
    if channels is None:
        channels = _USUAL_CHANNELS.get(depth)
        if channels is None:
            raise ArgumentError(f"an image has 1, 3 or 4 channels, not {depth}")
    elif channels not in _FORMATS:
        raise ArgumentError(f"channels must be one of {', '.join(_FORMATS)}, not {channels!r}")
    form, expected = _FORMATS[channels]
    if depth != expected:
        raise ArgumentError(f'channels="{channels}" does not fit an image with {depth} channels')
    if (width | height) >> 31:
        raise LimitError(f"an image of {width} x {height} pixels is too large")
    place = (DEVICE_CUDA, array.address) if isinstance(array, CudaArray) else (0, array.ctypes.data)
    kind = _TYPES[array.dtype]
    return View(_VIEW_SIZE, form, kind, *place, width, height, *array.strides, black, white)
