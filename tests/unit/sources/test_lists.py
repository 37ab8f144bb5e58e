import csv
import io
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from tests.unit.sources.samples import (
    box,
    entries,
    fetched,
    left_out,
    page_word,
    page_xml,
    scan,
    text_region,
    write,
    zipped,
)
from whosehand.errors import TooLarge, UnusableInput
from whosehand.records.entries import Entry
from whosehand.sources import limits
from whosehand.sources.gather import gather

CLEAN = [
    Entry(source="2.png", id="0012", writer="writer-a", columns={"Note": "a, b; c", "page": "12r"}),
    Entry(source="s/1.png", id="0003", columns={"Note": "", "page": "57"}),
]
ROWS = [
    ["file", "id", "writer", "Note", "page"],
    ["2.png", "0012", "writer-a", "a, b; c", "12r"],
    ["s/1.png", "0003", None, None, 57],
]


@pytest.fixture(autouse=True)
def _scans(_in_an_empty_folder):
    write("2.png", "s/1.png")


def listed(text, **options):
    write(others={"list.csv": text})
    return entries("list.csv", **options)


def workbook(rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    book.save("list.xlsx")
    return entries("list.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        'file,id,writer,Note,page\n2.png,0012,writer-a,"a, b; c",12r\ns/1.png,0003,,,57\n',
        '\ufeffFile;ID;Writer;Note;page\r\n2.png;0012;writer-a;"a, b; c";12r\r\ns/1.png;0003;;;57\r\n;;;;\r\n',
        'sep=;\nBox 4, wills\nfile;2 of 9\n\nfile;id;writer;Note;page\n2.png;0012;writer-a;"a, b; c";12r\n'
        "s/1.png;0003;;;57",
        "id\t FILE \twriter\tNote\tpage\t\r0012\t2.png \t writer-a\ta, b; c\t12r\t\r \r0003\ts/1.png\t\t\t57\t\r",
        'file, id, writer, Note, page\n2.png, 0012, writer-a, "a, b; c", 12r\ns/1.png, 0003, , , 57\n',
    ],
    ids=["clean", "excel", "titles", "tabs", "typed"],
)
def test_a_list_gives_the_same_rows_however_it_was_saved(text):
    assert listed(text) == CLEAN


@pytest.mark.parametrize(
    ("name", "separator", "encoding"),
    [("l.csv", ";", "cp1252"), ("l.txt", "\t", "cp1252"), ("l.txt", "\t", "utf-8"), ("l.txt", "\t", "utf-16")],
)
def test_every_kind_of_text_that_excel_saves_is_read(name, separator, encoding):
    write(others={name: "file;writer;note\r\n2.png;Müller;déchiré\r\n".replace(";", separator).encode(encoding)})
    assert entries(name) == [Entry(source="2.png", writer="Müller", columns={"note": "déchiré"})]


@pytest.mark.parametrize("text", ["Read me", "Checksums\n0cc175b9  2.png\n", "Scanned in May.\nSee, for one, 2.png\n"])
def test_a_text_file_that_is_no_list_stays_one_failed_scan(text):
    write(others={"notes.txt": text})
    assert [entry.source for entry in entries("notes.txt", "2.png")] == ["notes.txt", "2.png"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("atom.csv", "legacyId,title,digitalObjectPath,digitalObjectURI\n1,A fonds,,\n2,A letter,s/1.png,\n"),
        ("metadata/metadata.csv", "filename,title\ns,A folder\ns/1.png,A letter\n"),
        ("liste.csv", "Kasten 4\nSignatur;title;Bilddatei\n1;A fonds;\n2;A letter;s/1.png\n"),
        ("list.csv", "File name,title,thumbnail\ns/1.png,A letter,2.png\n"),
    ],
    ids=["atom", "archivematica", "any heading", "two columns of images"],
)
def test_another_systems_export_is_read_as_it_is(name, text):
    write(others={name: text})
    with gather([name]) as gathered:
        (found,) = gathered.found
        assert (fetched(found), found.entry.columns["title"]) == (scan("s/1.png"), "A letter")
        assert found.entry.source == "s/1.png"
        assert "s/1.png" in found.entry.columns.values()


def test_a_workbook_gives_the_same_rows():
    book = workbook([["Box 4"], [], *([None, *row] for row in ROWS)])
    book.active["C4"] = 12
    book.active["C4"].number_format = "0000"
    book.create_sheet("Read me", 0).append(["Notes"])
    old = book.create_sheet("Old")
    old.append(["file"])
    old.sheet_state = "hidden"
    assert saved(book) == CLEAN


