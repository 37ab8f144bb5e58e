"""The commands with which a person decides, and sees writers and hands."""

from __future__ import annotations

import getpass
from typing import Any

import click

from whosehand_services.cli.options import format_option, opened, place_options, typed_name
from whosehand_services.cli.output import show

_COLUMNS = ("id", "action", "pages", "hands", "writer", "reference", "person", "date", "undone", "undone_by")
_by = click.option(
    "--by", "person", envvar="WHOSEHAND_PERSON", default=getpass.getuser, help="Who decides.  [default: your login]"
)


@click.command()
@click.argument("action", type=click.Choice(["confirm", "reject", "name", "merge", "split"]))
@click.argument("pages", type=typed_name, nargs=-1)
@click.option("--hand", "hands", multiple=True, help="The hand to name; twice or more, the hands to merge.")
@click.option("--writer", help="[default for confirm and reject: the nearest writer]")
@click.option("--reference", is_flag=True, help="Also make the page a reference of that writer.")
@_by
@place_options
@format_option
def decide(format: str, archive: str | None, server: str | None, **choice: Any) -> None:
    """Confirm, reject, name, merge or split.

    \b
    decide confirm PAGE [--reference]
    decide reject PAGE
    decide name PAGE --writer NAME
    decide name --hand "Hand 3" --writer NAME
    decide merge --hand "Hand 3" --hand "Hand 7"
    decide split PAGE...
    """
    from whosehand.records.decisions import Choice

    checked = Choice.checked(**choice)
    with opened(archive, server) as verbs:
        show([verbs.decide(checked)], _COLUMNS, format)


@click.command()
@click.argument("decision", type=click.IntRange(1, 2**53))
@_by
@place_options
@format_option
def undo(decision: int, person: str, format: str, **where: Any) -> None:
    """Set a decision aside. It stays on record."""
    with opened(**where) as verbs:
        show([verbs.undo(decision, person)], _COLUMNS, format)


@click.command()
@click.option("--limit", type=click.IntRange(1, 1000), default=50, show_default=True)
@click.option("--before", type=click.IntRange(1, 2**53), metavar="DECISION", help="Go on from this one.")
@place_options
@format_option
def decisions(limit: int, before: int | None, format: str, **where: Any) -> None:
    """List decisions, newest first."""
    with opened(**where) as verbs:
        show(verbs.decisions(limit, before), _COLUMNS, format)


@click.command()
@click.argument("writer", type=typed_name, required=False)
@place_options
@format_option
def writers(writer: str | None, format: str, **where: Any) -> None:
    """List the writers, or one writer's references."""
    with opened(**where) as verbs:
        if writer is None:
            show(verbs.writers(), ("writer", "references"), format)
        else:
            show(verbs.references(writer), ("id", "source", "page", "writer", "key"), format)


@click.command()
@place_options
@format_option
def hands(format: str, **where: Any) -> None:
    """List the hands that `group` has found."""
    with opened(**where) as verbs:
        show(verbs.hands(), ("hand", "writer", "pages"), format)


COMMANDS = (decide, undo, decisions, writers, hands)
