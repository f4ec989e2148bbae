"""What a model answered for one image."""

from __future__ import annotations

import weakref
from collections import deque
from ctypes import byref, c_size_t, memmove
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._draw import draw_patches
from ._errors import ArgumentError, UnsupportedError
from ._handle import Pointer
from ._image import Image
from ._native import lib
from ._values import Floats, Indices, c_int32

_SMALLEST_DRAWING = 224

# Results refer to their pictures weakly, so a long list of them holds only the latest pictures.
_recent_pictures: deque[Pointer] = deque(maxlen=256)


class Prediction(NamedTuple):
    """A class, its label and its probability."""

    class_index: int
    label: str
    probability: float


class Source(NamedTuple):
    """What a result needs of its model, which it may outlive."""

    labels: tuple[str, ...]
    width: int
    height: int
    patch_size: int


class Result:
    """A model's answer for one image. It is independent of the model and of the image.

    A model with no classifier gives an `embedding`, and empty `logits` and `probabilities`.
    """

    _picture: weakref.ref[Pointer] | None = None

    def __init__(self, answers: Pointer, index: int, source: Source) -> None:
        self._answers, self._index, self._source = answers, index, source
        self._values: dict[str, Any] = {}

    def _keep_picture(self, picture: Pointer) -> None:
        _recent_pictures.append(picture)
        self._picture = weakref.ref(picture)

    def _array(self, name: str, dtype: type[np.generic]) -> NDArray[Any]:
        array: NDArray[Any] | None = self._values.get(name)
        if array is None:
            length = c_size_t()
            getter = getattr(lib, "saccade_result_" + name)
            address = getter(self._answers, self._index, byref(length))
            array = np.empty(length.value, dtype)
            if address:
                memmove(array.ctypes.data, address, array.nbytes)
            self._values[name] = array
        return array

    @property
    def logits(self) -> Floats:
        """One float32 for each class."""
        return self._array("logits", np.float32)

    @property
    def probabilities(self) -> Floats:
        """The softmax of the logits."""
        return self._array("probabilities", np.float32)

    @property
    def embedding(self) -> Floats:
        """The pooled token that the classifier reads."""
        return self._array("embedding", np.float32)

    @property
    def patches(self) -> Indices:
        """The patches used, as row-major indices: best first, or in the caller's order."""
        return self._array("patches", np.int32)

    @property
    def macs(self) -> int:
        """The multiply-adds of the matrix products that ran for this image."""
        return int(self._values.get("macs") or lib.saccade_result_macs(self._answers, self._index))

    def _ranking(self, count: int) -> Indices:
        if "ranking" in self._values:  # unpickled
            return np.asarray(self._values["ranking"][:count])
        classes = np.empty(min(count, len(self._source.labels)), np.int32)
        lib.saccade_result_top(self._answers, self._index, classes.ctypes.data, classes.size)
        return classes

    def top(self, count: int = 5) -> list[Prediction]:
        """Up to `count` classes, likeliest first."""
        labels, probabilities = self._source.labels, self.probabilities
        if not labels:
            raise UnsupportedError("the model has no classifier; use result.embedding")
        if c_int32(count, "count") < 0:
            raise ArgumentError(f"count cannot be negative: {count}")
        ranking = self._ranking(count).tolist()
        return [Prediction(each, labels[each], float(probabilities[each])) for each in ranking]

    @property
    def class_index(self) -> int:
        """The likeliest class."""
        return self.top(1)[0].class_index

    @property
    def label(self) -> str:
        """The likeliest class's label."""
        return self.top(1)[0].label

    @property
    def probability(self) -> float:
        """The likeliest class's probability."""
        return self.top(1)[0].probability

    def _kept(self) -> Image | None:
        picture = self._picture() if self._picture else None
        return Image._of(picture) if picture else None

    def draw(self) -> Image:
        """The patches used, bright on the image as it was during the call.

        The latest 256 results from calls of up to 16 images have that picture. Others draw their
        patches on grey; for those, use `draw_patches` on `model.prepare(image)`.
        """
        _, width, height, patch_size = self._source
        picture = self._kept() or Image(np.full((height, width), 192, np.uint8))
        scale = -(-_SMALLEST_DRAWING // max(width, height))
        enlarged = picture.resize(scale * width, scale * height)
        return draw_patches(enlarged, self.patches, scale * patch_size)

    def _repr_png_(self) -> bytes:
        return self.draw().to_png()

    def __repr__(self) -> str:
        if self._source.labels:
            answer = f"{self.label!r} {self.probability:.3f}"
        else:
            answer = f"embedding of {self.embedding.size}"
        return f"<libsaccade.Result {answer}, {self.patches.size} patches>"

    def __getstate__(self) -> tuple[Source, dict[str, Any], Image | None]:
        names = ("logits", "probabilities", "embedding", "patches", "macs")
        values = {name: getattr(self, name) for name in names}
        values["ranking"] = self._ranking(len(self._source.labels))
        return self._source, values, self._kept()

    def __setstate__(self, state: tuple[Source, dict[str, Any], Image | None]) -> None:
        self._source, self._values, picture = state
        if picture:
            self._keep_picture(picture._open())
