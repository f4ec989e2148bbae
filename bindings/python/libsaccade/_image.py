"""Images, from everything that a caller may pass as one."""

from __future__ import annotations

import os
from collections.abc import Sequence
from ctypes import byref, c_size_t, string_at
from itertools import takewhile
from typing import IO, TYPE_CHECKING, Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _options
from ._arrays import ARRAY_KEYWORDS, Pixels, arrange, in_library_type, item_of, view_of
from ._cuda import DEFAULT_STREAM, CudaArray, export, is_on_cuda
from ._errors import ArgumentError, Error, OptionError, check
from ._handle import Handle, Pointer
from ._native import lib
from ._pillow import is_pillow_image, pillow_pixels
from ._values import Path, as_array, c_int32, c_text

if TYPE_CHECKING:
    from numpy.typing import DTypeLike


class Tensor(Protocol):
    def __dlpack_device__(self) -> Any: ...


class ArrayInterface(Protocol):
    """NumPy's arrays and Pillow's images."""

    @property
    def __array_interface__(self) -> Any: ...


ImageLike: TypeAlias = "Image | Path | bytes | bytearray | IO[bytes] | ArrayInterface | Tensor"
BatchLayout: TypeAlias = Literal["NHW", "NHWC", "NCHW"]

_FILTERS = {"lanczos": 1, "bilinear": 2, "bicubic": 3}
_ENCODED = (str, os.PathLike, bytes, bytearray, memoryview)
_LOADABLE = (str, os.PathLike, bytes)
_FILES_AT_ONCE = 256


class Image(Handle[Pointer]):
    """A picture as the library sees it: upright 8-bit RGB, with transparency over white.

    `source` is a path, a file's bytes, an open file, a Pillow image, an array or a DLPack tensor.
    An array of uint8 is borrowed, whatever its strides, so it must not change during a call. So is
    a CUDA tensor, which only a model, chain or selector on its GPU can read.

    Arrays take `layout` ("HW", "HWC" or "CHW"), `channels` ("gray", "rgb", "bgr", "rgba", "bgra",
    "rgbx" or "bgrx") and `value_range` (black, white). Files take `max_pixels`. Every function
    that takes an image takes these sources and keywords too.
    """

    def __init__(self, source: ImageLike, **keywords: Any) -> None:
        self._held = open_image(source, keywords)

    @classmethod
    def _of(cls, pointer: Pointer) -> Image:
        image = cls.__new__(cls)
        image._held = pointer
        return image

    @property
    def width(self) -> int:
        """In pixels."""
        return image_shape(self._open())[1]

    @property
    def height(self) -> int:
        """In pixels."""
        return image_shape(self._open())[0]

    def to_array(self) -> NDArray[np.uint8]:
        """A new array of height x width x 3. `numpy.asarray(image)` gives the same."""
        pointer = self._open()
        rgb = np.empty((*image_shape(pointer), 3), np.uint8)
        check(lib.saccade_image_read(pointer, rgb.ctypes.data, rgb.size))
        return rgb

    def to_png(self) -> bytes:
        """The picture as a PNG file's bytes."""
        image, size = self._open(), c_size_t()
        png = Pointer(
            lib.saccade_bytes_destroy,
            lambda out: lib.saccade_image_encode_png(image, out, byref(size)),
        )
        return string_at(png._as_parameter_, size.value)

    def resize(self, width: int, height: int, filter: str = "bicubic") -> Image:
        """A new image with the pixels that Pillow gives: "bilinear", "bicubic" or "lanczos"."""
        if filter not in _FILTERS:
            raise ArgumentError(f"filter must be one of {', '.join(_FILTERS)}, not {filter!r}")
        size = c_int32(width, "width"), c_int32(height, "height")
        return Image._of(new_image(lib.saccade_image_resize, self._open(), *size, _FILTERS[filter]))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ArgumentError("an Image gives only copies of its pixels")
        return np.asarray(self.to_array(), dtype)

    def _repr_png_(self) -> bytes | None:
        return None if self.closed else self.to_png()

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"{self.width}x{self.height}"
        return f"<libsaccade.Image {state}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_rgb, (self.to_array(),)


def _from_rgb(rgb: NDArray[np.uint8]) -> Image:
    return Image(rgb, layout="HWC")


def new_image(create: Any, *arguments: object) -> Pointer:
    return Pointer(lib.saccade_image_destroy, create, *arguments)


def image_shape(image: Pointer) -> tuple[int, int]:
    return lib.saccade_image_height(image), lib.saccade_image_width(image)


def take_image_keywords(keywords: dict[str, Any]) -> dict[str, Any]:
    """Removes and returns the keywords that say how to read images."""
    if not keywords:
        return {}
    taken = _options.take(keywords, _options.IMAGE)
    taken.update((name, keywords.pop(name)) for name in ARRAY_KEYWORDS if name in keywords)
    return taken


def _refuse_others(keywords: dict[str, Any], allowed: Sequence[str], kind: str) -> None:
    for name, value in keywords.items():
        if name in allowed or (value is None and name in (*ARRAY_KEYWORDS, *_options.OPTIONS)):
            continue
        if name in ARRAY_KEYWORDS:
            raise OptionError(f"'{name}' is for arrays, and does not apply to {kind}")
        _options.create(kind, 0, **{name: value})  # raises


def from_array(pixels: Pixels, channels: str | None = None, value_range: Any = None) -> Pointer:
    """An image of an array of height x width x channels."""
    pixels, black, white = in_library_type(pixels, value_range)
    view = view_of(pixels, channels, black, white)
    image = Pointer(lib.saccade_image_destroy, lib.saccade_image_from_view, byref(view))
    if isinstance(pixels, CudaArray) or pixels.itemsize == 1:  # the others have been converted
        image.borrowed = pixels
    return image


