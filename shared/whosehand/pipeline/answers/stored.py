"""`enrol` and `add`: keep pages, with or without a writer."""

from collections.abc import Iterator

from whosehand.catalogue import pages, references
from whosehand.catalogue.members import Member
from whosehand.catalogue.results import Result
from whosehand.pipeline.answers.roll import Roll
from whosehand.pipeline.outcome import Outcome
from whosehand.pipeline.workbench import Workbench
from whosehand.records.rows import Stored


def add(bench: Workbench, roll: Roll) -> Outcome:
    twins = _twins(bench, roll)

    def added(member: Member) -> Iterator[Result]:
        reason = twins.get((member.position, member.number), "")
        yield Result(Stored(**member.names, verdict="added", reason=reason, key=member.key), member.key)

    return roll.close(roll.each(added))


def enrol(bench: Workbench, roll: Roll) -> Outcome:
    twins = _twins(bench, roll)
    fit, refusals = roll.labelled(roll.asked)
    with bench.catalogue.writing() as connection:
        before = references.writers_of(connection, fit)
        references.enrol(connection, fit)
        after = references.writers_of(connection, fit)

    def enrolled(member: Member) -> Stored:
        key, writer = member.key or "", member.entry.writer
        reason = twins.get((member.position, member.number), "")
        if after.get(key) != writer:
            reason = f"A decision says that it is not {writer}'s, and still stands. See `whosehand decisions`."
        elif before.get(key, writer) != writer:
            reason = f"It was a reference of {before[key]} until now."
        return Stored(**member.names, verdict="enrolled", reason=reason, key=key)

    pairs = zip(roll.asked, refusals, strict=True)
    return roll.close(Result(refusal or enrolled(member), member.key) for member, refusal in pairs)


def _twins(bench: Workbench, roll: Roll) -> dict[tuple[int, int], str]:
    """A note for each page whose bytes came earlier in this job, or before it under another name."""
    with bench.catalogue.reading() as connection:
        stored = pages.entries(connection, {key for _, key in roll.signed})
    own = {(key, member.entry.id) for member, key in roll.signed}
    first = {key: entry.id for key, entry in stored.items() if (key, entry.id) not in own}
    notes = {}
    for member, key in roll.signed:
        if key in first:
            notes[member.position, member.number] = f"The same scan as {first[key]}."
        first.setdefault(key, member.entry.id)
    return notes
