"""No scan is lost to tidying, removing or a back-up, and one that has gone bad can be mended."""

import hashlib
import io
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from tests.pages import COMMAND, page, rot, rows, save, whosehand
from whosehand import Archive
from whosehand.blobs.folder import FolderStore
from whosehand.curation import backup
from whosehand.errors import NotFound, Unreachable, UsageError
from whosehand.stores import Stores


def checksum_of(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def blob_of(folder, scan):
    return next(folder.rglob(checksum_of(scan)))


def files(folder):
    return {path for path in (folder / "blobs").rglob("*") if path.is_file()}


def problems(archive, **how):
    return [(problem.problem, problem.subject) for problem in archive.check(**how)]


def test_tidying_after_the_loss_of_the_catalogue_keeps_every_scan_and_they_can_be_taken_back_in(folder):
    stored = files(folder)
    (folder / "catalogue.sqlite").unlink()
    assert "has lost its catalogue" in whosehand("export", "--archive", folder).stderr
    done = whosehand("check", "--tidy", "--archive", folder, "--format", "csv")
    assert (done.returncode, [row["problem"] for row in rows(done)]) == (4, ["orphaned scan"] * 6)
    assert "--tidy" not in done.stdout
    recovered = rows(whosehand("recover", "--archive", folder, "--workers", 1, "--format", "csv"))
    assert {(row["id"], row["verdict"]) for row in recovered} == {(f"recovered/{p.name}", "added") for p in stored}
    with Archive(folder) as archive:
        assert (archive.check(deep=True, tidy=True), files(folder)) == ([], stored)
        with pytest.raises(NotFound):
            archive.recover()


def test_tidying_erases_and_lists_only_what_the_archive_left_behind(archive, folder):
    ours = [f"derived/ab/{'ab' * 16}/picture-1", f"partial/{'c' * 32}"]
    for name in (*ours, "partial/notes.txt", "scans/box 1/0001.tif", "derived/report.pdf", "derived/a/b/c"):
        (folder / "blobs" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "blobs" / name).write_bytes(b"x")
    acknowledged = hashlib.sha256(b"no job").hexdigest()
    archive.store(io.BytesIO(b"no job"), acknowledged, 6)
    before = files(folder)
    foreign = ("unknown file", "scans/box 1/0001.tif")
    assert problems(archive) == [foreign, ("stray file", ours[0])]
    assert problems(archive, tidy=True) == [
        foreign,
        *(("erased file", name) for name in ours),
        ("unused upload", acknowledged),
    ]
    assert before - files(folder) == {folder / "blobs" / name for name in ours}
    assert whosehand("check", "--tidy", "--archive", folder).returncode == 0
    archive.remove(acknowledged)
    assert (problems(archive, tidy=True), list(folder.rglob(acknowledged))) == ([foreign], [])


def test_a_name_that_two_scans_bore_is_refused_and_each_goes_by_its_key(archive, folder, tmp_path):
    keys = [archive.add(save(tmp_path / "0001.png", page(writer, 8)))[0].key for writer in (1, 2)]
    with pytest.raises(UsageError, match=f"names 2 pages.*{', '.join(sorted(keys))}"):
        archive.remove(str(tmp_path / "0001.png"))
    assert len(files(folder)) == 8
    assert "Removed 1 page." in whosehand("remove", keys[0], "--archive", folder).stderr
    assert [row.key for row in archive.remove(str(tmp_path / "0001.png"))] == keys[1:]


@pytest.fixture
def failing_deletion(monkeypatch):
    def fail(store, key):
        raise Unreachable("The store is down.")

    monkeypatch.setattr(FolderStore, "delete", fail)
    return monkeypatch


@pytest.mark.parametrize("sent_again", [False, True])
def test_tidying_finishes_a_removal_unless_the_scan_has_come_again(
    archive, folder, scans, failing_deletion, sent_again
):
    scan = scans / "known/writer-a/1.png"
    with pytest.raises(Unreachable):
        archive.remove(str(scan))
    failing_deletion.undo()
    assert {problem for problem, _ in problems(archive)} == {"stray file"}
    if sent_again:
        archive.add(scan)
    archive.check(tidy=True)
    assert (archive.check(deep=True), len(files(folder))) == ([], 5 + sent_again)


def test_an_upload_that_a_removal_overtakes_is_not_acknowledged(archive, scans, monkeypatch):
    scan, put = scans / "known/writer-a/1.png", FolderStore.put

    def put_and_be_overtaken(*arguments):
        stamp = put(*arguments)
        archive.remove(str(scan))
        return stamp

    monkeypatch.setattr(FolderStore, "put", put_and_be_overtaken)
    with pytest.raises(Unreachable, match="Send it again"), scan.open("rb") as file:
        archive.store(file, checksum_of(scan), scan.stat().st_size)
    monkeypatch.undo()
    assert (archive.add(scan)[0].verdict, archive.check(deep=True)) == ("added", [])


def test_a_removal_during_a_backup_stalls_nobody_spares_a_new_upload_and_leaves_no_text(archive, folder, tmp_path):
    def traces():
        return [path for path in folder.glob("catalogue*") if b"confidential" in path.read_bytes()]

    scan = save(tmp_path / "confidential.png", page(1, 9))
    archive.add(scan)
    with archive.stores.catalogue.snapshot() as reader:
        reader.exec_driver_sql("SELECT * FROM pages").all()
        assert "keeps a trace" in archive.remove(str(scan))[0].reason
        archive.add(shutil.copy(scan, tmp_path / "again.png"))
        assert [problem for problem, _ in problems(archive)] == ["unfinished removal"]
    while traces():  # the test's time limit ends this
        time.sleep(0.1)
    assert archive.check(deep=True) == []


@pytest.mark.parametrize("fault", ["missing", "overwritten", "rotten"])
def test_sending_a_scan_again_mends_its_copy(archive, folder, scans, fault):
    scan = scans / "known/writer-a/1.png"
    blob = blob_of(folder, scan)
    archive.add(scan)
    if fault == "missing":
        blob.unlink()
    elif fault == "overwritten":
        blob.write_bytes(bytes(scan.stat().st_size))
    else:
        rot(blob)
        assert problems(archive, deep=True) == [("damaged scan", blob.name)]
    archive.add(scan)
    assert blob.read_bytes() == scan.read_bytes()


def test_a_backup_mends_its_own_copies_and_erases_only_what_the_archive_erased(archive, scans, tmp_path):
    missing, overwritten, rotten, removed, *_ = sorted((scans / "known").rglob("*.png"))
    with Archive(tmp_path / "copy") as copy:
        backup.back_up(archive.stores, copy.stores)
        orphan = hashlib.sha256(b"orphan").hexdigest()
        copy.stores.blobs.put(f"scans/{orphan[:2]}/{orphan}", io.BytesIO(b"orphan"), 6)
        blob_of(tmp_path / "copy", missing).unlink()
        blob_of(tmp_path / "copy", overwritten).write_bytes(bytes(overwritten.stat().st_size))
        rot(blob_of(tmp_path / "copy", rotten))
        archive.remove(str(removed))
        backup.back_up(archive.stores, copy.stores)
        assert problems(copy, deep=True) == [("damaged scan", checksum_of(rotten)), ("orphaned scan", orphan)]
        assert backup.back_up(archive.stores, copy.stores) == (5, [])
        assert problems(copy, deep=True) == [("orphaned scan", orphan)]


@pytest.mark.parametrize("is_open", [False, True])
def test_a_read_only_archive_can_be_exported_and_checked(folder, scans, tmp_path, is_open):
    def as_reader(*arguments):
        without_privilege = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
        command = [*without_privilege, *COMMAND, *arguments, "--archive", kept]
        return subprocess.run(command, capture_output=True, text=True)

    with Archive(folder, workers=1) as archive, closing(sqlite3.connect(folder / "catalogue.sqlite")):
        archive.identify(scans / "asked/writer-b.png")  # this answer is still in the log
        kept = folder if is_open else shutil.copytree(folder, tmp_path / "kept", ignore=shutil.ignore_patterns("*-shm"))
        subprocess.run(["chmod", "-R", "a-w", kept], check=True)
        try:
            assert [row["writer"] for row in rows(as_reader("export"))] == ["writer-b"]
            assert as_reader("check").returncode == 0
            refused = as_reader("add", scans / "asked/writer-c.png")
            assert (refused.returncode, "read-only" in refused.stderr) == (5, True)
        finally:
            subprocess.run(["chmod", "-R", "u+w", kept], check=True)


def test_a_read_only_archive_can_be_restored(folder, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    source = Stores.read_only_in(folder, scratch)
    with closing(source.catalogue), Archive(tmp_path / "new") as new:
        assert backup.restore(source, new.stores) == (6, [])
        assert (len(new.references()), new.check(deep=True)) == (6, [])
