import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.sources.samples import alto_xml, box, entries, fetched, left_out, mets_xml, png, sources, write, writers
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


def raw_mets(files, *maps):
    """`files` maps a USE to (id, GROUPID, address) of its files."""
    groups = "".join(
        f'<fileGrp USE="{use}">'
        + "".join(f'<file ID="{i}" GROUPID="{g}"><FLocat x:href="{a}"/></file>' for i, g, a in members)
        + "</fileGrp>"
        for use, members in files.items()
    )
    return f'<mets xmlns:x="http://www.w3.org/1999/xlink"><fileSec>{groups}</fileSec>{"".join(maps)}</mets>'


def struct_map(kind, outer, inner, *ids):
    divisions = "".join(f'<div TYPE="{inner}"><fptr FILEID="{name}"/></div>' for name in ids)
    return f'<structMap TYPE="{kind}"><div TYPE="{outer}">{divisions}</div></structMap>'


def one_page(**copies):
    """A METS file whose one page has these copies, by USE: an address, and the bytes there if it is at hand."""
    mets = mets_xml(
        {use.replace("_", "-"): [address] for use, (address, _) in copies.items()},
        [("", *(a for a, _ in copies.values()))],
    )
    write(others={"v/mets.xml": mets} | {f"v/{address}": data for address, data in copies.values() if data})


both_ways = pytest.mark.parametrize("named", ["v", "v/mets.xml"])


@both_ways
def test_the_files_of_one_groupid_are_one_page(named):
    files = {
        "original": [("o1", "g1", "objects/b.png"), ("o2", "g2", "objects/a.png")],
        "preservation": [("p1", "g1", "objects/b-1.png"), ("p2", "g2", "objects/a-2.png")],
        "access": [("a1", "g1", "access/b.png")],
    }
    mets = raw_mets(files, struct_map("physical", "Directory", "Item", "p1", "o1", "p2", "o2"))
    images = ["thumbnails/1.png", *(address for group in files.values() for *_, address in group)]
    write(others={"v/mets.xml": mets} | {f"v/{name}": png() for name in images})
    assert sources(named) == ["v/objects/b.png", "v/objects/a.png"]
    assert "thumbnail" in left_out("v")["v/thumbnails/1.png"]


def test_a_groupid_that_many_masters_share_joins_nothing():
    mets = raw_mets(
        {"MASTER": [("a", "all", "1.png"), ("b", "all", "2.png")]}, struct_map("physical", "book", "page", *"ab")
    )
    write("1.png", "2.png", others={"mets.xml": mets})
    assert sources("mets.xml") == ["1.png", "2.png"]


@both_ways
@pytest.mark.parametrize(("kind", "inner"), [("logical", "page"), ("logical", "Item"), ("physical", "page")])
def test_the_order_in_a_second_map_comes_before_a_listing_of_directories(named, kind, inner):
    files = {"original": [(name, name, f"{name}.png") for name in "abc"]}
    maps = struct_map("physical", "Directory", "Item", *"abc"), struct_map(kind, "book", inner, *"ca")
    write("v/a.png", "v/b.png", "v/c.png", others={"v/mets.xml": raw_mets(files, *maps)})
    assert sources(named) == ["v/c.png", "v/a.png", "v/b.png"]


def test_a_division_that_points_to_all_the_images_of_a_letter_loses_none():
    files = {use: [(f"{use}{n}", "", f"{use}/{n}.png") for n in (2, 1)] for use in ("web", "master")}
    pointers = "".join(f'<fptr FILEID="{name}"/>' for group in files.values() for name, *_ in group)
    mets = raw_mets(files, f'<structMap><div TYPE="letter">{pointers}</div></structMap>')
    write("web/1.png", "web/2.png", "master/1.png", "master/2.png", others={"mets.xml": mets})
    assert sources("mets.xml") == ["master/2.png", "master/1.png"]


@both_ways
@pytest.mark.parametrize(("small", "large"), [("MAX", "LOCAL"), ("DEFAULT", "SOURCE"), ("MASTER", "whatever")])
def test_of_the_copies_at_hand_the_one_with_most_pixels_is_read(named, small, large):
    one_page(**{small: ("a/1.png", png(40, 30) + bytes(1) + b"padding" * 999), large: ("b/1.png", png(80, 60))})
    assert [(entry.source, entry.columns) for entry in entries(named)] == [("v/b/1.png", {"label": ""})]


def test_a_deskewed_copy_is_not_preferred_for_its_wider_margins():
    one_page(OCR_D_IMG=("a/1.png", png(80, 60)), OCR_D_DESKEW=("b/1.png", png(84, 66)))
    assert sources("v") == ["v/a/1.png"]


@both_ways
@pytest.mark.parametrize(("master", "fault"), [(None, "is missing"), (b"rotten", "cannot be read")])
def test_a_copy_that_stands_in_for_a_master_says_so(named, master, fault):
    one_page(MASTER=("tif/1.tif", master), DEFAULT=("jpg/1.png", png(80, 60)))
    (entry,) = entries(named)
    assert (entry.source, entry.columns["remark"]) == (
        "v/jpg/1.png",
        f"The master tif/1.tif {fault}, so a lesser copy was read.",
    )
    assert f"This master {fault}" in left_out(named)["v/tif/1.tif"]


@both_ways
@pytest.mark.parametrize(
    "copy",
    [
        {"OCR_D_SEG_LINE": ("cut/1.png", png())},
        {"BIN": ("cut/1_region2.png", png())},
        {"BIN": ("cut/1.png", png(90, 9))},
    ],
    ids=["use", "name", "shape"],
)
def test_a_cut_from_a_page_never_stands_in_for_it(named, copy):
    one_page(OCR_D_IMG=("tif/1.tif", None), **copy)
    (entry,) = entries(named)
    assert (entry.source, "missing" in entry.failure) == ("v/tif/1.tif", True)


@both_ways
@pytest.mark.parametrize(
    "start",
    ["file:///srv/goobi/17/images/", "D:\\Kitodo\\17\\images\\", "file://17/images/", "\\\\nas\\share\\", "/mnt/"],
)
def test_paths_from_another_machine_are_found_by_their_ends(named, start):
    paths = [f"{start}media/{n}.png" for n in (1, 2, 3)]
    pages = [(f'ORDERLABEL="{label}"', paths[n]) for label, n in (("1r", 1), ("1v", 0), ("2r", 2))]
    write(*(f"v/images/media/{n}.png" for n in (1, 2, 3)), others={"v/mets.xml": mets_xml({"LOCAL": paths}, pages)})
    assert [(entry.columns["label"], entry.source[-5:], entry.failure) for entry in entries(named)] == [
        ("1r", "2.png", None),
        ("1v", "1.png", None),
        ("2r", "3.png", None),
    ]


def test_a_file_that_two_foreign_paths_end_in_is_taken_for_neither():
    paths = ["/srv/box-1/1.png", "/srv/box-2/1.png"]
    write("1.png", others={"mets.xml": mets_xml({"MASTER": paths}, [("", path) for path in paths])})
    assert all("missing" in entry.failure for entry in entries("mets.xml"))


def test_a_page_without_a_label_goes_by_the_name_of_its_file():
    write("0001_will.jpg", others={"mets.xml": mets_xml({"IMG": ["0001_will.jpg"]}, [('ORDER="1"', "0001_will.jpg")])})
    assert [entry.id for entry in entries("mets.xml")] == ["mets.xml#0001_will.jpg"]
