import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.reading.files import page, read, read_all, tiff, tiff_of
from whosehand.errors import PageFailed
from whosehand.records.entries import Region

FIRST, SECOND = page(1, 640, 480), page(2, 640, 480)
REDUCED = {"subfiletype": 1}


def smaller(pixels, times):
    return cv2.resize(pixels, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)


def assert_pages(data, *pages):
    found = read_all(data)
    assert len(found) == len(pages)
    assert all(map(np.array_equal, found, pages))


@pytest.mark.parametrize("mark", [REDUCED, {}])
def test_thumbnails_and_pyramid_levels_are_not_pages(mark):
    pyramids = [(smaller(p, times), mark if times > 1 else {}) for p in (FIRST, SECOND) for times in (1, 2, 4, 8, 16)]
    assert_pages(tiff_of(*pyramids), FIRST, SECOND)
    after = [(FIRST, {}), (smaller(FIRST, 5), mark), (SECOND, {}), (smaller(SECOND, 5), mark)]
    assert_pages(tiff_of(*after), FIRST, SECOND)
    before = tiff_of((smaller(FIRST, 5), mark), (FIRST, {}), (smaller(SECOND, 5), mark), (SECOND, {}))
    assert_pages(before, FIRST, SECOND)
    assert np.array_equal(read(before, 1, longest=128).pixels, smaller(FIRST, 5))


def test_a_smaller_page_of_the_same_shape_is_a_page():
    assert_pages(tiff_of((FIRST, {}), (smaller(SECOND, 2), {}), (FIRST, {})), FIRST, smaller(SECOND, 2), FIRST)


def test_repeated_and_blank_pages_are_pages():
    blank = np.full_like(FIRST, 240)
    pages = (FIRST, FIRST, blank, smaller(blank, 2))
    assert_pages(tiff_of(*((pixels, {}) for pixels in pages)), *pages)


def test_a_file_whose_frames_are_all_marked_reduced_keeps_them():
    assert_pages(tiff_of((FIRST, REDUCED), (SECOND, REDUCED)), FIRST, SECOND)


def test_a_mask_is_not_a_page():
    assert_pages(tiff_of((FIRST, {}), (FIRST > 0, {"subfiletype": 4, "photometric": "mask"})), FIRST)


def test_a_page_nested_in_its_thumbnail_is_found():
    assert_pages(tiff_of((smaller(FIRST, 5), REDUCED | {"subifds": 1}), (FIRST, {})), FIRST)


@pytest.mark.parametrize("nesting", [{}, {"subifds": 2}])
def test_the_smallest_level_that_is_large_enough_is_decoded(nesting):
    levels = [np.full((480 // times, 640 // times), times, np.uint8) for times in (1, 2, 4)]
    data = tiff_of((levels[0], nesting), (levels[1], REDUCED), (levels[2], REDUCED))
    assert [read(data, longest=side).pixels[0, 0] for side in (640, 321, 320, 100)] == [1, 1, 2, 4]
    assert read(data, 1, Region(x=0, y=0, width=100, height=100), longest=100).pixels[0, 0] == 1


def frame_offsets(data, tmp_path):
    (tmp_path / "scan").write_bytes(data)
    with tifffile.TiffFile(tmp_path / "scan") as file:
        return [frame.offset for frame in file.pages], file.pages.next_page_offset


def test_a_file_cut_between_pages_fails_instead_of_losing_the_later_ones(tmp_path):
    data = tiff_of((FIRST, {}), (SECOND, {}))
    offsets, _ = frame_offsets(data, tmp_path)
    with pytest.raises(PageFailed, match=r"truncated.*frame 2"):
        read(data[: offsets[1]])


def test_frames_that_link_in_a_circle_are_read_once(tmp_path):
    data = bytearray(tiff_of((FIRST, {}), (SECOND, {}), byteorder="<"))
    offsets, link = frame_offsets(data, tmp_path)
    data[link : link + 4] = offsets[0].to_bytes(4, "little")
    assert_pages(bytes(data), FIRST, SECOND)


@given(
    st.sampled_from([{}, {"tile": (16, 32)}, {"rowsperstrip": 5, "compression": "zlib"}, {"rowsperstrip": 3}]),
    st.lists(st.integers(0, 70), min_size=2, max_size=2, unique=True).map(sorted),
    st.lists(st.integers(0, 50), min_size=2, max_size=2, unique=True).map(sorted),
)
def test_any_window_is_cut_from_the_right_strips_or_tiles(options, columns, rows):
    noise = np.random.default_rng(0).integers(0, 256, (50, 70, 3), np.uint8)
    region = Region(x=columns[0], y=rows[0], width=columns[1] - columns[0], height=rows[1] - rows[0])
    picture = read(tiff(noise, **options), 1, region, colour=True)
    assert np.array_equal(picture.pixels, noise[slice(*rows), slice(*columns)])
