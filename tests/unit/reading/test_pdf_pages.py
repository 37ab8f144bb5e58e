import io
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.reading.files import (
    difference,
    page,
    pdf,
    pdf_image,
    pdf_page,
    pdf_stream,
    read,
    read_all,
    saved,
)
from whosehand.errors import PageFailed
from whosehand.reading import limits, pdfs
from whosehand.reading.scans import open_scan

PAGE = page(0, 320, 240)
IMAGE = pdf_image(PAGE)


@given(st.floats(0.05, 45), st.floats(0, 200), st.floats(0, 200), st.sampled_from([0, 90, 180, 270]))
def test_a_page_is_its_scan_whatever_the_paper_margins_and_rotation(points_per_pixel, left, bottom, rotation):
    width, height = round(320 * points_per_pixel, 3), round(240 * points_per_pixel, 3)
    paint = f"{width} 0 0 {height} {left:.3f} {bottom:.3f} cm /I0 Do"
    paper = (round(left + width + 7, 3), round(bottom + height + 3, 3))
    data = pdf(pdf_page(IMAGE, paper=paper, paint=paint, entries=f"/Rotate {rotation}"))
    assert difference(read(data).pixels, np.rot90(PAGE, -rotation // 90)) < 0.01


def test_a_small_scan_on_enormous_paper_is_read_at_its_own_size():
    data = pdf(pdf_page(IMAGE, paper=(14400, 14400), paint="32 0 0 24 5000 5000 cm /I0 Do"))
    assert difference(read(data).pixels, PAGE) < 0.01


def test_a_scan_laid_on_its_side_is_read_as_displayed():
    data = pdf(pdf_page(IMAGE, paper=(120, 160), paint="0 160 -120 0 120 0 cm /I0 Do"))
    assert difference(read(data).pixels, np.rot90(PAGE)) < 0.01


def test_the_crop_box_is_honoured():
    data = pdf(pdf_page(IMAGE, paper=(160, 120), entries="/CropBox[10 20 110 100]"))
    assert difference(read(data).pixels, PAGE[40:200, 20:220]) < 0.01


def test_a_scan_inside_a_scaled_form_is_found():
    form = pdf_stream("/Subtype/Form/BBox[0 0 640 480]/Matrix[0.5 0 0 0.5 0 0]", b"640 0 0 480 0 0 cm /I0 Do")
    data = pdf(pdf_page(IMAGE, form, paper=(200, 200), paint="0.5 0 0 0.5 10 10 cm /I1 Do"))
    assert difference(read(data).pixels, PAGE) < 0.01


def test_a_scan_stored_in_bands_is_one_page():
    paint = "q 160 0 0 60 0 60 cm /I0 Do Q q 160 0 0 60 0 0 cm /I1 Do Q"
    data = pdf(pdf_page(pdf_image(PAGE[:120]), pdf_image(PAGE[120:]), paper=(160, 120), paint=paint))
    picture = read(data)
    assert (picture.page_width, picture.page_height) == (320, 240)
    assert difference(picture.pixels, PAGE) < 3


def test_the_finest_layer_sets_the_size():
    coarse = pdf_image(PAGE[::4, ::4])
    data = pdf(pdf_page(coarse, IMAGE, paper=(160, 120), paint="160 0 0 120 0 0 cm /I0 Do /I1 Do"))
    assert difference(read(data).pixels, PAGE) < 0.01


INK = PAGE < 128
PAPER = pdf_image(np.full((80, 107), 255, np.uint8))


def bits(entries, ones):
    size = f"/Width {ones.shape[1]}/Height {ones.shape[0]}"
    return pdf_stream(
        f"/Subtype/Image{size}/BitsPerComponent 1/Filter/FlateDecode{entries}", zlib.compress(np.packbits(ones, axis=1))
    )


@pytest.mark.parametrize("paint", ["/I1 Do /I2 Do", "/I2 Do", "/I1 Do /I3 Do"], ids=["on paper", "alone", "in a form"])
@pytest.mark.parametrize(
    ("key", "mask"),
    [("Mask", bits("/ImageMask true", ~INK)), ("SMask", bits("/ColorSpace/DeviceGray", INK))],
    ids=["hard", "soft"],
)
def test_ink_in_the_mask_of_a_coarse_image_is_read_at_the_size_of_the_mask(key, mask, paint):
    colour = pdf_image(np.zeros((40, 54), np.uint8)).replace(b"/Width", f"/{key} 3 0 R/Width".encode())
    form = pdf_stream("/Subtype/Form/BBox[0 0 1 1]/Resources<</XObject<</Ink 5 0 R>>>>", b"/Ink Do")
    data = pdf(pdf_page(mask, PAPER, colour, form, paper=(160, 120), paint=f"160 0 0 120 0 0 cm {paint}"))
    assert difference(read(data).pixels, np.where(INK, 0, 255)) < 0.5


@pytest.mark.parametrize(("wide", "tall"), [(40, 30), (160, 80)])
def test_ink_in_many_small_stencils_is_read_at_their_resolution(wide, tall):
    places = [(x, y) for x in range(0, 320, wide) for y in range(0, 240, tall)]
    stencils = [bits("/ImageMask true", ~INK[y : y + tall, x : x + wide]) for x, y in places]
    paint = "q 160 0 0 120 0 0 cm /I0 Do Q" + "".join(
        f" q {wide / 2} 0 0 {tall / 2} {x / 2} {(240 - y - tall) / 2} cm /I{n} Do Q"
        for n, (x, y) in enumerate(places, 1)
    )
    pixels = read(pdf(pdf_page(PAPER, *stencils, paper=(160, 120), paint=paint))).pixels
    assert difference(pixels, np.where(INK, 0, 255)) < 1


def test_a_sharp_logo_on_a_scan_does_not_set_the_size():
    paint = "q 160 0 0 120 0 0 cm /I0 Do Q 16 0 0 12 0 0 cm /I0 Do"
    assert read(pdf(pdf_page(IMAGE, paper=(160, 120), paint=paint))).pixels.shape == PAGE.shape


def test_a_drawn_page_is_read_at_300_dpi_and_a_logo_does_not_count():
    picture = read(pdf(pdf_page(IMAGE, paper=(144, 72), paint="0 0 72 72 re f 8 0 0 6 100 10 cm /I0 Do")))
    assert picture.pixels.shape == (300, 600)
    assert (picture.pixels[150, 100], picture.pixels[10, 500]) == (0, 255)


def test_an_enormous_drawn_page_is_capped_before_it_is_rendered():
    picture = read(pdf(pdf_page(paper=(200_000, 200_000), paint="0 0 9000 9000 re f")), longest=500)
    assert picture.pixels.shape == (500, 500)
    assert picture.page_width * picture.page_height <= limits.MAX_PIXELS


@pytest.mark.parametrize(
    ("data", "filter"),
    [(saved(PAGE, "JPEG")[:3000], "DCTDecode"), (b"not a picture", "DCTDecode"), (b"not a picture", "JPXDecode")],
    ids=["cut jpeg", "no jpeg", "no jp2"],
)
def test_a_damaged_image_fails_its_page_and_no_other(data, filter):
    with open_scan(io.BytesIO(pdf(pdf_page(pdf_image(PAGE, data, filter)), pdf_page(IMAGE)))) as scan:
        with pytest.raises(PageFailed, match="the image on this page"):
            scan.read(1)
        assert scan.read(2).pixels.min() == 0


def test_a_white_page_is_not_taken_for_a_damaged_one():
    assert read(pdf(pdf_page(pdf_image(np.full_like(PAGE, 255))))).pixels.min() == 255


def test_an_encrypted_file_says_so():
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"
    with pytest.raises(PageFailed, match=r"encrypted.*password"):
        read(pdf(pdf_page(IMAGE), trailer=lock))


def test_a_file_cut_inside_a_later_revision_fails():
    with pytest.raises(PageFailed, match="truncated"):
        read(pdf(pdf_page(IMAGE)) + b"9 0 obj\n" + IMAGE[:500])


def test_pages_come_in_order_when_the_document_is_reopened_and_threads_share_pdfium(monkeypatch):
    monkeypatch.setattr(pdfs, "_REOPEN_AFTER", 20_000)
    pages = [page(seed, 320, 240) for seed in range(8)]
    data = pdf(*(pdf_page(pdf_image(pixels), paper=(160, 120)) for pixels in pages))
    with ThreadPoolExecutor(6) as pool:
        for found in pool.map(read_all, [data] * 24):
            assert np.array_equal(found, pages)
