"""One exception for each status of the C library."""

import re

from ._native import lib

# Controls, line separators, marks that reorder text, and the stand-ins for bytes that are not text.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\udc80-\udcff]"


def printable(text: str) -> str:
    """Spells out, as the command does, whatever in a name or a label could act on a terminal."""

    def spell(match: re.Match[str]) -> str:
        return "".join(f"\\x{byte:02x}" for byte in match[0].encode(errors="surrogateescape"))

    return re.sub(_UNPRINTABLE, spell, text)


class Error(Exception):
    """The base of libsaccade's exceptions. `status` is the C library's number for the failure."""

    status = 0

    def __str__(self) -> str:
        return printable(super().__str__())


class ArgumentError(Error, ValueError):
    """The caller passed something invalid or unclear."""

    status = 1


class OptionError(ArgumentError, TypeError):
    """A keyword is unknown or does not apply, or an argument is of the wrong type."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""

    status = 2


class FileError(Error, OSError):
    """A file could not be opened, read, written or downloaded."""

    status = 3


class FormatError(Error, ValueError):
    """A file is damaged, or is not what it should be."""

    status = 4


class UnsupportedError(Error):
    """The input is valid, but the library does not handle it."""

    status = 5


class BackendError(Error, RuntimeError):
    """The backend is missing or failed."""

    status = 6


class LimitError(Error, ValueError):
    """The input is larger than a documented limit."""

    status = 8


class NumericError(Error, ValueError):
    """There is NaN or infinity in pixels, weights or results."""

    status = 9


_BY_STATUS = {kind.status: kind for kind in Error.__subclasses__()}


def check(status: int) -> None:
    """Raises for a failed call. The message is per thread, so call this on the one that failed."""
    if status:
        message = lib.saccade_error_message().decode(errors="backslashreplace")
        raise _BY_STATUS.get(status, Error)(message)
