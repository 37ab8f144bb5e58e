"""What an archivist does at a desk, with nothing but the installed package.

These run with the other tests, and `.ci/windows` runs them again in Windows Python under Wine.
"""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import httpx
import pytest
from openpyxl import load_workbook
from PIL import Image

EXAMPLES = Path(__file__).parents[2] / "examples"
COMMAND = [sys.executable, "-m", "whosehand_services"]


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    """A working folder with the examples in it. Afterwards no temporary copy of a scan may be left."""
    folder, scratch = tmp_path / "Müller's desk", Path(tempfile.mkdtemp(dir=tmp_path))
    shutil.copytree(EXAMPLES, folder, copy_function=shutil.copyfile)  # Wine 8 lacks what copy2 calls
    monkeypatch.chdir(folder)
    for name in ("TMPDIR", "TEMP", "TMP"):
        monkeypatch.setenv(name, str(scratch))
    yield folder
    assert list(scratch.glob("whosehand-*")) == []


def whosehand(*arguments, code=0, env=None):
    """What a command prints. Files take it: a pipe would be held open by the desktop process that Wine may start."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        command, env = [*COMMAND, *map(str, arguments)], os.environ | (env or {})
        done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=out, stderr=errors, env=env)
        for file in (out, errors):
            file.seek(0)
        done.stdout, done.stderr = out.read(), errors.read()
    assert done.returncode == code, done.stderr.decode(errors="replace")
    return done


def rows(*arguments, **options):
    return list(csv.DictReader(io.StringIO(whosehand(*arguments, "--format", "csv", **options).stdout.decode())))


def test_the_demo():
    assert {row["id"].rpartition("/")[2]: (row["verdict"], row["writer"]) for row in rows("demo")} == {
        "blank.png": ("too_little_writing", ""),
        **{f"letter-{n}.png": ("identified", f"writer-{name}") for n, name in enumerate("abcd", 1)},
        "stranger.png": ("unknown", ""),
    }


def test_a_zip_file_and_a_list_with_the_systems_own_paths(desk):
    with zipfile.ZipFile("known.zip", "w") as packed:
        for scan in Path("known").rglob("page-1.png"):
            packed.write(scan)
    pages = [Image.open(f"questioned/letter-{n}.png").convert("L") for n in (3, 4)]
    pages[0].save("volume.pdf", save_all=True, append_images=pages[1:], resolution=300, quality=95)
    files = Path("questioned", "letter-1.png"), desk / "questioned" / "letter-2.png", "volume.pdf"
    Path("list.txt").write_text("file\tnote\n" + "".join(f"{file}\tдело\n" for file in files), encoding="utf-16")
    found = rows("identify", desk / "list.txt", "--known", "known.zip", "--workers", 1)
    assert [row["nearest"] for row in found] == [f"writer-{name}" for name in "abcd"]
    plan = json.loads(whosehand("identify", "list.txt", "--dry-run", "--format", "json").stdout)
    assert plan["pages"] == 4


def test_an_archive_with_a_decision_and_an_export():
    archive, scan = ("--archive", "my archive"), Path("questioned", "stranger.png")
    rows("identify", scan, "--known", "known", "--report", "report.html", *archive)
    assert "stranger.png" in Path("report.html").read_text(encoding="utf-8")
    whosehand("decide", "name", scan, "--writer", "Dvořák", "--by", "a reader", *archive)
    whosehand("export", "-o", "answers.xlsx", *archive)
    header, row = load_workbook("answers.xlsx").active.values
    assert {"id": "questioned/stranger.png", "writer": "Dvořák"}.items() <= dict(zip(header, row, strict=True)).items()
    whosehand("check", *archive)


def test_serving_an_archive():
    pages = [Image.open(f"known/writer-{name}/page-1.png").convert("L") for name in "ab"]
    pages[0].save("volume.tif", save_all=True, append_images=pages[1:])
    command = [*COMMAND, "serve", "--archive", "served", "--port", "0", "--workers", "1"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as server:
        try:
            env = dict(server.stdout.readline().strip().split("=", 1) for _ in range(2))
            assert [row["verdict"] for row in rows("add", "volume.tif", env=env)] == ["added", "added"]
            with httpx.Client(base_url=env["WHOSEHAND_SERVER"], trust_env=False, follow_redirects=True) as browser:
                csrf = re.search(r'name="csrf" value="(\w+)"', browser.get("/sign-in").text)[1]
                home = browser.post("/sign-in", data={"csrf": csrf, "person": "a", "token": env["WHOSEHAND_TOKEN"]})
                script = browser.get(re.search(r'src="([^"]+\.js)"', home.text)[1])
                assert script.headers["Content-Type"].startswith("text/javascript")
            whosehand("remove", "volume.tif#1", "volume.tif#2", env=env)
            deadline = time.monotonic() + 60  # on Windows it goes once the worker has closed it
            while any(path.is_file() for path in Path("served/blobs/scans").rglob("*")):
                assert time.monotonic() < deadline
                time.sleep(0.1)
        finally:
            server.terminate()


if sys.platform == "win32":

    @pytest.mark.parametrize("command", ["up", "worker", "flower", "backup copy", "restore copy", "serve --port 0"])
    def test_a_cluster_command_says_what_to_do(command):
        assert b"serve --archive DIR" in whosehand(*command.split(), code=2).stderr

    def test_a_stored_file_can_be_replaced_while_it_is_read():
        from whosehand.blobs.folder import FolderStore

        store = FolderStore(Path("blobs").absolute())
        store.put("scans/a", io.BytesIO(b"old"), 3)
        with store.open("scans/a") as old:
            store.put("scans/a", io.BytesIO(b"new"), 3)
            assert old.read() == b"old"
        with store.open("scans/a") as new:
            assert new.read() == b"new"
