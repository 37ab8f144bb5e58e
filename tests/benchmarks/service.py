"""The service against the local runner, on synthetic pages: `python -m tests.benchmarks.service [--pages 5000]`.

It needs Linux and an otherwise idle machine, and holds itself to two cores. Every figure is a ratio or a difference
within this one run. Times are those of a whole `identify`: sending, reading, scoring and fetching the rows.
"""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice, permutations
from pathlib import Path

import cv2
import numpy as np
import psutil

from tests.cluster.up import programs, up
from whosehand import Archive, Client
from whosehand.synthetic.pages import write_page

WRITERS = 20
QUESTIONS = 9
WARM_UP = 10


@dataclass
class Timing:
    """Of one batch, per page: wall seconds in all and until it was sent, and CPU seconds by kind of process."""

    wall: float
    sending: float
    cpu: dict[str, float]


def write_scans(folder, count):
    """Full-page JPEGs, no two alike: each is its own choice of three passages by one writer."""
    passages = round((count / WRITERS) ** (1 / 3)) + 3
    written = cache(write_page)
    choices = ((writer, three) for three in permutations(range(passages), 3) for writer in range(WRITERS))
    for number, (writer, three) in enumerate(islice(choices, count)):
        path = folder / ("known" if number < WRITERS else "asked") / f"writer-{writer}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            cv2.imwrite(str(path), np.vstack([written(writer, passage, width=1400) for passage in three]))
        yield path


def processes(service):
    """Every process that takes part, by kind."""
    if service is None:
        return {"client": [psutil.Process()], "pool": psutil.Process().children()}
    found = programs(service.process)
    return {
        "client": [psutil.Process()],
        "pool": [child for worker in found["worker"] for child in worker.children()],
        "intake": [child for master in found.pop("serve") for child in (master, *master.children())],
        "supervisor": [service.process, *service.process.children()],
        **found,
    }


def cpu_seconds(service):
    return Counter({kind: sum(sum(p.cpu_times()[:2]) for p in each) for kind, each in processes(service).items()})


def peak_megabytes(service):
    def peak(process):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024

    return {kind: max(map(peak, each)) for kind, each in processes(service).items() if kind != "client"}


def timed(archive, scans, service=None, meanwhile=lambda archive, job: None):
    print(f"{len(scans)} pages, {'service' if service else 'local runner'}", file=sys.stderr)
    before, began = cpu_seconds(service), time.perf_counter()
    job = archive.submit("identify", scans)
    sent = time.perf_counter()
    meanwhile(archive, job)
    rows = archive.results(job)
    ended, used = time.perf_counter(), cpu_seconds(service) - before
    assert len({row.checksum for row in rows if row.nearest}) == len(scans)
    cpu = {kind: seconds / len(scans) for kind, seconds in used.most_common()}
    return Timing((ended - began) / len(scans), (sent - began) / len(scans), cpu)


def median_answer_seconds(archive, questions):
    times = []
    for question in questions:
        began = time.perf_counter()
        archive.identify(question)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def warm(archive, known, scans):
    archive.enrol(known)
    archive.identify(scans)


@contextmanager
def warm_service(data, workers, known, scans):
    with up(data, "--workers", workers) as service, Client(service.url, service.token) as client:
        warm(client, known, scans)
        yield service, client


def main(pages, few, scan_folder, folder):
    sizes = WRITERS, WARM_UP, QUESTIONS, QUESTIONS, few, pages
    scans = write_scans(scan_folder, sum(sizes))
    _, warm_up, idle_questions, busy_questions, small, large = (list(islice(scans, size)) for size in sizes)
    known, busy = scan_folder / "known", []

    def ask_meanwhile(archive, job):
        busy.append(median_answer_seconds(archive, busy_questions))
        assert archive.job(job.id).state == "running", "the backlog ended before the questions did: give more --pages"

    with Archive(folder / "local", workers=2) as archive:
        warm(archive, known, warm_up)
        local = timed(archive, large, meanwhile=ask_meanwhile)
    with warm_service(folder / "one", 1, known, warm_up) as (service, client):
        one = timed(client, small, service)
    with warm_service(folder / "two", 2, known, warm_up) as (service, client):
        idle = median_answer_seconds(client, idle_questions)
        two, early = timed(client, small, service), peak_megabytes(service)
        full, late = timed(client, large, service, ask_meanwhile), peak_megabytes(service)

    grown = max(late, key=lambda kind: late[kind] / early[kind])
    cpu, local_cpu = sum(full.cpu.values()), sum(local.cpu.values())
    rows = [
        (
            f"Throughput against the local runner, {pages:,} pages",
            "at least 0.8",
            f"{local.wall / full.wall:.2f} ({1 / full.wall:.1f} and {1 / local.wall:.1f} pages/s)",
        ),
        (
            f"Two workers against one, {few:,} pages",
            "at least 1.7",
            f"{one.wall / two.wall:.2f} ({(one.wall - one.sending) / (two.wall - two.sending):.2f} once they are sent)",
        ),
        (f"Time per page at {pages:,} against {few:,}", "0.8 to 1.2", f"{full.wall / two.wall:.2f}"),
        (
            f"Peak memory at {pages:,} against {few:,}, the process that grew most",
            "at most 1.2",
            f"{late[grown] / early[grown]:.2f} ({grown})",
        ),
        (
            "A single question behind the backlog against idle",
            "at most 3",
            f"{busy[-1] / idle:.2f} ({busy[-1]:.2f} s and {idle:.2f} s)",
        ),
        (
            "CPU per page beyond the local runner's, all processes",
            "at most 20 ms",
            f"{(cpu - local_cpu) * 1000:.0f} ms ({cpu * 1000:.0f} and {local_cpu * 1000:.0f} ms)",
        ),
    ]
    table(("What", "Target", "Figure"), rows)
    header = "Process", "CPU ms per page", f"Peak MB at {few:,}", f"Peak MB at {pages:,}"
    kinds = [*late, "client"]
    memory = [[f"{peaks[kind]:.0f}" if kind in peaks else "" for kind in kinds] for peaks in (early, late)]
    table(header, zip(kinds, (f"{full.cpu.get(kind, 0) * 1000:.1f}" for kind in kinds), *memory, strict=True))
    stored = (folder / "two" / "service.sqlite").stat().st_size / sum(sizes)
    size = statistics.mean(scan.stat().st_size for scan in large)
    print(f"A scan is {size / 1e3:.0f} kB, and the catalogue takes {stored / 1e3:.1f} kB a page.")


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")
    print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--few", type=int, default=500, help="the pages of the smaller batch")
    parser.add_argument("--scans", type=Path, help="a folder in which to keep the scans, for runs of the same sizes")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with tempfile.TemporaryDirectory(prefix="whosehand-benchmark-") as scratch:
        main(options.pages, options.few, options.scans or Path(scratch), Path(scratch))
