"""Tells the format of a scan from its first bytes. File names are not consulted."""

import re
from typing import Literal

Format = Literal["JPEG", "PNG", "TIFF", "JPEG 2000", "WebP", "BMP", "GIF", "AVIF", "HEIC", "PDF"]

HEAD_BYTES = 1024
"""How much of a file's start to pass in. 32 bytes do for every format but a PDF that begins with stray bytes."""

_SIGNATURES: dict[Format, bytes] = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "JPEG 2000": rb"\x00\x00\x00\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51",
    "WebP": rb"RIFF....WEBP",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    "GIF": rb"GIF8[79]a",
    "AVIF": rb"....ftyp(?:avi[fs]|mif1(?:....){1,3}avif)",
    "HEIC": rb"....ftyp(?:hei[cxms]|hev[cx]|mif1)",
    "PDF": rb"(?:\xef\xbb\xbf)?\s*%PDF-",
}

FORMATS = tuple(_SIGNATURES)


def format_of(head: bytes) -> Format | None:
    """Tell the format of the file that begins with `head`, if it is one that can be read."""
    return next((name for name, signature in _SIGNATURES.items() if re.match(signature, head, re.DOTALL)), None)


def is_scan(head: bytes) -> bool:
    """Tell whether the file that begins with `head` is an image or a PDF. It may still be damaged further on."""
    return format_of(head) is not None
