"""What rows and pictures say of a page that lies turned, or has print on it."""

import base64
import io

import numpy as np
import pytest
from PIL import Image, ImageFont

from tests import pages
from whosehand.colouring import LEGEND
from whosehand.evidence import pictures
from whosehand.methods.registry import method_for
from whosehand.records.jobs import Options
from whosehand.synthetic import damage

COLOURS = dict(LEGEND.values())


def typed():
    paper = np.full((900, 1400), 240, np.uint8)
    return damage.print_on(paper, ImageFont.load_default(30), np.random.default_rng(0))


def form():
    return damage.printed_form(pages.page(1, 3), np.random.default_rng(0))


def rows_in(picture, meaning):
    return np.flatnonzero((np.asarray(picture.convert("RGB")) == COLOURS[meaning]).all(axis=2).any(axis=1))


@pytest.mark.parametrize("method", ["strokes", "patterns", "words"])
def test_a_turned_page_is_the_same_page_and_its_row_says_so(archive, tmp_path, method):
    for name, writer in pages.WRITERS.items():
        pages.save(tmp_path / "known" / name / "1.png", pages.page(writer, 1, pages.PASSAGE))
    for quarters in (0, 1):
        pages.save(tmp_path / "asked" / f"{quarters}.png", np.rot90(pages.page(2, 3, pages.PASSAGE), quarters))
    rows = archive.identify(tmp_path / "asked", tmp_path / "known", method=method)
    assert [(row.nearest, row.turned) for row in rows] == [("writer-b", None), ("writer-b", 90)]


def test_every_kind_of_row_about_a_page_says_that_it_was_turned(archive, tmp_path):
    scan = pages.save(tmp_path / "upside-down.png", np.rot90(pages.page(1, 1), 2))
    for ask in (archive.add, archive.group, archive.changes, archive.similar):
        assert {row.turned for row in ask(scan)} == {180}


def test_the_ink_used_tells_handwriting_from_print_and_the_rest(archive, tmp_path):
    (row,) = archive.add(pages.save(tmp_path / "form.png", form()))
    layer = Image.open(io.BytesIO(pictures.ink(archive.stores, row.key, method_for(Options()))))
    written, printed = rows_in(layer, "Handwriting used"), rows_in(layer, "Print")
    assert printed.min() < written.min() < written.max() < printed.max()
    assert len(rows_in(layer, "Left out")) > 0.9 * len(pages.page(1, 3))  # the sides of the form's frame


def test_a_crop_shows_no_print(archive, tmp_path):
    (row,) = archive.add(pages.save(tmp_path / "form.png", form()))
    crops = pictures.crops(archive.stores, row.key, [(300, 40, 150, 60), (300, 400, 150, 60)], method_for(Options()))
    heading, writing = (
        np.asarray(Image.open(io.BytesIO(base64.b64decode(crop.partition(",")[2]))).convert("RGB")).max(axis=2) < 120
        for crop in crops
    )
    assert heading.mean() < 0.001 < 0.02 < writing.mean()


def test_show_draws_a_page_that_is_refused_as_printed(tmp_path):
    done = pages.whosehand("show", pages.save(tmp_path / "typed.png", typed()), "-o", tmp_path / "seen.png")
    assert (done.returncode, "printed or typed" in done.stderr) == (3, True)
    page = Image.open(tmp_path / "seen.png").crop((0, 0, 1400, 900))
    assert len(rows_in(page, "Print")) > 300
    assert not len(rows_in(page, "Handwriting used"))
