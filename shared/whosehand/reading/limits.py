"""Limits the size of a scan. Each limit is checked against the file's headers, before anything is decoded."""

from whosehand.errors import PageFailed

MAX_PIXELS = 400_000_000
MAX_SIDE = 200_000
MAX_PAGES = 10_000
MAX_LEVELS = 16
"""Frames nested in one page of a TIFF. Further ones are smaller still, and are not looked at."""
MAX_DECODED_BYTES = 640_000_000
"""The most that a decoder may hold at once: a whole PNG, or one strip or tile of a TIFF."""


def check_size(width: int, height: int) -> None:
    if width < 1 or height < 1:
        raise PageFailed("The page has no pixels. Send a good copy of the file.")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise PageFailed(
            f"The page is {width:,} x {height:,} pixels, past the limit of {MAX_PIXELS // 10**6} megapixels "
            f"and {MAX_SIDE:,} pixels a side. Send a smaller copy."
        )


def check_page_count(count: int) -> None:
    if count < 1:
        raise PageFailed("The file holds no pages. Send a good copy of it.")
    if count > MAX_PAGES:
        raise PageFailed(f"The file holds more pages than the limit of {MAX_PAGES:,}. Split it into several files.")


def check_decoded(size: int) -> None:
    if size > MAX_DECODED_BYTES:
        raise PageFailed(
            f"The page takes {size // 10**6:,} MB to decode in one piece, past the limit of "
            f"{MAX_DECODED_BYTES // 10**6} MB. Send a smaller copy, or a tiled TIFF."
        )


def halvings_to_fit(size: int) -> int:
    """Count how often a page that takes `size` bytes to decode must have its sides halved to be within the limit."""
    times = 0
    while size > MAX_DECODED_BYTES * 4**times:
        times += 1
    return times
