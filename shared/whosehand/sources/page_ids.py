"""Makes the ids of the pages of a METS file or a IIIF manifest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any


def labelled(volume: str, labels: Sequence[str], file_names: Sequence[str] = ()) -> list[dict[str, Any]]:
    """Give each page the id `volume#label` and a `label` column.

    A page without a label goes by its file's name, and a name that is missing or repeats is told apart by its place.
    """
    given = [label or name for label, name in zip(labels, file_names or labels, strict=True)]
    counts = Counter(given)
    names = [name if name and counts[name] == 1 else f"{name}({place})" for place, name in enumerate(given, 1)]
    if len(set(names)) < len(names):
        names = [f"{name}({place})" for place, name in enumerate(given, 1)]
    return [{"id": f"{volume}#{name}", "columns": {"label": label}} for name, label in zip(names, labels, strict=True)]
