"""The questions that a job can ask. Each module here is one, and declares it as `QUESTION`.

The pipeline, the command line, the API and the review pages all follow from those declarations. `--help` imports every
module here, so each imports the rest of the library inside its functions.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from whosehand.errors import UsageError
from whosehand.methods.registry import DEFAULT_METHOD, METHODS
from whosehand.records.option_spec import OptionSpec

if TYPE_CHECKING:
    from pathlib import Path

    from whosehand.archive.common import BaseArchive
    from whosehand.methods.protocol import Arrays, Page
    from whosehand.pipeline.job_pages import JobPages
    from whosehand.pipeline.outcome import Outcome
    from whosehand.pipeline.worker_cache import WorkerCache
    from whosehand.records.entries import Entry
    from whosehand.records.jobs import Job, Options, Request
    from whosehand.records.rows import Kind

PAGE_COLUMNS = ("id", "source", "page")
BOX_COLUMNS = ("x", "y", "width", "height")
NEW_WRITER = OptionSpec("new_writer", bool, "Enrol a name that differs from another only in case, accents or spacing.")
BY = OptionSpec("by", ("page", "document"), "Give one verdict for each page, or for each document.  [default: page]")


class PageSet(Enum):
    """A choice among the pages that an archive holds."""

    ALL = auto()
    UNLABELLED = auto()
    REFERENCES = auto()
    GROUPED = auto()
    """Those that `group` has given a hand."""


@dataclass(frozen=True)
class PageAnalysis:
    """Something that a question needs of each page beside its signature. Like that, it is computed once and stored."""

    name: str
    revision: int
    """Raise it with any change to `compute` that changes its result."""
    compute: Callable[[Page], Arrays]

    def version(self, model: str) -> str:
        """Name what this analysis gives with one model."""
        return f"{self.name}-{self.revision}-with-{model}"


def _find_passages(page: Page) -> Arrays:
    from whosehand.methods.strokes.passages import find_passages

    return find_passages(page)


PASSAGES = PageAnalysis("passages", 1, _find_passages)


@dataclass(frozen=True)
class OutputFile:
    """A file that the command line can write from an ended job, given `--NAME FILE`."""

    name: str
    help: str
    write: Callable[[BaseArchive, Job, Path], None]
    suffixes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Question:
    """One kind of job: the pages that it takes, how it is answered and how its rows are shown."""

    kind: Kind
    """The name of its module, its command and its verb. `ROW_TYPES` gives the record of its rows."""
    title: str
    help: str
    """The command's help. The first line is its summary."""
    offer: str = ""
    """What the Submit form says it does. Without this, the form does not offer it."""

    labelled: bool = False
    """Whether each of its scans needs a writer."""
    pair: bool = False
    """Whether it takes exactly two pages, which may be the same."""
    default_pages: PageSet | None = None
    """What it is asked about if no scans are named. Without this, it needs scans."""
    draws_on: PageSet | None = None
    """The archive's other pages that its answer needs, unless known pages are given in their place."""
    known: Literal["required", "optional"] | None = None
    """Whether it takes known pages. If they are required, the archive's references will do."""
    searches: bool = False
    """Whether its scans, or a writer's references, are a sample to look for among its known pages."""
    only_stores: bool = False
    """Whether it is pointless without an archive that is kept."""
    enrols: bool = False
    """Whether its labelled or known pages become references."""
    rows_stand_alone: bool = False
    """Whether a retry can answer the pages that failed and leave the other rows as they are."""

    any_method: bool = False
    """Whether it works with every method, rather than with the default alone."""
    takes_region: bool = False
    options: tuple[OptionSpec, ...] = ()
    analyses: tuple[PageAnalysis, ...] = ()
    """They are made of the pages asked about or, if it searches, of those that are given to look among."""
    document_of: Callable[[Options, Entry], str | None] = lambda options, entry: None
    """Pages for which this gives the same name share one row."""
    answer: Callable[[WorkerCache, JobPages], Outcome]
    """Turns the job's pages, once all are signed, into its rows."""

    columns: tuple[str, ...]
    """The fields of its rows that a table or CSV shows."""
    verdicts: tuple[str, ...] = ()
    """The outcomes that its account names even if no page had them."""
    layout: str = "table"
    """The macro in the review pages' `rows.html` that shows its rows."""
    no_rows: tuple[str, str] = ("No rows", "There is nothing to list here.")
    """The heading and the sentence for a finished job without rows."""
    output_file: OutputFile | None = None

    def check(self, request: Request) -> None:
        """Raise `UsageError` if a request makes no sense for this question."""
        if request.known and not self.known:
            takers = [each.kind for each in all_questions().values() if each.known]
            raise UsageError(f"only {' or '.join(takers)} takes known pages.")
        if request.among and not self.searches:
            raise UsageError("only find takes pages to look among.")
        self.check_options(request.options)
        if self.searches:
            self.check_sample(request.options, bool(request.scans or request.stored))
        elif self.pair:
            self.check_pair(len(request.scans) + len(request.stored))
        elif request.stored:
            raise UsageError(f"{self.kind} takes scans, and no stored pages by name.")
        elif not request.scans and not self.default_pages:
            raise UsageError(f"{self.kind} needs at least one scan.")
        for entry in (*(request.scans if self.labelled else ()), *request.known):
            if entry.writer is None:
                raise UsageError(f"{entry.source} has no writer.")

    def check_options(self, options: Options) -> None:
        """Raise `UsageError` if this question cannot be answered with these options."""
        if options.method != DEFAULT_METHOD and not self.any_method:
            raise UsageError(f"{self.kind} works with the method {DEFAULT_METHOD} only.")
        METHODS[options.method].check(options)
        if options.writer and not self.searches:
            raise UsageError(f"{self.kind} takes no writer. Only find does.")
        if options.by == "document" and BY not in self.options:
            raise UsageError(f"{self.kind} does not answer by document. Only identify does.")
        if options.by == "document" and not METHODS[options.method].pools_pages:
            raise UsageError(
                f"The method {options.method} judges one page at a time, so it cannot answer by document. "
                f"Ask by page, or use the method {DEFAULT_METHOD}."
            )

    def check_sample(self, options: Options, is_given: bool) -> None:
        if is_given == bool(options.writer):
            raise UsageError(f"{self.kind} takes a sample or the name of a writer: give one of the two.")

    def check_pair(self, count: int) -> None:
        if count != 2:
            raise UsageError(f"{self.kind} takes two pages, not {count}.")


@cache
def all_questions() -> dict[str, Question]:
    """Give every question, by kind."""
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}").QUESTION for name in names}


def question_for(kind: str) -> Question:
    """Give the question of one kind. Raises `UsageError` if there is none."""
    if kind not in all_questions():
        raise UsageError(f"There is no kind of job called {kind}. Choose one of: {', '.join(all_questions())}.")
    return all_questions()[kind]
