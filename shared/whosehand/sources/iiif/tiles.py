"""Puts an image together from tiles, where a server does not give it whole."""

import io
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from whosehand.errors import PageFailed
from whosehand.sources.iiif import jsonld
from whosehand.sources.iiif.service import ImageService, largest_scale
from whosehand.sources.web.downloads import Web

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_TILES = 2_000
MAX_PIXELS = 100_000_000


class Tiling(NamedTuple):
    """The tiles of one level of an image."""

    full: tuple[int, int]
    tile: tuple[int, int]
    factor: int
    """How many times smaller than the full image this level is."""


def choose_tiling(info: jsonld.Node, most_reduction: float) -> Tiling | None:
    """Choose the coarsest level that is reduced by at most `most_reduction`, if the service has tiles."""
    if not (full := jsonld.size(info)):
        return None
    levels = [
        Tiling(full, (width, jsonld.count(tiles, "height") or width), factor)
        for tiles in jsonld.nodes(info, "tiles")
        if (width := jsonld.count(tiles, "width"))
        for factor in jsonld.values(tiles, "scaleFactors") or [1]
        if isinstance(factor, int) and factor > 0
    ]
    if not levels and (scale := largest_scale(info, (max(full), max(full)))) < 1:  # any region up to the cap will do
        side = max(1, int(max(full) * scale))
        levels = [Tiling(full, (side, side), max(1, int(most_reduction)))]
    fine_enough = [level for level in levels if level.factor <= max(1, most_reduction)]
    if fine_enough:
        return max(fine_enough, key=lambda level: (level.factor, level.tile))
    return min(levels, key=lambda level: level.factor, default=None)


def stitched(service: ImageService, tiling: Tiling, box: Sequence[float], web: Web) -> "Image":
    """Fetch the tiles under a box (x, y, width, height) of the full image, and give that part of their level."""
    from PIL import Image

    full, tile, factor = tiling
    left, top = (int(side / factor) for side in box[:2])
    right, bottom = (math.ceil(min(box[n] + box[n + 2], full[n]) / factor) for n in (0, 1))
    columns, rows = range(left - left % tile[0], right, tile[0]), range(top - top % tile[1], bottom, tile[1])
    if not 0 < len(columns) * len(rows) <= MAX_TILES or (right - left) * (bottom - top) > MAX_PIXELS:
        raise PageFailed(f"It is past the limit of {MAX_TILES:,} tiles and {MAX_PIXELS // 10**6} megapixels.")
    whole = Image.new("RGB", (right - left, bottom - top))
    for y in rows:
        for x in columns:
            whole.paste(_tile(service, tiling, x * factor, y * factor, web), (x - left, y - top))
    return whole


def _tile(service: ImageService, tiling: Tiling, x: int, y: int, web: Web) -> "Image":
    from PIL import Image

    full, tile, factor = tiling
    width, height = min(tile[0] * factor, full[0] - x), min(tile[1] * factor, full[1] - y)
    size = math.ceil(width / factor), math.ceil(height / factor)
    data = web.read(service.request("full" if (width, height) == full else f"{x},{y},{width},{height}", size))
    try:
        image = Image.open(io.BytesIO(data))
        # A server that is given only a width rounds the height in its own way, the more so for a narrow tile.
        if abs(image.width - size[0]) > 1 or abs(image.height - size[1]) > 1 + size[1] / size[0]:
            raise PageFailed("The server sent a tile of another size than was asked for.")
        return image.convert("RGB").resize(size)
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise PageFailed("The server sent a tile that is not an image.") from error
