"""A page with a note in another hand: its passages are outlined, decided on and searched for."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import pages
from tests.browser.steps import drag, ended, follow, go, key, press, sign_in, viewer_ready
from tests.serving import served
from whosehand import Client
from whosehand.synthetic.pages import write_page


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """The annotated page is by writer-c, and has four lines by writer-b at its foot."""
    folder = tmp_path_factory.mktemp("passages")
    for name, writer in pages.WRITERS.items():
        pages.save(folder / "known" / name / "1.png", pages.page(writer, 1))
    both = np.vstack([pages.page(3, 5), write_page(2, 5, lines=4)])
    pages.save(folder / "annotated.png", both)
    (folder / "list.csv").write_text("file,id\nannotated.png,f12\n")
    with served(folder / "archive") as service, Client(service.url, service.token) as service.client:
        service.rows, service.size = service.client.passages(folder / "list.csv", folder / "known"), both.shape[::-1]
        service.annotated = f"{service.url}/pages/{service.rows[0].key}"
        yield service


@pytest.fixture(autouse=True)
def _signed_in(page, service):
    sign_in(page, service)
    yield
    page.close()  # or it may still ask for a picture of what is removed
    decisions = service.client.decisions()
    for decision in decisions:
        service.client.undo(decision.id, "reviewer")
    if any(service.rows[1].key in decision.pages for decision in decisions):
        service.client.remove(service.rows[1].key)  # a decision made a page of the note


def assert_lies_on(page, outline, row, size):
    paper, drawn = page.locator(".paper").bounding_box(), outline.bounding_box()
    scale = paper["width"] / size[0]
    expected = [paper["x"] + scale * row.x, paper["y"] + scale * row.y, scale * row.width, scale * row.height]
    assert [drawn[side] for side in ("x", "y", "width", "height")] == pytest.approx(expected, abs=8)


def test_passages_are_outlined_and_each_is_decided_on_its_own(page, service):
    page.goto(f"{service.url}/jobs/{service.rows.job.id}")
    follow(page, "Further hands")
    expect(page.locator("tbody th")).to_have_text(["f12, passage 2"])
    follow(page, "f12, passage 2")
    viewer_ready(page)
    press(page, "Fit")
    for outline, row in zip(page.locator("path.passage").all(), service.rows, strict=True):
        assert_lies_on(page, outline, row, service.size)
    page.locator("path.passage").last.click()
    note = page.locator("#passage-2")
    expect(note).to_be_focused()

    note.get_by_label("Also enrol the passage").check()
    note.get_by_label("Who wrote passage 2?").fill("The censor")
    key(page, "Enter")
    expect(note).to_contain_text("Reference The censor")
    key(page, "c")
    said = [(row.writer, row.decided_by) for row in service.client.rows(service.rows.job)]
    assert said == [("writer-c", "person"), ("The censor", "person")]


def test_a_passage_that_was_decided_on_opens_as_a_box_of_its_page(page, service):
    page.goto(service.annotated)
    with page.expect_navigation():
        press(page, "Confirm writer-b")
    follow(page, "Open it")
    viewer_ready(page)
    expect(page.locator(".side h2")).to_have_text("Written by writer-b")
    follow(page, "f12")
    expect(page.locator(".outline")).to_be_visible()
    press(page, "Fit")
    assert_lies_on(page, page.locator(".outline"), service.rows[1], service.size)


def first_place(page):
    ended(page)
    return page.locator(".tile:not(.asked) > a").first


def test_a_hand_is_found_from_a_writer_a_passage_and_a_box(page, service):
    go(page, "Writers")
    follow(page, "writer-b")
    press(page, "Find this hand")
    expect(first_place(page)).to_contain_text("f12")
    first_place(page).click()
    expect(page.locator(".outline")).to_be_visible()
    press(page, "Fit")
    assert_lies_on(page, page.locator(".outline"), service.rows[1], service.size)

    page.locator("#passage-2").get_by_role("button", name="Find this hand").click()
    expect(first_place(page)).to_contain_text("known/writer-b/1.png")

    page.goto(service.annotated)
    press(page, "Draw a box")
    drag(page, page.locator(".paper"), (0.03, 0.03), (0.97, 0.5))
    page.locator("#box").get_by_role("button", name="Find this hand").click()
    expect(first_place(page)).to_contain_text("known/writer-c/1.png")
