"""Paths and helpers that need neither pytest nor NumPy."""

import json
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MODELS = ROOT / "tests/fixtures/models"
VIT = MODELS / "hf-vit"
PHOTOS = sorted((MODELS / "photos").glob("*.png"))
CAT = ROOT / "examples/cat.jpg"
TINY = {"image_size": 16, "width": 8, "depth": 1, "heads": 2, "mlp_width": 16}  # a TDFN

sys.path.append(str(ROOT / "tests/command"))  # for its mock hub


def python(*arguments):
    """A new interpreter's output."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def check_import_order(other):
    """`other` computes the same, on the same threads, wherever libsaccade comes; and so does it."""
    alone, ours, *together = (
        json.loads(python(HERE / "import_order.py", *order))
        for order in ([other], ["libsaccade"], [other, "libsaccade"], ["libsaccade", other])
    )
    for report in together:
        assert report[other] == alone[other]
        assert report["libsaccade"] == ours["libsaccade"]
        assert report["environment"] == alone["environment"]


def hub_files():
    return {path.name: path.read_bytes() for path in VIT.iterdir() if path.name != "expected.json"}
