"""Makes a small archive of synthetic pages with a released whosehand, and keeps it with what that release said of it.

Run it once for each release, with that release installed: `python tests/upgrades/make_archive.py FILE.zip`.
"""

import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import numpy as np
from PIL import Image

from whosehand import Archive, Choice
from whosehand.catalogue import tasks
from whosehand.pipeline.execute import Executor
from whosehand.records.entries import Region
from whosehand.stores import Stores
from whosehand.synthetic.pages import write_page, write_words

WRITERS = {"writer-a": 1, "writer-b": 2, "Çelebi": 3}
WORDS = "dear brother your letter came this morning"


def save(name, *pages):
    """Sixteen greys keep the files small."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    first, *more = (Image.fromarray(np.uint8(page // 16 * 17)) for page in pages)
    first.save(name, **({"save_all": True, "append_images": more, "compression": "tiff_deflate"} if more else {}))


def page(writer, seed):
    grey = write_page(writer, seed, lines=9, width=900)
    return np.where(grey > np.median(grey) - 30, 255, grey)  # the paper's grain would be most of the file


def write_scans():
    for name, writer in WRITERS.items():
        for seed in (1, 2):
            save(f"known/{name}/{seed}.png", page(writer, seed))
    save("asked/a.png", page(1, 3))
    save("asked/b.png", page(2, 3))
    save("asked/stranger.png", page(9, 3))
    save("asked/blank.png", np.full((400, 400), 255))
    Path("asked/broken.png").write_bytes(Path("asked/a.png").read_bytes()[:2000])
    save("volume.tif", page(3, 4), np.vstack([page(3, 5), page(7, 5)]), page(7, 6))
    save("late.png", page(2, 7))
    save("erased.png", page(5, 1))
    Path("list.csv").write_text("file,id,document,shelfmark\nasked/a.png,0012,letter 1,MS 7/ä\ngone.png,0013,,\n")
    for name, writer, seed in (("words/writer-a/1", 1, 1), ("words/writer-b/1", 2, 1), ("words-asked", 2, 2)):
        save(f"{name}.png", write_words(writer, seed, text=WORDS).grey)


def command(*arguments):
    line = [sys.executable, "-m", "whosehand_services", *arguments, "--archive", "archive"]
    return subprocess.run(line, check=True, capture_output=True, text=True).stdout.strip()


def fill(archive):
    archive.enrol("known")
    archive.identify("asked")
    archive.identify("list.csv")
    archive.identify("asked/b.png", region=Region(x=0, y=0, width=900, height=420))
    archive.identify("words-asked.png", "words", method="patterns")
    archive.identify("words-asked.png", "words", method="words")
    archive.add(["volume.tif", "erased.png"])
    archive.similar("asked/a.png", top=3)
    archive.changes("volume.tif")
    archive.compare("asked/a.png", "known/writer-a/1.png")
    archive.evaluate("known")
    archive.audit()
    hand = {row.id: row.hand for row in archive.group(["known", "asked", "volume.tif"])}
    archive.remove("erased.png")

    def decide(action, **about):
        return archive.decide(Choice(action=action, person="tester", **about))

    decide("confirm", pages=["asked/b.png"], reference=True)
    decide("name", pages=["asked/stranger.png"], writer="writer-z")
    decide("reject", pages=["words-asked.png"], writer="writer-b")
    archive.undo(decide("name", pages=["asked/a.png"], writer="a mistake").id, "second tester")
    decide("name", hands=[hand["known/writer-a/1.png"]], writer="writer-a")
    decide("merge", hands=[hand["known/writer-b/1.png"], hand["asked/stranger.png"]])
    decide("split", pages=["known/Çelebi/2.png"])


def leave_jobs_unfinished():
    """One job is cancelled, one is stopped as it is about to score, and one before its first task."""
    command("jobs", "cancel", command("add", "late.png", "--no-wait"))
    scoring = command("identify", "known/writer-a/1.png", "late.png", "--no-wait")
    stores = Stores.in_folder(Path("archive").absolute())
    while True:
        with stores.catalogue.reading() as connection:
            (task,) = tasks.ready(connection, scoring, 1)
        if task.step == "score_pages":
            break
        Executor(stores).execute(task.id)
    stores.catalogue.close()
    command("identify", "late.png", "--no-wait")


def describe(archive):
    def dumped(records):
        return [record.model_dump(mode="json") for record in records]

    jobs = [archive.job(job.id) for job in archive.jobs()]
    archive.export(exported := io.BytesIO(), "csv")
    return {
        "jobs": dumped(jobs),
        "rows": {job.id: dumped(archive.rows(job)) for job in jobs if job.state != "running"},
        "export": exported.getvalue().decode("utf-8-sig"),
        **{name: dumped(getattr(archive, name)()) for name in ("decisions", "writers", "references", "hands")},
    }


def main(target):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_scans()
        with Archive("archive", workers=1) as archive:
            fill(archive)
        leave_jobs_unfinished()
        token = command("tokens", "create", "fixture").removeprefix("WHOSEHAND_TOKEN=")
        with Archive("archive", workers=1) as archive:
            said = describe(archive) | {"token": token}
        with closing(sqlite3.connect("archive/catalogue.sqlite")) as catalogue:
            catalogue.execute("VACUUM")
        shutil.rmtree("archive/locks", ignore_errors=True)
        Path("archive/said.json").write_text(json.dumps(said, ensure_ascii=False, indent=1), encoding="utf-8")
        shutil.make_archive(os.fspath(target.with_suffix("")), "zip", "archive")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
