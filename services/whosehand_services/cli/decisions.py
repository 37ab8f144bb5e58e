"""The commands with which a person decides, and sees writers and hands."""

from __future__ import annotations

import getpass
from typing import Any

import click

from whosehand_services.cli.options import format_option, opened, place_options, typed_name
from whosehand_services.cli.output import say, show

_COLUMNS: tuple[str, ...] = (
    "id",
    "action",
    "pages",
    "hands",
    "writer",
    "reference",
    "person",
    "date",
    "undone",
    "undone_by",
)
_COLUMNS += ("to", "authority", "note", "overrules", "job")
_ACTIONS = ("confirm", "reject", "name", "withdraw", "merge", "split", "rename", "authority")
_by = click.option(
    "--by", "person", envvar="WHOSEHAND_PERSON", default=getpass.getuser, help="Who decides.  [default: your login]"
)


@click.command()
@click.argument("action", type=click.Choice(_ACTIONS))
@click.argument("pages", type=typed_name, nargs=-1)
@click.option("--hand", "hands", multiple=True, help="The hand to name; twice or more, the hands to merge.")
@click.option("--passage", type=int, metavar="N", help="That passage of the page, as `passages` numbered it.")
@click.option("--job", metavar="JOB", help="The job whose lettered hand or numbered passage is meant.")
@click.option("--writer", help="[default for confirm and reject: the page's writer, else its nearest]")
@click.option("--reference", is_flag=True, help="Also make the page a reference of that writer.")
@click.option("--to", metavar="NAME", help="rename: the new name.")
@click.option("--merge", is_flag=True, help="rename: join the writer who already has that name.")
@click.option("--authority", metavar="URL", help='authority: the record at GND, VIAF or Wikidata; "" for none.')
@click.option("--note", help="Why. It is kept with the decision, and exported.")
@click.option("--new-writer", is_flag=True, help="Take a name that differs from another in case, accents or spacing.")
@click.option("--seen", metavar="REVISION", help="Decide only if the page or hand still has this `revision`.")
@_by
@place_options
@format_option
def decide(format: str, archive: str | None, server: str | None, **choice: Any) -> None:
    """Decide on a page, a passage, hands or a writer.

    \b
    decide confirm PAGE [--reference]
    decide reject PAGE
    decide name PAGE --writer NAME
    decide withdraw PAGE
    decide confirm PAGE --passage 2 [--reference]
    decide name --hand "Hand 3" --writer NAME
    decide name --hand "Hand A" --job JOB --writer NAME
    decide merge --hand "Hand 3" --hand "Hand 7"
    decide split PAGE...
    decide rename --writer OLD --to NEW [--merge]
    decide authority --writer NAME --authority URL
    """
    from whosehand.records.decisions import Choice

    checked = Choice.checked(**choice)
    with opened(archive, server) as verbs:
        made = verbs.decide(checked)
    show([made], _COLUMNS, format)
    if made.overrules:
        say(f"This overrules an earlier word for {made.overrules}. `whosehand undo {made.id}` brings that back.")
    if made.action == "withdraw":
        say("Answers that rested on it are now marked as outdated. `whosehand jobs rerun JOB` asks a job's again.")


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
@click.option("--all", "unenrolled", is_flag=True, help="Also those who have no reference.")
@place_options
@format_option
def writers(writer: str | None, unenrolled: bool, format: str, **where: Any) -> None:
    """List the writers, or one writer's references."""
    with opened(**where) as verbs:
        if writer is None:
            show(verbs.writers(unenrolled=unenrolled), ("writer", "references", "authority"), format)
        else:
            show(verbs.references(writer), ("id", "source", "page", "writer", "key"), format)


@click.command()
@click.argument("job", type=typed_name, required=False)
@place_options
@format_option
def hands(job: str | None, format: str, **where: Any) -> None:
    """List the hands that `group` has found, or those of one `changes` job."""
    with opened(**where) as verbs:
        show(verbs.hands(job), ("hand", "writer", "pages"), format)


COMMANDS = (decide, undo, decisions, writers, hands)
