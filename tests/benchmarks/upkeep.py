"""What a busy archive costs to keep: `python -m tests.benchmarks.upkeep`. It needs Linux.

The signatures are synthetic, from `tests.planted`, and the catalogues are SQLite files.
"""

import gc
import io
import statistics
import tempfile
import time
import tracemalloc
from contextlib import closing
from pathlib import Path

import psutil

from tests.planted import InProcess, entry_of, hands_of, plant, signatures
from whosehand import Choice
from whosehand.curation.backup import back_up
from whosehand.stores import CATALOGUE_FILE, Stores

REFERENCES = 10_000
ASKED = 1_000
REPEATS = 10


def stores_in(folder):
    folder.mkdir()
    (stores := Stores.in_folder(folder)).catalogue.migrate()
    return stores


def identified(folder, times):
    archive = InProcess(stores_in(folder / f"identified-{times}"))
    plant(archive.stores.catalogue, signatures(range(5)), [f"writer-{hand}" for hand in range(5)])
    plant(archive.stores.catalogue, signatures([number % 8 for number in range(ASKED)], 5), first=5)
    for _ in range(times):
        archive.ask("identify")
    return archive


def export(folder):
    """The two archives take turns, so that a change in the machine's speed meets both."""

    def seconds(archive):
        gc.collect()
        began = time.process_time()
        archive.export(io.BytesIO(), "csv")
        return time.process_time() - began

    def peak(archive):
        tracemalloc.start()
        archive.export(io.BytesIO(), "csv")
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    with identified(folder, 1) as once, identified(folder, REPEATS) as often:
        slower = statistics.median(seconds(often) / seconds(once) for _ in range(21))
        larger = peak(often) / peak(once)
    print(f"Exporting {ASKED:,} pages identified {REPEATS} times: {slower:.2f} of the time, {larger:.2f} of the peak")


def growth(archive):
    def used():
        with archive.stores.catalogue.reading() as connection:
            pages, free, size = (
                connection.exec_driver_sql(f"PRAGMA {name}").scalar()
                for name in ("page_count", "freelist_count", "page_size")
            )
        return (pages - free) * size

    plant(archive.stores.catalogue, signatures(range(2 * REPEATS + 1), REFERENCES), first=REFERENCES)
    archive.ask("identify", REFERENCES)
    before = used()
    for number in range(REFERENCES + 1, REFERENCES + 1 + 2 * REPEATS):
        choice = Choice(action="name", pages=[entry_of(number).id], writer="writer-0", reference=True, person="someone")
        archive.decide(choice)
        archive.ask("identify", REFERENCES)
    print(f"A new reference and a question, at {REFERENCES:,}: {(used() - before) / (2 * REPEATS) / 1000:.1f} kB")


def backup(archive, folder):
    """The planted pages have no scans, so the catalogue is all that is copied."""
    with closing((copy := stores_in(folder / "copy")).catalogue):
        for which in ("first", "second"):
            before = psutil.Process().io_counters().write_chars
            back_up(archive.stores, copy)
            written = psutil.Process().io_counters().write_chars - before
            size = (folder / "copy" / CATALOGUE_FILE).stat().st_size
            print(f"The {which} back-up writes {written / size:.3f} times the catalogue")


def main(folder):
    export(folder)
    with InProcess(stores_in(folder / "references")) as archive:
        plant(archive.stores.catalogue, signatures(hands := hands_of(REFERENCES)), [f"writer-{hand}" for hand in hands])
        growth(archive)
        backup(archive, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="whosehand-benchmark-") as scratch:
        main(Path(scratch))
