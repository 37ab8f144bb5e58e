import csv
import io
import json
import subprocess
import sys
import tracemalloc
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from whosehand.errors import TooLarge
from whosehand.exports import columns, workbooks
from whosehand.exports.formats import FORMATS, export
from whosehand.exports.tables import write_csv
from whosehand.records.entries import Canvas, Region
from whosehand.records.rows import Attribution

CHECKSUM = "ab" * 32
CANVAS = Canvas(id="https://example.org/canvas/1", manifest="https://example.org/manifest", width=4000, height=6000)
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", '=HYPERLINK("x","y")']
texts = st.text(st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from('\r\n",_x=\1'), min_size=1)


def attribution(**fields):
    usual = {
        "id": "0012",
        "source": "box 1/é.tif",
        "page": 2,
        "verdict": "identified",
        "writer": "writer-a",
        "nearest": "writer-a",
        "confidence": 0.996,
        "checksum": CHECKSUM,
        "job": "job-1",
        "method": "strokes",
        "model": "1",
        "references": "5f3a",
        "date": datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC),
    }
    return Attribution(**usual | fields)


class Pipe(io.RawIOBase):
    """Output that cannot seek."""

    def __init__(self, take):
        self.take = take

    def write(self, data):
        self.take(bytes(data))
        return len(data)


def exported(format, *rows):
    parts = []
    out = Pipe(parts.append)
    export(iter(rows), format, out)
    assert not out.closed
    return b"".join(parts)


def table(format, *rows):
    data = exported(format, *rows)
    if format == "csv":
        header, *lines = csv.reader(io.StringIO(data.decode(), newline=""))
    else:
        values = load_workbook(io.BytesIO(data)).active.values
        header, *lines = ([unescape(v) if isinstance(v, str) else "" if v is None else v for v in r] for r in values)
    assert len(set(header)) == len(header)
    return [dict(zip(header, line, strict=True)) for line in lines]


def annotations(*rows):
    return json.loads(exported("iiif", *rows))["items"]


@pytest.mark.parametrize(("format", "page", "confidence"), [("csv", "2", "0.996"), ("xlsx", 2, 0.996)])
def test_a_row_carries_the_answer_and_its_provenance(format, page, confidence):
    (row,) = table(format, attribution(region=Region(x=1, y=2, width=3, height=4), canvas=CANVAS))
    assert json.loads(row.pop("region")) == {"x": 1, "y": 2, "width": 3, "height": 4}
    assert row == {
        "id": "0012",
        "source": "box 1/é.tif",
        "page": page,
        "verdict": "identified",
        "writer": "writer-a",
        "nearest": "writer-a",
        "confidence": confidence,
        "reason": "",
        "document": "",
        "canvas": CANVAS.id,
        "checksum": CHECKSUM,
        "method": "strokes",
        "model": "1",
        "references": "5f3a",
        "date": "2026-03-04T05:06:07+00:00",
        "decided_by": "machine",
        "person": "",
        "job": "job-1",
        **dict.fromkeys(("authority", "rejected", "decision_note", "turned"), ""),
        **dict.fromkeys(("hand", "hand_writer", "hand_authority", "hand_person"), ""),
        **dict.fromkeys(("is_reference", "outdated"), "false" if format == "csv" else False),
    }


@pytest.mark.parametrize("canvas", [None, CANVAS])
@pytest.mark.parametrize("size", [None, 1e-308, 1e308])
def test_any_region_that_an_archive_may_hold_can_be_exported(canvas, size):
    region = Region(x=1e308, y=0, width=1e308, height=1e-308, page_width=size, page_height=size)
    export([attribution(region=region, canvas=canvas)], "iiif", out := io.BytesIO())
    assert "xywh=" in json.dumps(json.loads(out.getvalue())["items"][0]["target"])


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_the_users_order_and_differing_columns_come_back(format):
    rows = table(
        format,
        attribution(id="10", columns={"shelfmark": "0012", "box": "1e5"}),
        attribution(id="2", columns={"note": "#N/A", "box": "-5"}),
    )
    assert [row["id"] for row in rows] == ["10", "2"]
    assert [list(row.items())[-3:] for row in rows] == [
        [("shelfmark", "0012"), ("box", "1e5"), ("note", "")],
        [("shelfmark", ""), ("box", "-5"), ("note", "#N/A")],
    ]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_users_column_named_like_ours_is_kept_beside_it(format):
    (row,) = table(format, attribution(columns={"date": "1917", "verdict": "guilty", "your_verdict": "upheld"}))
    assert (row["date"], row["whosehand_date"]) == ("1917", "2026-03-04T05:06:07+00:00")
    assert (row["verdict"], row["your_verdict"], row["your_your_verdict"]) == ("identified", "upheld", "guilty")


@given(st.lists(st.sampled_from(["id", "your_id", "date", "whosehand_date", "job", "note"]), unique=True))
def test_column_names_never_collide(own):
    header = columns.header(own)
    assert len(set(header)) == len(columns.ANSWER) + len(columns.PROVENANCE) + len(own)


@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_stays_text(text):
    row = attribution(id=text, writer=text, columns={text: text})
    (line,) = table("csv", row)
    assert line["id"] == line["writer"] == line[f"'{text}"] == f"'{text}"
    sheet = load_workbook(io.BytesIO(exported("xlsx", row))).active
    assert [cell.data_type for cells in sheet for cell in cells if cell.value == text] == ["s"] * 4


def test_write_csv_spells_values_for_scripts():
    out = io.StringIO()
    write_csv(["a"], [[None, True, False, -0.5, -3, "-3,5", "+44", "-", "0012", "a,b"]], out)
    assert out.getvalue() == 'a\r\n,true,false,-0.5,-3,"-3,5",+44,-,0012,"a,b"\r\n'


