"""The commands that look after an archive: its jobs, exports, erasure and audit."""

from __future__ import annotations

import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click

from whosehand.errors import UsageError
from whosehand.settings import KEPT_DAYS
from whosehand_services.cli.options import (
    NewFile,
    format_option,
    no_wait_option,
    opened,
    output_file,
    place_options,
    typed_name,
    workers_option,
)
from whosehand_services.cli.output import say, show
from whosehand_services.cli.progress import account, conclude, progress_shown
from whosehand_services.cli.unpacking import unpack

_ON_ALL_JOBS = ("list", "prune")
_JOB_COLUMNS = ("id", "kind", "state", "created", "done", "total", "account", "error")


@click.command()
@click.argument(
    "action", type=click.Choice([*_ON_ALL_JOBS, "show", "follow", "cancel", "retry", "rerun"]), default="list"
)
@click.argument("job", type=typed_name, required=False)
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True, help="How many jobs to list.")
@click.option("--older-than", type=float, metavar="DAYS", help=f"prune: spare newer jobs.  [default: {KEPT_DAYS:g}]")
@click.option("--dry-run", is_flag=True, help="prune: only list the jobs that would go.")
@place_options
@format_option
@workers_option
@no_wait_option
def jobs(
    action: str,
    job: str | None,
    limit: int,
    older_than: float | None,
    dry_run: bool,
    format: str,
    no_wait: bool,
    **where: Any,
) -> int:
    """List, show, follow, cancel, retry, rerun or prune jobs.

    `show` lists the files that a job left out. `follow` waits for a job, resuming it if need be, and prints its rows.
    `retry` answers the pages that failed or were never reached. `rerun` asks it all again, as a new job.
    `prune` drops old jobs with their rows, but never a standing answer or what a decision rests on.
    """
    from whosehand.records.rows import Remark

    if (job is None) != (action in _ON_ALL_JOBS):
        raise UsageError("Give `jobs`, `jobs prune`, or `jobs show|follow|cancel|retry|rerun JOB`.")
    if action != "prune" and (dry_run or older_than is not None):
        raise UsageError("Only `jobs prune` takes --older-than and --dry-run.")
    with opened(**where) as verbs:
        if action == "prune":
            days = KEPT_DAYS if older_than is None else older_than
            show(dropped := verbs.prune_jobs(days, dry_run=dry_run), _JOB_COLUMNS, format)
            count = f"{len(dropped):,} job{'s' * (len(dropped) != 1)}"
            say(f"{'Would drop' if dry_run else 'Dropped'} {count} of those that ended at least {days:g} days ago.")
        elif job is None:
            show(verbs.jobs(limit), _JOB_COLUMNS, format)
        elif action == "cancel":
            show([verbs.cancel(job)], _JOB_COLUMNS, format)
        elif action == "show":
            now = verbs.job(job)
            state = (
                f"{now.done} of {now.total} page{'s' * (now.total != 1)} read"
                if now.state == "running"
                else now.error or account(now)
            )
            remarks = [
                Remark(finding=f"{now.kind} {now.state}", detail=state),
                *(Remark(finding="not used", source=page.id, detail=page.reason) for page in now.unused),
                *(Remark(finding="left out", source=file.source, detail=file.reason) for file in now.left_out),
            ]
            show([now] if format == "json" else remarks, list(Remark.model_fields), format)
        else:
            if action != "follow":
                asked, job = job, (verbs.retry if action == "retry" else verbs.rerun)(job).id
                if job != asked:
                    say(f"Job {asked} keeps its rows. Job {job} asks again.")
            if no_wait:
                click.echo(job)
                return 0
            with progress_shown(verbs):
                ended = verbs.wait(job)
            return conclude(verbs, ended, format, kept=True)
    return 0


