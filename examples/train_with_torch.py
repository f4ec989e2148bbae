"""Trains a small timm ViT on only the patches that libsaccade selects. Needs torch and timm.

The task is to name the colour of a small square somewhere on a shaded background. The model sees
6 of the 64 patches, so it can learn only if the selector finds the square.
"""

import libsaccade as sc
import torch
from timm.models.vision_transformer import VisionTransformer

SIDE, PATCH, KEPT, STEPS = 64, 8, 6, 80


class SalientViT(torch.nn.Module):
    """Takes N x 3 x H x W images from 0 to 1."""

    def __init__(self, vit: VisionTransformer, kept: int) -> None:
        super().__init__()
        self.vit, self.kept = vit, kept
        self.selector = sc.Selector(patch_size=vit.patch_embed.patch_size[0])

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        vit = self.vit
        chosen = self.selector.select(images.cpu(), self.kept, layout="NCHW", value_range=(0, 1))
        chosen = torch.from_numpy(chosen).to(images.device, torch.int64)
        tokens = vit.patch_embed(2 * images - 1) + vit.pos_embed[:, 1:]
        tokens = tokens.take_along_dim(chosen[..., None], dim=1)
        class_token = (vit.cls_token + vit.pos_embed[:, :1]).expand(len(images), -1, -1)
        return vit.forward_head(vit.norm(vit.blocks(torch.cat([class_token, tokens], dim=1))))


def make_batch(size: int) -> tuple[torch.Tensor, torch.Tensor]:
    images = torch.linspace(0.1, 0.3, SIDE) + 0.02 * torch.rand(size, 3, SIDE, SIDE)
    colours = torch.randint(3, (size,))
    for image, colour in zip(images, colours, strict=True):
        y, x = torch.randint(SIDE - 6, (2,))
        image[colour, y : y + 6, x : x + 6] = 1
    return images, colours


def main() -> None:
    torch.manual_seed(0)
    vit = VisionTransformer(SIDE, PATCH, num_classes=3, embed_dim=48, depth=2, num_heads=3)
    model = SalientViT(vit, KEPT)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    losses = []
    for step in range(STEPS):
        images, colours = make_batch(32)
        loss = torch.nn.functional.cross_entropy(model(images), colours)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        if step % 10 == 0:
            print(f"step {step:2}  loss {losses[-1]:.3f}")
    first, last = sum(losses[:5]) / 5, sum(losses[-5:]) / 5
    print(f"the loss went from {first:.3f} to {last:.3f}")
    assert last < first / 4, "the loss did not fall"


if __name__ == "__main__":
    main()
