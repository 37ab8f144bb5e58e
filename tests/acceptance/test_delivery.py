"""A mixed delivery, as an archive might really send it, in all three modes."""

import csv
import hashlib
import io
import json

import numpy as np
import openpyxl
import pytest

from tests.pages import comparable, page, rows, save, whosehand
from tests.serving import served
from tests.unit.reading.files import deep, pdf, pdf_image, pdf_page, saved, tiff
from tests.unit.sources.samples import mets_xml, page_xml, text_region, zipped
from tests.web_server import answering
from whosehand import Archive

LIST = (
    "\ufeffDelivery 7;;\r\n"
    "File;ID;Note\r\n"
    "deep.tif;0012;=1+1\r\n"
    'negative.png;0013;"film; reel 2"\r\n'
    "cut.png;0014;\r\n"
    "volume.pdf;0015;né\r\n"
)
EXPECTED = [
    ("0012", "1", "writer-a"),
    ("0013", "1", "writer-b"),
    ("0014", "1", "failed"),
    ("0015", "1", "writer-c"),
    ("0015", "2", "writer-a"),
    ("bag.zip/bag/data/2.png", "1", "writer-b"),
    ("bag.zip/bag/data/10.png", "1", "failed"),
    ("mets/mets.xml#1r", "1", "writer-c"),
    ("mets/mets.xml#1v", "1", "writer-a"),
    ("layout/p1.xml#lower", "1", "writer-b"),
    ("{manifest}#1", "1", "writer-c"),
    ("{manifest}#2", "1", "failed"),
]


@pytest.fixture
def manifest(monkeypatch):
    """The address of two canvases, of which the second has lost its image."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    size = dict(zip(("height", "width"), page(3, 6).shape, strict=True))
    with answering() as server:
        url = server.url

        def canvas(n):
            painted = {"motivation": "painting", "body": {"id": f"{url}/{n}.png", **size}, "target": f"{url}/c{n}"}
            return {"id": f"{url}/c{n}", "label": {"none": [str(n)]}, "items": [{"items": [painted]}], **size}

        volume = {"id": f"{url}/manifest", "type": "Manifest", "items": [canvas(1), canvas(2)]}
        server.answers |= {"/manifest": volume, "/1.png": saved(page(3, 6), "PNG")}
        yield volume["id"]


@pytest.fixture
def delivery(tmp_path, monkeypatch, manifest):
    """The names of its sources, from the folder that holds them."""
    upper, lower, bagged = page(1, 6), page(2, 6), saved(page(2, 5), "PNG")
    top, bottom = len(upper), len(upper) + len(lower)
    digest = hashlib.md5(bagged).hexdigest()
    bag = {"bagit.txt": "BagIt-Version: 1.0\n", "manifest-md5.txt": f"{digest}  data/2.png\n{digest}  data/10.png\n"}
    bag |= {"data/2.png": bagged, "data/10.png": saved(upper, "PNG")}
    volume = [pdf_page(pdf_image(leaf), paper=leaf.shape[::-1]) for leaf in (page(3, 4), page(1, 5))]
    order = ('ORDER="2" ORDERLABEL="1v"', "a.png"), ('ORDER="1" ORDERLABEL="1r"', "b.png")
    region = text_region("lower", f"0,{top} 1000,{top} 1000,{bottom} 0,{bottom}")
    files = {
        "list/list.csv": LIST.encode(),
        "list/deep.tif": tiff(deep(page(1, 4), bits=12)),
        "list/negative.png": saved(255 - page(2, 4), "PNG"),
        "list/cut.png": bagged[:5000],
        "list/volume.pdf": pdf(*volume),
        "list/unlisted.png": bagged,
        "bag.zip": zipped(others={f"bag/{name}": data for name, data in bag.items()}),
        "mets/mets.xml": mets_xml({"MASTER": ["a.png", "b.png"]}, order).encode(),
        "mets/a.png": saved(page(1, 7), "PNG"),
        "mets/b.png": saved(page(3, 5), "PNG"),
        "layout/p1.xml": page_xml(region, size=f'imageWidth="1000" imageHeight="{bottom}"').encode(),
    }
    folder = save(tmp_path / "delivery/layout/p1.png", np.vstack([upper, lower])).parents[1]
    for name, data in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
    monkeypatch.chdir(folder)
    return ["list/list.csv", "bag.zip", "mets/mets.xml", "layout/p1.xml", manifest]


def test_a_mixed_delivery_gives_the_same_right_rows_and_exports_in_all_three_modes(delivery, manifest, scans, tmp_path):
    with served(tmp_path / "served") as service:

        def run(place, *arguments):
            return whosehand(*arguments, *place, env={"WHOSEHAND_TOKEN": service.token})

        kept = ["--archive", tmp_path / "archive"], ["--server", service.url]
        question = "identify", *delivery, "--known", scans / "known", "--workers", 1, "--format", "csv"
        one_shot, *others = (run(place, *question) for place in ([], *kept))
        exports = [
            {format: run(place, "export", "--format", format).stdout for format in ("csv", "iiif")} for place in kept
        ]
        run(kept[1], "export", "-o", tmp_path / "out.xlsx")

    expected = [(name.format(manifest=manifest), *rest) for name, *rest in EXPECTED]
    assert [(row["id"], row["page"], row["nearest"] or row["verdict"]) for row in rows(one_shot)] == expected
    assert "checksum" in rows(one_shot)[6]["reason"]
    for done in (one_shot, *others):
        assert (done.returncode, done.stdout) == (4, one_shot.stdout)
        assert "Left out: list/unlisted.png" in done.stderr
        assert "12 pages = " in done.stderr
        assert "0 too little writing + 3 failed" in done.stderr
    with Archive(tmp_path / "archive") as archive, Archive(tmp_path / "served") as other:
        assert comparable(archive.attributions()) == comparable(other.attributions())

    for exported in exports:
        table = list(csv.DictReader(io.StringIO(exported["csv"])))
        assert [{name: row[name] for name in rows(one_shot)[0]} for row in table] == rows(one_shot)
        assert [row["Note"] for row in table[:5]] == ["'=1+1", "film; reel 2", "", "né", "né"]
        assert table[0]["checksum"] == hashlib.sha256((tmp_path / "delivery/list/deep.tif").read_bytes()).hexdigest()
        assert all(row["model"] and row["references"] and row["decided_by"] == "machine" for row in table)
        annotations = json.loads(exported["iiif"])["items"]
        assert [item["label"]["none"] for item in annotations] == [[name] for name, *_ in expected]
        assert [item["target"] for item in annotations[-2:]] == [manifest.replace("manifest", c) for c in ("c1", "c2")]
    header, first, *_ = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    cells = {heading.value: (cell.value, cell.data_type) for heading, cell in zip(header, first, strict=True)}
    assert (cells["id"], cells["Note"]) == (("0012", "s"), ("=1+1", "s"))
