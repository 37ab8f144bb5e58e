"""The commands for the web service: running it, and the tokens that open it."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING

import click

from whosehand.errors import UsageError
from whosehand_services.cli.options import existing_archive, format_option, refuse_on_windows, workers_option
from whosehand_services.cli.output import say, show

if TYPE_CHECKING:
    from whosehand.archive.local import DirectArchive

_archive_option = click.option(
    "--archive",
    metavar="DIR",
    envvar="WHOSEHAND_ARCHIVE",
    help="[default: the deployment's stores, from the environment]",
)


@click.command()
@_archive_option
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port.")
@workers_option
@click.option(
    "--processes", type=click.IntRange(min=1), default=1, help="Web processes, in a deployment.  [default: 1]"
)
def serve(archive: str | None, host: str, port: int, workers: int | None, processes: int) -> None:
    """Run the API and the review pages.

    With --archive DIR it needs no other server, and prints a new token unless WHOSEHAND_TOKEN holds a good one.
    """
    from whosehand.catalogue import tokens
    from whosehand_services.intake import listen, run

    if archive and processes > 1:
        raise UsageError("An archive folder is served by one web process. Its jobs already use every core.")
    listener = listen(host, port)
    with _open(archive, workers) as opened:
        if archive:
            secret = os.environ.get("WHOSEHAND_TOKEN", "")
            with opened.stores.catalogue.writing() as connection:
                if tokens.find(connection, secret) is None:
                    _, secret = tokens.create(connection, "serve", writable=True)
            url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            click.echo(f"WHOSEHAND_SERVER={url}\nWHOSEHAND_TOKEN={secret}")
            say(f"Open {url} and sign in with that token. Ctrl-C stops the service.")
    run(partial(_open, archive, workers), listener, processes)


@click.command()
@click.argument("action", type=click.Choice(["list", "create", "revoke"]), default="list")
@click.argument("name", required=False)
@click.option("--read-only", is_flag=True, help="Create a token that can change nothing.")
@_archive_option
@format_option
def tokens(action: str, name: str | None, read_only: bool, archive: str | None, format: str) -> None:
    """List, create or revoke the service's tokens.

    `create NAME` prints the secret, once. `revoke` takes a name or an id. Run it where the catalogue is.
    """
    from whosehand.catalogue import tokens as table

    if bool(name) == (action == "list"):
        raise UsageError("Give `tokens`, `tokens create NAME` or `tokens revoke NAME`.")
    with _open(archive and existing_archive(archive)) as opened, opened.stores.catalogue.writing() as connection:
        if name and action == "create":
            _, secret = table.create(connection, name, writable=not read_only)
        else:
            listed = table.revoke(connection, name) if name else table.listed(connection)
    if action == "create":
        click.echo(secret)
    else:
        show(listed, ("id", "name", "writable", "created", "revoked"), format)


def _open(folder: str | None, workers: int | None = None) -> DirectArchive:
    if folder:
        from whosehand.archive.local import Archive

        return Archive(folder, workers=workers)
    refuse_on_windows()
    try:
        from whosehand_workers.deployment import open_archive
    except ModuleNotFoundError as error:
        raise UsageError(
            "Give --archive DIR or, for a deployment, install whosehand with its `cluster` extra."
        ) from error
    return open_archive()


COMMANDS = (serve, tokens)
