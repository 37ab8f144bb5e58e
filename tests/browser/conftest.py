"""Debian's Chromium, driven by Playwright, against `whosehand serve` on loopback."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 180_000  # milliseconds: it is only ever used up by a failure
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or pytest.fail("chromium is not on PATH: apt-get install chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.fixture
def complaints():
    """What the browser's console said. A test that provokes a complaint takes it out again."""
    return []


@pytest.fixture
def page(browser, complaints):
    """A window that fails its test on any script error, breach of the security policy or request to another host."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE)
        context.on("console", lambda message: message.type in ("error", "warning") and complaints.append(message.text))
        context.on("weberror", lambda error: complaints.append(error.error))
        here = ("http://127.0.0.1:", "data:", "file:")
        context.on("request", lambda request: request.url.startswith(here) or complaints.append(request.url))
        yield context.new_page()
    assert complaints == []
