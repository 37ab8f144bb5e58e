"""Images from a server that follows the Image API, but caps what it gives."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from tests.unit.reading.files import difference, page, read, saved
from tests.unit.sources.samples import fetched
from tests.unit.sources.test_iiif import canvas, image, served
from whosehand.errors import PageFailed
from whosehand.sources.gather import gather

PAGE = page(0, 1601, 1203)
SIZE = {"width": 1601, "height": 1203}


def serve_images(server, pixels=PAGE, *, most=10**9, info=None, crops=True):
    def answer(path):
        request = re.fullmatch(r"/a/([^/]+)/([^/]+)/0/default.jpg", path)
        if not request:
            return 501, {}
        picture = Image.fromarray(pixels)
        if request[1] != "full" and crops:
            x, y, width, height = map(int, request[1].split(","))
            picture = picture.crop((x, y, x + width, y + height))
        if request[2] not in ("full", "max") and (crops or request[1] == "full"):
            width, _, height = request[2].partition(",")
            picture = picture.resize((int(width), int(height or picture.height * int(width) / picture.width)))
        return (
            (403, {})
            if max(picture.size) > most and (crops or request[1] == "full")
            else saved(np.asarray(picture), "PNG", compress_level=1)
        )

    server.otherwise = answer
    server.answers["/a/info.json"] = {"width": pixels.shape[1], "height": pixels.shape[0]} | (info or {})


def shown(server, body, version=3, **annotation):
    sheet = canvas(version, "1r", body)
    if annotation:
        sheet["items"][0]["items"][0] |= annotation
    with gather([served(server, version, sheet)]) as gathered:
        (found,) = gathered.found
        return read(fetched(found), 1, found.entry.region).pixels


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize(
    "info", [{"tiles": [{"width": 512, "scaleFactors": [1, 2, 4]}]}, {"maxWidth": 600}], ids=["stated", "any"]
)
def test_tiles_give_the_full_image_where_whole_ones_are_capped(server, version, info):
    serve_images(server, most=600, info=info)
    assert np.array_equal(shown(server, image(server, version, size=SIZE), version), PAGE)


def test_a_part_of_an_image_is_cut_from_its_tiles(server):
    serve_images(server, most=600, info={"tiles": [{"width": 512, "height": 256, "scaleFactors": [1]}]})
    body = {"source": image(server, 3, size=SIZE), "selector": {"region": "500,100,1100,700"}}
    assert np.array_equal(shown(server, body), PAGE[100:800, 500:1600])


def test_a_large_master_is_taken_from_the_coarsest_tiles_that_will_do(server):
    strip = page(0, 6401, 700)
    serve_images(server, strip, most=1024, info={"tiles": [{"width": 1024, "scaleFactors": [1, 2, 4]}]})
    pixels = shown(server, image(server, 3, size={"width": 6401, "height": 700}))
    assert difference(pixels, np.asarray(Image.fromarray(strip).resize((3201, 350)))) < 2


@pytest.mark.parametrize(
    "info", [{}, {"sizes": [SIZE]}, {"tiles": [{"width": 512}]}], ids=["bare", "sizes", "false tiles"]
)
def test_a_cap_that_the_server_does_not_state_is_felt_for(server, info):
    serve_images(server, most=1300, info=info, crops=False)
    assert shown(server, image(server, 3, size=SIZE)).shape == (902, 1200)


def test_a_server_that_gives_only_thumbnails_still_fails(server):
    serve_images(server, most=300, crops=False)
    with pytest.raises(PageFailed, match="thumbnail"):
        shown(server, image(server, 3, size=SIZE))


@pytest.mark.parametrize("quarters", [1, 2, 3])
@pytest.mark.parametrize("stated", ["selector", "css", "no service"])
def test_a_rotation_that_the_manifest_asks_for_is_done_though_the_server_cannot(server, stated, quarters):
    stored = np.ascontiguousarray(np.rot90(PAGE[:120, :160], quarters))
    serve_images(server, stored)
    source = image(
        server, 3, request="full/max/0/default.jpg", size={"width": stored.shape[1], "height": stored.shape[0]}
    )
    body, annotation = {"source": source, "selector": {"type": "ImageApiSelector", "rotation": str(90 * quarters)}}, {}
    if stated == "css":
        body = {"source": source, "styleClass": "turned"}
        annotation = {
            "stylesheet": {"value": f".turned {{ transform-origin: center; transform: rotate({90 * quarters}deg); }}"}
        }
    if stated == "no service":
        del source["service"]
    assert np.array_equal(shown(server, body, **annotation), PAGE[:120, :160])


def test_an_address_without_a_scheme_takes_the_manifests(server):
    serve_images(server)
    body = image(server, 3, size=SIZE)
    body["id"], body["service"][0]["id"] = body["id"][5:], body["service"][0]["id"][5:]
    sheet = canvas(3, "1r", body)
    server.answers["/manifest"] = {"id": f"{server.url[5:]}/manifest", "items": [sheet]}
    with gather([f"{server.url}/manifest"]) as gathered:
        assert Image.open(io.BytesIO(fetched(gathered.found[0]))).size == (1601, 1203)
