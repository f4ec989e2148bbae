"""Labelled images."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from ctypes import byref, c_char_p
from functools import partial
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from . import _options
from ._arrays import arrange, in_library_type, view_of
from ._errors import ArgumentError, OptionError, check
from ._handle import Handle, Pointer
from ._image import Image, ImageLike, new_image
from ._native import lib
from ._pillow import is_pillow_image
from ._values import Indices, Path, absolute, as_array, c_label, c_text

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Dataset(Handle[Pointer]):
    """A folder with labels.csv, with class subfolders, or with IDX files. Threads may share one.

    Takes `split` and `max_pixels`. `dataset[i]` is an image and its label, decoded when asked for.
    `Dataset.from_arrays` makes one with no folder.
    """

    folder: str | None
    _channels: int  # that the library keeps of arrays

    def __init__(self, folder: Path, **options: Any) -> None:
        settings = _options.create("Dataset", _options.DATASET | _options.IMAGE, **options)
        self.folder, self._keywords = absolute(folder), options
        self._held = pointer = Pointer(
            lib.saccade_dataset_destroy, lib.saccade_dataset_open, c_text(self.folder), settings
        )
        self._samples = range(lib.saccade_dataset_count(pointer))

    @classmethod
    def from_arrays(
        cls,
        images: ArrayLike | Sequence[ImageLike],
        labels: ArrayLike,
        *,
        layout: str | None = None,
        channels: str | None = None,
        value_range: tuple[float, float] | None = None,
    ) -> Dataset:
        """Copies a batch array, and a label for each of its images: whole numbers or strings.

        Three axes are N x H x W. A list of arrays, Pillow images or `Image`s of one size is a batch
        too. The keywords are those of `Image`.
        """
        if isinstance(images, list | tuple) and any(map(_is_picture, images)):
            # NumPy would read a palette's indices as grey, and CMYK as RGBA.
            keywords = {"layout": layout, "channels": channels, "value_range": value_range}
            rgb = [Image(each, **keywords).to_array() for each in images]
            return cls.from_arrays(rgb, labels, layout="NHWC")
        pixels: Any = as_array(images)  # on the host, whatever the next calls allow
        is_batch = pixels.ndim > 2
        if is_batch:
            pixels, is_batch = arrange(pixels, layout or ("NHW" if pixels.ndim == 3 else None))
        if not is_batch or not len(pixels):
            raise ArgumentError(
                "images must be one array of N x H x W or N x H x W x C, with at least one image, "
                f"not of shape {pixels.shape}"
            )
        classes, names = _classes(labels)
        if len(classes) != len(pixels):
            raise ArgumentError(f"there are {len(classes)} labels for {len(pixels)} images")
        pixels, black, white = in_library_type(pixels, value_range)
        dataset = cls.__new__(cls)
        dataset._held = Pointer(
            lib.saccade_dataset_destroy,
            lib.saccade_dataset_from_arrays,
            *(byref(view_of(pixels[0], channels, black, white)), pixels.strides[0]),
            *(classes.ctypes.data, len(classes)),
            *((c_char_p * len(names))(*map(c_label, names)), len(names)),
        )
        dataset.folder, dataset._samples = None, range(len(classes))
        dataset._channels = min(pixels.shape[-1], 3)
        return dataset

    def __len__(self) -> int:
        return len(self._samples)

    def __getitem__(self, index: int) -> tuple[Image, str]:
        sample = self._samples[operator.index(index)]
        return self._image(sample), self._label(sample)

    def _image(self, sample: int) -> Image:
        return Image._of(new_image(lib.saccade_dataset_image, self._open(), sample))

    def _label(self, sample: int) -> str:
        pointer = self._open()  # owns the string
        return str(lib.saccade_dataset_label(pointer, sample), errors="surrogateescape")

    @property
    def images(self) -> Sequence[Image]:
        """A sequence that decodes each image when asked. `classify` takes it, or a slice."""
        return _LazyImages(self, self._samples)

    @property
    def labels(self) -> list[str]:
        """Each sample's label as the data set spells it: a class name or a number."""
        return [self._label(sample) for sample in self._samples]

    def match(self, labels: Sequence[str]) -> Indices:
        """Each sample's class among a model's `labels`, by name or number and never by order."""
        names = (c_char_p * len(labels))(*map(c_label, labels))
        classes = np.empty(len(self), np.int32)
        check(lib.saccade_dataset_match(self._open(), names, len(names), classes.ctypes.data))
        return classes

    def __repr__(self) -> str:
        origin = repr(self.folder) if self.folder else "from arrays"
        return f"<libsaccade.Dataset {origin}, {len(self)} images>"

    def __reduce__(self) -> tuple[Any, ...]:
        self._open()
        if self.folder:
            return partial(type(self), **self._keywords), (self.folder,)
        first = self._image(0)
        pixels = np.empty((len(self), first.height, first.width, self._channels), np.uint8)
        for sample, image in enumerate(self.images):
            pixels[sample] = image.to_array()[..., : self._channels]
        return partial(type(self).from_arrays, layout="NHWC"), (pixels, self.labels)


def _is_picture(value: object) -> bool:
    return isinstance(value, Image) or is_pillow_image(value)


def _name(label: object) -> str:
    if isinstance(label, bytes):
        label = label.decode(errors="surrogateescape")
    elif isinstance(label, float) and label.is_integer():
        label = int(label)
    if not isinstance(label, str | int | np.integer) or label == "":
        raise OptionError(f"a label must be a whole number or a string with text, not {label!r}")
    return str(label)


def _classes(labels: ArrayLike) -> tuple[Indices, list[str]]:
    """Each sample's index among the distinct labels, and those as text."""
    # NumPy would turn a missing label among strings into the text "nan".
    has_text = isinstance(labels, list | tuple) and any(isinstance(each, str) for each in labels)
    array = np.array(labels, object) if has_text else as_array(labels)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ArgumentError(
            f"labels must be a flat list, not of shape {array.shape}; for one-hot rows, pass "
            "labels.argmax(axis=1)"
        )
    names: dict[str, int] = {}
    classes = [names.setdefault(_name(each), len(names)) for each in array.reshape(-1).tolist()]
    return np.array(classes, np.int32), list(names)


class _LazyImages(Sequence[Image]):
    def __init__(self, dataset: Dataset, samples: range) -> None:
        self._dataset, self._samples = dataset, samples

    def __len__(self) -> int:
        return len(self._samples)

    @overload
    def __getitem__(self, index: int) -> Image: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Image]: ...
    def __getitem__(self, index: int | slice) -> Image | Sequence[Image]:
        if isinstance(index, slice):
            return _LazyImages(self._dataset, self._samples[index])
        return self._dataset._image(self._samples[index])
