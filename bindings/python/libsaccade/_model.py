"""What every kind of model shares: loading, pickling, and going through a batch."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Iterator
from typing import Any, ClassVar

from . import _options
from ._context import Context, context_for
from ._handle import Handle, Pointer
from ._image import Images, image_shape
from ._progress import Progress, run_long
from ._values import Path, absolute, c_text

# A long batch goes to the library in parts, so that its files are never all decoded at once.
_PART_IMAGES, _PART_PIXELS = 1024, 1 << 26

# By token, so that a pickle finds weights that this process has, or inherited through fork.
_weights: weakref.WeakValueDictionary[bytes, Pointer] = weakref.WeakValueDictionary()
# A worker is sent the model with every task, and drops it in between.
_last_in_worker: dict[bytes, Pointer] = {}


class Model(Handle[Pointer]):
    """A loaded checkpoint. It pickles as its folder and settings, not as its weights."""

    _load: ClassVar[Any]
    _destroy: ClassVar[Any]
    _load_scopes: ClassVar[int]

    folder: str
    _context: Context
    _keywords: dict[str, Any]
    _token: bytes

    def __init__(
        self,
        folder: Path,
        *,
        context: Context | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> None:
        """Loads a folder. `load` takes hub ids too."""
        self._start(absolute(folder), context_for(context, options), options, progress)

    @classmethod
    def _check(cls, options: dict[str, Any]) -> Pointer:
        return _options.create("load", cls._load_scopes | _options.CONTEXT, **options)

    def _start(
        self,
        folder: str,
        context: Context,
        options: dict[str, Any],
        progress: Progress | None = None,
        token: bytes | None = None,
    ) -> None:
        self.folder, self._keywords = folder, {**options, **context._keywords}
        self._token = token or os.urandom(16)
        self._context = Context.__new__(Context)  # still open when the caller closes theirs
        vars(self._context).update(vars(context))
        weights = _weights.get(self._token)
        if weights is None:
            settings = self._check(options)
            arguments = self._destroy, self._load, context._open(), c_text(folder), settings
            weights = run_long(lambda: Pointer(*arguments), settings, progress)
            _weights[self._token] = weights
        self._held = weights
        self._describe(weights)

    def _describe(self, weights: Pointer) -> None:
        """Reads the model's properties into attributes."""
        raise NotImplementedError

    @property
    def threads(self) -> int:
        """The most threads that one call keeps busy."""
        return self._context.threads

    @property
    def backend(self) -> str:
        """The backend's name, such as "cpu"."""
        return self._context.backend

    def close(self) -> None:
        """Frees the weights now, or as soon as calls that other threads have begun return."""
        _last_in_worker.pop(self._token, None)
        self._context.close()
        super().close()

    def __repr__(self) -> str:
        return f"<{'closed ' * self.closed}libsaccade.{type(self).__name__} {self.folder!r}>"

    def __getstate__(self) -> tuple[str, dict[str, Any], bytes]:
        self._open()
        return self.folder, self._keywords, self._token

    def __setstate__(self, state: tuple[str, dict[str, Any], bytes]) -> None:
        folder, options, token = state
        self._start(folder, context_for(None, options), options, token=token)
        processes = sys.modules.get("multiprocessing")
        if processes and processes.parent_process():
            _last_in_worker.clear()
            _last_in_worker[token] = self._open()


def parts(images: Images) -> Iterator[list[Pointer]]:
    """The opened images in order, in lists of bounded size: at least one list."""
    part: list[Pointer] = []
    pixels = 0
    for index in range(images.count):
        part.append(images.open(index))
        if index + 1 == images.count:
            break
        height, width = image_shape(part[-1])
        pixels += height * width
        if len(part) == _PART_IMAGES or pixels >= _PART_PIXELS:
            yield part
            part.clear()
            pixels = 0
    yield part
