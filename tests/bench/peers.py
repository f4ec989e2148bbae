"""The same work in PyTorch, ONNX Runtime and OpenVINO, each at its best in f32."""

import math

import numpy as np
import onnxruntime
import openvino
import torch
import torch.nn.functional as F
from scipy.fft import next_fast_len


def export_onnx(module, example, path):
    """Exports for one fixed shape, which lets both runtimes fold the most."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        program = torch.onnx.export(module.eval(), example, opset_version=20, verbose=False)
        program.save(partial, external_data=False)
        partial.rename(path)
    return path


def onnx_runtime(path, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    names = [entry.name for entry in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))[0]


def open_vino(path, threads):
    settings = {
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
    }
    request = openvino.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda *inputs: request.infer(inputs, share_inputs=True, share_outputs=True)[0]


class PatchViT(torch.nn.Module):
    """A Hugging Face ViT classifier that is handed its patches, already cut out and normalised."""

    def __init__(self, folder):
        super().__init__()
        from transformers import ViTForImageClassification

        self.model = ViTForImageClassification.from_pretrained(folder, attn_implementation="sdpa")

    def forward(self, pixels, patches):
        vit = self.model.vit
        projection = vit.embeddings.patch_embeddings.projection
        positions = vit.embeddings.position_embeddings[0]
        tokens = F.linear(pixels, projection.weight.flatten(1), projection.bias)
        first = (vit.embeddings.cls_token + positions[0]).expand(len(pixels), -1, -1)
        tokens = torch.cat([first, tokens + positions[patches + 1]], 1)
        for layer in vit.layers:
            tokens = layer(tokens)
        return self.model.classifier(vit.layernorm(tokens[:, 0]))


def cut_patches(rgb, patches, size=16):
    """The inputs of PatchViT for one 8-bit picture."""
    rows, columns = rgb.shape[0] // size, rgb.shape[1] // size
    grid = rgb.reshape(rows, size, columns, size, 3).transpose(0, 2, 4, 1, 3)
    pixels = grid.reshape(rows * columns, -1)[patches].astype(np.float32) / 127.5 - 1
    return pixels[None], np.asarray(patches, dtype=np.int64)[None]


class FourierSaliency:
    """The default filter chain and top-m selection on PyTorch's FFT, with its filters prepared."""

    def __init__(self, height, width):
        self.blur_pad, (y, x) = self.plan(height, width, 32)
        self.blurs = torch.stack(
            [torch.exp(-2 * (math.pi * sigma) ** 2 * (x * x + y * y)) for sigma in (1, 8)]
        )
        self.curvature_pad, (y, x) = self.plan(height, width, 8)
        envelope = 4 * math.pi**2 * torch.exp(-math.pi * (x * x + y * y) / 0.3**2)
        self.gains = envelope * torch.stack([x * x + y * y, y * y - x * x, -2 * x * y])
        self.weights = torch.tensor([0.299, 0.587, 0.114]) / 255

    @staticmethod
    def plan(height, width, margin):
        """Mirrored indices out to a fast size, and that size's frequencies."""
        indices = []
        for length in (height, width):
            after = next_fast_len(length + 2 * margin, real=True) - length - margin
            indices.append(torch.tensor(np.pad(np.arange(length), (margin, after), "symmetric")))
        frequencies = (
            torch.fft.fftfreq(len(indices[0]))[:, None],
            torch.fft.rfftfreq(len(indices[1])),
        )
        return (margin, *indices), frequencies

    @staticmethod
    def apply(plane, pad, gains):
        margin, rows, columns = pad
        padded = plane.index_select(1, columns).index_select(0, rows)
        filtered = torch.fft.irfft2(torch.fft.rfft2(padded) * gains, padded.shape)
        return filtered[:, margin : margin + plane.shape[0], margin : margin + plane.shape[1]]

    @torch.inference_mode()
    def select(self, rgb, count):
        center, surround = self.apply(rgb.float() @ self.weights, self.blur_pad, self.blurs)
        squares = self.apply(center / (surround + 0.3), self.curvature_pad, self.gains).square()
        saliency = (squares[0] - squares[1] - squares[2]).abs_()
        return F.avg_pool2d(saliency[None], 16).flatten().topk(count).indices
