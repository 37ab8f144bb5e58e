"""Tells an archive who wrote each scanned page."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from whosehand.archive.http import Client
    from whosehand.archive.local import Archive
    from whosehand.errors import WhosehandError
    from whosehand.records.decisions import Choice
    from whosehand.records.jobs import Options

__all__ = ["Archive", "Choice", "Client", "Options", "WhosehandError"]

_HOMES = {
    "Archive": "archive.local",
    "Choice": "records.decisions",
    "Client": "archive.http",
    "Options": "records.jobs",
    "WhosehandError": "errors",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import on first use, so that `--help` and the client start at once."""
        if name not in _HOMES:
            raise AttributeError(f"module 'whosehand' has no attribute {name!r}")
        return getattr(import_module(f"whosehand.{_HOMES[name]}"), name)
