"""Finds the stored pages that a question chooses."""

from collections.abc import Iterator
from itertools import groupby

from natsort import natsort_key, natsorted
from sqlalchemy import Connection

from whosehand.catalogue import page_choices, pages, references
from whosehand.catalogue.database import chunks
from whosehand.questions import PageSet
from whosehand.records.entries import Entry

CHOICES = {
    PageSet.ALL: page_choices.ALL,
    PageSet.UNLABELLED: page_choices.UNLABELLED,
    PageSet.REFERENCES: page_choices.REFERENCES,
    PageSet.GROUPED: page_choices.GROUPED,
}


def in_order(connection: Connection, page_set: PageSet) -> Iterator[tuple[str, Entry]]:
    """Yield the pages, with their keys, by source and number. A reference comes with the writer that it has now."""
    places = [
        (natsort_key(source), number, key) for source, number, key in page_choices.places(connection, CHOICES[page_set])
    ]
    places.sort()
    on_one_page = ([key for _, _, key in same] for _, same in groupby(places, lambda place: place[:2]))
    for chunk in chunks(key for keys in on_one_page for key in (natsorted(keys) if keys[1:] else keys)):
        entries = pages.entries(connection, chunk)
        if page_set is PageSet.REFERENCES:
            labels = references.writers_of(connection, chunk)
            entries = {key: entries[key].model_copy(update={"writer": writer}) for key, writer in labels.items()}
        yield from ((key, entries[key]) for key in chunk if key in entries)
