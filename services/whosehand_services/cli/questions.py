"""The commands that start a job: one for each question, made from its declaration."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from whosehand.errors import UsageError
from whosehand.questions import Question, all_questions
from whosehand_services.cli.options import (
    NewFile,
    declared_option,
    format_option,
    method_options,
    no_wait_option,
    opened,
    options_from,
    output_file,
    place_options,
    region_option,
    together,
    workers_option,
)
from whosehand_services.cli.output import say
from whosehand_services.cli.progress import conclude, progress_shown, show_plan

if TYPE_CHECKING:
    from whosehand.records.entries import Region

_job_options = together(
    place_options,
    format_option,
    workers_option,
    no_wait_option,
    click.option("--dry-run", is_flag=True, help="Say what would be done, and store nothing."),
)
_known_option = click.option(
    "--known", metavar="KNOWN", multiple=True, help="The references.  [default: all the archive's]"
)
_among_option = click.option(
    "--in", "known", metavar="SCANS", multiple=True, help="The pages to search.  [default: all the archive's]"
)


def _command(question: Question) -> click.Command:
    """Make the command that asks a question."""
    parameters = [_scans_argument(question)]
    if question.known:
        parameters.append(_known_option)
    if question.searches:
        parameters.append(_among_option)
    if question.any_method:
        parameters.append(method_options)
    parameters += map(declared_option, question.options)
    if question.takes_region:
        parameters.append(region_option)
    if file := question.output_file:
        parameters.append(click.option(f"--{file.name}", "path", type=NewFile(*file.suffixes), help=file.help))

    @click.command(question.kind, help=question.help)
    @together(*parameters, _job_options)
    def ask(**given: Any) -> int:
        return _run(question, **given)

    return ask


def _scans_argument(question: Question) -> Callable[[Any], Any]:
    if question.pair:
        return click.argument("scans", metavar="A B", nargs=2)
    name = "SAMPLE" if question.searches else "KNOWN" if question.labelled else "SCANS"
    if question.default_pages or question.searches:
        return click.argument("scans", metavar=f"[{name}]...", nargs=-1)
    return click.argument("scans", metavar=f"{name}...", nargs=-1, required=True)


def _run(
    question: Question,
    *,
    scans: Sequence[str],
    archive: str | None,
    server: str | None,
    format: str,
    workers: int | None,
    no_wait: bool,
    dry_run: bool,
    known: Sequence[str] = (),
    region: Region | None = None,
    path: Path | None = None,
    **given: Any,
) -> int:
    kind, options, kept = question.kind, options_from(given), bool(archive or server)
    if question.searches and not kept and (options.writer or not known):
        raise UsageError("Give --archive DIR or --server URL to search an archive, or a SAMPLE and --in SCANS.")
    if not scans and (dry_run or not kept):
        raise UsageError("Name the scans: files, folders or lists.")
    if dry_run:
        from whosehand.archive.job_scans import split_off_stored

        is_needed = kept and split_off_stored(kind, scans)[1]  # otherwise a dry run makes and opens no archive
        with opened(archive, server) if is_needed else opened(None, None, new=True) as verbs:
            show_plan(verbs.dry_run(kind, scans, known or None, options), format)
        return 0
    if no_wait and (path or not kept):
        raise UsageError("--no-wait needs --archive DIR or --server URL, and writes no file.")
    if question.known == "required" and not known and not kept:
        raise UsageError("Say whose hands to look for: give --known KNOWN, or an --archive that has references.")
    new = bool(scans) and ((question.known != "required" and not question.searches) or bool(known))
    with opened(archive, server, workers=workers, new=new) as verbs:
        with progress_shown(verbs):
            job = verbs.submit(kind, scans or None, known or None, options, region)
            job = job if no_wait else verbs.wait(job)
        if no_wait:
            click.echo(job.id)
            if not server:
                say(f"An archive folder has no workers of its own: `whosehand jobs follow {job.id}` does the work.")
            return 0
        code = conclude(verbs, job, format, kept=kept)
        if question.only_stores and not kept:
            say("Nothing was kept. Give --archive DIR or --server URL to store pages.")
        if path and question.output_file:
            with output_file(path) as partial:
                question.output_file.write(verbs, job, partial)
        return code


COMMANDS = tuple(map(_command, all_questions().values()))