def test_cells_come_back_as_the_spreadsheet_shows_them():
    book = workbook([["file", *"abcde"], ["2.png", 12.0, 12.1, datetime(1914, 8, 2), True, 0.1 + 0.2]])
    book.active["C2"].number_format = "0.00"
    assert list(saved(book)[0].columns.values()) == ["12", "12.10", "1914-08-02", "TRUE", "0.3"]


def test_a_merged_cell_holds_for_each_of_its_rows():
    book = workbook([["file", "writer"], ["2.png", "writer-a"], ["s/1.png"], ["2.png"]])
    book.active.merge_cells("B2:B3")
    book.create_sheet("Other", 0).merge_cells("B2:B4")
    assert [entry.writer for entry in saved(book)] == ["writer-a", "writer-a", None]


def test_an_ambiguous_damaged_or_oversized_workbook_is_refused(monkeypatch):
    book = workbook(ROWS)
    book.create_sheet("Copy").append(["file"])
    with pytest.raises(UnusableInput, match=r"several sheets \(Sheet, Copy\)"):
        saved(book)
    write(others={"text.xlsx": "file\n2.png\n", "hollow.xlsx": zipped(others={"a": "b"})})
    for name in ("text.xlsx", "hollow.xlsx"):
        with pytest.raises(UnusableInput, match="cannot be read as a workbook"):
            gather([name])
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    with pytest.raises(TooLarge, match="limit of 10 cells"):
        saved(workbook(ROWS))
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 2**20)
    write(others={"bomb.xlsx": zipped(others={"xl/sharedStrings.xml": bytes(2**21)})})
    with pytest.raises(TooLarge, match="limit of 1 MiB"):
        gather(["bomb.xlsx"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no column headed 'file'"),
        ("title,id\nA will,1\n", "no column headed 'file'"),
        ("2.png\ns/1.png\n", "no column headed 'file'"),
        ("master,copy\n2.png,s/1.png\n", "line 2 names a scan in each of the columns 'master', 'copy'. Head the"),
        ("file,id\n", "no rows"),
        ("file,File\n2.png,2.png\n", "two columns headed 'file'"),
        ("file,writer\n2.png,Hand, second\n", "line 2, has more cells"),
        ('file,note\n2.png,"open\ns/1.png,shut\n', "line 2, cannot be read"),
        ("file,writer\n2.png,Dvořák\n".encode("cp1250"), "line 2, is not UTF-8.*'Dvoøák' may as well be 'Dvořák'"),
        ("file,writer\n2.png,Толстой\n".encode("cp1251"), "line 2, is not UTF-8.*ambiguous.*Save it as 'CSV UTF-8'"),
        ("file,writer\n2.png,é\n".encode() + b"2.png,\xe9", "line 2, is not UTF-8"),
        ("file,note\n2.png,a\0b\n", "line 2: correct the value in 'note'"),
        ("file,writer\n2.png," + "w" * 501, "line 2: correct the value in 'writer'.* 500"),
        ("file,id\n2.png,7\ns/1.png,7\n", "The id '7' stands for different pages"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_list_names_the_cause(text, message):
    with pytest.raises(UnusableInput, match=message):
        listed(text)


def test_a_list_longer_than_a_job_is_refused():
    with pytest.raises(TooLarge, match="limit of 200,000 rows"):
        listed("file\n" + "2.png\n" * 300_000)


def test_paths_start_at_the_list_and_keep_the_users_spelling():
    write("v/e\u0301/e\u0301.tif", "v/Box/P1.TIF", "v/a, b.png")
    whole = str(Path("2.png").resolve())
    write(others={"v/list.csv": f"file\né/é.tif\nbox\\p1.tif\na, b.png\n../s/1.png\n{whole}\n"})
    with gather(["v/list.csv"]) as gathered:
        assert [(found.entry.source, fetched(found)) for found in gathered.found] == [
            ("v/é/é.tif", scan("v/e\u0301/e\u0301.tif")),
            ("v/box\\p1.tif", scan("v/Box/P1.TIF")),
            ("v/a, b.png", scan("v/a, b.png")),
            ("v/../s/1.png", scan("s/1.png")),
            (whole, scan("2.png")),
        ]
        assert gathered.left_out == []


def test_a_name_that_fits_two_files_matches_neither():
    write("Aa.png", "aA.png")
    assert [bool(entry.failure) for entry in listed("file\naa.png\naA.png\n")] == [True, False]


def test_rows_without_a_file_fail_alone_and_files_without_a_row_are_left_out():
    write("s/9.png", "t/u/3.png", "._2.png")
    missing, empty, good = listed('file,id,note\nlost.png,a,"two\nlines"\n,b,\ns/1.png,c,\n')
    assert (missing.source, missing.id, missing.columns) == ("lost.png", "a", {"note": "two\nlines"})
    assert "list.csv, line 2 cannot be used. There is no file lost.png. Correct the path" in missing.failure
    assert "line 4 cannot be used. Its 'file' is empty" in empty.failure
    assert good.failure is None
    assert left_out("list.csv") == dict.fromkeys(
        ["2.png", "t/u/3.png", "s/9.png"], "It is a file without a row in list.csv."
    )
    assert "2.png" not in left_out("list.csv", "2.png")


def test_a_large_folder_beside_a_list_is_reported_whole():
    write(*(f"other/{n}.png" for n in range(250)), others={"list.csv": "file\n2.png\ns/1.png\n"})
    assert list(left_out("list.csv")) == ["other"]


def test_rows_without_a_writer_are_left_out_of_the_references():
    assert [entry.id for entry in listed("file,id,writer\n2.png,a,w\n2.png,b,\n", known=True)] == ["a"]
    assert left_out("list.csv", known=True)["2.png"].startswith("The page b has no writer")


@pytest.mark.parametrize("error", ["#N/A", "#REF!", "#NAME?", "#WERT!"])
def test_a_spreadsheets_error_is_nobodys_name(error):
    broken, good = listed(f"file,id,writer,note\n2.png,,{error},\ns/1.png,#12,Hand\xa0 B,{error}\n")
    assert broken.writer is None
    assert f"Its 'writer' is {error}" in broken.failure
    assert good == Entry(source="s/1.png", id="#12", writer="Hand B", columns={"note": error})


def test_the_users_own_columns_select_nothing():
    (entry,) = listed("file,page,box,region,width,note,note,\n2.png,57,4,north,21 cm,a,b,c\n")
    assert (entry.page, entry.region, entry.failure) == (None, None, None)
    assert list(entry.columns.items()) == [
        *{"page": "57", "box": "4", "region": "north", "width": "21 cm", "note": "a"}.items(),
        ("note (column 7)", "b"),
        ("(column 8)", "c"),
    ]


def test_a_row_can_pick_a_page_and_a_box():
    picked, whole = listed('file,File page,x,y,width,height,word\n2.png,3.0,10,"20,5",1\xa0030,40,और\n2.png,,,,,,\n')
    assert (picked.page, box(picked.region), picked.word) == (3, (10, 20.5, 1030, 40), "और")
    assert (whole.source, whole.page, whole.region) == (picked.source, None, None)


@pytest.mark.parametrize(
    "cells", ["12r,,,,", "0,,,,", "1.000,,,,", ",1,2,3,", ",1,2,0,4", ",1,2,1.234,4", ",1,2,nan,4"]
)
def test_a_doubtful_page_or_box_fails_its_row(cells):
    assert "line 2 cannot be used. Its " in listed(f"file,file_page,x,y,width,height\n2.png,{cells}\n")[0].failure


def test_a_row_can_pick_a_region_of_a_layout_file():
    write(others={"s/page/1.xml": page_xml(text_region("r1", inside=page_word("anno")), image="1.png")})
    rows = "s/page/1.xml,r1,w,d\ns/page/1.xml,,,\ns/page/1.xml,r9,,\n2.png,r1,,\n"
    region, whole, unknown, image = listed(f"file,file_region,writer,document\n{rows}")
    assert (region.source, box(region.region), region.writer, region.document) == (
        "s/1.png",
        (10, 20, 100, 50),
        "w",
        "d",
    )
    assert (whole.source, whole.region, [word.text for word in whole.words]) == ("s/1.png", None, ["anno"])
    assert "line 4" in unknown.failure
    assert "no regions with the id 'r9'" in unknown.failure
    assert "must be the PAGE or ALTO file" in image.failure
    assert left_out("list.csv") == {}


def test_a_row_can_name_an_image_on_the_web(server):
    server.answers["/1"] = b"bytes"
    write(others={"list.csv": f"file\n{server.url}/1\n"})
    with gather(["list.csv"]) as gathered:
        assert fetched(gathered.found[0]) == b"bytes"


notes = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0") | st.sampled_from(' ,;\t"\r\n='))


@given(st.lists(st.tuples(notes, notes), min_size=1), st.sampled_from(",;\t"), st.sampled_from(["", "\ufeff"]))
def test_other_columns_come_back_untouched(rows, separator, mark):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["z", "file", "a"], *([z, "2.png", a] for z, a in rows)])
    assert [list(e.columns.items()) for e in listed(mark + text.getvalue())] == [[("z", z), ("a", a)] for z, a in rows]


@given(st.lists(st.sampled_from(["file", "id", "x", "2.png", "s", *',;"\n\r /\\\0é', ".."]), max_size=25))
def test_any_text_gives_rows_or_a_message(pieces):
    with suppress(UnusableInput):
        assert all(entry.failure or "2.png" in entry.source for entry in listed("file" + "".join(pieces)))
