"""The TEI export. With `WHOSEHAND_TEI_SCHEMA` naming a `tei_all.rng`, it is also checked against that."""

import io
import os
from datetime import UTC, datetime

import pytest
from hypothesis import given
from lxml import etree

from tests.unit.exports.test_formats import CANVAS, attribution, texts
from whosehand.errors import UsageError
from whosehand.exports.formats import export
from whosehand.records.entries import Region
from whosehand.records.exported import ExportedChange, ExportedPassage

HUGO = "https://www.wikidata.org/entity/Q535"
NAMED = {"writer": "Victor Hugo", "authority": HUGO, "decided_by": "person", "person": "reviewer"}


def leaf(id, hand=None, **more):
    usual = {"source": f"{id}.tif", "page": 1, "job": "job-1", "method": "strokes", "model": "1"}
    return ExportedChange(id=id, hand=hand, date=datetime(2026, 3, 4, tzinfo=UTC), **usual | more)


VOLUME = [
    leaf("1r", "Hand A", **NAMED, columns={"shelfmark": "0012"}, canvas=CANVAS),
    leaf("1v", reason="too_little_writing: The page is blank."),
    leaf("2r", "Hand A", **NAMED),
    leaf(
        "2v",
        "Hand B",
        change=True,
        region=Region(x=10, y=10, width=80, height=80, page_width=100, page_height=100),
        second_hand=Region(x=200, y=400, width=100, height=50, page_width=1000, page_height=2000),
    ),
    leaf("3r", reason="failed: The file is cut short."),
    leaf("3v", "Hand A", change=True, **NAMED),
]
UPPER, LOWER = (Region(x=100, y=y, width=800, height=700, page_width=1000, page_height=2000) for y in (100, 900))
SHARED_LEAVES = [
    leaf("1r", "Hand A"),
    leaf("1v", "Hand B", change=True, second_hand=UPPER, change_at=LOWER, shared_with="Hand A"),
    leaf("2r", "Hand B", second_hand=LOWER, change_at=LOWER, shared_with="Hand C"),
    leaf("2v", "Hand C", change=True),
]
PASSAGES = [
    ExportedPassage(**leaf(id).model_dump(include={"id", "source", "page", "job", "method", "model", "date"}), **said)
    for id, said in [
        ("1r", {"passage": 1, "hand": "Hand A", "box": LOWER}),
        ("1r", {"passage": 2, "hand": "Hand B", "box": UPPER, "verdict": "identified", **NAMED}),
        ("1v", {"verdict": "too_little_writing"}),
        ("2r", {"passage": 1, "hand": "Hand A", "box": UPPER}),
    ]
]
LETTERS = [
    attribution(id="a 1", confidence=0.999),
    attribution(id="a 2", confidence=0.95),
    attribution(id="stranger", verdict="unknown", writer=None),
    attribution(
        id="grouped", verdict="unknown", writer=None, hand="Hand 1", hand_writer="Zola", hand_person="reviewer"
    ),
    attribution(id="not his", verdict="unknown", writer=None, hand="Hand 1", hand_writer="Zola", rejected=["Zola"]),
    attribution(id="enrolled", writer="0012", decided_by="person", is_reference=True, confidence=None),
]
AWKWARD = [
    attribution(id=text, source=source, writer=text, person=text, decided_by="person", columns={text: text}, **more)
    for text, source, more in [
        ("ابن مقلة", "c:/box 1/[é] 100%.tif", {"authority": "https://example.org/é[1]/%zz#a#b"}),
        ("<b>&\x01", "https://example.org/a b%20c", {"region": Region(x=1e308, y=0, width=1e308, height=1e-308)}),
        ("É. Zola", "#", {}),
        ("E Zola", "a:b", {}),
    ]
]


def written(rows, kind="identify"):
    export(iter(rows), "tei", out := io.BytesIO(), kind)
    return etree.fromstring(out.getvalue())


def find(root, path):
    return root.xpath(path, namespaces={"t": "http://www.tei-c.org/ns/1.0"})


def milestones(root):
    return [each.get("n") or each.get("new", "?") for each in find(root, "//t:ab/*")]


