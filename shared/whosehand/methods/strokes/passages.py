"""Divides a page's handwriting into passages, each in one hand."""

from typing import Any

import numpy as np

from whosehand.ink.handwriting import find_handwriting
from whosehand.methods.protocol import BOXES, Arrays, Page
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.second_hand import find_second_hand
from whosehand.methods.strokes.stored_passages import as_arrays


def find_passages(page: Page) -> Arrays:
    """Divide a page into its hands. `signatures_of` reads the result. Raises `TooLittleWriting`."""
    found = find_handwriting(page.grey)
    described = describe_ink(found.upright, whole=True)
    parts: list[Any] = [np.ones(len(described.points), bool)]
    if box := find_second_hand(described):
        inside = ((described.points >= box[:2]) & (described.points <= np.add(box[:2], box[2:]) + 2)).all(axis=1)
        parts = [~inside, inside] if not inside.all() else parts
    corners = [(described.points[part].min(axis=0), described.points[part].max(axis=0)) for part in parts]
    boxes = [found.turn.box_as_scanned((*start, *(end - start + 1))) for start, end in corners]
    signatures = as_arrays([described.signature(part) for part in parts]) if len(parts) > 1 else {}
    return {**signatures, BOXES: np.array(boxes)}
