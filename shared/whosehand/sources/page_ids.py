"""The ids of the pages of a METS file or a IIIF manifest."""

from collections import Counter
from collections.abc import Sequence
from typing import Any


def labelled(volume: str, labels: Sequence[str]) -> list[dict[str, Any]]:
    """For each page, the id `volume#label` and a `label` column. A label that repeats is told apart by its place."""
    counts = Counter(labels)
    names = [label if label and counts[label] == 1 else f"{label}({place})" for place, label in enumerate(labels, 1)]
    if len(set(names)) < len(names):
        names = [f"{label}({place})" for place, label in enumerate(labels, 1)]
    return [{"id": f"{volume}#{name}", "columns": {"label": label}} for name, label in zip(names, labels, strict=True)]
