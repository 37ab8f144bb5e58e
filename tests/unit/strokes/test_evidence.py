import numpy as np
import pytest

from tests.unit.strokes.pages import cosine, ink, page, signature, signed
from whosehand.methods.protocol import Page
from whosehand.methods.strokes.evidence import likenesses
from whosehand.synthetic.pages import write_page


def erased(grey, boxes):
    grey = grey.copy()
    for x, y, width, height in boxes:
        grey[y : y + height, x : x + width] = np.median(grey)
    return grey


@pytest.mark.parametrize("writer", [0, 1, 2])
def test_erasing_the_crops_lowers_the_score_more_than_erasing_other_writing(writer):
    pairs = likenesses(Page(page(writer, 1)), Page(page(writer, 0)))
    rng = np.random.default_rng(0)
    for seed, boxes in ((1, [pair.here for pair in pairs]), (0, [pair.there for pair in pairs])):
        width, height = boxes[0][2:]
        y, x = np.nonzero(ink(writer, seed))
        corners = np.maximum(np.column_stack([x - width // 2, y - height // 2]), 0)
        others = [[(*corner, width, height) for corner in rng.choice(corners, len(boxes))] for _ in range(6)]
        score, *rest = (
            cosine(signed(erased(page(writer, seed), each)), signature(writer, 1 - seed)) for each in (boxes, *others)
        )
        assert score < np.mean(rest)


@pytest.mark.parametrize("text", [None, "minimum"])
def test_crops_hold_ink_lie_on_the_page_and_come_weightiest_first(text):
    question = write_page(0, 1, text=text, width=1000 if text is None else 300)
    pairs = likenesses(Page(question), Page(page(0, 0)))
    assert pairs
    assert [pair.weight for pair in pairs] == sorted((pair.weight for pair in pairs), reverse=True)
    for grey, (x, y, width, height) in [(question, p.here) for p in pairs] + [(page(0, 0), p.there) for p in pairs]:
        crop = grey[y : y + height, x : x + width]
        assert crop.shape == (height, width)
        assert (crop < 150).mean() > 0.02


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_the_crops_of_a_turned_page_lie_on_its_writing_in_the_scan(quarters):
    turned = np.ascontiguousarray(np.rot90(np.pad(page(0, 1), ((0, 700), (0, 500)), "maximum"), quarters))
    pairs = likenesses(Page(turned), Page(page(0, 0)))
    assert pairs
    for x, y, width, height in (pair.here for pair in pairs):
        assert (width < height) == (quarters != 2)
        assert (turned[y : y + height, x : x + width] < 150).mean() > 0.02
