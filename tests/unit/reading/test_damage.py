import io
from contextlib import suppress
from functools import cache

import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.reading.files import page, read, read_all
from tests.unit.reading.forms import FORMS
from whosehand.errors import PageFailed


@cache
def scan(form):
    return FORMS[form](page(0, 160, 120))


def test_an_empty_file_fails():
    with pytest.raises(PageFailed, match="empty"):
        read(b"")


def test_a_file_that_is_no_image_fails_with_the_formats_that_would_do():
    with pytest.raises(PageFailed, match=r"not an image.*JPEG.*PDF"):
        read(b"<html>404 Not Found</html>")


@pytest.mark.parametrize("number", [0, 2])
def test_a_page_that_is_not_there_fails(number):
    with pytest.raises(PageFailed, match=f"no page {number}: the file ends at page 1"):
        read(scan("png"), number)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.filterwarnings("ignore:::PIL")
def test_a_truncated_file_fails_quietly(form, capfd):
    data = scan(form)
    for length in (20, len(data) // 2, len(data) * 9 // 10):
        for longest in (3600, 40):
            with pytest.raises(PageFailed, match=r"damaged or truncated.*Send a good copy"):
                read(data[:length], longest=longest)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("form", ["jpeg", "jpeg rgb progressive", "png", "pdf"])
def test_a_download_that_stopped_in_a_preallocated_file_fails(form):
    data = scan(form)
    with pytest.raises(PageFailed, match="damaged or truncated"):
        read(data[: len(data) * 2 // 3].ljust(len(data), b"\0"))


@settings(max_examples=400)
@given(st.sampled_from(list(FORMS)), st.lists(st.tuples(st.integers(-300, 300), st.integers(0, 255)), max_size=4))
@pytest.mark.filterwarnings("ignore:::PIL")
def test_changed_bytes_give_pages_or_a_reason_and_no_noise(capfd, form, changes):
    data = bytearray(scan(form))
    for at, value in changes:
        data[at % len(data)] = value
    with suppress(PageFailed):
        assert all(pixels.ndim == 2 and pixels.size for pixels in read_all(bytes(data)))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("instead", [None, lambda: None], ids=["a missing function", "other parameters"])
def test_an_unsuitable_library_is_not_called_damage(instead, monkeypatch):
    data = scan("png")
    if instead:
        monkeypatch.setattr("whosehand.reading.limits.check_size", instead)
    else:
        monkeypatch.delattr("whosehand.reading.limits.check_size")
    with pytest.raises(PageFailed, match=r"fault in whosehand or its installation.*may be sound"):
        read(data)


def test_a_compression_that_has_no_decoder_is_not_called_damage():
    tifffile.imwrite(file := io.BytesIO(), page(0, 160, 120), compression="zlib")
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        tiff.pages.first.tags["Compression"].overwrite(tifffile.COMPRESSION.JBIG)
    with pytest.raises(PageFailed, match=r"This kind of TIFF cannot be read \(JBIG compression"):
        read(file.getvalue())
