"""Lists and names the hands of a volume."""

from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection

from whosehand.catalogue import decisions, jobs, volumes, writers
from whosehand.errors import Conflict, NotFound, NotYet, UnusableInput, UsageError
from whosehand.records.decisions import Choice, Decision
from whosehand.records.inventory import Hand
from whosehand.standing.pages import revision_of


def listed(connection: Connection, job_id: str) -> list[Hand]:
    """List the hands of a `changes` job as they first appear: each once for every name that its pages bear."""
    return _counted(connection, _hands_in(connection, job_id))


def job_with(connection: Connection, hand: str) -> str | None:
    """Find the newest job that lettered a hand so. Raises `UsageError` if jobs mean different pages by it."""
    found: dict[frozenset[str], str] = {}
    for job_id in volumes.job_ids(connection):
        if keys := frozenset(key for key, its in volumes.hands_in(connection, job_id).items() if its == hand):
            found.setdefault(keys, job_id)
        if len(found) > 1:
            raise UsageError(
                f"{hand} stands for different pages in the jobs {' and '.join(found.values())}. "
                "Say which is meant, with `whosehand … --job JOB`."
            )
    return next(iter(found.values()), None)


def name(connection: Connection, choice: Choice, job_id: str) -> Decision:
    """Give the pages of a volume's hand a writer's name."""
    (hand,) = choice.hands
    hand_of = {key: its for key, its in _hands_in(connection, job_id).items() if its == hand}
    if not hand_of:
        raise NotFound(f"Job {job_id} has no hand called {hand}. `whosehand hands {job_id}` lists them.")
    before = _counted(connection, hand_of)
    named = [each.writer for each in before if each.writer]
    if choice.seen not in (None, before[0].revision):
        state = f"It is now named {' and '.join(named)}." if named else "It now has no name."
        raise Conflict(f"{hand} has changed since you saw it, so your decision was not saved. {state}")
    names = writers.names(connection)
    overruled = next((each for each in named if each != names.name(names.id(choice.writer or ""))), None)
    decision = decisions.add(connection, choice.model_copy(update={"job": job_id}), overrules=overruled)
    decisions.add_followers(connection, ((key, decision.id, hand) for key in hand_of))
    return decision


def _hands_in(connection: Connection, job_id: str) -> dict[str, str]:
    job = jobs.get(connection, job_id, lists=False)
    if job.kind != "changes":
        raise UnusableInput(f"Only a changes job has hands of its own, and job {job_id} is of the kind {job.kind}.")
    if job.state == "running":
        raise NotYet(f"Job {job_id} has not ended. `whosehand jobs follow {job_id}` waits for it.")
    return volumes.hands_in(connection, job_id)


def _counted(connection: Connection, hand_of: Mapping[str, str]) -> list[Hand]:
    said = decisions.on_volume_pages(connection, hand_of)
    sizes = Counter((hand, said[key].writer if key in said else None) for key, hand in hand_of.items())
    named: dict[str, list[str]] = {}
    for hand, writer in sizes:
        named.setdefault(hand, []).extend(filter(None, [writer]))
    return [
        Hand(hand=hand, writer=writer, pages=size, revision=revision_of(*named[hand]) if named[hand] else "")
        for (hand, writer), size in sizes.items()
    ]
