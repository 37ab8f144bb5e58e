import io
import subprocess
import sys

import cv2
import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.unit.reading.files import (
    deep,
    difference,
    heic,
    page,
    pdf,
    pdf_image,
    pdf_page,
    read,
    read_all,
    rgb,
    saved,
    tiff,
)
from tests.unit.reading.forms import BILEVEL, FORMS, LOSSLESS, LOSSY
from whosehand.reading import tones
from whosehand.reading.scans import open_scan
from whosehand.reading.sniff import is_scan
from whosehand.records.entries import Region

PAGE = page()


def expected(form, grey=PAGE):
    return np.where(grey > 127, 255, 0).astype(np.uint8) if form in BILEVEL else grey


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_page_and_the_same_region(form, capfd):
    data, truth = FORMS[form](PAGE), expected(form)
    tolerance = 1.5 if form in LOSSY else 0.01
    assert is_scan(data[:32])
    picture = read(data)
    assert (picture.page_width, picture.page_height) == (321, 243)
    assert picture.pixels.dtype == np.uint8
    assert picture.pixels.flags.c_contiguous and picture.pixels.flags.writeable
    assert difference(picture.pixels, truth) <= tolerance
    assert difference(read(data, colour=True).pixels, rgb(truth)) <= tolerance
    region = Region(x=51, y=70, width=199, height=130)
    assert difference(read(data, 1, region).pixels, truth[70:200, 51:250]) <= tolerance
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_reduced_to_the_same_picture(form):
    master = cv2.GaussianBlur(page(1, 641, 485), (0, 0), 1.5)  # sides that round differently at a quarter
    truth = cv2.resize(expected(form, master), (150, 113), interpolation=cv2.INTER_AREA)
    picture = read(FORMS[form](master), longest=150)
    assert (picture.page_width, picture.page_height) == (641, 485)
    # Decoders that skip levels filter in their own way, and a wavelet's levels are not centred on the pixels.
    tolerance = 6 if "jp2" in form else 3 if "jpeg" in form or "pdf" in form else 1
    assert difference(picture.pixels, truth) <= tolerance


@pytest.mark.parametrize("form", ["png rgb", "png 48", "tiff", "tiff planes", "tiff 48", "tiff tiled"])
def test_a_master_read_in_bands_gives_the_same_picture(form, monkeypatch):
    data = LOSSLESS[form](PAGE)
    whole = read(data, longest=200).pixels
    monkeypatch.setattr(tones, "_BAND_PIXELS", 5000)
    assert np.array_equal(read(data, longest=200).pixels, whole)
    monkeypatch.setattr(tones, "_PLANE_BYTES", 5000)
    assert np.abs(read(data, longest=200).pixels.astype(int) - whole).max() <= 1


@pytest.mark.parametrize(
    "write",
    [
        lambda p: saved(p, "PNG"),
        lambda p: saved(p, "JPEG", quality=98),
        lambda p: saved(p, "WEBP", lossless=True),
        lambda p: saved(p, "JPEG2000"),
        lambda p: saved(p, "TIFF", "CMYK"),
        lambda p: imagecodecs.jpeg2k_encode(deep(p), level=0),
        lambda p: tiff(deep(p)),
        lambda p: tiff(p, compression="jpeg"),
        lambda p: pdf(pdf_page(pdf_image(p), paper=(64, 64))),
    ],
)
@pytest.mark.parametrize("longest", [64, 16])
def test_colours_keep_their_order_and_give_one_grey(write, longest):
    data = write(np.full((64, 64, 3), (220, 120, 30), np.uint8))
    assert read(data, colour=True, longest=longest).pixels[5, 5].tolist() == pytest.approx((220, 120, 30), abs=2)
    assert int(read(data, longest=longest).pixels[5, 5]) == pytest.approx(140, abs=2)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once_to_pages_and_regions(format, orientation):
    image = Image.fromarray(PAGE)
    image.getexif()[274] = orientation
    upright = np.asarray(ImageOps.exif_transpose(image))
    data = saved(PAGE, format, exif=image.getexif(), **({} if format == "TIFF" else {"quality": 95}))
    picture = read(data)
    assert (picture.page_height, picture.page_width) == upright.shape
    assert difference(picture.pixels, upright) < 1.5
    assert difference(read(data, 1, Region(x=10, y=30, width=150, height=90)).pixels, upright[30:120, 10:160]) < 1.5


@pytest.mark.parametrize("exif", [b"Exif\0\0garbage", b"Exif\0\0II*\0\xff\xff\xff\x7f", b"Exif\0\0II*\0"])
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_metadata_does_not_spoil_the_page(format, exif):
    assert difference(read(saved(PAGE, format, exif=exif, quality=95)).pixels, PAGE) < 1.5


def test_a_jpeg_2000_file_with_few_levels_is_still_reduced():
    picture = read(saved(PAGE, "JPEG2000", num_resolutions=1), longest=40)
    assert difference(picture.pixels, cv2.resize(PAGE, (40, 30), interpolation=cv2.INTER_AREA)) == 0


def test_a_negative_is_left_as_it_is():
    assert np.array_equal(read(saved(255 - PAGE, "PNG")).pixels, 255 - PAGE)


def test_a_long_roll_is_not_crushed():
    assert read(saved(page(0, 100, 5000), "PNG"), longest=1000).pixels.shape == (5000, 100)
    assert read(saved(page(0, 200, 10000), "PNG"), longest=1000).pixels.shape == (5000, 100)


@pytest.mark.parametrize("form", ["jpeg", "png", "jp2", "webp", "gif", "tiff", "pdf"])
def test_the_file_is_read_from_its_start_and_left_open(form, tmp_path):
    (tmp_path / "wrong.txt").write_bytes(FORMS[form](PAGE))
    with (tmp_path / "wrong.txt").open("rb") as file:
        file.seek(0, io.SEEK_END)
        with open_scan(file) as scan:
            assert np.array_equal(scan.read(1).pixels, scan.read(1).pixels)
        assert not file.closed


@pytest.mark.parametrize("head", [b"", b"BMW owners,1923\nfile,writer\n", b"\0\5\26\7", b"PK\3\4", b"see %PDF-1.4"])
def test_other_files_are_not_taken_for_scans(head):
    assert not is_scan(head)


def test_only_the_libraries_that_a_scan_needs_are_imported():
    script = """
import io, sys
import whosehand.reading.sniff
assert "numpy" not in sys.modules
from whosehand.reading.scans import open_scan
open_scan(io.BytesIO(sys.stdin.buffer.read())).read(1)
assert not {"tifffile", "imagecodecs", "pypdfium2"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], input=saved(PAGE, "JPEG"), check=True)


@pytest.mark.parametrize(
    "write", [heic, lambda p, exif: saved(p, "AVIF", quality=95, speed=10, exif=exif)], ids=["heic", "avif"]
)
def test_a_photograph_from_a_phone_held_sideways_is_turned_once(write):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert difference(read(write(rgb(np.rot90(PAGE)), exif=exif.tobytes())).pixels, PAGE) < 1.5


def test_each_image_of_a_heic_file_is_a_page():
    pages = [page(1), page(2, 200, 300)]
    assert all(difference(got, truth) < 1.5 for got, truth in zip(read_all(heic(*pages)), pages, strict=True))
