"""Finds the sizes of the masks of a PDF's images, which PDFium paints but does not report.

A compressor keeps the writing in a sharp mask, and its colour in a coarse image that the mask lets through.
"""

import logging
from contextlib import suppress
from typing import BinaryIO

import pikepdf

from whosehand.reading.geometry import Size

# Damage is for PDFium to find, so that it is reported once, as the page's reason.
logging.getLogger("pikepdf").setLevel(logging.CRITICAL)


class PdfMasks:
    """A second view of an open PDF, which reads its dictionaries and none of its pixels."""

    def __init__(self, file: BinaryIO) -> None:
        self._document: pikepdf.Pdf | None = None
        file.seek(0)
        with suppress(pikepdf.PdfError, pikepdf.PasswordError):
            self._document = pikepdf.open(file, access_mode=pikepdf.AccessMode.stream)

    def sizes(self, index: int) -> dict[Size, Size]:
        """Map the size of each masked image of a page, counted from 0, to the size of its mask."""
        masks: dict[Size, Size] = {}
        if self._document is None or index >= len(self._document.pages):
            return masks
        holders: list[pikepdf.Object] = [self._document.pages[index].obj]
        seen = set()
        while holders:
            for item in _objects_of(holders.pop()):
                if item.objgen in seen:
                    continue
                seen.add(item.objgen)
                holders.append(item)  # a form has objects of its own
                size, mask = _size(item), _size(item.get("/SMask")) or _size(item.get("/Mask"))
                if size and mask:
                    masks[size] = max(mask, masks.get(size, mask))
        return masks

    def close(self) -> None:
        """Free the document, and leave the file open."""
        if self._document is not None:
            self._document.close()


def _objects_of(holder: pikepdf.Object) -> list[pikepdf.Object]:
    """List the images and forms that a page or form may paint."""
    resources = holder.get("/Resources")
    objects = resources.get("/XObject") if isinstance(resources, pikepdf.Dictionary) else None
    named = objects.items() if isinstance(objects, pikepdf.Dictionary) else ()
    return [item for _, item in named if isinstance(item, pikepdf.Stream)]


def _size(image: object) -> Size | None:
    if not isinstance(image, pikepdf.Stream):
        return None
    width, height = image.get("/Width"), image.get("/Height")
    return Size(width, height) if isinstance(width, int) and isinstance(height, int) else None
