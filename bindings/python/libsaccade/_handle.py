"""Ownership of C objects, without locks, which a fork could leave held."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from ctypes import byref, c_void_p
from functools import partial
from operator import attrgetter
from typing import Any, Generic, TypeVar

from ._errors import ArgumentError, check

Held = TypeVar("Held")
Self = TypeVar("Self", bound="Handle[Any]")


class Pointer:
    """A C object, destroyed with the last reference. A call in progress holds one."""

    __slots__ = ("__weakref__", "_as_parameter_", "_destroy", "borrowed")

    def __init__(self, destroy: Any, create: Any, *arguments: object) -> None:
        """Calls `create(*arguments, &object)`."""
        self._as_parameter_ = address = c_void_p()
        self._destroy = partial(destroy, address)
        self.borrowed: Any = None  # memory that the object points into
        status = create(*arguments, byref(address))
        if status:
            check(status)

    # A finaliser with Python code in it would swallow a Ctrl-C that arrived as it ran.
    __del__ = property(attrgetter("_destroy"))


class Pool:
    """C objects that one thread uses at a time, each made when all the others are busy."""

    def __init__(self, create: Callable[[], Pointer]) -> None:
        self._create = create
        self._idle = [create()]

    @contextmanager
    def borrow(self) -> Iterator[Pointer]:
        try:
            pointer = self._idle.pop()
        except IndexError:
            pointer = self._create()
        try:
            yield pointer
        finally:
            self._idle.append(pointer)


class Handle(Generic[Held]):
    """Frees its memory when it is collected, closed, or leaves a `with` block."""

    _held: Held | None = None

    def _open(self) -> Held:
        held = self._held
        if held is None:
            raise ArgumentError(f"this {type(self).__name__} is closed")
        return held

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._held is None

    def close(self) -> None:
        """Frees the memory now, or as soon as calls that other threads have begun return."""
        self._held = None

    def __enter__(self: Self) -> Self:
        self._open()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
