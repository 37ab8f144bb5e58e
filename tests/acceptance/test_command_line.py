import json
import os
import pty
import subprocess
import sys

import openpyxl
import pytest
from PIL import Image

from tests.conftest import ROOT
from tests.pages import COMMAND, page, rows, save, whosehand
from whosehand.synthetic.pages import write_page


def test_the_demo_gives_the_answers_that_the_examples_promise():
    done = whosehand("identify", "questioned", "--known", "known", "--format", "csv", cwd=ROOT / "examples")
    assert done.returncode == 0
    assert done.stdout.splitlines()[0] == "id,source,page,verdict,writer,nearest,confidence,reason,turned"
    assert [(row["id"], row["verdict"], row["writer"]) for row in rows(done)] == [
        ("questioned/blank.png", "too_little_writing", ""),
        ("questioned/letter-1.png", "identified", "writer-a"),
        ("questioned/letter-2.png", "identified", "writer-b"),
        ("questioned/letter-3.png", "identified", "writer-c"),
        ("questioned/letter-4.png", "identified", "writer-d"),
        ("questioned/stranger.png", "unknown", ""),
    ]
    assert "6 pages = 4 identified + 1 unknown + 1 too little writing + 0 failed" in done.stderr


def test_help_imports_no_numpy():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    assert "identify" in done.stdout
    assert "click" in done.stderr
    assert "numpy" not in done.stderr


def test_a_bad_file_and_a_missing_one_cost_a_row_each_and_nothing_is_kept(scans, tmp_path):
    listed = tmp_path / "list.csv"
    listed.write_text(f"file,id\n{scans}/asked/broken.png,one\ngone.png,two\n{scans}/asked/writer-b.png,0012\n")
    (scratch := tmp_path / "scratch").mkdir()
    done = whosehand("identify", listed, "--known", scans / "known", "--format", "json", env={"TMPDIR": str(scratch)})
    answers = json.loads(done.stdout)
    assert done.returncode == 4
    assert [(row["id"], row["verdict"] == "failed") for row in answers] == [
        ("one", True),
        ("two", True),
        ("0012", False),
    ]
    assert "gone.png" in answers[1]["reason"]
    assert answers[2]["nearest"] == "writer-b"
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ("identify {empty} --known {scans}/known", 3, "empty"),
        ("identify {scans}/asked --known {scans}/asked", 3, "subfolder"),
        ("identify {scans}/nowhere --known {scans}/known", 3, "nowhere"),
        ("identify {scans}/asked", 2, "--known"),
        ("identify {scans}/asked --archive {empty}", 3, "no archive"),
        ("identify {scans}/asked --known {scans}/known --variant paper", 2, "--method patterns"),
        ("identify {scans}/asked --known {scans}/known --region 1,2,3", 2, "four numbers"),
        ("similar {scans}/asked --top 0", 2, "top"),
        ("add {scans}/asked --archive {empty} --server http://127.0.0.1:1", 2, "not both"),
        ("add {scans}/asked --archive {scans}/asked/blank.png", 5, "archive folder"),
        ("jobs", 2, "--archive"),
        ("identify {scans}/asked --known {scans}/known --report {empty}/gone/report.html", 2, "not a folder"),
        ("export -o {scans}/asked/blank.png/out.csv", 2, "not a folder"),
        ("evaluate {scans}/known --plot {empty}/plot.gif", 2, ".png or .svg"),
    ],
)
def test_unusable_input_gets_a_message_and_an_exit_code(scans, tmp_path, arguments, code, said):
    (empty := tmp_path / "empty").mkdir()
    done = whosehand(*arguments.format(scans=scans, empty=empty).split())
    assert (done.returncode, done.stdout) == (code, "")
    assert said in done.stderr


def test_a_terminal_gets_a_progress_bar_and_names_cannot_drive_it(scans, tmp_path):
    scan = save(tmp_path / "[red]\x1b[2J.png", page(1, 3))
    ours, theirs = pty.openpty()
    command = [*COMMAND, "add", scan]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        drawn = b""
        try:
            while chunk := os.read(ours, 4096):
                drawn += chunk
        except OSError:  # how a terminal ends on Linux
            os.close(ours)
        table = process.stdout.read().decode()
    assert b"Reading pages" in drawn
    assert "[red] [2J.png" in table


def test_an_archive_from_enrolment_to_erasure(scans, tmp_path):
    env = {"WHOSEHAND_ARCHIVE": str(tmp_path / "archive"), "WHOSEHAND_PERSON": "reviewer"}

    def run(*arguments):
        return whosehand(*arguments, "--format", "csv", cwd=scans, env=env)

    assert {row["verdict"] for row in rows(run("enrol", "known"))} == {"enrolled"}
    job = run("identify", "asked", "--no-wait").stdout.strip()
    followed = run("jobs", "follow", job)
    assert followed.returncode == 4
    assert followed.stdout == whosehand("identify", "asked", "--known", "known", "--format", "csv", cwd=scans).stdout

    assert run("decide", "name", "asked/writer-a.png", "--writer", "=1+1", "--reference").returncode == 0
    assert len(rows(run("writers"))) == 4
    assert whosehand("export", "-o", tmp_path / "out.xlsx", env=env).returncode == 0
    header, *lines = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    named = dict(zip(header, lines[2], strict=True))
    assert (named["id"], named["writer"], named["person"]) == ("asked/writer-a.png", "=1+1", "reviewer")

    assert [row["id"] for row in rows(run("remove", "asked/writer-a.png"))] == ["asked/writer-a.png"]
    assert len(rows(run("export"))) == 4
    assert run("check").returncode == 0


