from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.sources.samples import (
    alto_xml,
    box,
    entries,
    left_out,
    mets_xml,
    page_word,
    page_xml,
    sources,
    text_region,
    write,
    zipped,
)
from whosehand.errors import TooLarge, UnusableInput
from whosehand.records.entries import Region
from whosehand.sources import limits
from whosehand.sources.gather import gather

BLOCK = '<TextBlock ID="b1" HPOS="100" VPOS="200" WIDTH="300" HEIGHT="150.5" TAGREFS="t1 t2">{}</TextBlock>'
STRING = '<String CONTENT="{}" HPOS="110" VPOS="210" WIDTH="50" HEIGHT="20"/>'


def read(xml, name="p1.xml", **options):
    write("p1.png", others={"p1.xml": xml})
    return entries(name, **options)


def test_a_page_file_gives_its_regions_in_reading_order():
    order = '<RegionRefIndexed index="10" regionRef="a"/><RegionRefIndexed index="9" regionRef="b"/>'
    regions = text_region("c") + text_region("a", inside=page_word("తెలుగు లిపి")) + text_region("b", "-5,0 2000,0 50,90")
    b, a, c = read(page_xml(f"<ReadingOrder><OrderedGroup>{order}</OrderedGroup></ReadingOrder>{regions}"))
    assert [entry.id for entry in (b, a, c)] == ["p1.xml#b", "p1.xml#a", "p1.xml#c"]
    assert (a.source, a.page, a.document) == ("p1.png", 1, "p1.png")
    assert (box(a.region), a.region.page_width, a.region.page_height) == ((10, 20, 100, 50), 1000, 800)
    assert [(word.text, box(word.region)) for word in a.words] == [("తెలుగు లిపి", (12, 22, 28, 8))]
    assert (box(b.region), len(b.region.outline), b.words) == ((0, 0, 1000, 90), 3, ())
    assert entries("p1.xml#a") == [a]


def test_old_page_files_and_nested_regions():
    points = '<Coords><Point x="1" y="2"/><Point x="11" y="22"/></Coords>'
    (entry,) = read(page_xml(text_region("outer", inside=f'<TextRegion id="inner">{points}</TextRegion>')))
    assert (entry.id, box(entry.region)) == ("p1.xml#inner", (1, 2, 10, 20))


