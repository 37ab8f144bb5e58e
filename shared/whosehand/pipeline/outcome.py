"""The names of the steps, and what a step hands back to be committed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import Connection

from whosehand.catalogue.tasks import NewTask
from whosehand.settings import JOB_STEP_SECONDS, PAGE_SECONDS


class Step(StrEnum):
    """The steps, under the names that logs and Flower show."""

    READ_SCAN = "read_scan"
    SIGN_PAGE = "sign_page"
    DESCRIBE_BATCH = "describe_batch"
    COMBINE_PAGE = "combine_page"
    JOIN = "join"
    ANSWER_JOB = "answer_job"
    SCORE_PAGES = "score_pages"
    CLOSE_JOB = "close_job"

    @property
    def seconds(self) -> float:
        """How long a runner lets it run."""
        return JOB_STEP_SECONDS if self in (Step.ANSWER_JOB, Step.SCORE_PAGES) else PAGE_SECONDS


@dataclass(frozen=True)
class Outcome:
    """A step's effects. They are committed together with the end of its task, or not at all."""

    writes: Sequence[Callable[[Connection], object]] = ()
    children: Sequence[NewTask] = ()
    then: NewTask = NewTask(Step.JOIN)  # noqa: RUF009
    """The reducer that the task becomes if it has children."""
    bulk: bool = False
    """The children are too many to overtake other work."""
    output: bytes | None = None
    failure: str | None = None