@pytest.fixture(scope="module")
def answered(scans, tmp_path_factory):
    """The environment for an archive that has answered for a scan whose name is in Latin-1, and that scan."""
    folder = tmp_path_factory.mktemp("answered")
    scan = save(folder / os.fsdecode(b"caf\xe9.png"), page(1, 3))
    env = {"WHOSEHAND_ARCHIVE": str(folder / "archive"), "WHOSEHAND_PERSON": "Ōe"}
    assert whosehand("identify", scan, "--known", scans / "known", "--workers", 1, env=env).returncode == 0
    return env, scan


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have neither such names nor /dev/full")
class TestOrdinaryMistakes:
    def test_a_name_that_is_not_utf_8_can_be_typed_and_any_name_shown(self, answered):
        env, scan = answered
        done = whosehand("decide", "confirm", scan, env=env | {"PYTHONIOENCODING": "latin-1"})
        assert (done.returncode, "\\u014ce" in done.stdout) == (0, True)
        assert whosehand("remove", f"{scan}x", env=env).returncode == 3

    def test_a_closed_pipe_and_a_full_disk_are_not_our_fault(self, answered):
        def export(out):
            done = subprocess.run(
                [*COMMAND, "export"], stdout=out, stderr=subprocess.PIPE, env=os.environ | answered[0]
            )
            os.close(out)
            return done.returncode, done.stderr.partition(b".")[0]

        reader, writer = os.pipe()
        os.close(reader)
        assert export(writer) == (141, b"")
        assert export(os.open("/dev/full", os.O_WRONLY)) == (5, b"Error: No space left on device")

    def test_an_output_that_is_a_link_or_a_pipe_stays_one(self, answered, tmp_path):
        (link := tmp_path / "link.csv").symlink_to(tmp_path / "real.csv")
        os.mkfifo(pipe := tmp_path / "pipe")
        reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        assert [whosehand("export", "-o", path, env=answered[0]).returncode for path in (link, pipe)] == [0, 0]
        assert os.read(reader, 2**16) == (tmp_path / "real.csv").read_bytes() != b""
        os.close(reader)


def test_evaluate_reports_figures_and_draws_their_reliability(scans, tmp_path):
    done = whosehand("evaluate", scans / "known", "--format", "csv", "--plot", tmp_path / "plot.png")
    firsts = [row for row in rows(done) if row["figure"] == "top1"]
    assert {float(row["value"]) for row in firsts} == {1.0}
    assert sorted(int(row["pages"]) for row in firsts) == [3, 6, 6]
    assert Image.open(tmp_path / "plot.png").format == "PNG"


@pytest.mark.parametrize("method", ["strokes", "patterns", "words"])
def test_show_draws_what_each_method_saw(scans, tmp_path, method):
    assert (
        whosehand("show", scans / "asked/writer-a.png", "--method", method, "-o", tmp_path / "seen.png").returncode == 0
    )
    picture = Image.open(tmp_path / "seen.png")
    colours = {colour for _, colour in picture.getcolors(2**24)}
    assert (0, 70, 170) in colours
    assert ((215, 60, 0) in colours) == (method != "strokes")
    legend = picture.width * 110 // 2000
    assert (picture.height > page(1, 3).shape[0] + legend) == (method == "patterns")


def test_show_gives_each_words_probabilities(tmp_path):
    text = "the quick brown fox jumps over the lazy dog and then runs far away"
    for writer in (1, 2):
        save(tmp_path / f"known/writer-{writer}/1.png", write_page(writer, 1, text=text))
    asked = save(tmp_path / "asked.png", write_page(2, 2, text=text))
    options = "--method", "words", "--known", tmp_path / "known", "--format", "csv"
    chances = rows(whosehand("show", asked, *options, "-o", tmp_path / "seen.png"))
    assert sum(float(row["probability"]) for row in chances[:2]) == pytest.approx(1, abs=0.01)
    assert [row["writer"] for row in chances[::2]].count("writer-2") > len(chances) / 4


def test_many_files_without_a_row_are_counted_and_listed_on_request(scans, tmp_path):
    for number in range(30):
        (tmp_path / f"{number}.png").write_bytes((scans / "known/writer-a/1.png").read_bytes())
    (tmp_path / "list.csv").write_text("file\n0.png\n")
    said = whosehand("add", tmp_path / "list.csv").stderr
    assert said.count("Left out") == 1
    assert "Left out: 29 files, such as" in said
    assert "with --dry-run lists them all" in said
    assert whosehand("add", tmp_path / "list.csv", "--dry-run").stdout.count("without a row") == 29
