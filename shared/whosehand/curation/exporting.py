"""Gathers the rows of an export, with their provenance and the user's columns."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import cast

from natsort import natsorted
from sqlalchemy import Connection

from whosehand.catalogue import decisions, hands, job_rows, jobs, members, pages, passages, results, volumes, writers
from whosehand.catalogue.database import chunks
from whosehand.curation import page_hands
from whosehand.curation.attributions import standing_attributions
from whosehand.curation.overlay import apply_decisions, never_asked
from whosehand.errors import NotYet, UnusableInput
from whosehand.records.decisions import Decision
from whosehand.records.exported import EXPORTED_TYPES, Exported, ExportedPassage
from whosehand.records.jobs import Job
from whosehand.records.rows import Attribution, PageRow
from whosehand.standing.writers import WriterNames


def of_archive(connection: Connection) -> list[Attribution]:
    """List what stands for every page that was identified or decided on, and then the pages that only have a hand."""
    if not (rows := _standing(connection)) and not results.any_identify_job_has_ended(connection):
        raise UnusableInput(
            "There is nothing to export yet. Run `whosehand identify`, `group` or `changes` first, or name a job."
        )
    return rows


def passages_of_archive(connection: Connection) -> Sequence[Exported]:
    """List the same, but give a page that `passages` has divided as its newest passages.

    What stands for the page, if it names a writer or a hand, is what stands for its main passage.
    """
    if not (job_of := passages.newest_jobs(connection)):
        return of_archive(connection)
    divided: dict[str, list[ExportedPassage]] = {}
    for job_id in sorted(set(job_of.values())):
        own: list[ExportedPassage] = []
        for row in cast(Iterator[ExportedPassage], _with_provenance(connection, jobs.get(connection, job_id))):
            if row.passage == 1:
                own = divided.setdefault(row.key or "", []) if job_of.get(row.key or "") == job_id else []
                own = [] if own else own  # it came earlier in the job, under another name
            if row.passage:
                own.append(row.model_copy(update={"hand": f"{row.hand} of {job_id}"}))
    lesser = {row.key for own in divided.values() for row in own[1:]}
    listed: list[Exported] = []
    for standing in _standing(connection):
        if not standing.pages and standing.key in divided:
            main, *others = divided.pop(standing.key or "")
            listed += [_as_main_passage(standing, main), *others]
        elif standing.key not in lesser:
            listed.append(standing)
    return [*listed, *(row for own in natsorted(divided.values(), key=lambda own: own[0].id) for row in own)]


def _as_main_passage(standing: Attribution, main: ExportedPassage) -> ExportedPassage:
    shared = (Attribution.model_fields.keys() & ExportedPassage.model_fields.keys()) - {"hand"}
    said = {name: getattr(standing, name) for name in shared} if standing.job or standing.revision else {}
    if standing.hand_writer and not standing.writer and standing.hand_writer not in standing.rejected:
        said |= {"verdict": "identified", "writer": standing.hand_writer, "authority": standing.hand_authority}
        said |= {"decided_by": "person", "person": standing.hand_person}
    return main.model_copy(update=said | {"hand": standing.hand or main.hand})


def _standing(connection: Connection) -> list[Attribution]:
    rows = standing_attributions(connection)
    shown = {key for row in rows if row.hand for key in row.page_keys}
    with_hand = {*hands.grouped(connection), *volumes.page_keys(connection)} - shown
    others = [row for chunk in chunks(with_hand) for row in never_asked(connection, chunk)]
    return [*rows, *natsorted(others, key=lambda row: (row.id, row.page, row.key))]


def of_job(connection: Connection, job: Job) -> Iterator[Exported]:
    """Give an ended job's rows, which are fetched as they are used.

    Raises:
        UnusableInput: The job's rows are not about pages.
        NotYet: It is still running.
    """
    if job.kind not in EXPORTED_TYPES:
        raise UnusableInput(
            f"The rows of {job.kind} are not about single pages, so job {job.id} cannot be exported. "
            f"`whosehand jobs follow {job.id} --format csv` prints them."
        )
    if job.kind == "identify":
        return attributions_of(connection, job)
    _insist_on_end(job)
    return _with_provenance(connection, job)


def attributions_of(connection: Connection, job: Job) -> Iterator[Attribution]:
    """Give an ended `identify` job's rows, which are fetched as they are used. Raises `UnusableInput` for any other."""
    if job.kind != "identify":
        raise UnusableInput(f"Job {job.id} is a {job.kind} job. Only identify jobs have attributions.")
    _insist_on_end(job)
    stored = ([cast(Attribution, line.row) for line in batch] for batch in job_rows.batches(connection, job))
    return (row for batch in stored for row in apply_decisions(connection, batch))


def _insist_on_end(job: Job) -> None:
    if job.state == "running":
        raise NotYet(f"Job {job.id} has not ended. `whosehand jobs follow {job.id}` waits for it.")


def _with_provenance(connection: Connection, job: Job) -> Iterator[Exported]:
    sent = {(*member.names.values(), member.key): member.entry for member in members.of_job(connection, job.id)}
    names = writers.names(connection)
    by_machine = {"job": job.id, "method": job.options.method, "model": job.model or ""}
    for batch in job_rows.batches(connection, job):
        words = _words_on_hands(connection, job, {line.key for line in batch if line.key})
        stored = pages.entries(connection, {line.key for line in batch if line.key}) if job.kind == "find" else {}
        for line, now in zip(batch, apply_decisions(connection, [line.row for line in batch]), strict=True):
            row = cast(PageRow, now)
            entry = sent.get((row.id, row.source, row.page, line.key)) or stored.get(line.key or "")
            word = words.get(line.key or "") if getattr(row, "hand", None) else None
            date = getattr(row, "date", None) or job.finished or job.created
            said = _by_person(word, names) if word else {"date": _to_the_second(date)}
            yield EXPORTED_TYPES[job.kind].model_validate(
                dict(row) | (entry.description if entry else {}) | by_machine | said
            )


def _words_on_hands(connection: Connection, job: Job, keys: set[str]) -> dict[str, Decision]:
    if job.kind == "group":
        return {key: hand.word for key, hand in page_hands.grouped(connection, keys).items() if hand.word}
    return decisions.on_volume_pages(connection, keys) if job.kind == "changes" else {}


def _by_person(word: Decision, names: WriterNames) -> dict[str, object]:
    return {
        "decided_by": "person",
        "person": word.person,
        "decision_note": word.note,
        "date": _to_the_second(word.date),
        "authority": names.authority(word.writer) if word.writer else None,
    }


def _to_the_second(time: datetime) -> datetime:
    return time.replace(microsecond=0)
