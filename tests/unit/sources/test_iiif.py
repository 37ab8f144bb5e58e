import io
import json
from contextlib import closing, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.unit.sources.samples import box, entries, fetched, png, write, writers
from whosehand.errors import PageFailed, Unreachable, UnusableInput
from whosehand.sources.gather import gather
from whosehand.sources.iiif.manifests import read_manifest
from whosehand.sources.web.downloads import Web

FULL = {"width": 2000, "height": 3000}


def image(server, version, *, level=2, request=None, name="a", size=FULL):
    base = f"{server.url}/{name}"
    address = f"{base}/{request or 'full/200,/0/default.jpg'}"
    if version == 2:
        service = {"@id": base, "profile": f"http://iiif.io/api/image/2/level{level}.json"}
        return {"@id": address, "@type": "dctypes:Image", "service": service, **size}
    service = {"id": base, "type": "ImageService3", "profile": f"level{level}"}
    return {"id": address, "type": "Image", "service": [service], **size}


def canvas(version, label, *images, part=""):
    name = f"urn:canvas:{label}"
    if version == 2:
        painted = [{"motivation": "sc:painting", "resource": body, "on": name + part} for body in images]
        return {"@id": name, "label": [{"@value": label, "@language": "fr"}], "images": painted, **FULL}
    painted = [{"motivation": "painting", "body": body, "target": name + part} for body in images]
    return {"id": name, "label": {"fr": [label]}, "items": [{"items": painted}], **FULL}


def manifest(version, *canvases):
    if version == 2:
        return {"@id": "urn:volume", "sequences": [{"canvases": canvases}, {"canvases": canvases[::-1]}]}
    return {"id": "urn:volume", "type": "Manifest", "items": canvases}


def served(server, version, *canvases):
    server.answers["/manifest"] = manifest(version, *canvases)
    return f"{server.url}/manifest"


def only_page(server, version, body):
    """The entry of a one-page manifest, and the size of the image that it fetches."""
    with gather([served(server, version, canvas(version, "1r", body))]) as gathered:
        (found,) = gathered.found
        return found.entry, Image.open(io.BytesIO(fetched(found))).size


def whole(version, crop="full"):
    return f"/a/{crop}/{'max' if version == 3 else 'full'}/0/default.jpg"


both_versions = pytest.mark.parametrize("version", [2, 3])


@both_versions
def test_both_versions_give_the_same_pages(server, version):
    plain = {"id": f"{server.url}/b.png"}
    choice = {"type": "Choice", "items": [plain, image(server, 3, name="ultraviolet")]}
    if version == 2:
        choice = {"@type": "oa:Choice", "default": plain, "item": [image(server, 2, name="ultraviolet")]}
    address = served(
        server,
        version,
        canvas(version, "2r", image(server, version)),
        canvas(version, "1r", choice),
        canvas(version, "3"),
    )
    server.answers |= {whole(version): png(2000, 3000), "/b.png": png(1000, 1500)}
    with gather([address]) as gathered:
        assert server.asked == ["/manifest"]
        first, second, empty = gathered.found
        assert (fetched(first), fetched(second)) == (png(2000, 3000), png(1000, 1500))
    assert server.asked == ["/manifest", whole(version), "/b.png"]
    assert [found.entry.id for found in gathered.found] == [f"{address}#{label}" for label in ("2r", "1r", "3")]
    assert first.entry.columns == {"label": "2r"}
    assert first.entry.canvas.model_dump() == {"id": "urn:canvas:2r", "manifest": "urn:volume", "part": None, **FULL}
    assert "no image" in empty.entry.failure


def test_a_saved_manifest_reads_like_a_served_one(server):
    pages = [canvas(3, "1r", image(server, 3)), canvas(3, "1v", image(server, 3, name="b"))]
    pages[1]["metadata"] = [{"label": {"en": ["Writer"]}, "value": {"none": ["writer-b"]}}]
    volume = manifest(3, *pages) | {"metadata": [{"label": "writer", "value": "writer-a"}]}
    write(others={"m.json": json.dumps(volume).encode("utf-8-sig")})
    assert [e.source for e in entries("m.json")] == [e.source for e in entries(served(server, 3, *pages))]
    assert writers("m.json") == ["writer-a", "writer-b"]


@both_versions
@pytest.mark.parametrize("stated", ["address", "selector", "fragment"])
def test_a_crop_is_cut_by_the_image_service(server, version, stated):
    body = {
        "address": image(server, version, request="1000,0,1000,3000/100,/0/default.jpg"),
        "selector": {"source" if version == 3 else "full": image(server, version)}
        | {"selector": {"type": "ImageApiSelector", "region": "1000,0,1000,3000"}},
        "fragment": image(server, version, request="full/max/0/default.jpg#xywh=1000,0,1000,3000"),
    }[stated]
    server.answers |= {whole(version): png(2000, 3000), whole(version, "1000,0,1000,3000"): png(1000, 3000)}
    entry, size = only_page(server, version, body)
    assert (size, entry.region) == ((1000, 3000), None)

    server.answers[whole(version, "1000,0,1000,3000")] = png(2000, 3000)
    with pytest.raises(PageFailed, match="did not cut out"):
        only_page(server, version, body)


