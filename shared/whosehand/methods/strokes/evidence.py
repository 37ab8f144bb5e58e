"""The places on two pages that did most for their score."""

import numpy as np

from whosehand.ink.handwriting import find_ink
from whosehand.methods.protocol import Box, Likeness, Page
from whosehand.methods.strokes.descriptors import describe_ink
from whosehand.methods.strokes.space import Space


def explain(space: Space, question: Page, reference: Page, count: int = 6) -> list[Likeness]:
    """Pairs of word-sized crops, the weightiest first."""
    sides = []
    for page in (question, reference):
        described = describe_ink(find_ink(page.grey))
        size = np.array([8, 5]) * described.pitch
        cells, members = np.unique(described.points // size, axis=0, return_inverse=True)
        boxes: list[Box] = [(int(x), int(y), int(size[0]), int(size[1])) for x, y in cells * size]
        sides.append((boxes, space.embed([described.signature(members == cell) for cell in range(len(cells))])))
    (here, a), (there, b) = sides
    alike = space.similarity(a, b)
    best = np.argsort(-alike.max(1))[:count]
    return [Likeness(here[cell], there[alike[cell].argmax()], float(alike[cell].max())) for cell in best]
