"""Labelled images."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from ctypes import c_char_p
from functools import partial
from typing import Any, overload

import numpy as np

from . import _options
from ._errors import check
from ._handle import Handle, Pointer
from ._image import Image, new_image
from ._native import lib
from ._values import Indices, Path, absolute, c_text


class Dataset(Handle[Pointer]):
    """A folder with labels.csv, with class subfolders, or with IDX files. Threads may share one.

    Takes `split` and `max_pixels`. `dataset[i]` is an image and its label, decoded when asked for.
    """

    def __init__(self, folder: Path, **options: Any) -> None:
        settings = _options.create("Dataset", _options.DATASET | _options.IMAGE, **options)
        self.folder, self._keywords = absolute(folder), options
        self._held = pointer = Pointer(
            lib.saccade_dataset_destroy, lib.saccade_dataset_open, c_text(self.folder), settings
        )
        self._samples = range(lib.saccade_dataset_count(pointer))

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
        names = (c_char_p * len(labels))(*map(c_text, labels))
        classes = np.empty(len(self), np.int32)
        check(lib.saccade_dataset_match(self._open(), names, len(names), classes.ctypes.data))
        return classes

    def __repr__(self) -> str:
        return f"<libsaccade.Dataset {self.folder!r}, {len(self)} images>"

    def __reduce__(self) -> tuple[Any, ...]:
        self._open()
        return partial(type(self), **self._keywords), (self.folder,)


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
