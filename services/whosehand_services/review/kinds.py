"""The kinds of job, as the review pages call them."""

from typing import NamedTuple

from whosehand.records.jobs import Kind


class Purpose(NamedTuple):
    title: str
    offer: str = ""
    """What it does, for the kinds that the Submit form offers."""


KINDS: dict[Kind, Purpose] = {
    "identify": Purpose("Identify", "Who wrote each page?"),
    "enrol": Purpose("Enrol", "These pages are known to be someone's."),
    "group": Purpose("Group by hand", "Which pages share a hand?"),
    "changes": Purpose("Find changes of hand", "Where in this volume does the hand change?"),
    "similar": Purpose("Find similar pages", "Which pages of the archive look most alike?"),
    "add": Purpose("Store", "Keep the pages, and ask later."),
    "compare": Purpose("Compare two pages"),
    "evaluate": Purpose("Evaluate"),
    "audit": Purpose("Check the references"),
}
