"""Finds the hand of each page, with its name and the decision behind that."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection

from whosehand.catalogue import decisions, hands, volumes
from whosehand.records.decisions import Decision
from whosehand.standing.hand_decisions import last_words


class PageHand(NamedTuple):
    """A page's hand as it stands."""

    hand: str
    writer: str | None
    word: Decision | None
    """The decision that named it or, if it has no name, the last that merged or split it."""


def grouped(connection: Connection, keys: Collection[str]) -> dict[str, PageHand]:
    """Give the hands that `group` has found for these pages."""
    found = hands.of_pages(connection, keys)
    words = last_words(decisions.on_hands_briefly(connection)) if found else {}
    return {key: PageHand(hand, writer, words.get(hand)) for key, (hand, writer) in found.items()}


def of_any_kind(connection: Connection, keys: Collection[str]) -> dict[str, PageHand]:
    """Give each page its hand from `group`, or that in its volume if it has no other or only that one has a name."""
    found, lettered = grouped(connection, keys), volumes.latest_hands(connection, keys)
    said = decisions.on_volume_pages(connection, lettered)
    for key, (job_id, hand) in lettered.items():
        word = said.get(key)
        if key not in found or (word and not found[key].writer):
            found[key] = PageHand(f"{hand} of {job_id}", word.writer if word else None, word)
    return found
