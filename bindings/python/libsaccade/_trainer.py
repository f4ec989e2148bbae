"""Training a model into a folder."""

from __future__ import annotations

import math
import os
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_double, c_int32, c_int64, c_size_t, c_void_p
from itertools import count
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn, TypeAlias

import numpy as np

from . import _options
from ._context import Context, context_for
from ._dataset import Dataset
from ._errors import ArgumentError, Error, OptionError, check, printable
from ._handle import Handle, Pointer
from ._image import ImageLike, Images
from ._load import find_folder
from ._model import Model
from ._native import lib
from ._progress import StatusLine, run_long
from ._smt import SMT
from ._tdfn import TDFN
from ._team import AllReduce, Team, floats_at
from ._values import Path, absolute, c_real, c_text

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


_METRICS = (*Metrics._fields[:-1], "unreadable", "patches")
_TDFN_SCOPES = _options.TRAIN | _options.TDFN | _options.CONTEXT | _options.CHECKPOINT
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


def _settings_for(options: dict[str, Any], folder: str) -> Pointer:
    if "model" in options:
        raise OptionError("training: the model to go on from is start=, not model=")
    resumes = options.get("resume") and os.path.exists(os.path.join(folder, "training.safetensors"))
    for name in ("start", "teacher"):
        model = options.get(name)
        if isinstance(model, Model):
            options[name] = model.folder
        elif isinstance(model, os.PathLike):  # a folder, even with a built-in model's name
            options[name] = absolute(model)
        elif isinstance(model, str) and model and not (resumes and name == "start"):
            options[name] = find_folder(model)
    return _options.create("training", _TDFN_SCOPES | _options.SMT | _options.SALIENCY, **options)


