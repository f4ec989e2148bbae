"""libsaccade from the build tree: its Python package, and its command."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.setdefault("SACCADE_BUILD_DIR", str(ROOT / "build")))
COMMAND = BUILD / "src/saccade"
CACHE = BUILD / "bench"
sys.path.insert(0, str(ROOT / "bindings/python"))

import libsaccade as sc  # noqa: E402

__all__ = ["BUILD", "CACHE", "COMMAND", "ROOT", "in_c", "run", "sc"]


def run(*arguments):
    """The last line of the command's JSON."""
    command = [COMMAND, *map(str, arguments), "--json"]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(output.splitlines()[-1])


def in_c(*arguments, field="model_ms"):
    """A contender that times warm calls from C, with `saccade bench`."""
    return lambda: [run("bench", *arguments)[field] / 1e3]
