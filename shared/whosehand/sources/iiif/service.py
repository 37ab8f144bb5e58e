"""Reads from an image service's `info.json` which sizes and tiles it gives, and spells requests to it."""

import math
from dataclasses import dataclass

from whosehand.errors import PageFailed
from whosehand.sources import coordinates
from whosehand.sources.iiif import jsonld
from whosehand.sources.web.downloads import Web
from whosehand.sources.web.pacing import NoAnswer


@dataclass(frozen=True)
class ImageService:
    """One image's address in the IIIF Image API."""

    base: str
    version: int

    def request(self, crop: str, size: tuple[int, int] | str, rotation: str = "0") -> str:
        """Spell a request in the canonical form, which is the only one that a server of static files knows."""
        if not isinstance(size, str):
            size = f"{size[0]},{size[1] if self.version == 3 else ''}"
        return f"{self.base}/{crop}/{size}/{rotation}/{'native' if self.version == 1 else 'default'}.jpg"

    def describe(self, web: Web) -> jsonld.Node:
        """Fetch `info.json`; an empty one if there is none."""
        try:
            return jsonld.parse_json(web.read(f"{self.base}/info.json"))
        except NoAnswer:
            raise
        except (PageFailed, ValueError):
            return {}


def largest_scale(info: jsonld.Node, size: coordinates.Size) -> float:
    """Find how much of `size` a service allows. Version 2 states that in its profile, and version 3 at the top."""
    width, height = size
    scale = 1.0
    for stated in (info, *jsonld.nodes(info, "profile")):
        max_width = jsonld.count(stated, "maxWidth") or math.inf
        max_height = jsonld.count(stated, "maxHeight") or max_width
        max_area = jsonld.count(stated, "maxArea") or math.inf
        scale = min(scale, max_width / width, max_height / height, math.sqrt(max_area / (width * height)))
    return scale
