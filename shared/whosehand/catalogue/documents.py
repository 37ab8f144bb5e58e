"""Which stored pages make up a document."""

import hashlib

from sqlalchemy import ScalarSelect, select

from whosehand.catalogue.schema import pages
from whosehand.records.entries import Entry


def key_of(entry: Entry) -> str:
    """Compute what the pages of one document share: they have the same `document`, or else are of one file.

    A box may be in another hand than its page. So the boxes of a document are kept apart from its whole pages, and a
    box without a document stands alone.
    """
    if entry.document:
        shared = f"{'boxes' if entry.region else 'pages'} of {entry.document}"
    else:
        shared = entry.model_dump_json(include={"checksum", *(("page", "region") if entry.region else ())})
    return hashlib.sha256(shared.encode()).hexdigest()[:32]


def of_page(key: str) -> ScalarSelect[str]:
    """Build a query for the key of a page's document."""
    page = pages.alias()
    return select(page.c.document_key).where(page.c.key == key).scalar_subquery()