def test_alto_in_tenths_of_a_millimetre_is_scaled_by_its_page():
    strings = STRING.format("anno") + STRING.format("a whole line") + '<String CONTENT="unplaced"/>'
    (entry,) = read(alto_xml(BLOCK.format(strings), unit="mm10", size='WIDTH="2100" HEIGHT="2970"'))
    assert (box(entry.region), entry.region.page_width, entry.region.page_height) == (
        (100, 200, 300, 150.5),
        2100,
        2970,
    )
    assert [(w.text, box(w.region), w.region.page_width) for w in entry.words] == [("anno", (110, 210, 50, 20), 2100)]


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        (alto_xml(BLOCK, unit="mm10", size=""), "measures in mm10"),
        (alto_xml(BLOCK, unit="", size='WIDTH="0" HEIGHT="0"'), "an unstated unit"),
        (alto_xml(BLOCK.replace("150.5", "150,5")), "not four numbers"),
        (alto_xml(BLOCK, size='WIDTH="1,000" HEIGHT="800"'), "page size"),
        (alto_xml(BLOCK, size='WIDTH="50" HEIGHT="50"'), "outside the page"),
        (page_xml(text_region("r", "1,2 3")), "pairs"),
        (page_xml(text_region("r", "1,2 nan,4")), "not numbers"),
        (page_xml(text_region("r", "")), "no coordinates"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_region_that_cannot_be_placed_fails_rather_than_being_guessed(xml, cause):
    (entry,) = read(xml)
    assert cause in entry.failure
    assert entry.region is None


corners = st.lists(st.tuples(st.integers(1, 999), st.integers(1, 799)), min_size=1, max_size=9)


@given(corners, st.sampled_from([(",", " "), (" ", " "), (",", ","), (", ", "\n")]))
def test_points_mean_the_same_however_they_are_parted(points, marks):
    xs, ys = zip(*points, strict=True)
    points = [*points, (0, 0), (max(xs), 0)]
    text = marks[1].join(f"{x}{marks[0]}{y}" for x, y in points)
    (in_page,) = read(page_xml(text_region("r", text)))
    (in_alto,) = read(alto_xml(f'<TextBlock ID="r"><Shape><Polygon POINTS="{text}"/></Shape></TextBlock>'))
    assert in_page == in_alto
    assert (box(in_page.region), in_page.region.outline) == ((0, 0, max(xs), max(ys)), tuple(points))


def test_regions_that_share_an_id_each_get_a_row():
    assert len({entry.id for entry in read(page_xml(text_region("r") + text_region("r", "0,0 5,5")))}) == 2
    assert "2 regions" in entries("p1.xml#r")[0].failure


def test_an_alto_file_for_one_page_of_a_pdf_stays_on_that_page():
    xml = alto_xml(BLOCK.format(STRING.format("anno")), "all.pdf", size='WIDTH="900" HEIGHT="800" PHYSICAL_IMG_NR="7"')
    write("v/all.pdf", others={"v/7.xml": xml, "v/list.csv": "file\n7.xml\n"})
    assert [(entry.page, len(entry.words)) for entry in entries("v/7.xml", "v/list.csv", "v")] == [
        (7, 1),
        (7, 1),
        (None, 0),
    ]


def test_each_page_of_an_alto_file_is_that_page_of_the_scan():
    second = BLOCK.replace("b1", "b2")
    xml = alto_xml(f'{BLOCK}</PrintSpace></Page><Page WIDTH="500" HEIGHT="400"><PrintSpace>{second}')
    assert [(entry.page, entry.region.page_width) for entry in read(xml)] == [(1, 1000), (2, 500)]


@pytest.mark.parametrize(
    ("layout", "declared", "image"),
    [
        ("v/1.xml", "C:\\scans\\a b.tif", "v/a b.tif"),
        ("v/1.xml", "file:///gone/a%20b.tif", "v/a b.tif"),
        ("v/1.xml", "default.jpg", "v/1.png"),
        ("v/page/1.xml", "1.jpg", "v/1.jpg"),
        ("v/alto/1.xml", "", "v/images/1.jp2"),
        ("v/OCR-D-SEG/x.xml", "OCR-D-IMG/1.tif", "v/OCR-D-IMG/1.tif"),
    ],
)
def test_the_image_is_found_where_tools_put_it(layout, declared, image):
    write(image, others={layout: page_xml(text_region("r", inside=page_word("anno")), image=declared)})
    assert Path(sources(layout)[0]).resolve() == Path(image).resolve()
    assert [(entry.source, len(entry.words)) for entry in entries("v")] == [(image, 1)]


def test_another_folders_image_is_never_taken():
    write("v/1.png", "v/writer-b/1.png", others={"v/writer-a/1.xml": page_xml(text_region("r"), image="1.png")})
    assert "was not found" in entries("v/writer-a/1.xml")[0].failure


def test_beside_its_image_a_layout_file_gives_words_and_no_second_row():
    layouts = {
        "v/p1.alto.xml": alto_xml(BLOCK.format(STRING.format("anno") + STRING.format("domini"))),
        "v/p1.xml": page_xml(text_region("r", inside=page_word("anno"))),
        "v/broken.xml": "<PcGts>",
        "v/finding-aid.xml": "<ead/>",
    }
    write("v/p1.png", others=layouts)
    (entry,) = entries("v")
    assert (entry.region, [word.text for word in entry.words]) == (None, ["anno", "domini"])
    assert set(left_out("v")) == set(layouts)


def test_a_layout_file_without_regions_stands_for_its_page():
    assert [(entry.source, entry.region) for entry in read(page_xml(""))] == [("p1.png", None)]


def test_tagged_regions_are_references_of_their_writers():
    typed = text_region("a", custom="readingOrder {index:0;} structure {type:writer:Hand\\u0020B;}")
    own = text_region("b", inside='<UserDefined><UserAttribute name="writer" value="writer-c"/></UserDefined>')
    tags = '<OtherTag ID="t1" LABEL="MainZone"/><OtherTag ID="t2" LABEL="writer: writer-d"/>'
    layouts = {"k/x/p1.xml": page_xml(typed + own + text_region("c")), "k/p1.xml": alto_xml(BLOCK, tags=tags)}
    write("k/p1.png", "k/x/p1.png", "k/x/p2.png", others=layouts)
    assert [entry.writer for entry in entries("k/x/p1.xml", known=True)] == ["Hand B", "writer-c"]
    assert [(entry.writer, bool(entry.region)) for entry in entries("k", known=True)] == [
        ("writer-d", True),
        ("Hand B", True),
        ("writer-c", True),
        ("x", False),
    ]
    assert left_out("k", known=True)["k/x/p1.png"].startswith("The page k/x/p1.xml#c has no writer")


def test_entities_are_not_followed():
    write(others={"secret.txt": "secret"})
    doctype = f'<!DOCTYPE PcGts [<!ENTITY e SYSTEM "{Path("secret.txt").resolve().as_uri()}">]><PcGts '
    with pytest.raises(UnusableInput, match="declares XML entities"):
        read(page_xml(text_region("r", inside=page_word("&e;"))).replace("<PcGts ", doctype))


def test_a_dtd_is_not_fetched(server):
    assert read(page_xml("").replace("<PcGts ", f'<!DOCTYPE PcGts SYSTEM "{server.url}/page.dtd"><PcGts '))
    assert server.asked == []


def test_entities_that_multiply_are_refused():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    with pytest.raises(UnusableInput, match="entit"):
        read(f'<!DOCTYPE alto [<!ENTITY e0 "ha">{entities}]><alto a="&e10;"/>')


def test_the_size_of_an_xml_file_is_limited(monkeypatch):
    with pytest.raises(TooLarge, match="limit of 5,000,000 XML tags"):
        read(page_xml("<a/>" * 5_000_000))
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 2**20)
    with pytest.raises(TooLarge, match="limit of 1 MiB"):
        read(page_xml(" " * 2**20))


