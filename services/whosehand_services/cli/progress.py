"""Following a job from the terminal: a progress bar while it runs, then its rows and its account."""

from __future__ import annotations

import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING

import click

from whosehand.questions import question_for
from whosehand_services.cli.output import say, show

if TYPE_CHECKING:
    from whosehand.archive.common import BaseArchive, Progress
    from whosehand.records.entries import LeftOut
    from whosehand.records.jobs import Job, Plan

_OUTCOMES = ("identified", "unknown", "enrolled", "added", "read", "too_little_writing", "failed")
_STAGES = {"sending": "Storing scans", "reading": "Reading pages"}
_FEW, _REASONS = 5, 12
_REASON_WORDS = 6  # reasons that begin alike differ only in the names of files
_LOG_SECONDS = 10.0


@contextmanager
def progress_shown(verbs: BaseArchive) -> Iterator[None]:
    """Show a job's progress: a bar on a terminal and, in a log, a line now and then."""
    if not sys.stderr.isatty():
        verbs.progress = _log_lines()
        yield
        return
    from rich import console, progress

    columns = "{task.description}", progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, refresh_per_second=4
    ) as bars:
        shown: dict[str, progress.TaskID] = {}

        def draw(stage: str, done: int, total: int) -> None:
            if stage not in shown:
                shown[stage] = bars.add_task(_STAGES[stage], completed=done)
            bars.update(shown[stage], completed=done, total=total)

        verbs.progress = draw
        yield


def _log_lines() -> Progress:
    starts: dict[str, tuple[float, int]] = {}
    last = time.monotonic()

    def log(stage: str, done: int, total: int) -> None:
        nonlocal last
        now = time.monotonic()
        began, done_then = starts.setdefault(stage, (now, done))
        if now - last >= _LOG_SECONDS and done > done_then:
            last, left = now, (now - began) * (total - done) / (done - done_then)
            say(f"{_STAGES[stage]}: {done} of {total}, about {timedelta(seconds=round(left))} left")

    return log


def conclude(verbs: BaseArchive, job: Job, format: str, *, kept: bool) -> int:
    """Print an ended job's rows and account, and return the exit code."""
    show(verbs.rows(job), question_for(job.kind).columns, format)
    sys.stdout.flush()
    for page in job.unused:
        say(f"Not used: {page.id}: {page.reason}")
    _count_left_out(job.left_out, f"`whosehand jobs show {job.id}`" if kept else "The same command with --dry-run")
    say(f"{account(job)}{f' (job {job.id})' if kept else ''}")
    return 4 if job.failures else 0


def _count_left_out(files: Sequence[LeftOut], lister: str) -> None:
    """Name the files that were left out for a rare reason, and count those with a common one."""
    by_reason = defaultdict(list)
    for file in files:
        by_reason[tuple(file.reason.split()[:_REASON_WORDS])].append(file)
    named = 0
    for alike in sorted(by_reason.values(), key=len, reverse=True)[:_REASONS]:
        if len(alike) > _FEW:
            say(f"Left out: {len(alike):,} files, such as {alike[0].source}: {alike[0].reason}")
            continue
        for file in alike:
            named += 1
            say(f"Left out: {file.source}: {file.reason}")
    if named < len(files):
        say(f"{len(files):,} files were left out. {lister} lists them all.")


def account(job: Job) -> str:
    """Sum up a job's pages, as in "5 pages = 3 identified + 1 unknown + 0 too little writing + 1 failed"."""
    always = {"too_little_writing", "failed", *question_for(job.kind).verdicts}
    parts = [
        f"{job.account.get(name, 0)} {name.replace('_', ' ')}" for name in _OUTCOMES if name in {*always, *job.account}
    ]
    total = sum(job.account.values())
    return f"{total} page{'s' * (total != 1)} = {' + '.join(parts)}"


def show_plan(plan: Plan, format: str) -> None:
    """Print the findings of a dry run."""
    from whosehand.records.rows import Remark

    if format == "json":
        click.echo(plan.model_dump_json(indent=2).encode())
        return
    duration = None if plan.seconds is None else timedelta(seconds=max(1, round(plan.seconds)))
    remarks = [
        Remark(finding="pages found", detail=f"{plan.pages} in {plan.scans} scan{'s' * (plan.scans != 1)}"),
        *(
            Remark(finding="duplicate", source=twin, detail=f"The same bytes as {first}.")
            for twin, first in plan.duplicates
        ),
        *(Remark(finding="would fail", source=file.source, detail=file.reason) for file in plan.unusable),
        *(Remark(finding="left out", source=file.source, detail=file.reason) for file in plan.left_out),
        Remark(finding="estimated time", detail=f"about {duration} on this machine" if duration else "not known"),
    ]
    show(remarks, list(Remark.model_fields), format)
