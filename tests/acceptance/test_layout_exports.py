"""Passages as PAGE and ALTO. With `WHOSEHAND_LAYOUT_SCHEMAS`, the files are also checked against their schemas."""

import io
import os
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
from lxml import etree

from tests.pages import page, save, whosehand
from tests.serving import served
from whosehand import Archive, Choice, Client
from whosehand.errors import UsageError
from whosehand.sources.gather import gather
from whosehand.synthetic.pages import write_page

TEXT, NOTE = page(3, 5), write_page(2, 5, lines=4)
SEAM, FOOT, WIDTH = len(TEXT), len(TEXT) + len(NOTE), TEXT.shape[1]
NAME = "O'Neill; {the: censor} <é>"
LINES = {
    "l1": (60, 110),
    "gloss": (110, 130),
    "l2": (300, 350),
    "l3": (SEAM + 50, SEAM + 100),
    "l4": (FOOT - 110, FOOT - 60),
}
REGIONS = {"text": ("l1", "gloss"), "both": ("l2", "l3"), "note": ("l4",)}


def coords(top, bottom):
    """The user's files are made for a copy of twice the size."""
    return f'<Coords points="120,{2 * top} 1700,{2 * top} 1700,{2 * bottom} 120,{2 * bottom}"/>'


def place(top, bottom):
    return f'HPOS="120" VPOS="{2 * top}" WIDTH="1580" HEIGHT="{2 * (bottom - top)}"'


def own_file(format):
    """A file as Transkribus or eScriptorium writes it, with types, text and a comment."""
    regions = ""
    for name, lines in REGIONS.items():
        extent = LINES[lines[0]][0], LINES[lines[-1]][1]
        if format == "page":
            kinds = {"gloss": ' custom="structure {type:InterlinearLine;}"', "text": ' custom="structure {type:Main;}"'}
            text = "<TextEquiv><Unicode>à &amp; b</Unicode></TextEquiv>"
            inner = "".join(
                f'<TextLine id="{at}"{kinds.get(at, "")}>{coords(*LINES[at])}{text}</TextLine>' for at in lines
            )
            regions += f'<TextRegion id="{name}"{kinds.get(name, "")}>{coords(*extent)}{inner}</TextRegion>\n'
        else:
            kinds = {"gloss": ' TAGREFS="LT1"', "text": ' TAGREFS="BT1"'}
            text = '<String CONTENT="à &amp; b"/>'
            inner = "".join(
                f'<TextLine ID="{at}"{kinds.get(at, "")} {place(*LINES[at])}>{text}</TextLine>' for at in lines
            )
            regions += f'<TextBlock ID="{name}"{kinds.get(name, "")} {place(*extent)}>{inner}</TextBlock>\n'
    if format == "page":
        dates = "<Created>2020-01-01T00:00:00</Created><LastChange>2020-01-01T00:00:00</LastChange>"
        return (
            '<!-- mine --><PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2013-07-15">'
            f'<Metadata><Creator>me</Creator>{dates}</Metadata><Page imageFilename="f1.png" imageWidth="{2 * WIDTH}" '
            f'imageHeight="{2 * FOOT}"><!-- checked -->{regions}</Page></PcGts>'
        )
    return (
        '<!-- mine --><alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Description><MeasurementUnit>pixel'
        "</MeasurementUnit><sourceImageInformation><fileName>f1.png</fileName></sourceImageInformation></Description>"
        '<Tags><OtherTag ID="BT1" LABEL="Main"/><!-- types --><OtherTag ID="LT1" LABEL="InterlinearLine"/></Tags>'
        f'<Layout><Page ID="p" PHYSICAL_IMG_NR="1" WIDTH="{2 * WIDTH}" HEIGHT="{2 * FOOT}">'
        f"<PrintSpace>{regions}</PrintSpace></Page></Layout></alto>"
    )


