"""Pictures of stored pages. A box is always in pixels of the `view`, which is the size that methods work at."""

import base64
import io
import json
import threading
from collections.abc import Sequence
from math import ceil
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageStat

from whosehand.blobs.protocol import scan_key
from whosehand.catalogue import browsing
from whosehand.colouring import LEGEND, MARK, colour
from whosehand.errors import NotFound
from whosehand.evidence.cache import cached
from whosehand.ink.turning import Turn
from whosehand.methods.protocol import Box, Method, Page
from whosehand.pipeline.worker_cache import page_of
from whosehand.reading.picture import Picture
from whosehand.reading.scans import WORKING_SIZE, open_scan
from whosehand.records.entries import Entry, Region
from whosehand.stores import Stores

THUMBNAIL, PREVIEW, VIEW = 400, 1000, WORKING_SIZE
"""The longest sides of the three sizes, in pixels."""

_CROP = 480, 240
_EXCERPT = 640, 320
_SPECIMEN_FROM = 1400
_LEAST_CONTEXT = 72  # pixels of the page from top to bottom of a crop, so that a small window is seen in its letter
_MOST_MARKS = 500  # more would hide the ink
_VEIL = (255, 255, 255, 150)
_SOFT_EDGE = 5  # pixels across: the pale rim of a stroke belongs to it

_decoding = threading.BoundedSemaphore(2)  # a web process has many threads, and a master takes much memory


def picture(stores: Stores, key: str, longest: int) -> bytes:
    """Draw the page or region in colour, as JPEG."""
    return cached(stores, key, ("picture", longest), lambda: _jpeg(Image.fromarray(_read(stores, key, longest).pixels)))


def specimen(stores: Stores, key: str) -> bytes:
    """Cut a square of the page, as large as a thumbnail but near enough to show the letters, as JPEG."""

    def cut() -> bytes:
        pixels = _read(stores, key, _SPECIMEN_FROM).pixels
        side = min(THUMBNAIL, *pixels.shape[:2])
        return _jpeg(Image.fromarray(_busiest(pixels, side, side)))

    return cached(stores, key, ("specimen", THUMBNAIL, _SPECIMEN_FROM), cut)


def ink(stores: Stores, key: str, method: Method) -> bytes:
    """Draw a PNG to lay over the view: it veils the paper, colours the ink as in `LEGEND` and boxes the marks."""

    def draw() -> bytes:
        page = _page(stores, key)
        with _decoding:
            coloured = colour(method, page)
        layer, marks = Image.fromarray(coloured.labels), coloured.marks
        colours = [*(LEGEND[label][1] for label in sorted(LEGEND)), MARK]
        layer.putpalette([*_VEIL, *(part for rgb in colours for part in (*rgb, 255))], "RGBA")
        for x, y, width, height in (mark.box for mark in marks) if len(marks) <= _MOST_MARKS else ():
            ImageDraw.Draw(layer).rectangle((x, y, x + width, y + height), outline=len(colours), width=2)
        return _saved(layer, "PNG")

    return cached(stores, key, ("ink", method.version), draw)


