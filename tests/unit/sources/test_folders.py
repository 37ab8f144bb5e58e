import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.unit.sources.samples import entries, fetched, left_out, scan, sources, write, writers
from whosehand import settings
from whosehand.errors import PageFailed, UnusableInput
from whosehand.sources.folders.folder import natural_order
from whosehand.sources.gather import gather


def test_pages_come_in_the_order_named_then_in_natural_order():
    names = ["v/1r.tif", "v/1v.tif", "v/2r.tif", "v/2r-detail.tif", "v/3/1.tif", "v/10r.tif", "v/a.tif", "v/B.tif"]
    write(*reversed(names), "z.png")
    assert sources("z.png", Path("v")) == ["z.png", *names]


@given(st.lists(st.tuples(st.integers(0, 10**6), st.sampled_from("rv")), unique=True), st.integers(0, 4))
def test_folios_sort_by_number_then_side_however_they_are_padded(folios, digits):
    def names(folios):
        return [f"f{number:0{digits}}{side}.tif" for number, side in folios]

    assert natural_order(names(folios)) == names(sorted(folios))


@pytest.mark.parametrize(("typed", "source"), [("v", "v/1.png"), ("v/", "v/1.png"), ("./v", "./v/1.png")])
def test_the_source_starts_as_the_user_typed_it(typed, source):
    write("v/1.png")
    (found,) = gather([typed]).found
    assert (found.entry.source, found.path, fetched(found)) == (source, Path("v/1.png"), scan("v/1.png"))


def test_every_file_is_an_entry_or_left_out_with_its_reason():
    sidecars = ["v/._p1.tif", "v/.DS_Store", "v/Thumbs.db"]
    others = {"v/empty.tif": "", "v/notes.txt": "notes", "v/pages.csv": "file\np1.tif\n", "v/more.7z": "7z"}
    write("v/p1.tif", "v/0002", "v/.cache/p1.png", "v/@eaDir/p1.jpg", *sidecars, others=others)
    assert sources("v") == ["v/0002", "v/empty.tif", "v/p1.tif"]
    reasons = left_out("v")
    assert set(reasons) == {*sidecars, "v/notes.txt", "v/pages.csv", "v/more.7z", "v/.cache", "v/@eaDir"}
    assert all("sidecar" in reasons[name] for name in sidecars)
    assert "list" in reasons["v/pages.csv"]
    assert "Unpack" in reasons["v/more.7z"]


def test_a_file_that_is_named_is_an_entry_whatever_it_holds():
    write(others={"notes.txt": "notes", "._p1.tif": ""})
    assert sources("notes.txt", "._p1.tif") == ["notes.txt", "._p1.tif"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nowhere", "nowhere does not exist"),
        ("", "does not exist"),
        ("n" * 5000, "does not exist"),
        ("empty", "empty holds no scans"),
        ("notes", "notes/a.txt was left out: It is not an image"),
        ("list.xls", "Save it as xlsx"),
        ("ftp://127.0.0.1/scans", "begin with http"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_source_says_why(name, message):
    write("good.png", others={"notes/a.txt": "a", "list.xls": "old"})
    Path("empty").mkdir()
    with pytest.raises(UnusableInput, match=message):
        gather(["good.png", name])


def test_first_level_subfolders_are_the_writers():
    write("k/writer-a/1.png", "k/writer-a/letter/2.png", "k/e\u0301/1.png", "k/stray.png")
    assert writers("k") == ["é", "writer-a", "writer-a"]
    assert "no writer" in left_out("k", known=True)["k/stray.png"]
    assert {entry.writer for entry in entries("k")} == {None}


def test_references_without_any_writer_say_how_to_lay_them_out():
    write("k/1.png")
    with pytest.raises(UnusableInput, match="subfolder with the writer's name"):
        gather(["k"], known=True)


def test_links_are_followed_but_never_to_one_folder_twice():
    write("v/b/1.png", "elsewhere/2.png", "outside.png")
    links = {"a": "b", "c": "../elsewhere", "d": "../elsewhere", "b/up": "..", "top": "..", "self": "self"}
    for name, target in {**links, "3.png": "../outside.png", "4.png": "gone.png"}.items():
        Path("v", name).symlink_to(target)
    assert sources("v") == ["v/3.png", "v/4.png", "v/b/1.png", "v/c/2.png"]
    assert "leads nowhere" in entries("v")[1].failure
    assert set(left_out("v")) == {"v/a", "v/d", "v/b/up", "v/top", "v/self"}


def test_a_folder_that_cannot_be_listed_fails_by_name(monkeypatch):
    write("v/1.png", "v/locked/2.png")
    scandir = os.scandir

    def refusing(path):  # rights alone would not stop a test that is run by root
        if path.name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    good, locked = entries("v")
    assert (good.failure, locked.source) == (None, "v/locked")
    assert "Permission denied" in locked.failure


def test_a_pipe_is_never_opened():
    write("v/1.png")
    os.mkfifo("v/pipe")
    assert "pipe" in left_out("v")["v/pipe"]


def test_names_that_are_not_utf8_stay_apart():
    Path("v").mkdir()
    for byte in (b"\xe8", b"\xe9"):
        Path(os.fsdecode(b"v/" + byte + b".png")).write_bytes(byte)
    assert [(f.entry.source, fetched(f)) for f in gather(["v"]).found] == [
        ("v/\\xe8.png", b"\xe8"),
        ("v/\\xe9.png", b"\xe9"),
    ]


def test_a_scan_that_is_too_large_or_has_gone_fails_alone(monkeypatch):
    monkeypatch.setattr(settings, "MAX_SCAN_BYTES", 2**20)
    write("v/gone.png", others={"v/big.png": bytes(2**20 + 1)})
    big, gone = gather(["v"]).found
    gone.path.unlink()
    assert "limit of 1 MiB" in big.entry.failure
    with pytest.raises(PageFailed, match="No such file"):
        fetched(gone)


def test_a_folder_needs_no_heavy_library():
    write("v/1.png")
    script = "import sys; from whosehand.sources.gather import gather; gather(['v']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "lxml", "openpyxl", "httpx", "minio", "PIL"} & set(modules)


def test_a_real_folder_and_its_list_give_the_same_references(data):
    by_folder, by_list = (entries(data / "archive" / name, known=True) for name in ("", "pages.csv"))
    assert len(by_folder) == 129
    assert {(e.source, e.writer) for e in by_folder} == {(e.source, e.writer) for e in by_list}
