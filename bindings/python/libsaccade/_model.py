"""What every kind of model shares: loading, pickling, and going through a batch."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Callable
from typing import Any, ClassVar, TypeAlias, TypeVar

from . import _options
from ._batch import Part, open_part
from ._context import Context, context_for
from ._handle import Handle, Pointer
from ._image import Images
from ._native import lib
from ._progress import Progress, run_long
from ._result import Answers, Result, Source
from ._values import Path, absolute, c_text

BUILT_IN = ("tdfn-mnist",)

State: TypeAlias = tuple[str, dict[str, Any], bytes]
Kind = TypeVar("Kind", bound="Model")

# By token, so that a pickle finds weights that this process has, or inherited through fork.
_weights: weakref.WeakValueDictionary[bytes, Pointer] = weakref.WeakValueDictionary()
# A worker is sent the model with every task, and drops it in between.
_last_in_worker: dict[bytes, Pointer] = {}


def locate(folder: Path) -> str:
    """A built-in model's name, or else an absolute path."""
    return str(folder) if folder in BUILT_IN else absolute(folder)


class Model(Handle[Pointer]):
    """A loaded checkpoint. It pickles as its folder and settings, not as its weights."""

    _load: ClassVar[Any]
    _destroy: ClassVar[Any]
    _loader: ClassVar[Any]
    _load_scopes: ClassVar[int]

    folder: str
    _context: Context
    _keywords: dict[str, Any]
    _token: bytes
    _source: Source

    def __init__(
        self,
        folder: Path,
        *,
        context: Context | None = None,
        progress: Progress | None = None,
        **options: Any,
    ) -> None:
        """Loads a folder or a built-in model. `load` takes hub ids too."""
        if options.get("calibration"):  # a pickle may be opened in another directory
            options["calibration"] = absolute(options["calibration"])
        self._start(locate(folder), context_for(context, options), options, progress)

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
        self._context = context._share()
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

    def _answer(self, batch: Images, run: Callable[[Part, Pointer], None]) -> Result | list[Result]:
        """Goes through the batch in parts, and at least one. `run` fills a C result for each."""
        source = self._source
        batch.load_files_for(self._loader, self._open())
        results: list[Result] = []
        while True:
            part = open_part(batch, len(results), self._context._max_batch)
            count = len(part.handles)
            pointer = Pointer(lib.saccade_result_destroy, lib.saccade_result_create)
            answers = Answers(source, pointer)
            pointer.borrowed = inputs = answers.keep_inputs(count, batch.count)
            if inputs is not None:
                lib.saccade_result_set_input_buffer(pointer, inputs.ctypes.data, inputs.size)
            run(part, pointer)
            pointer.borrowed = None
            if not batch.is_batch:
                return Result(answers, 0)
            results += [Result(answers, index) for index in range(count)]
            if len(results) == batch.count:
                return results
            del part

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

    def __getstate__(self) -> State:
        self._open()
        return self.folder, self._keywords, self._token

    def __setstate__(self, state: State) -> None:
        folder, options, token = state
        self._start(folder, context_for(None, options), options, token=token)
        processes = sys.modules.get("multiprocessing")
        if processes and processes.parent_process():
            _last_in_worker.clear()
            _last_in_worker[token] = self._open()

    @classmethod
    def _restore(cls: type[Kind], state: State) -> Kind:
        model = cls.__new__(cls)
        model.__setstate__(state)
        return model
