"""Keywords, driven by the C library's table of options."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import count
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any, NamedTuple

from ._errors import OptionError, check
from ._handle import Pointer
from ._native import lib
from ._values import c_text

CONTEXT, IMAGE, SALIENCY, SELECTOR, CLASSIFY, DATASET, FIXATE, TDFN, TRAIN, SMT, LOAD = (
    1 << bit for bit in range(11)
)
CHECKPOINT = 1 << 11
_SCOPE_NAMES = (
    *("context", "image", "saliency", "selector", "classify", "dataset"),
    *("fixate", "tdfn", "train", "smt", "load", "checkpoint"),
)
_INT, _STRING = 1, 3


class Option(NamedTuple):
    """A keyword of the C library. Numbers have a `range`, and some strings have `choices`."""

    name: str
    help: str
    scopes: tuple[str, ...]
    default: int | float | str
    range: tuple[float, float] | None
    choices: tuple[str, ...] | None


def _read_table() -> Iterator[tuple[Option, int]]:
    for index in count():
        if not (entry := lib.saccade_option_at(index)):
            return
        info = entry.contents
        number = int if info.type == _INT else float
        is_text = info.type == _STRING
        option = Option(
            info.name.decode(),
            info.help.decode(),
            tuple(name for bit, name in enumerate(_SCOPE_NAMES) if info.scopes >> bit & 1),
            info.default_text.decode() if is_text else number(info.default_number),
            None if is_text else (number(info.minimum), number(info.maximum)),
            tuple(info.choices.decode().split("|")) if info.choices else None,
        )
        yield option, info.scopes


_SCOPES = {option.name: scopes for option, scopes in _read_table()} | {"stream": CONTEXT}
OPTIONS: Mapping[str, Option] = MappingProxyType({each.name: each for each, _ in _read_table()})


def take(keywords: dict[str, Any], scopes: int) -> dict[str, Any]:
    """Removes and returns the keywords that belong to `scopes`."""
    return {name: keywords.pop(name) for name in list(keywords) if _SCOPES.get(name, 0) & scopes}


def _is_switch(option: Option) -> bool:
    return isinstance(option.default, int) and option.range == (0, 1)


def stream_handle(stream: object) -> int:
    """The address that a PyTorch or CuPy stream holds, or one given as a number."""
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if isinstance(handle, bool) or not isinstance(handle, int) or not 0 <= handle < 2**64:
        raise OptionError(f"stream cannot be {stream!r}; it is a CUDA stream or its address")
    return handle


def _set(options: Pointer, name: str, value: object) -> None:
    key = c_text(name)
    if name == "stream":
        check(lib.saccade_options_set_stream(options, stream_handle(value)))
    elif isinstance(value, str | os.PathLike):
        check(lib.saccade_options_set_string(options, key, c_text(value)))
    elif isinstance(value, bool) and _is_switch(OPTIONS[name]):
        check(lib.saccade_options_set_int(options, key, value))
    elif isinstance(value, bool) or not isinstance(value, Real):
        raise OptionError(f"{name} cannot be {value!r}; it is a number or a string")
    elif isinstance(value, Integral):
        check(lib.saccade_options_set_int(options, key, max(-(2**62), min(int(value), 2**62))))
    else:
        check(lib.saccade_options_set_float(options, key, float(value)))


def create(caller: str, scopes: int, /, **keywords: object) -> Pointer:
    """A new options object. A keyword outside `scopes` is an error; None leaves one unset."""
    options = Pointer(lib.saccade_options_destroy, lib.saccade_options_create)
    for name, value in keywords.items():
        if not _SCOPES.get(name, 0) & scopes:
            raise OptionError(_refusal(options, caller, scopes, name))
        if value is not None:
            _set(options, name, value)
    return options


def _refusal(options: Pointer, caller: str, scopes: int, name: str) -> str:
    if name not in _SCOPES:  # the library suggests the nearest name
        lib.saccade_options_set_int(options, c_text(name), 0)
        return f"{caller}: {lib.saccade_error_message().decode(errors='replace')}"
    allowed = ", ".join(other for other, bits in _SCOPES.items() if bits & scopes)
    return f"'{name}' does not apply to {caller}" + (f", which takes {allowed}" if allowed else "")


_cached = lru_cache(maxsize=256, typed=True)(create)


def shared(caller: str, scopes: int, keywords: Mapping[str, Any]) -> Pointer:
    """The same as `create`, kept for the next call, so nobody may change it."""
    try:
        return _cached(caller, scopes, **keywords)
    except TypeError:  # a value that cannot be hashed gets the error that names it
        pass
    return create(caller, scopes, **keywords)