@pytest.fixture(scope="module")
def volume(tmp_path_factory):
    folder = tmp_path_factory.mktemp("volume")
    save(folder / "f1.png", np.vstack([TEXT, NOTE]))
    for format in ("page", "alto"):
        (folder / format).mkdir()
        (folder / format / "f1.xml").write_text(own_file(format), encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def divided(enrolled, volume, tmp_path_factory):
    """An archive in which the page came with its files, another came alone, and the note has been named."""
    folder = shutil.copytree(enrolled, tmp_path_factory.mktemp("divided") / "archive")
    alone = save(folder.parent / "f2.png", np.vstack([NOTE, TEXT]))
    with Archive(folder, workers=1) as archive:
        archive.add(volume)
        archive.found = archive.passages([volume / "f1.png", alone])
        for row in archive.found[1::2]:
            archive.decide(Choice(action="name", pages=[row.key], writer=NAME, person="reader"))
        archive.folder, archive.alone = folder, alone
        yield archive


def files_of(archive, format, job=None, **conditions):
    archive.export(packed := io.BytesIO(), format, job, **conditions)
    with ZipFile(packed) as opened:
        return {name.rpartition("/")[2]: opened.read(name) for name in opened.namelist()}


def read_back(data, image, folder, *ids):
    """The entries that whosehand makes of a file beside its image: its regions, or those with these ids."""
    shutil.copy(image, folder)
    (path := folder / "back.xml").write_bytes(data)
    with gather([f"{path}#{id}" for id in ids] or [path], known=False) as gathered:
        return [item.entry for item in gathered.found]


@pytest.mark.parametrize("format", ["page", "alto"])
def test_a_fresh_file_has_the_passages_as_regions_that_are_read_back(divided, format, tmp_path):
    entries = read_back(files_of(divided, format, divided.found.job)["f2.xml"], divided.alone, tmp_path)
    boxes = [(entry.region.x, entry.region.y, entry.region.width, entry.region.height) for entry in entries]
    assert boxes == [(row.x, row.y, row.width, row.height) for row in divided.found[2:]]
    assert [entry.writer for entry in entries] == ["writer-c", NAME]


@pytest.mark.parametrize("format", ["page", "alto"])
def test_the_users_own_file_is_tagged_and_otherwise_intact(divided, volume, format, tmp_path):
    copy = files_of(divided, format, divided.found.job)["f1.xml"]
    ids = *REGIONS, *LINES
    writers = [entry.writer for entry in read_back(copy, volume / "f1.png", tmp_path, *ids)]
    tagged = {"text": "writer-c", "note": NAME, "l1": "writer-c", "l2": "writer-c", "l3": NAME, "l4": NAME}
    assert dict(zip(ids, writers, strict=True)) == tagged | {"both": None, "gloss": None}

    ours, theirs = etree.fromstring(copy), etree.fromstring(own_file(format).encode())
    for added in ours.xpath("//*[starts-with(@ID, 'whosehand')]"):
        added.getparent().remove(added)
    for new, old in zip(ours.iter("{*}*"), theirs.iter("{*}*"), strict=True):
        for name in {"custom", "TAGREFS"} & set(new.attrib):
            assert new.attrib.pop(name).startswith(old.attrib.pop(name, ""))
    assert etree.tostring(ours.getroottree()) == etree.tostring(theirs.getroottree())
    assert (volume / format / "f1.xml").read_text(encoding="utf-8") == own_file(format)


@pytest.mark.parametrize("format", ["page", "alto"])
def test_an_earlier_export_is_tagged_anew_but_the_users_own_word_stands(divided, volume, archive, format, tmp_path):
    earlier = files_of(divided, format, divided.found.job)["f1.xml"].replace(b"type:Main", b"type:writer:Mine")
    read_back(earlier.replace(b'LABEL="Main"', b'LABEL="writer:Mine"'), volume / "f1.png", tmp_path)
    again = files_of(archive, format, archive.passages(tmp_path).job)["back.xml"]
    assert b"censor" not in again
    found = read_back(again, volume / "f1.png", tmp_path, "text", "l1", "note")
    assert [entry.writer for entry in found] == ["Mine", None, "writer-b"]


def test_the_regions_of_a_named_file_are_tagged_by_their_own_verdicts(archive, volume, tmp_path):
    rows = archive.identify(volume / "alto" / "f1.xml")
    archive.decide(Choice(action="name", pages=[rows[2].id], writer="Hugo", person="reader"))
    (copy,) = files_of(archive, "alto", rows.job, writer="Hugo").values()
    assert [entry.writer for entry in read_back(copy, volume / "f1.png", tmp_path)] == [None, None, "Hugo"]


def test_the_whole_archive_gives_each_page_its_newest_passages(divided, tmp_path):
    assert files_of(divided, "alto").keys() == {"f1.xml", "f2.xml"}
    assert [entry.writer for entry in read_back(files_of(divided, "page")["f2.xml"], divided.alone, tmp_path)] == [
        "writer-c",
        NAME,
    ]
    divided.export(tei := io.BytesIO(), "tei")
    assert tei.getvalue().count(b"<zone") == 4
    with pytest.raises(UsageError, match="ALTO describes hands"):
        files_of(divided, "alto", next(job for job in divided.jobs() if job.kind == "add"))


def test_the_command_writes_a_folder_and_never_over_a_file(divided, volume, tmp_path):
    command = "export", divided.found.job.id, "--archive", divided.folder, "--format", "alto", "-o"
    assert whosehand(*command, tmp_path / "out").returncode == 0
    written = {path.name: path.read_bytes() for path in (tmp_path / "out").rglob("*.xml")}
    assert written == files_of(divided, "alto", divided.found.job)
    refused = whosehand(*command, volume / "alto" / "f1.xml", "--writer", "writer-c")
    assert refused.returncode in (2, 3)
    assert (whosehand(*command, tmp_path / "out").returncode, len(written)) == (3, 2)
    assert (volume / "alto" / "f1.xml").read_text(encoding="utf-8") == own_file("alto")


def test_a_service_keeps_the_users_file_until_its_page_is_erased(volume, tmp_path):
    with served(tmp_path / "archive") as service, Client(service.url, service.token) as client:
        copy = files_of(client, "alto", client.passages(volume).job)["f1.xml"]
        assert (b"<!-- types -->" in copy, b'LABEL="hand:Hand B"' in copy) == (True, True)
        assert client.check(deep=True, tidy=True) == []
        client.remove((volume / "f1.png").as_posix())
        assert [path for path in (tmp_path / "archive" / "blobs" / "scans").rglob("*") if path.is_file()] == []


def test_the_files_are_valid_by_the_published_schemas(divided):
    if not (folder := os.environ.get("WHOSEHAND_LAYOUT_SCHEMAS")):
        pytest.skip("set WHOSEHAND_LAYOUT_SCHEMAS to a folder with the schemas that docs/exports.md lists")
    schemas = {("page", "f1.xml"): "page-2013.xsd", ("page", "f2.xml"): "page-2019.xsd"}
    for format in ("page", "alto"):
        for name, data in files_of(divided, format, divided.found.job).items():
            schema = etree.parse(Path(folder, schemas.get((format, name), "alto-4-4.xsd")))
            for imported in schema.iterfind("{*}import"):
                imported.set("schemaLocation", "xlink.xsd")
            etree.XMLSchema(schema).assertValid(etree.fromstring(data))
