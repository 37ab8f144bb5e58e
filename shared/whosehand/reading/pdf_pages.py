"""Finds the scan on a PDF page: the paper's size in points says nothing about its size in pixels."""

import math
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE, FPDF_PAGEOBJ_PATH

from whosehand.reading import limits
from whosehand.reading.geometry import Size

_DRAWN_DENSITY = 300 / 72  # pixels per point, for a page that is drawn and not scanned
_LEAST_COVER = 0.25  # images that cover less of a page with drawing on it are only illustrations
_SQUARE_PIXELS = 0.02  # densities across and down that differ by more are made equal
_INSET = 0.25  # pixels
_FINER = 1.1  # times the resolution of the background
_MANY_PIECES, _PIECES_COVER = 5, 0.05  # finer images that are fewer, and cover less, are only logos and stamps


class Box(NamedTuple):
    """In points from the top left of the page as it is displayed."""

    left: float
    top: float
    width: float
    height: float


class Placed(NamedTuple):
    """An image on the page."""

    image: pdfium.PdfImage
    size: Size
    box: Box
    across: float
    down: float
    """Its pixels per point, or its mask's if that is finer."""


class Sheet(NamedTuple):
    """The part of a PDF page that is read, and its size in pixels."""

    box: Box
    size: Size
    images: list[Placed]


def find_sheet(page: pdfium.PdfPage, masks: Mapping[Size, Size]) -> Sheet:
    """Choose what to read of a page: its images at their own resolution or, if it is no scan, all of it at 300 dpi.

    `masks` gives the size of the mask for each size of image that has one.
    """
    paper = Box(0, 0, *page.get_size())
    images, drawn = [], False
    for item in page.get_objects():
        drawn |= item.type == FPDF_PAGEOBJ_PATH
        if item.type == FPDF_PAGEOBJ_IMAGE and (placed := _placed(item, page, paper, masks)):
            images.append(placed)
    covered = sum(_area(placed.box) for placed in images)
    if not images or (drawn and covered < _LEAST_COVER * _area(paper)):
        return Sheet(paper, _capped(paper, _DRAWN_DENSITY, _DRAWN_DENSITY), images)
    finest = _ink_layer(images)
    across, down = finest.across, finest.down
    if not math.isclose(across, down, rel_tol=_SQUARE_PIXELS):
        across = down = max(across, down)
    left, top = min(p.box.left for p in images), min(p.box.top for p in images)
    right, bottom = max(p.box.left + p.box.width for p in images), max(p.box.top + p.box.height for p in images)
    box = Box(left, top, right - left, bottom - top)
    return Sheet(box, _capped(box, across, down), images)


def _ink_layer(images: list[Placed]) -> Placed:
    """Pick an image with the resolution of the writing, among the layers into which a compressor has split a scan.

    That is the finest of the large ones, unless the ink is in finer pieces: a stencil for each paragraph, or word.
    """
    largest = max(_area(placed.box) for placed in images)
    large = max((placed for placed in images if _area(placed.box) >= largest / 2), key=_density)
    pieces = [placed for placed in images if _density(placed) > _FINER * _density(large)]
    cover = sum(_area(piece.box) for piece in pieces)
    if len(pieces) < _MANY_PIECES and cover < _PIECES_COVER * largest:
        return large
    for piece in pieces:
        _draw_in(piece)
    pieces.sort(key=_density)
    covers = accumulate(_area(piece.box) for piece in pieces)
    return next(piece for piece, so_far in zip(pieces, covers, strict=True) if so_far >= cover / 2)  # the median


def _draw_in(piece: Placed) -> None:
    """Shrink a piece by part of a pixel. PDFium rounds its edges outwards, and would blur it by stretching it."""
    across, down = _INSET / piece.size.width, _INSET / piece.size.height
    inset = pdfium.PdfMatrix(1 - 2 * across, 0, 0, 1 - 2 * down, across, down)
    piece.image.set_matrix(inset.multiply(piece.image.get_matrix()))


def _density(placed: Placed) -> float:
    return math.sqrt(placed.across * placed.down)


def _placed(image: pdfium.PdfImage, page: pdfium.PdfPage, paper: Box, masks: Mapping[Size, Size]) -> Placed | None:
    """Find where `image` is displayed, unless that is off the paper."""
    matrix, holder = image.get_matrix(), image.container
    while holder is not None:
        matrix, holder = matrix.multiply(holder.get_matrix()), holder.container
    matrix = matrix.multiply(_display(page))
    left, top, right, bottom = matrix.on_rect(0, 0, 1, 1)
    left, top, right, bottom = max(left, 0), max(top, 0), min(right, paper.width), min(bottom, paper.height)
    rows_length, columns_length = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
    if not (left < right and top < bottom and rows_length and columns_length):
        return None
    size = Size(*image.get_px_size())
    limits.check_size(*size)
    detail = Size(*map(max, size, masks.get(size, size)))
    limits.check_size(*detail)
    across, down = detail.width / rows_length, detail.height / columns_length
    if abs(matrix.b) > abs(matrix.a):  # it lies on its side
        across, down = down, across
    return Placed(image, size, Box(left, top, right - left, bottom - top), across, down)


def _display(page: pdfium.PdfPage) -> pdfium.PdfMatrix:
    """Give the matrix from the page's own coordinates to those of `Box`, which honour its crop box and rotation."""
    left, bottom, right, top = page.get_bbox()
    turns = {
        0: (1, 0, 0, -1, -left, top),
        90: (0, 1, 1, 0, -bottom, -left),
        180: (-1, 0, 0, 1, right, -bottom),
        270: (0, -1, -1, 0, top, right),
    }
    return pdfium.PdfMatrix(*turns[page.get_rotation()])


def _area(box: Box) -> float:
    return box.width * box.height


def _capped(box: Box, across: float, down: float) -> Size:
    width, height = box.width * across, box.height * down
    scale = min(math.sqrt(limits.MAX_PIXELS / (width * height)), limits.MAX_SIDE / max(width, height))
    if scale < 1:
        return Size(max(1, int(width * scale)), max(1, int(height * scale)))
    return Size(max(1, round(width)), max(1, round(height)))
