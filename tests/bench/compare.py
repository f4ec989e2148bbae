"""Times libsaccade beside the fastest peers, interleaved in one run. Run it as `./dev bench`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import peers
import tdfn_peers
import torch
from ours import CACHE, COMMAND, ROOT, in_c, sc
from PIL import Image
from timing import race, repeat, report

VIT = "google/vit-base-patch16-224"
CAT = ROOT / "examples/cat.jpg"

# What a user of ONNX Runtime would write. It is handed its patches, so it pays for no saliency.
ONNX_SCRIPT = """
import sys, numpy as np, onnxruntime
from PIL import Image
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(sys.argv[3])
session = onnxruntime.InferenceSession(sys.argv[1], options)
rgb = np.asarray(Image.open(sys.argv[2]).convert("RGB").resize((224, 224), Image.BILINEAR))
grid = rgb.reshape(14, 16, 14, 16, 3).transpose(0, 2, 4, 1, 3).reshape(1, 196, 768)
inputs = grid[:, :49].astype(np.float32) / 127.5 - 1, np.arange(49)[None]
print(session.run(None, {i.name: x for i, x in zip(session.get_inputs(), inputs)})[0].argmax())
"""


def cat(width, height):
    return np.array(Image.open(CAT).resize((width, height), Image.BICUBIC))


def vit_graph(count):
    path = CACHE / f"vit-{count}.onnx"
    if not path.exists():
        example = map(torch.from_numpy, peers.cut_patches(cat(224, 224), np.arange(count)))
        peers.export_onnx(peers.PatchViT(sc.fetch(VIT)), tuple(example), path)
    return path


def smt(threads, rounds):
    model, rgb = sc.load(VIT, threads=threads), cat(224, 224)
    for count, target in [(49, 1.1), (196, 1.0)]:
        result = model.classify(rgb, patches=count)
        inputs = peers.cut_patches(rgb, result.patches)
        contenders = {
            "saccade, C": in_c("--patches", count, "--threads", threads, "--repeats", 7),
            "saccade, Python": repeat(lambda count=count: model.classify(rgb, patches=count)),
        }
        for name, start in [("ONNX Runtime", peers.onnx_runtime), ("OpenVINO", peers.open_vino)]:
            peer = start(vit_graph(count), threads)
            np.testing.assert_allclose(peer(*inputs)[0], result.logits, atol=1e-3)
            contenders[name] = repeat(lambda peer=peer, inputs=inputs: peer(*inputs))
        report(f"ViT-B/16, {count} patches, batch 1", race(contenders, rounds), target)


def saliency(threads, rounds):
    selector = sc.Selector(threads=threads)
    for width, height in [(224, 224), (1009, 757), (1920, 1080)]:
        rgb = cat(width, height)
        peer, tensor = peers.FourierSaliency(height, width), torch.from_numpy(rgb)
        assert set(selector.select(rgb, 49)) == set(peer.select(tensor, 49).tolist())
        contenders = {
            "saccade, Python": repeat(lambda rgb=rgb: selector.select(rgb, 49)),
            "PyTorch FFT": repeat(lambda peer=peer, tensor=tensor: peer.select(tensor, 49)),
        }
        if width == 224:
            flags = "--patches", 49, "--threads", threads
            contenders["saccade, C"] = in_c(*flags, field="selection_ms")
        report(f"Saliency and top 49, {width}x{height}", race(contenders, rounds), 1.5)


def peak_megabytes(command):
    """GNU time's own child starts small, where one of this process would inherit its peak."""
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True, capture_output=True)
    return int(done.stderr.split()[-1]) * 1024 / 1e6


def process(command):
    return repeat(lambda: subprocess.run(command, check=True, capture_output=True), least=1)


