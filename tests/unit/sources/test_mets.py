import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.sources.samples import alto_xml, box, entries, fetched, left_out, mets_xml, sources, write, writers
from whosehand.errors import UnusableInput
from whosehand.sources.gather import gather


@pytest.fixture
def volume():
    groups = {
        "THUMBS": ["small/a.jpg", "small/b.jpg"],
        "DEFAULT": ["jpg/a.jpg", "jpg/b.jpg"],
        "MASTER": ["file://./tif/a%201.tif", "tif/b.tif"],
        "FULLTEXT": ["text/1.xml"],
    }
    pages = [
        ('ORDER="10" ORDERLABEL="1v"', "small/a.jpg", "jpg/a.jpg", "file://./tif/a%201.tif", "text/1.xml"),
        ('ORDER="9" LABEL="1r"', "small/b.jpg", "jpg/b.jpg", "tif/b.tif"),
    ]
    alto = alto_xml('<String CONTENT="anno" HPOS="1" VPOS="2" WIDTH="3" HEIGHT="4"/>', image="")
    scans = ["small/a.jpg", "small/b.jpg", "jpg/a.jpg", "jpg/b.jpg", "tif/a 1.tif", "tif/b.tif", "cover.png"]
    write(*(f"k/v/{name}" for name in scans), others={"k/v/z.xml": mets_xml(groups, pages), "k/v/text/1.xml": alto})


def test_pages_come_in_stated_order_with_their_labels_masters_and_words(volume):
    assert [(e.source, e.id, e.columns, len(e.words)) for e in entries("k/v/z.xml")] == [
        ("k/v/tif/b.tif", "k/v/z.xml#1r", {"label": "1r"}, 0),
        ("k/v/tif/a 1.tif", "k/v/z.xml#1v", {"label": "1v"}, 1),
    ]
    assert list(left_out("k/v/z.xml")) == ["k/v/cover.png"]


def test_in_a_folder_stated_order_comes_first_and_no_page_twice(volume):
    write("k/a.png")
    before, *stated, cover = entries("k")
    assert (before.source, stated, cover.source) == ("k/a.png", entries("k/v/z.xml"), "k/v/cover.png")
    copies = {source for source, reason in left_out("k").items() if "another copy" in reason}
    assert copies == {f"k/v/{size}/{name}.jpg" for size in ("small", "jpg") for name in "ab"}
    assert writers("k") == ["v"] * 3


def test_two_mets_files_for_one_volume_give_each_page_once():
    mets = mets_xml({"MASTER": ["1.png"]}, [("", "1.png")])
    write("v/1.png", others={"v/a.xml": mets, "v/b.xml": mets})
    assert sources("v") == ["v/1.png"]


def test_a_missing_page_keeps_its_place_and_is_not_replaced_by_a_thumbnail():
    groups = {"MAX": ["1.tif", "2.tif"], "THUMBS": ["t1.jpg"]}
    write(
        "v/2.tif", "v/t1.jpg", others={"v/mets.xml": mets_xml(groups, [("", "1.tif", "t1.jpg"), ("",), ("", "2.tif")])}
    )
    missing, imageless, good = entries("v/mets.xml")
    assert (missing.source, good.failure) == ("v/1.tif", None)
    assert "missing" in missing.failure
    assert "no image" in imageless.failure
    assert entries("v") == [missing, imageless, good]


def test_pages_on_the_web_are_fetched_only_when_the_mets_file_is_named(server):
    address = f"{server.url}/1.jpg"
    server.answers["/1.jpg"] = b"bytes"
    write("v/other.png", others={"v/mets.xml": mets_xml({"DEFAULT": [address]}, [("", address)])})
    assert sources("v") == ["v/other.png"]
    with gather(["v/mets.xml"]) as gathered:
        assert [fetched(found) for found in gathered.found] == [b"bytes"]


def test_a_scan_that_holds_several_pages_is_read_once():
    write("all.pdf", others={"mets.xml": mets_xml({"MASTER": ["all.pdf"]}, [("", "all.pdf"), ("", "all.pdf")])})
    assert [(entry.source, entry.page) for entry in entries("mets.xml")] == [("all.pdf", None)]


def test_the_halves_of_a_spread_are_regions():
    mets = mets_xml({"MASTER": ["1.png"]}, [("", "1.png"), ("", "1.png")])
    for corners in ("0,0,50,80", "50,0,100,80"):
        area = f'<m:fptr><m:area FILEID="f0" SHAPE="RECT" COORDS="{corners}"/></m:fptr>'
        mets = mets.replace('<m:fptr FILEID="f0"/>', area, 1)
    write("1.png", others={"mets.xml": mets})
    assert [box(entry.region) for entry in entries("mets.xml")] == [(0, 0, 50, 80), (50, 0, 50, 80)]


def test_a_mets_file_without_pages_is_an_error():
    write(others={"mets.xml": mets_xml({}, [])})
    with pytest.raises(UnusableInput, match="has no pages"):
        gather(["mets.xml"])


@given(st.permutations(range(12)), st.lists(st.sampled_from(["", "1r", "1r(2)", "(1)"]), min_size=12, max_size=12))
def test_order_decides_and_ids_stay_distinct_whatever_the_labels(orders, labels):
    names = [f"{n}.png" for n in range(12)]
    pages = [(f'ORDER="{order}" ORDERLABEL="{labels[order]}"', names[n]) for n, order in enumerate(orders)]
    write(*names, others={"mets.xml": mets_xml({"MASTER": names}, pages)})
    found = entries("mets.xml")
    assert [entry.source for entry in found] == [names[orders.index(order)] for order in range(12)]
    assert [entry.columns["label"] for entry in found] == labels
    assert len({entry.id for entry in found}) == 12
