"""The commands that look into the methods. They run on this machine, and need no archive."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import Any

import click

from whosehand.errors import TooLittleWriting, UsageError
from whosehand.methods.registry import METHODS
from whosehand_services.cli import output
from whosehand_services.cli.options import NewFile, format_option, method_options, options_from, output_file


@click.command()
@click.argument("scan")
@click.option("--page", type=click.IntRange(min=1), default=1, show_default=True, help="Which page of a file or list.")
@method_options
@click.option("--known", metavar="KNOWN", multiple=True, help="words: print each word's probability for these writers.")
@click.option("--output", "-o", "path", type=NewFile(".png"), required=True, help="A PNG file.")
@format_option
def show(scan: str, page: int, known: tuple[str, ...], path: Path, format: str, **given: Any) -> None:
    """Draw what a method sees on a page.

    Handwriting is blue, print is green and what was left out is pink. `patterns` adds its windows and the frequent
    patterns, and `words` its word boxes.
    """
    from PIL import Image

    from whosehand import showing

    options = options_from(given)
    if known and not METHODS[options.method].word_probabilities:
        able = " or ".join(name for name, spec in METHODS.items() if spec.word_probabilities)
        raise UsageError(f"--known goes with --method {able}. For the other methods, `identify --report` shows why.")
    shown = showing.show(scan, page, options, known)
    with output_file(path) as partial:
        Image.fromarray(shown.picture).save(partial)
    if shown.refusal:
        raise TooLittleWriting(f"{shown.refusal} {path} shows what is on it.")
    if known:
        output.show(shown.words, ("word", "writer", "probability"), format)
    output.say(f"Wrote {path}.")


@click.command()
@click.argument("paper", type=click.Choice(["patterns", "words"]))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--output", "-o", "folder", type=click.Path(file_okay=False, path_type=Path), help="[default: PAPER-tables]"
)
def reproduce(paper: str, data: Path, folder: Path | None) -> None:
    """Regenerate a paper's tables and plots from a data folder."""
    folder = folder or Path(f"{paper}-tables")
    click.echo(import_module(f"whosehand.papers.{paper}").reproduce(data, folder))
    output.say(f"The tables and plots are in {folder}.")


COMMANDS = (show, reproduce)
