"""From a folder or a hub id to a model of the checkpoint's kind."""

from __future__ import annotations

import os
from ctypes import byref, c_int32
from typing import Any, Literal, overload

from . import _options
from ._context import Context, context_for
from ._errors import ArgumentError, FileError, check
from ._hub import fetch
from ._model import BUILT_IN, locate
from ._native import lib
from ._progress import Progress
from ._smt import SMT
from ._tdfn import TDFN
from ._values import Path, c_text

DEFAULT_MODEL = "google/vit-base-patch16-224"
_KINDS: dict[int, type[SMT | TDFN]] = {1: SMT, 2: TDFN}


def find_folder(model: Path) -> str:
    folder = locate(model)
    if not isinstance(model, str) or model in BUILT_IN or os.path.exists(model):
        return folder
    try:
        return str(fetch(model))
    except ArgumentError:
        raise FileError(f"{model}: no such folder, and not a hub id like {DEFAULT_MODEL}") from None
    except FileError as error:
        raise FileError(f"there is no folder {model}, and {error}") from None


@overload
def load(model: Literal["tdfn-mnist"], **options: Any) -> TDFN: ...
@overload
def load(model: Literal["google/vit-base-patch16-224"] = ..., **options: Any) -> SMT: ...
@overload
def load(model: Path, **options: Any) -> SMT | TDFN: ...
def load(
    model: Path = DEFAULT_MODEL,
    *,
    context: Context | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> SMT | TDFN:
    """Loads a folder, the built-in "tdfn-mnist", or a hub id, which is downloaded once.

    Takes `backend`, `threads`, `precision` and `isa`, or a `context`. The keywords of `Saliency`
    override an SMT's settings, and `max_parameters` and the like limit the model.
    An exception from `progress(done, total)` stops the load.
    """
    settings = SMT._check(options)  # a wrong keyword or backend costs no download
    context = context_for(context, options)
    _options.take(options, _options.CONTEXT)
    folder, kind = find_folder(model), c_int32()
    check(lib.saccade_checkpoint_identify(c_text(folder), settings, byref(kind)))
    return _KINDS[kind.value](folder, context=context, progress=progress, **options)
