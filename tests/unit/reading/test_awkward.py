import pytest

from tests.unit.reading.files import difference, read
from whosehand.reading.scans import WORKING_SIZE, open_scan

UPRIGHT_PAGES = {
    "blank-black-border.jpg": [(1545, 2171)],
    "blank-book-page.jpg": [(3151, 3532)],
    "cmyk-map.jpg": [(640, 682)],
    "colour-chart.jpg": [(3956, 5278)],
    "colour-spread.jpg": [(2758, 2173)],
    "g4-1bit-scan.tif": [(2548, 3296)],
    "grey-16bit-tiny.jp2": [(64, 64)],
    "grey-16bit-tiny.tif": [(64, 64)],
    "jpeg-named-tif.tif": [(1457, 2083)],
    "multipage-tiff-alpha.tiff": [(2476, 3204)] * 3,
    "phone-exif6.jpg": [(2448, 3264)],
    "pyramid-tiff.tif": [(2626, 3620)],
    "reading-room-photo.jpg": [(2171, 3376)],
    "scan-jbig2.pdf": [(2550, 3300)],
    "scan-multipage.pdf": [(800, 981), (9000, 9000), (958, 400), (958, 400), (612, 792), (1258, 1253)],
}


@pytest.mark.parametrize("name", UPRIGHT_PAGES)
def test_awkward_files_give_their_pages_upright_and_dark_on_light(data, name, capfd):
    with (data / "awkward" / name).open("rb") as file, open_scan(file) as scan:
        pictures = [scan.read(number + 1) for number in range(scan.page_count)]
    assert [(picture.page_width, picture.page_height) for picture in pictures] == UPRIGHT_PAGES[name]
    for picture in pictures:
        assert max(picture.pixels.shape) == min(WORKING_SIZE, max(picture.page_width, picture.page_height))
        assert picture.pixels.min() < picture.pixels.mean() - 15
        assert picture.pixels.mean() > (80 if "tiny" in name else 150)
    assert capfd.readouterr() == ("", "")


def test_the_two_16_bit_samples_are_the_same_picture(data):
    tiff, jp2 = (read((data / "awkward" / f"grey-16bit-tiny.{suffix}").read_bytes()) for suffix in ("tif", "jp2"))
    assert difference(tiff.pixels, jp2.pixels) == 0
