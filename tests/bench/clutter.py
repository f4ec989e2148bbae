"""Writes cluttered MNIST as IDX files: each digit at a uniformly random place on a 64x64 canvas,
with four random 8x8 scraps of other digits. Only a policy that looks at its input can find it.

usage: clutter.py MNIST_FOLDER OUTPUT_FOLDER
"""

import gzip
import struct
import sys
from pathlib import Path

import numpy as np

CANVAS, SCRAP, SCRAPS = 64, 8, 4


def read_idx(folder, name):
    path = next(Path(folder).glob(f"{name}*"))
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    shape = struct.unpack_from(f">{data[3]}I", data, 4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * len(shape)).reshape(shape)


def write_idx(path, array):
    header = struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape)
    path.write_bytes(header + array.tobytes())


def paste(canvas, piece, random):
    y, x = random.integers(CANVAS - len(piece) + 1, size=2)
    place = canvas[y : y + len(piece), x : x + len(piece)]
    np.maximum(place, piece, out=place)


def clutter(digits, copies, random):
    canvases = np.zeros((copies * len(digits), CANVAS, CANVAS), np.uint8)
    for index, canvas in enumerate(canvases):
        paste(canvas, digits[index % len(digits)], random)
        for offset in random.integers(1, len(digits), size=SCRAPS):
            other = digits[(index + offset) % len(digits)]
            y, x = random.integers(len(other) - SCRAP + 1, size=2)
            paste(canvas, other[y : y + SCRAP, x : x + SCRAP], random)
    return canvases


def main(source, target):
    target = Path(target)
    target.mkdir(parents=True, exist_ok=True)
    for seed, (split, copies) in enumerate([("train", 4), ("t10k", 1)]):
        digits = read_idx(source, f"{split}-images")
        canvases = clutter(digits, copies, np.random.default_rng(seed))
        write_idx(target / f"{split}-images-idx3-ubyte", canvases)
        labels = np.tile(read_idx(source, f"{split}-labels"), copies)
        write_idx(target / f"{split}-labels-idx1-ubyte", labels)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
