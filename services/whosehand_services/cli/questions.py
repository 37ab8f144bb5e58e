"""The commands that start a job."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from whosehand.errors import UsageError
from whosehand_services.cli.options import (
    NewFile,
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
    from whosehand.archive.common import BaseArchive
    from whosehand.records.entries import Region
    from whosehand.records.jobs import Job, Kind

_job_options = together(
    place_options,
    format_option,
    workers_option,
    no_wait_option,
    click.option("--dry-run", is_flag=True, help="Say what would be done, and store nothing."),
)
_scans = click.argument("scans", nargs=-1)
_known = click.argument("scans", metavar="[KNOWN]...", nargs=-1)


@click.command()
@_scans
@click.option("--known", metavar="KNOWN", multiple=True, help="The references.  [default: all the archive's]")
@method_options
@region_option
@click.option("--report", type=NewFile(), help="Also write one HTML file with the evidence and its provenance.")
@_job_options
def identify(report: Path | None, **given: Any) -> int:
    """Who wrote each page?

    SCANS and KNOWN are files, folders, CSV or xlsx lists, ZIP files, METS, PAGE or ALTO files, IIIF manifests or S3
    prefixes. In a KNOWN folder, each subfolder is a writer. Without SCANS: the archive's unlabelled pages.
    """

    def write(verbs: BaseArchive, job: Job) -> None:
        with output_file(report or Path()) as partial, partial.open("wb") as out:
            verbs.report(out, job.id)

    return _run("identify", afterwards=write if report else None, **given)


@click.command()
@click.argument("scans", metavar="KNOWN...", nargs=-1, required=True)
@method_options
@region_option
@_job_options
def enrol(**given: Any) -> int:
    """Store references: pages whose writer is known."""
    return _run("enrol", **given)


@click.command()
@click.argument("scans", nargs=-1, required=True)
@method_options
@_job_options
def add(**given: Any) -> int:
    """Store unlabelled pages."""
    return _run("add", **given)


@click.command()
@_scans
@click.option("--top", type=int, metavar="N", default=10, show_default=True, help="Matches for each page.")
@click.option("--rerank/--no-rerank", default=True, help="Let a page's close neighbours speak for it.  [default: yes]")
@region_option
@_job_options
def similar(**given: Any) -> int:
    """Which other pages look most alike?

    Matches come from SCANS and from the whole archive.
    """
    return _run("similar", **given)


@click.command()
@_scans
@_job_options
def group(**given: Any) -> int:
    """Which pages share a hand?

    In an archive, hands keep their names as pages are added. Without SCANS: all its pages.
    """
    return _run("group", **given)


@click.command()
@_scans
@_job_options
def changes(**given: Any) -> int:
    """Where, in this order of pages, does the hand change?"""
    return _run("changes", **given)


@click.command()
@click.argument("scans", metavar="A B", nargs=2)
@_job_options
def compare(**given: Any) -> int:
    """Did one writer write both pages?"""
    return _run("compare", **given)


@click.command()
@_known
@method_options
@click.option(
    "--plot", type=NewFile(".png", ".svg", ".pdf"), help="Draw how reliable the confidence is, as .png, .svg or .pdf."
)
@_job_options
def evaluate(plot: Path | None, **given: Any) -> int:
    """How well does it work on my labelled pages?

    Without KNOWN: the archive's references.
    """

    def draw(verbs: BaseArchive, job: Job) -> None:
        from whosehand.evaluation.plot import reliability_plot

        with output_file(plot or Path()) as partial:
            reliability_plot(verbs.results(job), partial)

    return _run("evaluate", afterwards=draw if plot else None, **given)


@click.command()
@_known
@_job_options
def audit(**given: Any) -> int:
    """Find doubtful labels, writers who may be one, and duplicates.

    Without KNOWN: the archive's references.
    """
    return _run("audit", **given)


def _run(
    kind: Kind,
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
    afterwards: Callable[[BaseArchive, Job], None] | None = None,
    **tuning: Any,
) -> int:
    options, kept = options_from(tuning), bool(archive or server)
    if not scans and (dry_run or not kept):
        raise UsageError("Name the scans: files, folders or lists.")
    if dry_run:
        with opened(None, None, new=True) as verbs:
            show_plan(verbs.dry_run(kind, scans, known or None, options), format)
        return 0
    if no_wait and (afterwards or not kept):
        raise UsageError("--no-wait needs --archive DIR or --server URL, and writes no file.")
    if kind == "identify" and not known and not kept:
        raise UsageError("Say whose hands to look for: give --known KNOWN, or an --archive that has references.")
    new = bool(scans) and (kind != "identify" or bool(known))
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
        if kind in ("enrol", "add") and not kept:
            say("Nothing was kept. Give --archive DIR or --server URL to store pages.")
        if afterwards:
            afterwards(verbs, job)
        return code


COMMANDS = (identify, enrol, add, similar, group, changes, compare, evaluate, audit)
