"""Things that are made from a page, kept in the store so that they are made once and erased with it."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress

from whosehand.blobs.protocol import derived_prefix
from whosehand.catalogue import pages
from whosehand.errors import NotFound, Unreachable
from whosehand.stores import Stores


def cached(stores: Stores, key: str, recipe: tuple[object, ...], make: Callable[[], bytes]) -> bytes:
    """Give what `make` makes of the page `key`, from the store if it is there.

    The recipe starts with a name, and holds all else that the result depends on.
    """
    digest = hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]
    name = f"{derived_prefix(key)}{recipe[0]}-{digest}"
    try:
        with stores.blobs.open(name) as file:
            return file.read()
    except NotFound:
        made = make()
    with suppress(Unreachable):  # a full store must not keep people from looking
        stores.blobs.put(name, io.BytesIO(made), len(made))
    with stores.catalogue.reading() as connection:
        if not pages.exists(connection, key):  # it was removed while this was being made
            stores.blobs.delete(name)
    return made
