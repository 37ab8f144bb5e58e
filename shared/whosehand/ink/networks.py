"""Run the two small networks that find handwriting. `python -m whosehand.fitting.finder` fits them."""

import threading
from functools import cache
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

Name = Literal["layout", "closeup"]

OTHER, HANDWRITING, PRINT = range(3)
"""What either network can take a place for, in the order of its first three outputs."""

CELL = 4
"""The layout network answers once for each square of this many pixels."""
STRIDE = 16
"""The sides of its input are multiples of this."""
PATCH = 64
"""The side of a close-up, in pixels."""
PATCH_PITCH = 6.5
"""A close-up is zoomed until its strokes are about this many pixels apart."""

_running = threading.Lock()  # a network keeps its input and its buffers between calls


def weights_file(name: Name) -> Path:
    return Path(__file__).with_name(f"{name}.onnx")


def relief(grey: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Turn grey pixels into a network's input: from -1 to 1, how much darker each is than its surroundings.

    The tone of the paper is gone from it, and faint marks are amplified more than dark ones.
    """
    ground = np.asarray(cv2.boxFilter(grey, cv2.CV_32F, (25, 25), borderType=cv2.BORDER_REFLECT), np.float32)
    darker = ground - grey
    return darker / (np.abs(darker) + 0.2 * ground + 4)


def run(name: Name, images: NDArray[np.float32]) -> NDArray[np.float32]:
    """Run a network on reliefs of shape (images, height, width)."""
    with _running:
        network = _network(name)
        network.setInput(images[:, None])
        return np.array(network.forward(), np.float32)


@cache
def _network(name: Name) -> cv2.dnn.Net:
    return cv2.dnn.readNetFromONNX(np.frombuffer(weights_file(name).read_bytes(), np.uint8))
