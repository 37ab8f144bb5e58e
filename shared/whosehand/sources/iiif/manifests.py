"""Makes entries of a IIIF Presentation 2 or 3 manifest: one for each image on each canvas."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any
from urllib.parse import unquote

from whosehand.errors import PageFailed, Unreachable, UnusableInput
from whosehand.records.entries import Canvas, Entry, Region
from whosehand.sources import coordinates
from whosehand.sources.files import File
from whosehand.sources.iiif.images import RemoteImage, degrees, pixel_box
from whosehand.sources.iiif.jsonld import Node, count, nodes, parse_json, size, text, values
from whosehand.sources.iiif.service import ImageService
from whosehand.sources.page_ids import labelled
from whosehand.sources.scan_source import ScanSource
from whosehand.sources.web.downloads import Web, is_web_address
from whosehand.sources.web.pacing import NoAnswer

_XYWH = re.compile(r"xywh=(?:pixel:)?([^&]+)")
_IMAGE_REQUEST = re.compile(r"/(full|square|(?:pct:)?[\d.,]+)/[^/]+/(!?[\d.]+)/\w+\.\w+$")


def read_address(address: str, web: Web) -> Iterable[ScanSource]:
    """Read what an address turns out to hold: a manifest, or a scan whose address does not look like one."""
    try:
        data = web.read_unless_scan(address)
    except NoAnswer as error:
        raise Unreachable(f"{address} cannot be fetched. {error}") from error
    except PageFailed as error:
        raise UnusableInput(f"{address} cannot be fetched. {error} Check the address.") from error
    return [web.as_scan(address)] if data is None else read_manifest(data, address, web)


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
            manifest=_with_scheme(text(manifest, "id"), source) or source,
            width=count(canvas, "width"),
            height=count(canvas, "height"),
            part=next(filter(None, map(_selection, nodes(painting, "target", "on"))), None),
        )
        yield _scan_of(painting, fields, web)


def _paintings(canvas: Node) -> list[Node]:
    """List the annotations that put an image on a canvas."""
    annotations = nodes(canvas, "images") + [item for page in nodes(canvas, "items") for item in nodes(page, "items")]
    return [
        annotation
        for annotation in annotations
        if text(annotation, "motivation") in ("", "painting", "sc:painting")
        and (body := _body(annotation))
        and text(body, "type") not in ("Sound", "Video", "Text", "TextualBody", "Model", "Dataset")
    ]


def _body(annotation: Node) -> Node:
    """Find an annotation's image: of a choice the first, which is the default."""
    body = next(iter(nodes(annotation, "body", "resource")), {})
    return next(iter(nodes(body, "default", "items", "item")), {}) if text(body, "type").endswith("Choice") else body


def _selection(node: Node) -> str | None:
    """Read the part of an image or canvas that is meant, as `x,y,w,h` or `pct:x,y,w,h`."""
    selectors = nodes(node, "selector")
    for fragment in (text(node, "id").partition("#")[2], *(text(selector, "value") for selector in selectors)):
        if match := _XYWH.search(fragment):
            return match[1].replace("percent:", "pct:")
    return next((part for selector in selectors if (part := text(selector, "region")) not in ("", "full")), None)


def _writer(node: Node) -> str | None:
    pairs = (pair for pair in nodes(node, "metadata") if text(pair, "label").casefold() == "writer")
    return next((text(pair, "value") for pair in pairs), None) or None


def _scan_of(painting: Node, fields: dict[str, Any], web: Web) -> ScanSource:
    canvas: Canvas = fields["canvas"]
    try:
        image, region = _image(painting, canvas)
    except PageFailed as error:
        return File.failed(canvas.id or fields["id"], str(error)).as_scan(**fields)
    if region and not canvas.part:  # or the region would be taken for a region of the canvas
        fields["canvas"] = canvas.model_copy(update={"part": f"0,0,{canvas.width},{canvas.height}"})
    entry = Entry(source=image.source, region=region, **fields)
    return web.logged(entry, partial(image.fetch, web), may_change=image.service is None)


