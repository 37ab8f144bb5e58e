"""Debian's Chromium, driven by Playwright, against `whosehand serve` on loopback."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.steps import sign_in

PATIENCE = 180_000  # milliseconds: it is only ever used up by a failure
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def browser():
    program = shutil.which("chromium") or pytest.fail("chromium is not on PATH: apt-get install chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.fixture
def provoked():
    """Parts of the complaints that a test provokes on purpose. The console may make them at any time after."""
    return []


@pytest.fixture
def open_window(browser, provoked):
    """Opens windows that fail the test on a script error, breach of the security policy or request to another host."""
    complaints, here = [], ("http://127.0.0.1:", "data:", "file:")

    def opened():
        context = contexts.enter_context(browser.new_context(viewport={"width": 1366, "height": 768}))
        context.set_default_timeout(PATIENCE)
        context.on("console", lambda message: message.type in ("error", "warning") and complaints.append(message.text))
        context.on("weberror", lambda error: complaints.append(str(error.error)))
        context.on("request", lambda request: request.url.startswith(here) or complaints.append(request.url))
        return context.new_page()

    with ExitStack() as contexts:
        yield opened
    assert [said for said in complaints if not any(part in said for part in provoked)] == []


@pytest.fixture
def page(open_window):
    return open_window()


@pytest.fixture
def signed_in(page, service):
    """Signs in to the module's own `service`, and undoes every decision afterwards."""
    sign_in(page, service)
    yield
    page.close()
    for decision in service.client.decisions(100):
        service.client.undo(decision.id, "reviewer")
