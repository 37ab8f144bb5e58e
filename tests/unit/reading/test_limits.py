import io
import sys

import cv2
import numpy as np
import pytest

from tests.unit.reading.files import difference, page, pdf, pdf_image, pdf_page, read, rgb, saved, tiff, tiff_of
from tests.unit.reading.forms import FORMS
from tests.unit.reading.masters import measure, oversized, write_sparse_tiff, write_volume
from whosehand.errors import PageFailed
from whosehand.reading import limits
from whosehand.reading.scans import open_scan

OVERSIZED = oversized()
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")


@linux_only
@pytest.mark.parametrize("name", OVERSIZED)
def test_a_file_past_a_limit_is_refused_by_name_in_little_memory(name, tmp_path):
    data, words = OVERSIZED[name]
    (tmp_path / "scan").write_bytes(data)
    assert words in measure(tmp_path / "scan", cap=100_000_000)["reason"]


def test_a_tiff_of_too_many_pages_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PAGES", 3)
    with pytest.raises(PageFailed, match="limit of 3"):
        read(tiff_of(*[(page(), {})] * 4))


def test_a_pdf_of_2000_pages_is_within_the_limits():
    with open_scan(io.BytesIO(pdf(*[pdf_page(paper=(24, 24))] * 2000))) as scan:
        assert scan.read(2000).pixels.shape == (100, 100)


@linux_only
def test_a_gigabyte_tiff_is_read_in_a_third_of_that(tmp_path):
    write_sparse_tiff(tmp_path / "scan", (15_000, 11_200, 3), np.uint16)
    assert (tmp_path / "scan").stat().st_size > 10**9
    result = measure(tmp_path / "scan", cap=330_000_000)
    assert (result["pages"], result["reason"]) == (1, None)


@linux_only
@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_500_pages_take_the_memory_of_one(format, tmp_path):
    peaks = []
    for pages in (1, 500):
        write_volume(tmp_path / "scan", format, pages, (640, 480))
        result = measure(tmp_path / "scan")
        assert (result["pages"], result["reason"]) == (pages, None)
        peaks.append(result["peak"])
    assert peaks[1] - peaks[0] < 20_000_000 < (tmp_path / "scan").stat().st_size / 2


def test_only_a_strip_must_fit_and_not_the_whole_tiff(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DECODED_BYTES", 30_000)
    assert np.array_equal(read(tiff(page(), compression="zlib", rowsperstrip=16)).pixels, page())
    with pytest.raises(PageFailed, match="in one piece"):
        read(tiff(page(), compression="zlib", rowsperstrip=243))


@pytest.mark.parametrize("form", ["jpeg", "jp2", "jp2 48", "pdf jp2"])
def test_a_master_too_large_to_decode_whole_comes_from_a_coarser_level(form, monkeypatch):
    master = cv2.GaussianBlur(page(0, 640, 480), (0, 0), 3)
    data = FORMS[form](master)
    exact = read(data).pixels
    monkeypatch.setattr(limits, "MAX_DECODED_BYTES", {"jpeg": 100_000}.get(form, 2_000_000))
    assert 0 < difference(read(data).pixels, exact) < 3


@pytest.mark.parametrize(
    "data",
    [
        saved(page(), "JPEG2000", num_resolutions=1),
        saved(rgb(page()), "JPEG2000", num_resolutions=2, no_jp2=True),
        pdf(pdf_page(pdf_image(page(), saved(page(), "JPEG2000", num_resolutions=1), "JPXDecode"))),
    ],
    ids=["jp2", "codestream", "pdf"],
)
def test_a_master_with_no_level_that_fits_is_refused(data, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DECODED_BYTES", 200_000)
    with pytest.raises(PageFailed, match="no resolution level"):
        read(data)
