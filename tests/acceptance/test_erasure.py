"""`remove` leaves no trace of a page, and harms no other."""

import os
import shutil
import signal
import subprocess

import pytest

from tests.pages import COMMAND, page, save
from tests.servers import eventually
from whosehand.errors import UnusableInput
from whosehand.synthetic.pages import blank_page


def traces(folder, text=b"confidential"):
    return [path.name for path in folder.rglob("*") if path.is_file() and text in path.read_bytes()]


def cancelled(archive, kind, scans):
    """A job that was cancelled before it opened any scan."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(archive._runner, "start", lambda job_id: None)
        return archive.cancel(archive.submit(kind, scans).id)


def test_a_cancelled_job_holds_on_to_no_bytes(archive, folder, tmp_path):
    scan = save(tmp_path / "confidential.png", page(1, 9))
    job = cancelled(archive, "identify", shutil.copy(scan, tmp_path / "confidential twin.png"))
    row = archive.identify(scan)[0]
    archive.remove(row.key)
    assert (traces(folder), list(folder.rglob(row.checksum)), list(archive.rows(job))) == ([], [], [])


def test_a_retry_does_not_bring_back_a_page_of_a_longer_scan(archive, tmp_path):
    volume = save(tmp_path / "volume.tif", page(1, 8), page(2, 8))
    job = cancelled(archive, "identify", volume)
    first, second = archive.add(volume)
    archive.remove(first.key)
    (row,) = archive.results(archive.retry(job.id))
    assert (row.verdict, "Send the scan again" in row.reason) == ("failed", True)
    assert archive.reader.entries([first.key, second.key])[0].page == 2


@pytest.mark.parametrize("kind", ["add", "identify", "similar", "compare"])
def test_the_row_of_a_file_that_could_not_be_opened_goes(archive, folder, scans, tmp_path, kind):
    (scan := tmp_path / "confidential.png").write_bytes(b"no picture")
    job = archive.wait(archive.submit(kind, [scan, scans / "known/writer-a/1.png"]))
    assert traces(folder)
    assert [row.id for row in archive.remove(str(scan))] == [str(scan)]
    assert traces(folder) == []
    assert kind == "compare" or {row.id for row in archive.rows(job)} == {str(scans / "known/writer-a/1.png")}


def test_a_page_leaves_the_jobs_that_lacked_it_passed_over_it_or_failed_for_it(archive, folder, scans, tmp_path):
    box = tmp_path / "box"
    save(box / "other.png", page(2, 9))
    (box / "list.csv").write_text("file\nother.png\nconfidential.png\n")
    archive.add(box / "list.csv")
    scan = save(box / "confidential.png", blank_page(4))
    (box / "list.csv").write_text("file\nother.png\n")
    assert archive.add(box / "list.csv").job.left_out
    (box / "list.csv").write_text("file,writer\nconfidential.png,someone\n")
    with pytest.raises(UnusableInput, match="confidential"):
        archive.identify(scans / "asked/writer-a.png", box / "list.csv")
    archive.remove(archive.add(scan)[0].key)
    assert traces(folder) == []


def test_a_file_that_was_only_ever_left_out_can_be_removed(archive, folder, tmp_path):
    save(tmp_path / "box/page.png", page(2, 9))
    (tmp_path / "box/confidential.docx").write_text("notes")
    (file,) = archive.add(tmp_path / "box").job.left_out
    assert (archive.remove(file.source), traces(folder)) == ([], [])


def test_a_run_keeps_its_hand_when_its_first_page_goes(archive, tmp_path):
    leaves = [page(1, 1), page(1, 2), page(1, 3), page(2, 1), page(2, 2), page(2, 3)]
    rows = archive.changes(save(tmp_path / "volume.tif", *leaves))

    def after_removing(*indices):
        archive.remove(*(rows[index].key for index in indices))
        return [(row.hand[-1], row.change) for row in archive.rows(rows.job)]

    assert after_removing(3) == [("A", False)] * 3 + [("B", True), ("B", False)]
    assert after_removing(0, 1, 2) == [("B", False)] * 2


def test_a_run_whose_terminal_closes_leaves_no_temporary_copies(scans, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    known = shutil.make_archive(tmp_path / "known", "zip", scans / "known")
    command = [*COMMAND, "identify", scans / "asked", "--known", known, "--workers", "1", "--method", "patterns"]
    with subprocess.Popen(
        command,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as run:
        eventually(lambda: list(temporary.glob("*/locks/*")))
        run.send_signal(signal.SIGHUP)
    assert (run.returncode, list(temporary.iterdir())) == (130, [])
