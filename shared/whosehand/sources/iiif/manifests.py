"""IIIF Presentation 2 and 3 manifests as entries: one for each image on each canvas."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import unquote

from whosehand.errors import PageFailed, Unreachable, UnusableInput
from whosehand.records.entries import Canvas, Entry, Region
from whosehand.sources import coordinates
from whosehand.sources.files import File
from whosehand.sources.iiif.images import RemoteImage
from whosehand.sources.iiif.jsonld import Node, count, nodes, parse_json, size, text, values
from whosehand.sources.page_ids import labelled
from whosehand.sources.scan_source import ScanSource
from whosehand.sources.web.downloads import NoAnswer, Web, is_web_address

_XYWH = re.compile(r"xywh=(?:pixel:)?([^&]+)")
_IMAGE_REQUEST = re.compile(r"/(full|square|(?:pct:)?[\d.,]+)/[^/]+/(!?[\d.]+)/\w+\.\w+$")


def fetch_manifest(address: str, web: Web) -> Iterator[ScanSource]:
    try:
        data = web.read(address)
    except NoAnswer as error:
        raise Unreachable(f"{address} cannot be fetched. {error}") from error
    except PageFailed as error:
        raise UnusableInput(f"{address} cannot be fetched. {error} Check the address.") from error
    return read_manifest(data, address, web)


def read_manifest(data: bytes, source: str, web: Web) -> Iterator[ScanSource]:
    try:
        manifest = parse_json(data)
    except ValueError as error:
        raise UnusableInput(
            f"{source} is not a IIIF manifest, which is JSON ({error}). Name the manifest itself, not a viewer's page."
        ) from error
    if text(manifest, "type").endswith("Collection"):
        raise UnusableInput(f"{source} is a IIIF collection. Name the manifests that it lists.")
    sequences = nodes(manifest, "sequences")  # the first is the default order, and others repeat its canvases
    canvases = nodes(sequences[0], "canvases") if sequences else nodes(manifest, "items")
    paintings = [(canvas, painting) for canvas in canvases for painting in _paintings(canvas) or [{}]]
    if not any(painting for _, painting in paintings):
        raise UnusableInput(f"{source} has no pages: it is not a IIIF manifest with images. Check what it holds.")

    named = labelled(source, [text(canvas, "label") for canvas, _ in paintings])
    for (canvas, painting), fields in zip(paintings, named, strict=True):
        fields["writer"] = _writer(canvas) or _writer(manifest)
        fields["canvas"] = Canvas(
            id=text(canvas, "id"),
            manifest=text(manifest, "id") or source,
            width=count(canvas, "width"),
            height=count(canvas, "height"),
            part=next(filter(None, map(_selection, nodes(painting, "target", "on"))), None),
        )
        yield _found(painting, fields, web)


def _paintings(canvas: Node) -> list[Node]:
    """The annotations that put an image on a canvas."""
    annotations = nodes(canvas, "images") + [item for page in nodes(canvas, "items") for item in nodes(page, "items")]
    return [
        annotation
        for annotation in annotations
        if text(annotation, "motivation") in ("", "painting", "sc:painting")
        and (body := _body(annotation))
        and text(body, "type") not in ("Sound", "Video", "Text", "TextualBody", "Model", "Dataset")
    ]


def _body(annotation: Node) -> Node:
    """The image; the first of a choice, which is the default."""
    body = next(iter(nodes(annotation, "body", "resource")), {})
    return next(iter(nodes(body, "default", "items", "item")), {}) if text(body, "type").endswith("Choice") else body


def _selection(node: Node) -> str | None:
    """The part of an image or canvas that is meant, as `x,y,w,h` or `pct:x,y,w,h`."""
    selectors = nodes(node, "selector")
    for fragment in (text(node, "id").partition("#")[2], *(text(selector, "value") for selector in selectors)):
        if match := _XYWH.search(fragment):
            return match[1].replace("percent:", "pct:")
    return next((part for selector in selectors if (part := text(selector, "region")) not in ("", "full")), None)


def _writer(node: Node) -> str | None:
    pairs = (pair for pair in nodes(node, "metadata") if text(pair, "label").casefold() == "writer")
    return next((text(pair, "value") for pair in pairs), None) or None


def _found(painting: Node, fields: dict[str, Any], web: Web) -> ScanSource:
    canvas: Canvas = fields["canvas"]
    try:
        image, region = _image(_body(painting), canvas)
    except PageFailed as error:
        return File.failed(canvas.id or fields["id"], str(error)).as_scan(**fields)
    if region and not canvas.part:  # or the region would be taken for a region of the canvas
        fields["canvas"] = canvas.model_copy(update={"part": f"0,0,{canvas.width},{canvas.height}"})
    return ScanSource(Entry(source=image.source, region=region, **fields), None, partial(image.fetch, web))


def _image(body: Node, canvas: Canvas) -> tuple[RemoteImage, Region | None]:
    """What to fetch, and what to cut out of it where the server cannot."""
    resource = next(iter(nodes(body, "source", "full")), body)
    address = text(resource, "id").partition("#")[0]
    service, version = _service(resource)
    base = text(service, "id").removesuffix("/info.json").rstrip("/")
    if not is_web_address(base or address):
        raise PageFailed("This canvas has no image at an http or https address.")

    shown = (canvas.width, canvas.height) if canvas.width and canvas.height and not canvas.part else None
    full = size(service) or size(resource)
    selected = _selection(body) or _selection(resource)
    request = _IMAGE_REQUEST.search(unquote(address.partition("?")[0])) if base else None
    crop, rotation = request.groups() if request else ("full", "0")
    if not selected:
        declared = full if crop == "full" else _crop_size(crop, size(service)) or size(resource)
        return RemoteImage(address, declared or shown, base, version, crop, rotation), None
    if base and "level0" not in str(values(service, "profile")):
        rotation = next(filter(None, (text(selector, "rotation") for selector in nodes(body, "selector"))), "0")
        return RemoteImage("", _crop_size(selected, full), base, version, selected, rotation), None

    box = _box(selected, full)
    if box is None:
        raise PageFailed(f"This canvas shows the part {selected} of an image whose size the manifest does not give.")
    reach = (box[0] + box[2], box[1] + box[3])
    if full and full != (box[2], box[3]):  # else the manifest gives the size of the part, not of the image
        return RemoteImage(address, full, base, version), coordinates.region(box, full)
    return RemoteImage(address, reach, base, version, needs_full_size=True), coordinates.region(box)


def _service(resource: Node) -> tuple[Node, int]:
    """The image service among a resource's services, and its version of the Image API."""
    for service in nodes(resource, "service"):
        about = " ".join(str(value) for key in ("type", "context", "profile") for value in values(service, key))
        if re.search(r"ImageService3|image/3|^level\d", about):
            return service, 3
        if re.search(r"ImageService2|image/2|^$", about):
            return service, 2
        if re.search(r"ImageService1|image/1|image-api", about):
            return service, 1
    return {}, 2


def _box(part: str, full: coordinates.Size | None) -> list[float] | None:
    """A part of an image in pixels, where that can be told."""
    if part == "square":
        return None
    box = coordinates.numbers(part.removeprefix("pct:"))
    coordinates.region(box)
    if part.startswith("pct:"):
        return [value * side / 100 for value, side in zip(box, full * 2, strict=True)] if full else None
    return box


def _crop_size(part: str, full: coordinates.Size | None) -> coordinates.Size | None:
    box = _box(part, full)
    return (box[2], box[3]) if box else None