def test_nesting_is_limited():
    assert read(page_xml("<a>" * 250 + "</a>" * 250))
    with pytest.raises(TooLarge, match="limit of 256 levels"):
        read(page_xml("<a>" * 260 + "</a>" * 260))


def test_xml_in_a_zip_file_cannot_name_a_file_outside():
    write("out.png")
    whole = str(Path("out.png").resolve())
    mets = mets_xml({"MASTER": ["1.png", "../out.png", whole]}, [("", "1.png"), ("", "../out.png"), ("", whole)])
    write(others={"v.zip": zipped("1.png", others={"mets.xml": mets, "a.xml": page_xml("", image=whole)})})
    assert [bool(entry.failure) for entry in entries("v.zip")] == [False, True, True]
    assert "image is not in the folder" in left_out("v.zip")["v.zip/a.xml"]


SAMPLES = [
    page_xml(text_region("r", inside=page_word("anno"))),
    alto_xml(BLOCK.format(STRING.format("anno"))),
    mets_xml({"MASTER": ["p1.png"]}, [('ORDER="1" ORDERLABEL="1r"', "p1.png")]),
]


@given(
    st.sampled_from(SAMPLES), st.data(), st.sampled_from(["", "-1", "1e999", "²", "1,5", "..", "/", "%00", "x" * 300])
)
def test_any_value_in_any_attribute_gives_rows_or_a_message(xml, data, value):
    parts = xml.split('"')
    parts[data.draw(st.sampled_from(range(5, len(parts), 2)))] = value
    write("v/p1.png", others={"v/p1.xml": '"'.join(parts)})
    assert sources("v").count("v/p1.png") == 1
    with suppress(UnusableInput):
        assert all(found.entry.failure or found.entry.source == "v/p1.png" for found in gather(["v/p1.xml"]).found)


@pytest.mark.parametrize("own", ["", 'HPOS="0" VPOS="0" WIDTH="0" HEIGHT="0"'], ids=["none", "empty"])
def test_a_block_without_a_box_is_the_hull_of_its_lines(own):
    lines = (
        '<TextLine HPOS="10" VPOS="20" WIDTH="100" HEIGHT="30"/><TextLine HPOS="10" VPOS="60" WIDTH="50" HEIGHT="30"/>'
    )
    write("p1.png", others={"p1.xml": alto_xml(f'<TextBlock ID="dummy" {own}>{lines}</TextBlock>')})
    (entry,) = entries("p1.xml")
    assert box(entry.region) == (10, 20, 100, 70)
    assert set(entry.region.outline) == {(10, 20), (110, 20), (110, 50), (60, 90), (10, 90)}


def test_a_page_region_without_coordinates_is_the_hull_of_its_words():
    write("p1.png", others={"p1.xml": page_xml(text_region("r1", points="", inside=page_word("anno")))})
    assert box(entries("p1.xml")[0].region) == (12, 22, 28, 8)


def turned_page(page="", region=""):
    return page_xml(
        text_region("r1").replace("custom", f"{region} custom"), size=f'imageWidth="1000" imageHeight="800" {page}'
    )


def turned_alto(page="", block=""):
    block = f'<TextBlock ID="b" HPOS="1" VPOS="2" WIDTH="3" HEIGHT="4" {block}/>'
    return alto_xml(block, size=f'WIDTH="1000" HEIGHT="800" {page}')


@pytest.mark.parametrize(
    ("xml", "degrees"),
    [
        (turned_page(region='orientation="90"'), 90),
        (turned_page(region='orientation="-88.7"'), 270),
        (turned_page(region='orientation="30"'), 30),
        (turned_page(region='orientation="1.5"'), 0),
        (turned_page(region='orientation="1.5" readingOrientation="180"'), 180),
        (turned_page('orientation="180"', 'orientation="0.0"'), 180),
        (turned_page('orientation="90"', 'orientation="91"'), 90),
        (turned_alto(block='ROTATION="90"'), 90),
        (turned_alto('ROTATION="270"'), 270),
        (turned_alto('ROTATION="270"', 'ROTATION="0"'), 0),
    ],
    ids=range(10),
)
def test_a_stated_rotation_turns_the_region_and_the_page_however_they_are_named(xml, degrees):
    mets = mets_xml({"IMG": ["v/p1.png"], "TEXT": ["v/p1.xml"]}, [('LABEL="1r"', "v/p1.png", "v/p1.xml")])
    write("v/p1.png", others={"v/p1.xml": xml, "list.csv": "file\nv/p1.xml\n", "mets.xml": mets})
    assert entries("v/p1.xml")[0].region.rotation == degrees
    for named, name in {"v": "v/p1.png", "list.csv": "v/p1.png", "mets.xml": "mets.xml#1r"}.items():
        (entry,) = entries(named)
        assert entry.names["id"] == name
        assert entry.region == (
            Region(x=0, y=0, width=1000, height=800, page_width=1000, page_height=800, rotation=degrees)
            if degrees
            else None
        )
