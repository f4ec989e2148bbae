"""Loads the named modules in order, uses each, and prints their results and thread settings."""

import ctypes
import hashlib
import importlib
import json
import os
import sys

from common import CAT, VIT


def digest(array):
    return hashlib.sha256(array.tobytes()).hexdigest()


def blas_threads():
    """The thread count of each BLAS that the process has loaded as a shared library."""
    with open("/proc/self/maps") as maps:
        paths = {line.split()[-1] for line in maps if "openblas" in line}
    names = [f"{a}openblas_get_num_threads{b}" for a in ("", "scipy_") for b in ("", "64_")]
    libraries = [ctypes.CDLL(path) for path in sorted(paths)]
    return [getattr(each, name)() for each in libraries for name in names if hasattr(each, name)]


def use_libsaccade(sc):
    model = sc.load(VIT, threads=2)
    return [digest(sc.saliency(CAT)), digest(model.classify(CAT, 5).logits), model.threads]


def use_numpy(np):
    matrix = np.random.default_rng(0).random((300, 300), np.float32)
    return [digest(matrix @ matrix), digest(np.fft.rfft2(matrix)), blas_threads()]


def use_torch(torch):
    matrix = torch.rand(300, 300, generator=torch.Generator().manual_seed(0))
    results = [digest(each.numpy()) for each in (matrix @ matrix, torch.fft.rfft2(matrix))]
    return [results, torch.get_num_threads(), torch.get_num_interop_threads(), blas_threads()]


if sys.argv[1] == "libsaccade":  # the package imports NumPy, so load the library ahead of it
    from _libsaccade_files import library_path

    assert "numpy" not in sys.modules
    ctypes.CDLL(library_path())

uses = {"libsaccade": use_libsaccade, "numpy": use_numpy, "torch": use_torch}
first = {name: uses[name](importlib.import_module(name)) for name in sys.argv[1:]}
report = {name: uses[name](sys.modules[name]) for name in sys.argv[1:]}
assert report == first
report["environment"] = [
    {name: value for name, value in os.environ.items() if "THREADS" in name},
    sorted(os.sched_getaffinity(0)),
]
print(json.dumps(report))
