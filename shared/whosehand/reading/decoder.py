"""Declares what each format's decoder offers."""

from typing import NamedTuple, Protocol

from whosehand.reading.geometry import Orientation, Pixels, Size, Window


class Layout(NamedTuple):
    """A page as it is stored."""

    size: Size
    orientation: Orientation = Orientation()


class Decoder(Protocol):
    """The pages of one open file, counted from 0. A damaged file may raise whatever its library raises."""

    page_count: int

    def layout(self, index: int) -> Layout:
        """Read the size and orientation of a page, from its headers."""

    def decode(self, index: int, window: Window, size: Size, colour: bool) -> Pixels:
        """Decode a window of the stored page, not yet upright, at `size`: grey HxW, or RGB if it has `colour`."""

    def close(self) -> None:
        """Free what the decoder holds, but leave the file open."""