def crops(stores: Stores, key: str, boxes: Sequence[Box], method: Method) -> list[str]:
    """Cut out each box, outlined in its surroundings, as a `data:` address. All have one shape, and stand upright.

    They show only the ink that the method uses: print and clutter are painted over with plain paper.
    """

    def cut() -> bytes:
        view, page = picture(stores, key, VIEW), _page(stores, key)
        with _decoding, Image.open(io.BytesIO(view)) as scan:
            seen = method.see(page)
            turn = Turn(seen.turned // 90, seen.ink.shape)
            upright = Image.fromarray(turn.upright(np.asarray(scan.convert("RGB"))))
            used = Image.fromarray(turn.upright(seen.ink))
            return json.dumps([inline(_jpeg(_crop(upright, used, turn.box_upright(box)))) for box in boxes]).encode()

    return json.loads(cached(stores, key, ("crops", method.version, VIEW, _CROP, *boxes), cut))


def region(stores: Stores, key: str, shares: Sequence[float]) -> Region:
    """Find the region of the scan under a box whose x, y, width and height are shares of the picture's sides."""
    small = _read(stores, key, THUMBNAIL)
    rows, columns = small.pixels.shape[:2]
    x, y, width, height = shares
    return small.region((x * columns, y * rows, width * columns, height * rows))


def detail(stores: Stores, key: str, shares: Sequence[float]) -> bytes:
    """Cut a box, given as for `region`, from the scan itself, as JPEG. One no larger than a view has every pixel.

    It is not kept, since no two are alike.
    """
    return _saved(Image.fromarray(_read(stores, key, VIEW, region(stores, key, shares)).pixels), "JPEG", quality=92)


def excerpt(stores: Stores, key: str, shares: Sequence[float]) -> bytes:
    """Cut a box, given as for `region`, from the view, as a small JPEG. Of a large box it shows the fullest part."""
    with Image.open(io.BytesIO(picture(stores, key, VIEW))) as view:
        x, y, width, height = (share * side for share, side in zip(shares, 2 * view.size, strict=True))
        longest, margin = max(view.size), max(view.size) // 100 + 1
        corners = x - margin, y - margin, x + width + margin, y + height + margin
        left, top, right, bottom = np.clip(corners, 0, 2 * view.size).astype(int).tolist()
        pixels = np.asarray(view.crop((left, top, right, bottom)).convert("RGB"))
    cut = Image.fromarray(_busiest(pixels, ceil(longest / 2), ceil(longest / 5)))
    cut.thumbnail(_EXCERPT)
    return _jpeg(cut)


def inline(jpeg: bytes) -> str:
    """Write a picture as a `data:` address."""
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def inline_grey(pixels: NDArray[np.uint8]) -> str:
    """Write a grey array as a `data:` address."""
    return inline(_jpeg(Image.fromarray(pixels)))


def _entry(stores: Stores, key: str) -> Entry:
    """Fetch the entry of a page that is safe to decode.

    A page that has brought a worker down must not do the same to the process that shows it.
    """
    with stores.catalogue.reading() as connection:
        entry = browsing.summary(connection, key).entry
        if not browsing.was_read(connection, key):
            raise NotFound("The page has not been read, so there is no picture of it.")
    return entry


def _page(stores: Stores, key: str) -> Page:
    entry = _entry(stores, key)
    with _decoding, stores.blobs.open(scan_key(entry.checksum or "")) as file, open_scan(file) as scan:
        return page_of(scan, entry)[0]


def _read(stores: Stores, key: str, longest: int, part: Region | None = None) -> Picture:
    entry = _entry(stores, key)
    with _decoding, stores.blobs.open(scan_key(entry.checksum or "")) as file, open_scan(file) as scan:
        return scan.read(entry.page or 1, part or entry.region, colour=True, longest=longest)


def _busiest(pixels: NDArray[np.uint8], width: int, height: int) -> NDArray[np.uint8]:
    """Cut out a part, no larger than this, that is full of thin dark lines and away from the stamps at the edges."""
    width, height = min(width, pixels.shape[1]), min(height, pixels.shape[0])
    lines = cv2.morphologyEx(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.MORPH_BLACKHAT, np.ones((7, 7), np.uint8))
    sums = cv2.integral(np.minimum(lines, 40))
    amount = sums[height:, width:] - sums[:-height, width:] - sums[height:, :-width] + sums[:-height, :-width]
    down, across = (1 - np.linspace(-0.7, 0.7, length) ** 2 for length in amount.shape)
    top, left = np.unravel_index(np.argmax(amount * np.outer(down, across)), amount.shape)
    return pixels[top : top + height, left : left + width]


def _crop(page: Image.Image, used: Image.Image, box: Box) -> Image.Image:
    x, y, width, height = box
    aspect = _CROP[0] / _CROP[1]
    tall = max(_LEAST_CONTEXT, 1.2 * height, 1.1 * width / aspect)
    left, top = _start(x + width / 2, aspect * tall, page.width), _start(y + height / 2, tall, page.height)
    zoom = _CROP[1] / tall
    around = Image.new("RGB", (round(aspect * tall), round(tall)), "white")
    window = max(left, 0), max(top, 0), min(left + around.width, page.width), min(top + around.height, page.height)
    around.paste(_only(page.crop(window), used.crop(window)), (window[0] - left, window[1] - top))
    crop = around.resize(_CROP, Image.Resampling.LANCZOS)
    corners = [zoom * side for side in (x - left, y - top, x + width - left, y + height - top)]
    ImageDraw.Draw(crop).rounded_rectangle(corners, 4, outline=MARK, width=2)
    return crop


def _only(part: Image.Image, used: Image.Image) -> Image.Image:
    """Paint a part of a page in the colour of its paper, except where its ink is used."""
    near = used.convert("L").filter(ImageFilter.MaxFilter(_SOFT_EDGE))
    paper = ImageStat.Stat(part, ImageChops.invert(used.convert("L"))).median
    return Image.composite(part, Image.new("RGB", part.size, tuple(paper)), near.filter(ImageFilter.BoxBlur(1)))


def _start(middle: float, length: float, room: int) -> int:
    """Find where a stretch about `middle` starts if it is to stay on the page or, if too long for that, to frame it."""
    return round(min(max(middle - length / 2, 0), room - length) if length <= room else (room - length) / 2)


def _jpeg(image: Image.Image) -> bytes:
    return _saved(image, "JPEG", quality=85)


def _saved(image: Image.Image, format: str, **settings: Any) -> bytes:
    out = io.BytesIO()
    image.save(out, format, **settings)
    return out.getvalue()
