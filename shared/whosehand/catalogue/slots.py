"""Numbers each version's signatures as they arrive, so that a copy of them can tell what it lacks and must erase."""

import uuid
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, update

from whosehand.catalogue.database import chunks, upsert
from whosehand.catalogue.schema import signature_sets, slots

_REFIT_AT = 2  # times the pages that were there when the sample was last drawn
_SETS = signature_sets.c
_GIVE = (
    update(signature_sets)
    .where(_SETS.version == bindparam("of"))
    .values(slots=_SETS.slots + bindparam("more"), signed=_SETS.signed + bindparam("more"))
    .returning(_SETS.slots)
)


class SignatureSet(NamedTuple):
    """How one version's signatures stand."""

    slots: int = 0
    """How many slots have been given. They count from 0, in the order of committing, and none is given twice."""
    signed: int = 0
    """How many of those still have their signature."""
    epoch: str = ""
    """It changes whenever a signature goes."""
    sampled_below: int = 0
    """The slot below which the sample is drawn that stands for the whole archive."""


_SELECT = select(*_SETS[SignatureSet._fields])


def give(connection: Connection, key: str, version: str) -> None:
    """Give a stored signature the next slot, unless it has one. Others of its version wait until this commits."""
    if (count := connection.scalar(_GIVE, {"of": version, "more": 1})) is None:
        upsert(connection, signature_sets, [{"version": version, **SignatureSet(epoch=uuid.uuid4().hex)._asdict()}])
        count = connection.execute(_GIVE, {"of": version, "more": 1}).scalar_one()
    if not upsert(connection, slots, [{"page_key": key, "version": version, "slot": count - 1}]):
        connection.execute(_GIVE, {"of": version, "more": -1})


def note_erasure(connection: Connection, versions: Iterable[str] | None = None) -> None:
    """Say that signatures of these versions, or of any, have gone. Whatever deletes one calls this."""
    for version in sorted(every_set(connection) if versions is None else set(versions)):
        this = update(signature_sets).where(_SETS.version == version)
        connection.execute(this.values(epoch=uuid.uuid4().hex))  # first, so that the count misses no other writer's
        connection.execute(this.values(signed=select(func.count()).where(slots.c.version == version).scalar_subquery()))


def of_version(connection: Connection, version: str) -> SignatureSet:
    return SignatureSet(*connection.execute(_SELECT.where(_SETS.version == version)).first() or ())


def every_set(connection: Connection) -> dict[str, SignatureSet]:
    return {version: SignatureSet(*rest) for *rest, version in connection.execute(_SELECT.add_columns(_SETS.version))}


def keys_in(connection: Connection, version: str, span: range) -> dict[int, str]:
    """Return the page of each slot in a span that still has one."""
    found = select(slots.c.slot, slots.c.page_key).where(slots.c.version == version)
    return dict(connection.execute(found.where(slots.c.slot >= span.start, slots.c.slot < span.stop)).all())


def of_pages(connection: Connection, version: str, keys: Iterable[str]) -> dict[str, int]:
    """Return the slots of those pages that have a signature."""
    found = select(slots.c.page_key, slots.c.slot, slots.c.version)  # naming the version here would mislead SQLite
    return {
        key: slot
        for chunk in chunks(keys)
        for key, slot, made_by in connection.execute(found.where(slots.c.page_key.in_(chunk)))
        if made_by == version
    }


def renew_sample(connection: Connection, version: str, count: int) -> None:
    """Have the sample of `count` drawn from all the pages there are, if those of the last are now too few."""
    now = of_version(connection, version)
    left = select(slots.c.slot).where(slots.c.version == version, slots.c.slot < now.sampled_below)
    if now.slots >= _REFIT_AT * now.sampled_below or connection.scalar(left.offset(count - 1).limit(1)) is None:
        connection.execute(update(signature_sets).where(_SETS.version == version).values(sampled_below=_SETS.slots))


def sample(connection: Connection, version: str, below: int, count: int) -> list[str]:
    """Choose pages by the lowest keys, which is at random, and the same in whatever order they came."""
    found = select(slots.c.page_key).where(slots.c.version == version, slots.c.slot < below)
    return list(connection.scalars(found.order_by(slots.c.page_key).limit(count)))
