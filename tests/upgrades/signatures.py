"""What reading, the ink finder and each method make of the synthetic pages in `pages/`, and the stored copy of that.

`python -m tests.upgrades.signatures` stores it anew. It refuses while a result has changed and its revision has not.
"""

import hashlib
import sys
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from whosehand import Options
from whosehand.ink.handwriting import find_ink
from whosehand.methods.protocol import Page
from whosehand.methods.registry import DEFAULT_METHOD, METHODS, method_for
from whosehand.methods.strokes import descriptors, gradients
from whosehand.methods.versions import PAGE_REVISION
from whosehand.reading.scans import open_scan

PAGES = sorted((Path(__file__).parent / "pages").iterdir())
STORED = Path(__file__).with_name("signatures.npz")
STAGES = ("reading", "ink", *METHODS)
COMMAND = "python -m tests.upgrades.signatures"

# Processors and versions of libraries round differently. A change that matters is well past these.
_GREY_LEVELS = 1
_SHARE_OF_INK = 0.002
_SHARE_OF_SIGNATURE = 0.05  # OpenCV 5.0 and 5.1 differ by up to 0.03
_SHARE_OF_LONE_NUMBER = 0.1

_MOST_KEPT = 2_000  # numbers of one array


def compute():
    """Arrays by `STAGE/PAGE/NAME`, and each stage's version under `STAGE`.

    `strokes` describes a sample of the ink, and one pixel more draws another sample. So here it describes all the ink,
    and its choice among fixed places is stored beside that.
    """
    methods = {name: method_for(Options(method=name)) for name in METHODS}
    made = {"reading": str(PAGE_REVISION), "ink": str(PAGE_REVISION)} | {n: m.version for n, m in methods.items()}
    chosen = gradients.thin_out(np.arange(20_000), descriptors._POINTS)
    made["strokes/any page/sample"] = hashlib.sha256(str(chosen.tolist()).encode()).hexdigest()
    for path in PAGES:
        with path.open("rb") as file, open_scan(file) as scan:
            grey = scan.read(1).pixels
        made[f"reading/{path.name}/grey"] = cv2.blur(grey, (3, 3))[::6, ::6]
        made[f"ink/{path.name}/ink"] = find_ink(grey)
        for name, method in methods.items():
            with patch.object(descriptors, "_POINTS", grey.size):
                signature = method.sign(Page(grey))
            for part, array in signature.items():
                made[f"{name}/{path.name}/{part}"] = array.ravel()[:: array.size // _MOST_KEPT + 1]
                made[f"{name}/{path.name}/{part} shape"] = str(array.shape)
    return {name: np.asarray(value) for name, value in made.items()}


def load():
    with np.load(STORED) as stored:
        return dict(stored)


def changed(stage, old, new):
    """The names of a stage's arrays that differ.

    The signatures of the papers' methods list pieces of ink, which one pixel can reorder. So they are compared only on
    the pages whose pixels and ink came out exactly as stored.
    """
    names = sorted(name for name in {*old, *new} if name.startswith(f"{stage}/"))
    if stage in METHODS and stage != DEFAULT_METHOD:
        names = [name for name in names if _has_same_input(name.split("/")[1], old, new)]
    return [name for name in names if name not in old or name not in new or not _is_close(name, old[name], new[name])]


def unannounced(stage, old, new):
    """What to tell someone who has changed a stage's results and not its version, or None."""
    if old.get(stage) != new[stage] or not (names := changed(stage, old, new)):
        return None
    revision = f"_REVISION in methods/{stage}/method.py" if stage in METHODS else "PAGE_REVISION in methods/versions.py"
    return f"{stage} gives other results ({', '.join(names[:3])}). Raise {revision}, then run `{COMMAND}`."


def _has_same_input(page, old, new):
    return all(np.array_equal(old.get(name), new[name]) for name in (f"reading/{page}/grey", f"ink/{page}/ink"))


def _is_close(name, old, new):
    stage = name.partition("/")[0]
    if name.endswith("/directions"):  # eigenvectors, whose signs depend on the processor
        old, new = np.abs(old), np.abs(new)
    if (old.shape, old.dtype) != (new.shape, new.dtype) or old.dtype.kind == "U":
        return old.dtype == new.dtype and np.array_equal(old, new)
    difference = np.abs(old.astype(float) - new)
    if stage == "reading":
        return difference.max() <= _GREY_LEVELS
    if stage == "ink":
        return difference.sum() <= _SHARE_OF_INK * old.sum()
    share = _SHARE_OF_SIGNATURE if old.size > 1 else _SHARE_OF_LONE_NUMBER
    return np.linalg.norm(difference) <= share * np.linalg.norm(old.astype(float))


if __name__ == "__main__":
    now = compute()
    if STORED.exists() and (refusals := [text for stage in STAGES if (text := unannounced(stage, load(), now))]):
        sys.exit("\n".join(refusals))
    np.savez_compressed(STORED, **now)
    print(f"Stored {', '.join(str(now[name]) for name in METHODS)} in {STORED.name}.")
