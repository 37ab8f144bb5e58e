"""Takes the manual's pictures of the review pages again, from synthetic pages.

python -m tests.browser.screenshots
"""

import io
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests import pages
from tests.browser.steps import go, sign_in, viewer_ready
from tests.conftest import ROOT
from tests.serving import served
from whosehand import Client
from whosehand.synthetic.pages import write_page

LETTER = "file,id,document\n" + "".join(f"{leaf}.png,Letter 7 f{leaf}r,Letter 7\n" for leaf in (1, 2, 3))


def take(page, name):
    page.wait_for_load_state("networkidle")
    Image.open(io.BytesIO(page.screenshot())).quantize(128).save(ROOT / "docs/images" / name, optimize=True)


def main():
    expect.set_options(timeout=180_000)
    with (
        tempfile.TemporaryDirectory() as name,
        chdir(name),
        served("archive") as service,
        Client(service.url, service.token) as client,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        folder = Path()
        for writer, number in pages.WRITERS.items():
            pages.save(folder / "known" / writer / "page-1.png", pages.page(number, 1))
        for leaf, writer in enumerate((1, 1, 3), 1):
            pages.save(folder / f"{leaf}.png", write_page(writer, 10 + leaf, lines=20))
        (folder / "letter.csv").write_text(LETTER)
        pages.save(folder / "petition.png", np.vstack([write_page(1, 5, lines=12), write_page(2, 5, lines=4)]))
        rows = client.identify("letter.csv", "known")

        page = browser.new_page(viewport={"width": 1280, "height": 800})
        sign_in(page, service)
        go(page, "Queue")
        viewer_ready(page)
        expect(page.locator(".why").nth(1).locator(".crop").first).to_be_attached()
        take(page, "review.png")

        page.goto(f"{service.url}/documents/{rows[0].key}")
        expect(page.locator(".why").nth(1).locator(".crop").first).to_be_attached()
        take(page, "document.png")

        page.goto(f"{service.url}/pages/{client.passages('petition.png')[0].key}")
        viewer_ready(page)
        take(page, "passages.png")


if __name__ == "__main__":
    main()