@click.command()
@click.argument("job", type=typed_name, required=False)
@click.option(
    "--format",
    type=click.Choice(["csv", "xlsx", "jsonl", "iiif", "tei", "page", "alto"], case_sensitive=False),
    help="[default: by the file's ending, else csv]",
)
@click.option(
    "--output",
    "--out",
    "-o",
    type=NewFile(folder=True),
    help="page and alto: a ZIP file, a folder or, for one page, an XML file.  [default: stdout]",
)
@click.option("--writer", help="Only this writer's rows.")
@click.option(
    "--verdict", type=click.Choice(["identified", "unknown", "too_little_writing", "failed"], case_sensitive=False)
)
@click.option("--since", metavar="DATE", help="Only rows decided on or after this day or time, by default in UTC.")
@click.option("--until", metavar="DATE", help="Only rows decided on or before it.")
@place_options
def export(
    job: str | None, format: Any, output: Path | None, archive: str | None, server: str | None, **conditions: Any
) -> None:
    """Take a job's rows out, with hands, provenance and your own columns.

    Without JOB: what stands for every page that was ever identified, decided on or given a hand.
    """
    from whosehand.exports.formats import FORMATS

    by_ending = {kind.suffix: name for name, kind in FORMATS.items()}
    if not format and output and output.suffix.lower() == ".zip":
        raise UsageError("Say what the ZIP file is to hold: give --format page or --format alto.")
    format = format or by_ending.get(output.suffix.lower() if output else "", "csv")
    if format == "xlsx" and output is None and sys.stdout.isatty():
        raise UsageError("A workbook cannot be shown here. Give --output FILE.xlsx.")
    is_zip = FORMATS[format].suffix == ".zip"
    if is_zip and output is None and sys.stdout.isatty():
        raise UsageError("There is a file for each page. Give --output FOLDER or --output FILE.zip.")
    if output and output.is_dir() and not is_zip:
        raise UsageError(f"{output} is a folder. Give --output the name of a file.")
    with opened(archive, server) as verbs:
        if output is None:
            verbs.export(sys.stdout.buffer, format, job, **conditions)
            return
        if is_zip and output.suffix.lower() != ".zip":
            with TemporaryFile() as packed:
                verbs.export(packed, format, job, **conditions)
                unpack(packed, output)
        else:
            with output_file(output) as partial, partial.open("wb") as file:
                verbs.export(file, format, job, **conditions)
    say(f"Wrote {output}.")


@click.command()
@click.argument("page", type=typed_name)
@place_options
@format_option
def lookup(page: str, format: str, **where: Any) -> None:
    """Show what stands for one page, given by its id, source or key."""
    with opened(**where) as verbs:
        columns = "id", "source", "page", "verdict", "writer", "confidence", "hand", "hand_writer", "key"
        show([verbs.lookup(page)], columns, format)


@click.command()
@click.argument("pages", type=typed_name, nargs=-1, required=True)
@place_options
@format_option
def remove(pages: tuple[str, ...], format: str, **where: Any) -> None:
    """Erase pages, with all that was derived from them.

    Give each by its id, its source, its key or its scan's checksum. Its answers and decisions go too, for good.
    A name that was given to pages of different scans is refused.
    """
    with opened(**where) as verbs:
        removed = verbs.remove(*pages)
    show(removed, ("id", "source", "page", "reason"), format)
    count = len({row.key or (row.source, row.page, row.checksum) for row in removed})
    say(f"Removed {count} page{'s' * (count != 1)}.")


@click.command()
@click.option("--deep/--quick", default=True, help="Read every scan and check its checksum.  [default: deep]")
@click.option("--tidy", is_flag=True, help="Erase, and list, the files that this archive left behind.")
@place_options
@format_option
def check(deep: bool, tidy: bool, format: str, **where: Any) -> int:
    """Audit the catalogue against the store."""
    with opened(**where, salvage=True) as verbs:
        found = verbs.check(deep=deep, tidy=tidy)
    show(found, ("problem", "subject", "advice"), format)
    problems = [line for line in found if line.is_fault]
    say(f"{len(problems)} problem{'s' * (len(problems) != 1)}." if problems else "Catalogue and store agree.")
    return 4 if problems else 0


@click.command()
@place_options
@format_option
@workers_option
def recover(format: str, **where: Any) -> int:
    """Take orphaned scans back in.

    Each scan in the store that no page or job names becomes an unlabelled page, called recovered/CHECKSUM.
    """
    with opened(**where, salvage=True) as verbs:
        with progress_shown(verbs):
            ended = verbs.wait(verbs.recover())
        return conclude(verbs, ended, format, kept=True)


@click.command()
@place_options
@format_option
def prune(format: str, **where: Any) -> None:
    """Clear the signatures of models that are gone.

    It frees room in the catalogue after an upgrade. Scans, answers and decisions stay.
    """
    with opened(**where) as verbs:
        pruned = verbs.prune()
    show(pruned, ("model", "signatures"), format)
    count = sum(each.signatures for each in pruned)
    say(f"Cleared {count:,} signature{'s' * (count != 1)}.")


COMMANDS = (prune, jobs, export, lookup, remove, check, recover)
