"""A batch of images as the arrays of handles that a model takes."""

from __future__ import annotations

from collections import deque
from ctypes import Array, addressof, byref, c_void_p, sizeof
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from ._arrays import Pixels, in_library_type, item_of, view_of
from ._cuda import CudaArray
from ._handle import Pointer
from ._image import Images, image_shape
from ._native import lib

# A long batch goes to the library in parts, so that its files are never all decoded at once.
_PART_IMAGES, _PART_PIXELS = 1024, 1 << 26
_SMALL_SAMPLES = 1 << 14


class Part(NamedTuple):
    """Some images of a batch, from its `first` on."""

    first: int
    handles: Array[c_void_p]
    owner: object


class _Stack:
    """The images of a batch array, with no Python object for each."""

    def __init__(self, count: int) -> None:
        self.handles = handles = (c_void_p * count)()
        self._destroy: Any = partial(deque, map(lib.saccade_image_destroy, handles), 0)

    __del__ = property(attrgetter("_destroy"))  # as in Pointer

    def open(self, pixels: Pixels, keywords: dict[str, Any]) -> int:
        """Opens the images in order, up to the first bad one, and returns how many."""
        self._pixels, black, white = in_library_type(pixels, keywords.get("value_range"))
        view = view_of(item_of(self._pixels, 0), keywords.get("channels"), black, white)
        create, described, stride = (
            lib.saccade_image_from_view,
            byref(view),
            self._pixels.strides[0],
        )
        data, slot, slot_size = view.data, addressof(self.handles), sizeof(c_void_p)
        for index in range(len(self.handles)):
            view.data = data + index * stride
            if create(described, slot + index * slot_size):
                return index
        return len(self.handles)


def _stacked(images: Images, pixels: Pixels, first: int, most: int) -> Part:
    count = min(most, images.count - first)
    if isinstance(pixels, CudaArray):
        pixels = pixels._replace(address=pixels.item(first).address)
    else:
        pixels = pixels[first : first + count]
    stack = _Stack(count)
    opened = stack.open(pixels, images.keywords)
    if opened < count:
        images.open(first + opened)  # raises, and names the image
    return Part(first, stack.handles, stack)


def _one_by_one(images: Images, first: int, most: int) -> Part:
    opened: list[Pointer] = []
    pixels = 0
    for index in range(first, images.count):
        opened.append(images.open(index))
        if index + 1 == images.count:
            break
        height, width = image_shape(opened[-1])
        pixels += height * width
        if len(opened) == most or pixels >= _PART_PIXELS or images.ends_long_run(index):
            break
    handles = (c_void_p * len(opened))(*[image._as_parameter_ for image in opened])
    return Part(first, handles, opened)


def open_part(images: Images, first: int, max_batch: int) -> Part:
    """As many images as are worth holding at once."""
    pixels, most = images.stack, min(_PART_IMAGES, max_batch)
    if pixels is None or not all(pixels.shape):
        return _one_by_one(images, first, most)
    # Only a host array may be copied as it is opened.
    if isinstance(pixels, CudaArray) or pixels.size <= images.count * _SMALL_SAMPLES:
        return _stacked(images, pixels, first, most)
    return _one_by_one(images, first, most)
