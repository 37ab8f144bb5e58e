"""A stored attribution, with its writers under the names that they have now."""

from whosehand.records.rows import Attribution, Candidate, DocumentPage
from whosehand.standing.writers import WriterNames


def with_present_names(row: Attribution, names: WriterNames) -> Attribution:
    """Give a row with its writers under their present names.

    Writers who were merged since are one candidate, with the better score.
    """
    if row.pages:
        row = row.model_copy(update={"pages": tuple(_page_with_present_names(page, names) for page in row.pages)})
    if all(names.name(candidate.writer) == candidate.writer for candidate in row.candidates):
        return row
    candidates: dict[str, Candidate] = {}
    for candidate in row.candidates:
        name = names.name(candidate.writer)
        candidates.setdefault(name, candidate.model_copy(update={"writer": name}))
    writer, nearest = (each and names.name(each) for each in (row.writer, row.nearest))
    return row.model_copy(update={"writer": writer, "nearest": nearest, "candidates": tuple(candidates.values())})


def _page_with_present_names(page: DocumentPage, names: WriterNames) -> DocumentPage:
    writer, nearest = (each and names.name(each) for each in (page.writer, page.nearest))
    return page.model_copy(update={"writer": writer, "nearest": nearest})
