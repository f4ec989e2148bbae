"""TDFN in PyTorch, written from the paper under libsaccade's tensor names.

It is the reference for tests/fixtures/tdfn, and the peer that the benchmark times. Pictures are
uint8 arrays of batch x image_size x image_size x channels; a position is an index into the
generator's grid.
"""

import copy
import json
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import nn

PAIR = 2  # a class token and a reconstruction token


class TwoLayer(nn.Module):
    def __init__(self, inputs, hidden, outputs, activation=F.gelu):
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)
        self.activation = activation

    def forward(self, values):
        return self.fc2(self.activation(self.fc1(values)))


class Attention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.qkv, self.proj = nn.Linear(width, 3 * width), nn.Linear(width, width)

    def forward(self, tokens, keep):
        qkv = self.qkv(tokens).unflatten(2, (3, self.heads, self.head_width))
        queries, keys, values = qkv.permute(2, 0, 3, 1, 4)
        mixed = F.scaled_dot_product_attention(queries[:, :, :keep], keys, values)
        return self.proj(mixed.transpose(1, 2).flatten(2))


class Block(nn.Module):
    def __init__(self, shape):
        super().__init__()
        width = shape["width"]
        self.norm1, self.attn = nn.LayerNorm(width), Attention(width, shape["heads"])
        self.norm2, self.mlp = nn.LayerNorm(width), TwoLayer(width, shape["mlp_width"], width)

    def forward(self, tokens, keep=None):
        tokens = tokens[:, :keep] + self.attn(self.norm1(tokens), keep)
        return tokens + self.mlp(self.norm2(tokens))


def encode(blocks, norm, tokens):
    """The last block computes only the pair that is read."""
    for block in blocks[:-1]:
        tokens = block(tokens)
    return norm(blocks[-1](tokens, PAIR))


class Encoder(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape["depth"]))
        self.norm = nn.LayerNorm(shape["width"])
        self.encode = encode  # a compiled one may take its place

    def forward(self, tokens):
        return self.encode(tuple(self.blocks), self.norm, tokens)


