"""Training a model into a folder."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeAlias

from . import _options
from ._context import Context, context_for
from ._dataset import Dataset
from ._errors import ArgumentError, Error, OptionError, check
from ._handle import Handle, Pointer
from ._image import ImageLike
from ._model import Model
from ._native import lib
from ._progress import StatusLine, run_long
from ._tdfn import TDFN
from ._values import Path, absolute, c_text

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

Data: TypeAlias = "Dataset | Path | tuple[ArrayLike | Sequence[ImageLike], ArrayLike]"
_CANCELLED = 7


class Metrics(NamedTuple):
    """A run after its latest step. A number that has no value yet is NaN.

    `epoch` counts finished epochs. `loss` is the task loss over the latest epoch so far, and
    `accuracy` is on the held-out slice after the last finished one.
    """

    # In the order of SACCADE_METRIC_*.
    step: int
    steps: int
    epoch: int
    epochs: int
    loss: float
    accuracy: float
    learning_rate: float
    seconds: float
    seconds_left: float
    training_samples: int
    validation_samples: int
    phase: str

    def __str__(self) -> str:
        words = [
            f"epoch {min(self.epoch + 1, self.epochs)}/{self.epochs}",
            f"{100 * self.step // self.steps}%",
        ]
        if self.step:
            minutes, seconds = divmod(round(self.seconds_left), 60)
            words += [f"ETA {minutes}:{seconds:02}", f"loss {self.loss:.4f}"]
        if not math.isnan(self.accuracy):
            words.append(f"accuracy {self.accuracy:.2%}")
        return "  ".join(words)


_COUNTS = ("step", "steps", "epoch", "epochs", "training_samples", "validation_samples")


def _open_data(data: Data, options: dict[str, Any]) -> Dataset:
    """Takes from `options` the keywords that say how to read `data`."""
    if isinstance(data, Dataset):
        return data
    if not isinstance(data, tuple | list):
        keywords = _options.take(options, _options.DATASET | _options.IMAGE)
        return Dataset(data, **{**keywords, "split": keywords.get("split") or "train"})
    if len(data) != 2:
        raise OptionError("data must be a Dataset, a folder or the pair (images, labels)")
    keywords = {name: options.pop(name) for name in ("layout", "value_range") if name in options}
    return Dataset.from_arrays(*data, **keywords)


class Trainer(Handle[Pointer]):
    """A run that can be stopped and continued. It takes the arguments of `train`.

    It loads the samples at once, and holds `folder` against other runs until it is closed.
    """

    metrics: Metrics

    def __init__(
        self, data: Data, folder: Path, *, context: Context | None = None, **options: Any
    ) -> None:
        self.folder, dataset = absolute(folder), _open_data(data, options)
        if isinstance(start := options.get("start"), Model):
            options["start"] = start.folder
        elif isinstance(start, os.PathLike):  # a folder, even with a built-in model's name
            options["start"] = absolute(start)
        scopes = _options.TRAIN | _options.TDFN | _options.CONTEXT
        settings = _options.create("training", scopes, **options)
        self._context = context_for(context, options)._share()
        self._running = threading.Lock()
        arguments = self._context._open(), dataset._open(), c_text(self.folder), settings
        with StatusLine() as line:
            self._held = run_long(
                lambda: Pointer(
                    lib.saccade_trainer_destroy, lib.saccade_trainer_create, *arguments
                ),
                settings,
                lambda done, total: line.show(f"reading samples  {done}/{total}"),
            )
        self._measure()

    # No frame below names the C trainer, or a kept traceback would hold the folder after `close`.

    def _measure(self) -> None:
        values: dict[str, Any] = {"phase": lib.saccade_trainer_phase(self._open()).decode()}
        for number, name in enumerate(Metrics._fields[:-1]):
            value = lib.saccade_trainer_metric(self._open(), number)
            values[name] = int(value) if name in _COUNTS else value
        self.metrics = Metrics(**values)

    def run(self, progress: Callable[[Metrics], object] | None = None) -> TDFN:
        """Trains to the end, and gives the model.

        `progress(metrics)` hears of each step, in place of the progress line. An exception from it,
        or Ctrl-C, saves the run and comes out of this call; another `run` goes on from there.
        """
        settings = _options.create("run", 0)
        failures: list[Error] = []

        def work() -> None:
            if not self._running.acquire(blocking=False):
                raise ArgumentError("this Trainer is already running")
            try:
                status = lib.saccade_trainer_run(self._open(), settings)
                if status != _CANCELLED:
                    check(status)
                self._measure()
            except Error as error:
                failures.append(error)
            finally:
                self._running.release()

        def report(_done: int, _total: int) -> None:
            self._measure()
            (progress or line.show)(self.metrics)

        try:
            with StatusLine() as line:
                run_long(work, settings, report)
        finally:
            if failures:  # even over Ctrl-C, which must not seem to have saved when it has not
                raise failures.pop()
        return TDFN(self.folder, context=self._context)

    def close(self) -> None:
        """Frees the samples and lets go of the folder. A run in progress saves and raises."""
        super().close()
        self._context.close()

    def __repr__(self) -> str:
        return f"<{'closed ' * self.closed}libsaccade.Trainer {self.folder!r}, {self.metrics}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Trainer cannot be pickled; continue its folder with resume=True")


def train(
    data: Data,
    folder: Path,
    *,
    context: Context | None = None,
    progress: Callable[[Metrics], object] | None = None,
    **options: Any,
) -> TDFN:
    """Trains a model into `folder`, and gives it.

    `data` is a `Dataset`, a folder of samples, or `(images, labels)` as `Dataset.from_arrays` takes
    them. The keywords are the training options, the model's shape and those of `Context`.

    `progress(metrics)` hears of each step, in place of the progress line. An exception from it, or
    Ctrl-C, saves the run and comes out of this call; `resume=True` goes on from there.
    """
    with Trainer(data, folder, context=context, **options) as trainer:
        return trainer.run(progress)
