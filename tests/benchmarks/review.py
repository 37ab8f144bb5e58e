"""How much longer each review page takes in an archive of 20,000 pages than in one of 200.

    python -m tests.benchmarks.review

The catalogues are filled directly with synthetic rows. A tenth of the pages are references; the
others are in one identify job, and a fifth of those are decided. All are grouped, and are one volume.
"""

import hashlib
import json
import random
import tempfile
import time
from pathlib import Path
from statistics import median

from sqlalchemy import insert

from tests.visiting import Visitor
from whosehand import Archive
from whosehand.catalogue import schema, searching, tokens
from whosehand.catalogue.pages import described
from whosehand.records.entries import Entry
from whosehand_services.app import create_app

ROUNDS = 25
HANDS = 12


def key_of(number):
    return hashlib.sha256(str(number).encode()).hexdigest()[:32]


VIEWS = {
    "front page": "/",
    "pages": "/pages",
    "pages, last full part": "/pages?part=LAST",
    "search, one page": "/pages?search=MS+0+f151",
    "search, many pages": "/pages?search=MS",
    "search, no page": "/pages?search=absent",
    "one page": f"/pages/{key_of(151)}",
    "queue": "/queue",
    "queue, by document": "/queue?by=document",
    "one document": f"/documents/{key_of(151)}",
    "jobs": "/jobs",
    "identify job": "/jobs/identify",
    "identify job, unknown only": "/jobs/identify?outcome=unknown",
    "identify job, last full part": "/jobs/identify?part=LAST",
    "volume": "/jobs/changes",
    "hands": "/hands",
    "one hand": "/hand?hand=Hand+1",
    "writers": "/writers",
    "one writer": "/writer?writer=writer-0",
    "decisions": "/decisions",
    "submit": "/submit?stored=1",
}


def filled(archive, count):
    """A visitor to an archive that has been given `count` pages."""
    rows, rng = {table: [] for table in schema.metadata.sorted_tables}, random.Random(0)
    for number in range(count):
        for table, row in _page(number, count, rng):
            rows[table].append(row)
    for number in range(1, HANDS + 1):
        size = sum(page["hand"] == f"Hand {number}" for page in rows[schema.pages])
        rows[schema.hands].append({"name": f"Hand {number}", "number": number, "size": size})
    for name in {page["writer"] for page in rows[schema.pages]} - {None}:
        rows[schema.writers].append({"name": name, "folded": name})
    for kind, account in (("identify", {"identified": count - count // 10}), ("changes", {"read": count})):
        progress = {"state": "done", "created": time.time(), "total": count, "done": count}
        texts = {"options": "{}", "account": json.dumps(account), "left_out": "[]"}
        rows[schema.jobs].append({"id": kind, "fingerprint": kind, "kind": kind, **progress, **texts})
    with archive.stores.catalogue.writing() as connection:
        for table, values in rows.items():
            if values:
                connection.execute(insert(table), values)
        searching.rebuild(connection)
        _, token = tokens.create(connection, "benchmark", writable=True)
    return Visitor(create_app(archive), token)


def _page(number, count, rng):
    key, name = key_of(number), f"MS {number // 200} f{number % 200}"
    entry = Entry(id=name, source=f"{name}.tif", page=1, document=f"Letter {number // 4}", checksum=2 * key)
    is_reference, decided, confidence = number % 10 == 0, number % 5 == 2, rng.random()
    yield schema.scans, {"checksum": entry.checksum, "size": 1}
    yield schema.signatures, {"page_key": key, "version": "synthetic", "verdict": "read", "reason": ""}
    page = {"key": key, "checksum": entry.checksum, **described(entry), "decided": decided}
    page["hand"] = f"Hand {1 if number % 2 else number // 2 % (HANDS - 1) + 2}"
    page["writer"] = page["named_as"] = f"writer-{number // 10 % max(12, count // 50)}" if is_reference else None
    if decided:
        page["named_as"] = "writer-0"
    position = number - number // 10 - 1
    answer = (None,) * 3 if is_reference else ("identify", position, 1 - abs(2 * confidence - 1))
    yield schema.pages, page | dict(zip(("answer_job", "answer_position", "doubt"), answer, strict=True))

    change = number % 50 == 0 and number > 0
    row = {"hand": f"Hand {'ABC'[number // 50 % 3]}", "change": change, "key": key}
    yield from _answer("changes", number, entry, key, "change" if change else None, row)
    if not is_reference:
        verdict = "identified" if confidence > 0.5 else "unknown"
        candidates = [{"writer": f"writer-{n}", "score": -n, "reference": key_of(10 * n)} for n in range(5)]
        row = {"verdict": verdict, "writer": "writer-0" if verdict == "identified" else None, "nearest": "writer-0"}
        row |= {"confidence": confidence, "candidates": candidates, "key": key, "checksum": entry.checksum}
        row |= {"job": "identify", "method": "strokes", "model": "synthetic", "references": "", "date": 0}
        yield from _answer("identify", position, entry, key, verdict, row)
    if decided:
        choice = json.dumps({"action": "confirm", "person": "reviewer", "pages": [key], "writer": "writer-0"})
        yield schema.decisions, {"page_key": key, "choice": choice, "held": "{}", "date": time.time()}


def _answer(job, position, entry, key, verdict, row):
    place = {"job_id": job, "position": position, "page_key": key}
    names = {"name": entry.id, "source": entry.source, "checksum": entry.checksum, "entry": entry.model_dump_json()}
    yield schema.members, {**place, **names, "number": 1, "known": False, "question": position}
    yield schema.results, {**place, "verdict": verdict, "stands_as": verdict, "record": json.dumps(entry.names | row)}


def _milliseconds(visitor, address, count):
    began = time.process_time()
    response = visitor.http.get(address.replace("LAST", str(count * 9 // 10 // 48)), follow_redirects=True)
    assert response.status_code == 200, address
    return 1000 * (time.process_time() - began)


def main():
    print("| View | 200 pages | 20,000 pages | Ratio |\n|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as folder,
        Archive(Path(folder, "small")) as one,
        Archive(Path(folder, "large")) as other,
    ):
        small, large = filled(one, 200), filled(other, 20_000)
        for name, address in VIEWS.items():
            times = [(_milliseconds(small, address, 200), _milliseconds(large, address, 20_000)) for _ in range(ROUNDS)]
            few, many = map(median, zip(*times, strict=True))
            print(f"| {name} | {few:.1f} ms | {many:.1f} ms | {many / few:.2f} |", flush=True)


if __name__ == "__main__":
    main()
