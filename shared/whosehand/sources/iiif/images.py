"""Fetches the image of a IIIF canvas: at its full size, or else as large as the server allows, whole or in tiles."""

import io
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from whosehand import settings
from whosehand.errors import PageFailed
from whosehand.sources import coordinates
from whosehand.sources.files import spooled
from whosehand.sources.iiif import jsonld
from whosehand.sources.iiif.service import ImageService, largest_scale
from whosehand.sources.iiif.tiles import Tiling, choose_tiling, stitched
from whosehand.sources.web.downloads import Web
from whosehand.sources.web.pacing import NoAnswer

if TYPE_CHECKING:
    from PIL.Image import Image

USABLE_SIDE = 1000
"""A reduced image is used if its longer side has this many pixels, or half of the declared number."""
_AMPLE_SIDE = 3000  # pixels; a reduced image of this size is not worth the many requests for tiles
_SMALLER = 0.75  # the step by which a cap that the server does not state is felt for
_ROUNDING = 0.98
_SHAPE_TOLERANCE = 0.05

Attempt = tuple[float, Callable[[], AbstractContextManager[Path]]]
"""The longer side to be hoped for, and the way to fetch it."""


@dataclass(frozen=True)
class RemoteImage:
    """What a manifest says about one image."""

    address: str
    """A ready-made copy; may be empty."""
    size: coordinates.Size | None
    """The declared size of what is asked for."""
    service: ImageService | None = None
    crop: str = "full"
    """The part that the image service is to cut out, in its own notation."""
    rotation: str = "0"
    """The rotation in the ready-made address, which the service therefore does."""
    turn: str = "0"
    """A rotation that the manifest asks of the viewer. It is done here, since many services cannot or do not."""
    needs_full_size: bool = False
    """Whether a region is measured in its pixels, so that a reduced copy would give the wrong crop."""

    @property
    def source(self) -> str:
        return self._first_address + (f"#rotation={self.turn}" if self.turn != "0" else "")

    @contextmanager
    def fetch(self, web: Web) -> Iterator[Path]:
        """Download the best that the server gives to a temporary file. Raises `PageFailed` if that is a thumbnail."""
        declared = max(self.size) if self.size else USABLE_SIDE
        enough = declared if self.needs_full_size else min(declared, _AMPLE_SIDE)
        best, best_side, failure = None, 0.0, None
        with ExitStack() as files:
            for hoped, attempt in self._attempts(web):
                if hoped <= best_side:
                    continue
                try:
                    path = files.enter_context(attempt())
                    side = self._longer_side(path)
                except NoAnswer:
                    raise
                except PageFailed as error:
                    failure = failure or error
                    continue
                if side > best_side:
                    best, best_side = path, side
                if side >= enough * _ROUNDING:
                    break
            if best is None:
                raise failure or PageFailed("The server sent an empty image.")
            if self.size and best_side < self._least_side(declared) * _ROUNDING:
                raise PageFailed(
                    f"The server gives only a thumbnail, {best_side:.0f} pixels long where the manifest declares "
                    f"{declared:.0f}. Ask the holder for the full-size image."
                )
            yield best if self.turn == "0" else files.enter_context(_saved(_turned(_decoded(best), self.turn)))

    @property
    def _first_address(self) -> str:
        if self.service is None:
            return self.address
        return self.service.request(self.crop, "max" if self.service.version == 3 else "full", self.rotation)

    def _least_side(self, declared: float) -> float:
        return declared if self.needs_full_size else min(USABLE_SIDE, declared / 2)

    def _attempts(self, web: Web) -> Iterator[Attempt]:
        """Yield what to try, best first. The service is asked to describe itself only if the first falls short."""
        yield math.inf, partial(web.download, self._first_address)
        if (service := self.service) is None:
            return
        info = service.describe(web)
        full = (jsonld.size(info) if self.crop == "full" else None) or self.size
        stated, guessed = self._sizes(info, full) if full else ([], [])
        ample = (max(full) if self.needs_full_size else min(max(full), _AMPLE_SIDE)) * _ROUNDING if full else 0

        def asking(sizes: list[tuple[int, int]]) -> Iterator[Attempt]:
            return ((max(s), partial(web.download, service.request(self.crop, s, self.rotation))) for s in sizes)

        yield from asking([size for size in stated if max(size) >= ample])
        yield (
            math.inf,
            partial(web.download, service.request(self.crop, "full" if service.version == 3 else "max", self.rotation)),
        )
        box = pixel_box(self.crop, jsonld.size(info))
        if box and ample and (tiling := choose_tiling(info, max(box[2:]) / ample)):
            yield max(box[2:]) / tiling.factor, partial(self._from_tiles, service, tiling, box, web)
        yield from asking(sorted({size for size in stated if max(size) < ample} | set(guessed), reverse=True))
        if self.address not in ("", self._first_address):
            yield math.inf, partial(web.download, self.address)

    def _sizes(self, info: jsonld.Node, full: coordinates.Size) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
        """List the sizes that the service says it gives, and smaller ones in case it does not keep its word."""

        def scaled(scale: float) -> tuple[int, int]:
            return max(1, int(full[0] * scale)), max(1, int(full[1] * scale))

        allowed, least = largest_scale(info, full), self._least_side(max(full)) / max(full)
        listed = sorted(filter(None, map(jsonld.size, jsonld.nodes(info, "sizes"))))[-2:] if self.crop == "full" else []
        start = min(allowed, _AMPLE_SIDE / _SMALLER / max(full))
        steps = [start * _SMALLER**step for step in range(1, 6)]
        guessed = [scaled(scale) for scale in (*steps, least) if least <= scale < allowed]
        return sorted({*listed, scaled(allowed)}, reverse=True), guessed

    def _from_tiles(
        self, service: ImageService, tiling: Tiling, box: list[float], web: Web
    ) -> AbstractContextManager[Path]:
        return _saved(_turned(stitched(service, tiling, box, web), self.rotation))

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


def pixel_box(part: str, full: coordinates.Size | None) -> list[float] | None:
    """Convert a part of an image, in the Image API's notation, to x, y, width and height, where that can be told."""
    if part in ("square", "full"):
        return [0, 0, *full] if full and part == "full" else None
    box = coordinates.numbers(part.removeprefix("pct:"))
    coordinates.region(box)
    if part.startswith("pct:"):
        return [value * side / 100 for value, side in zip(box, full * 2, strict=True)] if full else None
    return box


def degrees(rotation: str) -> float:
    """Read the clockwise angle of a rotation in the Image API's notation."""
    return sum(coordinates.numbers(rotation.removeprefix("!"))) % 360


def _decoded(path: Path) -> "Image":
    from PIL import Image

    from whosehand.reading.scans import open_scan

    with path.open("rb") as file, open_scan(file) as scan:
        return Image.fromarray(scan.read(1, colour=True, longest=2 * max(scan.size(1))).pixels)


def _turned(image: "Image", rotation: str) -> "Image":
    import numpy as np
    from PIL import Image, ImageOps

    from whosehand.reading.geometry import Size
    from whosehand.reading.rotation import Rotation

    if rotation.startswith("!"):
        image = ImageOps.mirror(image)
    return Image.fromarray(Rotation(degrees(rotation), Size(*image.size)).apply(np.asarray(image)))


def _saved(image: "Image") -> AbstractContextManager[Path]:
    """Write an image to a temporary PNG file, so that nothing is lost to a second round of JPEG."""
    data = io.BytesIO()
    image.save(data, "PNG", compress_level=1)
    return spooled([data.getvalue()], settings.MAX_SCAN_BYTES)
