"""Long calls that Ctrl-C can stop.

Python runs signal handlers on the main thread, and ctypes discards an exception raised as a
callback begins. So the call runs on another thread, while the caller waits where it can be
interrupted, and passes the progress on.
"""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import TypeAlias, TypeVar

from ._errors import check
from ._handle import Pointer
from ._native import ProgressCallback, lib

Progress: TypeAlias = Callable[[int, int], object]
Outcome = TypeVar("Outcome")


def run_long(call: Callable[[], Outcome], options: Pointer, progress: Progress | None) -> Outcome:
    """Runs `call`, which reports through `options`. Any exception on this thread cancels it.

    The library waits while `progress` runs.
    """
    steps: SimpleQueue[tuple[int, int] | None] = SimpleQueue()
    replies: SimpleQueue[None] = SimpleQueue()
    outcome: list[Outcome] = []
    failure: list[BaseException] = []
    cancelled = False

    def report(_user: object, done: int, total: int) -> bool:
        if progress and not cancelled:
            steps.put((done, total))
            replies.get()
        return cancelled

    def work() -> None:
        try:
            callback = ProgressCallback(report)
            check(lib.saccade_options_set_progress(options, callback, None))
            outcome.append(call())
        except BaseException as error:
            failure.append(error)
        finally:
            steps.put(None)

    worker = threading.Thread(target=work, name="libsaccade")
    try:
        worker.start()
        while step := steps.get():
            if progress:
                progress(*step)
            replies.put(None)
        if failure:
            raise failure.pop()
        return outcome.pop()
    finally:
        cancelled = True
        replies.put(None)
        if worker.is_alive():
            worker.join()
        # An exception's traceback would keep these, and the memory behind them, in a cycle.
        failure.clear()
        outcome.clear()


class StatusLine:
    """A line of standard error that rewrites itself, on a terminal or in a notebook."""

    def __init__(self) -> None:
        self._stream = stream = sys.stderr
        self._shown, self._due, self._room = 0, 0.0, 0
        if type(stream).__module__.startswith("ipykernel"):
            self._room = 200
        elif stream and stream.isatty() and os.environ.get("TERM") != "dumb":
            # A line that wrapped could not be erased.
            columns = os.get_terminal_size(2).columns if os.isatty(2) else 0
            self._room = (columns or 80) - 1

    def show(self, status: object) -> None:
        if self._room and (now := time.monotonic()) >= self._due:
            self._due = now + 0.1
            self._write(str(status)[: self._room], "")

    def _write(self, text: str, end: str) -> None:
        print("\r" + text.ljust(self._shown), end=end, file=self._stream, flush=True)
        self._shown = len(text)

    def __enter__(self) -> StatusLine:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._shown:
            self._write("", "\r")