@pytest.mark.parametrize("part", ["1000,0,1000,3000", "percent:50,0,50,100"])
def test_without_an_image_service_a_crop_is_a_region(server, part):
    server.answers["/a.png"] = png(1000, 1500)
    entry, _ = only_page(server, 3, {"id": f"{server.url}/a.png#xywh={part}", **FULL})
    assert (entry.source, box(entry.region)) == (f"{server.url}/a.png", (1000, 0, 1000, 3000))
    assert (entry.region.page_width, entry.region.page_height, entry.canvas.part) == (2000, 3000, "0,0,2000,3000")


def test_a_crop_in_pixels_is_not_taken_from_a_reduced_image(server):
    server.answers["/a.png"] = png(1000, 1500)
    with pytest.raises(PageFailed, match="full-size"):
        only_page(server, 3, {"id": f"{server.url}/a.png#xywh=1000,0,1000,3000"})


@both_versions
def test_an_image_on_part_of_a_canvas_remembers_which(server, version):
    (entry,) = entries(served(server, version, canvas(version, "1r", image(server, version), part="#xywh=1,2,30,40")))
    assert (entry.canvas.part, entry.region) == ("1,2,30,40", None)


@pytest.mark.parametrize("first_answer", [png(100, 150), (403, {}), (501, {})], ids=["thumbnail", "403", "501"])
@pytest.mark.parametrize(
    ("version", "info", "size", "expected"),
    [
        (2, {}, "2000,", (2000, 3000)),
        (2, {"profile": ["level2", {"maxWidth": 1500}]}, "1000,", (1000, 1500)),
        (3, {"maxArea": 1_500_000}, "1000,1500", (1000, 1500)),
        (3, {"sizes": [{"width": 100, "height": 150}, {"width": 800, "height": 1200}]}, "800,1200", (800, 1200)),
    ],
)
def test_an_allowed_size_is_asked_for_when_the_full_one_is_not_given(
    server, first_answer, version, info, size, expected
):
    server.answers |= {whole(version): first_answer, "/a/info.json": FULL | info}
    server.answers[f"/a/full/{size}/0/default.jpg"] = png(*expected)
    assert only_page(server, version, image(server, version))[1] == expected


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (png(200, 300), "only a thumbnail, 300 pixels long where the manifest declares 3000"),
        ((403, {}), "HTTP 403"),
        (b"<html>Sign in</html>", "other than an image"),
    ],
    ids=["thumbnail", "refused", "html"],
)
def test_a_page_fails_when_no_usable_size_is_given(server, answer, cause):
    server.answers |= {whole(3): answer, "/a/info.json": {"width": 200, "height": 300}}
    with pytest.raises(PageFailed, match=cause):
        only_page(server, 3, image(server, 3))


def test_a_manifest_cannot_name_a_local_file(server, tmp_path):
    write("1.png")
    names = ["1.png", str(tmp_path / "1.png"), (tmp_path / "1.png").as_uri()]
    pages = [canvas(3, str(n), {"id": name}) for n, name in enumerate(names)]
    with gather([served(server, 3, *pages)]) as gathered:
        assert len(gathered.found) == 3
        for found in gathered.found:
            with pytest.raises(PageFailed, match="no image at an http or https address"):
                fetched(found)


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (manifest(2), UnusableInput, "has no pages"),
        (manifest(3, canvas(3, "1", {"id": "urn:song", "type": "Sound"})), UnusableInput, "has no pages"),
        ({"type": "Collection", "items": [{"id": "urn:volume"}]}, UnusableInput, "Name the manifests"),
        (b"<html>viewer</html>", UnusableInput, "not a viewer's page"),
        (b"[" * 100_000, UnusableInput, "nests too deeply"),
        ((404, {}), UnusableInput, "HTTP 404"),
        ((503, {}), Unreachable, "HTTP 503"),
    ],
    ids=range(7),
)
def test_an_unusable_manifest_says_why(server, answer, error, message):
    server.answers["/manifest"] = answer
    with pytest.raises(error, match=message):
        gather([f"{server.url}/manifest"])


keys = st.sampled_from(["id", "type", "label", "width", "height", "service", "selector", "region", "source", "items"])
leaves = st.sampled_from([None, 0, -1, 1e400, 7, "", "Choice", "pct:1,1,9,9", "square", "http://127.0.0.1/a#xywh=1,2"])
anything = st.recursive(leaves, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner), max_leaves=8)


@pytest.fixture
def web():
    with closing(Web()) as web:
        yield web


@given(st.dictionaries(keys, anything), st.dictionaries(keys, anything), st.sampled_from([2, 3]))
def test_any_json_in_a_canvas_gives_rows_or_a_message(web, body, fields, version):
    page = canvas(version, "1r", {"id": "http://127.0.0.1/a.png"} | body) | fields
    with suppress(UnusableInput):
        for found in read_manifest(json.dumps(manifest(version, page)).encode(), "m.json", web):
            assert found.entry.failure or found.entry.source.startswith("http://127.0.0.1/")
