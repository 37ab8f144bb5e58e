"""What an archive must do under either runner: the local pool over a folder, and Celery over PostgreSQL and MinIO."""

import numpy as np
import pytest

from tests.pages import PASSAGE, WRITERS, comparable, lay_out, page, save
from whosehand import Archive
from whosehand.catalogue import metrics
from whosehand.errors import UnusableInput
from whosehand.records.decisions import Choice
from whosehand.synthetic.pages import write_page
from whosehand_workers.deployment import open_archive


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    return lay_out(tmp_path_factory.mktemp("scans"), PASSAGE)


@pytest.fixture(params=["local", "celery"])
def archive(request, tmp_path):
    if request.param == "local":
        opened = Archive(tmp_path / "archive", workers=1)
    else:
        opened = open_archive(request.getfixturevalue("deployment").settings)
    with opened:
        yield opened


def runs(archive, step):
    with archive.stores.catalogue.reading() as connection:
        times = metrics.times(connection)
    return sum(times[step].runs) if step in times else 0


def test_every_page_has_one_row_in_the_order_given(archive, scans, tmp_path):
    volume = save(tmp_path / "volume.tif", *(page(writer, 4) for writer in WRITERS.values()))
    rows = archive.identify([volume, scans / "asked"], scans / "known")
    assert [(row.page, row.nearest) for row in rows[:3]] == list(enumerate(WRITERS, 1))
    assert [row.verdict for row in rows[3:5]] == ["too_little_writing", "failed"]
    assert [row.nearest for row in rows[5:]] == list(WRITERS)
    assert sum(rows.job.account.values()) == len(rows) == 8
    assert runs(archive, "sign_page") == 3


@pytest.mark.parametrize("method", ["patterns", "words"])
def test_batches_fan_out_and_change_no_result(archive, scans, method):
    known, asked = scans / "known", scans / "asked" / "writer-a.png"
    archive.enrol(known, method=method, batch_size=1_000_000)
    whole = archive.identify(asked, method=method, batch_size=1_000_000)
    assert runs(archive, "describe_batch") == 0
    archive.remove(str(asked))
    in_parts = archive.identify(asked, method=method, batch_size=4 if method == "words" else 40)
    assert runs(archive, "describe_batch") > runs(archive, "combine_page") == 1
    assert comparable(in_parts) == comparable(whole)


def test_a_document_gets_one_verdict_from_all_its_pages(archive, scans, tmp_path):
    letter = save(tmp_path / "letter.tif", page(1, 4), page(1, 5))
    mixed = save(tmp_path / "mixed.tif", page(2, 4), page(3, 4))
    rows = archive.identify([letter, mixed], scans / "known", by="document")
    assert [(row.id, row.writer, len(row.pages)) for row in rows] == [
        (str(letter), "writer-a", 2),
        (str(mixed), None, 2),
    ]
    assert rows[1].reason.startswith("Its pages disagree")
    assert sum(rows.job.account.values()) == 4


def test_passages_are_named_enrolled_and_found(archive, scans, tmp_path):
    annotated = str(save(tmp_path / "annotated.tif", page(1, 4), np.vstack([page(3, 5), write_page(2, 5, lines=4)])))
    rows = archive.passages(annotated, scans / "known")
    assert [(row.page, row.passage, row.nearest) for row in rows] == [
        (1, 1, "writer-a"),
        (2, 1, "writer-c"),
        (2, 2, "writer-b"),
    ]
    assert archive.find(writer="writer-b", top=1)[0].box == rows[2].box
    archive.decide(Choice(action="name", person="tester", pages=(rows[2].key,), writer="censor", reference=True))
    assert archive.find(writer="censor", among=scans / "asked", top=1)[0].id.endswith("writer-b.png")


def test_a_job_that_cannot_be_answered_ends_with_its_reason(archive, scans, tmp_path):
    (tmp_path / "known.csv").write_text(f"file,writer\n{scans}/asked/blank.png,writer-a\n")
    with pytest.raises(UnusableInput, match="None of the known pages"):
        archive.identify(scans / "asked", tmp_path / "known.csv")


def test_a_cancelled_job_accounts_for_every_page_and_can_be_retried(archive, scans, tmp_path):
    volume = save(tmp_path / "volume.tif", *[page(1, 3)[:250]] * 30)
    cancelled = archive.cancel(archive.submit("add", volume).id)
    assert cancelled.state == "cancelled"
    assert {row.verdict for row in archive.rows(cancelled)} == {"failed"}
    rows = archive.results(archive.retry(cancelled.id))
    assert [row.page for row in rows if row.verdict != "failed"] == list(range(1, 31))


def test_jobs_on_the_same_pages_may_run_at_once(archive, scans):
    started = [archive.submit(kind, scans / "known") for kind in ("enrol", "group", "similar", "audit", "add")]
    assert [archive.wait(job).state for job in started] == ["done"] * 5
    assert [(writer.writer, writer.references) for writer in archive.writers()] == [(name, 2) for name in WRITERS]


def test_decisions_are_kept_undone_and_erased_with_their_page(archive, scans):
    asked = scans / "asked" / "writer-a.png"
    archive.identify(asked, scans / "known")
    named = archive.decide(Choice(action="name", person="tester", pages=(str(asked),), writer="Ōe 100%"))
    assert archive.identify(asked)[0].writer == "Ōe 100%"
    archive.undo(named.id, "tester")
    assert archive.identify(asked)[0].decided_by == "machine"
    hands = sorted({row.hand for row in archive.group(scans / "known")})
    archive.decide(Choice(action="merge", person="tester", hands=tuple(hands)))
    assert [hand.pages for hand in archive.hands()] == [6]
    archive.remove(str(asked))
    assert [decision.action for decision in archive.decisions()] == ["merge"]
    assert len(list(archive.stores.blobs.keys("scans/"))) == 6
    assert archive.check(deep=True) == []
