"""Long calls that Ctrl-C can stop.

Python runs signal handlers on the main thread, and ctypes discards an exception raised as a
callback begins. So the call runs on another thread, while the caller waits where it can be
interrupted, and passes the progress on.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import TypeAlias, TypeVar

from ._errors import check
from ._handle import Pointer
from ._native import ProgressCallback, lib

Progress: TypeAlias = Callable[[int, int], object]
Outcome = TypeVar("Outcome")


def run_long(call: Callable[[], Outcome], options: Pointer, progress: Progress | None) -> Outcome:
    """Runs `call`, which reports through `options`. Any exception on this thread cancels it."""
    steps: SimpleQueue[tuple[int, int] | None] = SimpleQueue()
    outcome: list[Outcome] = []
    failure: list[BaseException] = []
    cancelled = False

    def report(_user: object, done: int, total: int) -> bool:
        steps.put((done, total))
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
        if failure:
            raise failure.pop()
        return outcome.pop()
    finally:
        cancelled = True
        if worker.is_alive():
            worker.join()
        # An exception's traceback would keep these, and the memory behind them, in a cycle.
        failure.clear()
        outcome.clear()