class Channel(Encoder):
    def __init__(self, shape, side, patch):
        super().__init__(shape)
        self.patch = patch
        self.embedding = nn.Linear(patch * patch * shape["channels"], shape["width"], bias=False)
        self.tokens = nn.Parameter(torch.randn(PAIR + (side // patch) ** 2, shape["width"]))

    def cut(self, pixels):
        """From ... x side x side x channels to ... x patches x values."""
        rows = pixels.unflatten(-2, (-1, self.patch)).unflatten(-4, (-1, self.patch))
        return rows.transpose(-4, -3).flatten(-3).flatten(-3, -2)

    def forward(self, patches):
        return super().forward(F.pad(self.embedding(patches), (0, 0, PAIR, 0)) + self.tokens)


class TDFN(nn.Module):
    """`config` is the contents of a config.json."""

    def __init__(self, config):
        super().__init__()
        self.shape = shape = config["shape"]
        self.mean, self.deviation = config["pixel_mean"], config["pixel_deviation"]
        side, region, width = shape["image_size"], shape["region_size"], shape["width"]
        starts = range(0, side - region + 1, shape["fixation_stride"])
        self.corners = [(left, top) for top in starts for left in starts]
        self.cells = self.cell(side - region) + 1

        self.low = Channel(shape, side // shape["downscale"], shape["overview_patch"])
        self.high = Channel(shape, region, shape["region_patch"])
        self.hybrid = Encoder(shape)
        self.hybrid.channel_encodings = nn.Parameter(torch.randn(1 + self.cells**2, width))
        self.classifier = TwoLayer(width, 4 * width, shape["classes"])
        self.reconstructor = TwoLayer(width, 2 * width, side * side * shape["channels"])
        self.generator = TwoLayer(width, 4 * width, len(self.corners), F.leaky_relu)

        # Each position's pixels, in the order of its patches, and its channel encoding.
        places = torch.arange(side * side * shape["channels"]).view(side, side, -1)
        regions = torch.stack([places[y : y + region, x : x + region] for x, y in self.corners])
        rows = torch.tensor([self.encoding_row(x, y) for x, y in self.corners])
        self.register_buffer("region_pixels", self.high.cut(regions).flatten(1), persistent=False)
        self.register_buffer("encoding_rows", rows, persistent=False)

    def cell(self, start):
        return (start + self.shape["fixation_stride"] // 2) // self.shape["channel_region"]

    def encoding_row(self, left, top):
        return 1 + self.cell(top) * self.cells + self.cell(left)

    def normalize(self, pixels):
        scale = 1 / (255 * self.deviation)
        return pixels.to(self.low.tokens.dtype) * scale - self.mean / self.deviation

    def overview(self, pictures):
        """The average of each block, rounded to 8 bits like any other picture."""
        block = self.shape["downscale"]
        blocks = pictures.float().unflatten(2, (-1, block)).unflatten(1, (-1, block))
        return (blocks.sum((2, 4)) / block**2 + 0.5).floor()

    def see_overview(self, pictures):
        pair = self.low(self.low.cut(self.normalize(self.overview(pictures))))
        return pair + self.hybrid.channel_encodings[0]

    def see_regions(self, pictures, positions):
        """The pairs for batch x fixations positions, which all go through the channel at once."""
        pixels = pictures.flatten(1).gather(1, self.region_pixels[positions].flatten(1))
        patches = self.normalize(pixels).view(
            positions.numel(), -1, self.high.embedding.in_features
        )
        encodings = F.embedding(self.encoding_rows[positions], self.hybrid.channel_encodings)
        pairs = self.high(patches).unflatten(0, positions.shape) + encodings[:, :, None]
        return pairs.flatten(1, 2)

    def read(self, pictures, positions):
        """The hybrid encoder's pair after these fixations."""
        work_memory = self.see_overview(pictures)
        if positions.shape[1]:
            work_memory = torch.cat([work_memory, self.see_regions(pictures, positions)], 1)
        return self.hybrid(work_memory)

    def fixation_logits(self, pair, visited):
        return self.generator(pair[:, 1]).scatter(1, visited, -1e9)

    def task_losses(self, pair, pictures, classes, alpha):
        """Equation 1, for each picture."""
        errors = self.reconstructor(pair[:, 1]) - pictures.flatten(1).to(pair.dtype) / 255
        surprise = F.cross_entropy(self.classifier(pair[:, 0]), classes, reduction="none")
        return surprise + alpha * errors.square().mean(1)

    def forward(self, pictures, fixations=4):
        """A greedy episode: the class probabilities, and the positions that it chose."""
        work_memory = self.see_overview(pictures)
        visited = torch.zeros(len(pictures), 0, dtype=torch.long)
        for made in range(fixations):
            pair = self.hybrid(work_memory)
            logits = self.fixation_logits(pair, visited) if made else self.generator(pair[:, 1])
            position = logits.argmax(1, keepdim=True)
            visited = torch.cat([visited, position], 1) if made else position
            work_memory = torch.cat([work_memory, self.see_regions(pictures, position)], 1)
        return self.classifier(self.hybrid(work_memory)[:, 0]).softmax(1), visited


def load(folder):
    """A saved model; its weights are random if the folder holds only a config.json."""
    model = TDFN(json.loads((Path(folder) / "config.json").read_text()))
    weights = Path(folder) / "model.safetensors"
    if weights.exists():
        model.load_state_dict(load_file(weights))
    return model


def task_optimizer(model, learning_rate, weight_decay, **settings):
    """AdamW over all but the generator. Only the layers' matrices decay."""
    groups = [{"params": [], "weight_decay": 0}, {"params": [], "weight_decay": weight_decay}]
    for name, tensor in model.named_parameters():
        if not name.startswith("generator."):
            groups[name.endswith(".weight") and tensor.ndim == 2]["params"].append(tensor)
    return torch.optim.AdamW(groups, learning_rate, betas=(0.9, 0.99), eps=1e-8, **settings)


def prepared(model, threads, compiled, function):
    """A copy of the model, and `function`, with "nothing", the "encoder" or the "whole" compiled.

    One encoder with dynamic shapes serves all three, and compiles far sooner than the whole.
    """
    torch.set_num_threads(threads)
    model = copy.deepcopy(model)
    if compiled == "encoder":
        model.low.encode = model.high.encode = model.hybrid.encode = torch.compile(
            encode, dynamic=True, fullgraph=True
        )
    elif compiled == "whole":
        function = torch.compile(function, dynamic=False, fullgraph=True)
    elif compiled != "nothing":
        raise ValueError(f"cannot compile {compiled!r}")
    return model, function


def torch_inference(model, threads, compiled="nothing", fixations=4):
    """A function from pictures to class probabilities, both NumPy arrays."""
    model, episode = prepared(model, threads, compiled, TDFN.forward)
    model.eval().requires_grad_(False)

    @torch.inference_mode()
    def classify(pictures):
        return episode(model, torch.from_numpy(pictures), fixations)[0].numpy()

    return classify


class Episode(nn.Module):
    def __init__(self, model, fixations):
        super().__init__()
        self.model, self.fixations = model, fixations

    def forward(self, pictures):
        return self.model(pictures, self.fixations)[0]


def onnx_inference(model, threads, batch, path, fixations=4):
    """The same for one batch size, as one graph. A graph that is already at `path` is reused."""
    from peers import export_onnx, onnx_runtime

    side, channels = model.shape["image_size"], model.shape["channels"]
    example = torch.zeros(batch, side, side, channels, dtype=torch.uint8)
    return onnx_runtime(export_onnx(Episode(model, fixations), (example,), Path(path)), threads)


def mean_task_loss(model, pictures, classes, positions, alpha):
    return model.task_losses(model.read(pictures, positions), pictures, classes, alpha).mean()


def torch_training(model, threads, fixations, compiled="nothing"):
    """A function that makes one phase-1 update of a copy of the model, and returns its loss.

    It takes pictures and int64 classes as NumPy arrays.
    """
    model, loss_of = prepared(model, threads, compiled, mean_task_loss)
    optimizer = task_optimizer(model, 0.003, 0.05, fused=True)
    learners = [tensor for group in optimizer.param_groups for tensor in group["params"]]

    def step(pictures, classes):
        positions = torch.rand(len(pictures), len(model.corners)).topk(fixations).indices
        optimizer.zero_grad()
        loss = loss_of(model, torch.from_numpy(pictures), torch.from_numpy(classes), positions, 0.5)
        loss.backward()
        nn.utils.clip_grad_norm_(learners, 1.0, foreach=True)
        optimizer.step()
        return loss.item()

    return step
