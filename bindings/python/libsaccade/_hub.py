"""Hub ids, through the packaged command, so that there is one downloader."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from _libsaccade_files import command_environment, command_path

from ._errors import ArgumentError, FileError
from ._values import c_text

if TYPE_CHECKING:
    from pathlib import Path

_WRONG_USAGE = 2


def fetch(hub_id: str) -> Path:
    """The folder of a hub model, downloaded into Hugging Face's cache unless it is there."""
    import subprocess
    from pathlib import Path

    # The command draws its progress only on a terminal, so it gets one if this process has one.
    on_terminal = os.isatty(2)
    reader, writer = os.openpty() if on_terminal else os.pipe()
    with open(reader, "rb", buffering=0) as messages:
        try:
            command = subprocess.Popen(
                [command_path(), "fetch", "--", c_text(hub_id)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=writer,
                env=command_environment(),
            )
        finally:
            os.close(writer)
        said = b""
        with command:
            try:
                with suppress(OSError):  # a terminal ends with an error, not an empty read
                    while chunk := messages.read(4096):
                        said = (said + chunk)[-8192:]
                        if on_terminal:
                            os.write(2, chunk)
                folder = command.communicate()[0]
            except BaseException:
                command.terminate()
                raise
    if command.returncode == 0:
        return Path(os.fsdecode(folder.removesuffix(b"\n")))
    reason = said.decode(errors="backslashreplace").partition("saccade: ")[2].splitlines()
    kind = ArgumentError if command.returncode == _WRONG_USAGE else FileError
    raise kind(reason[0] if reason else f"{hub_id}: fetch ended with status {command.returncode}")
