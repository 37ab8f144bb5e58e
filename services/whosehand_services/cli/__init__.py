"""The `whosehand` command. Its modules import the library inside their functions, so that `--help` starts at once."""

import errno
import os
import signal
import sys
from typing import Any

import click

from whosehand.errors import Unreachable, WhosehandError
from whosehand_services.cli import cluster, decisions, demo, inspection, maintenance, questions, service
from whosehand_services.cli.output import say

_BROKEN_PIPE = 141  # what a shell reports for SIGPIPE


class _Commands(click.Group):
    """The group of commands, which gives errors of output their exit codes.

    A closed pipe or a full disk is no fault of ours, though click and Python would give it that exit code.
    """

    def invoke(self, context: click.Context) -> Any:
        try:
            code = super().invoke(context)
            sys.stdout.flush()
            return code
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it ends
            is_closed_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
            if isinstance(error, BrokenPipeError) or is_closed_on_windows:
                return _BROKEN_PIPE
            cause = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}"
            raise Unreachable(f"{cause}. Check that the output, the archive and TMPDIR can be written.") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="whosehand")
def cli() -> None:
    """Tells an archive who wrote each scanned page.

    \b
    whosehand demo
    whosehand identify SCANS --known KNOWN

    In the folder KNOWN, each subfolder holds the pages of one writer. Add --archive DIR to keep references and
    results, or --server URL to send the work to a service.
    """


for _module in (demo, questions, maintenance, decisions, inspection, service, cluster):
    for _command in _module.COMMANDS:
        cli.add_command(_command)


def _hang_up(number: int, frame: object) -> None:
    """Stop as for Ctrl-C, which erases temporary copies of scans. A closing terminal may send the signal twice."""
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    """Run the command line. This is the one place where errors become messages and exit codes."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, signal.default_int_handler)
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _hang_up)
    try:
        sys.exit(cli.main(prog_name="whosehand", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        say("Interrupted. With --archive or --server, the same command takes up where this one stopped.")
        sys.exit(130)
    except WhosehandError as error:
        say(f"Error: {error}")
        sys.exit(error.exit_code)
