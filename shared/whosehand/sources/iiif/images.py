"""Fetching the image of a IIIF canvas at its full size, or at the largest that the server allows."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from whosehand.errors import PageFailed
from whosehand.sources import coordinates
from whosehand.sources.iiif import jsonld
from whosehand.sources.web.downloads import NoAnswer, Web

USABLE_SIDE = 1000
"""A reduced image is used if its longer side has this many pixels, or half of the declared number."""
_ROUNDING = 0.98
_SHAPE_TOLERANCE = 0.05


@dataclass(frozen=True)
class RemoteImage:
    """What a manifest says about one image."""

    address: str
    """A ready-made copy; may be empty."""
    size: coordinates.Size | None
    """The declared size of what is asked for."""
    service: str = ""
    version: int = 2
    crop: str = "full"
    """The part that the image service is to cut out, in its own notation."""
    rotation: str = "0"
    needs_full_size: bool = False
    """Whether a region is measured in its pixels, so that a reduced copy would give the wrong crop."""

    @property
    def source(self) -> str:
        return self._request("max" if self.version == 3 else "full") if self.service else self.address

    @contextmanager
    def fetch(self, web: Web) -> Iterator[Path]:
        declared = max(self.size) if self.size else USABLE_SIDE
        best, best_side, failure = None, 0.0, None
        with ExitStack() as files:
            for address in self._addresses(web):
                try:
                    path = files.enter_context(web.download(address))
                    side = self._longer_side(path)
                except NoAnswer:
                    raise
                except PageFailed as error:
                    failure = failure or error
                    continue
                if side > best_side:
                    best, best_side = path, side
                if side >= declared * _ROUNDING:
                    break
            if best is None:
                raise failure or PageFailed("The server sent an empty image.")
            least = declared if self.needs_full_size else min(USABLE_SIDE, declared / 2)
            if self.size and best_side < least * _ROUNDING:
                raise PageFailed(
                    f"The server gives only a thumbnail, {best_side:.0f} pixels long where the manifest declares "
                    f"{declared:.0f}. Ask the holder for the full-size image."
                )
            yield best

    def _request(self, size: str) -> str:
        quality = "native" if self.version == 1 else "default"
        return f"{self.service}/{self.crop}/{size}/{self.rotation}/{quality}.jpg"

    def _addresses(self, web: Web) -> Iterator[str]:
        """Where to ask, best first. The service is asked for its description only if the first answer falls short."""
        yield self.source
        if self.service:
            others = [self._request(size) for size in self._allowed_sizes(web)]
            others += [self._request("full" if self.version == 3 else "max"), self.address]
            yield from (address for address in dict.fromkeys(others) if address and address != self.source)

    def _allowed_sizes(self, web: Web) -> list[str]:
        try:
            info = jsonld.parse_json(web.read(f"{self.service}/info.json"))
        except NoAnswer:
            raise
        except (PageFailed, ValueError):
            info = {}
        whole = self.crop == "full"
        sizes = sorted(filter(None, map(jsonld.size, jsonld.nodes(info, "sizes"))))[-2:] if whole else []
        if full := (jsonld.size(info) if whole else None) or self.size:
            scale = _largest_scale(info, *full)
            sizes.append((max(1, int(full[0] * scale)), max(1, int(full[1] * scale))))
        return [f"{width},{height if self.version == 3 else ''}" for width, height in sorted(sizes, reverse=True)]

    def _longer_side(self, path: Path) -> float:
        from PIL import Image

        try:
            with Image.open(path) as image:
                got = image.size
        except Image.DecompressionBombError:
            return math.inf  # no thumbnail; the limit on pixels is applied when it is decoded
        except (OSError, ValueError) as error:
            raise PageFailed("The server sent something other than an image, such as a page to sign in on.") from error
        if self.crop != "full" and self.size and self.rotation == "0":
            shape = got[0] / got[1] * self.size[1] / self.size[0]
            if abs(shape - 1) > _SHAPE_TOLERANCE:
                raise PageFailed(f"The server did not cut out the part {self.crop} that the canvas shows.")
        return max(got)


def _largest_scale(info: jsonld.Node, width: float, height: float) -> float:
    """How much of the full size a service allows. Version 2 states that in its profile, and version 3 at the top."""
    scale = 1.0
    for stated in (info, *jsonld.nodes(info, "profile")):
        max_width = jsonld.count(stated, "maxWidth") or math.inf
        max_height = jsonld.count(stated, "maxHeight") or max_width
        max_area = jsonld.count(stated, "maxArea") or math.inf
        scale = min(scale, max_width / width, max_height / height, math.sqrt(max_area / (width * height)))
    return scale