def _image(painting: Node, canvas: Canvas) -> tuple[RemoteImage, Region | None]:
    """Work out what to fetch, and what to cut out of it where the server cannot."""
    body = _body(painting)
    resource = next(iter(nodes(body, "source", "full")), body)
    address = _with_scheme(text(resource, "id").partition("#")[0], canvas.manifest)
    described, version = _service(resource)
    base = _with_scheme(text(described, "id").removesuffix("/info.json").rstrip("/"), canvas.manifest)
    if not is_web_address(base or address):
        raise PageFailed("This canvas has no image at an http or https address.")

    service = ImageService(base, version) if base else None
    shown = (canvas.width, canvas.height) if canvas.width and canvas.height and not canvas.part else None
    full = size(described) or size(resource)
    selected = _selection(body) or _selection(resource)
    request = _IMAGE_REQUEST.search(unquote(address.partition("?")[0])) if base else None
    crop, rotation = request.groups() if request else ("full", "0")
    turn = _rotation(painting, body)
    if not selected:
        declared = full if crop == "full" else _crop_size(crop, size(described)) or size(resource)
        turn = "0" if turn == rotation else turn  # some manifests state it in both places
        return RemoteImage(address, declared or shown, service, crop, rotation, turn), None
    if service and "level0" not in str(values(described, "profile")):
        return RemoteImage("", _crop_size(selected, full), service, selected, turn=turn), None

    box = pixel_box(selected, full)
    if box is None:
        raise PageFailed(f"This canvas shows the part {selected} of an image whose size the manifest does not give.")
    if turn.startswith("!"):
        raise PageFailed("This canvas shows a mirrored part of an image, which its server cannot cut out.")
    reach = (box[0] + box[2], box[1] + box[3])
    if full and full != (box[2], box[3]):  # else the manifest gives the size of the part, not of the image
        return RemoteImage(address, full, service), coordinates.region(box, full, turn=degrees(turn))
    return RemoteImage(address, reach, service, needs_full_size=True), coordinates.region(box, turn=degrees(turn))


def _with_scheme(address: str, manifest: str) -> str:
    """Complete `//host/path` with the scheme of the manifest's address."""
    if not address.startswith("//"):
        return address
    return f"{'http' if manifest.lower().startswith('http:') else 'https'}:{address}"


def _rotation(painting: Node, body: Node) -> str:
    """Read the rotation that a selector or a style sheet asks for, in the Image API's notation."""
    stated = next(filter(None, (text(selector, "rotation") for selector in nodes(body, "selector"))), "")
    if not stated and (name := text(body, "styleClass") or text(body, "style")):
        css = " ".join(text(sheet, "value") or text(sheet, "chars") for sheet in nodes(painting, "stylesheet"))
        rule = re.search(rf"\.{re.escape(name)}\s*\{{[^}}]{{0,1000}}?rotate\(\s*(-?[\d.]+)deg", css)
        stated = rule[1] if rule else ""
    return f"{'!' if stated.startswith('!') else ''}{degrees(stated):g}"


def _service(resource: Node) -> tuple[Node, int]:
    """Find the image service among a resource's services, and its version of the Image API."""
    for service in nodes(resource, "service"):
        about = " ".join(str(value) for key in ("type", "context", "profile") for value in values(service, key))
        if re.search(r"ImageService3|image/3|^level\d", about):
            return service, 3
        if re.search(r"ImageService2|image/2|^$", about):
            return service, 2
        if re.search(r"ImageService1|image/1|image-api", about):
            return service, 1
    return {}, 2


def _crop_size(part: str, full: coordinates.Size | None) -> coordinates.Size | None:
    box = pixel_box(part, full)
    return (box[2], box[3]) if box else None
