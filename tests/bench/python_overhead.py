"""Times what the Python package adds to the same calls made from C, and to NumPy's import.

usage: python tests/bench/python_overhead.py [--model DIR|HUB_ID] [--threads N] [--seconds S]
Needs NumPy, a C compiler and the library in build/, or in $SACCADE_BUILD_DIR.
"""

import argparse
import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time

from ours import BUILD, ROOT, sc

# The best that a C caller can do: its options, image and result are made outside the timing. It
# runs in this process on the same weights, in turn with Python, so that both meet the same noise.
C_CALLER = """
#include <saccade/saccade.h>
#include <time.h>
double seconds_per_call(saccade_smt *model, saccade_image *image, int patches, int calls)
{
    static saccade_result *result;
    saccade_options *options;
    if ((!result && saccade_result_create(&result)) || saccade_options_create(&options) ||
        saccade_options_set_int(options, "patches", patches))
        return -1;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < calls; i++)
        if (saccade_smt_classify(model, &image, image != NULL, options, result))
            return -1;
    clock_gettime(CLOCK_MONOTONIC, &end);
    saccade_options_destroy(options);
    return (end.tv_sec - start.tv_sec + 1e-9 * (end.tv_nsec - start.tv_nsec)) / calls;
}
"""


def compile_caller():
    with tempfile.TemporaryDirectory() as folder:
        module, library = f"{folder}/caller.so", BUILD / "lib"
        flags = ["-O2", "-shared", "-fPIC", f"-I{ROOT}/include", f"-L{library}", "-o", module]
        command = ["cc", *flags, "-xc", "-", "-lsaccade"]
        subprocess.run(command, input=C_CALLER, text=True, check=True)
        caller = ctypes.CDLL(module).seconds_per_call
    caller.restype = ctypes.c_double
    return caller


def compare(caller, model, pixels, patches, calls, seconds):
    """C's median time, and the median of what Python adds in each pair of turns."""
    image = None if pixels is None else sc.Image(pixels)._open()
    argument = [] if pixels is None else pixels

    def from_c():
        elapsed = caller(model._open(), image, patches, calls)
        assert elapsed >= 0, "the C call failed"
        return elapsed

    def from_python():
        start = time.perf_counter()
        for _ in range(calls):
            model.classify(argument, patches=patches)
        return (time.perf_counter() - start) / calls

    from_c(), from_python()
    pairs, deadline = [], time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        pairs.append((from_c(), from_python()))
        pairs.append((from_python(), from_c())[::-1])
    return statistics.median(c for c, _ in pairs), statistics.median(p - c for c, p in pairs)


def import_seconds():
    code = "import numpy, time; t = time.perf_counter(); import libsaccade; "
    code += "print(time.perf_counter() - t)"
    with tempfile.TemporaryDirectory() as cache:  # compiled once, as pip does
        environment = os.environ | {"PYTHONPATH": sys.path[0], "PYTHONPYCACHEPREFIX": cache}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [sys.executable, "-c", code]
        times = [float(subprocess.check_output(command, env=environment)) for _ in range(8)]
    return statistics.median(times[1:])


def report(title, detail, value, target, unit):
    verdict = "met" if value < target else "MISSED"
    print(f"{title:<30}{detail:<20}adds {value:6.2f} {unit:<3}(target {target}: {verdict})")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="google/vit-base-patch16-224")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=20, help="for the large model")
    arguments = parser.parse_args()
    caller, photo = compile_caller(), sc.Image(ROOT / "examples/cat.jpg")

    tiny = sc.load(ROOT / "tests/fixtures/models/hf-vit", threads=1)
    small = tiny.prepare(photo).to_array()
    for title, pixels in (("empty list", None), ("1 patch of a tiny model", small)):
        in_c, added = compare(caller, tiny, pixels, 1, 200, arguments.seconds / 10)
        report(title, f"C {1e6 * in_c:8.2f} us", 1e6 * added, 30, "us")

    model = sc.load(arguments.model, threads=arguments.threads)
    for pixels in (model.prepare(photo).to_array(), photo.to_array()):
        in_c, added = compare(caller, model, pixels, 49, 1, arguments.seconds / 2)
        title = f"49 patches, {pixels.shape[1]}x{pixels.shape[0]} array"
        report(title, f"C {1e3 * in_c:8.2f} ms", 100 * added / in_c, 3, "%")
    report("import, after NumPy", "", 1e3 * import_seconds(), 100, "ms")


if __name__ == "__main__":
    main()
