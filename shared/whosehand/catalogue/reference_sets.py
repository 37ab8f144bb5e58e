"""The states of the references that answers were scored with, so that an answer can be explained after a change.

A set is cut into parts by the first digits of its pages' keys. A part is named by its content, and shared by all sets
that have it, so a set that differs from an earlier one by one reference costs one part.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import reference_parts, reference_sets, reference_uses
from whosehand.errors import NotFound

MOST_PARTS = 256
_PER_PART = 64  # references, beyond which a set is cut into 16 times as many parts
_NAME = 16  # hexadecimal digits


class Label(NamedTuple):
    """A reference, with its writer's id. A page that names no document is its own. Labels sort as methods take them."""

    writer: str
    document: str
    page: int
    key: str


class Part(NamedTuple):
    """The name of a part, and how many references it has."""

    name: str
    size: int


def count_parts(references: int) -> int:
    """Say into how many parts a set of so many references is cut."""
    return next((count for count in (1, 16) if references <= _PER_PART * count), MOST_PARTS)


def part_of(key: str, count: int = MOST_PARTS) -> int:
    """Say in which of `count` parts a page lies."""
    return int(key[:2], 16) * count // MOST_PARTS


def save(connection: Connection, labels: Collection[Label]) -> str:
    """Store a set, and return the digest that names it. The caller holds the lock `labels`."""
    parts: list[list[Label]] = [[] for _ in range(count_parts(len(labels)))]
    for label in labels:
        parts[part_of(label.key, len(parts))].append(label)
    return save_parts(connection, [save_part(connection, part) for part in parts])


def save_part(connection: Connection, labels: Collection[Label]) -> Part:
    """Store a part. If it was cut short by erasing a page that is now back, it is made whole."""
    text = _as_text(labels)
    part = Part(_digest(text), len(labels))
    if not whole(connection, [part]):
        upsert(connection, reference_parts, [{**part._asdict(), "labels": text}], "size", "labels")
    return part


def whole(connection: Connection, parts: Iterable[Part]) -> set[Part]:
    """Find those of some parts that are stored with all their references."""
    wanted = set(parts)
    found = select(*reference_parts.c["name", "size"]).where(reference_parts.c.name.in_([name for name, _ in wanted]))
    return wanted.intersection(Part(*row) for row in connection.execute(found))


def save_parts(connection: Connection, parts: Sequence[Part]) -> str:
    """Store the set that consists of some stored parts, and return its digest."""
    names = "".join(part.name for part in parts)
    upsert(connection, reference_sets, [{"digest": _digest(names), "parts": names}])
    return _digest(names)


def part_names(connection: Connection, digest: str) -> list[str]:
    names = connection.scalar(select(reference_sets.c.parts).where(reference_sets.c.digest == digest))
    if names is None:
        raise NotFound(f"The archive has no state of the references called {digest}.")
    return _split(names)


def parts_of(connection: Connection, digest: str) -> list[Part]:
    """Return a set's parts, with the sizes that they have now."""
    names = part_names(connection, digest)
    found = select(*reference_parts.c["name", "size"]).where(reference_parts.c.name.in_(names))
    sizes = dict[str, int](connection.execute(found).all())
    return [Part(name, sizes.get(name, 0)) for name in names]


def load_part(connection: Connection, name: str) -> list[Label]:
    """Return a part's references, in the order of their keys."""
    return _from_text(connection.scalar(select(reference_parts.c.labels).where(reference_parts.c.name == name)) or "[]")


def load(connection: Connection, digest: str) -> list[Label]:
    """Return a whole set, in order."""
    return sorted(label for name in part_names(connection, digest) for label in load_part(connection, name))


def labels_in(connection: Connection, digests: Iterable[str], keys: Collection[str]) -> Iterator[tuple[str, Label]]:
    """Yield the labels that some pages have in some sets, each with its set. No other part than theirs is read."""
    beginnings, holders = {key[:2] for key in keys}, defaultdict(list)
    for digest in digests if keys else ():
        names = part_names(connection, digest)
        for number in {part_of(beginning, len(names)) for beginning in beginnings}:
            holders[names[number]].append(digest)
    for name, sets in holders.items():
        yield from ((digest, label) for label in load_part(connection, name) if label.key in keys for digest in sets)


def erase(connection: Connection, keys: Collection[str]) -> None:
    """Take pages out of every set. Sets and parts keep their names."""
    beginnings, touched = {key[:2] for key in keys}, set[str]()
    for names in map(_split, connection.scalars(select(reference_sets.c.parts))):
        touched.update(names[part_of(beginning, len(names))] for beginning in beginnings)
    for name in sorted(touched):
        labels = load_part(connection, name)
        if len(remaining := [label for label in labels if label.key not in keys]) < len(labels):
            this = update(reference_parts).where(reference_parts.c.name == name)
            connection.execute(this.values(size=len(remaining), labels=_as_text(remaining)))


def note_use(connection: Connection, digest: str, job_id: str) -> None:
    """Keep a set for as long as a job is kept. One that was retried has rows that rest on several."""
    upsert(connection, reference_uses, [{"job_id": job_id, "digest": digest}])


def drop_unused(connection: Connection) -> None:
    """Drop the sets that no job has used, and the parts that only they had. The caller holds the lock `labels`."""
    used = set(connection.scalars(select(reference_uses.c.digest)))
    for chunk in chunks(set(connection.scalars(select(reference_sets.c.digest))) - used):
        connection.execute(delete(reference_sets).where(reference_sets.c.digest.in_(chunk)))
    kept = {name for names in connection.scalars(select(reference_sets.c.parts)) for name in _split(names)}
    for chunk in chunks(set(connection.scalars(select(reference_parts.c.name))) - kept):
        connection.execute(delete(reference_parts).where(reference_parts.c.name.in_(chunk)))


def _as_text(labels: Iterable[Label]) -> str:
    rows = sorted((key, writer, "" if document == key else document, page) for writer, document, page, key in labels)
    return json.dumps(rows, separators=(",", ":"))


def _from_text(text: str) -> list[Label]:
    return [Label(writer, document or key, page, key) for key, writer, document, page in json.loads(text)]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_NAME]


def _split(names: str) -> list[str]:
    return [names[start : start + _NAME] for start in range(0, len(names), _NAME)]
