"""Backends and their threads."""

from __future__ import annotations

from functools import partial
from typing import Any

from . import _options
from ._cuda import DEFAULT_STREAM
from ._errors import OptionError
from ._handle import Handle, Pointer
from ._native import lib


class Context(Handle[Pointer]):
    """A backend and its worker threads. Takes `backend`, `threads`, `precision` and `isa`.

    A list of more than `max_batch` images is classified in parts. On a GPU it also takes
    `device`, and a `stream` whose queued work each call waits for.

    Models, selectors and saliency chains take the same keywords and make their own context. Pass
    one as `context=` to have several share its threads.
    """

    def __init__(self, **options: Any) -> None:
        settings = _options.create("Context", _options.CONTEXT, **options)
        self._keywords = options
        self._stream = _options.stream_handle(options.get("stream") or 0) or DEFAULT_STREAM
        self._max_batch = int(options.get("max_batch") or _options.OPTIONS["max_batch"].default)
        self._held = Pointer(lib.saccade_context_destroy, lib.saccade_context_create, settings)

    @property
    def threads(self) -> int:
        """The most threads that one call keeps busy."""
        return int(lib.saccade_context_threads(self._open()))

    @property
    def backend(self) -> str:
        """The backend's name, such as "cpu"."""
        return self._text(lib.saccade_context_backend)

    @property
    def description(self) -> str:
        """One line on the kernels and libraries in use."""
        return self._text(lib.saccade_context_description)

    def _share(self) -> Context:
        """The same threads through another handle, which stays open when this one is closed."""
        shared = Context.__new__(Context)
        vars(shared).update(vars(self))
        return shared

    def _text(self, getter: Any) -> str:
        pointer = self._open()  # owns the string
        return str(getter(pointer), errors="replace")

    def __repr__(self) -> str:
        return describe(self, {} if self.closed else self._keywords)

    def __reduce__(self) -> tuple[Any, ...]:
        self._open()
        return partial(Context, **self._keywords), ()


def context_for(context: Context | None, options: dict[str, Any]) -> Context:
    """`context`, or else a new one from the context keywords among `options`."""
    keywords = _options.take(dict(options), _options.CONTEXT)
    if context is None:
        return Context(**keywords)
    if not isinstance(context, Context):
        raise OptionError(f"context must be a Context, not {context!r}")
    if keywords:
        raise OptionError(f"pass {', '.join(keywords)} to the Context, or leave context= out")
    return context


def describe(handle: Handle[Any], keywords: dict[str, Any]) -> str:
    name = f"libsaccade.{type(handle).__name__}"
    if handle.closed:
        return f"<closed {name}>"
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in keywords.items())})"
