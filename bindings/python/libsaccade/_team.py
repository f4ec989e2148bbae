"""Gradients as arrays, and the callback that sums them over the ranks of a run."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ._cuda import DEFAULT_STREAM, DEVICE_CUDA
from ._errors import check
from ._handle import Pointer
from ._native import AllReduceCallback, lib
from ._values import c_int32

AllReduce: TypeAlias = Callable[[Any], object]


class _Floats:
    """The library's memory, which `owner` keeps alive."""

    def __init__(self, address: int, count: int, owner: object) -> None:
        self._owner = owner
        self._layout = {"version": 3, "shape": (count,), "typestr": "<f4", "data": (address, False)}


class _HostFloats(_Floats):
    @property
    def __array_interface__(self) -> dict[str, Any]:
        return self._layout


class CudaFloats(_Floats):
    """Floats on a GPU, for `torch.as_tensor` or CuPy. They are ready in the order of `stream`."""

    stream: int | None = None

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {**self._layout, "stream": self.stream}


def floats_at(address: int, count: int, device: int, stream: int | None, owner: object) -> Any:
    """A NumPy array on the host, and `CudaFloats` on a GPU. Neither is a copy."""
    if device != DEVICE_CUDA:
        return np.asarray(_HostFloats(address, count, owner))
    floats = CudaFloats(address, count, owner)
    floats.stream = stream
    return floats


class Team:
    """Sets the all-reduce callback in `settings`, and must outlive their trainer."""

    def __init__(
        self, settings: Pointer, all_reduce: AllReduce | None, rank: int, ranks: int
    ) -> None:
        self._failures: list[BaseException] = []
        failures = self._failures

        def call(_user: object, address: int, count: int, device: int, stream: int | None) -> bool:
            try:
                if all_reduce:
                    all_reduce(floats_at(address, count, device, stream or DEFAULT_STREAM, None))
            except BaseException as error:
                # A debugger that printed the array later would read freed memory.
                traceback.clear_frames(error.__traceback__)
                failures.append(error)
                return True
            return False

        self._callback = AllReduceCallback(call) if all_reduce else AllReduceCallback()
        place = c_int32(rank, "rank"), c_int32(ranks, "ranks")
        check(lib.saccade_options_set_all_reduce(settings, self._callback, None, *place))

    def __enter__(self) -> None:
        self._failures.clear()

    def __exit__(self, *exception: object) -> None:
        """Raises what the callback raised, in place of the library's error."""
        if self._failures:
            raise self._failures.pop() from None
