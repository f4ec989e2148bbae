"""The curvature saliency filter chain."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from . import _options
from ._context import Context, context_for, describe
from ._errors import ArgumentError, check
from ._handle import Handle, Pointer, Pool
from ._image import ImageLike, image_shape, open_image, take_image_keywords
from ._native import lib
from ._values import Floats

STAGES = ("luminance", "contrast", "laplace", "cosine", "sine", "eccentricity", "map")


class Pooled(Handle[Pool]):
    """A handle whose C objects serve one thread each, made safe to share."""

    def _start(
        self, create: Any, destroy: Any, scopes: int, context: Context | None, options: Any
    ) -> None:
        settings = _options.create(type(self).__name__, scopes | _options.CONTEXT, **options)
        context = context_for(context, options)
        self._keywords = {**options, **context._keywords}
        self._stream, self._max_batch = context._stream, context._max_batch
        self._held = Pool(partial(Pointer, destroy, create, context._open(), settings))

    def __repr__(self) -> str:
        return describe(self, self._keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        self._open()
        return partial(type(self), **self._keywords), ()


class Saliency(Pooled):
    """The filter chain, with its working memory. Threads may share one.

    Takes `sigma_center`, `sigma_surround`, `tau`, `bandwidth`, `order` and the `Context` keywords.
    """

    def __init__(self, *, context: Context | None = None, **options: Any) -> None:
        create, destroy = lib.saccade_saliency_create, lib.saccade_saliency_destroy
        self._start(create, destroy, _options.SALIENCY, context, options)

    def __call__(self, image: ImageLike, *, stage: str = "map", **keywords: Any) -> Floats:
        """The saliency map, or another of `STAGES`, as float32 of the image's height x width."""
        return self.stages(image, (stage,), **keywords)[stage]

    def stages(
        self, image: ImageLike, names: Iterable[str] = STAGES, **keywords: Any
    ) -> dict[str, Floats]:
        """Several stages of one run, by name."""
        pool, pointer = self._open(), open_image(image, keywords, self._stream)
        stages = {}
        for name in (names,) if isinstance(names, str) else names:
            if name not in STAGES:
                raise ArgumentError(f"stage must be one of {', '.join(STAGES)}, not {name!r}")
            stages[name] = np.empty(image_shape(pointer), np.float32)
        with pool.borrow() as chain:
            check(lib.saccade_saliency_run(chain, pointer))
            for name, values in stages.items():
                stage = STAGES.index(name)
                check(lib.saccade_saliency_read(chain, stage, values.ctypes.data, values.size))
        return stages


_context = lru_cache(maxsize=2, typed=True)(Context)


@lru_cache(maxsize=2, typed=True)
def _chain(**options: Any) -> Saliency:
    return Saliency(context=_context(**_options.take(options, _options.CONTEXT)), **options)


def saliency(image: ImageLike, *, stage: str = "map", **options: Any) -> Floats:
    """The saliency map |D|, or another of `STAGES`, as float32 of the image's height x width.

    Takes the keywords of `Saliency` and of `Image`. The threads and working memory of the last two
    settings are kept for the next call; a `Saliency` in a `with` block gives them back.
    """
    keywords = take_image_keywords(options)
    _options.shared("saliency", _options.SALIENCY | _options.CONTEXT, options)  # checks them
    return _chain(**options)(image, stage=stage, **keywords)