@given(texts | st.sampled_from(["scan_x1200_y", "\x0b\x1f", "\uffff", " padded "]))
def test_any_text_survives_every_format(text):
    row = attribution(id=text, columns={"note": text})
    assert table("xlsx", row)[0]["note"] == text
    assert table("csv", row)[0]["note"] in (text, f"'{text}")
    assert Attribution.model_validate_json(exported("jsonl", row)) == row
    assert annotations(row)[0]["label"] == {"none": [text]}


@pytest.mark.parametrize("text", ["a" * 32_767, "=_x0041_\1 " * 3_000], ids=["longest", "longer when escaped"])
def test_a_long_cell_is_kept_whole(text):
    assert table("xlsx", attribution(columns={"note": text}))[0]["note"] == text


def test_a_cell_that_excel_cannot_hold_is_refused_by_name():
    with pytest.raises(TooLarge, match=r"row 2, the column 'note' is past Excel's limit of 32,767.*csv or jsonl"):
        exported("xlsx", attribution(), attribution(columns={"note": "𐌰" * 16_384}))


def test_rows_past_the_last_of_a_sheet_go_on_the_next(monkeypatch):
    monkeypatch.setattr(workbooks, "ROWS_PER_SHEET", 2)
    workbook = load_workbook(io.BytesIO(exported("xlsx", *(attribution(id=name) for name in "abc"))))
    assert [[row[0] for row in sheet.values] for sheet in workbook] == [["id", "a", "b"], ["id", "c"]]


def test_no_rows_make_an_empty_but_valid_file():
    assert table("csv") == table("xlsx") == annotations() == []
    assert exported("jsonl") == b""


def test_the_annotation_page_has_what_iiif_requires():
    row = attribution(canvas=CANVAS, date=datetime(2026, 3, 4, 6, tzinfo=timezone(timedelta(hours=1))))
    page = json.loads(exported("iiif", row, row))
    assert next(iter(page.items())) == ("@context", "http://iiif.io/api/presentation/3/context.json")
    assert page["type"] == "AnnotationPage"
    ids = {item["id"] for item in (page, *page["items"])}
    assert len(ids) == 3 and all(id.startswith("https://") for id in ids)
    first = page["items"][0]
    assert (first["type"], first["target"], first["created"]) == ("Annotation", CANVAS.id, "2026-03-04T05:00:00Z")
    assert first["body"]["value"] == "Written by writer-a (decided by machine, confidence 99%)."
    assert {"label": {"none": ["checksum"]}, "value": {"none": [CHECKSUM]}} in first["metadata"]


def test_a_persons_decision_and_an_unknown_writer_are_told_apart():
    decided, unknown = annotations(
        attribution(decided_by="person", person="editor-1"), attribution(verdict="unknown", writer=None)
    )
    assert decided["creator"] == {"type": "Person", "name": "editor-1"}
    assert decided["body"]["value"] == "Written by writer-a (decided by editor-1)."
    assert unknown["body"]["value"] == "Writer unknown (decided by machine)."


@pytest.mark.parametrize(
    ("region", "xywh"),
    [
        (Region(x=100, y=150, width=500, height=300, page_width=1000, page_height=1500), "400,600,2000,1200"),
        (Region(x=900, y=0, width=150, height=0.01, page_width=1000, page_height=1500), "3600,0,400,1"),
        (Region(x=10.5, y=20, width=30, height=40), "10,20,31,40"),
    ],
)
def test_a_region_is_scaled_to_its_canvas(region, xywh):
    assert annotations(attribution(canvas=CANVAS, region=region))[0]["target"] == f"{CANVAS.id}#xywh={xywh}"


@pytest.mark.parametrize(("part", "xywh"), [("0,0,2000,6000", "0,0,2000,6000"), ("pct:50,0,50,9", "percent:50,0,50,9")])
def test_an_image_that_covers_part_of_a_canvas_is_annotated_there(part, xywh):
    row = attribution(canvas=CANVAS.model_copy(update={"part": part}), region=Region(x=5, y=5, width=9, height=9))
    assert annotations(row)[0]["target"] == f"{CANVAS.id}#xywh={xywh}"


def test_pages_without_a_canvas_are_not_lost():
    region = Region(x=100, y=150, width=500, height=300, page_width=1000, page_height=1500)
    stored, failed = annotations(attribution(region=region), attribution(verdict="failed", checksum=None))
    assert stored["target"]["source"] == "ni:///sha-256;" + "q6ur" * 10 + "q6s"
    assert stored["target"]["selector"]["value"] == "page=2"
    assert stored["target"]["selector"]["refinedBy"]["value"] == "xywh=percent:10,10,50,20"
    assert failed["target"]["source"].endswith("/scans/box%201%2F%C3%A9.tif")


def test_text_that_a_viewer_would_take_for_html_is_escaped():
    (annotation,) = annotations(attribution(columns={"note": "<b>torn</b>"}))
    assert annotation["metadata"][-1]["value"] == {"none": ["<span>&lt;b&gt;torn&lt;/b&gt;</span>"]}


@pytest.mark.parametrize("format", [name for name in FORMATS if name not in ("page", "alto")])
def test_rows_are_not_held_in_memory(format):
    exported(format, attribution())
    tracemalloc.start()
    export((attribution(reason=f"row {n:20000}") for n in range(500)), format, Pipe(len))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3_000_000


def test_importing_the_exports_loads_no_numpy():
    script = "import sys, whosehand.exports.formats; assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