def test_a_hand_has_its_scribe_authority_certainty_decider_and_leaves():
    root = written(VOLUME, "changes")
    named, unnamed = find(root, "//t:handDesc/t:handNote")
    assert [named.get(name) for name in ("n", "scribe", "scribeRef", "cert")] == ["Hand A", "Victor_Hugo", HUGO, "high"]
    assert find(named, ".//t:persName/text()") == ["Victor Hugo"]
    assert find(root, f"id('{named.get('resp')[1:]}')/t:persName/text()") == ["reviewer"]
    assert [(each.get("from"), each.get("to"), each.get("facs")) for each in find(named, ".//t:locus")] == [
        ("1r", "2r", "#page-1 #page-3"),
        ("3v", "3v", "#page-6"),
    ]
    assert [unnamed.get(name) for name in ("scribe", "cert", "resp")] == [None, "unknown", "#whosehand"]
    assert find(root, "id('page-1')/t:note[@type='column'][@n='shelfmark']/text()") == ["0012"]


def test_a_hand_goes_on_over_a_blank_page_but_not_over_one_that_was_not_read():
    root = written(VOLUME, "changes")
    assert milestones(root) == ["1r", "#hand-1", "1v", "2r", "2v", "#hand-2", "3r", "?", "3v", "#hand-1"]
    assert find(root, "//t:zone/@hand") == ["#hand-1", "#hand-1", "#hand-2", "#hand-1"]


def test_the_boxes_of_a_page_share_its_units():
    boxes = find(written(VOLUME, "changes"), "id('page-4') | id('page-4')/t:zone")
    assert [[float(box.get(name)) for name in ("ulx", "uly", "lrx", "lry")] for box in boxes] == [
        [0, 0, 1000, 2000],
        [100, 200, 900, 1800],
        [200, 400, 300, 450],
    ]


def shifts(root):
    """The pages' names and, for each shift, the name of the new hand and the top of the zone where it begins."""
    names = {f"#{note.get('{http://www.w3.org/XML/1998/namespace}id')}": note for note in find(root, "//t:handNote")}
    return [
        each.get("n")
        or (
            names[each.get("new")].get("n") or names[each.get("new")].get("scribe"),
            find(root, f"id('{each.get('facs')[1:]}')")[0].get("uly"),
        )
        for each in find(root, "//t:ab/*")
    ]


def test_each_passage_is_a_zone_and_hands_shift_from_the_top_of_the_page_down():
    root = written(PASSAGES, "passages")
    assert shifts(root) == ["1r", ("Victor_Hugo", "100"), ("Hand A", "900"), "1v", "2r"]
    assert [len(find(surface, "t:zone[@hand]")) for surface in find(root, "//t:surface")] == [2, 0, 1]


def test_a_hand_that_takes_over_within_a_page_shifts_there():
    expected = ["1r", ("Hand A", None), "1v", ("Hand B", "900"), "2r", ("Hand C", "900"), "2v"]
    assert shifts(written(SHARED_LEAVES, "changes")) == expected


def test_a_page_is_given_to_no_scribe_whom_its_row_does_not_name():
    root = written(LETTERS)
    assert milestones(root)[:7] == ["a 1", "#hand-1", "a 2", "stranger", "?", "grouped", "#hand-2"]
    assert [(each.get("scribe"), each.get("cert")) for each in find(root, "//t:handNote")] == [
        ("writer-a", "medium"),
        ("Zola", "high"),
        (None, "unknown"),
        ("scribe_0012", "high"),
    ]


@given(texts, texts)
def test_any_names_stay_text_and_distinct_and_every_pointer_leads_somewhere(one, other):
    rows = [attribution(id=n, source=n, writer=n, decided_by="person", person=n, columns={n: n}) for n in (one, other)]
    root = written(rows)
    assert len(set(find(root, "//t:handNote/@scribe"))) == len({one, other})
    pointers = {each[1:] for value in find(root, "//@hand | //@new | //@facs | //@resp") for each in value.split()}
    assert pointers <= set(find(root, "//@xml:id"))
    assert not one.isprintable() or find(root, "//t:handNote//t:persName")[0].text == one


def test_rows_without_hands_are_refused():
    with pytest.raises(UsageError, match="similar"):
        written([], "similar")


def test_it_is_valid_by_the_published_schema():
    if not (path := os.environ.get("WHOSEHAND_TEI_SCHEMA")):
        pytest.skip("set WHOSEHAND_TEI_SCHEMA to a copy of tei_all.rng")
    schema = etree.RelaxNG(file=path)
    within_pages = (SHARED_LEAVES, "changes"), (PASSAGES, "passages")
    for rows, kind in (*within_pages, (VOLUME, "changes"), (LETTERS, "identify"), (AWKWARD, "identify"), ([], "group")):
        schema.assertValid(written(rows, kind))
