"""The options that several commands share, and the archive that they select."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click
from click.core import ParameterSource

from whosehand.errors import UnusableInput, UsageError
from whosehand.methods.registry import DEFAULT_METHOD, METHODS
from whosehand.records.option_spec import OptionSpec

if TYPE_CHECKING:
    from whosehand.archive.common import BaseArchive
    from whosehand.records.entries import Region
    from whosehand.records.jobs import Options

F = TypeVar("F", bound=Callable[..., Any])


def together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Make one decorator for several, in the order given."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def typed_name(text: str) -> str:
    """Spell a name as rows do. The shell completes a file's name with its raw bytes, which need not be UTF-8."""
    if os.sep in text and os.path.lexists(text):  # on Windows, and with backslashes
        text = text.replace(os.sep, "/")
    return os.fsencode(text).decode("utf-8", "backslashreplace")


class NewFile(click.Path):
    """A file to write. A mistake in its name is told before the work, whose result might not be kept."""

    def __init__(self, *suffixes: str, folder: bool = False) -> None:
        super().__init__(dir_okay=folder, readable=False, path_type=Path)
        self._suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(super().convert(value, param, ctx))  # type: ignore[arg-type]
        if self._suffixes and path.suffix.lower() not in self._suffixes:
            self.fail(f"end its name in {' or '.join(self._suffixes)}", param, ctx)
        if not os.access(path, os.W_OK) and not os.access(f"{path.parent}/", os.W_OK):
            self.fail(f"{path.parent} is not a folder that you can write in", param, ctx)
        return path


def _parse_region(context: click.Context, parameter: click.Parameter, text: str | None) -> Region | None:
    if text is None:
        return None
    from whosehand.records.entries import Region

    if len(numbers := text.replace(",", " ").split()) != 4:
        raise click.BadParameter("give four numbers: X,Y,WIDTH,HEIGHT")
    return Region.checked(**dict(zip(("x", "y", "width", "height"), numbers, strict=True)))


place_options = together(
    click.option("--archive", metavar="DIR", envvar="WHOSEHAND_ARCHIVE", help="Keep references and results in DIR."),
    click.option("--server", metavar="URL", envvar="WHOSEHAND_SERVER", help="Use a service, with $WHOSEHAND_TOKEN."),
)
format_option = click.option(
    "--format", type=click.Choice(["table", "csv", "json"], case_sensitive=False), default="table", show_default=True
)
workers_option = click.option(
    "--workers", type=click.IntRange(min=1), metavar="N", help="Processes on this machine.  [default: one per core]"
)
no_wait_option = click.option("--no-wait", is_flag=True, help="Print the job's id instead of waiting for its rows.")
region_option = click.option(
    "--region", metavar="X,Y,W,H", callback=_parse_region, help="Only this box of each page, in the scan's pixels."
)


def declared_option(spec: OptionSpec, prefix: str = "") -> Callable[[F], F]:
    """Make the option that a method or a question declares. Left out, it is None, and `Options` gives its default."""
    text = prefix + spec.help
    if isinstance(spec.values, tuple):
        return click.option(spec.flag, type=click.Choice(spec.values), help=text)
    if spec.values is bool:
        return click.option(f"{spec.flag}/--no-{spec.flag[2:]}", default=None, help=text)
    return click.option(spec.flag, type=spec.values, metavar="N" if spec.values is int else None, help=text)


method_options = together(
    click.option(
        "--method", type=click.Choice(list(METHODS), case_sensitive=False), default=DEFAULT_METHOD, show_default=True
    ),
    *(declared_option(option, f"{name}: ") for name, method in METHODS.items() for option in method.options),
    click.option("--batch-size", type=int, metavar="N", help="Components or words per task. It changes no result."),
)


def options_from(given: dict[str, Any]) -> Options:
    """Build a job's options from those of the command line."""
    from whosehand.records.jobs import Options

    for name, method in METHODS.items():
        for option in method.options:
            if given.get(option.name) is not None and given["method"] != name:
                raise UsageError(f"{option.flag} goes with --method {name}.")
    return Options.checked(**{name: value for name, value in given.items() if value is not None})


def place(archive: str | None, server: str | None) -> tuple[str | None, str | None]:
    """Choose between a folder and a server. An option that was typed overrides the other's variable."""
    if archive and server:
        source = click.get_current_context().get_parameter_source
        typed = [source(name) is ParameterSource.COMMANDLINE for name in ("archive", "server")]
        if typed[0] == typed[1]:
            raise UsageError("Give --archive or --server, not both. WHOSEHAND_ARCHIVE and WHOSEHAND_SERVER count too.")
        return (archive, None) if typed[0] else (None, server)
    return archive, server


def refuse_on_windows() -> None:
    """Stop a command that belongs to a deployment, whose servers and workers do not run on Windows."""
    if sys.platform == "win32":
        raise UsageError(
            "The service with workers does not run on Windows. Here, `whosehand serve --archive DIR` gives the same "
            "API and review pages, and copying DIR while it is stopped backs it up. For more machines, run the service "
            "on Linux, in WSL or with Docker Compose, and send it work from here with --server URL."
        )


def existing_archive(folder: str, *, salvage: bool = False) -> str:
    """Insist that a folder holds an archive or, to `salvage`, at least the scans of one."""
    from whosehand.stores import CATALOGUE_FILE

    if not Path(folder, CATALOGUE_FILE).is_file():
        if not Path(folder, "blobs", "scans").is_dir():
            raise UnusableInput(f"There is no archive in {folder}. `enrol`, `add` and `identify --known` make one.")
        if not salvage:
            raise UnusableInput(f"{folder} has lost its {CATALOGUE_FILE}. Restore it, or run `whosehand recover`.")
    return folder


@contextmanager
def opened(
    archive: str | None, server: str | None, *, workers: int | None = None, new: bool = False, salvage: bool = False
) -> Iterator[BaseArchive]:
    """Open the archive to work on. Only a command that can start from nothing, `new`, may make one or go without."""
    archive, server = place(archive, server)
    if server:
        from whosehand.archive.http import Client

        verbs: BaseArchive = Client(server, os.environ.get("WHOSEHAND_TOKEN"))
    else:
        from whosehand.archive.local import Archive

        if not new and not archive:
            raise UsageError("This needs a stored archive. Give --archive DIR or --server URL.")
        folder = existing_archive(archive, salvage=salvage) if archive and not new else archive or None
        verbs = Archive(folder, workers=workers)
    with verbs:
        yield verbs


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """Give a file to write in place of `path`. It gets that name only once it is whole."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must stay what it is
            yield path
            return
        target = path.resolve()
        partial = target.with_name(f".whosehand-{os.getpid()}{path.suffix}")
        try:
            yield partial
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UnusableInput(f"{path} cannot be written: {error.strerror}.") from error
