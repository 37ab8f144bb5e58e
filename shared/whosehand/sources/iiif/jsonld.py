"""Reads JSON-LD, in which any value may be missing, alone or in a list, and `id` may be spelt `@id`."""

import json
from typing import Any

Node = dict[str, Any]


def parse_json(data: bytes) -> Node:
    """Parse a JSON object. Anything else raises `ValueError`."""
    try:
        value = json.loads(data)
    except RecursionError as error:
        raise ValueError("it nests too deeply") from error
    if not isinstance(value, dict):
        raise ValueError("it is not an object")
    return value


def values(node: Node, key: str) -> list[Any]:
    value = node.get(key, node.get(f"@{key}"))
    return value if isinstance(value, list) else [] if value is None else [value]


def nodes(node: Node, *keys: str) -> list[Node]:
    """List the objects under some keys. A bare string stands for the object with that id."""
    inner = (value for key in keys for value in values(node, key))
    return [{"id": value} if isinstance(value, str) else value for value in inner if isinstance(value, str | dict)]


def text(node: Node, key: str) -> str:
    """Find the first text under a key, looking into a language map of either version."""
    for value in values(node, key):
        if isinstance(value, dict):
            value = next((first for name in ("value", "none", "en", *value) for first in values(value, name)), "")
        if isinstance(value, str | int):
            return str(value).replace("\0", "").encode(errors="replace").decode().strip()
    return ""


def count(node: Node, key: str) -> int:
    """Read a positive whole number, which some manifests write as text; else 0."""
    try:
        return max(0, min(round(float(node.get(key, 0))), 2**31 - 1))
    except (TypeError, ValueError, OverflowError):
        return 0


def size(node: Node) -> tuple[int, int] | None:
    width, height = count(node, "width"), count(node, "height")
    return (width, height) if width and height else None
