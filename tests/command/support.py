"""Runs the command in a folder of its own, with no way to reach the real hub or cache."""

import ast
import contextlib
import gzip
import json
import os
import pty
import random
import resource
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("SACCADE_COMMAND", ROOT / "build/src/saccade")).resolve()
MODELS = ROOT / "tests/fixtures/models"
VIT = MODELS / "hf-vit"
CAT = ROOT / "examples/cat.jpg"
DIGIT = ROOT / "examples/digit.png"
SANITIZER_STATUS = 99


def write_png(path, width, height, rows):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    # A row at a time, since this process's peak memory counts in that of each child.
    packer = zlib.compressobj(1)
    pixels = b"".join(packer.compress(b"\0" + row) for row in rows) + packer.flush()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
        + chunk(b"IDAT", pixels)
        + chunk(b"IEND", b"")
    )
    return path


def write_idx(folder, prefix, side, pictures, labels, suffix=""):
    """Writes a pair of IDX files of grey squares, gzipped if the suffix is .gz."""
    folder.mkdir(exist_ok=True)
    images = struct.pack(">4I", 0x803, len(pictures), side, side) + b"".join(pictures)
    classes = struct.pack(">2I", 0x801, len(labels)) + bytes(labels)
    for name, data in (("images-idx3", images), ("labels-idx1", classes)):
        path = folder / f"{prefix}-{name}-ubyte{suffix}"
        path.write_bytes(gzip.compress(data) if suffix else data)


def room_for(size):
    """A preexec_fn under which no file grows past `size` bytes, as on a disk that is full."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def png_size(path):
    data = path.read_bytes()
    assert data.startswith(b"\x89PNG\r\n\x1a\n") and data[-8:-4] == b"IEND"
    return struct.unpack(">II", data[16:24])


def read_npy(path):
    data = path.read_bytes()
    start = 10 + int.from_bytes(data[8:10], "little")
    header = ast.literal_eval(data[10:start].decode())
    assert data.startswith(b"\x93NUMPY\x01\x00") and start % 64 == 0
    assert header["descr"] == "<f4" and not header["fortran_order"]
    height, width = header["shape"]
    return header["shape"], struct.unpack(f"<{height * width}f", data[start:])


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.env = {"HOME": str(self.folder / "home"), "HF_HUB_OFFLINE": "1"}
        for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
            self.env[name] = (
                f"{os.environ.get(name, '')}:halt_on_error=1:exitcode={SANITIZER_STATUS}"
            )
        for name in ("PATH", "LD_LIBRARY_PATH"):
            if name in os.environ:
                self.env[name] = os.environ[name]

    def photo(self, name, seed=0, width=45, height=31):
        """A noisy picture whose colour depends on the seed."""
        noise = random.Random(seed)
        tint = [noise.randrange(192) for _ in range(3)]
        rows = [
            bytes(tint[i % 3] + noise.randrange(64) for i in range(3 * width))
            for _ in range(height)
        ]
        return write_png(self.folder / name, width, height, rows)

    def start(self, *words, **settings):
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **settings}
        process = subprocess.Popen(
            [COMMAND, *map(str, words)], cwd=self.folder, env=self.env, encoding="utf-8", **settings
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def saccade(self, *words, status=0, **settings):
        """Gives standard output and standard error."""
        process = self.start(*words, **settings)
        out, err = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, f"{words}\n{out}\n{err}")
        return out, err

    def lines(self, *words, status=0):
        out, _ = self.saccade(*words, "--json", status=status)
        return [json.loads(line) for line in out.splitlines()]

    def error(self, *words, status=1, **settings):
        """The message of a run that fails and prints no result."""
        out, err = self.saccade(*words, status=status, **settings)
        self.assertFalse(out)
        return err

    def on_terminal(self, *words):
        """What a run shows on a terminal that is its standard error."""
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        process = self.start(*words, stdout=subprocess.DEVNULL, stderr=theirs)
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # Linux's way to end a terminal's output
            while part := os.read(ours, 4096):
                shown += part
        self.assertEqual(process.wait(), 0, shown)
        return shown.decode()

    def facts(self, model=VIT):
        return self.lines("info", "--model", model)[0]

    def names(self):
        return sorted(path.name for path in self.folder.iterdir())
