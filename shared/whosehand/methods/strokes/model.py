"""The fitted parts that ship with the method."""

import hashlib
import io
from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

_FILE = files(__package__) / "model.npz"


@cache
def digest() -> str:
    """Tells one fitted model from another."""
    return hashlib.sha256(_FILE.read_bytes()).hexdigest()[:12]


@cache
def parts() -> dict[str, NDArray[np.float32]]:
    """The model's arrays, by name."""
    with np.load(io.BytesIO(_FILE.read_bytes())) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}


def unit(rows: NDArray[Any]) -> NDArray[np.float32]:
    """Scale each row to length one."""
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-9)


def gradients(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Histograms of eight gradient directions in 4 x 4 cells of each patch."""
    count, side, _ = pixels.shape
    tall = cv2.GaussianBlur(pixels.reshape(-1, side), (3, 3), 0)
    dx, dy = (cv2.Sobel(tall, cv2.CV_32F, i, 1 - i) for i in (1, 0))
    cells = []
    for angle in np.arange(4) * np.pi / 4:
        along = cv2.addWeighted(dx, np.cos(angle), dy, np.sin(angle), 0)
        across = np.abs(cv2.addWeighted(dx, -np.sin(angle), dy, np.cos(angle), 0))
        for response in (along - across, -along - across):
            cells.append(cv2.resize(np.maximum(response, 0), (4, 4 * count), interpolation=cv2.INTER_AREA))
    return unit(np.sqrt(np.stack(cells, -1).reshape(count, -1)))


def encode(pixels: NDArray[np.uint8], model: dict[str, NDArray[np.float32]]) -> NDArray[np.float32]:
    """One descriptor for each patch."""
    return unit((gradients(pixels) - model["mean"]) @ model["whiten"])


def aggregate(descriptors: NDArray[np.float32], model: dict[str, NDArray[np.float32]]) -> NDArray[np.float32]:
    """VLAD on unit residuals, with a signed square root."""
    centres = model["centres"]
    nearest = (descriptors @ centres.T - 0.5 * np.square(centres).sum(1)).argmax(1)
    sums = (np.eye(len(centres), dtype=np.float32)[nearest].T @ unit(descriptors - centres[nearest])).ravel()
    return unit(np.sign(sums) * np.sqrt(np.abs(sums)))
