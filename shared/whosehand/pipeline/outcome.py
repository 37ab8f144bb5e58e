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

    # Those of the questions about more pages than memory holds.
    MATCH_PAGES = "match_pages"
    SEARCH_PAGES = "search_pages"
    RANK_MATCHES = "rank_matches"
    SEARCH_PASSAGES = "search_passages"
    RANK_PLACES = "rank_places"
    LINK_GROUPS = "link_groups"
    CUT_BLOCKS = "cut_blocks"
    JOIN_GROUPS = "join_groups"
    MERGE_BLOCKS = "merge_blocks"
    STORE_HANDS = "store_hands"
    LIST_MEMBERS = "list_members"
    CHECK_REFERENCES = "check_references"
    LIST_FINDINGS = "list_findings"
    SHARE_PASSAGES = "share_passages"
    PLACE_PASSAGES = "place_passages"
    LETTER_HANDS = "letter_hands"
    LIST_PASSAGES = "list_passages"

    @property
    def seconds(self) -> float:
        """How long a runner lets it run."""
        on_one_page = Step.READ_SCAN, Step.SIGN_PAGE, Step.DESCRIBE_BATCH, Step.COMBINE_PAGE
        return PAGE_SECONDS if self in on_one_page else JOB_STEP_SECONDS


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
