"""Choosing patches."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import byref
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _options
from ._arrays import view_of
from ._batch import open_part
from ._context import Context
from ._errors import ArgumentError, check
from ._handle import Pointer
from ._image import ImageLike, Images, image_shape
from ._native import lib
from ._saliency import Pooled
from ._values import Floats, Indices, as_floats, c_int32

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


class Selector(Pooled):
    """Chooses an image's best patches, at the image's own size. Threads may share one.

    Takes `patch_size`, `selection`, `seed` and the keywords of `Saliency`. Patches are numbered
    row by row; pixels left over at the right and the bottom belong to none. Each method takes one
    input or a batch, and a batch adds a first axis to the answer.
    """

    def __init__(self, *, context: Context | None = None, **options: Any) -> None:
        create, destroy = lib.saccade_selector_create, lib.saccade_selector_destroy
        self._start(create, destroy, _options.SELECTOR | _options.SALIENCY, context, options)

    @property
    def patch_size(self) -> int:
        """A patch's side, in pixels."""
        return int(self._keywords.get("patch_size") or _options.OPTIONS["patch_size"].default)

    def select(
        self, images: ImageLike | Sequence[ImageLike], count: int, **keywords: Any
    ) -> Indices:
        """`count` distinct patches of each image as int32, best first."""
        batch = Images(images, keywords, self._stream)
        patches = _room(batch.count, count)
        with self._open().borrow() as selector:
            done = 0
            while done < batch.count:
                part = open_part(batch, done, self._max_batch)
                arguments = len(part.handles), patches.shape[1], patches[done:].ctypes.data
                check(lib.saccade_selector_select_batch(selector, part.handles, *arguments))
                done += len(part.handles)
                del part
        return patches if batch.is_batch else patches.reshape(-1)

    def select_map(self, maps: ArrayLike, count: int) -> Indices:
        """The same by your own map of height x width, or a batch of them, in place of saliency."""
        planes, is_batch = _planes(maps)
        patches = _room(len(planes), count)
        with self._open().borrow() as selector:
            for plane, row in zip(planes, patches, strict=True):
                _select_map(selector, plane, row)
        return patches if is_batch else patches.reshape(-1)

    def scores(self, images: ImageLike | Sequence[ImageLike], **keywords: Any) -> Floats:
        """Each patch's sum of saliency, as float32 of rows x columns."""
        batch, best = Images(images, keywords, self._stream), np.empty(1, np.int32)
        grids = []
        with self._open().borrow() as selector:
            for index in range(batch.count):
                image = batch.open(index)
                check(lib.saccade_selector_select(selector, image, 1, best.ctypes.data))
                grids.append(self._read_scores(selector, image_shape(image)))
        return _stack(grids) if batch.is_batch else grids[0]

    def score_map(self, maps: ArrayLike) -> Floats:
        """Each patch's sum of your own map, as float32 of rows x columns."""
        planes, is_batch = _planes(maps)
        grids = []
        with self._open().borrow() as selector:
            for plane in planes:
                _select_map(selector, plane, np.empty(1, np.int32))
                grids.append(self._read_scores(selector, plane.shape))
        return _stack(grids) if is_batch else grids[0]

    def _read_scores(self, selector: Pointer, shape: tuple[int, ...]) -> Floats:
        scores = np.empty([side // self.patch_size for side in shape], np.float32)
        check(lib.saccade_selector_scores(selector, scores.ctypes.data, scores.size))
        return scores


def _room(images: int, count: int) -> Indices:
    if c_int32(count, "count") < 1:
        raise ArgumentError(f"count must be at least 1, not {count}")
    return np.empty((images, count), np.int32)


def _planes(maps: ArrayLike) -> tuple[Floats, bool]:
    values = as_floats(maps, "a map")
    if values.ndim not in (2, 3):
        raise ArgumentError(
            f"a map is height x width and a batch is N x height x width, not {values.shape}"
        )
    return (values, True) if values.ndim == 3 else (values[None], False)


def _select_map(selector: Pointer, plane: Floats, patches: Indices) -> None:
    view = byref(view_of(plane[..., None], "gray", 0, 1))
    check(lib.saccade_selector_select_map(selector, view, patches.size, patches.ctypes.data))


def _stack(grids: list[Floats]) -> Floats:
    if len({grid.shape for grid in grids}) > 1:
        raise ArgumentError("the images' grids of patches differ; ask for their scores one by one")
    return np.stack(grids) if grids else np.empty((0, 0, 0), np.float32)
