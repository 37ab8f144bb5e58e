"""Refit the finder of handwriting: `python -m whosehand.fitting.finder DATA CLONES WORK`.

It takes about an hour on one core. Run again with the same WORK, it goes on from where it was stopped.
"""

import cv2
import numpy as np
import torch

from whosehand.fitting.arguments import parse_folders
from whosehand.fitting.corpus import open_pages
from whosehand.fitting.finder.scenes import Scenes
from whosehand.fitting.finder.sheets import labelled_sheets
from whosehand.fitting.finder.training import train
from whosehand.ink.networks import Name, weights_file

_STEPS: dict[Name, int] = {"layout": 14_000, "closeup": 30_000}


def main() -> None:
    folders = parse_folders(__doc__)
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    sheets = labelled_sheets(open_pages(folders.data, folders.clones), folders.fonts, folders.work / "sheets")
    for name, steps in _STEPS.items():
        weights = train(name, Scenes(sheets, np.random.default_rng(0)), steps, folders.work / f"{name}.pt", print)
        weights_file(name).write_bytes(weights)


if __name__ == "__main__":
    main()
