"""The task-driven fixation network."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from . import _options
from ._batch import Part
from ._episode import HEADS, Episode
from ._errors import ArgumentError, OptionError, check
from ._handle import Pointer
from ._image import (
    BatchLayout,
    Image,
    ImageLike,
    Images,
    new_image,
    open_image,
    take_image_keywords,
)
from ._model import Model, State
from ._native import lib
from ._progress import Progress
from ._result import Result
from ._values import Floats, as_array, as_floats, c_int32

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

# In the order of SACCADE_TDFN_*.
_PROPERTIES = (
    "image_size",
    "channels",
    "overview_size",
    "region_size",
    "fixation_stride",
    "grid_size",
    "class_count",
    "width",
    "depth",
    "heads",
    "parameters",
)


class TDFN(Model):
    """Sees a blurred overview, then takes sharp looks until it is sure. Threads may share one.

    A fixation is its region's centre, as x and y in the model's input pixels. The parts exchange
    pairs: float32 arrays of 2 x `width`, a class token above a reconstruction token.
    """

    _load, _destroy = lib.saccade_tdfn_load, lib.saccade_tdfn_destroy
    _loader = lib.saccade_tdfn_loader
    _load_scopes = _options.CHECKPOINT

    labels: tuple[str, ...]
    image_size: int
    channels: int
    overview_size: int
    region_size: int
    fixation_stride: int
    grid_size: int
    class_count: int
    width: int
    depth: int
    heads: int
    parameters: int

    def _describe(self, weights: Pointer) -> None:
        for number, name in enumerate(_PROPERTIES):
            setattr(self, name, lib.saccade_tdfn_property(weights, number))
        self.labels = tuple(
            lib.saccade_tdfn_label(weights, each).decode() for each in range(self.class_count)
        )
        square = self.image_size, self.image_size
        self._head_shapes = {
            "classifier": (self.class_count,),
            "reconstructor": square if self.channels == 1 else (*square, self.channels),
            "generator": (self.grid_size, self.grid_size),
        }
        self._source = _Source(self)

    def close(self) -> None:
        """Frees the weights, once the model's episodes, results and running calls are gone too."""
        self._source = copy.copy(self._source)  # as in a pickle, without them
        super().close()

    def prepare(self, image: ImageLike, **keywords: Any) -> Image:
        """The model's input, to which fixations refer: the image resized, and grey if it is."""
        pointer = open_image(image, keywords)
        return Image._of(new_image(lib.saccade_tdfn_prepare, self._open(), pointer))

    @overload
    def classify(
        self,
        images: ImageLike,
        fixations: int | None = None,
        *,
        layout: BatchLayout,
        **options: Any,
    ) -> list[Result]: ...
    @overload
    def classify(
        self, images: ImageLike, fixations: int | None = None, **options: Any
    ) -> Result: ...
    @overload
    def classify(
        self, images: Sequence[ImageLike], fixations: int | None = None, **options: Any
    ) -> list[Result]: ...
    def classify(
        self,
        images: ImageLike | Sequence[ImageLike],
        fixations: int | None = None,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> Result | list[Result]:
        """A result for one image, or a list of results for a list or a batch array.

        Makes exactly `fixations` or, where that is unset, looks until `threshold` or
        `max_fixations`. Takes `policy`, `seed` and the keywords of `Image`. To a grey model,
        N x H x W is a batch. `progress(done, total)` counts images, and an exception from it stops
        the call.
        """
        weights = self._open()
        keywords = take_image_keywords(options)
        batch = Images(images, keywords, self._context._stream, self.channels == 1)
        options["fixations"] = fixations
        settings = _options.shared("classify", _options.FIXATE, options)

        # A part is short enough for Ctrl-C and progress to wait for its end.
        def run(part: Part, answers: Pointer) -> None:
            count = len(part.handles)
            check(lib.saccade_tdfn_classify(weights, part.handles, count, settings, answers))
            if progress and count:
                progress(part.first + count, batch.count)

        return self._answer(batch, run)

    def episode(
        self, image: ImageLike | None = None, *, overview: ImageLike | None = None, **options: Any
    ) -> Episode:
        """An episode to step yourself, begun if it is given an image or an overview.

        Takes the keywords of `classify`, which say where it proposes to look and when it is done.
        """
        keywords = take_image_keywords(options)
        episode = Episode(self, **options)
        if image is not None or overview is not None or keywords:
            episode.begin(image, overview=overview, **keywords)
        return episode

    def draw(self, image: ImageLike, fixations: ArrayLike, **keywords: Any) -> Image:
        """The scan path and the reconstruction after each of `fixations`, rows of x and y."""
        return _draw(self._open(), open_image(image, keywords), fixations)

    def _run_part(self, part: Any, *arguments: object) -> Floats:
        pair = np.empty((2, self.width), np.float32)
        check(part(self._open(), *arguments, pair.ctypes.data))
        return pair

    def _pairs(self, value: ArrayLike, name: str, axes: int) -> Floats:
        pairs = np.ascontiguousarray(as_floats(value, name))
        if pairs.ndim != axes or pairs.shape[-2:] != (2, self.width):
            wanted = "N x " * (axes - 2) + f"2 x {self.width}"
            raise ArgumentError(f"{name} is {wanted}, not of shape {pairs.shape}")
        return pairs

    def low_resolution_channel(self, overview: ImageLike, **keywords: Any) -> Floats:
        """The pair for an overview. An image of any other size is averaged down to one."""
        part = lib.saccade_tdfn_low_resolution_channel
        return self._run_part(part, open_image(overview, keywords, self._context._stream))

    def high_resolution_channel(self, region: ImageLike, x: int, y: int, **keywords: Any) -> Floats:
        """The pair for a region's pixels, of any size, seen at the fixation (x, y)."""
        part = lib.saccade_tdfn_high_resolution_channel
        pixels = open_image(region, keywords, self._context._stream)
        return self._run_part(part, pixels, c_int32(x, "x"), c_int32(y, "y"))

    def hybrid_encoder(self, work_memory: ArrayLike) -> Floats:
        """The pair that the three heads read, from a list of pairs with the overview's first."""
        pairs = self._pairs(work_memory, "work memory", 3)
        return self._run_part(lib.saccade_tdfn_hybrid_encoder, pairs.ctypes.data, len(pairs))

    def _head(self, name: str, pair: ArrayLike) -> Floats:
        tokens = self._pairs(pair, "a pair", 2)
        values = np.empty(self._head_shapes[name], np.float32)
        arguments = HEADS.index(name), tokens.ctypes.data, values.ctypes.data, values.size
        check(lib.saccade_tdfn_head(self._open(), *arguments))
        return values

    def classifier(self, pair: ArrayLike) -> Floats:
        """A probability for each class."""
        return self._head("classifier", pair)

    def reconstructor(self, pair: ArrayLike) -> Floats:
        """The input as the model imagines it, near 0 to 1: H x W, or H x W x 3 in colour."""
        return self._head("reconstructor", pair)

    def generator(self, pair: ArrayLike) -> Floats:
        """The fixation map: a probability for each of `grid_size` x `grid_size` positions."""
        return self._head("generator", pair)


def _draw(weights: Pointer, image: Pointer, fixations: ArrayLike) -> Image:
    rows = as_array(fixations)
    if rows.size and (rows.shape[1:] != (2,) or rows.dtype.kind not in "iu"):
        raise OptionError(
            f"fixations must be rows of whole x and y, not {rows.dtype} of shape {rows.shape}"
        )
    flat = np.array([c_int32(each, "a fixation") for each in rows.flat], np.int32)
    draw = lib.saccade_draw_fixations
    return Image._of(new_image(draw, weights, image, flat.ctypes.data, flat.size // 2))


class _Source:
    """Drawing runs the reconstructor, so this keeps the weights, or in a pickle a way to them."""

    def __init__(self, model: TDFN) -> None:
        self.labels = model.labels
        self.input_shape = model.image_size, model.image_size, model.channels
        self._model: State = model.__getstate__()
        self._weights: Pointer | None = model._open()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_weights": None}

    def draw(self, result: Result, seen: Image | None) -> Image | None:
        if seen is None:
            return None
        if self._weights is None:
            self._weights = TDFN._restore(self._model)._open()
        return _draw(self._weights, seen._open(), result.fixations)

    def count_looks(self, result: Result) -> str:
        return f"{len(result.fixations)} fixations"
