"""The `whosehand` command. Its modules import the library inside their functions, so that `--help` starts at once."""

import signal
import sys

import click

from whosehand.errors import WhosehandError
from whosehand_services.cli import cluster, curating, keeping, looking, questions, serving
from whosehand_services.cli.output import say


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="whosehand")
def cli() -> None:
    """Tells an archive who wrote each scanned page.

    \b
    whosehand identify SCANS --known KNOWN

    In the folder KNOWN, each subfolder holds the pages of one writer. Add --archive DIR to keep references and
    results, or --server URL to send the work to a service.
    """


for _module in (questions, keeping, curating, looking, serving, cluster):
    for _command in _module.COMMANDS:
        cli.add_command(_command)


def main() -> None:
    """The one place where errors become messages and exit codes."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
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
