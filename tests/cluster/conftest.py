from types import SimpleNamespace

import pytest

from tests.pages import WRITERS, comparable, save
from whosehand import Archive
from whosehand.synthetic.pages import write_page

PAGES = 45  # more than the queue holds at once


@pytest.fixture(scope="session")
def batch(tmp_path_factory):
    """`scans` in the folder `asked`, references in `known`, and the `rows` that an undisturbed local run gives."""
    folder, writers = tmp_path_factory.mktemp("batch"), list(WRITERS.items())
    for name, writer in writers:
        save(folder / "known" / name / "1.png", write_page(writer, 1000))
    scans = [
        save(folder / "asked" / f"{seed:02}.png", write_page(writers[seed % 3][1], seed, lines=5, width=800))
        for seed in range(PAGES)
    ]
    with Archive(workers=1) as archive:
        rows = comparable(archive.identify(folder / "asked", folder / "known"))
    assert len(rows) == PAGES
    assert all(row["nearest"] for row in rows)
    return SimpleNamespace(asked=folder / "asked", known=folder / "known", scans=scans, rows=rows)
