"""From a folder or a hub id to a model of the checkpoint's kind."""

from __future__ import annotations

import os
from typing import Any

from . import _options
from ._context import Context, context_for
from ._errors import ArgumentError, FileError
from ._hub import fetch
from ._progress import Progress
from ._smt import SMT
from ._values import Path, absolute

DEFAULT_MODEL = "google/vit-base-patch16-224"


def _find_folder(model: Path) -> str:
    folder = absolute(model)
    if not isinstance(model, str) or os.path.exists(model):
        return folder
    try:
        return str(fetch(model))
    except ArgumentError:
        raise FileError(f"{model}: no such folder, and not a hub id like {DEFAULT_MODEL}") from None
    except FileError as error:
        raise FileError(f"there is no folder {model}, and {error}") from None


def load(
    model: Path = DEFAULT_MODEL,
    *,
    context: Context | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> SMT:
    """Loads a Hugging Face or timm folder, or a hub id, which is downloaded once.

    Takes `backend`, `threads`, `precision` and `isa`, or a `context`. The keywords of `Saliency`
    override the checkpoint's settings. An exception from `progress(done, total)` stops the load.
    """
    SMT._check(options)  # a wrong keyword or backend costs no download
    context = context_for(context, options)
    _options.take(options, _options.CONTEXT)
    return SMT(_find_folder(model), context=context, progress=progress, **options)
