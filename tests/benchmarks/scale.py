"""Large archives: `python -m tests.benchmarks.scale FOLDER PAGES [PART ...]`. It needs Linux.

The signatures are synthetic, from `tests.planted`, and every page is a reference. Jobs run in the local pool, on
SQLite, from submission to end. Times are CPU seconds of all processes together, unless they say otherwise. Own
memory is the most that any worker held at any tenth of a second, without the files that it had mapped.

FOLDER keeps the archive between runs, and takes 32 GB for a million pages.
"""

import argparse
import re
import statistics
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil

from tests.planted import VERSION, entry_of, hands_of, plant, signatures
from whosehand import Archive, Choice, Options
from whosehand.catalogue import hands, metrics, pages, slots
from whosehand.methods.protocol import Reference
from whosehand.methods.strokes import questions
from whosehand.methods.strokes.method import Strokes
from whosehand.pipeline.large import tables
from whosehand.pipeline.worker_cache import WorkerCache
from whosehand.records.jobs import Request
from whosehand.shards.table import count_shards
from whosehand.stores import Stores

REPEATS = 7
QUESTIONS = 40


class Planted:
    """An archive in which one label in a hundred is wrong, and one hand in a hundred has two names."""

    def __init__(self, folder, size):
        self.folder, self.size, self.hands = folder / str(size), size, hands_of(size)
        rng, sizes = np.random.default_rng(3), np.bincount(self.hands)
        self.wrong = set(rng.choice(size, size // 100, replace=False).tolist())
        self.doubled = set(rng.choice(np.flatnonzero(sizes >= 4), len(sizes) // 100, replace=False).tolist())
        self.labels = [
            f"writer-{rng.choice(self.hands)}" if number in self.wrong
            else f"{'alias' if hand in self.doubled and number % 2 else 'writer'}-{hand}"
            for number, hand in enumerate(self.hands.tolist())
        ]  # fmt: skip
        self.asked = rng.choice(size, QUESTIONS, replace=False).tolist()
        if not self.folder.exists():
            with Archive(self.folder) as archive:
                plant(archive.stores.catalogue, signatures(self.hands), self.labels)

    def add(self, archive, hand, labelled=False):
        """Plant one more page, and give its number."""
        with archive.stores.catalogue.reading() as connection:
            number = pages.count(connection)
        plant(archive.stores.catalogue, signatures([hand], number), [f"writer-{hand}"] if labelled else None, number)
        return number


def cpu_seconds():
    return sum(sum(each.cpu_times()[:2]) for each in psutil.Process().children()) + time.process_time()


@contextmanager
def watched():
    """Yields what will hold the `cpu` and `wall` seconds of the block, and the workers' own `memory` in GB."""
    seen, ended = SimpleNamespace(memory=0), threading.Event()

    def look():
        for worker in workers:
            with suppress(FileNotFoundError, TypeError):
                own = int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[1])
                seen.memory = max(seen.memory, own * 1024 / 1e9)

    def watch():
        for tenth in count(1):
            if ended.wait(0.1):
                return
            if tenth % 20 == 0:
                workers[:] = psutil.Process().children()
            look()

    workers = psutil.Process().children()
    (thread := threading.Thread(target=watch)).start()
    used, began = sum(sum(each.cpu_times()[:2]) for each in workers) + time.process_time(), time.perf_counter()
    try:
        yield seen
    finally:
        ended.set()
        thread.join()
    seen.wall, seen.cpu = time.perf_counter() - began, cpu_seconds() - used
    look()


def run(archive, kind, *numbers, **options):
    with watched() as seen:
        began = time.perf_counter()
        job = archive.start(Request(kind=kind, scans=list(map(entry_of, numbers)), options=Options(**options)))
        seen.submitting = time.perf_counter() - began
        job = archive.wait(job)
    assert job.state == "done", job.error
    seen.job = job
    return seen


def median(runs):
    return statistics.median(each.cpu for each in runs)


def one_pass(size):
    """The time of one product of a vector with so many, as 32-bit numbers that are in memory."""
    matrix, times = np.ones((min(size, 50_000), 2048), np.float32), []
    for _ in range(REPEATS):
        began = time.process_time()
        matrix @ matrix[0]
        times.append(time.process_time() - began)
    return statistics.median(times) * size / len(matrix)


def one_question(planted, kind):
    """Yield what one question takes: the first, later ones, and those that follow a new page or reference."""
    with Archive(planted.folder, workers=1) as archive:
        first = run(archive, kind, planted.asked[0])
        before, after = [], []
        for number in planted.asked[:REPEATS]:
            before.append(run(archive, kind, number))
            planted.add(archive, planted.hands[number - 100], labelled=kind == "identify")
            after.append(run(archive, kind, number))
    passes = median(before) / one_pass(planted.size)
    yield f"the first {first.cpu:.1f} s; later {median(before):.2f} s, or {passes:.2f} passes"
    yield f"after a new one {median(after):.2f} s, or {median(after) / median(before):.2f} times as long"
    yield f"own memory {max(each.memory for each in (first, *before, *after)):.2f} GB"


def exact_top_ten(table, questions, own):
    """The keys of the ten other pages with the largest products, by a pass over every vector of a table."""
    products, keys = [], []
    for shard in map(table.shard, range(count_shards(table.now.slots))):
        keys.append(shard["key"])
        products += [part.astype(np.float32) @ questions.T for part in np.array_split(shard["vector"], 32)]
    keys, products = np.concatenate(keys), np.vstack(products).T
    best = (
        [keys[at].decode() for at in sorted(np.argpartition(-row, 11)[:11], key=lambda at: -row[at])]
        for row in products
    )
    return [[key for key in found if key != itself][:10] for found, itself in zip(best, own, strict=True)]


def recall(planted, kind, open_table, **options):
    with Archive(planted.folder, workers=1) as archive:
        cache, own = WorkerCache(archive.stores), [pages.key_of(entry_of(number)) for number in planted.asked]
        table = open_table(cache)
        with cache.catalogue.reading() as connection:
            slot_of = slots.of_pages(connection, VERSION, own)
        exact = exact_top_ten(table, tables.rows_of(table, np.array([slot_of[key] for key in own])), own)
        found = 0
        for number, wanted in zip(planted.asked, exact, strict=True):
            rows = archive.rows(run(archive, kind, number, **options).job.id)
            names = {entry.id for entry in archive.reader.entries(wanted)}
            found += len(names & {row.match_id if kind == "similar" else row.id for row in rows})
    return f"{found} of the {10 * len(own)} in the exact top tens"


def similar(planted):
    yield from one_question(planted, "similar")
    yield recall(planted, "similar", lambda cache: tables.embedded(cache, VERSION)[0], rerank=False)


def find(planted):
    yield from one_question(planted, "find")
    yield recall(planted, "find", lambda cache: tables.vectors(cache, VERSION))


def identify(planted):
    yield from one_question(planted, "identify")
    with Archive(planted.folder, workers=1) as archive:
        own = planted.hands[planted.asked].tolist()
        numbers = [planted.add(archive, hand) for hand in (*own, *range(planted.size, planted.size + QUESTIONS))]
        run(archive, "identify", numbers[0])
        batch = run(archive, "identify", *numbers)
        answers = [(row.nearest, row.verdict == "identified") for row in archive.rows(batch.job.id)]
    yield f"in a batch {1000 * batch.cpu / len(numbers):.0f} ms a page; {naming_quality(answers, own)}"


def naming_quality(answers, own):
    """`answers` has the nearest writer, and whether it was named, for pages by `own` and then as many strangers'."""
    hands = np.array([int(writer.partition("-")[2]) for writer, _ in answers])
    right, (named, strangers) = hands[: len(own)] == own, np.split(np.array([named for _, named in answers]), 2)
    return (
        f"of {len(own)} each, {right.sum()} nearest, {(named & right).sum()} named rightly, "
        f"{(named & ~right).sum()} wrongly, and {strangers.sum()} strangers named"
    )


def rand_index(found, true):
    """The adjusted Rand index of two groupings."""

    def pairs(*labels):
        return sum(size * (size - 1) / 2 for size in Counter(zip(*labels, strict=True)).values())

    both, one, other = pairs(found, true), pairs(found), pairs(true)
    chance = one * other / (len(true) * (len(true) - 1) / 2)
    return (both - chance) / ((one + other) / 2 - chance)


def whole(planted, kind, workers=1):
    """Ask about the whole archive, whose shards have been made."""
    with Archive(planted.folder, workers=workers) as archive:
        tables.vectors(WorkerCache(archive.stores), VERSION).prepare()
        with archive.stores.catalogue.reading() as connection:
            before = metrics.times(connection)
        seen = run(archive, kind)
        with archive.stores.catalogue.reading() as connection:
            spent = {
                step: each.seconds - (before[step].seconds if step in before else 0)
                for step, each in metrics.times(connection).items()
            }
    shares = ", ".join(
        f"{step} {seconds / seen.wall / workers:.0%}" for step, seconds in spent.items() if seconds > seen.wall / 100
    )
    seen.said = (
        f"{seen.cpu:.1f} s; own memory {seen.memory:.2f} GB; "
        f"of {seen.wall:.1f} s of wall time: submitting {seen.submitting / seen.wall:.0%}, {shares}"
    )
    return seen


def group(planted):
    yield whole(planted, "group").said
    with closing(Stores.in_folder(planted.folder).catalogue) as catalogue, catalogue.reading() as connection:
        hand_of = hands.grouped(connection)
    yield grouping_quality(planted, [hand_of[pages.key_of(entry_of(number))] for number in range(planted.size)])


def grouping_quality(planted, found):
    index = rand_index(found, planted.hands.tolist())
    return f"{len(set(found)):,} hands for {planted.hands[-1] + 1:,}, Rand index {index:.4f}"


def audit(planted):
    yield (seen := whole(planted, "audit")).said
    with Archive(planted.folder) as archive:
        yield audit_quality(planted, [(row.kind, int(Path(row.id).stem)) for row in archive.rows(seen.job.id)])


def audit_quality(planted, found):
    found = [(kind, number) for kind, number in found if number < planted.size]
    doubted = {number for kind, number in found if kind == "doubtful_label"}
    twins = {planted.hands[number] for kind, number in found if kind == "same_writer"}
    return "; ".join(
        f"{len(seen & true)} of {len(true)} {what} and {len(seen - true)} others"
        for what, seen, true in (("wrong labels", doubted, planted.wrong), ("doubled writers", twins, planted.doubled))
    )


def in_memory(planted):
    """The quality of the ways that serve small archives, which compare every pair."""
    signed = list(signatures(planted.hands))
    yield "group: " + grouping_quality(planted, questions.group(signed).tolist())
    references = [
        Reference(label, str(number), each)
        for number, (label, each) in enumerate(zip(planted.labels, signed, strict=True))
    ]
    yield "audit: " + audit_quality(planted, [(doubt.kind, doubt.index) for doubt in questions.audit(references)])
    in_order = sorted(references, key=lambda each: (each.writer, each.document))  # as a worker has them
    gallery, own = Strokes().gallery(in_order), planted.hands[planted.asked].tolist()
    asked = signatures([*own, *range(planted.size, planted.size + QUESTIONS)], 2 * planted.size)
    rankings = (gallery.rank([each]) for each in asked)
    answers = [(gallery.writers[ranking.writers.argmax()], ranking.identified) for ranking in rankings]
    yield "identify: " + naming_quality(answers, own)


def tenfold(planted):
    """Compare the whole-archive questions with those about a tenth of the pages, which are asked before and after."""
    tenth = Planted(planted.folder.parent, planted.size // 10)
    for kind in ("group", "audit"):
        before, large, after = (whole(each, kind).cpu for each in (tenth, planted, tenth))
        small = (before + after) / 2
        yield f"{kind} takes {large / small:.1f} times as long ({large:.1f} and {small:.1f} s)"


def speed_up(ask):
    """Compare wall times, which needs two idle cores.

    Each job leaves the catalogue larger, and so the next slower. The order of the runs shares that out evenly.
    """
    first, *two, last = map(ask, (1, 2, 2, 1))
    whole_one, whole_two = (statistics.mean(each.wall for each in runs) for runs in ((first, last), two))
    one, two = (statistics.mean(each.wall - each.submitting for each in runs) for runs in ((first, last), two))
    return (
        f"two workers are {whole_one / whole_two:.2f} times as quick as one ({whole_two:.1f} and {whole_one:.1f} s), "
        f"or {one / two:.2f} times once the job is submitted"
    )


def group_by_two(planted):
    whole(planted, "group", 2)  # only the first has to give every page a hand
    yield speed_up(lambda workers: whole(planted, "group", workers))


def audit_by_two(planted):
    yield speed_up(lambda workers: whole(planted, "audit", workers))


def similar_by_two(planted):
    def ask(workers):
        with Archive(planted.folder, workers=workers) as archive:
            run(archive, "similar", *range(4))
            return run(archive, "similar", *range(1_000))

    yield "for 1,000 pages, " + speed_up(ask)


def upkeep(planted):
    """Time what a person may do to an archive that has been grouped."""
    with Archive(planted.folder, workers=1) as archive:
        asked, gone = planted.asked[0], entry_of(planted.add(archive, 0, labelled=True)).id
        run(archive, "identify", asked)
        naming = Choice(action="name", hands=["Hand 1"], writer="writer-0", person="someone")
        for what, act in {
            "naming a hand": lambda: archive.decide(naming),
            "removing a page": lambda: archive.remove(gone),
            "the next identify": lambda: run(archive, "identify", asked),
        }.items():
            with watched() as seen:
                act()
            yield f"{what} {seen.cpu:.2f} s"


def main():
    usual = group, audit, similar, find, identify
    others = in_memory, tenfold, upkeep, group_by_two, audit_by_two, similar_by_two
    parts = {part.__name__: part for part in (*usual, *others)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pages", type=int)
    parser.add_argument(
        "parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default, the first five"
    )
    options = parser.parse_args()
    planted = Planted(options.folder, options.pages)
    for part in [parts[name] for name in options.parts] or usual:
        for line in part(planted):
            print(f"{options.pages:,} pages, {part.__name__}: {line}", flush=True)


if __name__ == "__main__":
    main()
