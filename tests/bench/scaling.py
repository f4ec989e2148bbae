"""Runs the command past each limit under a 2 GB cap, then on usual jobs and on ten times each."""

import argparse
import json
import os
import shutil
import struct
import subprocess
import tempfile
import zlib
from pathlib import Path

import numpy as np
from ours import COMMAND, ROOT
from PIL import Image

CAT = ROOT / "examples/cat.jpg"
TINY_VIT = ROOT / "tests/fixtures/models/hf-vit"
DIGITS = "--model", "tdfn-mnist", "--fixations", 1


def measure(*arguments, cap=None):
    """The exit status, the last message, seconds and peak megabytes."""
    with tempfile.NamedTemporaryFile("r") as figures:
        command = ["/usr/bin/time", "-qo", figures.name, "-f", "%e %M"]
        command += ["prlimit", f"--as={cap}"] if cap else []
        command += [COMMAND, *map(str, arguments), "--threads", "2"]
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        seconds, kilobytes = map(float, figures.read().split())
    return done.returncode, done.stderr.strip().rpartition("\n")[2], seconds, kilobytes / 1000


def long_file(name, beginning, size=1900 << 20):
    Path(name).write_bytes(beginning)
    os.truncate(name, size)
    return name


def png_beginning(width, height):
    header = b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    checksum = struct.pack(">I", zlib.crc32(header))
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + checksum + b"\x70\0\0\0IDAT"


def changed_model(name, config=None, **fields):
    shutil.copytree(TINY_VIT, name)
    path = Path(name, "config.json")
    path.write_text(config or json.dumps(json.loads(path.read_text()) | fields))
    return "classify", CAT, "--model", name


def refusals():
    long_header = changed_model("long-header")
    long_file("long-header/model.safetensors", struct.pack("<Q", 1800 << 20) + b"{")
    long_config = changed_model("long-config")
    long_file("long-config/config.json", b"{")
    cases = [
        ("classify", long_file("scan.png", png_beginning(30000, 20000)), *DIGITS),
        ("classify", long_file("film.jpg", b"\0\0\0\x18ftypmp42"), *DIGITS),
        ("bench", "--batch", 100_000, "--max-batch", 99_999, *DIGITS),
        long_header,
        long_config,
        changed_model("nested", "[" * 1_000_000),
        changed_model("wide", hidden_size=3_000_000),
        changed_model("deep", num_hidden_layers=1_000_000),
        changed_model("sharp", image_size=80_000),
    ]
    for case in cases:
        status, message, seconds, megabytes = measure(*case, cap=2 * 10**9)
        verdict = "met" if status == 1 and seconds < 1 and "memory" not in message else "MISSED"
        print(f"{verdict:<6} {seconds:5.2f} s {megabytes:5.0f} MB  {message}")


def photo(name, megapixels, **format_options):
    # Round sides, as cameras have: a large prime factor doubles the time of a transform.
    width = 200 * round((megapixels * 4e6 / 3) ** 0.5 / 200)
    picture = Image.open(CAT).resize((width, width * 3 // 4), Image.BILINEAR)
    picture.save(name, **format_options)
    return name


def strip(width, height):
    Image.fromarray(np.arange(width * height).astype(np.uint8).reshape(height, width)).save("s.png")
    return "s.png"


def photo_folder(count):
    folder = Path(f"photos-{count}")
    if not folder.exists():
        for index in range(count):
            (folder / str(index % 10)).mkdir(parents=True, exist_ok=True)
            (folder / f"{index % 10}/{index}.png").symlink_to(ROOT / "examples/digit.png")
    return folder


def idx_folder(count):
    folder = Path(f"idx-{count}")
    folder.mkdir()
    pixels = np.random.default_rng(0).bytes(784 * count)
    labels = bytes(index % 10 for index in range(count))
    (folder / "train-images-idx3-ubyte").write_bytes(
        struct.pack(">4I", 2051, count, 28, 28) + pixels
    )
    (folder / "train-labels-idx1-ubyte").write_bytes(struct.pack(">2I", 2049, count) + labels)
    return folder


def classifying(path):
    return "classify", path, "--model", TINY_VIT


def training(data, *flags):
    return "train", data, "-o", tempfile.mkdtemp(dir="."), "--epochs", 1, *flags


SMALL_TDFN = "--arch", "tdfn", "--width", 8, "--depth", 1, "--train-fixations", 1
JOBS = {
    "JPEG, megapixels": (12, lambda n: classifying(photo("p.jpg", n))),
    "progressive JPEG, megapixels": (
        12,
        lambda n: classifying(photo("p.jpg", n, progressive=True)),
    ),
    "PNG, megapixels": (12, lambda n: classifying(photo("p.png", n, compress_level=1))),
    "WebP, megapixels": (12, lambda n: classifying(photo("p.webp", n, method=0))),
    "one row, pixels": (10**6, lambda n: classifying(strip(n, 1))),
    "one column, pixels": (10**6, lambda n: classifying(strip(1, n))),
    "saliency, megapixels": (12, lambda n: ("saliency", photo("p.jpg", n), "-o", "map.npy")),
    "saliency at order 4, megapixels": (
        12,
        lambda n: ("saliency", photo("p.jpg", n), "--order", 4, "-o", "map.npy"),
    ),
    "ViT-B batch": (16, lambda n: ("bench", "--patches", 49, "--batch", n, "--repeats", 1)),
    "TDFN batch": (1024, lambda n: ("bench", *DIGITS, "--batch", n, "--repeats", 1)),
    "eval, files": (10_000, lambda n: ("eval", photo_folder(n), *DIGITS)),
    "SMT epoch, files": (10_000, lambda n: training(photo_folder(n), "--model", TINY_VIT)),
    "TDFN epoch, IDX samples": (60_000, lambda n: training(idx_folder(n), *SMALL_TDFN)),
}


def scale(title, usual, prepare):
    figures = []
    for size in (usual, 10 * usual):
        status, message, *spent = measure(*prepare(size))
        if status != 0:
            raise SystemExit(f"{title} at {size}: {message}")
        figures.append(spent)
    (seconds, megabytes), (more_seconds, more_megabytes) = figures
    print(
        f"| {title} | {usual:,} | {seconds:.2f} s, {megabytes:,.0f} MB "
        f"| {more_seconds:.2f} s, {more_megabytes:,.0f} MB |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a word of the jobs' titles, or limits")
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if only in "limits":
            refusals()
        for title, (usual, prepare) in JOBS.items():
            if only in title:
                scale(title, usual, prepare)


if __name__ == "__main__":
    main()
