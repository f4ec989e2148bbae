"""Interleaved timing, so that every contender meets the same noise."""

import statistics
import time
from collections.abc import Callable

# A contender runs for a while and returns its times, in seconds.
Contender = Callable[[], list[float]]


def repeat(call, seconds=0.4, least=3) -> Contender:
    def run():
        call()
        times = []
        while len(times) < least or sum(times) < seconds:
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        return times

    return run


def race(contenders: dict[str, Contender], rounds: int) -> dict[str, float]:
    """Each contender's median, in milliseconds."""
    medians = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            time.sleep(0.15)  # lets the last one's workers stop spinning
            medians[name].append(statistics.median(run()))
    return {name: 1e3 * statistics.median(times) for name, times in medians.items()}


def report(title, times, target=None):
    """Prints one race. Names that start with 'saccade' are ours, and the first is the headline."""
    ours = next(time for name, time in times.items() if name.startswith("saccade"))
    peer = min((name for name in times if not name.startswith("saccade")), key=times.get)
    ratio = times[peer] / ours
    verdict = f" (target {target}x: {'met' if ratio >= target else 'MISSED'})" if target else ""
    print(f"\n{title}: {ratio:.2f}x {peer}{verdict}")
    for name, milliseconds in times.items():
        print(f"  {name:<28}{milliseconds:10.3f} ms", flush=True)
