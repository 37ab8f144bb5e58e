"""The `demo` command, which shows whosehand at work without any scans of the user's own."""

from contextlib import ExitStack, chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from whosehand.errors import UsageError
from whosehand_services.cli.options import format_option, opened, workers_option
from whosehand_services.cli.output import say
from whosehand_services.cli.progress import conclude, progress_shown


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), required=False)
@format_option
@workers_option
def demo(folder: Path | None, format: str, workers: int | None) -> int:
    """Name the writers of six synthetic example pages.

    With FOLDER, which must be new or empty, the pages are kept there, to try other commands on.
    """
    from whosehand.synthetic.examples import write_examples

    if folder and folder.is_dir() and any(folder.iterdir()):
        raise UsageError(f"{folder} is not empty. Name a new folder for the example pages.")
    with ExitStack() as cleanup:
        if folder is None:
            cleanup.enter_context(chdir(cleanup.enter_context(TemporaryDirectory(prefix="whosehand-"))))
        examples = folder or Path("examples")
        write_examples(examples)
        questioned, known = examples / "questioned", examples / "known"
        say("These pages are synthetic: letters by writers a to d, a page by a stranger, and a blank one.")
        say(f"Running: whosehand identify {questioned} --known {known}")
        with opened(None, None, workers=workers, new=True) as archive:
            with progress_shown(archive):
                job = archive.wait(archive.submit("identify", questioned, known))
            return conclude(archive, job, format, kept=False)


COMMANDS = (demo,)
