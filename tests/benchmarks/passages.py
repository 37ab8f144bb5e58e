"""Passages and `find` on real scans: `python -m tests.benchmarks.passages`.

A pasted page flatters: its note is level, whole, clean, and apart from the text.
"""

import csv
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from tests.benchmarks.labelled import first_and_rest, held_back, pages_of, read
from tests.benchmarks.pasted import PLACES, SCALE, Sheet, overlap, paste
from tests.benchmarks.signed_sets import run_parts
from tests.conftest import DATA
from whosehand import Archive
from whosehand.catalogue import signatures
from whosehand.errors import TooLittleWriting
from whosehand.methods.protocol import BOXES, Page
from whosehand.methods.strokes.method import Strokes
from whosehand.methods.strokes.passages import find_passages
from whosehand.questions import PASSAGES

CHANGES = {"f22r.jpg": 570, "f30r.jpg": 1100}
"""The top of the line in which the second scribe takes over, in pixels. It is model-labelled, from the two pages."""
LINE = 62


def boxes_of(grey):
    try:
        return find_passages(Page(grey))[BOXES].tolist()
    except TooLittleWriting:
        return []


def box_of(row):
    return row.x, row.y, row.width, row.height


def chosen(sets, name):
    pages = pages_of(DATA / name)
    return [page for page in pages if sets.writers == "all" or held_back(page.writer) == (sets.writers == "held-back")]


def share(hits, pages):
    """Give a share, and the same for the pages of the writers who were out of sight while settings were chosen."""
    hits, unseen = np.array(hits), np.array([held_back(page.writer) for page in pages])
    return f"{hits.sum()} of {len(hits)} ({hits.mean():.0%}; held back, {hits[unseen].sum()} of {unseen.sum()})"


def listed(path, pages):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("file", "writer"), *((page.path.resolve(), page.writer) for page in pages)])
    return path


def pasted_pages(hosts, sources, relative=False):
    """Yield each host with two lines of a source by another writer, their box, and that source."""
    rng = np.random.default_rng(0)
    order = rng.permutation(len(sources)).tolist()
    for index, host in enumerate(hosts):
        sheet = Sheet(read(host.path))
        for source in (sources[at] for at in order[index:] + order[:index] if sources[at].writer != host.writer):
            if (note := (other := Sheet(read(source.path))).lines()) is not None:
                zoom = SCALE * (sheet.size / other.size if relative else 1)
                yield *paste(sheet, note, zoom, PLACES[index % 3], rng), source
                break


def pasted_iam(sets):
    """Each writer's first page is enrolled. Their second page holds a note from another writer's second page."""
    known, hosts = first_and_rest(chosen(sets, "iam"))
    with tempfile.TemporaryDirectory() as folder, Archive(Path(folder, "archive"), workers=1) as archive:
        truth = {}
        for index, (grey, box, source) in enumerate(pasted_pages(hosts, hosts)):
            cv2.imwrite(path := f"{folder}/{index}.png", grey)
            truth[path] = box, source.writer
        rows = archive.passages(list(truth), listed(Path(folder, "known.csv"), known))
        notes = {row.id: row for row in rows if (row.passage or 0) > 1 and overlap(box_of(row), truth[row.id][0]) > 0.5}
        print("iam, boxed:", share([path in notes for path in truth], hosts))
        names = [(notes[path].writer if path in notes else None, writer) for path, (_, writer) in truth.items()]
        print("named rightly:", share([given == true for given, true in names], hosts))
        print("named wrongly:", share([given not in (None, true) for given, true in names], hosts))
        first = {row.id: row.writer for row in rows if row.passage == 1}
        print("main hand named:", share([first.get(p) == h.writer for p, h in zip(truth, hosts, strict=True)], hosts))
        own_page = dict(zip((host.writer for host in hosts), truth, strict=True))
        firsts = []
        for _, writer in truth.values():  # the writer's own page is a right answer too, and is passed over
            best = next(
                row for row in archive.find(writer=writer, top=2) if (row.id, row.passage) != (own_page[writer], 1)
            )
            box, by = truth.get(best.id, (None, None))
            firsts.append(by == writer and overlap(box_of(best), box) > 0.5)
        print(f"first in find, among {len(rows) + len(known) - 2} places:", share(firsts, hosts))


