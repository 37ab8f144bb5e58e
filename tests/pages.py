"""Synthetic pages on disk, and the command line as a user runs it."""

import csv
import io
import os
import subprocess
import sys
from functools import cache

from PIL import Image

from whosehand.synthetic.pages import blank_page, write_page

COMMAND = [sys.executable, "-m", "whosehand_services"]
WRITERS = {"writer-a": 1, "writer-b": 2, "writer-c": 3}
PASSAGE = "these are the words that every clerk had to copy out before being given his desk and pen " * 3


@cache
def page(writer, seed, text=None):
    return write_page(writer, seed, lines=10, text=text)


def save(path, *pages):
    """Write one or more grey pages to a file, and return its path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    first, *more = map(Image.fromarray, pages)
    first.save(path, **({"save_all": True, "append_images": more} if more else {}))
    return path


def rot(path):
    """Spoil a file as a failing disk would, leaving its size and date."""
    status = path.stat()
    path.write_bytes(bytes(status.st_size))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def lay_out(folder, text=None):
    """`known/` with two pages by each writer, and `asked/` with one more by each, a blank and a broken file."""
    for name, writer in WRITERS.items():
        for seed in (1, 2):
            save(folder / "known" / name / f"{seed}.png", page(writer, seed, text))
        save(folder / "asked" / f"{name}.png", page(writer, 3, text))
    save(folder / "asked" / "blank.png", blank_page(1))
    (folder / "asked" / "broken.png").write_bytes((folder / "asked" / "writer-a.png").read_bytes()[:5000])
    return folder


def whosehand(*arguments, cwd=None, env=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, env=os.environ | (env or {})
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def rows(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def comparable(records):
    """Records without the fields that differ from one run to the next."""
    return [record.model_dump(exclude={"job", "date"}) for record in records]