def waiting(threads, rounds):
    large = CACHE / "large.jpg"
    graph = vit_graph(49)
    grain = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1))  # as a camera's has
    Image.fromarray((cat(4000, 3000) + grain).clip(0, 255).astype(np.uint8)).save(large, quality=90)
    ours = [COMMAND, "classify", CAT, "--patches", "49", "--threads", str(threads)]
    theirs = [sys.executable, "-c", ONNX_SCRIPT, graph, CAT, str(threads)]
    times = race({"saccade, command": process(ours), "ONNX Runtime": process(theirs)}, rounds)
    report("Process start to first label, 49 patches", times)

    weights = os.path.getsize(Path(sc.fetch(VIT)) / "model.safetensors") / 1e6
    for name, command in [("49", ours), ("196", ours[:3]), ("49, ONNX Runtime", theirs)]:
        peak = peak_megabytes(command)
        print(f"  peak memory, patches {name:<17}{peak:5.0f} MB, {peak / weights:.2f}x the weights")

    model, session = sc.load(VIT, threads=threads), peers.onnx_runtime(graph, threads)

    def with_pillow():
        rgb = np.asarray(Image.open(large).resize((224, 224), Image.BILINEAR))
        return session(*peers.cut_patches(rgb, np.arange(49)))

    contenders = {
        "saccade, Python": repeat(lambda: model.classify(large, patches=49)),
        "Pillow, ONNX Runtime": repeat(with_pillow),
    }
    report("12-megapixel JPEG to label, 49 patches", race(contenders, rounds))


def digits(count):
    digit = np.array(Image.open(ROOT / "examples/digit.png").convert("L").resize((32, 32)))
    shifts = np.random.default_rng(0).integers(-2, 3, (count, 2))
    return np.stack([np.roll(digit, shift, (0, 1)) for shift in shifts])[..., None]


def tdfn(threads, rounds):
    model, twin = sc.load("tdfn-mnist", threads=threads), tdfn_peers.load(ROOT / "lib/tdfn/mnist")
    for batch, target in [(1, 8), (256, 3)]:
        pictures = digits(batch)
        flags = "--model", "tdfn-mnist", "--fixations", 4, "--batch", batch, "--threads", threads

        def classify(pictures=pictures):
            return model.classify(pictures, fixations=4, layout="NHWC")

        contenders = {
            "saccade, C": in_c(*flags, "--repeats", 10 + 1000 // batch),
            "saccade, Python": repeat(classify),
        }
        with tempfile.TemporaryDirectory() as folder:
            graph = tdfn_peers.onnx_inference(twin, threads, batch, f"{folder}/tdfn.onnx")
        for name, peer in [
            ("ONNX Runtime", graph),
            ("PyTorch", tdfn_peers.torch_inference(twin, threads)),
            ("PyTorch, compiled", tdfn_peers.torch_inference(twin, threads, "encoder")),
        ]:
            np.testing.assert_allclose(peer(pictures)[0], classify()[0].probabilities, atol=1e-3)
            contenders[name] = repeat(lambda peer=peer, pictures=pictures: peer(pictures))
        report(f"TDFN, 4 fixations, batch {batch}", race(contenders, rounds), target)


def our_steps(threads, **settings):
    """A contender whose time is the mean of 40 warm updates."""
    data = digits(50 * 64)[..., 0], np.arange(50 * 64) % 10

    def run():
        ends = []
        with tempfile.TemporaryDirectory() as folder:
            options = {"epochs": 1, "validation": 0, "threads": threads, **settings}
            sc.train(data, folder, progress=lambda _: ends.append(time.perf_counter()), **options)
        return [(ends[45] - ends[5]) / 40]

    return run


def training(threads, rounds):
    """The paper's phase 1. We draw 0 to 8 fixations; the peer always has their mean, 4."""
    twin = tdfn_peers.load(ROOT / "lib/tdfn/mnist")
    batch = digits(64), np.arange(64) % 10
    contenders = {
        "saccade, AdamW": our_steps(threads, recipe="task", optimizer="adamw", augment=0),
        "saccade, Muon and augmenting": our_steps(threads, recipe="task"),
    }
    for name, compiled in [("PyTorch", "nothing"), ("PyTorch, compiled", "whole")]:
        step = tdfn_peers.torch_training(twin, threads, 4, compiled)
        contenders[name] = repeat(lambda step=step: step(*batch))
    report("TDFN training step, batch 64", race(contenders, rounds), 4)


PARTS = {part.__name__: part for part in [smt, saliency, waiting, tdfn, training]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    CACHE.mkdir(exist_ok=True)
    torch.set_num_threads(arguments.threads)
    print(", ".join(f"{name} {version(name)}" for name in ["onnxruntime", "openvino", "torch"]))
    print(f"{arguments.threads} threads; {sc.Context().description}")
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.threads, arguments.rounds)


if __name__ == "__main__":
    main()
