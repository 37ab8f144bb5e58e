"""The small example collection that ships with the project."""

from pathlib import Path

import numpy as np
from PIL import Image

from whosehand.synthetic import damage
from whosehand.synthetic.pages import blank_page, write_page

WRITERS = {"writer-a": 0, "writer-b": 1, "writer-c": 11, "writer-d": 4}
STRANGER = 12
_LINES = 9


def example_pages() -> dict[str, damage.Grey]:
    """Every example page, by its path inside the examples folder."""
    rng = np.random.default_rng(0)
    pages = {
        f"known/{name}/page-{seed}.png": write_page(writer, seed, lines=_LINES)
        for name, writer in WRITERS.items()
        for seed in (1, 2)
    }
    wear = (damage.uneven_light, damage.ruled_lines, damage.stains, damage.printed_form)
    for number, (writer, harm) in enumerate(zip(WRITERS.values(), wear, strict=True), start=1):
        pages[f"questioned/letter-{number}.png"] = harm(write_page(writer, 3, lines=_LINES), rng)
    pages["questioned/stranger.png"] = write_page(STRANGER, 3, lines=_LINES)
    pages["questioned/blank.png"] = damage.show_through(blank_page(0), rng)
    return pages


def write_examples(folder: Path) -> None:
    """Save the example pages under `folder`, in few shades of grey to keep the files small."""
    for name, grey in example_pages().items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        step = 16 if name.startswith("questioned") else 64
        Image.fromarray(grey // step * step + step // 2).quantize(256 // step).save(path, optimize=True)
