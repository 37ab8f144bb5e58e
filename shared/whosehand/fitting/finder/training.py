"""The two networks, their batches and their losses."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from whosehand.fitting.finder.scenes import SIDE, Scenes
from whosehand.fitting.finder.sheets import UNKNOWN, UNMARKED
from whosehand.ink.networks import CELL, HANDWRITING, OTHER, PATCH, PATCH_PITCH, PRINT, Name

_SAVE_EVERY = 500
_LABEL_CHANCES = torch.tensor([[1, 0.01, 0.01], [0.002, 1, 0.002], [0.002, 0.002, 1], [1, 0.12, 0.12], [1, 1, 1]])
"""For each label, the relative chance that a place gets it if it really is other, handwriting or print."""


def _layer(inputs: int, outputs: int, stride: int = 1, dilation: int = 1, size: int = 3) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class LayoutNetwork(nn.Module):
    """For each cell of a page: three scores for what it holds, and the logarithm of the pitch of its text."""

    def __init__(self) -> None:
        super().__init__()
        self.near = nn.Sequential(_layer(1, 16, 2), _layer(16, 24, 2), _layer(24, 32, 2), _layer(32, 32))
        self.far = nn.Sequential(_layer(32, 48, 2), _layer(48, 48, 1, 2), _layer(48, 48, 1, 3), _layer(48, 32, size=1))
        self.answer = nn.Sequential(_layer(32, 32), nn.ConvTranspose2d(32, 4, 2, 2))

    def forward(self, images: Tensor) -> Tensor:
        near = self.near(images)
        return self.answer(near + functional.interpolate(self.far(near), scale_factor=2))


def closeup_network() -> nn.Module:
    """For a close-up: three scores for what its middle holds, and four for its quarter turns to the left."""
    sizes = (1, 16, 2), (16, 32, 2), (32, 32, 1), (32, 64, 2), (64, 64, 1), (64, 96, 2)
    return nn.Sequential(*(_layer(*size) for size in sizes), nn.AdaptiveAvgPool2d(1), nn.Conv2d(96, 7, 1), nn.Flatten())


def layout_loss(network: nn.Module, scenes: Scenes) -> Tensor:
    """The loss on 16 new scenes. Most are at the size at which a whole page is seen, the others at any size."""
    rng, images, labels, pitches = scenes.rng, [], [], []
    for _ in range(16):
        sheet = scenes.sheet()
        whole_page = sheet.pitch * 600 / np.sqrt(sheet.levels[0].size) * np.exp(rng.normal(0.1, 0.25))
        pitch = np.exp(rng.uniform(0.5, 2.9)) if rng.random() < 0.3 else whole_page
        if sheet.group.startswith(("font", "drawn", "clutter")):
            pitch = np.exp(rng.triangular(0.4, 1.1, 2.9))
        image, scene = scenes.draw(sheet, max(pitch, 1.1), on_text=0.5)
        turns, middles = rng.choice(4, p=[0.55, 0.15, 0.15, 0.15]), np.s_[CELL // 2 :: CELL, CELL // 2 :: CELL]
        images.append(np.rot90(image, turns))
        labels.append(np.rot90(scene.labels, turns)[middles])
        pitches.append(np.rot90(scene.pitches, turns)[middles])
    batch, truth = torch.from_numpy(np.array(images))[:, None], torch.from_numpy(np.array(labels)).long()
    answers = _forward(network, batch).permute(0, 2, 3, 1)
    inked = 0.15 + functional.max_pool2d(batch, CELL)[:, 0].clamp(min=0)
    text = (truth == HANDWRITING) | (truth == PRINT)
    size_errors = (answers[..., 3] - torch.from_numpy(np.log(pitches))).abs()
    return (2 * inked * _surprise(answers[..., :3], truth) + 0.5 * text * size_errors).mean()


def closeup_loss(network: nn.Module, scenes: Scenes) -> Tensor:
    """The loss on close-ups of the dark places of 20 new scenes."""
    rng, patches, labels, turned = scenes.rng, [], [], []
    for _ in range(20):
        image, scene = scenes.draw(scenes.sheet(), PATCH_PITCH * np.exp(rng.normal(0, 0.25)), on_text=0.85)
        middles = np.s_[PATCH // 2 : SIDE - PATCH // 2 : 4, PATCH // 2 : SIDE - PATCH // 2 : 4]
        chances = cv2.blur(np.maximum(image, 0) ** 2, (9, 9))[middles] * (scene.labels[middles] != UNKNOWN) + 1e-9
        for place in np.searchsorted(np.cumsum(chances), rng.random(5) * 0.999 * chances.sum()):
            row, column = divmod(int(place), chances.shape[1])
            turns = int(rng.integers(4))
            patches.append(np.rot90(image[4 * row : 4 * row + PATCH, 4 * column : 4 * column + PATCH], turns))
            labels.append(scene.labels[middles][row, column])
            turned.append(np.roll([0.5, 0, 0.5, 0] if scene.mirrored else [0.97, 0.01, 0.01, 0.01], turns))
    answers = _forward(network, torch.from_numpy(np.array(patches))[:, None])
    truth = torch.from_numpy(np.array(labels)).long()
    turn_errors = functional.cross_entropy(answers[:, 3:], torch.tensor(np.array(turned)).float(), reduction="none")
    text = (truth != OTHER) & (truth < UNMARKED)
    return (_surprise(answers[:, :3], truth) + 0.6 * text * turn_errors).mean()


def train(name: Name, scenes: Scenes, steps: int, checkpoint: Path, report: Callable[[str], None]) -> bytes:
    """Train one network, going on from `checkpoint` if that exists, and return it as ONNX."""
    torch.manual_seed(0)
    network, loss_of = (LayoutNetwork(), layout_loss) if name == "layout" else (closeup_network(), closeup_loss)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    done, losses = 0, []
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        network.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    for step in range(done, steps):
        scenes.rng = np.random.default_rng(step)
        optimiser.param_groups[0]["lr"] = 4e-3 * min((step + 1) / 200, 1, (steps - step) / (0.5 * steps))
        loss = loss_of(network, scenes)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        losses.append(loss.item())
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps:
            torch.save((step + 1, network.state_dict(), optimiser.state_dict()), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            report(f"{name}: step {step + 1} of {steps}, loss {np.mean(losses[-_SAVE_EVERY:]):.3f}")
    return _exported(network)


def _forward(network: nn.Module, images: Tensor) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        return network(images.to(memory_format=torch.channels_last)).float()


def _surprise(scores: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy that allows for wrong labels, above all for text that nobody transcribed."""
    return -(scores.softmax(-1) * _LABEL_CHANCES[labels]).sum(-1).log()


def _exported(network: nn.Module) -> bytes:
    file, sizes = io.BytesIO(), {"images": {0: "images", 2: "height", 3: "width"}}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        example = (torch.zeros(1, 1, PATCH, PATCH),)
        torch.onnx.export(
            network.eval(),
            example,
            file,
            input_names=["images"],
            dynamic_axes=sizes,
            opset_version=11,
            dynamo=False,
        )
    return file.getvalue()
