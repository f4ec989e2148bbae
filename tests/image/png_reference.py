"""Decodes a folder's PNG files without libpng. Prints "name width crc32" of each as RGB."""

import struct
import sys
import zlib
from pathlib import Path

# left, top, step across, step down
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4)]
ADAM7 += [(0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)]


def read_chunks(data):
    chunks, at = {}, 8
    while at < len(data):
        size, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] = chunks.get(kind, b"") + data[at + 8 : at + 8 + size]
        at += size + 12
    return chunks


def unfilter(kind, line, above, step):
    for i in range(len(line)):
        left, corner = (line[i - step], above[i - step]) if i >= step else (0, 0)
        up = above[i]
        paeth = min((abs(left + up - corner - v), n, v) for n, v in enumerate((left, up, corner)))
        line[i] = (line[i] + (0, left, up, (left + up) // 2, paeth[2])[kind]) % 256
    return line


def to_rgb(samples, depth, color_type, chunks):
    transparency = chunks.get(b"tRNS", b"")
    if color_type == 3:
        index = samples[0]
        color = chunks[b"PLTE"][3 * index : 3 * index + 3]
        alpha = transparency[index] if index < len(transparency) else 255
    else:
        color = [round(v * 255 / (2**depth - 1)) for v in samples]
        keyed = transparency == struct.pack(f">{len(samples)}H", *samples)
        alpha = color.pop() if color_type & 4 else 0 if keyed else 255
        color *= 3 // len(color)
    return bytes(round(v * alpha / 255) + 255 - alpha for v in color)


def decode(data):
    chunks = read_chunks(data)
    width, height, depth, color_type, _, _, interlaced = struct.unpack(">II5B", chunks[b"IHDR"])
    channels = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[color_type]
    stream, pixels = bytearray(zlib.decompress(chunks[b"IDAT"])), [None] * (width * height)
    for left, top, across, down in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        columns = range(left, width, across)
        size = (len(columns) * channels * depth + 7) // 8
        line = bytes(size)
        for y in range(top, height, down) if columns else ():
            line = unfilter(stream[0], stream[1 : size + 1], line, max(1, channels * depth // 8))
            del stream[: size + 1]
            bits = "".join(f"{byte:08b}" for byte in line)
            values = [int(bits[i : i + depth], 2) for i in range(0, len(bits), depth)]
            for i, x in enumerate(columns):
                samples = values[i * channels : (i + 1) * channels]
                pixels[y * width + x] = to_rgb(samples, depth, color_type, chunks)
    return width, b"".join(pixels)


for path in sorted(Path(sys.argv[1]).glob("*.png")):
    width, rgb = decode(path.read_bytes())
    print(path.name, width, zlib.crc32(rgb))
