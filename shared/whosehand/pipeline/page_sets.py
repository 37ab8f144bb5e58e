"""Finds the stored pages that a question chooses."""

from collections.abc import Iterator
from itertools import groupby

from natsort import natsort_key, natsorted
from sqlalchemy import Connection

from whosehand.catalogue import page_choices
from whosehand.questions import PageSet

CHOICES = {
    PageSet.ALL: page_choices.ALL,
    PageSet.UNLABELLED: page_choices.UNLABELLED,
    PageSet.REFERENCES: page_choices.REFERENCES,
    PageSet.GROUPED: page_choices.GROUPED,
}


def in_order(connection: Connection, page_set: PageSet) -> Iterator[str]:
    """Yield the keys of the pages, by source and number."""
    places = [
        (natsort_key(source), number, key) for source, number, key in page_choices.places(connection, CHOICES[page_set])
    ]
    places.sort()
    on_one_page = ([key for _, _, key in same] for _, same in groupby(places, lambda place: place[:2]))
    return (key for keys in on_one_page for key in (natsorted(keys) if keys[1:] else keys))
