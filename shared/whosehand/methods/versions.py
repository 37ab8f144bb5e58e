"""The versions under which signatures are stored."""

PAGE_REVISION = 2
"""Raise it with any change to `reading` or `ink` that changes a page's pixels or its ink. All methods share it."""


def version_of(method: str, revision: int, *details: object) -> str:
    """Name a method's signatures, as in `words-1.2-fused-10`: `PAGE_REVISION`, then the method's own revision."""
    return "-".join([method, f"{PAGE_REVISION}.{revision}", *map(str, details)])
