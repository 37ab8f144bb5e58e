"""Hundreds of large uploads and a long volume, sent through the review pages of `whosehand up` by Chromium.

    python -m tests.benchmarks.large_batches [SCANS [LEAVES]]

The pages are synthetic. It needs about 50 MB in the temporary folder for each scan, and fails if a page is lost.
"""

import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event

import cv2
import psutil
import tifffile
from playwright.sync_api import expect, sync_playwright

from tests import pages
from tests.browser.steps import ended, follow, go, press, sign_in
from tests.cluster.up import programs, up
from whosehand import Client

MASTER = 5600, 4000
RUN = 350  # leaves of the volume in one hand


def marked(pixels, number):
    """A copy that differs from all others in two pixels of its margin, so that it is stored and read on its own."""
    pixels = pixels.copy()
    pixels[0, :2] = divmod(number, 256)
    return pixels


def submit(page, folder, kind):
    """Send a folder, and give the seconds until the job began and until it ended."""
    go(page, "Submit")
    page.get_by_label("Choose a folder").set_input_files(folder)
    page.locator(f"[name=kind][value={kind}]").check()
    began = time.monotonic()
    with page.expect_navigation():
        press(page, "Start")
    sent = time.monotonic()
    ended(page)
    return sent - began, time.monotonic() - began


def peak_megabytes(intake, done):
    peak = 0
    while not done.wait(0.2):
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, *(each.memory_info().rss for each in (intake, *intake.children())))
    return peak / 1e6


def send_masters(page, service, client, folder, count):
    master, done = cv2.resize(pages.page(1, 1), MASTER), Event()
    folder.mkdir()
    for number in range(count):
        tifffile.imwrite(folder / f"{number}.tif", marked(master, number))
    with ThreadPoolExecutor() as pool:
        peak = pool.submit(peak_megabytes, programs(service.process)["serve"][0], done)
        try:
            sending, whole = submit(page, folder, "add")
        finally:
            done.set()
    rows = client.results(client.jobs(1)[0])
    assert len({row.key for row in rows if row.verdict == "added"}) == len(rows) == count
    print(f"{count} scans of {master.nbytes / 1e6:.0f} MB: sent in {sending:.0f} s, and all read after {whole:.0f} s.")
    print(f"The intake peaked at {peak.result():.0f} MB.", flush=True)


def send_volume(page, client, folder, count):
    for number in range(count):
        pages.save(folder / f"f{number + 1}.png", marked(pages.page(1 + number // RUN, number % 40), number))
    _, whole = submit(page, folder, "changes")
    rows = client.results(client.jobs(1)[0])
    assert [row.id for row in rows] == [f"{folder.name}/f{number + 1}.png" for number in range(count)]
    follow(page, "Last")
    expect(page.locator(".tile").last).to_contain_text(f"f{count}.png")
    expect(page.locator(".strip")).to_be_visible()
    found = [number + 1 for number, row in enumerate(rows) if row.change]
    print(f"{count} leaves: answered after {whole:.0f} s, with changes at {found}.")
    print(f"The hand changes at {list(range(RUN + 1, count + 1, RUN))}.")


def main(scans=300, leaves=1000):
    expect.set_options(timeout=3_600_000)
    with (
        tempfile.TemporaryDirectory() as folder,
        up(Path(folder, "data"), "--workers", 1) as service,
        Client(service.url, service.token) as client,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page()
        page.set_default_timeout(0)
        sign_in(page, service)
        send_masters(page, service, client, Path(folder, "masters"), scans)
        send_volume(page, client, Path(folder, "volume"), leaves)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
