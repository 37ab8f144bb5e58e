"""A page, or a region of one, as pixels that know where on the page they came from."""

from dataclasses import dataclass

from whosehand.reading.geometry import Pixels, Size, Window, scales
from whosehand.records.entries import Region


@dataclass(frozen=True, eq=False)
class Picture:
    pixels: Pixels
    """Upright uint8: grey HxW, or RGB HxWx3. Tones are as scanned, so a negative is still a negative."""
    page_width: int
    page_height: int
    """The size of the whole upright page at full resolution."""
    window: Window
    """The part of that page which `pixels` shows."""

    def point(self, x: float, y: float, region: Region) -> tuple[float, float]:
        """Where a point, measured as `region` is, falls in `pixels`. It may fall outside them."""
        across, down = scales(region, Size(self.page_width, self.page_height))
        zoom_across, zoom_down = self._zoom
        return (x * across - self.window.left) * zoom_across, (y * down - self.window.top) * zoom_down

    def box(self, region: Region) -> tuple[int, int, int, int]:
        """`region` as (x, y, width, height) in `pixels`, cut to fit them: without area if it lies outside."""
        rows, columns = self.pixels.shape[:2]
        near = self.point(region.x, region.y, region)
        far = self.point(region.x + region.width, region.y + region.height, region)
        left, right = (round(min(max(x, 0), columns)) for x, _ in (near, far))
        top, bottom = (round(min(max(y, 0), rows)) for _, y in (near, far))
        return left, top, right - left, bottom - top

    def region(self, box: tuple[float, float, float, float]) -> Region:
        """A box (x, y, width, height) in `pixels`, as a region in whole pixels of the full-size page."""
        x, y, width, height = box
        zoom_across, zoom_down = self._zoom
        return Region(
            x=max(0, round(self.window.left + x / zoom_across)),
            y=max(0, round(self.window.top + y / zoom_down)),
            width=max(1, round(width / zoom_across)),
            height=max(1, round(height / zoom_down)),
            page_width=self.page_width,
            page_height=self.page_height,
        )

    @property
    def _zoom(self) -> tuple[float, float]:
        return self.pixels.shape[1] / self.window.size.width, self.pixels.shape[0] / self.window.size.height
