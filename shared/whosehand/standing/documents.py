"""What stands for a document, once people's words on any of its pages are laid over the machine's answer."""

from collections.abc import Mapping

from whosehand.records.decisions import Decision
from whosehand.records.rows import DISAGREEMENT, Attribution
from whosehand.standing.pages import Standing, laid_over


def laid_over_document(row: Attribution, standing: Mapping[str, Standing]) -> Attribution:
    """The row of a document as it stands. It names nobody while its pages have different writers.

    A decision on the row's own page speaks for the whole document, unless the machine found that the pages disagree.
    """
    own = standing[row.key or ""]
    now = laid_over(row, own)
    is_split = any(page.writer not in (None, row.nearest) for page in row.pages)
    overrules_machine = isinstance(own.word, Decision) and not is_split
    first_page_of: dict[str, str] = {}
    for page in row.pages:
        said = standing[page.key]
        by_machine = None if overrules_machine or page.writer in said.rejections else page.writer
        if writer := said.writer or by_machine:
            first_page_of.setdefault(writer, page.id)
    rejecting = [page.id for page in row.pages if now.writer in standing[page.key].rejections]
    facts = [f"{page} is by {writer}" for writer, page in first_page_of.items()]
    facts += [f"{page} is not by {now.writer}" for page in rejecting[:1]]
    if not rejecting and len({*first_page_of, now.writer} - {None}) < 2:
        return now
    reason = f"{DISAGREEMENT[:-1]}: {'; '.join(facts)}."
    others = row.reason.removeprefix(DISAGREEMENT)
    return now.model_copy(
        update={
            "verdict": "unknown",
            "writer": None,
            "confidence": row.confidence if is_split else None,  # it was worked out without people's words
            "reason": f"{reason} {others.strip()}".strip(),
        }
    )