def _file_options(keywords: dict[str, Any]) -> Pointer:
    keywords = dict(keywords)
    options = _options.shared("a file", _options.IMAGE, _options.take(keywords, _options.IMAGE))
    _refuse_others(keywords, (), "a file")
    return options


def _decode(source: Any, keywords: dict[str, Any]) -> Pointer:
    options = _file_options(keywords)
    if isinstance(source, str | os.PathLike):
        return new_image(lib.saccade_image_load, c_text(source), options)
    data = source if isinstance(source, _ENCODED) else source.read()
    if isinstance(data, str):
        raise OptionError('the file is open as text; open it with mode "rb"')
    data = bytes(data)  # type: ignore[arg-type]
    return new_image(lib.saccade_image_decode, data, len(data), options)


def _is_array(source: object) -> bool:
    if isinstance(source, np.ndarray):
        return True
    if isinstance(source, memoryview):
        return source.ndim > 1
    if isinstance(source, (*_ENCODED, Image)) or is_pillow_image(source):
        return False
    return any(hasattr(source, name) for name in ("__dlpack__", "__array_interface__", "__array__"))


def _arranged(
    source: object, keywords: dict[str, Any], stream: int, expect_grey: bool = False
) -> tuple[Pixels, bool]:
    if keywords:
        _refuse_others(keywords, ARRAY_KEYWORDS, "an array")
    pixels = export(source, stream) if is_on_cuda(source) else as_array(source)
    return arrange(pixels, keywords.get("layout"), expect_grey)


def open_image(source: Any, keywords: dict[str, Any], stream: int = DEFAULT_STREAM) -> Pointer:
    """One image from any source. Pixels on a GPU are ready on `stream`."""
    if _is_array(source):
        pixels, is_batch = _arranged(source, keywords, stream)
        if is_batch:
            raise ArgumentError("this takes one image, not a batch; pass batch[i]")
        return from_array(pixels, keywords.get("channels"), keywords.get("value_range"))
    if isinstance(source, Image):
        _refuse_others(keywords, (), "an Image")
        image = source._open()
        if isinstance(image.borrowed, CudaArray):
            image.borrowed.make_ready(stream)
        return image
    if is_pillow_image(source):
        _refuse_others(keywords, ("value_range",), "a Pillow image")
        pixels, value_range = pillow_pixels(source, keywords.get("value_range"))
        return from_array(pixels, None, value_range)
    if isinstance(source, _ENCODED) or hasattr(source, "read"):
        return _decode(source, keywords)
    raise OptionError(
        f"{type(source).__name__} is not an image; pass a path, bytes, a Pillow image, an array or "
        "a tensor, or a list of these where a batch is allowed"
    )


class Images:
    """One image or a batch. Each is opened when it is asked for, which bounds the memory."""

    __slots__ = (
        "_arranged",
        "_loader",
        "_model",
        "_queued",
        "_sources",
        "_stream",
        "count",
        "is_batch",
        "keywords",
        "stack",
    )
    _loader: Pointer
    _sources: Any

    def __init__(
        self, source: Any, keywords: dict[str, Any], stream: int, expect_grey: bool = False
    ) -> None:
        self.keywords, self._stream = keywords, stream
        self._arranged = not isinstance(source, list) and _is_array(source)
        if self._arranged:
            source, self.is_batch = _arranged(source, keywords, stream, expect_grey)
        else:
            self.is_batch = isinstance(source, Sequence) and not isinstance(source, _ENCODED)
        self._sources = source if self.is_batch else (source,)
        self.stack: Pixels | None = source if self._arranged and self.is_batch else None
        self.count: int = len(self._sources) if self.stack is None else self.stack.shape[0]
        self._model: tuple[Any, Pointer] | None = None
        self._queued = range(0)

    def load_files_for(self, create_loader: Any, weights: Pointer) -> None:
        """Has files decoded on a model's threads and shrunk for it. Open the images in order."""
        # Other sequences may do work for each item, so they are not read ahead.
        if isinstance(self._sources, list | tuple):
            self._model = create_loader, weights

    def ends_long_run(self, index: int) -> bool:
        """Whether enough files have been decoded, up to this one, to run the model on them."""
        return len(self._queued) == _FILES_AT_ONCE and index == self._queued[-1]

    def _queue_files(self, first: int, model: tuple[Any, Pointer]) -> None:
        loader = Pointer(lib.saccade_loader_destroy, *model, _file_options(self.keywords))
        loader.borrowed = sources = self._sources[first : first + _FILES_AT_ONCE]
        end = first
        for source in takewhile(lambda each: isinstance(each, _LOADABLE), sources):
            try:
                if isinstance(source, bytes):
                    check(lib.saccade_loader_add_bytes(loader, source, len(source)))
                else:
                    check(lib.saccade_loader_add_file(loader, c_text(source)))
            except Error:
                if end == first:
                    raise
                break  # it fails again in its turn
            end += 1
        self._loader, self._queued = loader, range(first, end)

    def open(self, index: int) -> Pointer:
        source = self._sources[index] if self.stack is None else item_of(self.stack, index)
        keywords = self.keywords
        try:
            if self._arranged:
                return from_array(source, keywords.get("channels"), keywords.get("value_range"))
            if self._model and isinstance(source, _LOADABLE):
                if index not in self._queued:
                    self._queue_files(index, self._model)
                return new_image(lib.saccade_loader_next, self._loader)
            return open_image(source, keywords, self._stream)
        except Error as error:
            if isinstance(source, str | os.PathLike) and os.path.isdir(source):
                error.args = (f"{error}; pass a list of its files, or Dataset(folder).images",)
            if self.is_batch:
                raise type(error)(f"image {index}: {error}") from None
            raise
