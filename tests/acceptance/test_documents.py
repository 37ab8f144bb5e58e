"""One verdict for all the pages of a document. All pages are synthetic."""

import io
import json
import shutil

import pytest
from lxml import etree

from tests.pages import comparable, page, save, whosehand
from tests.serving import served
from whosehand import Archive, Choice, Client
from whosehand.errors import UsageError
from whosehand.synthetic.pages import blank_page


@pytest.fixture(scope="module")
def letters(tmp_path_factory):
    home = tmp_path_factory.mktemp("letters")
    save(home / "one-hand.tif", blank_page(1), page(1, 3), page(1, 4))
    for name, writer, seed in (("b1", 2, 3), ("b2", 2, 4), ("c", 3, 3), ("alone", 3, 4)):
        save(home / f"{name}.png", page(writer, seed))
    (home / "broken.png").write_bytes((home / "c.png").read_bytes()[:5000])
    (home / "list.csv").write_text(
        "file,id,document,box\nb1.png,1r,mixed,7\none-hand.tif,,,8\nb2.png,1v,mixed,7\nc.png,2r,mixed,7\n"
        "alone.png,alone,,9\nbroken.png,2v,mixed,7\n"
    )
    return home


@pytest.fixture(scope="module")
def answered(enrolled, letters, tmp_path_factory):
    folder = shutil.copytree(enrolled, tmp_path_factory.mktemp("answered") / "archive")
    with Archive(folder, workers=1) as archive:
        return folder, archive.identify(letters / "list.csv", by="document")


@pytest.fixture
def folder(answered, tmp_path):
    return shutil.copytree(answered[0], tmp_path / "archive")


@pytest.fixture
def asked(answered):
    return answered[1]


def decide(archive, action, page, writer):
    return archive.decide(Choice(action=action, pages=[page], writer=writer, person="reviewer"))


def writers(archive, asked):
    return [row.writer for row in archive.rows(asked.job)]


def test_a_document_is_its_column_else_its_file_else_its_page(asked, letters):
    mixed, one_hand, alone = asked
    assert [row.id for row in asked] == ["mixed", str(letters / "one-hand.tif"), "alone"]
    assert (one_hand.writer, one_hand.reason, one_hand.columns) == ("writer-a", "", {"box": "8"})
    assert [(each.page, each.writer) for each in one_hand.pages] == [(2, "writer-a"), (3, "writer-a")]
    assert (alone.writer, alone.pages) == ("writer-c", ())
    assert asked.job.account == {"identified": 3, "unknown": 3, "too_little_writing": 1, "failed": 1}
    assert "broken.png failed" in mixed.reason


def test_pages_by_different_writers_get_no_one_name_until_people_have_settled_it(archive, asked):
    mixed = asked[0]
    assert (mixed.verdict, mixed.writer) == ("unknown", None)
    assert mixed.confidence < 0.5
    assert mixed.reason.startswith("Its pages disagree: 1r is by writer-b; 2r is by writer-c.")
    decide(archive, "confirm", "1r", "writer-b")
    assert writers(archive, asked)[0] is None
    assert decide(archive, "confirm", "2r", None).writer == archive.lookup("2r").writer == "writer-c"
    decide(archive, "name", "2r", "writer-b")
    assert writers(archive, asked)[0] == "writer-b"


@pytest.mark.parametrize(("action", "writer"), [("name", "writer-b"), ("reject", "writer-a")])
def test_a_word_on_a_later_page_takes_the_documents_name_away(archive, asked, action, writer):
    decide(archive, action, asked[1].pages[1].key, writer)
    row = list(archive.rows(asked.job))[1]
    assert (row.verdict, row.writer, row.confidence) == ("unknown", None, None)
    assert row.reason.startswith("Its pages disagree")


def test_a_word_on_the_rows_own_page_speaks_for_the_document(archive, asked):
    decide(archive, "name", asked[1].key, "Hugo")
    assert writers(archive, asked)[1] == "Hugo"


def test_a_reference_does_not_lend_its_label_to_the_other_pages(archive, scans, letters, tmp_path):
    for number, scan in enumerate((scans / "known/writer-a/1.png", letters / "b1.png", letters / "b2.png")):
        shutil.copy(scan, tmp_path / f"{number}.png")
    (tmp_path / "list.csv").write_text("file,document\n0.png,d\n1.png,d\n2.png,d\n")
    (row,) = archive.identify(tmp_path / "list.csv", by="document")
    assert (row.verdict, row.is_reference) == ("unknown", False)


def test_documents_and_their_pages_are_exported_side_by_side_and_erased_together(archive, asked, letters):
    archive.export(file := io.BytesIO(), "tei", asked.job)
    surfaces = etree.fromstring(file.getvalue()).iter("{*}surface")
    assert [len(surface.findall("{*}zone")) for surface in surfaces] == [0, 0, 0, 1, 1, 1]
    pages = archive.identify(letters / "one-hand.tif")
    assert {row.id for row in archive.attributions()} == {row.id for row in (*asked, *pages)}
    archive.remove("2r")
    assert [row.id for row in archive.rows(asked.job)] == [row.id for row in asked[1:]]


def test_the_command_line_and_a_service_give_the_same_rows(folder, asked, letters):
    done = whosehand("identify", letters / "list.csv", "--by", "document", "--archive", folder, "--format", "json")
    printed = [type(asked[0]).model_validate(row) for row in json.loads(done.stdout)]
    with served(folder) as service, Client(service.url, service.token) as client:
        assert (
            comparable(client.identify(letters / "list.csv", by="document")) == comparable(printed) == comparable(asked)
        )


def test_a_method_that_cannot_pool_is_refused_before_anything_is_sent(letters, scans):
    with Archive() as archive:
        archive.progress = lambda *_: pytest.fail("a scan was sent")
        with pytest.raises(UsageError, match="cannot answer by document"):
            archive.identify(letters / "list.csv", scans / "known", by="document", method="patterns")


def test_evaluate_reports_documents(archive, tmp_path):
    for writer in (1, 2):
        save(tmp_path / f"labelled/{writer}/first.png", page(writer, 1))
        save(tmp_path / f"labelled/{writer}/second.tif", page(writer, 3), page(writer, 4))
    found = {(row.protocol, row.figure): (row.value, row.pages) for row in archive.evaluate(tmp_path / "labelled")}
    assert found["one_reference", "top1"] == (1, 4)
    assert found["one_reference_by_document", "top1"] == (1, 2)
    assert found["leave_one_out_by_document", "top1"] == (1, 4)
