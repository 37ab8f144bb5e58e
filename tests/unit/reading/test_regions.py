import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.unit.reading.files import difference, page, read, rgb, saved
from whosehand.errors import PageFailed
from whosehand.records.entries import Region

PAGE = page(0, 800, 600)
PNG = saved(PAGE, "PNG")


def test_a_region_is_cropped_before_it_is_reduced():
    picture = read(PNG, 1, Region(x=300, y=200, width=100, height=80), longest=100)
    assert np.array_equal(picture.pixels, PAGE[200:280, 300:400])
    assert (picture.page_width, picture.page_height) == (800, 600)


@pytest.mark.parametrize("declared", [{"page_width": 400, "page_height": 300}, {"page_width": 400}])
def test_a_region_measured_on_another_size_is_scaled(declared):
    picture = read(PNG, 1, Region(x=150, y=100, width=50, height=40, **declared))
    assert np.array_equal(picture.pixels, PAGE[200:280, 300:400])


def test_a_region_measured_on_another_shape_is_refused():
    with pytest.raises(PageFailed, match=r"600 x 800, which is not the shape.*800 x 600"):
        read(PNG, 1, Region(x=0, y=0, width=50, height=50, page_width=600, page_height=800))


@pytest.mark.parametrize("tag", [5, 6, 7, 8])
def test_a_region_measured_without_the_exif_orientation_is_refused_for_that(tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    with pytest.raises(PageFailed, match="800 x 600, but the scan's EXIF orientation turns it to 600 x 800"):
        read(saved(PAGE, "JPEG", exif=exif), 1, Region(x=0, y=0, width=50, height=50, page_width=800, page_height=600))


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_region_is_turned_clockwise_by_its_rotation(quarters):
    picture = read(PNG, 1, Region(x=300, y=200, width=100, height=80, rotation=90 * quarters))
    assert np.array_equal(picture.pixels, np.rot90(PAGE[200:280, 300:400], -quarters))
    word = Region(x=310, y=220, width=30, height=10)
    x, y, width, height = picture.box(word)
    assert np.array_equal(picture.pixels[y : y + height, x : x + width], np.rot90(PAGE[220:230, 310:340], -quarters))
    assert (
        difference(
            read(PNG, 1, picture.region((x, y, width, height))).pixels, picture.pixels[y : y + height, x : x + width]
        )
        == 0
    )


@given(st.floats(1, 359))
def test_a_slanted_line_is_levelled_and_its_corners_are_paper(degrees):
    level = np.full((200, 200), 180, np.uint8)
    level[98:102, 100:180] = 0
    slanted = np.asarray(Image.fromarray(level).rotate(degrees, Image.Resampling.BICUBIC, fillcolor=180))
    region = Region(x=0, y=0, width=200, height=200, rotation=degrees)
    picture = read(saved(slanted, "PNG"), 1, region)
    rows, columns = np.nonzero(picture.pixels < 90)
    x, y = picture.point(100, 100, region)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == pytest.approx((y - 2, y + 1, x, x + 79), abs=1.5)


def test_a_region_may_hang_over_the_edge():
    assert np.array_equal(read(PNG, 1, Region(x=700, y=500, width=110, height=103)).pixels, PAGE[500:, 700:])


@pytest.mark.parametrize(("x", "y", "side"), [(800, 0, 10), (900, 700, 10), (500, 400, 1000), (0, 0, 1e300)])
def test_a_region_off_the_page_is_refused(x, y, side):
    with pytest.raises(PageFailed, match="off the page, which is 800 x 600"):
        read(PNG, 1, Region(x=x, y=y, width=side, height=side))


def test_boxes_follow_the_crop_the_reduction_and_the_declared_size():
    picture = read(PNG, 1, Region(x=200, y=100, width=400, height=400), longest=200)
    word = Region(x=600, y=400, width=80, height=40, page_width=1600, page_height=1200)
    assert picture.box(word) == (50, 50, 20, 10)
    assert picture.region((50, 50, 20, 10)) == Region(
        x=300, y=200, width=40, height=20, page_width=800, page_height=600
    )
    assert picture.box(Region(x=180, y=100, width=40, height=20)) == (0, 0, 10, 10)
    assert picture.box(Region(x=700, y=100, width=40, height=20))[2] == 0


@given(st.integers(50, 900), st.tuples(*[st.integers(0, 15)] * 2, *[st.integers(1, 15)] * 2))
def test_a_box_survives_the_trip_to_the_page_and_back(longest, box):
    picture = read(PNG, 1, Region(x=33, y=71, width=701, height=499), longest=longest)
    assert picture.box(picture.region(box)) == box


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(("paper", "ink"), [((150, 210), 20), ((30, 60), 240)], ids=["shaded", "negative"])
def test_outside_the_outline_is_paper_without_an_edge(paper, ink, colour):
    pixels = np.tile(np.linspace(*paper, 800).astype(np.uint8), (600, 1))
    pixels[100:104, 100:200] = pixels[500:504, 600:700] = ink
    region = Region(x=0, y=0, width=400, height=300, page_width=400, outline=((0, 0), (400, 0), (0, 300)))
    shown = read(saved(rgb(pixels), "PNG"), 1, region, colour=colour).pixels.astype(int)
    assert (shown[100:104, 100:200] == ink).all()
    assert np.abs(np.diff(shown[110:], axis=0)).max() <= 5
    assert np.abs(np.diff(shown[110:], axis=1)).max() <= 5


def test_an_outline_without_area_leaves_the_box():
    region = Region(x=0, y=0, width=800, height=600, outline=((0, 0), (800, 600)))
    assert np.array_equal(read(PNG, 1, region).pixels, PAGE)
