"""timm_architectures.py ANSWER_PROGRAM: each ViT name in timm is computed rightly or refused.

A full-sized model of every name would take hours, so each is checked in two halves. Its width,
depth and patch size are compared with the library's table. Then it is shrunk in just those, keeping
its head count, activation, norms and tokens, and run.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import timm
import torch
from peers import TimmPeer, largest_error, our_answer, randomize

ROOT = Path(__file__).resolve().parents[2]
PHOTO = ROOT / "tests/fixtures/models/photos/wide.png"
UNSUPPORTED = 5


def read_table():
    source = (ROOT / "lib/io/checkpoint/timm_architectures.c").read_text()
    rows = re.findall(r'\{"(\w+)",\s+(\d+),\s+(\d+),\s+(\d+),', source)
    return {name: tuple(map(int, sizes)) for name, *sizes in rows}


def check_computed(name, sizes, folder):
    with torch.device("meta"):
        full = timm.create_model(name, weight_init="skip")
    assert sizes == (full.patch_embed.patch_size[0], full.embed_dim, len(full.blocks)), name
    # At this size a wrong epsilon would not show in the answers.
    assert {m.eps for m in full.modules() if hasattr(m, "eps")} == {1e-6}, name

    width = 4 * full.blocks[0].attn.num_heads
    shrunk = {"embed_dim": width, "depth": 2, "patch_size": 4, "img_size": 16, "num_classes": 5}
    model = randomize(timm.create_model(name, **shrunk))
    timm.models.save_for_hf(model, folder, safe_serialization=True)
    error = largest_error(our_answer(sys.argv[1], folder, PHOTO), TimmPeer(folder).answer(PHOTO))
    assert error <= 1e-3, (name, error)
    return error


def check_refused(name, folder):
    config = {"architecture": name, "pretrained_cfg": {}}
    (Path(folder) / "config.json").write_text(json.dumps(config))
    run = subprocess.run([sys.argv[1], "f32", folder, PHOTO], capture_output=True, text=True)
    assert run.returncode == UNSUPPORTED and name in run.stderr, (name, run.stderr)


def main():
    torch.manual_seed(0)
    table, errors = read_table(), []
    names = timm.list_models(["vit_*", "deit*", "flexivit_*"])
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            if name in table:
                errors.append(check_computed(name, table[name], folder))
            else:
                check_refused(name, folder)
    print(
        f"timm {timm.__version__}: {len(errors)} names computed, largest error {max(errors):.1e}; "
        f"{len(names) - len(errors)} refused"
    )


if __name__ == "__main__":
    main()
