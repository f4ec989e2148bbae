"""Python values as C arguments. ctypes alone would wrap large numbers and cut text at a NUL."""

from __future__ import annotations

import operator
import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError, OptionError

Path: TypeAlias = "str | os.PathLike[str] | os.PathLike[bytes]"
Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.int32]

_DLPACK_HOST_DEVICES = (1, 3)  # the CPU, and pinned memory


def c_label(label: str) -> bytes:
    """Labels are UTF-8 in every locale, unlike paths."""
    return c_text(label.encode(errors="surrogateescape") if isinstance(label, str) else label)


def c_text(value: Path | bytes) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ArgumentError(f"{value!r} has a NUL character in it")
    return encoded


def absolute(path: Path) -> str:
    """A path that still names the same place after a change of directory."""
    return os.path.realpath(os.fsdecode(c_text(path)))


def c_int32(value: Any, name: str) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise OptionError(f"{name} must be a whole number, not {value!r}")
    number = operator.index(value)
    if abs(number) >= 2**31:
        raise ArgumentError(f"{name} is out of range: {number}")
    return number


def c_real(value: Any, name: str) -> float:
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise OptionError(f"{name} must be a number, not {value!r}")
    try:
        return float(value)
    except OverflowError:
        raise ArgumentError(f"{name} is out of range") from None


def as_array(value: Any) -> NDArray[Any]:
    """A NumPy view of an array or of a DLPack tensor, sharing its memory."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        try:
            return np.asarray(value)
        except ValueError as error:
            raise ArgumentError(f"the items must all have one size: {error}") from None
    if value.__dlpack_device__()[0] not in _DLPACK_HOST_DEVICES:
        raise ArgumentError("the tensor is not in host memory; pass tensor.cpu()")
    if getattr(value, "requires_grad", False):
        value = value.detach()  # reading pixels has no gradient, and PyTorch exports only this
    try:
        return np.from_dlpack(value)
    except (BufferError, RuntimeError, TypeError) as error:
        raise ArgumentError(
            f"cannot read the tensor ({error}); pass a dense one of uint8 or float32"
        ) from error


def as_indices(value: Any) -> Indices:
    """A flat list of patch indices."""
    array = as_array(value)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise OptionError(
            f"patches must be a flat list of whole numbers, not {array.dtype} of shape "
            f"{array.shape}; for a mask, pass numpy.flatnonzero(mask)"
        )
    indices = array.astype(np.int32, order="C")
    if (indices != array).any():
        raise ArgumentError(f"patch {array[indices != array][0]} is out of range")
    return indices


def as_floats(value: Any, name: str) -> Floats:
    array = as_array(value)
    if array.dtype.kind not in "biuf":
        raise OptionError(f"{name} must be an array of real numbers, not {array.dtype}")
    return array.astype(np.float32, copy=False)
