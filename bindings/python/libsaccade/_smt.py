"""The sensorimotor transformer."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from ctypes import c_void_p
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np

from . import _options
from ._batch import Part, open_part
from ._draw import draw_acuity, draw_patches
from ._errors import ArgumentError, OptionError, check
from ._handle import Pointer, Pool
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
from ._progress import Progress, run_long
from ._result import Result
from ._saliency import Saliency
from ._values import Indices, Path, absolute, as_array, as_indices, c_text

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Patches: TypeAlias = "int | ArrayLike | Sequence[ArrayLike] | None"

# In the order of SACCADE_SMT_*.
_PROPERTIES = (
    "input_width",
    "input_height",
    "patch_size",
    "patch_count",
    "default_patches",
    "class_count",
    "embedding_size",
    "depth",
    "heads",
    "parameters",
    "dense_macs",
)
_LONG_MACS = 4e9  # less work than this ends sooner than anyone would miss a Ctrl-C
_SMALLEST_DRAWING = 224


class SMT(Model):
    """A ViT that sees only the selected patches, from `load`. Threads may share one.

    `patch_count` counts the whole input's patches, and `default_patches` those that the checkpoint
    was trained with. `dense_macs` is the work of an ordinary ViT on all of them.
    """

    _load, _destroy = lib.saccade_smt_load, lib.saccade_smt_destroy
    _loader = lib.saccade_smt_loader
    _load_scopes = _options.SALIENCY | _options.LOAD | _options.CHECKPOINT

    labels: tuple[str, ...]
    input_width: int
    input_height: int
    patch_size: int
    patch_count: int
    default_patches: int
    class_count: int
    embedding_size: int
    depth: int
    heads: int
    parameters: int
    dense_macs: int

    def _describe(self, weights: Pointer) -> None:
        for number, name in enumerate(_PROPERTIES):
            setattr(self, name, lib.saccade_smt_property(weights, number))
        self.labels = tuple(
            lib.saccade_smt_label(weights, each).decode() for each in range(self.class_count)
        )
        shape = self.input_height, self.input_width, 3
        self._source = _Source(self.labels, shape, self.patch_size)

    def saliency(self) -> Saliency:
        """A filter chain with the settings that the model selects by. Give it `prepare(image)`."""
        return _ModelSaliency(self)

    def prepare(self, image: ImageLike, **keywords: Any) -> Image:
        """What the model sees: the image resized and cropped, not yet normalised."""
        pointer = open_image(image, keywords)
        return Image._of(new_image(lib.saccade_smt_prepare, self._open(), pointer))

    @overload
    def classify(
        self, images: ImageLike, patches: Patches = None, *, layout: BatchLayout, **options: Any
    ) -> list[Result]: ...
    @overload
    def classify(self, images: ImageLike, patches: Patches = None, **options: Any) -> Result: ...
    @overload
    def classify(
        self, images: Sequence[ImageLike], patches: Patches = None, **options: Any
    ) -> list[Result]: ...
    def classify(
        self,
        images: ImageLike | Sequence[ImageLike],
        patches: Patches = None,
        *,
        progress: Progress | None = None,
        **options: Any,
    ) -> Result | list[Result]:
        """A result for one image, or a list of results for a list or a batch array.

        `patches` is how many to look at (unset, `default_patches`), or your own row-major indices:
        one list for every image, or one for each. In its place, `budget` is the most that an image
        may cost, as a share of `dense_macs`. Takes `selection`, `seed` and the keywords of `Image`.
        `progress(done, total)` counts images, and an exception from it stops the call.
        """
        weights = self._open()
        batch = Images(images, take_image_keywords(options), self._context._stream)
        lists = None
        if patches is not None and type(patches) is not int:
            patches, lists = _count_or_lists(patches, batch.count)
        options["patches"] = patches
        settings = _options.shared("classify", _options.CLASSIFY, options)
        if lists is not None:
            for name in ("selection", "seed"):
                if options.get(name) is not None:
                    raise OptionError(f"'{name}' does not apply when patches is a list")

        def run(part: Part, answers: Pointer) -> None:
            count = len(part.handles)
            own = None if lists is None else lists[part.first : part.first + count]
            if progress or (count > 1 and count * self.dense_macs > _LONG_MACS):
                private = _options.create("classify", _options.CLASSIFY, **options)
                report = _in_batch(progress, part.first, batch.count)
                run_long(partial(_run, weights, part, own, private, answers), private, report)
            else:
                _run(weights, part, own, settings, answers)

        return self._answer(batch, run)

    def calibrate(
        self,
        images: ImageLike | Sequence[ImageLike],
        path: Path,
        *,
        budget: float | None = None,
        progress: Progress | None = None,
        **keywords: Any,
    ) -> dict[str, Any]:
        """Fits the way that `budget` (unset, 0.33) is spent, on 8 or more unlabelled images.

        Saves a file for `load(..., calibration=path)` and returns what it holds. This model does
        not change. Takes the keywords of `Image`.
        """
        weights, target = self._open(), absolute(path)
        batch = Images(images, take_image_keywords(keywords), self._context._stream)
        _options.create("calibrate", _options.IMAGE, **keywords)  # refuses any that are left
        settings = _options.create("calibrate", _options.CLASSIFY, budget=budget)
        batch.load_files_for(self._loader, weights)
        parts: list[Part] = []
        handles: list[int] = []
        while len(handles) < batch.count:
            parts.append(open_part(batch, len(handles), self._context._max_batch))
            handles += parts[-1].handles
        arguments = (c_void_p * len(handles))(*handles), len(handles), settings, c_text(target)
        run_long(lambda: check(lib.saccade_smt_calibrate(weights, *arguments)), settings, progress)
        with open(target, "rb") as file:
            return dict(json.load(file))


@dataclass
class _Source:
    labels: tuple[str, ...]
    input_shape: tuple[int, int, int]
    patch_size: int

    def draw(self, result: Result, seen: Image | None) -> Image:
        height, width, _ = self.input_shape
        seen = seen or Image(np.full((height, width), 192, np.uint8))
        scale = -(-_SMALLEST_DRAWING // max(width, height))
        enlarged = seen.resize(scale * width, scale * height)
        if result.acuity.size:
            return draw_acuity(enlarged, result.acuity, scale * self.patch_size)
        return draw_patches(enlarged, result.patches, scale * self.patch_size)

    def count_looks(self, result: Result) -> str:
        return f"{result.patches.size} patches"


class _ModelSaliency(Saliency):
    def __init__(self, model: SMT) -> None:
        self._model = model.__getstate__()
        self._stream = model._context._stream
        create, destroy = lib.saccade_smt_saliency, lib.saccade_saliency_destroy
        self._held = Pool(partial(Pointer, destroy, create, model._open()))

    def __repr__(self) -> str:
        return f"<{'closed ' * self.closed}libsaccade.Saliency of {self._model[0]!r}>"

    def __reduce__(self) -> tuple[Any, ...]:
        self._open()
        return _saliency_of, (self._model,)


def _saliency_of(model: State) -> Saliency:
    return SMT._restore(model).saliency()


def _count_or_lists(patches: Any, images: int) -> tuple[Any, list[Indices] | None]:
    if hasattr(patches, "__dlpack__") or hasattr(patches, "__array__"):
        patches = as_array(patches)
        if patches.ndim == 0:
            return patches.item(), None
    if isinstance(patches, str | bytes) or not isinstance(patches, Iterable):
        return patches, None
    items = list(patches)
    if not items or np.ndim(items[0]) == 0:
        return None, [as_indices(items)] * images
    if len(items) != images:
        raise ArgumentError(f"there are {len(items)} lists of patches for {images} images")
    return None, [as_indices(each) for each in items]


def _in_batch(progress: Progress | None, first: int, total: int) -> Progress | None:
    return (lambda done, _: progress(first + done, total)) if progress else None


def _run(
    weights: Pointer, part: Part, lists: list[Indices] | None, options: Pointer, answers: Pointer
) -> None:
    first, images, count = part.first, part.handles, len(part.handles)
    if not lists:
        check(lib.saccade_smt_classify(weights, images, count, options, answers))
        return
    joined, counts = np.concatenate(lists), np.array([each.size for each in lists], np.int32)
    own = joined.ctypes.data, counts.ctypes.data
    try:
        check(lib.saccade_smt_classify_patches(weights, images, count, *own, options, answers))
    except ArgumentError as error:  # the library counts from the start of this part
        message = re.sub(r"^image (\d+)", lambda at: f"image {first + int(at[1])}", str(error))
        raise ArgumentError(message) from None