class Trainer(Handle[Pointer]):
    """A run that can be stopped and continued, or driven step by step.

    It takes the arguments of `train`, and holds `folder` against other runs until it is closed.
    `labels` names the classes, and `unreadable` says why each photo so far was left out.
    """

    metrics: Metrics

    def __init__(
        self,
        data: Data,
        folder: Path,
        *,
        context: Context | None = None,
        all_reduce: AllReduce | None = None,
        rank: int = 0,
        ranks: int = 1,
        **options: Any,
    ) -> None:
        self.folder, dataset = absolute(folder), _open_data(data, options)
        self.unreadable: list[str] = []
        self._context = context_for(context, options)._share()
        settings = _settings_for(options, self.folder)
        self._team = Team(settings, all_reduce, rank, ranks)
        self._running = threading.Lock()
        arguments = self._context._open(), dataset._open(), c_text(self.folder), settings
        with StatusLine() as line, self._team:
            self._held = run_long(
                lambda: Pointer(
                    lib.saccade_trainer_destroy, lib.saccade_trainer_create, *arguments
                ),
                settings,
                lambda done, total: line.show(f"reading  {done / max(total, 1):.0%}"),
            )
        self._is_smt = not math.isnan(self._metric("patches"))
        if not self._is_smt:
            given = {name: value for name, value in options.items() if value is not None}
            _options.take(given, _TDFN_SCOPES)
            if given:  # the library lets these be, since other calls read them too
                self.close()
                raise OptionError(f"'{min(given)}' does not apply to a TDFN")
        self.labels = [label.decode() for label in self._texts(lib.saccade_trainer_label, 0)]
        self._measure()

    @staticmethod
    def plan(
        data: Data, folder: Path = ".", *, context: Context | None = None, **options: Any
    ) -> tuple[int, int]:
        """The bytes that a run would take on the backend, and besides that on the host."""
        dataset, backend, host = _open_data(data, options), c_size_t(), c_size_t()
        context = context_for(context, options)
        settings = _settings_for(options, absolute(folder))
        arguments = context._open(), dataset._open(), c_text(absolute(folder)), settings
        check(lib.saccade_trainer_plan(*arguments, byref(backend), byref(host)))
        return backend.value, host.value

    # No frame below names the C trainer, or a kept traceback would hold the folder after `close`.

    def _metric(self, name: str) -> float:
        return float(lib.saccade_trainer_metric(self._open(), _METRICS.index(name)))

    def _texts(self, getter: Any, first: int) -> Iterator[bytes]:
        for index in count(first):
            if (text := getter(self._open(), index)) is None:
                return
            yield text

    def _measure(self) -> None:
        values: dict[str, Any] = {"phase": lib.saccade_trainer_phase(self._open()).decode()}
        for name in Metrics._fields[:-1]:
            values[name] = int(self._metric(name)) if name in _COUNTS else self._metric(name)
        self.metrics = Metrics(**values)
        reasons = self._texts(lib.saccade_trainer_unreadable, len(self.unreadable))
        self.unreadable += map(os.fsdecode, reasons)

    @contextmanager
    def _alone(self) -> Iterator[None]:
        if not self._running.acquire(blocking=False):
            raise ArgumentError("this Trainer is already running")
        try:
            with self._team:
                yield
        finally:
            self._running.release()

    def run(self, progress: Callable[[Metrics], object] | None = None) -> SMT | TDFN:
        """Trains to the end, and gives the model. Each photo that is left out is a warning.

        `progress(metrics)` hears of each step, in place of the progress line. An exception from it,
        or Ctrl-C, saves the run and comes out of this call; another `run` goes on from there.
        """
        settings = _options.create("run", 0)
        failures: list[BaseException] = []
        cancelled: list[bool] = []

        def work() -> None:
            try:
                with self._alone():
                    status = lib.saccade_trainer_run(self._open(), settings)
                    if status == _CANCELLED:
                        cancelled.append(True)
                    else:
                        check(status)
                    self._measure()
            except BaseException as error:
                failures.append(error)

        def report(_done: int, _total: int) -> None:
            self._measure()
            self._warn()
            (progress or line.show)(self.metrics)

        try:
            with StatusLine() as line:
                run_long(work, settings, report)
        finally:
            if failures:  # even over Ctrl-C, which must not seem to have saved when it has not
                raise failures.pop()
        if cancelled:
            raise Error(f"another rank was cancelled; {self.folder} holds the run so far")
        self._warn()
        return (SMT if self._is_smt else TDFN)(self.folder, context=self._context)

    _warned = 0

    def _warn(self) -> None:
        for message in self.unreadable[self._warned :]:
            self._warned += 1
            warnings.warn(f"left out: {printable(message)}", stacklevel=2)

    def backward(
        self,
        images: ArrayLike | Sequence[ImageLike] | None = None,
        classes: ArrayLike | None = None,
        **keywords: Any,
    ) -> float:
        """Adds the gradient of a batch's mean loss, and gives that loss.

        `classes` are indices into `labels`, and the keywords are those of `Image`. With neither
        argument, the batch is the data's next.
        """
        loss = c_double()
        batch: tuple[Any, ...] = None, None, 0
        if images is not None or classes is not None:
            opened = Images(images, keywords, self._context._stream, expect_grey=True)
            numbers = np.asarray(classes).reshape(-1)
            if numbers.dtype.kind not in "iu" or len(numbers) != opened.count:
                raise ArgumentError(f"classes must be {opened.count} integers, one for each image")
            numbers = np.clip(numbers.astype(np.int64), -1, 2**31 - 1).astype(np.int32)
            owners = [opened.open(index) for index in range(opened.count)]
            handles = (c_void_p * opened.count)(*[image._as_parameter_ for image in owners])
            batch = handles, numbers.ctypes.data, opened.count
        with self._alone():
            check(lib.saccade_trainer_backward(self._open(), *batch, byref(loss)))
        return loss.value

    @property
    def gradient(self) -> Any:
        """The flat float32 gradient, which may be changed in place until `update`."""
        address, size, device = c_void_p(), c_int64(), c_int32()
        with self._alone():
            check(lib.saccade_trainer_gradient(self._open(), *map(byref, (address, size, device))))
        return floats_at(address.value or 0, size.value, device.value, None, self._open())

    @property
    def parameters(self) -> dict[str, slice]:
        """Where each tensor that learns lies in `gradient`."""
        places: dict[str, slice] = {}
        first, size = c_int64(), c_int64()
        while name := lib.saccade_trainer_parameter(
            self._open(), len(places), byref(first), byref(size)
        ):
            places[name.decode()] = slice(first.value, first.value + size.value)
        return places

    def update(self, learning_rate: float | None = None) -> None:
        """Changes the weights by the gradient, at the schedule's rate unless one is given."""
        rate = -1 if learning_rate is None else c_real(learning_rate, "the learning rate")
        if learning_rate is not None and rate < 0:
            raise ArgumentError(f"the learning rate cannot be {learning_rate}")
        with self._alone():
            check(lib.saccade_trainer_update(self._open(), rate))
            self._measure()
        self._warn()

    def save(self) -> None:
        """Saves the run as it was after the latest update."""
        with self._alone():
            check(lib.saccade_trainer_save(self._open()))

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
) -> SMT | TDFN:
    """Trains a model into `folder`, and gives it.

    `data` is a `Dataset`, a folder of samples, or `(images, labels)` as `Dataset.from_arrays` takes
    them. The keywords are the training options, the model's shape and those of `Context`. With
    `all_reduce(array)`, which sums in place, `rank` and `ranks`, several processes share the run.

    `progress(metrics)` hears of each step, in place of the progress line. An exception from it, or
    Ctrl-C, saves the run and comes out of this call; `resume=True` goes on from there.
    """
    with Trainer(data, folder, context=context, **options) as trainer:
        return trainer.run(progress)
