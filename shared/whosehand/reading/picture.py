"""Holds the pixels of a page or region, and converts places between them and the full-size page."""

from dataclasses import dataclass

from whosehand.reading.geometry import Orientation, Pixels, Size, Window, scales
from whosehand.reading.rotation import Rotation, corners
from whosehand.records.entries import Region


@dataclass(frozen=True, eq=False)
class Picture:
    """What `Scan.read` gives: pixels, and where on the page they came from."""

    pixels: Pixels
    """Upright uint8: grey HxW, or RGB HxWx3. Tones are as scanned, so a negative is still a negative."""
    page_width: int
    page_height: int
    """The size of the whole upright page at full resolution."""
    window: Window
    """The part of that page which `pixels` shows."""
    orientation: Orientation
    """How the file's own tag turned the page upright."""
    rotation: Rotation
    """How the window was turned after that, to level the writing of a region."""

    def point(self, x: float, y: float, region: Region) -> tuple[float, float]:
        """Find where a point, measured as `region` is, falls in `pixels`. It may fall outside them."""
        across, down = scales(region, Size(self.page_width, self.page_height), self.orientation)
        zoom_across, zoom_down = self._zoom
        return self.rotation.forward(
            ((x * across - self.window.left) * zoom_across, (y * down - self.window.top) * zoom_down)
        )

    def box(self, region: Region) -> tuple[int, int, int, int]:
        """Convert `region` to (x, y, width, height) in `pixels`, cut to fit them: without area if it lies outside."""
        rows, columns = self.pixels.shape[:2]
        points = (self.point(x, y, region) for x, y in corners(region.x, region.y, region.width, region.height))
        xs, ys = zip(*points, strict=True)
        left, right = (round(min(max(x, 0), columns)) for x in (min(xs), max(xs)))
        top, bottom = (round(min(max(y, 0), rows)) for y in (min(ys), max(ys)))
        return left, top, right - left, bottom - top

    def region(self, box: tuple[float, float, float, float]) -> Region:
        """Convert a box (x, y, width, height) in `pixels` to a region in whole pixels of the full-size page."""
        xs, ys = zip(*map(self.rotation.back, corners(*box)), strict=True)
        zoom_across, zoom_down = self._zoom
        return Region(
            x=max(0, round(self.window.left + min(xs) / zoom_across)),
            y=max(0, round(self.window.top + min(ys) / zoom_down)),
            width=max(1, round((max(xs) - min(xs)) / zoom_across)),
            height=max(1, round((max(ys) - min(ys)) / zoom_down)),
            page_width=self.page_width,
            page_height=self.page_height,
            rotation=self.rotation.degrees,
        )

    @property
    def _zoom(self) -> tuple[float, float]:
        cut = self.rotation.before
        return cut.width / self.window.size.width, cut.height / self.window.size.height