def own_lines(sets):
    """The control: the same pasting, of lines from the writer's own other page."""
    known, hosts = first_and_rest(chosen(sets, "iam"))
    rng, split, used = np.random.default_rng(0), [], []
    for index, (source, host) in enumerate(zip(known, hosts, strict=True)):
        if (note := Sheet(read(source.path)).lines()) is not None:
            split.append(len(boxes_of(paste(Sheet(read(host.path)), note, SCALE, PLACES[index % 3], rng)[0])) > 1)
            used.append(host)
    print("iam, split by the writer's own lines:", share(split, used))


def pasted_archive(sets):
    """The note is scaled to 0.8 of the size of its host's writing, since the scans differ in resolution."""
    hosts = chosen(sets, "archive")
    found = [
        any(overlap(box, true) > 0.5 for box in boxes_of(grey)[1:])
        for grey, true, _ in pasted_pages(hosts, hosts, True)
    ]
    print("archive, boxed:", share(found, hosts))


def one_hand(sets):
    for name in ("iam", "versos"):
        counts = {page: count for page in chosen(sets, name) if (count := len(boxes_of(read(page.path))))}
        print(f"{name}, split:", share([count > 1 for count in counts.values()], list(counts)))


def main_hand(sets):
    """A page's own verdict, where the last third of its lines are another enrolled writer's."""
    known, hosts = first_and_rest(chosen(sets, "iam"))
    with tempfile.TemporaryDirectory() as folder, Archive(workers=1) as archive:
        for index, pair in enumerate(zip(hosts, hosts[7:] + hosts[:7], strict=True)):
            upper, lower = (read(page.path) for page in pair)
            parts = upper[: len(upper) * 2 // 3], lower[len(lower) * 2 // 3 :]
            width = min(part.shape[1] for part in parts)
            cv2.imwrite(f"{folder}/{index}.png", np.vstack([part[:, :width] for part in parts]))
        paths = [f"{folder}/{index}.png" for index in range(len(hosts))]
        rows = archive.identify(paths, listed(Path(folder, "known.csv"), known))
    pairs = [(row.writer, host.writer) for row, host in zip(rows, hosts, strict=True)]
    print("iam, two hands, named as the upper one:", share([given == true for given, true in pairs], hosts))
    print("as another:", share([given not in (None, true) for given, true in pairs], hosts))


@cache
def glosses():
    with (DATA / "volume" / "glosses.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["other_hand"] == "yes"]
    outlines = (np.array(row["polygon"].split(), np.int32).reshape(-1, 2) for row in rows)
    return [
        (Path(row["file"]).name, row["kind"], cv2.boundingRect(each)) for row, each in zip(rows, outlines, strict=True)
    ]


def lies_in(box, other):
    """The share of a box that lies in another."""
    shared = overlap(box, other) * (box[2] * box[3] + other[2] * other[3]) / (1 + overlap(box, other))
    return shared / (box[2] * box[3])


def volume(_):
    """A gloss's box holds much blank paper. So a passage boxes it if it lies mostly inside, and fills 15% of it."""
    with Archive(workers=1) as archive:
        paths = [page.path for page in pages_of(DATA / "volume")]
        rows, changes = archive.passages(paths), archive.changes(paths)
    others = [(Path(row.id).name, box_of(row)) for row in rows if (row.passage or 0) > 1]
    for row in changes:
        name = Path(row.id).name
        if row.change or row.change_at or name in CHANGES:
            at = row.change_at and f"from y = {row.change_at.y:.0f}"
            miss = f", {(row.change_at.y - CHANGES[name]) / LINE:+.1f} lines off" if at and name in CHANGES else ""
            print(f"{name}: {row.hand}, change {row.change}, within the page {at}{miss}")
    for kind in ("in the margin", "between the lines"):
        boxes = [(true, [box for page, box in others if page == name]) for name, its, true in glosses() if its == kind]
        inside = sum(
            any(lies_in(box, true) > 0.5 and lies_in(true, box) > 0.15 for box in found) for true, found in boxes
        )
        best = np.array([max((overlap(box, true) for box in found), default=0) for true, found in boxes])
        print(
            f"glosses {kind}: {inside} of {len(boxes)} boxed; "
            f"overlap above 0.3 for {(best > 0.3).sum()}, above 0.5 for {(best > 0.5).sum()}"
        )
    print(f"{len(others)} lesser passages on {len({name for name, _ in others})} of {len(paths)} pages")
    print("main hands:", "".join(row.hand.split()[-1] for row in rows if row.passage == 1))


def interlinear(_):
    """Glosses between the lines, given by their published boxes. Those of one page and hand are one document."""
    with (DATA / "volume" / "glosses.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["kind"] == "between the lines" and row["hand"] in ("A", "B")]
    documents = Counter((row["file"], row["hand"]) for row in rows)
    pages = sorted({file for file, _ in documents})
    with tempfile.TemporaryDirectory() as folder, Archive(workers=1) as archive:
        for name, own in (("known", pages[::2]), ("asked", pages[1::2])):
            with Path(folder, f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                table = csv.writer(file)
                table.writerow(("file", "writer", "document", "x", "y", "width", "height"))
                for row in (row for row in rows if row["file"] in own and documents[row["file"], row["hand"]] >= 8):
                    box = cv2.boundingRect(np.array(row["polygon"].split(), np.int32).reshape(-1, 2))
                    table.writerow(
                        ((DATA / "volume" / row["file"]).resolve(), row["hand"], row["file"] + row["hand"], *box)
                    )
        found = archive.identify(Path(folder, "asked.csv"), Path(folder, "known.csv"), by="document")
    alone = [page.nearest == row.id[-1] for row in found for page in row.pages]
    print(f"{len(alone)} glosses, of which {np.mean(alone):.0%} are nearest to their own hand, of two;", end=" ")
    print(f"pooled as {len(found)} documents:", Counter((row.id[-1], row.nearest, row.verdict) for row in found))


def cost(_):
    """The CPU time of both commands, with all their processes, and what is stored of each page."""
    known, asked = first_and_rest(pages_of(DATA / "archive"))
    with tempfile.TemporaryDirectory() as folder:
        lists = listed(Path(folder, "asked.csv"), known + asked), "--known", listed(Path(folder, "known.csv"), known)
        seconds = {}
        for kind in ("identify", "passages"):
            command = [Path(sys.executable).with_name("whosehand"), kind, *lists, "--archive", Path(folder, kind)]
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run([*command, "--workers", "1"], check=True, capture_output=True)
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            seconds[kind] = (sum(after[:2]) - sum(before[:2])) / len(known + asked)
        print({kind: f"{1000 * each:.0f} ms" for kind, each in seconds.items()}, end=" ")
        print(f"a page: {seconds['passages'] / seconds['identify']:.2f} times")
        with Archive(Path(folder, "passages")) as archive, archive.stores.catalogue.reading() as connection:
            keys = {row.key for row in archive.rows(archive.jobs()[0]) if row.passage == 1}
            versions = Strokes().version, PASSAGES.version(Strokes().version)
            plain, divided = (signatures.arrays(connection, version, keys) for version in versions)
    sizes = [len(plain[key]) + len(divided[key]) for key in keys]
    print(f"bytes a page, with its signature: {np.mean(sizes):,.0f} on average, {max(sizes):,} at most")


if __name__ == "__main__":
    run_parts(__doc__, pasted_iam, own_lines, pasted_archive, one_hand, main_hand, volume, interlinear, cost)
